/* Runs the same Lua source in a state on each of several threads, for ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "host.h"

enum { THREADS = 4 };

int luaopen_callgrind(lua_State *L);

static pthread_barrier_t barrier;
static atomic_int winners;
/* Relaxed, so that waiting for it hides no race. */
static atomic_int ready;

static int meet(lua_State *L) {
    (void)L;
    pthread_barrier_wait(&barrier);
    return 0;
}

static int win(lua_State *L) {
    (void)L;
    winners++;
    return 0;
}

static int announce(lua_State *L) {
    (void)L;
    atomic_fetch_add_explicit(&ready, 1, memory_order_relaxed);
    return 0;
}

static const char *source;

static void *play(void *number) {
    lua_State *L = prepare(luaL_newstate(), WORK);
    lua_register(L, "meet", meet);
    lua_register(L, "win", win);
    lua_register(L, "announce", announce);
    lua_register(L, "open", luaopen_callgrind);
    lua_pushinteger(L, *(int *)number);
    lua_setglobal(L, "number");
    run(L, "callgrind, file = open(), 'thread' .. number");
    run(L, source);
    lua_close(L);
    return NULL;
}

/* usage: races join|exit SOURCE. Prints how often `win` was called. */
int main(int count, char **arguments) {
    static pthread_t threads[THREADS];
    static int numbers[THREADS];
    EQUAL(count, 3);
    source = arguments[2];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int at = 0; at < THREADS; at++) {
        numbers[at] = at + 1;
        EQUAL(pthread_create(&threads[at], NULL, play, &numbers[at]), 0);
    }
    bool joins = strcmp(arguments[1], "join") == 0;
    for (int at = 0; at < THREADS; at++) {
        EQUAL(joins ? pthread_join(threads[at], NULL) : pthread_detach(threads[at]), 0);
    }
    while (!joins && atomic_load_explicit(&ready, memory_order_relaxed) < THREADS) {
        sched_yield();
    }
    printf("%d\n", winners);
    return 0;
}
