/*
 * Looks on the real stack for the Lua frame that the tick has glimpsed. What lies above that frame
 * now was called later, and what lay above it then comes from the glimpse and the bytecode.
 */
#include "record/state/recall.h"

#include "base/text.h"
#include "vm/callee.h"

struct recall {
    struct stack_request *request;
    struct state *state;
    const struct safe_point *point;
    const struct glimpse *glimpse; /* all zeroes if there was none */
    lua_State *thread;             /* the tick's, once its stack is known to be readable */
    lua_Debug frame;               /* the tick's innermost Lua frame, once it is found */
    const uint32_t *instruction;   /* the one that it was running, or NULL */
};

static void add(struct recall *recall, struct routine *routine, int line) {
    struct stack_request *request = recall->request;
    request->inner[request->inner_count++] = (struct call_frame){routine, (uint32_t)line};
}

static void add_stand_in(struct recall *recall, const char *name) {
    add(recall, lcg_catalog_stand_in(&recall->state->catalog, name), 0);
}

static void add_natives(struct recall *recall, unsigned count) {
    for (unsigned at = 0; at < count; at++) {
        struct native_call call = recall->glimpse->natives[at];
        add(recall, lcg_catalog_native(&recall->state->catalog, call.code, call.value), 0);
    }
}

/* Whether the running frame refers to a coroutine, which must then be alive. */
static bool holds_thread(lua_State *L, const lua_State *thread) {
    lua_Debug frame;
    bool holds = lua_getstack(L, 0, &frame) && lcg_wrapped_thread(L, &frame) == thread;
    for (int index = lua_gettop(L); !holds && index > 0; index--) {
        holds = lua_tothread(L, index) == thread;
    }
    return holds;
}

/* Ends the list of threads with the tick's own, which may have yielded or resumed another since. */
static bool find_thread(struct recall *recall) {
    struct resumers *resumers = &recall->request->resumers;
    lua_State *wanted = recall->glimpse->thread;
    uint32_t at = 0;
    for (; at < resumers->count && resumers->threads[at] != wanted; at++) {
    }
    if (at == resumers->count &&
        (at == MAX_HELD_THREADS || !holds_thread(recall->point->L, wanted))) {
        return false;
    }
    resumers->threads[at] = recall->thread = wanted;
    resumers->count = at + 1;
    return true;
}

/* NULL for a C function. */
static const void *closure_of(lua_State *thread, lua_Debug *frame) {
    lua_getinfo(thread, "f", frame);
    const void *closure = lua_iscfunction(thread, -1) ? NULL : lua_topointer(thread, -1);
    lua_pop(thread, 1);
    return closure;
}

/* Where the glimpse has no frame, it is the one whose code holds the instruction. */
static bool find_frame(struct recall *recall) {
    const struct vm *vm = &recall->state->vm;
    const struct glimpse *glimpse = recall->glimpse;
    lua_Debug *frame = &recall->frame;
    int levels = glimpse->frame ? 64 : glimpse->native_count ? 0 : 3;
    bool more = lua_getstack(recall->thread, 0, frame);
    for (int level = 0; more && level < levels;
         more = lcg_vm_caller(vm, recall->thread, ++level, frame)) {
        const void *closure = closure_of(recall->thread, frame);
        if (!closure || (glimpse->frame && (closure != glimpse->closure ||
                                            lcg_frame_key(vm, frame) != glimpse->frame))) {
            continue;
        }
        const void *prototype = lcg_prototype(&vm->layout, closure);
        bool is_next =
            level == 0 && recall->thread == recall->point->L && recall->point->is_at_instruction;
        const uint32_t *instruction = lcg_glimpsed_instruction(
            vm->luajit, glimpse, prototype,
            is_next ? lcg_instruction(vm->luajit, &vm->stepping, recall->thread, frame) : NULL);
        if (instruction) {
            recall->request->line = vm->luajit ? lcg_luajit_line(prototype, instruction)
                                               : lcg_lua_line(recall->thread, frame, instruction);
        }
        if (instruction || glimpse->frame) {
            recall->instruction = instruction;
            recall->request->level = level;
            return true;
        }
    }
    return false;
}

/* The rest of what had been called is for LuaJIT, and works on the helper's stack. */

static struct call_site push_site(struct recall *recall) {
    lua_State *helper = recall->state->catalog.helper;
    lua_getinfo(recall->thread, "f", &recall->frame);
    lua_xmove(recall->thread, helper, 1);
    return (struct call_site){&recall->state->vm, helper, recall->instruction, recall->thread,
                              &recall->frame};
}

static bool is_lua_function(lua_State *L) {
    return lua_isfunction(L, -1) && !lua_iscfunction(L, -1);
}

/* What a call instruction has led to. A C function takes the frame of one that ends by calling it.
 */
struct callees {
    struct call_frame tail_caller; /* if it has a routine */
    struct routine *native;
    const char *symbol;
};

static struct callees follow_call(struct recall *recall, const void *native, bool follows_tails) {
    enum { MAX_TAIL_CALLS = 4 };
    struct catalog *catalog = &recall->state->catalog;
    struct call_site site = push_site(recall);
    struct callees found = {.symbol = lcg_push_callee(&site)};
    site.frame = NULL;
    for (int calls = 0; follows_tails && calls < MAX_TAIL_CALLS && site.instruction &&
                        is_lua_function(site.helper) && lcg_find_tail_call(&site, native);
         calls++) {
        const void *prototype = lcg_prototype(&site.vm->layout, lua_topointer(site.helper, -1));
        found.tail_caller.routine = lcg_catalog_function(catalog, site.helper);
        found.tail_caller.line =
            site.instruction ? (uint32_t)lcg_luajit_line(prototype, site.instruction) : 0;
        found.symbol = site.instruction ? lcg_push_callee(&site) : NULL;
    }
    if (lua_iscfunction(site.helper, -1)) {
        found.native = lcg_catalog_function(catalog, site.helper);
    }
    lua_settop(site.helper, ANCHOR_LAST);
    return found;
}

static void add_symbol(struct recall *recall, const char *symbol) {
    add(recall, lcg_catalog_symbol(&recall->state->catalog, symbol), 0);
}

static void add_tail_caller(struct recall *recall, struct callees callees) {
    if (callees.tail_caller.routine) {
        add(recall, callees.tail_caller.routine, (int)callees.tail_caller.line);
    }
}

static bool is_ffi_call(const struct recall *recall) {
    const struct glimpse *glimpse = recall->glimpse;
    const char *name =
        lcg_native_builtin(&recall->state->vm.builtins, glimpse->natives[0].code).name;
    return glimpse->native_count == 1 && name && lcg_equal(name, "ffi.__call");
}

static void add_glimpsed_callees(struct recall *recall) {
    const struct glimpse *glimpse = recall->glimpse;
    struct callees callees = {0};
    if (recall->state->vm.luajit && recall->instruction && lcg_is_call(recall->instruction)) {
        callees = follow_call(recall, glimpse->natives[glimpse->native_count - 1].value, true);
    }
    if (callees.symbol && is_ffi_call(recall)) {
        add_symbol(recall, callees.symbol);
    } else {
        add_natives(recall, glimpse->native_count);
    }
    add_tail_caller(recall, callees);
}

/* The call that LuaJIT has just come back from, or NULL. It also becomes the frame. */
static const uint32_t *find_finished_call(struct recall *recall) {
    const struct vm *vm = &recall->state->vm;
    lua_State *L = recall->point->L;
    if (!vm->luajit || !recall->point->is_at_instruction || !vm->knows_bytecode ||
        recall->thread != L || recall->request->level > 0 || !lua_getstack(L, 0, &recall->frame)) {
        return NULL;
    }
    const void *prototype = lcg_prototype(&vm->layout, closure_of(L, &recall->frame));
    struct code_range code = lcg_code_of(true, prototype);
    const uint32_t *next = lcg_luajit_instruction(&vm->layout, L);
    return next > code.start && next < code.end && lcg_is_call(next - 1) ? next - 1 : NULL;
}

/* LuaJIT runs some built-ins with no frame of their own, and says that it is interpreting. */
static void add_fast_function(struct recall *recall) {
    struct callees callees = follow_call(recall, NULL, recall->glimpse->is_in_helper);
    if (callees.native) {
        add(recall, callees.native, 0);
    }
    add_tail_caller(recall, callees);
}

static void add_compiled_ffi_call(struct recall *recall, struct call_site site) {
    const char *symbol = recall->glimpse->is_last_call ? lcg_only_foreign_call(site) : NULL;
    if (symbol) {
        add_symbol(recall, symbol);
    }
}

/* The tick's function may have returned, or gone on to another by a tail call. */
static void add_returned_function(struct recall *recall) {
    if (!(recall->instruction = find_finished_call(recall))) {
        return;
    }
    struct call_site site = push_site(recall);
    const struct layout *layout = &site.vm->layout;
    recall->request->line =
        lcg_luajit_line(lcg_prototype(layout, lua_topointer(site.helper, -1)), site.instruction);
    lcg_push_likely_callee(&site);
    if (is_lua_function(site.helper)) {
        const void *prototype = lcg_prototype(layout, lua_topointer(site.helper, -1));
        site.frame = NULL;
        if ((site.instruction = lcg_glimpsed_instruction(true, recall->glimpse, prototype, NULL))) {
            add_compiled_ffi_call(recall, site);
            add(recall, lcg_catalog_function(&recall->state->catalog, site.helper),
                lcg_luajit_line(prototype, site.instruction));
        }
    }
    lua_settop(site.helper, ANCHOR_LAST);
    if (recall->glimpse->activity == 'I' && recall->request->inner_count == 0) {
        add_fast_function(recall);
    }
}

