# Builds for one Lua, without autotools. The rockspec and the scripts in tools use this.
#
#   make -f plain.mk LUA_INCDIR=/usr/include/lua5.4 [OUT=folder] [module] [command] [preload]

top := $(dir $(lastword $(MAKEFILE_LIST)))
include $(top)sources.mk

OUT = build/plain
CFLAGS = -O2
LIB_EXTENSION = so
COMMAND_NAME = lua-callgrind
CLI_LIBS = $(addprefix -L,$(ZLIB_LIBDIR)) -lz -pthread

SYSTEM := $(shell uname)
ifeq ($(SYSTEM),Darwin)
LIBFLAG = -bundle -undefined dynamic_lookup
CLI_LIBS += -liconv
else ifeq ($(SYSTEM),Windows)
LIBFLAG = -shared -static-libgcc
LIB_EXTENSION = dll
COMMAND_NAME = lua-callgrind.exe
CLI_LIBS = -static -lz -lpthread
else
LIBFLAG = -shared
# A hook calls into Lua many times for each event.
tuning = -fno-plt
# glibc before 2.34 keeps these apart.
SYSTEM_LIBS = -pthread -ldl -lrt
endif

core = $(core_sources:%.c=$(OUT)/%.o)
for_lua = $(lua_sources:%.c=$(OUT)/%.o)
cli = $(cli_sources:%.c=$(OUT)/%.o)
support = $(addprefix $(OUT)/test/support/,faults.o host.o meter.o support.o walk.o)
headers = $(wildcard $(addprefix $(top),include/*.h src/*/*.h src/*/*/*.h tools/cli/*.h))

.PHONY: all module command preload support clean FORCE
all: module command preload
module: $(OUT)/callgrind.$(LIB_EXTENSION)
command: $(OUT)/$(COMMAND_NAME)
preload: $(OUT)/preload.so
support: $(OUT)/support.so

$(OUT)/callgrind.$(LIB_EXTENSION): $(for_lua) $(core)
	$(CC) $(LDFLAGS) $(LIBFLAG) -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

$(OUT)/$(COMMAND_NAME): $(cli) $(core)
	$(CC) $(LDFLAGS) -o $@ $^ $(CLI_LIBS) $(SYSTEM_LIBS)

$(OUT)/preload.so: $(preload_sources:%.c=$(OUT)/%.o)
	$(CC) $(LDFLAGS) $(LIBFLAG) -o $@ $^ $(SYSTEM_LIBS)

# The tests' own Lua module.
$(OUT)/support.so: $(support)
	$(CC) $(LIBFLAG) -o $@ $^

$(OUT)/%.o: $(top)%.c $(headers) $(OUT)/page.inc $(OUT)/lua.inc
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE -fPIC -fvisibility=hidden $(tuning) $(CFLAGS) \
		-I$(top)src -I$(top)include -I$(OUT) $(addprefix -I,$(LUA_INCDIR) $(ZLIB_INCDIR)) \
		-c -o $@ $<

# The same folder may have been built for another Lua. This file changes when the headers do.
$(for_lua) $(support): $(OUT)/lua.sum
$(OUT)/lua.sum: FORCE
	@mkdir -p $(@D)
	@cksum $(wildcard $(addsuffix /lua*.h,$(LUA_INCDIR))) </dev/null >$@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(OUT)/page.inc: $(wildcard $(top)src/report/page/*)
	@mkdir -p $(@D)
	sh $(top)tools/embed page $(top)src/report/page >$@

$(OUT)/lua.inc: $(wildcard $(top)src/module/lua/*/*)
	@mkdir -p $(@D)
	sh $(top)tools/embed files $(top)src/module/lua >$@

clean:
	rm -rf $(OUT)

.DELETE_ON_ERROR:
