# For tools/fuzz, which sets `top`. The fuzzers need clang, whatever built the rest.
flags = -std=c11 -g -O1 -D_GNU_SOURCE -I. -I$(top)/src -I$(top)/include \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
include $(top)/sources.mk
sources = $(core_sources) $(addprefix tools/cli/,bytes.c counted_pipe.c utf16.c) test/fuzz/exercise.c
objects = $(sources:%.c=objects/%.o)

callgrind folded: %: objects/test/fuzz/%.o $(objects)
	clang $(flags) -o $@ $^ -lz

objects/src/report/%.o: flags += -Dlcg_source_from_file=fuzz_source
objects/%.o: $(top)/%.c
	mkdir -p $(@D)
	clang $(flags) -MMD -MP -c -o $@ $<

-include $(wildcard objects/*/*/*.d)
