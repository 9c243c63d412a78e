-- Allocated against the collector's own count, and NativeTime against functions that time
-- themselves, so that a slow machine changes both sides alike.
local callgrind = require "callgrind"
local support = require "support"
local meter = require "support.meter"
local t = require "lib.harness"
local trace = require "lib.trace"

local function with_events(fn, ...)
  return trace.call(fn, { events = { ... } })
end

t.test("events are named in any case, and have a fixed order", function()
  local profile = with_events(os.time, "nativetime", "ALLOCATED", "Allocated")
  t.equal(profile.events, { "Instructions", "Allocated", "NativeTime" })
  t.equal(with_events(os.time, "NativeTime").events, { "Instructions", "NativeTime" })
  t.contains(t.raises(callgrind.start, { events = { "Memory" } }), "Memory")
  t.contains(t.raises(callgrind.start, { events = "Allocated" }), "a list")
end)

t.test("extra events and stacks leave Instructions unchanged", function()
  for _, name in ipairs { "callbacks", "iterators", "metamethods", "nested_coroutines",
    "tail_calls", "tail_calls_to_c", "unwinding", "varargs" } do
    local function instructions(options)
      local path = t.source_dir .. "/test/cases/" .. name .. ".lua"
      local profile, edges = trace.call(trace.dofile(path), options), {}
      for _, edge in ipairs(profile.edges) do
        local key = edge.caller.name .. ":" .. edge.line .. " > " .. edge.callee.name
        edges[key] = { edge.calls, edge.cost.Instructions }
      end
      return { profile:lines(), edges }
    end
    local all = { events = { "Allocated", "NativeTime" }, stacks = true }
    t.equal(instructions(all), instructions {}, name)
  end
end)

-- The growth of the heap in one call, which must free nothing.
local function heap_growth(fn)
  return trace.warmly(function()
    fn()
    local before = collectgarbage "count"
    fn()
    return (collectgarbage "count" - before) * 1024
  end)
end

if t.luajit then jit.off() end

t.test("bytes go to their line and edge, whether or not the collector runs", function()
  local table_bytes = heap_growth(function() return { 1, 2, 3 } end)
  local closure_bytes = heap_growth(function() local n = 3 return function() return n end end)
  local profile = with_events(trace.define [[
    function make()
      local list = { 1, 2, 3 }
      local n = #list
      return function() return n end
    end
    function body() for _ = 1, 20000 do make() end end
    return body]], "Allocated")
  -- Whole bytes for each call: now and then the VM renews a call record or its string table.
  local function each(bytes) return math.floor(bytes / 20000) end
  local lines = profile:lines "Allocated"[trace.file]
  t.equal({ each(lines[2]), each(lines[4]) }, { table_bytes, closure_bytes })
  t.equal(each(profile:inclusive("make", "Allocated")), table_bytes + closure_bytes)
  t.equal(each(profile.totals.Allocated), table_bytes + closure_bytes)
end)

t.test("a table that grows is charged for the growth alone", function()
  if t.version == "5.5" then t.skip "Lua 5.5 asks for a whole new array each time" end
  local fill = trace.define "return function() local l = {} for i = 1, 4000 do l[i] = i end end"
  local expected, bytes = heap_growth(fill), with_events(fill, "Allocated").totals.Allocated
  assert(bytes >= expected and bytes < 1.01 * expected, bytes .. " bytes for " .. expected)
end)

t.test("what a C function allocates is its own cost", function()
  local profile = trace.warmly(with_events, trace.define [[
    function body() local text = string.rep("x", 100000) return #text end
    return body]], "Allocated")
  assert(profile:own("string.rep", "Allocated") > 100000)
  t.equal(profile:own("body", "Allocated"), 0)
end)

