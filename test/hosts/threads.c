/* Lua states on several threads, all recording at once. */
#include <pthread.h>

#include "host.h"

enum { THREADS = 4, ROUNDS = 20 };

static pthread_barrier_t barrier;

static void *record(void *argument) {
    int number = *(int *)argument;
    char file[32];
    snprintf(file, sizeof file, "thread%d", number);
    lua_State *L = prepare(luaL_newstate(), WORK);
    uint64_t expected = count_call(L, "work", 1000 * number);
    pthread_barrier_wait(&barrier);
    start(L, file, number % 2 ? "Allocated" : NULL);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        call(L, "work", 1000 * number);
    }
    OK(lua_callgrind_stop(L, NULL));
    EQUAL(total(L, NULL), ROUNDS * expected);

    uint64_t unused;
    EQUAL(lua_callgrind_total(L, file, &unused), LUA_CALLGRIND_BAD_ARGUMENT);
    pthread_barrier_wait(&barrier);
    CHECK(strstr(lua_callgrind_message(), file));
    lua_close(L);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int at = 0; at < THREADS; at++) {
        numbers[at] = at + 1;
        EQUAL(pthread_create(&threads[at], NULL, record, &numbers[at]), 0);
    }
    for (int at = 0; at < THREADS; at++) {
        pthread_join(threads[at], NULL);
    }
    return 0;
}
