/*
 * Hashes what lua_dump gives of a function. Its *outline* is the part that reads the same when the
 * function is dumped as part of a whole chunk, so it can be looked for in a file that is compiled.
 */
#include "vm/fingerprint.h"

#include <stdlib.h>

#include "vm/private/luajit_ops.h"

enum { LUAJIT_VARARG_FLAG = 2 };

/*
 * Lua 5.x dumps a function in many small pieces: two lines, three or four bytes and a count, then
 * the instructions, and then constants, inner functions and names. Nothing marks its end. So an
 * outline is taken after the instructions, and again 1, 2, 4... pieces later, and a function goes
 * by the last that it reaches. Lua 5.5 refers back to earlier strings, so there the first must do.
 */
enum { HEAD_PIECES = VM_API == 501 ? 7 : 6, TAIL_PIECES = VM_API >= 505 ? 0 : 64, MAX_OPEN = 8 };

struct piece {
    uint64_t hash; /* or the byte itself */
    size_t size;
    uint8_t low_bits; /* of a number, in any of the ways in which it is written */
    bool may_be_padding;
};

struct outline {
    uint64_t hash;
    unsigned pieces; /* from the instructions on, or 0 if it has not begun */
};

struct digest {
    const struct vm *vm;
    const char *source;     /* which every function of a chunk repeats, however long it is */
    struct table *outlines; /* gets every function's, if it is not NULL */
    struct fingerprint print;
    unsigned pieces, functions;
    struct piece held;                /* until the next one shows whether it counts */
    struct piece latest[HEAD_PIECES]; /* the last one first */
    struct outline open[MAX_OPEN];    /* by the function's number */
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

static void add_outline(struct digest *digest, uint64_t outline) {
    digest->print.failed |=
        digest->outlines && lcg_table_add(digest->outlines, lcg_key_of_words(outline, 0)) == NONE;
}

static void skip(struct cursor *cursor, size_t size) {
    cursor->at += MIN(size, (size_t)(cursor->end - cursor->at));
}

/* In a constant of LuaJIT's, any type from this on is a string with the rest for its length. */
enum { STRING_TYPE = 5 };

static void skip_table_value(struct cursor *cursor) {
    enum { INTEGER = 3, NUMBER = 4 };
    uint32_t type = next_varint(cursor);
    for (int words = type == INTEGER ? 1 : type == NUMBER ? 2 : 0; words > 0; words--) {
        next_varint(cursor);
    }
    skip(cursor, type > STRING_TYPE ? type - STRING_TYPE : 0);
}

static uint64_t hash_since(uint64_t hash, const uint8_t *start, const struct cursor *cursor) {
    return lcg_hash_bytes(hash, start, (size_t)(cursor->at - start));
}

/* The keys of a constant table come in any order, so their hashes are added up. */
static uint64_t hash_constant(uint64_t hash, struct cursor *cursor) {
    enum { TABLE = 1, COMPLEX = 4 };
    const uint8_t *start = cursor->at;
    uint32_t type = next_varint(cursor), keys = 0;
    if (type == TABLE) {
        uint32_t values = next_varint(cursor);
        for (keys = next_varint(cursor); values > 0 && cursor->at < cursor->end; values--) {
            skip_table_value(cursor);
        }
    } else if (type >= STRING_TYPE) {
        skip(cursor, type - STRING_TYPE);
    } else {
        for (int words = type == COMPLEX ? 4 : type > TABLE ? 2 : 0; words > 0; words--) {
            next_varint(cursor);
        }
    }
    for (hash = hash_since(hash, start, cursor); keys > 0 && cursor->at < cursor->end; keys--) {
        start = cursor->at;
        skip_table_value(cursor);
        skip_table_value(cursor);
        hash += lcg_hash_word(hash_since(1, start, cursor), 0);
    }
    return hash;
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
    uint32_t upvalues = next_byte(&cursor), constants = next_varint(&cursor);
    next_varint(&cursor);
    uint32_t instructions = next_varint(&cursor);
    uint64_t hash = lcg_hash_word(1, digest->print.parameters * 2 + digest->print.vararg);
    if (next_varint(&cursor) > 0) { /* the first line and the number of lines */
        hash = lcg_hash_word(hash, next_varint(&cursor));
        hash = lcg_hash_word(hash, next_varint(&cursor));
    }
    for (; instructions > 0 && cursor.end - cursor.at >= 4; instructions--, cursor.at += 4) {
        uint32_t word;
        memcpy(&word, cursor.at, sizeof word);
        uint8_t op = lcg_luajit_op(word, digest->vm->layout.has_old_opcodes);
        op = op == LJ_ITERN ? LJ_ITERC : op == LJ_ISNEXT ? LJ_JMP : op;
        hash = lcg_hash_word(hash, (word & ~0xffU) | op);
    }
    const uint8_t *start = cursor.at;
    skip(&cursor, upvalues * sizeof(uint16_t));
    for (hash = hash_since(hash, start, &cursor); constants > 0; constants--) {
        hash = hash_constant(hash, &cursor);
    }
    hash = lcg_hash_bytes(hash, cursor.at, (size_t)(cursor.end - cursor.at));
    add_outline(digest, digest->print.outline = hash);
    digest->print.hash = lcg_hash_word(digest->print.hash, hash);
    return 0;
}

static struct piece describe_piece(const uint8_t *bytes, size_t size) {
    /* Lua 5.5 aligns the instructions with up to three zeroes. */
    struct piece piece = {size == 1 ? *bytes : lcg_hash_bytes(0, bytes, size), size,
                          bytes[size - 1] & 0x7f,
                          VM_API >= 505 && size < 4 && memcmp(bytes, "\0\0\0", size) == 0};
    int number;
    if (VM_API < 504 && size == sizeof number) {
        memcpy(&number, bytes, size);
        piece.low_bits = number & 0x7f;
    }
    return piece;
}

/* They come after three single bytes and their count. */
static bool are_instructions(const struct digest *digest, struct piece piece) {
    const struct piece *latest = digest->latest;
    return piece.size % 4 == 0 && latest[0].low_bits == (piece.size / 4 & 0x7f) &&
           latest[0].size <= 4 && latest[1].size == 1 && latest[2].size == 1 && latest[3].size == 1;
}

static void begin_outline(struct digest *digest) {
    struct outline outline = {.pieces = 1};
    for (int at = 0; at < HEAD_PIECES; at++) {
        outline.hash = lcg_hash_word(outline.hash, digest->latest[at].hash);
    }
    if (digest->functions == 0) { /* The outermost function's instructions come first. */
        digest->print.parameters = (uint32_t)digest->latest[3].hash;
    }
    if (digest->functions == 0 || digest->outlines) {
        digest->open[digest->functions++ % MAX_OPEN] = outline;
    }
}

static void take_piece(struct digest *digest, struct piece piece) {
    if (are_instructions(digest, piece)) {
        begin_outline(digest);
    }
    for (struct outline *each = digest->open;
         each < digest->open + MIN(digest->functions, MAX_OPEN); each++) {
        unsigned later = each->pieces++ - 1;
        each->hash = lcg_hash_word(each->hash, piece.hash);
        if (later <= TAIL_PIECES && (later & (later - 1)) == 0) {
            add_outline(digest, digest->print.outline = each->hash);
        }
    }
    if (!piece.may_be_padding) {
        digest->print.hash =
            lcg_hash_word(lcg_hash_word(digest->print.hash, piece.hash), piece.size);
    }
    memmove(digest->latest + 1, digest->latest, sizeof digest->latest - sizeof piece);
    digest->latest[0] = piece;
}

/* Leaves out the chunk's name with its length, and the padding before instructions. */
static int digest_lua(lua_State *L, const void *bytes, size_t size, void *data) {
    struct digest *digest = data;
    (void)L;
    if (size == 0) {
        return 0;
    }
    /* Where the name comes first, a later string at its address is a constant that equals it. */
    bool is_source =
        bytes == digest->source && (VM_API == 502 || VM_API >= 505 || digest->functions == 0);
    struct piece piece = is_source ? (struct piece){0} : describe_piece(bytes, size);
    if (digest->held.size > 0 && !is_source &&
        !(digest->held.may_be_padding && are_instructions(digest, piece))) {
        take_piece(digest, digest->held);
    }
    digest->held = piece;
    return 0;
}

/* Of the function on top of the stack. */
static void dump(lua_State *L, struct digest *digest) {
    bool failed = lcg_dump(L, digest->vm->luajit ? digest_luajit : digest_lua, digest) != 0;
    if (digest->held.size > 0) {
        take_piece(digest, digest->held);
    }
    digest->print.failed |= failed;
}

static int dump_protected(lua_State *L) {
    struct digest *digest = lua_touserdata(L, 2);
    lua_settop(L, 1);
    dump(L, digest);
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

static void *allocate_elsewhere(void *data, void *block, size_t old_size, size_t size) {
    (void)data;
    (void)old_size;
    if (size == 0) {
        free(block);
        return NULL;
    }
    return realloc(block, size);
}

/*
 * LuaJIT dumps through a buffer that it frees before it returns. That is not the program's memory,
 * and a host's limit on the program is not to end the recording.
 */
static void dump_beside_heap(lua_State *L, struct digest *digest) {
    void *data;
    lua_Alloc allocator = lua_getallocf(L, &data);
    lua_setallocf(L, allocate_elsewhere, data);
    dump(L, digest);
    lua_setallocf(L, allocator, data);
}

struct fingerprint lcg_fingerprint(const struct vm *vm, lua_State *helper, lua_State *L,
                                   const char *source) {
    struct digest digest = {vm, .source = source, .print.parameters = NONE};
    int top = lua_gettop(L);
    if (VM_DUMP_ALLOCATES) {
        dump_on_helper(helper, L, &digest);
    } else if (vm->luajit && vm->stepping.proved) { /* which has room for any address */
        dump_beside_heap(L, &digest);
    } else {
        dump(L, &digest);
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

struct compiler_job {
    const char *text;
    size_t length;
    struct digest digest;
    int status;
};

static int compile(lua_State *scratch) {
    struct compiler_job *job = lua_touserdata(scratch, 1);
    lua_Debug info;
    /* Strings are interned, so a constant that equalled the name would be left out with it. */
    if ((job->status = luaL_loadbuffer(scratch, job->text, job->length, "=\1\2scratch")) == 0) {
        lua_pushvalue(scratch, -1);
        lua_getinfo(scratch, ">S", &info);
        job->digest.source = info.source;
        dump(scratch, &job->digest);
    }
    return 0;
}

enum compilation lcg_outline_source(const struct vm *vm, const char *text, size_t length,
                                    struct table *outlines) {
    struct compiler_job job = {text, length, {vm, .outlines = outlines}, 0};
    lua_State *scratch = luaL_newstate();
    bool ok = scratch && lcg_protected_call(scratch, compile, &job) == 0;
    if (scratch) {
        lua_close(scratch);
    }
    return !ok || job.status == LUA_ERRMEM || job.digest.print.failed ? COMPILER_LACKS_MEMORY
           : job.status == 0                                          ? COMPILED
                                                                      : NOT_LUA;
}
