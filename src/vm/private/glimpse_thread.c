/*
 * Finds the running coroutine. One that runs, or waits for another, points into the C stack, and
 * the innermost points lowest. A thread that has been freed was doing neither, which makes that a
 * proof.
 */
#include "vm/private/glimpse_parts.h"
#include "vm/private/hook_fields.h"

struct search {
    struct look *look;
    uintptr_t lowest, highest; /* of the C stack that is in use */
    uintptr_t thread, resumer;
    uintptr_t entry; /* that of `thread`; an inner one's lies below */
};

static bool is_thread(struct look *look, uintptr_t object) {
    bool luajit = look->glimpser->luajit;
    return lcg_word_at(look, object + look->glimpser->layout->global) == look->global &&
           (luajit ? lcg_byte_at(look, object + LJ_TYPE_IN_OBJECT) == LJ_THREAD_OBJECT
                   : lcg_byte_at(look, object + sizeof(void *)) == LUA_TTHREAD);
}

/* A host may call Lua with no protection, which leaves no entry on Lua 5.1 to 5.5. */
static bool runs_unprotected(struct look *look, uintptr_t thread) {
    return !look->glimpser->luajit && lcg_byte_at(look, thread + THREAD_STATUS) == 0 &&
           lcg_top_frame(look, thread).kind != FRAME_NONE;
}

/* True if the object is a thread inside the innermost so far, which it then becomes. */
static bool offer(struct search *search, uintptr_t object) {
    struct look *look = search->look;
    if (object == search->thread || object == search->resumer || !is_thread(look, object)) {
        return false;
    }
    uintptr_t entry = lcg_word_at(look, object + look->glimpser->entry);
    if (entry ? entry < search->lowest || entry >= search->entry
              : search->resumer || !runs_unprotected(look, object)) {
        return false;
    }
    search->resumer = search->thread;
    search->thread = object;
    search->entry = entry ? entry : search->entry;
    return true;
}

/* The same for a word that may be anything, so that it is read with care. */
static bool offer_guess(struct search *search, uintptr_t word) {
    struct peek *peek = &search->look->peek;
    bool trusts = peek->trusts;
    peek->trusts &= word == (uintptr_t)search->look->glimpser->main_thread;
    bool is_taken = offer(search, word);
    peek->trusts = trusts;
    return is_taken;
}

/* Follows calls of `resume` inwards. True if it ends in code that may have resumed a thread. */
static bool follow_resumes(struct search *search) {
    struct look *look = search->look;
    while (search->thread) {
        struct glimpsed_frame top = lcg_top_frame(look, search->thread);
        if (top.kind != FRAME_NATIVE) {
            return top.kind == FRAME_NONE;
        }
        enum role role = lcg_native_builtin(look->glimpser->builtins, top.code).role;
        if ((role != ROLE_RESUME && role != ROLE_WRAPPED) ||
            !(role == ROLE_WRAPPED ? offer : offer_guess)(
                search, lcg_first_thread(look, &top, role == ROLE_WRAPPED))) {
            return role == ROLE_FOREIGN;
        }
    }
    return true;
}

enum { MAX_TRIES = 128, ALIGNMENT = 8 };

struct tries {
    uintptr_t words[MAX_TRIES];
    unsigned count;
};

/* Each word that might be a thread costs a system call. True once the innermost has been found. */
static bool try_word(struct search *search, struct tries *tries, uintptr_t word) {
    enum { LOWEST_OBJECT = 0x10000 };
    bool is_new = word >= LOWEST_OBJECT && word % ALIGNMENT == 0 && (uint64_t)word >> 48 == 0 &&
                  (word < search->look->stack.start || word >= search->highest);
    for (unsigned earlier = 0; is_new && earlier < tries->count; earlier++) {
        is_new = tries->words[earlier] != word;
    }
    return is_new && offer_guess(search, tries->words[tries->count++] = word) &&
           !follow_resumes(search);
}

/* lua_resume keeps its thread on the C stack. So does the allocator's caller, or in a register. */
static void search_c_stack(struct search *search) {
    enum { MAX_BYTES = 32768, BYTES_NEAR_ALLOCATOR = 256 };
    struct look *look = search->look;
    struct tries tries;
    tries.count = 0;
    bool is_near = look->glimpse->is_of_allocation;
    for (int at = 0; is_near && at < KEPT_COUNT; at++) {
        if (try_word(search, &tries, look->machine.registers[lcg_kept_register(at)])) {
            return;
        }
    }
    uintptr_t at = look->machine.registers[STACK_REGISTER];
    /* From another thread, the top of the stack is only a guess. */
    if (!at && try_word(search, &tries, (uintptr_t)look->glimpser->last_seen)) {
        return;
    }
    at = at ? at : MAX(search->entry - MAX_BYTES / 4, search->lowest) / ALIGNMENT * ALIGNMENT;
    for (uintptr_t end = at + (is_near ? BYTES_NEAR_ALLOCATOR : MAX_BYTES);
         at < MIN(end, search->entry) && tries.count < MAX_TRIES &&
         !try_word(search, &tries, lcg_word_at(look, at));
         at += sizeof at) {
    }
}

void lcg_find_running_thread(struct look *look) {
    enum { OTHER_STACK_SIZE = 1 << 20 }; /* a fiber's, whose end is unknown */
    const struct glimpser *glimpser = look->glimpser;
    struct stack_bounds own = look->stack;
    uintptr_t top = look->machine.address ? look->machine.registers[STACK_REGISTER] : own.start;
    uintptr_t end = top >= own.start && top < own.end ? own.end : top + OTHER_STACK_SIZE;
    struct search search = {look, top, end, .entry = end};
    /* LuaJIT's own note of the thread stays behind when that returns or yields to C. */
    bool is_noted =
        glimpser->luajit &&
        (look->glimpse->activity == 'N' ? offer : offer_guess)(
            &search, lcg_word_at(look, look->global + lcg_luajit_running_thread_offset()));
    if (!is_noted) {
        offer(&search, (uintptr_t)glimpser->main_thread);
    }
    if ((!is_noted || look->glimpse->activity == 'C') && follow_resumes(&search) &&
        !glimpser->luajit) {
        search_c_stack(&search);
    }
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    look->glimpse->thread = (lua_State *)search.thread;
    look->glimpse->resumer = (lua_State *)search.resumer;
    /* NOLINTEND(performance-no-int-to-ptr) */
}