for _, portable in ipairs { false, true } do
  t.test("a stack's growth counts when the program needs it, and not for the hook", function()
    local function nest(n) if n == 0 then return 0 end return 1 + nest(n - 1) end
    local function nest_to_c(n)
      if n == 0 then return (os.time()) end
      return 1 + nest_to_c(n - 1)
    end
    for _, body in ipairs { nest, nest_to_c } do
      for _, depth in ipairs { 0, 2, 40, 100 } do
        local function work() for _ = 1, 100 do coroutine.wrap(body)(depth) end end
        meter.wrap()
        local expected = trace.warmly(function()
          work() meter.take() work()
          return (meter.take())
        end)
        assert(meter.unwrap())
        local profile = callgrind.measure({ events = { "Allocated" }, portable = portable }, work)
        -- A hook makes Lua 5.4 ask for a few slots more in each step.
        assert(math.abs(profile:total "Allocated" / expected - 1) < 0.02,
          ("at a depth of %d: %d, not %d"):format(depth, profile:total "Allocated", expected))
      end
    end
  end)
end

-- Two runs differ by whether the VM's table of strings doubles in them, so this takes just one.
t.test("new strings count in full, with the growth of the table that interns them", function()
  local requested
  local function work()
    meter.take()
    for i = 1, 50000 do local _ = "a new string " .. i end
    requested = meter.take()
  end
  meter.wrap()
  local profile = trace.warmly(callgrind.measure, { events = { "Allocated" } }, work)
  assert(meter.unwrap())
  t.equal(profile:total "Allocated" + 0.0, requested)
end)

t.test("the profiler's own memory is never counted", function()
  local profile = callgrind.measure({ events = { "Allocated" }, stacks = true }, trace.define([[
    local callgrind, functions = ..., {}
    for i = 1, 300 do functions[i] = (loadstring or load)("return " .. i, "=chunk" .. i) end
    return function()
      for i = 1, #functions do functions[i]() end
      callgrind.dump()
    end]], callgrind))
  t.equal(profile:total "Allocated", 0)
end)

t.test("the state can close, or the process exit, with the allocator wrapped", function()
  for _, ending in ipairs { "", "os.exit(0)", "os.exit(0, true)", "callgrind.pause()" } do
    local child = t.script([[
      local callgrind = require "callgrind"
      callgrind.start { file = "out", events = { "Allocated" } }
      kept = { {}, coroutine.create(function() end) }
    ]] .. ending)
    t.equal({ child.status, child.stderr, t.list(child.cwd) }, { 0, "", { "out" } }, ending)
  end
end)

-- A process can lose the processor between our clock and the function's own. That is rare, and
-- an error in the profiler is not, so one of several tries has to agree.
local function test_time(name, source)
  t.test(name, function()
    local problem
    for _ = 1, 5 do
      local truth = { busy = 0, sleep = 0, busy_around = 0 }
      local body = trace.define("local support, truth = ...\n" .. source, support, truth)
      local profile, total = with_events(body, "NativeTime", "Allocated"), 0
      local function compare(what, actual, expected)
        if math.abs(actual - expected) > 0.1 * expected then
          problem = ("%s: %.0f ns for %.0f"):format(what, actual, expected)
        end
      end
      problem = nil
      for fn, expected in pairs(truth) do
        local own = 0
        for _, node in ipairs(profile:all("support." .. fn)) do own = own + node.self.NativeTime end
        compare(fn, own, expected)
        total = total + expected
      end
      compare("the total", profile.totals.NativeTime, total)
      t.equal(profile:lines "NativeTime"[trace.file], nil, "time in Lua code")
      if not problem then return end
    end
    error(problem)
  end)
end

test_time("NativeTime of sleeps and busy calls", [[
  return function()
    for _ = 1, 5 do
      truth.sleep = truth.sleep + support.sleep(4e6)
      truth.busy = truth.busy + support.busy(2e6)
      for _ = 1, 50000 do end
    end
  end]])

-- Under an emulator, reading the clock takes microseconds.
test_time("NativeTime of many short calls", ([[
  return function() for _ = 1, 2000 do truth.busy = truth.busy + support.busy(%d) end end]])
  :format(t.emulated and 200000 or 10000))

