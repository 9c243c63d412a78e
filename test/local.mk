EXTRA_DIST += test/run test/cases test/long test/lib test/samples test/scenarios test/workloads .luacheckrc

# The Lua module "support". Without -rpath, libtool would make a convenience library of it.
support_sources = test/support/faults.c test/support/host.c test/support/meter.c \
    test/support/support.c test/support/walk.c test/support/walk.h
support_ldflags = -module -avoid-version -shared -rpath /nowhere -pthread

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
	    $(srcdir)/test/run scenarios/generated scenarios/scale scenarios/faults_memory \
	    scenarios/hooks

# programs/hosts keeps Go's build cache here.
clean-local:
	rm -rf go-cache
