/* Spells counts, shares, ratios and times, whatever the host's locale. */
#include "report/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct figure_text lcg_format_count(uint64_t count) {
    char reversed[32];
    struct figure_text figure = {{0}};
    size_t length = 0;
    do {
        if (length % 4 == 3) {
            reversed[length++] = ',';
        }
        reversed[length++] = (char)('0' + count % 10);
    } while ((count /= 10) > 0);
    for (size_t at = 0; at < length; at++) {
        figure.text[at] = reversed[length - 1 - at];
    }
    return figure;
}

static struct figure_text with_tenths(uint64_t whole, double fraction, const char *suffix) {
    unsigned tenths = (unsigned)(fraction * 10 + 0.5);
    struct figure_text figure = lcg_format_count(whole + tenths / 10);
    size_t length = strlen(figure.text);
    snprintf(figure.text + length, sizeof figure.text - length, ".%u%s", tenths % 10, suffix);
    return figure;
}

struct figure_text lcg_format_share(uint64_t part, uint64_t whole) {
    if (whole == 0) {
        return (struct figure_text){"-"};
    }
    double percent = MIN((double)part * 100 / (double)whole, 1e19);
    if (part < whole) { /* 100% is for all of it. */
        percent = MIN(percent, 99.9);
    }
    return with_tenths((uint64_t)percent, percent - (double)(uint64_t)percent, "%");
}

struct figure_text lcg_format_ratio(uint64_t dividend, uint64_t divisor) {
    if (divisor == 0) {
        return (struct figure_text){"-"};
    }
    return with_tenths(dividend / divisor, (double)(dividend % divisor) / (double)divisor, "");
}

static struct figure_text format_time(double nanoseconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct figure_text figure;
    if (nanoseconds < 1000 && nanoseconds == (unsigned)nanoseconds) {
        snprintf(figure.text, sizeof figure.text, "%u ns", (unsigned)nanoseconds);
        return figure;
    }
    /* The last digit stands for `step` hundredths of a nanosecond, which is 10 to the `power`. */
    double hundredths = nanoseconds * 100, step = 1;
    unsigned power = 0;
    for (; hundredths / step >= 999.5 && power + 1 < 3 * COUNT_OF(units); power++) {
        step *= 10;
    }
    uint64_t digits = (uint64_t)(hundredths / step + 0.5);
    int places = 2 - (int)(power % 3);
    unsigned one = places == 2 ? 100 : places == 1 ? 10 : 1;
    if (digits == 0) {
        return (struct figure_text){"<0.01 ns"};
    }
    /* With no places, the precision of 0 prints nothing of the remainder. */
    snprintf(figure.text, sizeof figure.text, "%.26s%s%.*u %s", lcg_format_count(digits / one).text,
             places ? "." : "", places, (unsigned)(digits % one), units[power / 3]);
    return figure;
}

struct figure_text lcg_format_cost(enum unit unit, uint64_t cost) {
    return unit == UNIT_NANOSECONDS ? format_time((double)cost) : lcg_format_count(cost);
}

struct figure_text lcg_format_average(enum unit unit, uint64_t cost, uint64_t divisor) {
    return unit == UNIT_NANOSECONDS && divisor > 0 ? format_time((double)cost / (double)divisor)
                                                   : lcg_format_ratio(cost, divisor);
}

struct figure_text lcg_format_decimal(bool negative, uint64_t dividend, uint64_t divisor) {
    struct figure_text figure;
    int length = snprintf(figure.text, sizeof figure.text, "%s%" PRIu64 ".", negative ? "-" : "",
                          dividend / divisor);
    uint64_t rest = dividend % divisor;
    length -= rest == 0;
    for (int place = 0; place < 18 && rest > 0; place++) {
        uint64_t step = rest;
        char digit = '0';
        for (int times = 1; times < 10; times++) { /* Ten times `rest` could overflow. */
            bool carries = rest >= divisor - step;
            rest = carries ? rest - (divisor - step) : rest + step;
            digit = (char)(digit + carries);
        }
        figure.text[length++] = digit;
    }
    figure.text[length] = '\0';
    return figure;
}
