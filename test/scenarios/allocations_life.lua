-- Memory mode from start to end: dumps, pauses, sums, the ends of a script, and harm to the host.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local meter = require "support.meter"
local profiles = require "lib.profile"
local t = require "lib.harness"

local test, near = allocations.test, allocations.near
local MB = 1e6

local serial = 0
-- On Lua 5.5 a long `rep` steps even a stopped collector.
local FILLING = ("x"):rep(MB / 10)

local function megabyte()
  serial = serial + 1
  local list = {}
  for i = 1, 10 do list[i] = ("%09d"):format(serial * 10 + i) .. FILLING end
  return list
end

local function live(...) return (select(2, assert(...))):total "Live" end

-- LuaJIT and older Lua keep the buffer in which they join strings.
local function megabytes(bytes) return math.floor(bytes / MB + 0.4) end

test("each dump has what is reachable then, and an old block is never counted", function()
  local old = megabyte()
  callgrind.start { mode = "memory", file = "out", overwrite = true }
  local kept = { megabyte(), megabyte(), old }
  t.equal(megabytes(live(callgrind.dump())), 2)
  t.equal(megabytes(profiles.read("out").totals.Live), 2)
  kept[1] = nil
  t.equal(megabytes(live(callgrind.dump())), 1)
  kept[1], kept[3] = megabyte(), megabyte()
  t.equal(megabytes(live(callgrind.stop())), 3)
  local profile = profiles.read "out"
  t.equal({ profile.events, profile.desc.Mode, profile.desc.Rate },
    { { "Live", "Allocated", "Peak" }, { "memory" }, { "65536" } })
  t.equal(#kept, 3)
end)

test("a weak reference keeps nothing alive, until the program takes it up again", function()
  local cache = setmetatable({}, { __mode = "v" })
  collectgarbage "stop"
  callgrind.start { mode = "memory", file = false }
  cache[1] = megabyte()
  t.equal(megabytes(live(callgrind.dump())), 0)
  local taken = cache[1]
  t.equal(megabytes(live(callgrind.stop())), 1)
  collectgarbage "restart"
  t.equal(#taken, 10)
end)

test("a pause allocates nothing, and its frees still count", function()
  callgrind.start { mode = "memory", file = false }
  local kept = { megabyte(), megabyte() }
  callgrind.pause()
  kept[1], kept[3] = nil, megabyte()
  collectgarbage() collectgarbage()
  kept[4] = megabyte()
  callgrind.resume()
  t.equal(megabytes(live(callgrind.stop())), 1)
  assert(kept[4])
end)

test("no finalizer runs, and a stopped collector stays so", function()
  local finalized = false
  collectgarbage "stop"
  local function on_gc() finalized = true end
  callgrind.start { mode = "memory", file = false }
  if newproxy then
    getmetatable(newproxy(true)).__gc = on_gc
  else
    setmetatable({}, { __gc = on_gc })
  end
  for _ = 1, 5 do megabyte() end
  t.equal(megabytes(live(callgrind.stop())), 0)
  for _ = 1, 20 do megabyte() end
  t.equal(finalized, false)
  collectgarbage "restart"
end)

test("a host may wrap and unwrap the allocator before or during a recording", function()
  local child = t.script [[
    local callgrind, meter = require "callgrind", require "support.meter"
    local kept = {}
    local function record(action)
      callgrind.start { mode = "memory", file = false, rate = 1 }
      action()
      for _ = 1, 1000 do kept[#kept + 1] = { 1, 2, 3 } end
      return select(2, callgrind.stop()):total()
    end
    assert(record(meter.wrap) > 64000)
    assert(record(os.time) > 64000)
    assert(meter.unwrap())
    assert(record(os.time) > 64000)
    meter.wrap()
    assert(record(os.time) > 64000)
    collectgarbage()
    assert(meter.unwrap())]]
  t.equal({ child.status, child.stderr }, { 0, "" })
end)

test("errno outlasts a sampled allocation", function()
  if not t.luajit then t.skip "needs the FFI" end
  local ffi, kept = require "ffi", {}
  callgrind.measure({ mode = "memory", rate = 1 }, coroutine.wrap(function()
    for i = 1, 500 do
      ffi.errno(7)
      kept[i] = ("x"):rep(i)
      assert(ffi.errno() == 7 and kept[i])
    end
  end))
end)

test("the program's own hook gets its usual events", function()
  local function lines(wrap)
    local seen = {}
    local function work() for i = 1, 300 do seen.last = { i } end end
    local count = 0
    collectgarbage() -- An earlier test's finalizer would use up some of the count.
    wrap(function()
      debug.sethook(function() count = count + 1 seen.garbage = {} end, "lcr", 7)
      work()
      debug.sethook()
    end)
    return { count, seen.last }
  end
  t.equal(lines(function(fn) callgrind.measure({ mode = "memory", rate = 1 }, fn) end),
    lines(function(fn) fn() end))
end)

test("a state that moves to another thread is still followed", function()
  if t.windows then t.skip "is for Linux" end
  local kept
  local profile = allocations.of(function()
    meter.call_on_thread(function() kept = { megabyte(), megabyte() } end)
  end)
  t.equal({ megabytes(profile.totals.Live), profile.desc.Warning, #kept }, { 2, nil, 2 })
  near(profile:inclusive("megabyte", "Live"), profile.totals.Live, 0.1, "megabyte")
end)

local PRELUDE = [[
  local callgrind = require "callgrind"
  local function megabyte(letter)
    local list = {}
    for i = 1, 10 do list[i] = i .. letter:rep(1e5) end
    return list
  end
]]

test("recordings add up, and their blocks are followed in between", function()
  local child = t.script(PRELUDE .. [[
    local function record(fn)
      callgrind.start { mode = "memory", accumulate = true, file = "sum" }
      fn()
      return select(2, callgrind.stop())
    end
    record(function() First = megabyte "a" end)
    Unrecorded = megabyte "b"
    io.write(("%.0f "):format(record(function() Second = megabyte "c" end):total() / 1e6))
    First = nil
    collectgarbage() collectgarbage()
    Unrecorded = { Unrecorded, megabyte "d" }
    callgrind.measure({ mode = "memory" }, megabyte, "e")
    callgrind.measure({ events = { "Allocated" } }, megabyte, "f")
    record(function() megabyte "g" end)]])
  t.equal({ child.status, child.stderr, child.stdout }, { 0, "", "2 " })
  local profile = profiles.read(child.cwd .. "/sum")
  t.equal({ megabytes(profile.totals.Live), profile.desc.Recordings, profile.desc.Warning },
    { 1, { "3" } })
end)

for name, ending in pairs {
  ["its last line"] = "",
  ["a return"] = "return",
  ["os.exit"] = "os.exit(0)",
  ["os.exit that closes the state"] = "os.exit(0, true)",
  ["an error"] = "error 'on purpose'",
  ["a stop in a finalizer"] = [[
    local function stop() callgrind.stop() end
    if newproxy then
      getmetatable(newproxy(true)).__gc = stop
    else
      setmetatable({}, { __gc = stop })
    end
    collectgarbage() collectgarbage()]],
} do
  test("a script's locals are live, and its garbage is not, after " .. name, function()
    local child = t.script(PRELUDE .. [[
      collectgarbage "stop"
      callgrind.start { mode = "memory", file = "out" }
      local first = megabyte "a"
      Global = megabyte "b"
      do local gone = megabyte "c" end
      local last = megabyte "d"
      megabyte "e"
      ]] .. ending)
    local profile = profiles.read(child.cwd .. "/out")
    t.equal(child.status, name == "an error" and 1 or 0, child.stderr)
    t.equal(megabytes(profile.totals.Live), 3)
    t.equal(table.concat(profile.desc.Warning or {}):find "garbage", nil)
  end)
end

test("where the heap cannot be walked, the profile says that Live has garbage", function()
  local child = t.script(PRELUDE .. [[
    if jit and not pcall(callgrind.start, { mode = "memory", file = false }) then os.exit(3) end
    if jit then callgrind.stop() end
    collectgarbage "stop"
    callgrind.start { mode = "memory", file = "out" }
    megabyte "a"
    callgrind.stop()
    assert(select(2, callgrind.heap()):find "layout is unknown")]],
    { env = { LUA_CALLGRIND_PUBLIC_API = "1" } })
  if child.status == 3 then t.skip "LuaJIT needs its private fields for memory mode" end
  t.equal({ child.status, child.stderr, t.list(child.cwd) }, { 0, "", { "out" } })
  local profile = profiles.read(child.cwd .. "/out")
  t.contains(profile.desc.Warning[1], "Live includes garbage")
  assert(profile.totals.Live >= MB)
end)

t.test("a bad option is named", function()
  for message, options in pairs {
    ["'rate' needs mode = \"memory\""] = { rate = 1 },
    ["'rate' must be a whole number of bytes from 1"] = { mode = "memory", rate = 0 },
    ["not '1.5'"] = { mode = "memory", rate = 1.5 },
    ["'interval' needs mode = \"sample\""] = { mode = "memory", interval = 1 },
    ["must be trace, sample or memory, not 'heap'"] = { mode = "heap" },
  } do
    t.contains(t.raises(callgrind.start, options), message)
  end
end)
