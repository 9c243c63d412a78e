-- The shape of the source: its folders depend on each other one way, and so do the files of the
-- recorders and the module.
local t = require "lib.harness"

-- A layer may include itself, the layers listed here, and whatever those may include.
local USES = {
  base = {},
  os = { "base" },
  model = { "base" },
  source = { "os" },
  format = { "model" },
  report = { "format", "source" },
  options = { "report" },
  exec = { "options" },
  preload = { "os" },
  vm = { "os" },
  ["record/hook"] = { "vm", "model" },
  ["record/state"] = { "record/hook", "source" },
  ["record/store"] = { "record/state", "options" },
  ["record/recorder.h"] = { "record/store" },
  ["record/trace"] = { "record/recorder.h" },
  ["record/sample"] = { "record/recorder.h" },
  ["record/memory"] = { "record/recorder.h" },
  ["record/heap"] = { "record/state" },
  record = { "record/recorder.h" },
  ["record/recorders.c"] = { "record", "record/trace", "record/sample", "record/memory" },
  ["record/heap.c"] = { "record", "record/heap" },
  module = { "exec", "vm" },
  tools = { "exec" },
}
-- The profiler is opaque: these are all that the module sees of it.
local PUBLIC = { ["record/profiler.h"] = true, ["record/results.h"] = true,
  ["record/frames.h"] = true, ["record/heap.h"] = true, ["record/shared_profile.h"] = true,
  ["record/notes.h"] = true, ["record/workers.h"] = true }
local LUA_HEADERS = { lua = true, lauxlib = true, lualib = true, luaconf = true, luajit = true }
-- What tells VMs apart, or reads their private data.
local FOR_VM_ALONE = { "LUA_VERSION_NUM", "i_ci", "lcg_read_pointer", "lcg_read_reference",
  "vm/private/" }

-- The longest part of a path below src that is a layer.
local function layer_of(path)
  return USES[path] and path or USES[path:match "^([^/]+/[^/]+)/"] and path:match "^([^/]+/[^/]+)/"
    or not path:find "^record/.*/" and USES[path:match "^([^/]+)/"] and path:match "^([^/]+)/"
end

local function may_use(layer, other)
  for _, used in ipairs(USES[layer]) do
    if may_use(used, other) then return true end
  end
  return layer == other
end

local function may_include(path, layer, header)
  local other = layer_of(header)
  if header:find "^%.%./" then return false end
  if not other then
    return not header:find "^record/"
      and (may_use(layer, "vm") or not LUA_HEADERS[header:match "([^/]+)%.h$"])
  end
  if PUBLIC[path] and other:find "^record" then return PUBLIC[header] end
  return may_use(layer, other) or layer == "module" and PUBLIC[header]
end

