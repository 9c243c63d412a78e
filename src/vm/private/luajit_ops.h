/* The opcodes of LuaJIT 2.1 that we need. They are fixed by its bytecode format. */
#ifndef LCG_VM_PRIVATE_LUAJIT_OPS_H
#define LCG_VM_PRIVATE_LUAJIT_OPS_H

enum {
    LJ_TDUP = 53,
    LJ_CALLM = 65,
    LJ_CALL = 66,
    LJ_CALLMT = 67,
    LJ_CALLT = 68,
    LJ_ITERC = 69,
    LJ_ITERN = 70,
    LJ_ISNEXT = 72,
    LJ_JMP = 88,
};

#endif
