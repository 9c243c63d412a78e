/*
 * What the program tells a recording: frames, marks, counters and labels. Each does nothing unless
 * one is under way, and the first three unless it has a timeline. The profiler may be NULL.
 */
#ifndef LCG_RECORD_NOTES_H
#define LCG_RECORD_NOTES_H

#include "record/profiler.h"

void lcg_note_frame(struct profiler *profiler, lua_State *L);
void lcg_note_mark(struct profiler *profiler, lua_State *L, const char *text);
void lcg_note_counter(struct profiler *profiler, lua_State *L, const char *name, double value);

/*
 * Gives L the label on top of its stack, a string or nil, and puts the one before in its place. May
 * raise an error, and may run finalizers.
 */
void lcg_note_label(struct profiler *profiler, lua_State *L);

#endif
