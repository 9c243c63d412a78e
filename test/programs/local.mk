EXTRA_DIST += test/programs
