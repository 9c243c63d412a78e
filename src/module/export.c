#include "module/export.h"

#include "report/formats.h"

enum { OPTIONS_OF_A_FILE_ALONE = 2 };

static const struct option known[] = {
    {"overwrite", lcg_read_flag, offsetof(struct export_options, overwrite)},
    {"format", lcg_read_format, offsetof(struct export_options, format)},
    {"event", lcg_read_string, offsetof(struct export_options, event)},
    {"source", lcg_read_opposite, offsetof(struct export_options, omits_source)},
    {0},
};

void lcg_read_file_options(lua_State *L, int index, struct export_options *options) {
    lcg_read_table(L, index, known, options);
}

void lcg_read_text_options(lua_State *L, int index, struct export_options *options) {
    lcg_read_table(L, index, known + OPTIONS_OF_A_FILE_ALONE, options);
}

bool lcg_choose_export(struct export *export, const struct profile *profile,
                       const struct export_options *options, struct error *error) {
    *export = (struct export){
        .profile = profile,
        .event = options->event ? lcg_profile_find_event(profile, options->event) : 0,
        .omits_source = options->omits_source,
    };
    return export->event != NONE ||
           lcg_fail(error, "the profile has no event '%s'", options->event);
}

char *lcg_write_export(struct profiler *profiler, const struct export *export, const char *file,
                       const struct export_options *options, struct error *error) {
    const struct format *format = options->format ? options->format : lcg_format_of_path(file);
    struct destination destination;
    if (!lcg_format_accepts(format, export->profile, error) ||
        !lcg_destination_open(&destination, file, lcg_ending_length(format, file),
                              options->overwrite, error)) {
        return NULL;
    }
    lcg_gate_enter(&profiler->exit_duty);
    char *path = lcg_destination_write(&destination, &profiler->workshop.file_names, format->write,
                                       export, error);
    lcg_gate_leave(&profiler->exit_duty);
    lcg_destination_free(&destination);
    return path;
}