test_time("NativeTime leaves out the Lua that C calls back", [[
  local function callback()
    for _ = 1, 500000 do end
    truth.sleep = truth.sleep + support.sleep(5e6)
  end
  return function() truth.busy_around = support.busy_around(5e6, callback) end]])

test_time("NativeTime through tail calls, pcall and coroutines", [[
  local function tail() return support.busy(3e6) end
  return function()
    local task = coroutine.wrap(function() while true do coroutine.yield((tail())) end end)
    for _ = 1, 3 do
      truth.busy = truth.busy + task() + select(2, pcall(tail))
      pcall(error)
      for _ = 1, 200000 do end
    end
  end]])

test_time("NativeTime of C that goes on after a callback which ends in a call", [[
  local function inner(x) return x + 1 end
  local callbacks = {
    function() inner(1) end, function() return inner(1) end, function() math.floor(1.5) end,
    function() end, function(...) return ... end, function() return math.floor(1.5) end,
  }
  return function()
    for round = 1, 4 do
      for i = 1, #callbacks - (jit and 1 or 0) do
        truth.busy_around = truth.busy_around + support.busy_around(round * 2e5, callbacks[i])
      end
    end
  end]])

if not t.luajit then
  test_time("NativeTime of C that goes on after calling C", [[
    return function()
      for _ = 1, 3 do truth.busy_around = truth.busy_around + support.busy_around(2e6, os.time) end
    end]])
end

for _, portable in ipairs { false, true } do
  t.test("built-ins that cost less than the clock have calls and no time, portable = "
    .. tostring(portable), function()
    local profile = trace.call(trace.define [[
      return function()
        for i = 1, 10000 do local _ = type(i), math.floor(i / 2), select("#", i) end
        string.rep("ab", 100000):gsub("a", "c")
      end]], { events = { "NativeTime" }, portable = portable })
    for _, name in ipairs { "type", "math.floor", "select" } do
      t.equal({ profile:own(name, "NativeTime"), profile:get(name).into[1].calls }, { 0, 10000 })
    end
    assert(profile:own("string.gsub", "NativeTime") > 0)
  end)
end

t.test("stepping puts each byte on the line and the call where the portable way does", function()
  local SOURCE = [[
    local meta = { __concat = function(a) return a end, __add = function() return {} end }
    local function make(i)
      local list = {}
      list[1] = i
      list.name = #list + 1
      local get = function() return list end
      list.get = get
      return list
    end
    local function shout(word) return word:upper() end
    return function(tag)
      for i = 1, 20 do
        local made = make(i)
        made.more = tag .. i
        local sum = setmetatable(made, meta) + 1
        sum[1] = math.floor(i / 2)
        sum[2] = string.rep(tag, i + 50)
        sum[3] = (tag .. i .. " a b"):gsub("%a+", shout)
        pcall(function() sum[4] = 4 sum[5] = 5 return sum.none.field end)
        coroutine.wrap(function() local l = {} coroutine.yield() l[1] = 1 end)()
        pcall(coroutine.wrap(function() return sum.none.field end))
        xpcall(function()
          local n = (i % 2 == 0 and 1 or tag ~= nil) + 1
          n = n * 2
          return n
        end, shout)
      end
    end]]
  local function bytes(portable)
    local child = t.script(([=[
      local trace = require "lib.trace"
      if jit then jit.off() end
      local body = trace.load(%q, "=bytes")()
      trace.call(os.time)
      trace.warmly(trace.call, function() body "x" end, { events = { "Allocated" }, portable = %s })
    ]=]):format(SOURCE, tostring(portable)))
    local profile, calls = require("lib.profile").read(child.cwd .. "/trace.out"), {}
    for _, edge in ipairs(profile.edges) do
      if edge.caller.file == "bytes" then
        calls[edge.line .. " " .. edge.callee.name] = edge.cost.Allocated
      end
    end
    return { profile:lines "Allocated".bytes, calls }
  end
  local expected = bytes(true)
  assert(expected[1][4] > 0 and expected[1][5] > 0, "the stores allocate nothing")
  t.equal(bytes(false), expected)
end)
