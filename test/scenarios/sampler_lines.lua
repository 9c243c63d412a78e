-- Programs whose parts are timed apart come out within 5 points, by function and by line.
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local SECONDS = 0.4

local function time_of(fn, ...)
  local began = host.cpu()
  fn(...)
  return host.cpu() - began
end

-- `frames` has "@N" for "at this file's line N". The source gets `host` on line 1, and returns the
-- part, which takes turns with plain work. Those frames must have the share that the part took.
local function test(name, frames, source)
  sample.test_once(name, function()
    local part = trace.define("local host = ... " .. source, host)
    local wanted = frames:gsub("@", "at " .. trace.file .. ":")
    local other = sample.blind_spin(math.max(time_of(part), time_of(part), 0.004))
    local in_part, in_other = 0, 0
    local stacks = sample.call(function()
      while in_part + in_other < SECONDS do
        in_part, in_other = in_part + time_of(part), in_other + time_of(other)
      end
    end, { lines = true, interval = 0.5 })
    -- Compiled code runs the collector at the head of its loop, whichever line allocates.
    local elsewhere = stacks:count "(collector)" - stacks:count(wanted .. ";(collector)")
    elsewhere = wanted:find "%(collector%)$" and 0 or elsewhere
    stacks:expect(wanted, 100 * (in_part / (in_part + in_other) - elsewhere / stacks.total))
  end)
end

test("a C function", "caller @3;support.host.burn", [[
  function caller()
    local before = 1
    host.burn(0.005)
    return before
  end
  return caller]])

test("a built-in that is called last", "escape @4;string.gsub", [[
  local text = ("some words to replace "):rep(20000)
  function escape(s)
    local with = "x"
    return s:gsub("%w+", with)
  end
  return function() escape(text) end]])

test("a built-in that LuaJIT runs without a frame", "shout @4;string.upper", [[
  local text = ("x"):rep(200000)
  if jit then jit.off(true, true) end
  function shout()
    local loud = text:upper()
    return #loud
  end
  return function() for _ = 1, 30 do shout() end end]])

for name, case in pairs {
  pcall = { "pcall;", "pcall(string.upper, text)" },
  ["a metamethod"] = { "", "local _ = object.field" },
  ["a coroutine"] = { "coroutine.resume;", "coroutine.resume(coroutine.create(shout))" },
} do
  if t.luajit or name == "pcall" then -- The others keep the frame of `shout`.
    test("such a built-in under " .. name, "caller @6;" .. case[1] .. "string.upper", [[
      local text = ("x"):rep(200000) if jit then jit.off(true, true) end
      local function shout() return text:upper() end
      local object = setmetatable({}, { __index = shout })
      function caller()
        for _ = 1, 30 do
          ]] .. case[2] .. [[

        end
      end
      return caller]])
  end
end

if t.luajit then
  test("a tail call by a state that has put the next in its place", "machine @5;string.find", [[
    local text, state, slow, quick = ("x"):rep(200000)
    function slow() state = quick return text:find "y+" end
    function quick() state = slow return string.find("", "y+") end
    state = slow
    function machine() for _ = 1, 4 do state() end end
    return machine]])

  test("an error that ends a coroutine", "caller @4;coroutine.resume;(dropped);error", [[
    local text = ("x"):rep(1e6)
    local function fails() error(text) end
    function caller() for _ = 1, 30 do
      coroutine.resume(coroutine.create(fails))
    end end
    return caller]])
end

test("a C function under pcall", "guarded @2;pcall;support.host.burn", [[
  function guarded()
    local ok = pcall(host.burn, 0.005)
    return ok
  end
  return guarded]])

