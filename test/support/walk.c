/* All that is remembered between events is what the real stack does not hold: the functions that
 * tail calls have replaced, and which coroutine resumed which. */
#include "walk.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 512, MAX_FRAMES = 512, BUCKETS = 4093, MAX_EDGES = 16384 };
enum { UNLABELLED = -1, NO_EVENT = -1, ANY = 999999, HOST = 999998 };

struct frame {
    int label, line;
    int depth; /* on the real stack; a function shares it with those that it replaced */
    bool native;
};

static struct thread {
    lua_State *state;
    int count;
    struct frame frames[MAX_FRAMES];
} threads[MAX_THREADS];

/* The calls that a function makes from a line, of a callee, or both. */
static struct edge {
    int caller, line, callee;
    struct edge *next;
    long calls, cost;
    long seen_at;
} edges[MAX_EDGES], *buckets[BUCKETS];

static struct thread *running[MAX_THREADS]; /* each has resumed the next */
static struct edge *costly[MAX_EDGES];      /* the edges that the last event charged */
static int costly_count, thread_count, edge_count, running_count;
static int labels, repeaters; /* references in the registry */
static int levels;            /* of the real stack that was read last */
static int host_depth, last_event;
static long events;
static bool walking, luajit;

static void require(bool condition, const char *complaint) {
    if (!condition) {
        (void)fprintf(stderr, "support.walk: %s\n", complaint);
        abort();
    }
}

static struct edge *edge_of(int caller, int line, int callee) {
    struct edge **bucket = &buckets[(unsigned)(caller * 961 + line * 31 + callee) % BUCKETS];
    for (struct edge *edge = *bucket; edge; edge = edge->next)
        if (edge->caller == caller && edge->line == line && edge->callee == callee)
            return edge;
    require(edge_count < MAX_EDGES, "too many edges");
    edges[edge_count] = (struct edge){caller, line, callee, *bucket, 0, 0, 0};
    return *bucket = &edges[edge_count++];
}

/* Adds a cost to each edge that is open, once however often it is. Returns the innermost. */
static struct edge *charge(int cost) {
    struct edge *edge = NULL;
    int caller = HOST, line = 0;
    events++;
    costly_count = 0;
    for (int i = 0; i < running_count; i++) {
        for (int j = 0; j < running[i]->count; j++) {
            const struct frame *frame = &running[i]->frames[j];
            const int lines[] = {line, ANY, line}, callees[] = {ANY, frame->label, frame->label};
            for (int k = 0; k < 3; k++) {
                edge = edge_of(caller, lines[k], callees[k]);
                if (edge->seen_at != events) {
                    edge->cost += cost;
                    costly[costly_count++] = edge;
                }
                edge->seen_at = events;
            }
            caller = frame->label;
            line = frame->line;
        }
    }
    return edge;
}

/* What a table has for the function at that level, or 0. */
static int look_up(lua_State *L, int table, lua_Debug *ar) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, table);
    lua_getinfo(L, "f", ar);
    lua_rawget(L, -2);
    int value = lua_isnumber(L, -1) ? (int)lua_tointeger(L, -1) : lua_toboolean(L, -1);
    lua_pop(L, 2);
    return value;
}

/* Reads the real stack, innermost frame first, and returns its depth. */
static int read_stack(lua_State *L, struct frame *frames) {
    lua_Debug ar;
    int depth = 0;
    for (levels = 0; lua_getstack(L, levels, &ar); levels++) {
        lua_getinfo(L, "Sl", &ar);
        if (ar.what[0] == 't') /* Lua 5.1's trace of a tail call */
            continue;
        require(depth < MAX_FRAMES, "the stack is too deep");
        struct frame *frame = &frames[depth++];
        *frame = (struct frame){ar.linedefined, ar.currentline < 0 ? 0 : ar.currentline, 0,
                                ar.what[0] == 'C'};
        if (ar.linedefined < 0) {
            int label = look_up(L, labels, &ar);
            frame->label = label ? label : UNLABELLED;
        }
    }
    return depth;
}

/* A finalizer sends no events, but a coroutine that it resumes does. */
static void add_silent_frames(struct thread *thread) {
    static struct frame real[MAX_FRAMES];
    int depth = read_stack(thread->state, real) - (thread == running[0] ? host_depth : 0);
    for (int at = thread->frames[thread->count - 1].depth + 1; at <= depth; at++) {
        require(thread->count < MAX_FRAMES, "too many tail calls");
        thread->frames[thread->count] = real[depth - at];
        thread->frames[thread->count++].depth = at;
        const struct frame *callee = &thread->frames[thread->count - 1];
        edge_of(callee[-1].label, callee[-1].line, callee->label)->calls++;
    }
}

static bool has_stopped(lua_State *L) {
    lua_Debug ar;
    if (luajit && lua_status(L) == LUA_ERRERR) /* A message handler is running. */
        return false;
    return lua_status(L) != 0 || !lua_getstack(L, 0, &ar);
}

