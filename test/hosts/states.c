/* Knows nothing of the profiler. Three threads each run s.lua in a state; a fourth state runs none.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>

static int run_script(lua_State *L) {
    luaL_openlibs(L);
    if (luaL_loadfile(L, "s.lua") != 0) {
        return lua_error(L);
    }
    lua_pushvalue(L, 1);
    lua_call(L, 1, 0);
    return 0;
}

static void *run_state(void *count) {
    lua_State *L = luaL_newstate();
    lua_pushcfunction(L, run_script);
    lua_pushinteger(L, *(int *)count);
    if (lua_pcall(L, 1, 0, 0) != 0) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    }
    lua_close(L);
    return NULL;
}

int main(void) {
    int counts[] = {100, 200, 300};
    pthread_t threads[3];
    lua_State *unused = luaL_newstate();
    luaL_openlibs(unused);
    for (int at = 0; at < 3; at++) {
        pthread_create(&threads[at], NULL, run_state, &counts[at]);
    }
    for (int at = 0; at < 3; at++) {
        pthread_join(threads[at], NULL);
    }
    lua_close(unused);
    return 0;
}