for _, switch in ipairs(t.luajit and { "on", "off" } or { "as it is" }) do
  local jit_mode = switch == "off" and " jit.off(true, true) " or " "

  test("a long concatenation, with the compiler " .. switch, "build @4", jit_mode .. [[
    local text = ("x"):rep(200000)
    function build(i)
      local before = i + 1
      joined = text .. i
      local after = 1
      return before, after
    end
    return function() for i = 1, 200 do build(i) end end]])

  test("one line of a loop, with the compiler " .. switch, "step @5", jit_mode .. [[
    function step(n)
      local a, b = 0, 0
      for i = 1, n do
        a = a + 1
        b = ]] .. ("("):rep(60) .. "b + i" .. (") ^ 0.51 + 1.5"):rep(60) .. [[

      end
      return a + b
    end
    return function() step(3000) end]])

  test("one that ends in a store, with the compiler " .. switch, "store @5", jit_mode .. [[
    function store(n)
      local a, point = 0, { x = 1 }
      for i = 1, n do
        a = a + 1
        point.x = ]] .. ("("):rep(60) .. "a + i" .. (") ^ 0.51 + 1.5"):rep(60) .. [[

        a = a + 2
      end
      kept = point
    end
    return function() store(3000) end]])

  test("one that is a condition, with the compiler " .. switch, "decide @5", jit_mode .. [[
    function decide(n)
      local a = 0
      for i = 1, n do
        a = a + 1
        if ]] .. ("("):rep(60) .. "a + i" .. (") ^ 0.51 + 1.5"):rep(60) .. [[ < 0 then
          a = 0
        end
        a = a + 2
      end
      return a
    end
    return function() decide(3000) end]])

  test("an inlined function, with the compiler " .. switch, "outer @8;inlined @2", jit_mode .. [[
    local function inlined(x)
      local y = ]] .. ("("):rep(120) .. "x" .. (") ^ 0.51 + 1.5"):rep(120) .. [[

      return y
    end
    function outer()
      local x = 0
      for _ = 1, 2000 do
        x = inlined(x)
      end
      return x
    end
    return outer]])
end

test("a collection that is asked for", "tidy @4;collectgarbage;(collector)", [[
  local kept = {}
  for i = 1, 1e5 do kept[i] = { i } end
  function tidy()
    collectgarbage()
    return kept
  end
  return tidy]])

test("a finalizer", "finalize @2;support.host.burn", [[
  local function finalize()
    host.burn(0.05)
    return 1
  end
  return function()
    if newproxy then getmetatable(newproxy(true)).__gc = finalize
    else setmetatable({}, { __gc = finalize }) end
    collectgarbage()
  end]])

test("a finalizer's own loop", "finalize @3", [[
  local function finalize()
    local x = 0
    for i = 1, 5e6 do x = (x + i) % 1021 end
  end
  return function()
    if newproxy then getmetatable(newproxy(true)).__gc = finalize
    else setmetatable({}, { __gc = finalize }) end
    collectgarbage()
  end]])

-- Timed under the sampler, the deep work would take in the reading of its stack.
sample.test_once("equal work has equal samples under a deep stack", function()
  local work = sample.blind_spin(0.02)
  local function shallow() work() end
  local function down(n) if n > 0 then down(n - 1) else work() end end
  local stacks = sample.call(function() for _ = 1, 10 do shallow() down(5000) end end,
    { interval = 0.5, depth = 10000 })
  stacks:expect("shallow", 50)
end)

test("a coroutine that is older than the recording", "task @4", [[
  function task()
    while true do
      local x = 0
      for i = 1, 1e6 do x = (x + i) % 1021 end
      coroutine.yield()
    end
  end
  return coroutine.wrap(task)]])

test("the same when C resumes it", "task @4", [[
  function task()
    while true do
      local x = 0
      for i = 1, 1e6 do x = (x + i) % 1021 end
      coroutine.yield()
    end
  end
  local old = coroutine.create(task)
  return function() host.resume(old) end]])

test("a C function that ends in an error", "support.host.burn_and_fail", [[
  local function fails() host.burn_and_fail(0.005) end
  return function() pcall(fails) end]])

