ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(srcdir)/src -I$(srcdir)/include -D_GNU_SOURCE $(ASSERTION_CPPFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS) $(TUNING_CFLAGS) $(SANITIZER_CFLAGS)

EXTRA_DIST = plain.mk lua-callgrind-dev-1.rockspec README.md CHANGELOG.md CONTRIBUTING.md LICENSE
EXTRA_DIST += autogen.sh docs examples types
BUILT_SOURCES =
CLEANFILES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =

include sources.mk
include src/local.mk
include test/local.mk
include tools/local.mk
include versions.am

EXTRA_DIST += version.am.in tools/stanzas
$(srcdir)/versions.am: $(srcdir)/version.am.in
	$(AM_V_GEN)$(SHELL) $(srcdir)/tools/stanzas && touch $@
