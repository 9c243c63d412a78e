EXTRA_DIST += tools/quickstart tools/lint tools/platforms tools/manual tools/bench
EXTRA_DIST += tools/windows test/windows

cli_sources = \
	tools/cli/annotate.c tools/cli/arguments.c tools/cli/bytes.c tools/cli/bytes.h \
	tools/cli/cli.h tools/cli/convert.c tools/cli/diff.c tools/cli/input.c tools/cli/main.c \
	tools/cli/merge.c tools/cli/output.c tools/cli/process.c tools/cli/process.h \
	tools/cli/process_windows.c tools/cli/protect.c tools/cli/report.c tools/cli/run.c \
	tools/cli/run_handover.c tools/cli/run_handover.h tools/cli/scratch.c tools/cli/scratch.h \
	tools/cli/view.c

bin_PROGRAMS = lua-callgrind
lua_callgrind_SOURCES = $(cli_sources)
lua_callgrind_CPPFLAGS = $(AM_CPPFLAGS) -DLCG_LIBDIR='"$(libdir)"'
lua_callgrind_LDADD = libcore.la $(ZLIB_LIBS)

dist_man1_MANS = tools/cli/lua-callgrind.1

# bash-completion loads NAME.bash for the command NAME.
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = tools/cli/lua-callgrind.bash

# `make bench` runs every section in tools/bench/sections, and `make bench BENCH=name` runs one.
# The probe module is built for it alone.
bench_modules =
bench_vms =
bench_ldflags = -module -avoid-version -shared -rpath $(abs_builddir)

if HAVE_LUAJIT
bench_vms += luajit
endif
if HAVE_LUA51
bench_vms += lua5.1
endif
if HAVE_ABI51
bench_modules += mod/5.1/probe.la
mod_5_1_probe_la_SOURCES = tools/bench/probe.c
mod_5_1_probe_la_CPPFLAGS = $(AM_CPPFLAGS) $(ABI51_CFLAGS)
mod_5_1_probe_la_LDFLAGS = $(bench_ldflags)
endif
if HAVE_LUA52
bench_vms += lua5.2
bench_modules += mod/5.2/probe.la
mod_5_2_probe_la_SOURCES = tools/bench/probe.c
mod_5_2_probe_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA52_CFLAGS)
mod_5_2_probe_la_LDFLAGS = $(bench_ldflags)
endif
if HAVE_LUA53
bench_vms += lua5.3
bench_modules += mod/5.3/probe.la
mod_5_3_probe_la_SOURCES = tools/bench/probe.c
mod_5_3_probe_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA53_CFLAGS)
mod_5_3_probe_la_LDFLAGS = $(bench_ldflags)
endif
if HAVE_LUA54
bench_vms += lua5.4
bench_modules += mod/5.4/probe.la
mod_5_4_probe_la_SOURCES = tools/bench/probe.c
mod_5_4_probe_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA54_CFLAGS)
mod_5_4_probe_la_LDFLAGS = $(bench_ldflags)
endif

EXTRA_LTLIBRARIES = $(bench_modules)
CLEANFILES += $(bench_modules)

.PHONY: bench bench-modules
bench-modules: $(bench_modules)
bench: all bench-modules
	@$(srcdir)/tools/bench/run "$(abs_builddir)" "$(bench_vms)" $(BENCH)

# The fuzzers of test/fuzz, built with clang in ./fuzz.
EXTRA_DIST += tools/fuzz test/fuzz
FUZZ_SECONDS = 600
.PHONY: fuzz
fuzz:
	@$(srcdir)/tools/fuzz fuzz $(FUZZ_SECONDS)
