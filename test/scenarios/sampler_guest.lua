-- The sampler disturbs neither the host's threads, waits and children, nor its other tools.
local callgrind = require "callgrind"
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"

local function work() sample.spin(0.15) end

local function expect_work(stacks)
  stacks:expect("work", 100)
  sample.expect_time(stacks.total, 0.15)
end

sample.test("another thread's time is not counted", function()
  host.beside_busy_thread(false, function() expect_work(sample.call(work)) end)
end)

sample.test("no sleep or poll is interrupted, even beside a thread that blocks SIGPROF", function()
  host.beside_busy_thread(true, function()
    local interrupted = 0
    local stacks = sample.call(function()
      for _ = 1, 150 do
        host.burn(0.0005)
        interrupted = interrupted + host.wait_briefly()
      end
      work()
    end, { interval = 0.1 })
    t.equal(interrupted, 0)
    assert(stacks.total > 0)
  end)
end)

sample.test("a host that blocks SIGPROF is sampled, and finds it blocked again", function()
  host.block(true)
  local stacks = sample.call(work)
  t.equal(host.block(false), true)
  expect_work(stacks)
  t.equal({ host.handler() }, { "default", 0 })
end)

sample.test("popen, read and execute work, and the children are not signalled", function()
  local count = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo $i"
  local stacks = sample.call(function()
    local pipe = assert(io.popen("sleep 0.05; " .. count))
    work()
    t.equal(pipe:read "*a", "20000\n")
    pipe:close()
    t.equal(t.run(count).stdout, "20000\n")
  end)
  sample.expect_time(stacks:count "work", 0.15)
  t.by_chance(stacks.total < 1.5 * stacks:count "work", stacks.text)
end)

-- Runs source in a process of its own, which must end well. Returns that process.
local function script(source, env)
  local child = t.script([[
    local callgrind, host = require "callgrind", require "support.host"
    local sample, t = require "lib.sample", require "lib.harness"
    function work() sample.spin(0.15) end
  ]] .. source, { env = env })
  t.equal({ child.status, child.stderr }, { 0, "" })
  return child
end

local function read(child, name)
  return sample.parse(t.read(child.cwd .. "/" .. name))
end

local function on_shared_core(source)
  t.need "taskset"
  script([[
    local core = t.read "/proc/self/status":match "Cpus_allowed_list:%s*(%d+)"
    os.execute("taskset -pc " .. core .. " $PPID >/dev/null")
    host.beside_busy_thread(false, function() ]] .. source .. " end)")
end

sample.test("no time is lost on a shared core", function()
  on_shared_core "sample.expect_time(sample.call(work).total, 0.15)"
end)

-- Such a program can dodge any number of the kernel's ticks.
sample.test("watching the clock on a shared core gives a warning just if time is lost", function()
  on_shared_core [[
    local began = host.cpu()
    local stacks, profile = sample.call(function()
      local deadline = host.cpu() + 0.2
      repeat for _ = 1, 1e5 do end until host.cpu() > deadline
    end)
    local used, text = host.cpu() - began, profile:format "callgrind"
    local microseconds = tonumber(text:match "CPU microseconds: (%d+)")
    assert(microseconds >= 2e5 and microseconds <= used * 1e6, text)
    local due = math.floor(microseconds / 2000)
    -- The sampler's own time is due no samples, and the file does not give it. Allow it 4%.
    local has_warning = text:find "Warning: [^\n]*ticks were missed" ~= nil
    assert(not has_warning or stacks.total < 0.75 * due, text)
    t.by_chance(has_warning or stacks.total >= 0.72 * due, "no warning in\n" .. text)
    t.by_chance(stacks.total <= 1.25 * due, "too many samples in\n" .. text)]]
end)

sample.test("time that is lost when a host blocks SIGPROF midway gives a warning", function()
  local stacks, profile = sample.call(function() work() host.block(true) work() end)
  host.block(false)
  t.contains(profile:format "callgrind", "Warning: the samples stand for under three quarters")
  sample.expect_time(stacks.total, 0.15)
end)

sample.test_once("time is not lost when the fine timer falls silent", function()
  sample.start()
  if host.silence_perf_events() == 0 then t.skip "needs perf_event_open" end
  work()
  expect_work(sample.stop())
end)

sample.test("a forked child is sampled on and may sample anew, and the parent loses nothing",
  function()
  local child = script [[
    sample.start()
    sample.spin(0.01)
    local status = host.fork()
    if not status then
      work()
      sample.expect_time(sample.stop().total, 0.15)
      sample.call(work, { file = "child.folded" })
      os.exit(0)
    end
    t.equal(status, 0)
    work()
    sample.expect_time(sample.stop():count "work", 0.15)]]
  expect_work(read(child, "child.folded"))
end)

sample.test("the host's handler gets its own signals only, and its timer runs on", function()
  script [[
    host.handle(0)
    sample.call(function() sample.spin(0.03) host.raise() end)
    t.equal(host.signals(), 1)
    host.handle(0.01)
    sample.expect_time(sample.call(work).total, 0.15)
    local during = host.signals()
    assert(during > 0 and during <= 30, during .. " signals of a 10 ms timer in 150 ms")
    t.by_chance(during >= 5, "only " .. during .. " signals of a 10 ms timer in 150 ms")
    t.equal({ host.handler() }, { "host", 10000 })
    work()
    local after = host.signals()
    assert(after > 0, "the timer has stopped")
    t.by_chance(after >= 5, "only " .. after .. " signals after the recording")
    host.handle(0) -- Lua is about to unload the handler]]
end)

sample.test("a handler set during a recording stays, and the profile has a warning", function()
  script [[
    local _, profile = sample.call(function() sample.spin(0.02) host.handle(0) end)
    t.equal({ host.handler() }, { "host", 0 })
    t.contains(profile:format "callgrind", "Warning: another tool took the profiling signal")]]
end)

sample.test("an earlier debug hook gets just its own events, and comes back", function()
  if t.luajit then jit.off(sample.spin) end -- Compiled code calls no hook.
  for _, setting in ipairs { { "l", 0 }, { "cr", 0 }, { "", 1000 } } do
    local events, unasked = 0, nil
    local function hook(event)
      events = events + 1
      if (event == "count") ~= (setting[2] > 0) then unasked = event end
    end
    debug.sethook(hook, setting[1], setting[2])
    sample.start()
    events = 0
    sample.spin(0.05)
    local during = events
    local stacks = sample.stop()
    t.equal({ debug.gethook() }, { hook, setting[1], setting[2] })
    debug.sethook()
    t.equal(unasked, nil)
    assert(during > 0, "the hook was not called")
    assert(stacks.total > 0, "no samples beside the hook '" .. setting[1] .. "'")
  end
end)

sample.test("a second Lua state on the same thread has a profile of its own", function()
  if t.windows then t.skip "LuaJIT's own timer serves one state" end
  sample.start()
  work()
  local inner = host.in_new_state [[
    local sample = require "lib.sample"
    function other() sample.spin(0.1) end
    return sample.call(other).text]]
  work()
  local outer = sample.stop()
  sample.parse(inner):expect("other", 100)
  sample.expect_time(sample.parse(inner).total, 0.1)
  sample.expect_time(outer:count "work", 0.3)
  t.equal(outer:count "other", 0)
  t.by_chance(outer:count "support.host.in_new_state" >= 40, outer.text)
end)

sample.test("states on four threads are sampled at once, each by its own time", function()
  if t.windows then t.skip "LuaJIT's own timer serves one state" end
  local texts = { host.in_threads [[
    local sample = require "lib.sample"
    local seconds = 0.05 + 0.05 * ...
    assert((loadstring or load)("function own" .. ... .. "(spin, seconds) spin(seconds) end"))()
    local own = _G["own" .. ...]
    return sample.call(function() own(sample.spin, seconds) end).text]] }
  for number = 1, 4 do
    local stacks = sample.parse(texts[number])
    stacks:expect("own" .. number, 100)
    sample.expect_time(stacks.total, 0.05 + 0.05 * number)
  end
end)

sample.test_once("under a seccomp filter, C functions still have their names", function()
  script [[
    if not host.forbid_unusual_calls() then return end
    sample.call(function() coroutine.wrap(function() host.burn(0.1) end)() end)
      :expect("support.host.burn", 100)]]
end)

sample.test_once("no hook stands between the ticks", function()
  script [[
    local hooked = 0
    sample.call(function()
      for _ = 1, 1e6 do hooked = hooked + (host.hook_mask() == 0 and 0 or 1) end
    end)
    assert(hooked < 1e4, hooked .. " calls were hooked")]]
end)

sample.test("lua_close writes the profile, and gives back the handler and timer", function()
  local child = script [=[
    host.handle(0.01)
    t.equal(host.in_new_state [[
      local sample = require "lib.sample"
      function work() sample.spin(0.15) end
      sample.start { file = "closed.folded" }
      work()
      return "done"]], "done")
    t.equal({ host.handler() }, { "host", 10000 })
    sample.expect_time(sample.call(work).total, 0.15)
    host.handle(0)]=]
  expect_work(read(child, "closed.folded"))
end)

sample.test("os.exit in a coroutine writes the profile", function()
  expect_work(read(script [[
    sample.start { file = "exit.folded" }
    coroutine.wrap(function() work() os.exit(0) end)()]], "exit.folded"))
end)

sample.test("slow finalizers at the script's end are sampled, and meet no stray tick", function()
  local stacks = read(script [[
    local function finalize() host.burn(0.05) end
    kept = newproxy and newproxy(true) or setmetatable({}, { __gc = finalize })
    getmetatable(kept).__gc = finalize
    sample.start { file = "end.folded" }
    work()]], "end.folded")
  sample.expect_time(stacks:count "work", 0.15)
  if not t.windows then sample.expect_time(stacks:count "finalize;support.host.burn", 0.05) end
end)

sample.test_once("a descriptor that the host has closed and used again is left alone", function()
  script [[
    sample.start { interval = 0.5 }
    host.close_descriptors()
    local logs = {}
    for i = 1, 8 do logs[i] = assert(io.open("log" .. i, "w")) end
    work()
    if not host.fork() then os.exit(logs[1]:write "child\n" and logs[1]:close() and 0 or 1) end
    sample.expect_time(sample.stop():count "work", 0.15, 0.5)
    for _, log in ipairs(logs) do assert(log:write "entry\n" and log:close()) end
    t.equal(t.read "log1", "child\nentry\n")]]
end)

sample.test_once("every handler runs on the signal stack", function()
  for _, env in ipairs { {}, { LUA_CALLGRIND_PUBLIC_API = "1" } } do
    script([[
      for _, name in ipairs { "TERM", "HUP", "PIPE" } do host.set_action(name, "default") end
      sample.start { file = "out" }
      for _, name in ipairs { "PROF", "INT", "TERM", "HUP", "PIPE" } do
        t.equal({ host.action(name) }, { "other", true }, name)
      end
      work()]], env)
  end
end)

if t.luajit then
  sample.test("a program that keeps the compiler busy with pairs loops comes to its end", function()
    for _, interval in ipairs { 2, 0.1, 0.1 } do
      local child = t.script(([[
        local source = "local t, s = ..., 0 "
          .. "for _ = 1, 40 do for _, v in pairs(t) do s = s + v end end return s"
        require("lib.sample").start { interval = %s }
        for _ = 1, 5000 do assert(loadstring(source) { 1, 2, 3, 4, 5, 6, a = 7 } == 1120) end
      ]]):format(interval), { setup = "ulimit -t 30" })
      t.equal({ child.status, child.stderr }, { 0, "" })
    end
  end)

  -- This is how systems other than Linux are sampled.
  sample.test_once("LuaJIT's own timer is weighted by the clock, and may be blocked", function()
    local child = script([[
      sample.start { file = "own.folded" }
      work()
      callgrind.pause() sample.spin(0.1) callgrind.resume()
      callgrind.stop()
      host.block(true)
      sample.call(work)
      host.block(false)]], { LUA_CALLGRIND_PUBLIC_API = "1" })
    expect_work(read(child, "own.folded"))
  end)

  sample.test_once("a tick of LuaJIT's own timer weighs nothing in a forked child", function()
    script([[
      sample.start()
      sample.spin(0.02)
      local status = host.fork(0.02)
      if not status then os.exit(sample.stop().total < 100 and 0 or 1) end
      t.equal(status, 0)]], { LUA_CALLGRIND_PUBLIC_API = "1" })
  end)

  sample.test_once("LuaJIT's own timer serves one state, and tells the second", function()
    script([[
      local reason = "another Lua state of this process is being sampled"
      local ask = 'local can, why = require("callgrind").can_sample() return tostring(can or why)'
      sample.start()
      t.equal(host.in_new_state(ask), reason)
      t.contains(host.in_new_state 'require("callgrind").start { mode = "sample", file = false }',
        "callgrind cannot start: " .. reason)
      work()
      sample.expect_time(sample.stop():count "work", 0.15)
      t.equal(host.in_new_state(ask), "true")]], { LUA_CALLGRIND_PUBLIC_API = "1" })
  end)

  sample.test_once("ticks that a finalizer keeps from LuaJIT's timer are owned up to", function()
    if t.windows then t.skip "samples follow the wall clock" end
    script([[
      for _ = 1, 10 do -- until no tick comes between the finalizer and the stop
        local _, profile = sample.call(function()
          getmetatable(newproxy(true)).__gc = function() host.burn(0.11) end
          collectgarbage()
        end)
        if profile:total() == 0 then return t.contains(profile:format "callgrind", "held back") end
      end
      error "no ticks were held back"]], { LUA_CALLGRIND_PUBLIC_API = "1" })
  end)

  -- To tell a handler of an abort, an older LuaJIT needs a Lua frame.
  sample.test_once("a trace may abort where a coroutine has only C on its stack", function()
    script [[
      local function body(n) return ("%q"):format(n, n), n end
      local function outermost(n) return string.rep("x", n % 3, false or nil) end
      local function unpacks(list) return unpack(list, "1") end
      sample.start()
      for n = 1, 20000 do
        coroutine.wrap(body)(n)
        coroutine.wrap(outermost)(n)
        coroutine.resume(coroutine.create(unpacks), { n })
        local fresh = loadstring "for _ = 1, 57 do end return tostring(...)"
        coroutine.resume(coroutine.create(fresh), n)
        coroutine.wrap(function() for i = 1, 70 do if i == 58 then return type(i) end end end)()
      end
      sample.stop()]]
  end)

  sample.test("a running jit.profile is a clear refusal, and is left running", function()
    local profiler, seen = require "jit.profile", 0
    profiler.start("li1", function(_, samples) seen = seen + samples end)
    local can, reason = callgrind.can_sample()
    local started, problem = pcall(sample.start)
    seen = 0
    sample.spin(0.05)
    profiler.stop()
    t.equal({ can, started }, { false, false })
    t.contains(reason, "in use by another sampler")
    t.contains(problem, "callgrind cannot start: " .. reason)
    assert(seen > 0, "jit.profile got no more samples")
    expect_work(sample.call(work))
  end)
end