static void add_callees(struct recall *recall) {
    if (recall->glimpse->native_count > 0) {
        add_glimpsed_callees(recall);
    } else if (recall->glimpse->is_last_call) {
        add_compiled_ffi_call(recall, push_site(recall));
        lua_settop(recall->state->catalog.helper, ANCHOR_LAST);
    } else if (recall->glimpse->activity == 'I' && recall->instruction &&
               recall->instruction == find_finished_call(recall)) {
        add_fast_function(recall);
    }
}

/*
 * LuaJIT stops right after the pcall or resume in which the tick's frames have ended. Another
 * coroutine may have been in no call at the tick, but suspended.
 */
static bool add_catcher(struct recall *recall) {
    lua_State *L = recall->point->L;
    bool is_same_thread = recall->thread == L;
    recall->thread = L;
    if (!L || !(recall->instruction = find_finished_call(recall))) {
        return false;
    }
    struct routine *catcher = follow_call(recall, NULL, false).native;
    if (!is_same_thread && L != recall->state->hooks.main_thread &&
        !(catcher && (catcher->role == ROLE_RESUME || catcher->role == ROLE_WRAPPED))) {
        return false;
    }
    if (catcher) {
        add(recall, catcher, 0);
    }
    recall->request->line =
        lcg_luajit_line(lcg_prototype(&recall->state->vm.layout, closure_of(L, &recall->frame)),
                        recall->instruction);
    return true;
}

static bool is_in_profiler(struct recall *recall) {
    struct native_call call = recall->glimpse->natives[0];
    struct routine *innermost = lcg_catalog_native(&recall->state->catalog, call.code, call.value);
    return innermost && innermost->role == ROLE_HIDDEN;
}

/* C functions whose Lua caller has gone, or that never had one. */
static void add_lone_natives(struct recall *recall) {
    const struct glimpse *glimpse = recall->glimpse;
    struct resumers *resumers = &recall->request->resumers;
    /* As on a real stack, the interpreter's own main function is left out. */
    bool is_under_main = glimpse->has_only_natives && glimpse->native_count > 1 &&
                         glimpse->thread == recall->state->hooks.main_thread;
    if (is_in_profiler(recall)) {
        recall->request->inner_count = 0; /* A collection that it set off is left out with it. */
    }
    add_natives(recall, glimpse->native_count - is_under_main);
    if (!glimpse->has_only_natives) {
        add_stand_in(recall, NAME_DROPPED);
    }
    bool is_found = recall->thread != NULL;
    resumers->count -= is_found && glimpse->has_only_natives;
    recall->request->level = glimpse->has_only_natives ? 0 : recall->request->level;
    bool is_at_point =
        resumers->count && resumers->threads[resumers->count - 1] == recall->point->L;
    if (!(is_at_point && add_catcher(recall)) && !is_found) {
        resumers->count = 0;
    }
}

/* The function of an allocation, if its frame has gone; see lcg_safe_points_ask_after. */
static bool add_held_function(struct recall *recall) {
    struct catalog *catalog = &recall->state->catalog;
    const void *closure = recall->glimpse->closure;
    if (!VM_SEES_HOOKS_LATE || !closure ||
        closure != lua_topointer(catalog->helper, ANCHOR_ALLOCATING)) {
        return false;
    }
    const void *prototype = lcg_prototype(&recall->state->vm.layout, closure);
    const uint32_t *instruction = lcg_glimpsed_instruction(false, recall->glimpse, prototype, NULL);
    lua_pushvalue(catalog->helper, ANCHOR_ALLOCATING);
    add(recall, lcg_catalog_function(catalog, catalog->helper),
        instruction ? lcg_lua_line_in(prototype, instruction) : 0);
    lua_pop(catalog->helper, 1);
    recall->request->level |=
        recall->thread == recall->point->L && lua_getstack(recall->thread, 0, &recall->frame) &&
        lcg_frame_key(&recall->state->vm, &recall->frame) == recall->glimpse->frame &&
        closure_of(recall->thread, &recall->frame);
    return true;
}

/* Makes the top frame's line that of its instruction before. None that allocates is a jump. */
static void step_back(struct recall *recall) {
    const struct vm *vm = &recall->state->vm;
    lua_State *L = recall->point->L;
    const void *closure = lua_getstack(L, 0, &recall->frame) ? closure_of(L, &recall->frame) : NULL;
    const void *prototype = closure ? lcg_prototype(&vm->layout, closure) : NULL;
    const uint32_t *next =
        closure ? lcg_instruction(vm->luajit, &vm->stepping, L, &recall->frame) : NULL;
    if (closure && next > lcg_code_of(vm->luajit, prototype).start) {
        recall->request->line = vm->luajit ? lcg_luajit_line(prototype, next - 1)
                                           : lcg_lua_line(L, &recall->frame, next - 1);
    }
}

