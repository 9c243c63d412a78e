#include "os/at_exit.h"

#include <pthread.h>
#include <stdlib.h>

#include "os/system.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct exit_duty *duties;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void perform_all(void) {
    lock();
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        duty->perform(duty->data);
    }
    unlock();
}

static void install(void) {
    lcg_pin_module();
    /* Otherwise a child could inherit the mutex locked, and hang at its exit. */
    pthread_atfork(lock, unlock, unlock);
    atexit(perform_all);
}

void lcg_at_exit_add(struct exit_duty *duty) {
    pthread_once(&once, install);
    lock();
    duty->next = duties;
    duties = duty;
    unlock();
}

void lcg_at_exit_remove(struct exit_duty *duty) {
    lock();
    struct exit_duty **link = &duties;
    for (; *link && *link != duty; link = &(*link)->next) {
    }
    if (*link) {
        *link = duty->next;
    }
    unlock();
}
