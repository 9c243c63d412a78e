/* The table of the formats that we write, and what each needs of a profile. */
#include "report/formats.h"

#include "base/text.h"
#include "format/callgrind.h"
#include "format/chrome.h"
#include "format/folded.h"
#include "format/pprof.h"
#include "format/samples.h"
#include "format/speedscope.h"
#include "report/page.h"
#include "report/privacy.h"

static void put_callgrind(struct output *out, const struct export *export) {
    lcg_write_callgrind(out, export->profile);
}

static void put_folded(struct output *out, const struct export *export) {
    lcg_write_folded(out, export->profile, export->event);
}

static void put_samples(struct output *out, const struct export *export) {
    lcg_write_samples(out, export->profile);
}

static void write_with(void (*put)(struct output *, const struct export *), struct output *out,
                       const struct export *export) {
    if (!export->omits_source) {
        put(out, export);
        return;
    }
    struct profile copy;
    struct export private = *export;
    private.profile = &copy;
    if (lcg_private_copies(&copy, &export->profile, 1)) {
        put(out, &private);
    } else {
        lcg_output_fail(out);
    }
    lcg_private_copies_free(&copy, 1);
}

static void write_callgrind(struct output *out, const void *export) {
    write_with(put_callgrind, out, export);
}

static void write_folded(struct output *out, const void *export) {
    write_with(put_folded, out, export);
}

static void write_samples(struct output *out, const void *export) {
    write_with(put_samples, out, export);
}

static void write_page(struct output *out, const void *export) {
    lcg_write_page(out, export);
}

static void write_speedscope(struct output *out, const void *export) {
    write_with(lcg_write_speedscope, out, export);
}

static void write_pprof(struct output *out, const void *export) {
    write_with(lcg_write_pprof, out, export);
}

static void write_chrome(struct output *out, const void *export) {
    write_with(lcg_write_chrome, out, export);
}

static const struct format formats[] = {
    {"callgrind", "", .write = write_callgrind, .signature = "# callgrind format\n"},
    {"folded", ".folded", .needs_stacks = true, .write = write_folded},
    {"samples", "", .needs_stacks = true, .needs_samples = true, .write = write_samples,
     .signature = "# lua-callgrind samples\n"},
    {"html", ".html", .needs_stacks = true, .write = write_page, .estimates_stacks = true,
     .signature = "<!doctype html>\n<html lang=\"en\">\n"},
    {"speedscope", ".speedscope.json", .needs_stacks = true, .write = write_speedscope,
     .signature = "{\"$schema\":\"https://www.speedscope.app/"},
    {"pprof", ".pprof", .needs_stacks = true, .write = write_pprof, .signature = "\n?\b"},
    {"chrome", ".trace.json", .needs_stacks = true, .needs_timeline = true, .write = write_chrome,
     .signature = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":"},
};

bool lcg_has_signature(const char *text) {
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        const char *wanted = formats[at].signature, *got = text;
        for (; wanted && *wanted && *got && (*wanted == *got || *wanted == '?'); wanted++, got++) {
        }
        if (wanted && !*wanted) {
            return true;
        }
    }
    return false;
}

const struct format *lcg_format_at(size_t index) {
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}

const struct format *lcg_format_named(const char *name) {
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        if (lcg_equal(name, formats[at].name)) {
            return &formats[at];
        }
    }
    return NULL;
}

const struct format *lcg_format_of_path(const char *path) {
    for (size_t at = 0; path && at < COUNT_OF(formats); at++) {
        if (*formats[at].ending && lcg_ends_with(path, formats[at].ending)) {
            return &formats[at];
        }
    }
    return &formats[0];
}

bool lcg_format_accepts(const struct format *format, const struct profile *profile,
                        struct error *error) {
    if (format->needs_samples && !profile->has_samples) {
        return lcg_fail(
            error,
            "the format %s needs a record of each sample, and this profile has none. "
            "Record it with start{ mode = \"sample\" } and format = \"samples\" or capture, "
            "or with run --mode=sample --format=samples",
            format->name);
    }
    if (format->needs_timeline && !lcg_has_timeline(&profile->timeline)) {
        return lcg_fail(
            error, "the format %s needs a timeline, and this profile has none. " TIMELINE_ADVICE,
            format->name);
    }
    return !format->needs_stacks || format->estimates_stacks || profile->has_stacks ||
           lcg_fail(error,
                    "the format %s needs whole call stacks, and this profile has only calls. "
                    "Record it with start{ stacks = true } or run --stacks",
                    format->name);
}
