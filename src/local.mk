# Code that does not see Lua is compiled once.
core_sources = \
	src/base/array.c src/base/array.h src/base/common.h src/base/error.c src/base/error.h \
	src/base/hash.h src/base/json.c src/base/json.h src/base/output.c src/base/output.h \
	src/base/strings.c src/base/strings.h src/base/table.c src/base/table.h src/base/text.c \
	src/base/text.h src/base/version.h src/format/callgrind.h src/format/callgrind_body.h \
	src/format/callgrind_comments.c src/format/callgrind_costs.h src/format/callgrind_header.c \
	src/format/callgrind_names.c src/format/callgrind_read.c src/format/callgrind_reader.h \
	src/format/callgrind_write.c src/format/folded.h src/format/folded_read.c \
	src/format/folded_write.c src/format/format.h src/format/lines.c src/format/lines.h \
	src/format/numbers.h src/format/pprof.c src/format/pprof.h src/format/read.c \
	src/format/read.h src/format/samples.c src/format/samples.h src/format/speedscope.c \
	src/format/speedscope.h src/model/bounds.h src/model/census.c src/model/census.h \
	src/model/cycles.c src/model/cycles.h src/model/diff.c src/model/diff.h \
	src/model/diff_lines.c src/model/diff_profile.c src/model/labels.c src/model/labels.h \
	src/model/match.c src/model/match.h src/model/match_files.c src/model/match_files.h \
	src/model/merge.c src/model/merge.h src/model/profile.c src/model/profile.h \
	src/model/redaction.c src/model/redaction.h src/model/stacks.c src/model/stacks.h \
	src/model/summary.c src/model/summary.h src/os/at_exit.c src/os/at_exit.h \
	src/os/at_exit_windows.c src/os/destination.c src/os/destination.h src/os/draft.c \
	src/os/draft.h src/os/draft_names.c src/os/draft_names.h src/os/ending.c src/os/ending.h \
	src/os/environment.c src/os/environment.h src/os/environment_windows.c src/os/file.c \
	src/os/file.h src/os/file_windows.c src/os/fine_timer.c src/os/fine_timer.h \
	src/os/handover.c src/os/handover.h src/os/imports.c src/os/imports.h src/os/objects.c \
	src/os/objects.h src/os/replacement.c src/os/replacement.h src/os/replacement_windows.c \
	src/os/signals.c src/os/signals.h src/os/signals_windows.c src/os/static_data.c \
	src/os/static_data.h src/os/system.c src/os/system.h src/os/system_windows.c \
	src/os/ticker.c src/os/ticker.h src/os/wide_windows.c src/os/wide_windows.h \
	src/report/annotate.c src/report/annotate.h src/report/chains.c src/report/chains.h \
	src/report/changes.c src/report/changes.h src/report/changes_json.c \
	src/report/changes_layout.h src/report/changes_tables.c src/report/changes_warnings.c \
	src/report/changes_warnings.h src/report/figures.c src/report/figures.h \
	src/report/formats.c src/report/formats.h src/report/heading.c src/report/heading.h \
	src/report/listing.c src/report/listing.h src/report/page.c src/report/page.h \
	src/report/page_data.c src/report/page_data.h src/report/page_source.c \
	src/report/page_source.h src/report/places.c src/report/places.h src/report/privacy.c \
	src/report/privacy.h src/report/rows.c src/report/rows.h src/report/selection.c \
	src/report/selection.h src/report/sheet.c src/report/sheet.h src/report/source_search.c \
	src/report/source_search.h src/report/top.c src/report/top.h src/report/top_json.c \
	src/report/top_layout.h src/report/top_tables.c src/source/definitions.c \
	src/source/definitions.h src/source/kind.c src/source/kind.h src/source/source.c \
	src/source/source.h src/source/syntax.c src/source/syntax.h src/source/tokens.c \
	src/source/tokens.h

