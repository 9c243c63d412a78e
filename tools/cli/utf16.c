/* Windows has no iconv, and a function of its own for the same job. */
#include "utf16.h"

#ifdef _WIN32

#include <stdlib.h>

#include "os/wide_windows.h"

ptrdiff_t cli_from_utf16(char *utf8, size_t size, char *utf16, size_t *length, bool is_big_endian) {
    size_t units = *length / 2;
    units -= units > 0 && IS_HIGH_SURROGATE((uint8_t)utf16[2 * units - 1 - is_big_endian] << 8);
    *length = 2 * units;
    if (units == 0) {
        return 0;
    }
    if (is_big_endian) {
        _swab(utf16, utf16, (int)*length);
    }
    int written = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, (wchar_t *)utf16, (int)units,
                                      utf8, (int)size, NULL, NULL);
    return written ? written : -1;
}

#else

#include <errno.h>
#include <iconv.h>

ptrdiff_t cli_from_utf16(char *utf8, size_t size, char *utf16, size_t *length, bool is_big_endian) {
    iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
    if (converter == (iconv_t)-1) { /* NOLINT(performance-no-int-to-ptr): iconv's own convention */
        return -1;
    }
    size_t left = *length, room = size;
    bool ok = iconv(converter, &utf16, &left, &utf8, &room) != (size_t)-1 || errno == EINVAL;
    iconv_close(converter);
    *length -= left;
    return ok ? (ptrdiff_t)(size - room) : -1;
}

#endif
