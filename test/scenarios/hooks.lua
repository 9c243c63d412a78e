-- The program's own hooks get the events that they get unprofiled, and the recording loses nothing.
-- meddling.lua mixes these at random, and programs/hosts has the hooks that C code sets.
local callgrind = require "callgrind"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

-- These are older than the first recording, as a library's copies would be.
local sethook, gethook = debug.sethook, debug.gethook
local sandbox = { debug = { sethook = sethook }, allowed = { [sethook] = true } }

-- Compiled code would hide events from the hooks that these tests compare.
if t.luajit then
  jit.off()
  jit.flush()
end

local body = trace.define [[
  local function leaf(x)
    return x + math.floor(x) + #("x"):rep(2):gsub(".", function() end)
  end
  local function relay(x) return leaf(x) end
  return function()
    for i = 1, 200 do
      relay(i)
      pcall(error)
    end
  end]]
local body_file = trace.file

local function untraced(fn)
  fn()
end

local function sampled(fn)
  sample.call(fn, { interval = 0.1 })
end

local RECORDERS = {
  stepping = function(fn) return trace.call(fn) end,
  portable = function(fn) return trace.call(fn, { portable = true }) end,
  sampling = sampled,
}

-- Returns a hook, and the list that gets its events from `body`.
local function listener()
  local events = {}
  return function(event, line)
    local info = debug.getinfo(2, "Sl")
    if info.source == "@" .. body_file then
      events[#events + 1] = event .. " " .. tostring(line) .. " " .. info.currentline
    end
  end, events
end

local function expect_exact(profile)
  if profile then
    t.equal(profile.desc.Warning, nil)
    t.equal(profile:lines()[body_file], trace.oracle(body)[body_file])
    t.equal(profile:callers "leaf", { relay = 200 })
  end
end

local HOOKS = { { "l", 0 }, { "c", 0 }, { "r", 0 }, { "crl", 0 }, { "crl", 1 }, { "", 1 },
  { "", 97 }, { "r", 100 }, { "l", 1000 } }

for way, record in pairs(RECORDERS) do
  local function test(name, case)
    t.test(way .. ": " .. name, function()
      if way == "sampling" then sample.need() end
      case()
    end)
  end

  for _, setting in ipairs(HOOKS) do
    local mask, count = setting[1], setting[2]
    test(("a hook on %q with count %d is set and cleared"):format(mask, count), function()
      local function events_under(run)
        local hook, events = listener()
        local profile = run(function()
          sethook(hook, mask, count)
          body()
          t.equal({ gethook() }, { hook, mask, count })
          sethook()
        end)
        return events, profile
      end
      local expected, events, profile = events_under(untraced), events_under(record)
      assert(#expected >= 3, "the hook saw too little")
      t.equal(#events, #expected, "events")
      t.equal(events, expected)
      expect_exact(profile)
    end)

    if count <= 1 then
      test(("an earlier hook on %q with count %d keeps its events"):format(mask, count), function()
        local function events_under(run)
          local hook, events = listener()
          sethook(hook, mask, count)
          local profile = run(body)
          t.equal({ gethook() }, { hook, mask, count }, "the hook afterwards")
          sethook()
          return events, profile
        end
        local expected, events, profile = events_under(untraced), events_under(record)
        t.equal(events, expected)
        expect_exact(profile)
      end)
    end
  end

  test("what debug.gethook gives can be put back", function()
    local none, results = { gethook() }, {}
    local function limited(fn)
      local hook, mask, count = debug.gethook()
      debug.sethook(function() error("too long", 0) end, "", 1000)
      results[#results + 1] = select(2, pcall(fn))
      debug.sethook(hook, mask, count)
    end
    expect_exact(record(function()
      t.equal({ gethook() }, none)
      limited(function() return 42 end)
      limited(function() while true do end end)
      body()
      t.equal({ gethook() }, none)
    end))
    t.equal(results, { 42, "too long" })
  end)

  test("a copy of debug.sethook in a sandbox is the same function, and loses nothing", function()
    expect_exact(record(function()
      sandbox.debug.sethook()
      body()
    end))
    t.equal({ sandbox.debug.sethook, sandbox.allowed[debug.sethook] }, { debug.sethook, true })
  end)

  test("any number of different counts is served", function()
    local fired = 0
    expect_exact(record(function()
      for count = 101, 400 do
        sethook(function() fired = fired + 1 sethook() end, "", count)
        t.equal(select(3, gethook()), count)
        for _ = 1, count do end
      end
      body()
    end))
    t.equal(fired, 300)
  end)

  test("a hook that is set as a sample is due still fires", function()
    local rounds, fired = way == "sampling" and 100000 or 100, 0
    local function hook() fired = fired + 1 sethook() end
    record(function()
      for _ = 1, rounds do
        sethook(hook, "", 20)
        for _ = 1, 30 do end
      end
    end)
    t.equal(fired, rounds)
  end)

  test("asking for another coroutine's hook is one call", function()
    local co = coroutine.create(body)
    local function calls_under(run)
      local calls = 0
      run(function()
        sethook(co, function() end, "l")
        sethook(function() calls = calls + 1 end, "c")
        gethook(co)
        sethook()
        sethook(co) -- Lua 5.1 would report its hook for the next coroutine at that address.
      end)
      return calls
    end
    t.equal(calls_under(record), calls_under(untraced))
  end)

  test("a bad call of debug.sethook is the usual error, and changes nothing", function()
    local function message() return t.raises(function() debug.sethook(1, "l") end) end
    local expected, actual = message(), nil
    expect_exact(record(function() actual = message() body() end))
    t.equal(actual, expected)
  end)

  test("an older coroutine's own hook keeps its events and is put back", function()
    local hook, events = listener()
    local co = coroutine.create(function()
      while true do coroutine.yield(body()) end
    end)
    local function events_under(run)
      local before = #events
      run(function() assert(coroutine.resume(co)) end)
      return #events - before
    end
    sethook(co, hook, "l")
    local expected = events_under(untraced)
    assert(expected >= 200, "the hook saw too little")
    t.equal(events_under(record), expected, "while recorded")
    t.equal({ gethook(co) }, { hook, "l", 0 })
    t.equal(events_under(untraced), expected, "afterwards")
    sethook(co)
  end)

  test("no hook is left behind", function()
    local co
    record(function()
      co = coroutine.create(function() while true do coroutine.yield() end end)
      coroutine.resume(co)
    end)
    t.equal({ (gethook()), (gethook(co)) }, {})
    coroutine.resume(co)
    t.equal({ (gethook()), (gethook(co)) }, {})
  end)
end

for _, mode in ipairs { "trace", "sample" } do
  t.test(mode .. ": a count runs on through a start and a stop in every frame", function()
    if mode == "sample" then sample.need() end
    local function events_with(start, stop)
      local options, events = { mode = mode, file = mode, accumulate = true }, 0
      sethook(function() events = events + 1 end, "", 50000)
      for _ = 1, 100 do
        start(options)
        body()
        stop()
      end
      sethook()
      return events
    end
    local expected = events_with(os.clock, os.clock)
    assert(expected >= 5, "the hook saw too little")
    t.equal(events_with(callgrind.start, callgrind.stop), expected)
  end)
end

t.test("a hook's error leaves the frames that it ends", function()
  local function spin() for _ = 1, 100000 do end end
  local function after() end
  local function interrupted()
    sethook(function() sethook() error("too slow", 0) end, "", 1000)
    t.equal({ pcall(spin) }, { false, "too slow" })
    after()
  end
  local profile = trace.call(interrupted)
  t.equal(profile:calls("pcall", "spin"), 1)
  t.equal(profile:callers "after", { interrupted = 1 })
end)

-- A wrong order of two cores' writes loses one hook in tens of thousands.
local TIME_OUTS, SECONDS = 500, 20
if os.getenv "LCG_FULL_SIZE" then TIME_OUTS, SECONDS = 200000, 240 end

for _, mode in ipairs { "trace", "sample" } do
  for _, how in ipairs { "alarm", "thread" } do
    t.test(("%s: a hook that a host's %s sets is never lost"):format(mode, how), function()
      sample.need()
      -- LuaJIT's own callback races with another thread, as any hook of the program's does.
      if t.luajit and how == "thread" and mode == "sample" then t.skip "LuaJIT has a race here" end
      local child = t.script(([[
        local host = require "support.host"
        if jit then jit.off() end
        local function leaf() end
        require("callgrind").start { mode = %q, interval = %s, file = false }
        for round = 1, %d do
          if round %% 2 == 0 and %s then debug.sethook(function() end, "", 1000) end
          assert(host.guard(%q, function() while true do leaf() end end):find "timed out")
        end
        os.exit(0)]]):format(mode, mode == "sample" and "0.1" or "nil", TIME_OUTS,
        tostring(how == "alarm"), how), { setup = "ulimit -t " .. SECONDS })
      t.equal({ child.status, child.stderr }, { 0, "" })
    end)
  end
end

-- Setting a line hook rewrites LuaJIT's dispatch table, so many ticks land in that rewrite.
t.test("a tick amid a change of hooks costs the next hook no event", function()
  sample.need()
  local returns = 0
  local function count() returns = returns + 1 end
  local function leaf() end
  local function returns_under_new_hook()
    sethook(leaf, "l")
    sethook(count, "r")
    returns = 0
    leaf()
    leaf()
    return returns
  end
  local expected, wrong = returns_under_new_hook(), 0
  sethook()
  callgrind.start { mode = "sample", interval = 0.1, file = false }
  for _ = 1, 100000 do
    if returns_under_new_hook() ~= expected then wrong = wrong + 1 end
  end
  sethook()
  callgrind.stop()
  t.equal({ expected, wrong }, { 2, 0 })
end)

-- Two ticks in a row must land just after the hook is set, which takes thousands of ticks.
t.test("a tick amid the setting of a count hook does not make it due", function()
  sample.need()
  local child = t.script [[
    if jit then jit.off() end
    local function too_long() error "too long" end
    require("callgrind").start { mode = "sample", interval = 0.1, file = false }
    for _ = 1, 500000 do debug.sethook(too_long, "", 1000) end
    os.exit(0)]]
  t.equal({ child.status, child.stderr }, { 0, "" })
end)

-- Calls cost more under the standing hook. So their share lies between the true one, by the clock,
-- and that of the same recording without the program's hook.
for name, prepare in pairs {
  ["a count hook"] = function() sethook(function() end, "", 1000000) end,
  ["a hook that has been cleared"] = function() sethook(function() end, "", 1000000) sethook() end,
} do
  sample.test_once(name .. " moves no samples to the functions that make calls", function()
    local function leaf() end
    local function calls() for _ = 1, 20000 do leaf() end end
    local function loops() local x = 0 for i = 1, 60000 do x = (x + i) % 7 end end
    local function share_after(setup)
      local stacks = sample.call(function()
        setup()
        for _ = 1, 150 do calls() loops() end
        sethook()
      end, { interval = 0.1 })
      return stacks:count "calls" / stacks.total
    end
    local began, in_calls = os.clock(), 0
    for _ = 1, 150 do
      local before = os.clock()
      calls()
      in_calls = in_calls + os.clock() - before
      loops()
    end
    local least = in_calls / (os.clock() - began)
    local most, actual = share_after(os.clock), share_after(prepare)
    t.by_chance(actual > least - 0.15 and actual < most + 0.15,
      ("%.2f, not from %.2f to %.2f"):format(actual, least, most))
  end)
end

for _, count in ipairs { 1000, 100000000 } do
  sample.test_once("a count hook of " .. count .. " moves no sample", function()
    local heavy, light = sample.blind_spin(0.03), sample.blind_spin(0.01)
    local host, spent = require "support.host", { 0, 0 }
    local function first() heavy() end
    local function second() light() end
    local stacks = sample.call(function()
      sethook(function() end, "", count)
      for _ = 1, 6 do
        local began = host.cpu()
        first()
        local between = host.cpu()
        second()
        spent = { spent[1] + between - began, spent[2] + host.cpu() - between }
      end
      sethook()
    end, { interval = 0.5 })
    stacks:expect("first", 100 * spent[1] / (spent[1] + spent[2]))
    stacks:expect("second", 100 * spent[2] / (spent[1] + spent[2]))
  end)
end
