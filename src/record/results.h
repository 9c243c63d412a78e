/* What the module may ask of a recording: its options, its file and its profile. */
#ifndef LCG_RECORD_RESULTS_H
#define LCG_RECORD_RESULTS_H

#include "record/profiler.h"
#include "record/shared_profile.h"

const struct options *lcg_recording_options(const struct recording *recording);

/* The file that was last written, or NULL. Any call of Lua may end its life. */
const char *lcg_recording_path(const struct recording *recording);

/* Why that failed, if it is NULL. */
const char *lcg_recording_failure(const struct recording *recording);

/* As lcg_hold_profile. */
const struct profile *lcg_hold_profile_in_listener(struct recording *recording);

/*
 * For an overseer's chore: writes a recording that is under way. After the last such write it has
 * no file, and only waits to be stopped. False if there was nothing to do.
 */
bool lcg_write_without_lua(struct profiler *profiler, struct recording *recording, bool is_last);

/* The recording is never written again. */
void lcg_give_up_file(struct profiler *profiler, struct recording *recording);

/* Whether a write has been tried. */
bool lcg_recording_was_written(const struct recording *recording);

/*
 * The profile never changes, and lasts until it is released, whatever becomes of the recording.
 * Check its `failure` first. With L, a recording under way is brought up to this moment, which may
 * run the program's formatters.
 */
const struct profile *lcg_hold_profile(struct profiler *profiler, lua_State *L,
                                       struct recording *recording);

/*
 * The same for the owned recording. If that lacks something which these options ask for, it is an
 * empty profile that has it, and a warning.
 */
const struct profile *lcg_hold_owned_profile(struct profiler *profiler, lua_State *L,
                                             const struct options *asked);

/* Writes any profile under the rules of the option `file`. Returns the path to free, or NULL. */
char *lcg_write_profile(struct profiler *profiler, const struct export *export, const char *file,
                        const struct export_options *options, struct error *error);

#endif
