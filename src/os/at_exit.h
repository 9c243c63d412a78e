/* os.exit runs no finalizers, so whatever is unwritten is written from an exit handler. */
#ifndef LCG_OS_AT_EXIT_H
#define LCG_OS_AT_EXIT_H

struct exit_duty {
    void (*perform)(void *data); /* may not use Lua */
    void *data;
    struct exit_duty *next;
};

void lcg_at_exit_add(struct exit_duty *duty);
void lcg_at_exit_remove(struct exit_duty *duty);

#endif
