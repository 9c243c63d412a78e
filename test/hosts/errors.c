/* Each mistake gives a status and a message, and leaves the state as it was. */
#include "host.h"

#define FAILS(call, status, text)                                                                  \
    (EQUAL(call, LUA_CALLGRIND_##status), CHECK(strstr(lua_callgrind_message(), text)),            \
     EQUAL(lua_gettop(L), 1))

static lua_callgrind_options *options;

static lua_callgrind_options *only(const char *name, const char *value) {
    lua_callgrind_options_free(options);
    options = lua_callgrind_options_new();
    lua_callgrind_set_string(options, name, value);
    return options;
}

int main(void) {
    uint64_t sum;
    char *path;
    lua_State *L = luaL_newstate();
    lua_State *dead = lua_newthread(L);
    FAILS(lua_callgrind_preload(L), FAILED, "package library");
    prepare(L, WORK);

    FAILS(lua_callgrind_start(NULL, NULL), BAD_ARGUMENT, "NULL");
    FAILS(lua_callgrind_announce(NULL), BAD_ARGUMENT, "NULL");
    FAILS(lua_callgrind_set_number(NULL, "file", 1), BAD_ARGUMENT, "NULL");
    FAILS(lua_callgrind_stop(L, &path), NOT_STARTED, "stop");
    CHECK(!path);
    FAILS(lua_callgrind_pause(L), NOT_STARTED, "pause");
    FAILS(lua_callgrind_resume(L), NOT_STARTED, "resume");
    FAILS(lua_callgrind_dump(L, NULL), NOT_STARTED, "dump");
    FAILS(lua_callgrind_total(L, NULL, &sum), NOT_STARTED, "nothing");
    FAILS(lua_callgrind_write(L, "out", NULL, NULL), NOT_STARTED, "nothing");

    FAILS(lua_callgrind_start(L, only("flie", "out")), BAD_ARGUMENT, "'flie'");
    FAILS(lua_callgrind_start(L, only("stacks", "yes")), BAD_ARGUMENT, "a boolean");
    FAILS(lua_callgrind_start(L, only("file", NULL)), BAD_ARGUMENT, "NULL");
    FAILS(lua_callgrind_start(L, only("file", "missing/out")), FAILED, "missing");
    OK(lua_callgrind_append(only("file", "out"), "events", "Cycles"));
    OK(lua_callgrind_append(options, "events", "Allocated"));
    FAILS(lua_callgrind_start(L, options), BAD_ARGUMENT, "'Cycles'");

    run(L, "function kill(thread) coroutine.resume(thread) end");
    luaL_loadstring(dead, "error 'dead'");
    lua_getglobal(L, "kill");
    lua_pushvalue(L, 1);
    lua_call(L, 1, 0);
    FAILS(lua_callgrind_start(dead, NULL), BAD_ARGUMENT, "dead");
    CHECK(!lua_callgrind_running(L));

    run(L, "os.execute 'mkdir gone'");
    OK(lua_callgrind_set_string(only("file", "missing/out"), "file", "gone/out"));
    OK(lua_callgrind_start(L, options));
    FAILS(lua_callgrind_start(L, NULL), ALREADY_STARTED, "already");
    call(L, "work", 3);
    EQUAL(remove("gone"), 0);
    FAILS(lua_callgrind_stop(L, &path), FAILED, "gone");
    CHECK(!path && !lua_callgrind_running(L));

    FAILS(lua_callgrind_total(L, "Allocated", &sum), BAD_ARGUMENT, "'Allocated'");
    FAILS(lua_callgrind_total(L, NULL, NULL), BAD_ARGUMENT, "NULL");
    FAILS(lua_callgrind_write(L, NULL, NULL, NULL), BAD_ARGUMENT, "name");
    FAILS(lua_callgrind_write(L, "gone/out", NULL, NULL), FAILED, "gone");
    FAILS(lua_callgrind_write(L, "out", only("format", "pdf"), NULL), BAD_ARGUMENT, "'pdf'");
    FAILS(lua_callgrind_write(L, "out", only("event", "Cycles"), NULL), BAD_ARGUMENT, "'Cycles'");
    OK(lua_callgrind_write(L, "saved.%n", only("event", "Instructions"), &path));
    CHECK(strcmp(path, "saved.000001") == 0);
    free(path);
    lua_callgrind_options_free(options);
    lua_close(L);
    return 0;
}
