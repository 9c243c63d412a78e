-- Which code is one function, and which is two.
local t = require "lib.harness"
local trace = require "lib.trace"

-- The sorted numbers of calls of the functions in a file.
local function calls_in(profile, file)
  local counts = {}
  for _, fn in ipairs(profile.functions) do
    if fn.file == file then
      local calls = 0
      for _, edge in ipairs(fn.into) do calls = calls + edge.calls end
      counts[#counts + 1] = calls
    end
  end
  table.sort(counts)
  return counts
end

local function call_pair(first, second)
  for _ = 1, 2 do first(1) end
  for _ = 1, 5 do second(1) end
end

local DIFFERENT = "return function(x) return x end, function(x) return x + x * x end"
local IDENTICAL = "return function(x) return x end, function(x) return x end"

t.test("all closures of a prototype are one function", function()
  local profile = trace.source [[
    function make(k)
      return function() return k end
    end
    return function() for i = 1, 100 do make(i)() collectgarbage "step" end end]]
  t.equal(calls_in(profile, trace.file), { 1, 100, 100 })
end)

for kind, source in pairs { different = DIFFERENT, identical = IDENTICAL } do
  t.test("two functions on one line of a file, with " .. kind .. " code", function()
    local first, second = trace.define(source)
    local profile = trace.call(function() call_pair(first, second) end)
    t.equal(calls_in(profile, trace.file), { 2, 5 })
    t.equal(profile.desc.Warning, nil)
  end)

  t.test("the same two after a reload, with " .. kind .. " code", function()
    local path = t.write(kind .. ".lua", source)
    local profile = trace.call(function()
      call_pair(dofile(path))
      collectgarbage()
      local first, second = dofile(path)
      second(1)
      first(1)
    end)
    t.equal(calls_in(profile, path), { 2, 3, 6 })
  end)
end

t.test("two functions on one line of a chunk without source", function()
  local first, second = trace.load(DIFFERENT, "=hidden")()
  t.equal(calls_in(trace.call(function() call_pair(first, second) end), "hidden"), { 2, 5 })
end)

t.test("two functions on one line that differ only in a constant", function()
  local source = "return function() return 'a' end, function() return 'b' end"
  local first, second = trace.load(source, "=hidden")()
  t.equal(calls_in(trace.call(function() call_pair(first, second) end), "hidden"), { 2, 5 })
end)

t.test("two functions on one line whose constant tables differ only in order", function()
  for _, tables in ipairs { { "0, 1", "1, 0" }, { "x = 0, y = 1", "x = 1, y = 0" } } do
    local source = "return function() return { %s } end, function() return { %s } end"
    local first, second = trace.load(source:format(tables[1], tables[2]), "=tables")()
    t.equal(calls_in(trace.call(function() call_pair(first, second) end), "tables"), { 2, 5 })
  end
end)

t.test("two identical functions on one line of a string chunk", function()
  local first, second = trace.load "return function()end,function()end"()
  local profile = trace.call(function() call_pair(first, second) end)
  t.equal(calls_in(profile, '[string "return function()end,function()end"]'), { 2, 5 })
end)

t.test("a chunk loaded again is the same code", function()
  for _, name in ipairs { "reloaded", ("long/"):rep(30) .. "reloaded.lua" } do
    local profile = trace.call(function()
      for i = 1, 50 do
        trace.load("local function f() end\nf() f()", "=" .. name)()
        if i % 2 == 0 then collectgarbage() end
      end
    end)
    t.equal(calls_in(profile, name), { 50, 100 })
  end
end)

t.test("a chunk is the same code after the JIT has compiled a copy", function()
  local source = "return function() local n = 0 for i = 1, 500 do n = n + i end return n end"
  local warm, cold = trace.load(source, "=copy")(), trace.load(source, "=copy")()
  for _ = 1, 200 do warm() end
  t.equal(calls_in(trace.call(function() call_pair(warm, cold) end), "copy"), { 7 })
end)

t.test("collected chunks whose addresses are reused are not confused", function()
  local function run()
    for i = 1, 40 do
      trace.load(("local function f() end\nfor _ = 1, %d do f() end"):format(i), "=c" .. i + 10)()
      collectgarbage()
    end
  end
  local profile = trace.call(run)
  trace.same_lines(profile, trace.oracle(run))
  for i = 1, 40 do t.equal(calls_in(profile, "c" .. i + 10), { 1, i }) end
end)

t.test("new code under an old name and at an old address keeps its own lines", function()
  local function run()
    for i = 1, 40 do
      trace.load("return function()" .. ("\n"):rep(i) .. "local x = 1 end", "=edited")()()
      collectgarbage()
    end
  end
  trace.same_lines(trace.call(run), trace.oracle(run))
end)

t.test("addresses reused between two recordings are not confused", function()
  for i = 10, 30 do
    local profile = trace.call(trace.load("local x = 1", "=turn" .. i))
    t.equal(calls_in(profile, "turn" .. i), { 1 })
    collectgarbage()
  end
end)

t.test("string chunks that begin alike are not merged", function()
  local opening = "-- " .. ("x"):rep(100) .. "\n"
  local first, second = trace.load(opening .. "return 1"), trace.load(opening .. "return 2")
  local calls = {}
  for _, edge in ipairs(trace.call(function() call_pair(first, second) end):get("call_pair").out) do
    t.matches(edge.callee.file, '^%[string "')
    t.equal(#edge.callee.into, 1)
    calls[edge.calls] = true
  end
  t.equal(calls, { [2] = true, [5] = true })
end)

if t.luajit or t.version >= "5.3" then
  t.test("stripped code is counted", function()
    local code = string.dump(trace.load "for _ = 1, 100 do end", true)
    local stripped = trace.load(code, "=stripped")
    local cost = trace.instructions(stripped)
    t.equal(trace.call(stripped):get("record").out[1].cost.Instructions, cost)
  end)
end
