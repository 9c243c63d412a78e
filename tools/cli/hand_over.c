/* A bootstrap in LUA_INIT loads the module, whose sides of this are whole_run.c and exec.c. */
#include "hand_over.h"

#include <stdlib.h>

#include "base/text.h"
#include "farewell.h"
#include "os/destination.h"
#include "os/environment.h"
#include "os/handover.h"
#include "process.h"
#include "scratch.h"
#include "start_flags.h"

/* The build names the folder that the modules are installed under. */
#ifndef LCG_LIBDIR
#define LCG_LIBDIR "/usr/local/lib"
#endif

static const char *const versions[] = {"5.1", "5.2", "5.3", "5.4", "5.5"};

/* A constant: whatever varies comes through the environment. */
#define BOOTSTRAP(command, on_failure)                                                             \
    "local path = os.getenv('" HANDOVER_PREFIX HANDOVER_MODULE                                     \
    "' .. _VERSION:sub(5):gsub('%.', '_'))\n"                                                      \
    "for template in package.cpath:gmatch '[^;]+' do\n"                                            \
    "  local candidate = template:gsub('%?', 'callgrind')\n"                                       \
    "  local file = not path and candidate ~= template and io.open(candidate)\n"                   \
    "  if file then path = file:close() and candidate end\n"                                       \
    "end\n"                                                                                        \
    "local begin, problem = nil, 'it is neither beside lua-callgrind nor on package.cpath'\n"      \
    "if path then begin, problem = package.loadlib(path, 'luaopen_callgrind_" command "') end\n"   \
    "if not begin then\n"                                                                          \
    "  io.stderr:write('lua-callgrind: cannot load " MODULE_FILE " for ', _VERSION, ': ',\n"       \
    "    (problem:gsub('%c', '?')), '\\n')\n"                                                      \
    "  " on_failure "\n"                                                                           \
    "end\n"                                                                                        \
    "begin()\n"

static void hand_over(const char *key, struct output *value) {
    if (value->error || !lcg_handover_set(key, lcg_output_text(value))) {
        cli_die(OUT_OF_MEMORY);
    }
    lcg_output_close(value);
}

static void hand_over_text(const char *key, const char *text) {
    struct output value = {0};
    lcg_put(&value, text);
    hand_over(key, &value);
}

static void hand_over_option(const char *name, const char *text) {
    char key[64];
    snprintf(key, sizeof key, HANDOVER_OPTION "%s", name);
    hand_over_text(key, text);
}

/* The first that exists of: in a build tree, in an installed tree that may have moved, and where it
 * was installed. For the caller to free, or NULL. */
static char *find_library(const char *own_folder, const char *in_build, const char *in_libdir) {
    const char *places[][3] = {{own_folder, "mod/", in_build},
                               {own_folder, "../lib/", in_libdir},
                               {LCG_LIBDIR, "/", in_libdir}};
    for (size_t at = 0; at < COUNT_OF(places); at++) {
        struct output path = {0};
        if (places[at][0]) {
            lcg_printf(&path, "%s%s%s", places[at][0], places[at][1], places[at][2]);
        }
        if (process_stamp(lcg_output_text(&path)).number) {
            return lcg_output_take(&path);
        }
        lcg_output_close(&path);
    }
    return NULL;
}

static void hand_over_module(const char *own_folder, const char *version) {
    char key[32], in_build[32], in_libdir[32];
    snprintf(key, sizeof key, HANDOVER_MODULE "%c_%s", version[0], version + 2);
    snprintf(in_build, sizeof in_build, "%s/.libs/" MODULE_FILE, version);
    snprintf(in_libdir, sizeof in_libdir, "lua/%s/" MODULE_FILE, version);
    char *path = find_library(own_folder, in_build, in_libdir);
    if (!path && own_folder && lcg_equal(version, VERSION_BESIDE)) {
        path = lcg_path_join(own_folder, MODULE_FILE);
    }
    if (path && process_stamp(path).number) {
        hand_over_text(key, path);
    }
    free(path);
}

static void begin(const char *bootstrap) {
    if (!lcg_handover_begin(bootstrap)) {
        cli_die(OUT_OF_MEMORY);
    }
    char *own_folder = process_own_folder();
    for (size_t at = 0; at < COUNT_OF(versions); at++) {
        hand_over_module(own_folder, versions[at]);
    }
    free(own_folder);
}

/* Without --every, -o is a plain name. It is tried before the script has done anything. */
static void hand_over_output(const struct arguments *arguments, const char *output) {
    char *plain = output && !cli_has(arguments, "every") ? lcg_pattern_of_name(output) : NULL;
    const char *file = plain ? plain : output ? output : DEFAULT_FILE;
    cli_try_destination(file, output != NULL);
    if (output) {
        hand_over_option("file", file);
        hand_over_option("overwrite", "true");
    }
    free(plain);
}

static void write_nothing(struct output *out, const void *context) {
    (void)out;
    (void)context;
}

const char *cli_hand_over_to_run(const struct arguments *arguments, const char *output) {
    begin(BOOTSTRAP("run", "os.exit(2)"));
    hand_over_output(arguments, output);
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        if (cli_start_value(arguments, rule)) {
            hand_over_option(rule->name, cli_start_value(arguments, rule));
        }
    }
    if (cli_farewell_has_colour()) {
        hand_over_text(HANDOVER_COLOUR, "yes");
    }
    const char *receipt = scratch_make("receipt");
    cli_write(receipt, write_nothing, NULL);
    hand_over_text(HANDOVER_RECEIPT, receipt);
    return receipt;
}

/* In both lists a colon parts the items. */
static void append_to_variable(const char *name, const char *item) {
    struct output list = {0};
    const char *before = getenv(name);
    lcg_printf(&list, "%s%s%s", before ? before : "", before && *before ? ":" : "", item);
    if (list.error || !lcg_set_variable(name, lcg_output_text(&list))) {
        cli_die(OUT_OF_MEMORY);
    }
    lcg_output_close(&list);
}

/* LuaRocks can install it only among the modules of one version. For the caller to free. */
static char *find_preload(void) {
    char *own_folder = process_own_folder();
    char *path = find_library(own_folder, ".libs/preload.so", "lua-callgrind/preload.so");
    for (size_t at = 0; !path && at < COUNT_OF(versions); at++) {
        char in_rock[48];
        snprintf(in_rock, sizeof in_rock, "lua/%s/callgrind/preload.so", versions[at]);
        path = find_library(own_folder, ".libs/preload.so", in_rock);
    }
    free(own_folder);
    return path;
}

void cli_hand_over_to_exec(const char *board_address) {
    char *preload = find_preload();
    if (!preload) {
        cli_die("exec needs preload.so, which is not installed beside this command");
    }
    if (strpbrk(preload, " :")) {
        cli_die("'%s' cannot be preloaded, as its path has a space or a colon", preload);
    }
    begin(BOOTSTRAP("exec", "return"));
    hand_over_text(HANDOVER_BOARD, board_address);
    append_to_variable("LD_PRELOAD", preload);
    /* Otherwise a program that was built with AddressSanitizer would refuse to start. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    free(preload);
}
