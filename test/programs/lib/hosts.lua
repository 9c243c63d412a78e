-- Builds the programs of test/hosts against the libraries of the VMs.
local t = require "lib.harness"

local hosts = {}

local PACKAGES = { luajit = "LUAJIT", ["lua5.1"] = "LUA51", ["lua5.2"] = "LUA52",
  ["lua5.3"] = "LUA53", ["lua5.4"] = "LUA54" }

local LINKING = {
  dynamic = "%s",
  plugin = "-shared -fPIC %s",
  static = "-Wl,-E,-Bstatic,--whole-archive %s -Wl,--no-whole-archive,-Bdynamic -lm -ldl",
  hidden = "-Wl,-Bstatic %s -Wl,-Bdynamic -lm -ldl",
}

function hosts.can_build(vm)
  return PACKAGES[vm] ~= nil
end

local built = {}

local function compile(name, path, flags, libraries)
  if not built[path] then
    t.succeed(("%s -Wall -Wextra -Werror -pthread %s %s -o %s %s"):format(t.make_variable "CC",
      flags,
      t.quote(t.source_dir .. "/test/hosts/" .. name .. ".c"), path, libraries))
    built[path] = t.succeed "pwd -P":match "[^\n]*" .. "/" .. path
  end
  return built[path]
end

-- Returns the absolute path of test/hosts/NAME.c, built once.
function hosts.build(name, vm, linking)
  local libraries = PACKAGES[vm] and t.make_variable(PACKAGES[vm] .. "_LIBS") or ""
  if libraries == "" then t.lacks("the library of " .. vm) end
  return compile(name, ("%s-%s-%s"):format(name, vm, linking),
    t.make_variable(PACKAGES[vm] .. "_CFLAGS"), LINKING[linking]:format(libraries))
end

-- A program that runs the `main` of a plugin.
function hosts.build_loader()
  return compile("loader", "loader", "", "-ldl")
end

return hosts
