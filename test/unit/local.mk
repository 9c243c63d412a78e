if HAVE_CHECK
check_LTLIBRARIES += test/unit/libmain.la
test_unit_libmain_la_SOURCES = test/unit/main.c test/unit/unit.h
test_unit_libmain_la_CPPFLAGS = $(unit_cppflags)

unit_cppflags = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
unit_libraries = test/unit/libmain.la libcore.la $(CHECK_LIBS)

check_PROGRAMS += test/unit/base_test
test_unit_base_test_CPPFLAGS = $(unit_cppflags)
test_unit_base_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/draft_test
test_unit_draft_test_CPPFLAGS = $(unit_cppflags)
test_unit_draft_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/format_test
test_unit_format_test_CPPFLAGS = $(unit_cppflags)
test_unit_format_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/model_test
test_unit_model_test_CPPFLAGS = $(unit_cppflags)
test_unit_model_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/os_test
test_unit_os_test_CPPFLAGS = $(unit_cppflags)
test_unit_os_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/source_test
test_unit_source_test_CPPFLAGS = $(unit_cppflags)
test_unit_source_test_LDADD = $(unit_libraries)

check_PROGRAMS += test/unit/timer_lag_test
test_unit_timer_lag_test_CPPFLAGS = $(unit_cppflags)
test_unit_timer_lag_test_LDADD = $(unit_libraries)
endif
