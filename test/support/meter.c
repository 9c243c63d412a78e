/* The Lua module "support.meter": an allocator wrapper that shares no code with the product, and
 * what C code may do with values and threads. */
#include <lauxlib.h>
#include <lua.h>
#include <pthread.h>

static struct {
    lua_Alloc function;
    void *data;
    double requested, net, highest;
} meter;

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
    void *made = meter.function(data, block, old_size, size);
    double growth = (double)size - (double)(block ? old_size : 0);
    if (made || size == 0) {
        meter.requested += growth > 0 ? growth : 0;
        meter.net += growth;
        meter.highest = meter.net > meter.highest ? meter.net : meter.highest;
    }
    return made;
}

/* wrap(): puts the meter over the state's allocator. Only one state may have it. */
static int wrap(lua_State *L) {
    meter.function = lua_getallocf(L, &meter.data);
    lua_setallocf(L, allocate, meter.data);
    return 0;
}

/* unwrap(): returns whether the meter was on top. */
static int unwrap(lua_State *L) {
    int is_on_top = lua_getallocf(L, NULL) == allocate;
    if (is_on_top)
        lua_setallocf(L, meter.function, meter.data);
    lua_pushboolean(L, is_on_top);
    return 1;
}

/* take(): the bytes requested since the last call, their net growth, and the highest that it was.
 */
static int take(lua_State *L) {
    lua_pushnumber(L, meter.requested);
    lua_pushnumber(L, meter.net);
    lua_pushnumber(L, meter.highest);
    meter.requested = meter.net = meter.highest = 0;
    return 3;
}

/* keep(value), or keep(value, key): in the registry. The first returns its number there. */
static int keep(lua_State *L) {
    const char *key = luaL_optstring(L, 2, NULL);
    lua_pushvalue(L, 1);
    if (key) {
        lua_setfield(L, LUA_REGISTRYINDEX, key);
        return 0;
    }
    lua_pushinteger(L, luaL_ref(L, LUA_REGISTRYINDEX));
    return 1;
}

/* box(size, table): a userdata that has the table for its user value. */
static int box(lua_State *L) {
    lua_newuserdata(L, (size_t)luaL_checkinteger(L, 1));
    lua_pushvalue(L, 2);
#if LUA_VERSION_NUM == 501
    lua_setfenv(L, -2);
#else
    lua_setuservalue(L, -2);
#endif
    return 1;
}

/* enclose(value): a C function with that upvalue. */
static int enclose(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, enclose, 1);
    return 1;
}

static void *call_top(void *L) {
    return lua_pcall(L, 0, 0, 0) == 0 ? L : NULL;
}

/* call_on_thread(fn): moves the state to another thread of the system for the call. */
static int call_on_thread(lua_State *L) {
    pthread_t thread;
    void *result = NULL;
    lua_settop(L, 1);
    if (pthread_create(&thread, NULL, call_top, L) == 0)
        pthread_join(thread, &result);
    return result ? 0 : luaL_error(L, "the call failed");
}

__attribute__((visibility("default"))) int luaopen_support_meter(lua_State *L);

int luaopen_support_meter(lua_State *L) {
    static const luaL_Reg functions[] = {{"box", box},         {"call_on_thread", call_on_thread},
                                         {"enclose", enclose}, {"keep", keep},
                                         {"take", take},       {"unwrap", unwrap},
                                         {"wrap", wrap}};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    return 1;
}
