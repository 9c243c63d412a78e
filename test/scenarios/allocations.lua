-- Memory mode: its totals against an independent allocator wrapper, and the lines that get them.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local host = require "support.host"
local meter = require "support.meter"
local t = require "lib.harness"
local trace = require "lib.trace"

local test, near = allocations.test, allocations.near

-- Runs fn with the collector stopped, and returns what the meter took.
local function metered(fn, ...)
  return trace.warmly(function(...)
    meter.take()
    fn(...)
    return { meter.take() }
  end, ...)
end

local function with_meter(body)
  meter.wrap()
  local ok, problem = pcall(body)
  if callgrind.running() then callgrind.stop() end
  collectgarbage() -- Lua 5.5 frees a large string through the allocator that made it.
  assert(meter.unwrap(), "the profiler's wrapper is still in place")
  assert(ok, problem)
end

local KEEPS_ALL = [[
  local kept, serial = {}, 0
  local function make(i) return { i, name = ("item%d"):format(i) } end
  return function()
    local list = {}
    for _ = 1, 3000 do
      serial = serial + 1
      local item = make(serial)
      list[#list + 1] = item
      item.get = function() return item end
    end
    kept[#kept + 1] = list
  end]]

test("with a rate of 1, the totals are those of an independent wrapper", function()
  with_meter(function()
    local work, taken = trace.define(KEEPS_ALL), { 0, 0, 0 }
    if jit then jit.off() end
    -- The profiler first meets these functions here, which may take memory of its own.
    local function run()
      meter.take()
      work()
      taken[1], taken[2], taken[3] = meter.take()
    end
    allocations.of(run, { rate = 1 })
    local profile = trace.warmly(allocations.of, run, { rate = 1 })
    if jit then jit.on() end
    -- On Lua 5.5 the dump by which the profiler knows a new function makes a small table.
    local own = taken[1] - profile.totals.Allocated
    assert(own == 0 or t.version == "5.5" and own > 0 and own < 1000, own)
    -- The wrapper also subtracts the older blocks that were freed as tables grew.
    near(profile.totals.Live, taken[2], 0.08, "Live")
    near(profile.totals.Peak, taken[3], 0.08, "Peak")
    assert(profile.totals.Live >= taken[2] - own and profile.totals.Peak >= profile.totals.Live)
  end)
end)

test("Live and Peak are exact where no older block is freed", function()
  with_meter(function()
    local slots, taken = { false, false }, { 0, 0, 0 }
    local function run()
      meter.take()
      for slot = 1, 2 do
        local list = {}
        for i = 1, 5000 do list[i] = { i, i } end
        slots[slot] = list
      end
      taken[1], taken[2], taken[3] = meter.take()
    end
    if jit then jit.off() end
    allocations.of(run, { rate = 1 })
    local totals = trace.warmly(allocations.of, run, { rate = 1 }).totals
    if jit then jit.on() end
    t.equal({ totals.Allocated + 0.0, totals.Live + 0.0, totals.Peak + 0.0 }, taken)
    t.equal(#slots[2], 5000)
  end)
end)

-- Each statement stands on a line of its own, between two that allocate nothing.
local STATEMENTS = {
  "value = {}",
  "value = { i, i, i }",
  "value = { x = i, y = i }",
  "value = function() return i end",
  "value = ('x'):rep(50 + i % 2) .. (i + serial)",
  "value = string.format('%s %d', 'a string of more than forty bytes, not interned', i + serial)",
  "value = setmetatable({}, Class)",
  "value = table.concat({ 'a string of more than forty bytes, not interned', i + serial })",
  "do return pass({ i }) end",
  "do return setmetatable({ i }, Class) end",
}

-- LuaJIT inlines each of these, and may have returned from it by its next check.
local serial = 1e8 -- It keeps strings new, since an interned one allocates nothing.
local CALLS = { "make(i)", "select(2, pcall(make, i))", "operand + i" }

for _, statement in ipairs(STATEMENTS) do
  test("the line of: " .. statement:sub(1, 40), function()
    for _, call in ipairs(CALLS) do
      local source = ([[
        local Class, keep, serial = {}, { false }, ...
        local function pass(x) return x end
        local function make(i, other)
          local value
          i = other or i
          %s -- here
          i = i + 1
          return value
        end
        local operand = setmetatable({}, { __add = make })
        return function()
          serial = serial + 1e6
          for i = 1, 2000 do keep[1] = %s end
        end]]):format(statement, call)
      serial = serial + 1e7
      local work = trace.define(source, serial)
      local line = allocations.marked(trace.file, source, "here")
      local profile, total = trace.warmly(allocations.of, work, { rate = 1 }), 0
      for _, cost in pairs(profile:lines("Allocated")[trace.file]) do total = total + cost end
      assert(total >= 2000 * 32, total)
      near(allocations.on_line(profile, line, "Allocated"), total, 0.01, call)
    end
  end)
end

local THREE_SIZES = [[
  local keep = { false, false, false }
  local function small(i) return { i } end -- small
  local function large(i)
    local made = { ]] .. ("i, "):rep(40) .. [[ } -- large
    return made
  end
  return function(count, only)
    for i = 1, count do
      if only ~= "large" then keep[1], keep[2] = small(i), small(i) end
      if only ~= "small" then keep[3] = large(i) end
    end
  end]]

test("sampled totals and lines are unbiased, with the compiler on", function()
  with_meter(function()
    local work, count = trace.define(THREE_SIZES), 200000
    work(1000)
    local profile = allocations.of(function() work(count) end, { rate = 4096 })
    assert(not jit or jit.status())
    for _, size in ipairs { "small", "large" } do
      work(1000, size)
      local expected = metered(work, 1000, size)[1] * count / 1000
      -- Each line has over 4,000 samples, so this is more than five standard deviations.
      local line = allocations.marked(trace.file, THREE_SIZES, size)
      near(allocations.on_line(profile, line, "Allocated"), expected, 0.08, size)
    end
  end)
end)

test("a recording that is shorter than the rate is unbiased too", function()
  local total, expected = host.in_new_state [[
    local callgrind, keep, profile = require "callgrind", { false }, nil
    local function frame() for _ = 1, 10 do keep[1] = {} end end
    if jit then jit.off() end
    collectgarbage "stop"
    local function weigh()
      local before = collectgarbage "count"
      frame()
      return (collectgarbage "count" - before) * 1024
    end
    weigh() -- The first time, any of its calls may grow the stack.
    local each = weigh()
    for _ = 1, 8000 do
      callgrind.start { mode = "memory", rate = 2000, accumulate = true, file = false }
      frame()
      profile = select(2, callgrind.stop())
    end
    return profile:total "Allocated" .. " " .. 8000 * each]]:match "(%S+) (%S+)"
  near(tonumber(total), tonumber(expected), 0.1, "Allocated")
end)

-- A trace that is left between the allocation and the store would make the object a second time.
for _, maker in ipairs { "{}", "{ 1, 2, 3 }", "ffi.new 'double[8]'" } do
  test("compiled code keeps the block that was sampled: " .. maker, function()
    if not t.luajit then t.skip "needs LuaJIT" end
    local work = trace.define(([[
      local ffi, kept = require "ffi", require "table.new"(100000, 0)
      return function()
        for i = 1, 100000 do
          local made = %s
          local slot = i %% 100001
          kept[slot] = made
        end
      end]]):format(maker))
    local traces = 0
    local function count(event) traces = traces + (event == "stop" and 1 or 0) end
    jit.attach(count, "trace")
    local profile = allocations.of(work, { rate = 1024 })
    jit.attach(count)
    local line = trace.file .. ":4"
    local allocated = allocations.on_line(profile, line, "Allocated")
    assert(traces > 0 and allocated > 5e6)
    near(allocations.on_line(profile, line, "Live"), allocated, 0.005, "Live")
  end)
end

test("the compiler's blocks are no line's, unlike those of the code that it records", function()
  if not t.luajit then t.skip "needs LuaJIT" end
  local function by_lines(prelude)
    return host.in_new_state(prelude .. [[
      local keep, floor = { false }, math.floor
      local function work()
        for i = 1, 300 do
          keep[1] = { floor(i / 2) ]] .. (", floor(i / 3) + i"):rep(40) .. [[ }
          if i > 200 then keep[1] = { i } end
        end
      end
      require "callgrind".measure({ mode = "memory", rate = 1 }, function() end)
      local profile, bytes = require "callgrind".measure({ mode = "memory", rate = 1 }, work), {}
      for _, row in ipairs(profile:functions "Allocated") do bytes[row.name] = row.self end
      return bytes.work .. " " .. (bytes["(compiler)"] or 0)]]):match "(%d+) (%d+)"
  end
  local work, compiler = by_lines ""
  t.equal({ work, "0" }, { by_lines "jit.off() " })
  assert(tonumber(compiler) > 1000)
end)

test("stacks go through coroutines, those that C resumes too, and through pcall", function()
  local source = [[
    local resume, keep = ...
    local function inner() keep[1] = { 1, 2, 3 } end -- inner
    local function body() while true do pcall(inner) coroutine.yield() end end
    local wrapped, driven = coroutine.wrap(body), coroutine.create(body)
    local function by_lua() wrapped() end
    local function by_c() resume(driven) end
    by_lua() by_c()
    return function() for _ = 1, 500 do by_lua() by_c() end end]]
  local work = trace.define(source, host.resume, { false })
  local folded = trace.warmly(callgrind.measure, { mode = "memory", rate = 1 }, work)
    :format("folded", { event = "Allocated" })
  local function bytes(caller)
    return tonumber(folded:match(caller .. ";[^;\n]*;body;pcall;inner (%d+)\n")) or 0
  end
  assert(bytes "by_lua" >= 500 * 64, folded)
  near(bytes "by_c", bytes "by_lua", 0.01, folded)
end)

test("a finalizer's blocks are its own, and not those of the line that set it off", function()
  local source = [[
    local keep = { false }
    local function finalize() keep[1] = ("f"):rep(30000) .. tostring {} end -- finalizer
    return function()
      for _ = 1, 20 do
        if newproxy then
          getmetatable(newproxy(true)).__gc = finalize
        else
          setmetatable({}, { __gc = finalize })
        end
        collectgarbage()
      end
    end]]
  local work = trace.define(source)
  local profile = allocations.of(work, { rate = 1 })
  local line = allocations.marked(trace.file, source, "finalizer")
  near(allocations.on_line(profile, line, "Allocated"), profile.totals.Allocated, 0.05, "its line")
  assert(profile.totals.Allocated > 19 * 30000)
end)

test("Peak is what was in use when the heap was largest", function()
  local source = [[
    local kept = {}
    local function spike()
      local list = {}
      for i = 1, 100 do list[i] = { ]] .. ("i, "):rep(200) .. [[ } end -- spike
    end
    return function()
      spike()
      collectgarbage() collectgarbage()
      for i = 1, 50 do kept[i] = { ]] .. ("i, "):rep(100) .. [[ } end -- later
    end]]
  local work, old = trace.define(source), { {} }
  for i = 1, 1e5 do old[1][i] = i end
  for _ = 1, 20 do collectgarbage() end -- Each halves a buffer of the VM's.
  local profile = allocations.of(function()
    old[1] = nil -- Older data that is freed hides no peak.
    collectgarbage() collectgarbage()
    work()
  end, { rate = 1 })
  local spike, later = allocations.marked(trace.file, source, "spike"),
    allocations.marked(trace.file, source, "later")
  local function on(line, event) return allocations.on_line(profile, line, event) end
  near(on(spike, "Peak"), on(spike, "Allocated"), 0.02, "the spike")
  t.equal({ on(later, "Peak"), on(spike, "Live") }, { 0, 0 })
  near(on(later, "Live"), on(later, "Allocated"), 0.02, "what came later")
  t.equal(old, {})
end)

test("recursion from two lines keeps the totals of each event", function()
  local source = [[
    local function tree(depth)
      if depth == 0 then return {} end -- leaves
      local left = tree(depth - 1)
      local right = tree(depth - 1)
      return { left, right }
    end
    return function() Forest = tree(10) end]]
  local profile = trace.warmly(allocations.of, trace.define(source), { rate = 1, depth = 6 })
  local leaves = allocations.marked(trace.file, source, "leaves")
  t.equal(allocations.on_line(profile, leaves, "Live"),
    allocations.on_line(profile, leaves, "Allocated"))
  assert(allocations.on_line(profile, leaves, "Live") >= 1024 * 48)
  t.equal(profile:inclusive("tree", "Live"), profile:own("tree", "Live"))
end)

-- This comes last, as from now on the state is known to use hooks.
test("under the program's own hook, lines are right and a finalizer is no caller's work", function()
  local source = [[
    local keep = { false }
    local function finalize() keep[1] = ("f"):rep(30000) .. tostring {} end -- finalizer
    return function()
      for i = 1, 20 do
        local made = { i } -- table
        keep[1] = made
        if newproxy then
          getmetatable(newproxy(true)).__gc = finalize
        else
          setmetatable({}, { __gc = finalize })
        end
        collectgarbage() -- collects
      end
    end]]
  local work = trace.define(source)
  debug.sethook(function() end, "", 1000)
  local profile = allocations.of(work, { rate = 1 })
  debug.sethook()
  local function on(word)
    return allocations.on_line(profile, allocations.marked(trace.file, source, word), "Allocated")
  end
  local unread = profile:all "(collector)"[1] and profile:own("(collector)", "Allocated") or 0
  near(on "finalizer" + unread, profile.totals.Allocated, 0.05, "the finalizer")
  assert(on "table" >= 20 * 48 and on "table" % 20 == 0 and on "collects" < 30000, profile.body)
end)
