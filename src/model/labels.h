/* A fixed order for a profile's functions, and for each a label that no viewer will merge. */
#ifndef LCG_MODEL_LABELS_H
#define LCG_MODEL_LABELS_H

#include "model/profile.h"

enum label_scope {
    LABEL_WITH_FILE,  /* the viewer also compares the file's base name and the object */
    LABEL_ALONE,      /* the label is all that the viewer has */
    LABEL_IN_STACK,   /* the same, but a path of a heap profile is only its last step */
    LABEL_AS_CONTEXT, /* as LABEL_ALONE, but with no suffix that uniqueness does not need */
};

struct labels {
    uint32_t *order; /* function ids by file, line and name; nodes come after their contexts */
    uint32_t *rank;  /* by function id: its position in `order` */
    char **text;     /* by function id: the plain name, then any suffix */
    uint32_t count;
};

/* Whether a name needs its place beside it, however unique it is. */
bool lcg_says_nothing(const char *name);

/* False when memory runs out. Free the labels either way. */
bool lcg_labels_make(struct labels *labels, const struct profile *profile, enum label_scope scope);
void lcg_labels_free(struct labels *labels);

#endif
