-- The folders depend on each other one way, and Lua's headers stay in the three that need them.
local t = require "lib.harness"

-- A layer may include itself, the layers listed here, and whatever those may include.
local USES = {
  base = {},
  os = { "base" },
  model = { "base" },
  source = { "os" },
  format = { "model" },
  report = { "format", "model", "source" },
  vm = { "base" },
  record = { "vm", "os", "model", "source", "format" },
  module = { "record", "format", "report" },
  tools = { "format", "report", "os" },
}
local SEES_LUA = { vm = true, record = true, module = true }
local LUA_HEADERS = { lua = true, lauxlib = true, lualib = true, luaconf = true, luajit = true }

local function may_use(layer, other)
  for _, used in ipairs(USES[layer]) do
    if may_use(used, other) then return true end
  end
  return layer == other
end

-- Adds what is wrong with one file to `faults`.
local function check(faults, path, text)
  local function fault(what) faults[#faults + 1] = path .. " " .. what end
  local layer = path:match "^src/([^/]+)/" or path:match "^(tools)/"
  if not USES[layer] then
    fault "is in no layer"
    return faults
  end
  for header in ("\n" .. text):gmatch '\n%s*#%s*include%s*["<]([^">]+)' do
    local other = header:match "^([^/]+)/"
    local of_lua = LUA_HEADERS[header:match "([^/]+)%.h$"] and not USES[other]
    if other == ".." or USES[other] and not may_use(layer, other)
      or of_lua and not SEES_LUA[layer] then
      fault("includes " .. header)
    end
  end
  if layer ~= "vm" and text:find "LUA_VERSION_NUM" then fault "uses LUA_VERSION_NUM" end
  return faults
end

t.test("each kind of fault is noticed", function()
  for path, text in pairs {
    ["src/format/a.c"] = '#include "report/top.h"',
    ["src/base/a.h"] = '#  include "../os/file.h"',
    ["src/model/a.c"] = "#include <lua5.4/lauxlib.h>",
    ["src/record/a.c"] = "#if LUA_VERSION_NUM > 501",
    ["src/new/a.c"] = "",
    ["tools/a.c"] = '#include "vm/vm.h"',
  } do
    t.equal(#check({}, path, text), 1, path)
  end
end)

t.test("no layer depends on itself", function()
  for layer in pairs(USES) do t.equal(may_use(layer, "nothing"), false, layer) end
end)

t.test("the sources keep to their layers", function()
  -- The benchmarks' probe is a Lua module of its own, and no part of the product.
  local listing = t.run("find src tools -name '*.[ch]' ! -path 'tools/bench/*' | sort",
    { cwd = t.source_dir }).stdout
  t.contains(listing, "src/base/common.h")
  local faults = {}
  for path in listing:gmatch "[^\n]+" do
    check(faults, path, t.read(t.source_dir .. "/" .. path))
  end
  t.equal(faults, {})
end)
