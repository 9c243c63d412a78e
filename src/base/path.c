/* Tidies and compares paths. */
#include "base/path.h"

#include "base/array.h"
#include "base/text.h"

#include <string.h>

#define SLASHES "/\\"

bool lcg_is_rooted(const char *path) {
    return strspn(path, SLASHES) > 0 || (path[0] && path[1] == ':' && strspn(path + 2, SLASHES));
}

char *lcg_direct_path(const char *folder, const char *path) {
    const char *parts[] = {folder && *folder && !lcg_is_rooted(path) ? folder : path, path, NULL};
    char *direct = lcg_array_new(strlen(parts[0]) + strlen(path) + 3, 1);
    if (!direct) {
        return NULL;
    }
    /* Two slashes begin the name of a server on Windows. */
    size_t slashes = strspn(parts[0], SLASHES), start = slashes == 2 ? 2 : slashes > 0;
    size_t end = start, removable = 0;
    memset(direct, '/', start);
    for (const char *const *part = parts + (parts[0] == path); *part; part++) {
        for (const char *at = *part; *(at += strspn(at, SLASHES));) {
            size_t length = strcspn(at, SLASHES);
            bool goes_up = length == 2 && lcg_starts_with(at, "..");
            if (goes_up && removable > 0) {
                for (end--, removable--; end > start && direct[end - 1] != '/'; end--) {
                }
            } else if (length > 1 || *at != '.') {
                memcpy(direct + end, at, length);
                end += length;
                direct[end++] = '/';
                removable += !goes_up;
            }
            at += length;
        }
    }
    bool is_drive = end == 3 && direct[1] == ':';
    direct[end > start && !is_drive ? end - 1 : end] = '\0';
    return direct;
}

const char *lcg_path_below(const char *folder, const char *path) {
    size_t length = strlen(folder) - lcg_ends_with(folder, "/");
    return *folder && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                                : NULL;
}

bool lcg_ends_in_path(const char *path, const char *ending) {
    size_t length = strlen(path), wanted = strlen(ending);
    return lcg_ends_with(path, ending) && (length == wanted || path[length - wanted - 1] == '/');
}
