# Only `make dist` needs the headers listed.
EXTRA_DIST += $(wildcard $(addprefix $(srcdir)/,src/*/*.h src/*/*/*.h tools/cli/*.h))

# Files that are compiled in, as arrays of bytes.
page_files = $(wildcard $(srcdir)/src/report/page/*)
lua_files = $(wildcard $(srcdir)/src/module/lua/*/*)
EXTRA_DIST += src/report/page src/module/lua tools/embed
BUILT_SOURCES += page.inc lua.inc
CLEANFILES += page.inc lua.inc
lua.inc: $(lua_files) tools/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/tools/embed files $(srcdir)/src/module/lua >$@.tmp && mv $@.tmp $@
page.inc: $(page_files) tools/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/tools/embed page $(srcdir)/src/report/page >$@.tmp && mv $@.tmp $@

noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES = $(core_sources)

# The host provides Lua's functions, so nothing here is linked to a Lua library. Each version's
# objects go into both its module and its library, which export different names.
module_ldflags = -module -avoid-version -shared -export-symbols-regex '^(luaopen_|lcg_exec_)'
library_ldflags = -version-info 0:0:0 -export-symbols-regex '^lua_callgrind_'

if FOR_LINUX
pkglib_LTLIBRARIES = mod/preload.la
mod_preload_la_SOURCES = $(preload_sources)
mod_preload_la_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS)
mod_preload_la_LDFLAGS = -module -avoid-version -shared
endif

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

# LuaJIT shares Lua 5.1's library, and needs only a pkg-config file of its own.
if HAVE_LUAJIT
pkgconfig_DATA += lua-callgrind-luajit.pc
lua-callgrind-luajit.pc: src/lua-callgrind.pc.in Makefile
	$(write_pc) 5.1 $(LUAJIT_PACKAGE)
endif
