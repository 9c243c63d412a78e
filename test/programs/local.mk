EXTRA_DIST += test/programs test/hosts
