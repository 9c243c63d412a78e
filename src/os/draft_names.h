/* The list of the drafts that have a name, from which lcg_remove_drafts works. */
#ifndef LCG_OS_DRAFT_NAMES_H
#define LCG_OS_DRAFT_NAMES_H

struct draft_name {
    char *path;
    long process; /* a forked child must leave its parent's drafts */
    struct draft_name *next;
};

/* While a thread has the lock, it takes no signal, and lcg_remove_drafts waits for it. */
void lcg_lock_draft_names(void);
void lcg_unlock_draft_names(void);

/* These need the lock. The first makes a hidden name beside `target`; NULL when memory runs out. */
struct draft_name *lcg_add_draft_name(const char *target);
void lcg_forget_draft_name(struct draft_name *name);

#endif
