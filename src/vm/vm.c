/* Studies the VM once. */
#include "vm/vm.h"

#include <stdio.h>
#include <stdlib.h>

#include "vm/private/probe.h"

static void learn_originals(struct vm *vm, lua_State *scratch) {
    lcg_probe_run(scratch,
                  "local jit, debug, os = jit or {}, debug or {}, os or {}"
                  " local coroutine = coroutine or {}"
                  " if debug.sethook then debug.sethook(function() end, '', 1000) end"
                  " return debug.sethook, debug.gethook, jit.status, jit.on, jit.off,"
                  " jit.flush, jit.attach, os.exit, coroutine.create, coroutine.wrap",
                  ORIGINAL_COUNT);
    vm->debug_hook = lua_gethook(scratch);
    lua_sethook(scratch, NULL, 0, 0);
    for (int at = 0; at < ORIGINAL_COUNT; at++) {
        vm->originals[at] = lua_tocfunction(scratch, at + 1);
    }
}

static int study(lua_State *scratch) {
    struct vm *vm = lua_touserdata(scratch, 1);
    if (vm->optional.open_libraries) {
        vm->optional.open_libraries(scratch);
    }
    lua_settop(scratch, 0);
    if (vm->luajit && luaL_dostring(scratch, "return jit.version") == 0) {
        snprintf(vm->name, sizeof vm->name, "%s", lua_tostring(scratch, 1));
    }
    if (vm->optional.open_libraries) {
        learn_originals(vm, scratch);
    }
    if (!getenv("LUA_CALLGRIND_PUBLIC_API")) {
        lcg_layout_probe(&vm->layout, scratch, vm->luajit);
        lcg_hook_fields_probe(&vm->layout, scratch, vm->luajit);
        lcg_stepping_probe(&vm->stepping, &vm->layout, scratch, vm->luajit);
        vm->knows_bytecode =
            vm->stepping.proved && lcg_bytecode_probe(&vm->layout, scratch, vm->luajit);
    }
    lcg_builtins_learn(&vm->builtins, &vm->layout, scratch);
    return 0;
}

bool lcg_vm_study(struct vm *vm) {
    *vm = (struct vm){.optional = lcg_optional_functions()};
    vm->luajit = vm->optional.set_jit_mode != NULL;
    vm->key_mask = vm->luajit ? 0xffff : UINTPTR_MAX; /* LuaJIT adds the frame's size above */
    snprintf(vm->name, sizeof vm->name, "%s", vm->luajit ? "LuaJIT" : LUA_VERSION);

    lua_State *scratch = luaL_newstate();
    if (!scratch) {
        return false;
    }
    bool studied = lcg_protected_call(scratch, study, vm) == 0;
    lua_close(scratch);
    if (!studied) {
        lcg_vm_free(vm);
    }
    return studied;
}

void lcg_vm_free(struct vm *vm) {
    lcg_builtins_free(&vm->builtins);
}

/* A later study, which only some recordings need. It fills in one of the last two. */
struct study {
    const struct vm *vm;
    struct glimpser *glimpser;
    struct object_layout *objects;
};

static int study_more(lua_State *scratch) {
    const struct study *study = lua_touserdata(scratch, 1);
    study->vm->optional.open_libraries(scratch);
    if (study->glimpser) {
        lcg_glimpser_probe(study->glimpser, scratch);
    } else {
        lcg_objects_probe(study->objects, &study->vm->layout, scratch, study->vm->luajit);
    }
    return 0;
}

/* Returns the status of the study. */
static int run_study(struct study study) {
    if (!study.vm->knows_bytecode || !study.vm->optional.open_libraries) {
        return 0;
    }
    lua_State *scratch = luaL_newstate();
    if (!scratch) {
        return LUA_ERRMEM;
    }
    int status = lcg_protected_call(scratch, study_more, &study);
    lua_close(scratch);
    return status;
}

bool lcg_vm_make_glimpser(const struct vm *vm, lua_State *main_thread, struct glimpser *glimpser) {
    *glimpser = (struct glimpser){.luajit = vm->luajit,
                                  .layout = &vm->layout,
                                  .builtins = &vm->builtins,
                                  .main_thread = main_thread};
    return !main_thread || !lcg_peek_prepare() ||
           run_study((struct study){vm, .glimpser = glimpser}) != LUA_ERRMEM;
}

bool lcg_vm_study_objects(const struct vm *vm, struct object_layout *objects) {
    *objects = (struct object_layout){0};
    return run_study((struct study){vm, .objects = objects}) == 0;
}

lua_State *lcg_vm_main_thread(const struct vm *vm, lua_State *L) {
#if LUA_VERSION_NUM >= 502
    (void)vm;
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main = lua_tothread(L, -1);
#else
    lua_State *main = lua_pushthread(L) ? L : lcg_layout_main_thread(&vm->layout, L);
#endif
    lua_pop(L, 1);
    return main;
}

bool lcg_vm_is_active(const struct vm *vm, lua_State *thread) {
    lua_Debug frame;
    int status = lua_status(thread);
    bool in_handler = vm->luajit && status == LUA_ERRERR;
    return (status == 0 || in_handler) && lua_getstack(thread, 0, &frame);
}
