EXTRA_DIST += tools/quickstart tools/lint tools/platforms tools/manual tools/bench
EXTRA_DIST += tools/windows test/windows tools/foreign.sh tools/release tools/notes

bin_PROGRAMS = lua-callgrind
lua_callgrind_SOURCES = $(cli_sources)
lua_callgrind_CPPFLAGS = $(AM_CPPFLAGS) -DLCG_LIBDIR='"$(libdir)"'
lua_callgrind_LDADD = libcore.la $(CLI_LIBS)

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