/*
 * The function of an allocation in compiled code, which has returned. A trace has a check wherever
 * it enters Lua again, so at most a pcall lay between that function and the top frame.
 */
static bool add_inlined_function(struct recall *recall) {
    const struct glimpse *glimpse = recall->glimpse;
    if (!glimpse->is_of_allocation || glimpse->activity != 'N' ||
        recall->thread != recall->point->L) {
        return false;
    }
    const struct inlined_function *function =
        glimpse->place_count ? lcg_inlined_find(&recall->state->jit_watch.inlined,
                                                glimpse->places[0] - sizeof(uint32_t))
                             : NULL;
    if (function) {
        const uint32_t *prototype = function->code.start - 1;
        const uint32_t *instruction = lcg_glimpsed_instruction(true, glimpse, prototype, NULL);
        add(recall, function->routine, instruction ? lcg_luajit_line(prototype, instruction) : 0);
    }
    struct routine *native = function && (recall->instruction = find_finished_call(recall))
                                 ? follow_call(recall, NULL, false).native
                                 : NULL;
    if (native && (native->role == ROLE_PCALL || native->role == ROLE_XPCALL)) {
        add(recall, native, 0);
    }
    step_back(recall);
    return true;
}

static void recall_glimpse(struct recall *recall) {
    const struct glimpse *glimpse = recall->glimpse;
    const struct safe_point *point = recall->point;
    if (point->L && find_thread(recall) && find_frame(recall)) {
        add_callees(recall);
        return;
    }
    recall->request->level = point->is_call && (!recall->thread || recall->thread == point->L);
    if (point->L && (add_held_function(recall) || add_inlined_function(recall))) {
        return;
    }
    if (glimpse->native_count > 0 &&
        !(glimpse->is_of_allocation && point->moment.is_in_finalizer)) {
        add_lone_natives(recall);
    } else if (!point->L) {
        add_stand_in(recall, NAME_DROPPED);
    } else if (point->moment.is_in_finalizer && glimpse->activity != 'G') {
        add_stand_in(recall, NAME_COLLECTOR); /* A finalizer has ended that could not be hooked. */
    } else {
        add_returned_function(recall);
    }
}

/* With no glimpse, only LuaJIT's last instruction tells which C function has run. */
static void guess_native(struct recall *recall) {
    struct stack_request *request = recall->request;
    enum whence whence =
        lcg_luajit_whence(&recall->state->vm.layout, recall->thread, &request->line);
    if (whence == WHENCE_C_CALLER) { /* It is still on the stack, and has called Lua. */
        request->level = 1;
        return;
    }
    struct callees callees = {0};
    if ((recall->instruction = find_finished_call(recall))) {
        callees = follow_call(recall, NULL, true);
    }
    bool calls_another = callees.native && callees.native->role != ROLE_FOREIGN &&
                         callees.native->role != ROLE_PLAIN && callees.native->role != ROLE_HIDDEN;
    if (callees.symbol) {
        add_symbol(recall, callees.symbol);
    } else if (!callees.native || calls_another) {
        add_stand_in(recall, NAME_SOME_C);
    }
    if (callees.native) {
        add(recall, callees.native, 0);
    }
    add_tail_caller(recall, callees);
}

void lcg_recall_stack(struct stack_request *request, struct state *state,
                      const struct safe_point *point) {
    const struct moment *moment = &point->moment;
    struct recall recall = {request, state, point, .glimpse = &moment->glimpse};
    request->inner_count = request->resumers.count = 0;
    request->level = 0;
    request->line = CURRENT_LINE;
    if (lcg_is_of_host(moment)) {
        add_stand_in(&recall, NAME_HOST);
        return;
    }
    if (moment->activity == STATE_COLLECTOR || moment->activity == STATE_COMPILER) {
        add_stand_in(&recall, moment->activity == STATE_COLLECTOR ? NAME_COLLECTOR : NAME_COMPILER);
    }
    if (point->L) {
        lcg_find_resumers(&request->resumers, &state->vm, state->hooks.main_thread, point->L);
    }
    if (moment->is_glimpsed) {
        recall_glimpse(&recall);
    } else if (!point->L) {
        add_stand_in(&recall, NAME_DROPPED);
    } else if (moment->glimpse.is_of_allocation && point->is_at_instruction &&
               state->vm.knows_bytecode) {
        step_back(&recall);
    } else if (state->vm.luajit && point->is_at_instruction &&
               (moment->activity == STATE_C || moment->activity == STATE_WAITING)) {
        recall.thread = point->L;
        guess_native(&recall);
    } else {
        request->level = point->is_call;
    }
}
