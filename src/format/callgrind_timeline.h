/* The `#lcg` lines of labels and of the timeline, which docs/internals/file-format.md lays out. */
#ifndef LCG_FORMAT_CALLGRIND_TIMELINE_H
#define LCG_FORMAT_CALLGRIND_TIMELINE_H

#include "format/callgrind_body.h"

/* `stack_numbers` has the file's number for each of the profile's stacks. */
void lcg_put_labels_and_timeline(struct output *out, const struct profile *profile,
                                 const uint32_t *stack_numbers);

/* True for a line that is none of these. False after rejecting one. */
bool lcg_read_timeline_comment(struct body *body, char *line);

#endif
