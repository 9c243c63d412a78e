/* Hashes what lua_dump gives of a function, and reads its parameters from the header. */
#include "vm/fingerprint.h"

#include "vm/private/luajit_ops.h"

enum { LUAJIT_VARARG_FLAG = 2 };

struct digest {
    struct fingerprint print;
    unsigned pieces;
    const char *source; /* which every function of a chunk repeats, however long it is */
};

struct cursor {
    const uint8_t *at, *end;
};

static uint32_t next_byte(struct cursor *cursor) {
    return cursor->at < cursor->end ? *cursor->at++ : 0;
}

static uint32_t next_varint(struct cursor *cursor) {
    uint32_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
        byte = next_byte(cursor);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

/*
 * LuaJIT writes a header and then one piece per prototype, innermost first. Left out is what
 * differs between two copies: the flags, the two forms of a `pairs` loop, and the order of the
 * keys in a constant table.
 */
static int digest_luajit(lua_State *L, const void *piece, size_t size, void *data) {
    struct digest *digest = data;
    struct cursor cursor = {piece, (const uint8_t *)piece + size};
    if (digest->pieces++ == 0 || next_varint(&cursor) == 0) {
        return 0;
    }
    (void)L;
    digest->print.vararg = next_byte(&cursor) & LUAJIT_VARARG_FLAG;
    digest->print.parameters = next_byte(&cursor);
    next_byte(&cursor);
    next_byte(&cursor);
    next_varint(&cursor);
    next_varint(&cursor);
    uint32_t instructions = next_varint(&cursor);
    uint64_t hash =
        lcg_hash_word(digest->print.hash, digest->print.parameters * 2 + digest->print.vararg);
    if (next_varint(&cursor) > 0) { /* the first line and the number of lines */
        hash = lcg_hash_word(hash, next_varint(&cursor));
        hash = lcg_hash_word(hash, next_varint(&cursor));
    }
    bool has_table = false;
    for (; instructions > 0 && cursor.end - cursor.at >= 4; instructions--, cursor.at += 4) {
        uint32_t word;
        memcpy(&word, cursor.at, sizeof word);
        uint8_t op = word & 0xff;
        has_table |= op == LJ_TDUP;
        op = op == LJ_ITERN ? LJ_ITERC : op == LJ_ISNEXT ? LJ_JMP : op;
        hash = lcg_hash_word(hash, (word & ~0xffU) | op);
    }
    uint64_t rest = 0;
    while (has_table && cursor.at < cursor.end) {
        rest += lcg_hash_word(lcg_hash_word(1, *cursor.at++), 0);
    }
    digest->print.hash = lcg_hash_bytes(hash + rest, cursor.at, (size_t)(cursor.end - cursor.at));
    return 0;
}

static int digest_lua(lua_State *L, const void *piece, size_t size, void *data) {
    /* Lua 5.1 tells the parameters nowhere else: after header, source, lines and upvalues. */
    enum { PARAMETERS_PIECE = 7 };
    struct digest *digest = data;
    (void)L;
    if (VM_API == 501 && ++digest->pieces == PARAMETERS_PIECE && size == 1) {
        digest->print.parameters = *(const uint8_t *)piece;
    }
    digest->print.hash =
        lcg_hash_bytes(digest->print.hash, piece, piece == digest->source ? 0 : size);
    return 0;
}

static int dump_protected(lua_State *L) {
    struct digest *digest = lua_touserdata(L, 2);
    lua_settop(L, 1);
    digest->print.failed = lcg_dump(L, digest_lua, digest);
    return 0;
}

/* On the helper, which has no hook to hear of the call. */
static void dump_on_helper(lua_State *helper, lua_State *L, struct digest *digest) {
    lua_pushvalue(L, -1);
    lua_xmove(L, helper, 1);
    lua_pushcfunction(helper, dump_protected);
    lua_insert(helper, -2);
    lua_pushlightuserdata(helper, digest);
    if (lua_pcall(helper, 2, 0, 0) != 0) {
        lua_pop(helper, 1);
        digest->print.failed = true;
    }
}

struct fingerprint lcg_fingerprint(const struct vm *vm, lua_State *helper, lua_State *L,
                                   const char *source) {
    struct digest digest = {.source = source, .print.parameters = NONE};
    int top = lua_gettop(L);
    if (VM_DUMP_ALLOCATES) {
        dump_on_helper(helper, L, &digest);
    } else {
        digest.print.failed = lcg_dump(L, vm->luajit ? digest_luajit : digest_lua, &digest);
    }
    lua_settop(L, top);
#if LUA_VERSION_NUM >= 502
    lua_Debug info;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">u", &info);
    digest.print.parameters = info.nparams;
    digest.print.vararg = info.isvararg;
#endif
    return digest.print;
}
