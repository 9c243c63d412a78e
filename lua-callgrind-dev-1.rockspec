rockspec_format = "3.0"
package = "lua-callgrind"
version = "dev-1"

-- `luarocks make` builds the checkout and ignores this. tools/release puts an archive here.
source = { url = "git+file://." }

description = {
  summary = "An exact tracer and a sampler for LuaJIT and Lua, with KCachegrind and flame graphs",
  license = "MIT",
}

dependencies = { "lua >= 5.1, < 5.6" }
supported_platforms = { "unix" }
external_dependencies = { ZLIB = { header = "zlib.h", library = "z" } }

build = {
  type = "make",
  makefile = "plain.mk",
  build_variables = {
    OUT = "build/rock",
    CFLAGS = "$(CFLAGS)",
    LIBFLAG = "$(LIBFLAG)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    ZLIB_INCDIR = "$(ZLIB_INCDIR)",
    ZLIB_LIBDIR = "$(ZLIB_LIBDIR)",
  },
  install_pass = false,
  install = {
    lib = {
      callgrind = "build/rock/callgrind.so",
      ["callgrind.preload"] = "build/rock/preload.so",
    },
    bin = { ["lua-callgrind"] = "build/rock/lua-callgrind" },
  },
  copy_directories = { "docs", "types" },
}
