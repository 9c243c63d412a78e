EXTRA_DIST += test/run test/cases test/long test/lib test/samples test/scenarios test/workloads .luacheckrc

# The Lua module "support". Without -rpath, libtool would make a convenience library of it.
support_sources = test/support/faults.c test/support/host.c test/support/support.c \
    test/support/walk.c test/support/walk.h
support_ldflags = -module -avoid-version -shared -rpath /nowhere -pthread

if HAVE_ABI51
check_LTLIBRARIES += test/support/5.1/support.la
test_support_5_1_support_la_SOURCES = $(support_sources)
test_support_5_1_support_la_CPPFLAGS = $(ABI51_CFLAGS)
test_support_5_1_support_la_LDFLAGS = $(support_ldflags)
endif

if HAVE_LUA52
check_LTLIBRARIES += test/support/5.2/support.la
test_support_5_2_support_la_SOURCES = $(support_sources)
test_support_5_2_support_la_CPPFLAGS = $(LUA52_CFLAGS)
test_support_5_2_support_la_LDFLAGS = $(support_ldflags)
endif

if HAVE_LUA53
check_LTLIBRARIES += test/support/5.3/support.la
test_support_5_3_support_la_SOURCES = $(support_sources)
test_support_5_3_support_la_CPPFLAGS = $(LUA53_CFLAGS)
test_support_5_3_support_la_LDFLAGS = $(support_ldflags)
endif

if HAVE_LUA54
check_LTLIBRARIES += test/support/5.4/support.la
test_support_5_4_support_la_SOURCES = $(support_sources)
test_support_5_4_support_la_CPPFLAGS = $(LUA54_CFLAGS)
test_support_5_4_support_la_LDFLAGS = $(support_ldflags)
endif

if HAVE_LUA55
check_LTLIBRARIES += test/support/5.5/support.la
test_support_5_5_support_la_SOURCES = $(support_sources)
test_support_5_5_support_la_CPPFLAGS = $(LUA55_CFLAGS)
test_support_5_5_support_la_LDFLAGS = $(support_ldflags)
endif

include test/unit/local.mk
include test/programs/local.mk

# `make check ONLY="names luajit"` runs the jobs whose name contains one of the words.
check-local: all $(check_LTLIBRARIES) $(check_PROGRAMS)
	$(AM_V_at)LCG_BUILD_DIR=. $(srcdir)/test/run $(ONLY)

# The generated programs, with far more seeds than `make check` tries, and the largest jobs.
SEEDS = 1-10000
.PHONY: check-long
check-long: all $(check_LTLIBRARIES)
	$(AM_V_at)LCG_BUILD_DIR=. LCG_SEEDS=$(SEEDS) LCG_FULL_SIZE=1 \
	    LCG_TEST_TIMEOUT=$${LCG_TEST_TIMEOUT:-3600} \
	    $(srcdir)/test/run scenarios/generated scenarios/scale scenarios/faults_memory