static struct thread *switch_to(lua_State *L) {
    if (running_count > 0 && running[running_count - 1]->state == L)
        return running[running_count - 1];
    last_event = NO_EVENT;
    for (int i = 0; i < running_count; i++) {
        if (running[i]->state == L) {
            running_count = i + 1;
            return running[i];
        }
    }
    while (running_count > 1 && has_stopped(running[running_count - 1]->state))
        running_count--;
    if (running_count > 0 && !luajit)
        add_silent_frames(running[running_count - 1]);
    struct thread *thread = threads;
    while (thread < threads + thread_count && thread->state != L)
        thread++;
    if (thread == threads + thread_count) {
        require(++thread_count <= MAX_THREADS, "too many coroutines");
        thread->state = L;
        thread->count = 0;
    }
    return running[running_count++] = thread;
}

static bool is_call(int event) {
#ifdef LUA_HOOKTAILCALL
    if (event == LUA_HOOKTAILCALL)
        return true;
#endif
    return event == LUA_HOOKCALL;
}

/* Whether a call that arrives at the depth of `top` takes over its frame. */
static bool replaces(lua_State *L, lua_Debug *ar, const struct frame *top) {
    if (!luajit)
        return ar->event != LUA_HOOKCALL;
    if (last_event == LUA_HOOKCOUNT) /* it has not returned */
        return true;
    /* tostring gives way to __tostring. */
    lua_rawgeti(L, LUA_REGISTRYINDEX, labels);
    lua_getglobal(L, "tostring");
    lua_rawget(L, -2);
    bool in_tostring = last_event == LUA_HOOKCALL && lua_tointeger(L, -1) == top->label;
    lua_pop(L, 2);
    return in_tostring && lua_istable(L, 1);
}

/* With no call between two instructions, the stack is the same unless it has become shorter. */
static bool charge_again(lua_State *L, lua_Debug *ar, struct thread *thread) {
    lua_Debug outermost;
    if (ar->event != LUA_HOOKCOUNT || last_event != LUA_HOOKCOUNT ||
        !lua_getstack(L, levels - 1, &outermost))
        return false;
    lua_getinfo(L, "l", ar);
    thread->frames[thread->count - 1].line = ar->currentline < 0 ? 0 : ar->currentline;
    for (int i = 0; i < costly_count; i++)
        costly[i]->cost++;
    return true;
}

static void on_event(lua_State *L, lua_Debug *ar) {
    static struct frame real[MAX_FRAMES];
    if (!walking)
        return;
    clear_stale_yield(L);
    struct thread *thread = switch_to(L);
    if (charge_again(L, ar, thread))
        return;
    bool call = is_call(ar->event);
    if (!call && ar->event != LUA_HOOKCOUNT) {
        bool resumed = last_event == NO_EVENT;
        last_event = LUA_HOOKRET;
        if (resumed) /* It may end with no instruction, and yet opens its edges. */
            charge(0);
        return;
    }
    int depth = read_stack(L, real) - (thread == running[0] ? host_depth : 0);
    struct frame *frames = thread->frames;
    bool tail = false;
    if (thread->count > 0) {
        struct frame *top = &frames[thread->count - 1];
        if (call && top->depth == depth) {
            if (luajit && last_event == LUA_HOOKCALL && top->label == real[0].label &&
                !look_up(L, repeaters, ar))
                return;
            tail = replaces(L, ar, top);
        } else if (!call && is_call(last_event) && !top->native && top->depth == depth + 1) {
            top->depth = depth; /* Up to Lua 5.3, a tail call begins above its caller. */
        }
    }
    int kept = call && !tail ? depth - 1 : depth;
    while (thread->count > 0 && frames[thread->count - 1].depth > kept)
        thread->count--;
    if (call) {
        require(thread->count < MAX_FRAMES, "too many tail calls");
        frames[thread->count] = real[0];
        frames[thread->count++].depth = depth;
    }

    int level = 0;
    for (int i = thread->count - 1; i >= 0; i--) {
        if (frames[i].depth == depth - level) {
            require(frames[i].label == real[level].label, "a frame has changed its function");
            frames[i].line = real[level++].line;
        }
    }
    require(level == depth, "a frame came without a call event");

    struct edge *edge = charge(!call);
    if (call && edge)
        edge->calls++;
    last_event = ar->event;
}

void walk_note_host(void) {
    last_event = NO_EVENT;
}

static void push_edge(lua_State *L, const struct edge *edge) {
    const long fields[] = {edge->caller, edge->line, edge->callee, edge->calls, edge->cost};
    const int count = sizeof fields / sizeof *fields;
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, fields[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

int walk(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_settop(L, 3);
    repeaters = luaL_ref(L, LUA_REGISTRYINDEX);
    labels = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_getglobal(L, "jit");
    luajit = !lua_isnil(L, -1);
    lua_pop(L, 1);

    static struct frame host[MAX_FRAMES];
    host_depth = read_stack(L, host);
    thread_count = edge_count = running_count = 0;
    memset(buckets, 0, sizeof buckets);
    walking = true;
    lua_sethook(L, on_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
    int status = lua_pcall(L, 0, 0, 0);
    lua_sethook(L, NULL, 0, 0);
    walking = false;
    luaL_unref(L, LUA_REGISTRYINDEX, labels);
    luaL_unref(L, LUA_REGISTRYINDEX, repeaters);
    if (status != 0)
        return lua_error(L);

    lua_newtable(L);
    for (int i = 3; i < edge_count; i++) { /* The first three are the call of fn. */
        push_edge(L, &edges[i]);
        lua_rawseti(L, -2, i - 2);
    }
    return 1;
}
