/* A bootstrap in LUA_INIT loads the module, whose side of this is src/module/whole_run.c. */
#include "run_handover.h"

#include <stdlib.h>

#include "os/destination.h"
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
static const char bootstrap[] =
    "local path = os.getenv('" HANDOVER_PREFIX "MODULE_' .. _VERSION:sub(5):gsub('%.', '_'))\n"
    "for template in package.cpath:gmatch '[^;]+' do\n"
    "  local candidate = template:gsub('%?', 'callgrind')\n"
    "  local file = not path and candidate ~= template and io.open(candidate)\n"
    "  if file then path = file:close() and candidate end\n"
    "end\n"
    "local begin, problem = nil, 'it is neither beside lua-callgrind nor on package.cpath'\n"
    "if path then begin, problem = package.loadlib(path, 'luaopen_callgrind_run') end\n"
    "if not begin then\n"
    "  io.stderr:write('lua-callgrind: cannot load " MODULE_FILE " for ', _VERSION, ': ',\n"
    "    (problem:gsub('%c', '?')), '\\n')\n"
    "  os.exit(2)\n"
    "end\n"
    "begin()\n";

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

/* In a build tree, in an installed tree that may have moved, and where it was installed. */
static void hand_over_module(const char *own_folder, const char *version) {
    const char *places[][3] = {
        {own_folder, "mod/", "/.libs"},
        {own_folder, "../lib/lua/", ""},
        {LCG_LIBDIR, "/lua/", ""},
    };
    char key[32];
    snprintf(key, sizeof key, "MODULE_%c_%s", version[0], version + 2);
    for (size_t at = 0; at < COUNT_OF(places) && !lcg_handover_get(key); at++) {
        struct output path = {0};
        if (places[at][0]) {
            lcg_printf(&path, "%s%s%s%s/" MODULE_FILE, places[at][0], places[at][1], version,
                       places[at][2]);
        }
        if (process_stamp(lcg_output_text(&path)).number) {
            hand_over_text(key, lcg_output_text(&path));
        }
        lcg_output_close(&path);
    }
    char *beside = own_folder && lcg_equal(version, VERSION_BESIDE) && !lcg_handover_get(key)
                       ? lcg_path_join(own_folder, MODULE_FILE)
                       : NULL;
    if (beside && process_stamp(beside).number) {
        hand_over_text(key, beside);
    }
    free(beside);
}

/* As for every command, -o is a plain name. It is tried before the script has done anything. */
static void hand_over_output(const char *output) {
    struct output pattern = {0};
    struct destination destination;
    struct error error;
    for (const char *at = output; at && *at; at++) {
        lcg_put_bytes(&pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    }
    const char *file = output ? lcg_output_text(&pattern) : DEFAULT_FILE;
    if (!lcg_destination_open(&destination, file, 0, output != NULL, &error)) {
        cli_die("%s", error.message);
    }
    lcg_destination_free(&destination);
    if (output) {
        hand_over_option("file", file);
        hand_over_option("overwrite", "true");
    }
    lcg_output_close(&pattern);
}

static void write_nothing(struct output *out, const void *context) {
    (void)out;
    (void)context;
}

const char *run_hand_over(const struct arguments *arguments, const char *output) {
    if (!lcg_handover_begin(bootstrap)) {
        cli_die(OUT_OF_MEMORY);
    }
    hand_over_output(output);
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        if (cli_start_value(arguments, rule)) {
            hand_over_option(rule->name, cli_start_value(arguments, rule));
        }
    }
    char *own_folder = process_own_folder();
    for (size_t at = 0; at < COUNT_OF(versions); at++) {
        hand_over_module(own_folder, versions[at]);
    }
    free(own_folder);
    /* With no flags, since a --format of this command would be the profile's. */
    if (cli_style(&(struct arguments){.command = arguments->command}, stderr).colour) {
        hand_over_text(HANDOVER_COLOUR, "yes");
    }
    const char *receipt = scratch_make("receipt");
    cli_write(receipt, write_nothing, NULL);
    hand_over_text(HANDOVER_RECEIPT, receipt);
    return receipt;
}
