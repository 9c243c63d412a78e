/* All that is remembered between events is what the real stack does not hold: the functions that
 * tail calls have replaced, and which coroutine resumed which. */
#include "walk.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 512, MAX_FRAMES = 512, MAX_NODES = 4096, MAX_EDGES = 8192 };
enum { UNLABELLED = -1, NO_EVENT = -1 };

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

/* A Lua function is one node. A C function is one for each node that calls it. */
static struct node {
    int label;
    const struct node *context;
    struct edge *edges;
    long seen_at;
} nodes[MAX_NODES];

static struct edge {
    struct node *caller, *callee;
    struct edge *next;
    int line;
    long calls, cost;
} edges[MAX_EDGES];

static struct thread *running[MAX_THREADS]; /* each has resumed the next */
static struct edge *costly[MAX_NODES];      /* the edges that the last event charged */
static int costly_count, thread_count, node_count, edge_count, running_count;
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

static struct node *node_of(int label, const struct node *context) {
    for (int i = 0; i < node_count; i++)
        if (nodes[i].label == label && nodes[i].context == context)
            return &nodes[i];
    require(node_count < MAX_NODES, "too many nodes");
    nodes[node_count] = (struct node){.label = label, .context = context};
    return &nodes[node_count++];
}

static struct edge *edge_of(struct node *caller, int line, const struct frame *callee) {
    for (struct edge *edge = caller->edges; edge; edge = edge->next)
        if (edge->line == line && edge->callee->label == callee->label)
            return edge;
    require(edge_count < MAX_EDGES, "too many edges");
    struct node *node = node_of(callee->label, callee->native ? caller : NULL);
    edges[edge_count] = (struct edge){caller, node, caller->edges, line, 0, 0};
    return caller->edges = &edges[edge_count++];
}

/* Adds a cost to each open edge but those into a node that is active already. Returns the last. */
static struct edge *charge(int cost) {
    struct node *node = &nodes[0];
    struct edge *edge = NULL;
    int line = 0;
    events++;
    costly_count = 0;
    for (int i = 0; i < running_count; i++) {
        for (int j = 0; j < running[i]->count; j++) {
            edge = edge_of(node, line, &running[i]->frames[j]);
            node = edge->callee;
            line = running[i]->frames[j].line;
            if (node->seen_at != events) {
                edge->cost += cost;
                costly[costly_count++] = edge;
            }
            node->seen_at = events;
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
    /* An edge that only a resume has opened counts once. */
    const long fields[] = {edge->caller->label, edge->line, edge->callee->label,
                           edge->calls ? edge->calls : 1, edge->cost};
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
    node_count = 1;
    nodes[0] = (struct node){.label = UNLABELLED};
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
    for (int i = 1; i < edge_count; i++) { /* The first is the call of fn. */
        push_edge(L, &edges[i]);
        lua_rawseti(L, -2, i);
    }
    return 1;
}