-- With a whole cycle in one step, the calls that set one off are those in which the heap shrinks.
sample.test_once("the collector's own steps", function()
  local child = t.script [[
    local host, sample = require "support.host", require "lib.sample"
    local kept, all, in_cycles, cycles, calls = {}, 0, 0, 0, 0
    for i = 1, 2e5 do kept[i] = { i } end
    local function litter() for i = 1, 2000 do kept.last = { i } end end
    collectgarbage()
    if _VERSION == "Lua 5.5" then
      collectgarbage("incremental") collectgarbage("param", "stepmul", 0)
    elseif _VERSION == "Lua 5.4" then collectgarbage("incremental", 150, 1000, 40)
    else collectgarbage("setstepmul", 1e7) end
    local stacks = sample.call(function()
      while all < 0.6 do
        local began, heap = host.cpu(), collectgarbage "count"
        litter()
        local time = host.cpu() - began
        all, calls = all + time, calls + 1
        if collectgarbage "count" < heap then in_cycles, cycles = in_cycles + time, cycles + 1 end
      end
    end, { interval = 0.5 })
    in_cycles = in_cycles - cycles * (all - in_cycles) / (calls - cycles)
    assert(in_cycles > 0.1 * all, "the collector has done too little")
    stacks:expect("(collector)", 100 * in_cycles / all)]]
  t.equal({ child.status, child.stderr }, { 0, "" })
end)

sample.test_once("a line that never runs has no samples", function()
  local branches = trace.define [[
    if jit then jit.off(true, true) end
    return function()
      local x = 0
      for i = 1, 1e7 do
        if i < 0 then
          x = 0
        end
        if i > 0 then x = x + 1
        else
          x = 0
        end
      end
    end]]
  local stacks = sample.call(branches, { lines = true, interval = 0.1 })
  t.by_chance(stacks.total > 100, stacks.text)
  for _, line in ipairs { 6, 10 } do
    t.equal(stacks.text:find((":%d %%d+\n"):format(line)), nil, stacks.text)
  end
end)

if t.luajit then
  for _, switch in ipairs { "on", "off" } do
    local prelude = ([[local ffi = require "ffi" jit.%s(true, true)
      ffi.cdef "size_t strlen(const char *); int strcmp(const char *, const char *);"
      local a, b = ("x"):rep(1e6), ffi.new("char[?]", 1e6 + 1, 120) b[1e6] = 0 ]])
      :format(switch):gsub("\n", " ")

    test("an FFI call, with the compiler " .. switch, "measure @5;strlen", prelude .. [[
      function measure()
        local sum = 0
        for _ = 1, 300 do
          sum = sum + 1
          if ffi.C.strlen(b) == 0 then
            sum = 0
          end
        end
      end
      return measure]])

    test("one that a wrapper ends with, with the compiler " .. switch, "compare @3;strcmp",
      prelude .. [[
      local strcmp = ffi.C.strcmp
      local function compare(x)
        return strcmp(x, b)
      end
      return function() for _ = 1, 300 do compare(a) end end]])

    for name, call in pairs {
      ["a second one on its line"] = "C.abs(i) C.strlen(b)",
      ["a built-in on its line"] = "C.abs(#ffi.string(b, 1e6 - i))",
      ["a method of a C type"] = "box:abs()",
    } do
      sample.test_once("an FFI call is not taken for " .. name .. ", " .. switch, function()
        local stacks = sample.call(trace.define(prelude .. [[
          ffi.cdef "int abs(int);"
          local C = ffi.C
          local methods = { abs = function() return C.strlen(b) end }
          local box = ffi.metatype("struct { int x; }", { __index = methods })()
          return function() for i = 1, 5000 do ]] .. call .. [[ end end]]), { interval = 0.5 })
        t.by_chance(stacks.total > 30, stacks.text)
        t.by_chance(stacks:count "abs" < 0.1 * stacks.total, stacks.text)
      end)
    end
  end
end