# This is compiled for each Lua version.
lua_sources = \
	src/module/api.c src/module/api.h src/module/api_message.c src/module/api_options.c \
	src/module/api_results.c src/module/api_state.c src/module/api_state.h src/module/export.c \
	src/module/export.h src/module/glue.c src/module/glue.h src/module/holder.c \
	src/module/holder.h src/module/module.c src/module/module.h src/module/options.c \
	src/module/options.h src/module/profile_methods.c src/module/profile_object.c \
	src/module/profile_object.h src/module/profile_work.h src/module/whole_run.c \
	src/record/catalog.c src/record/catalog.h src/record/chunks.c src/record/chunks.h \
	src/record/costs.h src/record/count_lines.c src/record/count_lines.h \
	src/record/count_runs.c src/record/count_runs.h src/record/debug_hooks.c \
	src/record/debug_hooks.h src/record/dispatch.c src/record/dispatch.h src/record/excerpt.c \
	src/record/excerpt.h src/record/follow.c src/record/follow.h src/record/graph.c \
	src/record/graph.h src/record/hooks.c src/record/hooks.h src/record/host.c \
	src/record/host.h src/record/interrupt.c src/record/interrupt.h src/record/library.c \
	src/record/library.h src/record/lookout.c src/record/lookout.h src/record/meters.c \
	src/record/meters.h src/record/naming.c src/record/naming.h src/record/options.h \
	src/record/profiler.c src/record/profiler.h src/record/recording.c src/record/recording.h \
	src/record/relayed.c src/record/relayed.h src/record/relays.c src/record/relays.h \
	src/record/sample_hooks.c src/record/sample_luajit.c src/record/sampler.c \
	src/record/sampler.h src/record/samples.c src/record/samples.h src/record/sampling.c \
	src/record/sampling.h src/record/scan.c src/record/scan.h src/record/sharing.c \
	src/record/sharing.h src/record/snapshot.c src/record/snapshot.h src/record/stack.c \
	src/record/stack.h src/record/steps.c src/record/steps.h src/record/threads.c \
	src/record/threads.h src/record/tracer.c src/record/tracer.h src/record/tracing.h \
	src/record/tree.c src/record/tree.h src/record/workshop.h src/vm/allocator.c \
	src/vm/allocator.h src/vm/anchors.c src/vm/anchors.h src/vm/builtins.c src/vm/builtins.h \
	src/vm/compat.h src/vm/fingerprint.c src/vm/fingerprint.h src/vm/hook_yields.c \
	src/vm/hook_yields.h src/vm/line_repeats.c src/vm/line_repeats.h src/vm/optional.c \
	src/vm/optional.h src/vm/optional_windows.c src/vm/private/hook_fields.c \
	src/vm/private/hook_fields.h src/vm/private/layout.c src/vm/private/layout.h \
	src/vm/private/layout_probe.c src/vm/private/luajit_ops.h src/vm/private/opcodes.c \
	src/vm/private/probe.c src/vm/private/probe.h src/vm/private/stepping.h \
	src/vm/private/stepping_probe.c src/vm/resumers.c src/vm/resumers.h src/vm/stand_ins.c \
	src/vm/stand_ins.h src/vm/vm.c src/vm/vm.h

# Files that are compiled in, as arrays of bytes.
page_files = $(wildcard $(srcdir)/src/report/page/*)
glue_files = $(wildcard $(srcdir)/src/module/lua/*/*)
EXTRA_DIST += src/report/page src/module/lua tools/embed
BUILT_SOURCES += page.inc lua.inc
CLEANFILES += page.inc lua.inc
lua.inc: $(glue_files) tools/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/tools/embed files $(srcdir)/src/module/lua >$@.tmp && mv $@.tmp $@
page.inc: $(page_files) tools/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/tools/embed page $(srcdir)/src/report/page >$@.tmp && mv $@.tmp $@

noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES = $(core_sources)

# The host provides Lua's functions, so nothing here is linked to a Lua library. Each version's
# objects go into both its module and its library, which export different names.
module_ldflags = -module -avoid-version -shared -export-symbols-regex '^luaopen_'
library_ldflags = -version-info 0:0:0 -export-symbols-regex '^lua_callgrind_'

include_HEADERS = include/lua-callgrind.h
lib_LTLIBRARIES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA =
CLEANFILES += $(pkgconfig_DATA)
EXTRA_DIST += src/lua-callgrind.pc.in

# $(write_pc) LIBRARY-VERSION LUA-PACKAGE
write_pc = $(AM_V_GEN)write() { \
	sed -e 's|@[l]ibdir@|$(libdir)|' -e 's|@[i]ncludedir@|$(includedir)|' \
	-e 's|@[v]ersion@|$(VERSION)|' -e "s|@[a]bi@|$$1|" -e "s|@[l]ua@|$$2|" \
	$(srcdir)/src/lua-callgrind.pc.in >$@; }; write

if HAVE_ABI51
noinst_LTLIBRARIES += libfor51.la
libfor51_la_SOURCES = $(lua_sources)
libfor51_la_CPPFLAGS = $(AM_CPPFLAGS) $(ABI51_CFLAGS)

lua51execdir = $(libdir)/lua/5.1
lua51exec_LTLIBRARIES = mod/5.1/callgrind.la
mod_5_1_callgrind_la_SOURCES =
mod_5_1_callgrind_la_LDFLAGS = $(module_ldflags)
mod_5_1_callgrind_la_LIBADD = libfor51.la libcore.la

