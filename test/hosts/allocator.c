/* Allocated against the host's own allocator, and an allocator that fails. */
#include "host.h"

static struct ledger {
    uint64_t grown;
    long allowed; /* requests to grow that will succeed, or -1 for all */
} ledger = {0, -1};

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
    size_t had = block ? old_size : 0;
    CHECK(data == &ledger);
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (size > had) {
        if (ledger.allowed == 0) {
            return NULL;
        }
        ledger.allowed -= ledger.allowed > 0;
        ledger.grown += size - had;
    }
    return realloc(block, size);
}

static const char source[] = "local function deep(n) return n > 0 and 1 + deep(n - 1) or 0 end\n"
                             "function warm(n) collectgarbage 'stop' deep(n) end\n"
                             "function churn(n)\n"
                             "  local list = {}\n"
                             "  for i = 1, n do\n"
                             "    list[i] = { i, name = 'n' .. i, get = function() return i end }\n"
                             "    list[i].text = ('x'):rep(i)\n"
                             "  end\n"
                             "end\n"
                             "function outer() inside() end\n";

static uint64_t hosts_growth;

static void make_block(lua_State *L) {
    uint64_t before = ledger.grown;
    lua_newuserdata(L, 1000);
    hosts_growth += ledger.grown - before;
}

/* Only the blocks that are made while recording may count, and nothing of the API's. */
static int inside(lua_State *L) {
    start(L, NULL, "Allocated");
    make_block(L);
    EQUAL(total(L, "Allocated"), hosts_growth);
    make_block(L);
    OK(lua_callgrind_write(L, "inside", NULL, NULL));
    OK(lua_callgrind_pause(L));
    lua_newuserdata(L, 5000);
    OK(lua_callgrind_resume(L));
    make_block(L);
    OK(lua_callgrind_stop(L, NULL));
    EQUAL(total(L, "Allocated"), hosts_growth);
    return 0;
}

static void count_allocations(void) {
    lua_State *L = prepare(lua_newstate(allocate, &ledger), source);
    lua_register(L, "inside", inside);
    call(L, "warm", 200);
    start(L, "churn", "Allocated");
    void *data;
    CHECK(lua_getallocf(L, &data) != allocate && data == &ledger);
    /* The ledger also sees what the profiler allocates on meeting a function. */
    call(L, "churn", 1);
    uint64_t first = total(L, "Allocated"), before = ledger.grown;
    call(L, "churn", 500);
    uint64_t grown = ledger.grown - before;
    OK(lua_callgrind_stop(L, NULL));
    CHECK(grown > 500 * 500 / 2);
    EQUAL(total(L, "Allocated") - first, grown);
    CHECK(lua_getallocf(L, &data) == allocate && data == &ledger);

    call(L, "outer", 0);
    CHECK(hosts_growth >= 3000);
    lua_close(L);
}

/* Every request in turn is the first to fail. An error that escaped would abort the host. */
static void run_out_of_memory(void) {
    lua_callgrind_status status = LUA_CALLGRIND_NO_MEMORY;
    for (long allowed = 0; status != LUA_CALLGRIND_OK; allowed++) {
        lua_State *L = prepare(lua_newstate(allocate, &ledger), WORK);
        ledger.allowed = allowed;
        EQUAL(lua_callgrind_stop(L, NULL), LUA_CALLGRIND_NOT_STARTED);
        status = lua_callgrind_preload(L);
        status = status ? status : lua_callgrind_start(L, NULL);
        CHECK(allowed > 0 || status == LUA_CALLGRIND_NO_MEMORY);
        EQUAL(lua_callgrind_running(L), status == LUA_CALLGRIND_OK);
        if (status == LUA_CALLGRIND_OK) {
            OK(lua_callgrind_stop(L, NULL));
        }
        EQUAL(lua_gettop(L), 0);
        ledger.allowed = -1;

        uint64_t expected = count_call(L, "work", 10);
        start(L, NULL, NULL);
        call(L, "work", 10);
        EQUAL(total(L, NULL), expected);
        lua_close(L);
    }
}

int main(void) {
    count_allocations();
    run_out_of_memory();
    return 0;
}
