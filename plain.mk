# Builds for one Lua, without autotools. The rockspec and tools/platforms use this.
#
#   make -f plain.mk LUA_INCDIR=/usr/include/lua5.4 [OUT=folder] [module] [command]

top := $(dir $(lastword $(MAKEFILE_LIST)))
OUT = build/plain
CFLAGS = -O2
LIB_EXTENSION = so
ZLIB_LIBS = $(addprefix -L,$(ZLIB_LIBDIR)) -lz

SYSTEM := $(shell uname)
ifeq ($(SYSTEM),Darwin)
LIBFLAG = -bundle -undefined dynamic_lookup
else
LIBFLAG = -shared
# A hook calls into Lua many times for each event.
tuning = -fno-plt
endif

objects_of = $(patsubst $(top)%.c,$(OUT)/%.o,$(wildcard $(foreach folder,$1,$(top)$(folder)/*.c)))
core = $(call objects_of,src/base src/os src/model src/source src/format src/report)
bound = $(call objects_of,src/vm src/vm/private src/record src/module)
cli = $(call objects_of,tools/cli)
headers = $(wildcard $(addprefix $(top),include/*.h src/*/*.h src/*/*/*.h tools/cli/*.h))

.PHONY: all module command support clean
all: module command
module: $(OUT)/callgrind.$(LIB_EXTENSION)
command: $(OUT)/lua-callgrind
support: $(OUT)/support.so

$(OUT)/callgrind.$(LIB_EXTENSION): $(bound) $(core)
	$(CC) $(LIBFLAG) -o $@ $^ $(LUA_LIBS)

$(OUT)/lua-callgrind: $(cli) $(core)
	$(CC) -o $@ $^ $(ZLIB_LIBS)

# The tests' own Lua module.
$(OUT)/support.so: $(addprefix $(OUT)/test/support/,faults.o host.o support.o walk.o)
	$(CC) $(LIBFLAG) -o $@ $^

$(OUT)/%.o: $(top)%.c $(headers) $(OUT)/page.inc $(OUT)/lua.inc
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -fPIC -fvisibility=hidden $(tuning) $(CFLAGS) \
		-I$(top)src -I$(top)include -I$(OUT) $(addprefix -I,$(LUA_INCDIR) $(ZLIB_INCDIR)) \
		-DLCG_LIBDIR='"/usr/local/lib"' -c -o $@ $<

$(OUT)/page.inc: $(wildcard $(top)src/report/page/*)
	@mkdir -p $(@D)
	sh $(top)tools/embed page $(top)src/report/page >$@

$(OUT)/lua.inc: $(wildcard $(top)src/module/lua/*/*)
	@mkdir -p $(@D)
	sh $(top)tools/embed files $(top)src/module/lua >$@

clean:
	rm -rf $(OUT)

.DELETE_ON_ERROR:
