-- With the wall clock, waiting counts under the call that waits, and is set apart.
local callgrind = require "callgrind"
local host = require "support.host"
local profiles = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local test = sample.test_once

-- The source gets `host` on line 1, and returns a part that waits. It takes turns with one that
-- computes. Time in which the thread only lacked a core counts for neither.
local function expect_wait(name, frames, source)
  test(name, function()
    local waits = trace.define("local host = ... " .. source, host)
    local computes, waited, used = sample.blind_spin(0.01), 0, host.cpu()
    local stacks, profile = sample.call(function()
      while waited < 0.4 do waited = waited + waits() computes() end
    end, { clock = "wall", lines = true, interval = 1 })
    used = host.cpu() - used
    local wanted = frames:gsub("@", "at " .. trace.file .. ":")
    stacks:expect(wanted, 100 * waited / (waited + used))
    sample.expect_time(stacks.total, waited + used, 1)
    local apart = sample.parse(profile:format("folded", { event = "Waiting" }))
    apart:expect(wanted, 100)
    sample.expect_time(apart.total, waited, 1)
  end)
end

expect_wait("a long wait", "receive @2;support.host.sleep", [[
  function receive()
    assert(not host.sleep(0.2), "the wait was cut short")
    return 0.2
  end
  return receive]])

expect_wait("many short ones", "poll @3;support.host.sleep", [[
  function poll()
    for _ = 1, 10 do
      assert(not host.sleep(0.003), "the wait was cut short")
    end
    return 0.03
  end
  return poll]])

expect_wait("one in a coroutine that never computes", "idle @1;support.host.sleep", [[
  local function idle() return host.sleep(0.05) end
  return coroutine.wrap(function() while true do idle() coroutine.yield(0.05) end end)]])

expect_wait("a read from a pipe", "slurp @3;file:read", [[
  function slurp()
    local pipe = assert(io.popen "sleep 0.2")
    pipe:read "*a"
    pipe:close()
    return 0.2
  end
  return slurp]])

if t.luajit then
  expect_wait("one through the FFI, in compiled code", "nap @4;usleep", [[
    local ffi = require "ffi" ffi.cdef "int usleep(unsigned);"
    function nap()
      for i = 1, 1000 do
        if i > 900 or i == 0 then assert(ffi.C.usleep(2000) == 0) end
      end
      return 0.205
    end
    return nap]])
end

test("the file and the report set waiting apart", function()
  local _, profile = sample.call(function() host.sleep(0.3) sample.spin(0.1) end,
    { clock = "wall", file = "wall.out" })
  local p = profiles.read "wall.out"
  t.equal(p.events, { "Samples", "Waiting" })
  t.equal(p.desc.Clock, { "wall time, so waiting counts too" })
  t.equal(tonumber(p.desc["Samples of waiting"][1]), p.totals.Waiting)
  sample.expect_time(p.totals.Waiting, 0.3)
  local report = profile:report()
  t.matches(report, "VM states: [^\n]*waiting %d")
  t.matches(report, "Waiting +Function[^\n]*\n[^\n]* %d%d+%.%d%%  support%.host%.sleep")
  assert(not report:find "Hint", report)
end)

test("a CPU profile of a program that mostly waits names the option", function()
  local _, waiting = sample.call(function() host.sleep(0.3) sample.spin(0.05) end)
  t.matches(waiting:report(), 'Hint: The CPU time is only %d+%.%d%% of [^\n]*clock = "wall"')
  local _, busy = sample.call(function() sample.spin(0.05) end)
  t.by_chance(not busy:report():find "Hint: The CPU", busy:report())
end)

test("a wait in a pause does not count", function()
  sample.start { clock = "wall" }
  host.sleep(0.1)
  callgrind.pause()
  host.sleep(0.2)
  callgrind.resume()
  sample.expect_time(sample.stop().total, 0.1)
end)

test("a forked child can stop, and the host's descriptors are left alone", function()
  -- In the child, the leak checker would complain of the thread that the fork left behind.
  local child = t.script([[
    local host, sample, t = require "support.host", require "lib.sample", require "lib.harness"
    sample.start { clock = "wall" }
    host.close_descriptors()
    local log = assert(io.open("log", "w"))
    if not host.fork() then sample.stop() os.exit(0) end
    host.sleep(0.2)
    sample.expect_time(sample.stop():count "support.host.sleep", 0.2)
    assert(log:write "entry" and log:close())
    t.equal(t.read "log", "entry")]], { env = { ASAN_OPTIONS = "detect_leaks=0" } })
  t.equal({ child.status, child.stderr }, { 0, "" })
end)

test("a program that is ended in its wait has that wait in its file", function()
  local child = t.script [[
    local host = require "support.host"
    require("lib.sample").start { clock = "wall", file = "ended.folded" }
    io.popen "sleep 0.4; kill $PPID"
    function serve() host.idle() end
    serve()]]
  t.equal(child.status, 143)
  sample.parse(t.read(child.cwd .. "/ended.folded")):expect("serve;support.host.idle", 100)
end)

if t.version >= "5.4" then
  t.test("a hook that a trace with events has left on a coroutine is harmless here", function()
    local result = t.script [[
      local callgrind, closed = require "callgrind", 0
      local function close() for _ = 1, 1000 do closed = closed + #tostring(1) end end
      local thread = coroutine.create(function()
        local _ <close> = setmetatable({}, { __close = close })
        coroutine.yield()
      end)
      callgrind.start { events = { "Allocated" }, file = false }
      coroutine.resume(thread)
      callgrind.stop()
      callgrind.start { mode = "sample", clock = "wall", file = false }
      tostring(1)
      coroutine.close(thread)
      print(closed, (callgrind.stop()))]]
    t.equal({ result.status, result.stdout, result.stderr }, { 0, "1000\ttrue\n", "" })
  end)
end
