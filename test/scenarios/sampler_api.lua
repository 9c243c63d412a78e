-- The sampler has the tracer's life cycle.
local callgrind = require "callgrind"
local host = require "support.host"
local profiles = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"

local function wanted(seconds) sample.spin(seconds) end
local function unwanted(seconds) sample.spin(seconds) host.burn(seconds) end

sample.test_once("can_sample says yes, also during a recording", function()
  t.equal({ callgrind.can_sample() }, { true })
  sample.start()
  t.equal({ callgrind.can_sample() }, { true })
end)

sample.test("a pause leaves out its samples and its CPU time", function()
  local began = host.cpu()
  sample.start { file = "paused.%n" }
  wanted(0.1)
  callgrind.pause()
  unwanted(0.05)
  callgrind.resume()
  wanted(0.1)
  local path, profile = callgrind.stop()
  local unpaused = host.cpu() - began - 0.1
  sample.parse(profile:format "folded"):expect("wanted", 100)
  sample.expect_time(profile:total(), 0.2)
  if t.windows then return end -- where the work is measured by the wall clock
  local seconds = profiles.read(path).desc["CPU microseconds"][1] / 1e6
  assert(seconds >= 0.2 and seconds <= unpaused, "the CPU time is " .. seconds)
end)

sample.test("dump writes what there is, and the folded file is complete at stop", function()
  sample.start { file = "dumped.%n.folded" }
  wanted(0.1)
  local path = callgrind.dump()
  sample.expect_time(sample.parse(t.read(path)).total, 0.1)
  wanted(0.1)
  t.equal(callgrind.stop(), path)
  sample.expect_time(sample.parse(t.read(path)).total, 0.2)
end)

local sums = 0

sample.test("frames add up, without what lies between them", function()
  sums = sums + 1
  local used, profile, spin = 0, nil, sample.blind_spin(0.01)
  local function frame() spin() end
  for _ = 1, 40 do
    sample.start { file = "sum" .. sums, accumulate = true }
    local began = host.cpu()
    frame()
    used = used + host.cpu() - began
    profile = select(2, callgrind.stop())
    unwanted(0.001)
  end
  local stacks = sample.parse(profile:format "folded")
  t.equal(stacks:count "unwanted", 0)
  stacks:expect("frame", 100)
  sample.expect_time(stacks.total, used)
  t.contains(t.raises(sample.start, { file = "sum" .. sums, accumulate = true, interval = 5 }),
    "the option 'interval' cannot change")
  t.contains(t.raises(callgrind.start, { file = "sum" .. sums, accumulate = true }),
    "the option 'mode' cannot change")
end)

sample.test("a long interval gives fewer samples", function()
  sample.expect_time(sample.call(function() wanted(0.3) end, { interval = 20 }).total, 0.3, 20)
end)

sample.test("a run without samples writes a valid file and says why", function()
  local child = t.script [[
    local callgrind = require "callgrind"
    callgrind.start { mode = "sample", file = "empty", interval = 60000 }
    require("support").sleep(2e7)
    assert(callgrind.stop())]]
  t.equal(child.status, 0)
  local cause = t.windows and "too short" or "CPU time"
  t.matches(child.stderr, "^[^\n]*no samples[^\n]*" .. cause .. "[^\n]*\n$")
  local profile = profiles.parse(t.read(child.cwd .. "/empty"))
  t.equal(profile.totals, { Samples = 0 })
  t.contains(profile.desc.Warning[1], "no samples")
end)

sample.test("samples leave no garbage", function()
  sample.start { interval = 0.5, lines = true }
  local function heap_growth(seconds)
    local before = collectgarbage "count"
    wanted(seconds)
    return (collectgarbage "count" - before) * 1024
  end
  -- LuaJIT's traces are on the Lua heap too. With the compiler off, old ones still get new
  -- side traces and stitches.
  if t.luajit then jit.off() jit.flush() end
  collectgarbage "stop"
  heap_growth(0.05)
  local growth = heap_growth(0.2)
  collectgarbage "restart"
  if t.luajit then jit.on() end
  local total = sample.stop().total
  t.equal(growth + 0.0, 0.0, "bytes")
  t.by_chance(total > 100, total .. " samples")
end)

sample.test("the tracer counts the same after a sampling", function()
  local function work() for _ = 1, 100 do math.abs(1) end end
  local old = coroutine.wrap(function() while true do work() coroutine.yield() end end)
  old()
  local before = callgrind.measure(old):total()
  sample.call(function() old() wanted(0.02) end)
  t.equal(callgrind.measure(old):total(), before)
end)

t.test("a bad option is named, and starts nothing", function()
  for _, case in ipairs {
    { "'interval' needs mode = \"sample\"", { interval = 1 } },
    { "'lines' needs mode = \"sample\"", { lines = true } },
    { "'capture' needs mode = \"sample\"", { capture = {} } },
    { "'format' needs mode = \"sample\"", { format = "samples" } },
    { "'events' needs mode = \"trace\"", { mode = "sample", events = { "Allocated" } } },
    { "'portable' needs mode = \"trace\"", { mode = "sample", portable = true } },
    { "'interval' must be", { mode = "sample", interval = 0 } },
    { "'interval' must be", { mode = "sample", interval = 0 / 0 } },
    { "'interval' must be", { mode = "sample", interval = math.huge } },
    { "'depth' must be", { mode = "sample", depth = 0 } },
    { "'depth' must be", { mode = "sample", depth = 1.5 } },
    { "'capture' must be", { mode = "sample", capture = { wanted } } },
    { "'capture' must be", { mode = "sample", capture = { [wanted] = "text" } } },
    { "'capture' must be", { mode = "sample", capture = { [print] = tostring } } },
  } do
    t.contains(t.raises(callgrind.start, case[2]), case[1])
    t.equal(callgrind.running(), false)
  end
end)
