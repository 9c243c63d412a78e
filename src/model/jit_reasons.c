/* The table of reasons. LuaJIT's numbers are the same in its builds of 2022 and 2026. */
#include "model/jit_reasons.h"

#include "base/text.h"

#define SPLIT "Split the loop into smaller ones, each with less to do."
#define SIMPLIFY "Keep fewer values alive across the loop, or split it into smaller ones."
#define ONE_TYPE "Keep each variable and field of the loop at one type."
#define MORE_CODE "Raise the limits: jit.opt.start('maxmcode=16384', 'maxtrace=20000')."
#define TO_LOOP "Turn the recursion into a loop."

const struct jit_reason_type lcg_jit_reasons[REASON_COUNT] = {
    {"error",
     "an error was raised, or a hook or a finalizer ran, while the code was being compiled",
     "Raise no errors on the hot path, and remove any debug hook.", false},
    {"too-short", "the trace was too short: it began at a call that cannot be compiled",
     "Move that call out of the loop, or do its work in Lua or through the FFI.", true},
    {"too-long", "the trace was too long",
     SPLIT " Or raise the limit: jit.opt.start('maxrecord=16000', 'maxirconst=2000').", false},
    {"too-deep", "the trace was too deep: its calls need too many stack slots at once",
     "Make the chain of calls shorter, or give its functions fewer locals.", false},
    {"too-many-exits", "the trace had too many snapshots, one for each branch or store", SPLIT,
     false},
    {"blacklisted", "it runs into a loop or function that is blacklisted",
     "Mend the cause that blacklisted that code.", true},
    {"retry", "the compiler began again", "None is needed.", true},
    {"bytecode", "a bytecode instruction cannot be compiled", "Move this line out of the hot code.",
     false},
    {"leaves-loop", "the loop ended while it was being compiled, as it seldom runs more than once",
     "Handle the short case without a loop, or let one loop cover more items.", true},
    {"inner-loop", "an inner loop has not been compiled",
     "Mend the inner loop's cause, or unroll it if it is short.", true},
    {"loop-unroll",
     "the loop unroll limit was reached: an inner loop is short, or types keep changing",
     "Unroll a short inner loop by hand. Or raise the limit: jit.opt.start('loopunroll=60').",
     false},
    {"bad-type", "an argument has a type that compiled code cannot take",
     "Pass the type that the function expects, and not a value that it must convert.", false},
    {"calls-excluded", "it calls a function for which jit.off has turned the compiler off",
     "Call that function outside the hot code, or remove its jit.off.", false},
    {"call-unroll", "the call unroll limit was reached: a function calls itself too deeply",
     TO_LOOP " Or raise the limit: jit.opt.start('callunroll=10').", false},
    {"down-recursion", "the compiler began again at the return from a recursion", TO_LOOP, true},
    {"builtin", "a built-in function cannot be compiled with these arguments",
     "Call it outside the hot code, or in its plainest form.", false},
    {"lower-frame",
     "the code returns to a caller that the trace cannot follow, such as C, pcall or a vararg "
     "function",
     "Put the hot loop inside the function that is called, so that it returns less often.", true},
    {"nil-key", "a table is assigned to with a key that is nil or NaN", "Check the key first.",
     false},
    {"no-metamethod", "an operation has no metamethod, and so raises an error",
     "Check the value first, in place of catching the error.", false},
    {"index-chain", "a chain of __index or __newindex tables is too long",
     "Copy inherited fields into the class that uses them.", false},
    {"mixed-table", "a table mixes a sparse part and a dense part under number keys",
     "Fill the array in order from 1, or make it at its full size with table.new.", false},
    {"ffi-symbol", "an FFI symbol had not been looked up yet",
     "Use the symbol once before the loop.", true},
    {"ffi-conversion", "an FFI conversion or initialiser cannot be compiled",
     "Make the object once, outside the loop, and assign to its fields one by one.", false},
    {"ffi-call",
     "an FFI function of this type cannot be compiled, as with a struct passed by value or a "
     "callback",
     "Pass structs by pointer, through a small C wrapper if need be.", false},
    {"guard", "a check in the loop would always fail on its second round", ONE_TYPE, false},
    {"too-many-phis", "too many variables change in each round of the loop (too many PHIs)",
     SIMPLIFY, false},
    {"type-instability", "a variable changes its type from round to round", ONE_TYPE, false},
    {"no-code-memory", "there was no memory for machine code", MORE_CODE, false},
    {"code-too-long", "the machine code of one trace was too long",
     SPLIT " Or raise the limit: jit.opt.start('sizemcode=256').", false},
    {"code-limit", "an area for machine code was full", "None is needed.", true},
    {"too-many-spills", "the trace needs too many spill slots", SIMPLIFY, false},
    {"registers", "the compiler could not allocate registers", SIMPLIFY, false},
    {"assembler", "the compiler has no machine code for an operation",
     "Move this line out of the hot code.", false},
    {"phi-shuffling", "the loop's variables change places in too complex a way", SIMPLIFY, false},
    {"coalescing", "a side trace takes over too many values from its parent", SIMPLIFY, false},

    [REASON_UNKNOWN] = {"unknown",
                        "the compiler gave up for a reason that this version does not know",
                        "Run the program with luajit -jv to see it.", false},
    [REASON_CLOSURE] =
        {"closure", "a closure is created here, which cannot be compiled (FNEW)",
         "Define the function once, outside the hot code, and pass it what it needs.", false},
    [REASON_UPVALUE] =
        {"upvalue",
         "a local that a closure uses goes out of scope here, which cannot be compiled (UCLO)",
         "Define the closure outside the hot code, or move it into a function of its own.", false},
    [REASON_VARARGS] = {"varargs", "this use of varargs (...) cannot be compiled (VARG)",
                        "Copy the arguments into locals before the loop, or use named parameters.",
                        false},
    [REASON_BLACKLISTED_EARLIER] =
        {"blacklisted-earlier", "this code was blacklisted while the profiler could not listen",
         "Start the recording before this code first runs. With a LuaJIT from before "
         "October 2023, also run it under pcall.",
         false},
    [REASON_EXCLUDED] = {"excluded", "jit.off has turned the compiler off for this function",
                         "Remove that jit.off, unless the function needs it.", false},
    [REASON_COMPILING] =
        {"compiling", "new traces were being compiled",
         "This is warming up, which a longer run repays. If the program is short or "
         "full of branches, try jit.off(), or jit.opt.start('hotloop=1000', 'hotexit=200').",
         false},
    [REASON_FLUSH_FOR_TRACES] =
        {"flush-for-traces",
         "the limit on traces was reached, so all were flushed and compiled again",
         MORE_CODE " If the code is full of branches, try jit.off().", false},
    [REASON_FLUSH_FOR_MEMORY] =
        {"flush-for-memory",
         "there was no memory for machine code, so all traces were flushed and compiled again",
         MORE_CODE " If flushes go on, the address space is crowded: add 'sizemcode=4096'.", false},
    [REASON_FLUSH_BY_PROGRAM] = {"flush-by-program",
                                 "the program called jit.flush, so all traces were compiled again",
                                 "Remove that call, or flush a single function.", false},
};

enum jit_reason lcg_jit_reason_of(const char *key) {
    for (enum jit_reason reason = 0; reason < REASON_COUNT; reason++) {
        if (lcg_equal(key, lcg_jit_reasons[reason].key)) {
            return reason;
        }
    }
    return REASON_UNKNOWN;
}