-- Adds what is wrong with one file to `faults`.
local function check(faults, path, text)
  local function fault(what) faults[#faults + 1] = path .. " " .. what end
  local layer = layer_of((path:gsub("^src/", "")))
  if not layer then
    fault "is in no layer"
    return faults
  end
  if not text:find "^/%*" then fault "does not open by saying what it is for" end
  for header in text:gmatch '\n%s*#%s*include%s*["<]([^">]+)' do
    if not may_include(path:gsub("^src/", ""), layer, header) then fault("includes " .. header) end
  end
  for _, word in ipairs(layer == "vm" and {} or FOR_VM_ALONE) do
    if text:find(word, 1, true) then fault("uses " .. word) end
  end
  if layer == "record" and text:find "%f[%w]MODE_[TS]" then fault "asks which mode it drives" end
  return faults
end

-- For each .c file, the others whose functions or data it names, also through inline functions.
local function find_uses(texts)
  local owners, inline, code, uses = {}, {}, {}, {}
  for path, text in pairs(texts) do
    code[path] = text:gsub("/%*.-%*/", "")
    for _, prefix in ipairs { "lcg_", "lua_callgrind_", "luaopen_" } do
      local definition = "\n[^%s#][^\n(;=]-%f[%w_](" .. prefix .. "[%w_]+)[(%[][^;{]*(%b{})"
      for name, body in code[path]:gsub("([%w_]) = {", "%1[] = {"):gmatch(definition) do
        if path:find "%.c$" then owners[name] = path else inline[name] = body end
      end
    end
  end
  local function add(path, text, seen)
    for name in text:gmatch "[%w_]+" do
      if owners[name] and owners[name] ~= path then uses[path][owners[name]] = true end
      if inline[name] and not seen[name] then
        seen[name] = true
        add(path, inline[name], seen)
      end
    end
  end
  for path, text in pairs(code) do
    uses[path] = {}
    if path:find "%.c$" then add(path, text, {}) end
  end
  return uses
end

-- The files of one circle, or nil.
local function find_circle(uses)
  local cleared, trail = {}, {}
  local function visit(path)
    if trail[path] then return table.concat(trail, " > ", trail[path]) .. " > " .. path end
    if cleared[path] then return nil end
    trail[#trail + 1], trail[path] = path, #trail + 1
    for other in pairs(uses[path]) do
      local circle = visit(other)
      if circle then return circle end
    end
    trail[#trail], trail[path], cleared[path] = nil, nil, true
  end
  for path in pairs(uses) do
    local circle = visit(path)
    if circle then return circle end
  end
end

local function read_sources(folders)
  -- The benchmarks' probe is a Lua module of its own, and no part of the product.
  local listing = t.run(("find %s -name '*.[ch]' ! -path 'tools/bench/*'"):format(folders),
    { cwd = t.source_dir }).stdout
  local texts = {}
  for path in listing:gmatch "[^\n]+" do texts[path] = t.read(t.source_dir .. "/" .. path) end
  return texts
end

t.test("each kind of fault is noticed", function()
  for path, text in pairs {
    ["src/format/a.c"] = '#include "report/top.h"',
    ["src/base/a.h"] = '#  include "../os/file.h"',
    ["src/model/a.c"] = "#include <lua5.4/lauxlib.h>",
    ["src/record/a.c"] = "#if LUA_VERSION_NUM > 501",
    ["src/record/b.c"] = '#include "record/trace/tracer.h"',
    ["src/record/c.c"] = "if (options->mode == MODE_SAMPLE)",
    ["src/record/profiler.h"] = '#include "record/recording.h"',
    ["src/record/sample/a.c"] = '#include "record/trace/tracer.h"',
    ["src/record/state/a.c"] = '#include "record/store/store.h"',
    ["src/record/trace/a.c"] = "real.i_ci = 0;",
    ["src/record/new/a.c"] = "",
    ["src/module/a.c"] = '#include "record/life_cycle.h"',
    ["src/new/a.c"] = "",
    ["tools/a.c"] = '#include "vm/vm.h"',
  } do
    t.equal(#check({}, path, "/* A file. */\n" .. text), 1, path)
  end
  t.equal(#check({}, "src/base/a.c", "int a;"), 1)
end)

t.test("no layer depends on itself", function()
  for layer in pairs(USES) do t.equal(may_use(layer, "nothing"), false, layer) end
end)

t.test("the sources keep to their layers", function()
  local texts, faults = read_sources "src tools", {}
  assert(texts["src/base/common.h"])
  for path, text in pairs(texts) do check(faults, path, text) end
  table.sort(faults)
  t.equal(faults, {})
end)

t.test("a circle is noticed, through a call, a table or an inline function", function()
  local texts = {
    ["a.c"] = "\nvoid lcg_a(int x,\n    int y) {\n    lcg_inline();\n}",
    ["b.h"] = "\nvoid lcg_a(int x);\nstatic inline void lcg_inline(void) {\n    lcg_b[0];\n}",
    ["b.c"] = "\nconst struct ops lcg_b[] = {lcg_a};",
  }
  t.matches(find_circle(find_uses(texts)), "b%.c > a%.c")
  texts["b.c"] = "\nconst struct ops lcg_b[] = {0}; /* not lcg_a */"
  t.equal(find_circle(find_uses(texts)), nil)
end)

t.test("no files of the recorders or the module call each other in a circle", function()
  local uses = find_uses(read_sources "src/record src/module")
  assert(uses["src/record/life_cycle.c"]["src/record/recording.c"], "no calls are found")
  t.equal(find_circle(uses), nil)
end)

t.test("sources.mk lists every source, and nothing else", function()
  local listed, present = {}, {}
  for path in t.read(t.source_dir .. "/sources.mk"):gmatch "%S+%.c" do listed[path] = true end
  for path in pairs(read_sources "src tools") do present[path] = path:find "%.c$" and true end
  t.equal(listed, present)
end)