lib_LTLIBRARIES += liblua-callgrind-5.1.la
liblua_callgrind_5_1_la_SOURCES =
liblua_callgrind_5_1_la_LDFLAGS = $(library_ldflags)
liblua_callgrind_5_1_la_LIBADD = libfor51.la libcore.la
endif

if HAVE_LUAJIT
pkgconfig_DATA += lua-callgrind-luajit.pc
lua-callgrind-luajit.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.1 $(LUAJIT_PACKAGE)
endif

if HAVE_LUA51
pkgconfig_DATA += lua-callgrind-5.1.pc
lua-callgrind-5.1.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.1 $(LUA51_PACKAGE)
endif

if HAVE_LUA52
noinst_LTLIBRARIES += libfor52.la
libfor52_la_SOURCES = $(lua_sources)
libfor52_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA52_CFLAGS)

lua52execdir = $(libdir)/lua/5.2
lua52exec_LTLIBRARIES = mod/5.2/callgrind.la
mod_5_2_callgrind_la_SOURCES =
mod_5_2_callgrind_la_LDFLAGS = $(module_ldflags)
mod_5_2_callgrind_la_LIBADD = libfor52.la libcore.la

lib_LTLIBRARIES += liblua-callgrind-5.2.la
liblua_callgrind_5_2_la_SOURCES =
liblua_callgrind_5_2_la_LDFLAGS = $(library_ldflags)
liblua_callgrind_5_2_la_LIBADD = libfor52.la libcore.la

pkgconfig_DATA += lua-callgrind-5.2.pc
lua-callgrind-5.2.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.2 $(LUA52_PACKAGE)
endif

if HAVE_LUA53
noinst_LTLIBRARIES += libfor53.la
libfor53_la_SOURCES = $(lua_sources)
libfor53_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA53_CFLAGS)

lua53execdir = $(libdir)/lua/5.3
lua53exec_LTLIBRARIES = mod/5.3/callgrind.la
mod_5_3_callgrind_la_SOURCES =
mod_5_3_callgrind_la_LDFLAGS = $(module_ldflags)
mod_5_3_callgrind_la_LIBADD = libfor53.la libcore.la

lib_LTLIBRARIES += liblua-callgrind-5.3.la
liblua_callgrind_5_3_la_SOURCES =
liblua_callgrind_5_3_la_LDFLAGS = $(library_ldflags)
liblua_callgrind_5_3_la_LIBADD = libfor53.la libcore.la

pkgconfig_DATA += lua-callgrind-5.3.pc
lua-callgrind-5.3.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.3 $(LUA53_PACKAGE)
endif

if HAVE_LUA54
noinst_LTLIBRARIES += libfor54.la
libfor54_la_SOURCES = $(lua_sources)
libfor54_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA54_CFLAGS)

lua54execdir = $(libdir)/lua/5.4
lua54exec_LTLIBRARIES = mod/5.4/callgrind.la
mod_5_4_callgrind_la_SOURCES =
mod_5_4_callgrind_la_LDFLAGS = $(module_ldflags)
mod_5_4_callgrind_la_LIBADD = libfor54.la libcore.la

lib_LTLIBRARIES += liblua-callgrind-5.4.la
liblua_callgrind_5_4_la_SOURCES =
liblua_callgrind_5_4_la_LDFLAGS = $(library_ldflags)
liblua_callgrind_5_4_la_LIBADD = libfor54.la libcore.la

pkgconfig_DATA += lua-callgrind-5.4.pc
lua-callgrind-5.4.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.4 $(LUA54_PACKAGE)
endif

if HAVE_LUA55
noinst_LTLIBRARIES += libfor55.la
libfor55_la_SOURCES = $(lua_sources)
libfor55_la_CPPFLAGS = $(AM_CPPFLAGS) $(LUA55_CFLAGS)

lua55execdir = $(libdir)/lua/5.5
lua55exec_LTLIBRARIES = mod/5.5/callgrind.la
mod_5_5_callgrind_la_SOURCES =
mod_5_5_callgrind_la_LDFLAGS = $(module_ldflags)
mod_5_5_callgrind_la_LIBADD = libfor55.la libcore.la

lib_LTLIBRARIES += liblua-callgrind-5.5.la
liblua_callgrind_5_5_la_SOURCES =
liblua_callgrind_5_5_la_LDFLAGS = $(library_ldflags)
liblua_callgrind_5_5_la_LIBADD = libfor55.la libcore.la

pkgconfig_DATA += lua-callgrind-5.5.pc
lua-callgrind-5.5.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.5 $(LUA55_PACKAGE)
endif
