-- Many recordings in one profile and one file; dump and last.
local callgrind = require "callgrind"
local profiles = require "lib.profile"
local support = require "support"
local t = require "lib.harness"
local trace = require "lib.trace"

local work = trace.define [[
  function work() local n = 0 for i = 1, 20 do n = n + i end end
  return work]]
local WORK = trace.instructions(work)

local function frame(options)
  options.accumulate = true
  callgrind.start(options)
  work()
  return callgrind.stop()
end

local function holds_frames(profile, count)
  t.equal(profile.desc.Recordings, { tostring(count) })
  t.equal({ profile:calls("frame", "work") }, { count, count * WORK })
end

local function parsed(profile)
  return profiles.parse(profile:format "callgrind"):check()
end

t.test("there is no last profile before the first recording", function()
  t.equal(callgrind.last(), nil)
end)

t.test("frames add up in one live profile, under a name settled at the first", function()
  local folder = t.folder()
  local path, live = frame { file = folder .. "/draw.%n" }
  t.equal(path, folder .. "/draw.000001")
  holds_frames(profiles.read(path), 1)
  for _ = 2, 50 do
    local later_path, later = frame { file = folder .. "/draw.%n" }
    t.equal({ later_path, rawequal(later, live) }, { path, true })
    work()
  end
  holds_frames(parsed(live), 50)
  t.equal({ t.list(folder), rawequal(callgrind.last(), live) }, { { "draw.000001" }, true })
end)

t.test("each file has its own sum, and a plain recording joins none", function()
  for _ = 1, 3 do
    frame { file = "update" }
    frame { file = "draw" }
    frame { file = false }
    trace.call(work)
    frame { file = "draw" }
  end
  holds_frames(parsed(select(2, frame { file = "update" })), 4)
  holds_frames(parsed(select(2, frame { file = "draw" })), 7)
  local path, unwritten = frame { file = false }
  t.equal(path, true)
  holds_frames(parsed(unwritten), 4)
end)

t.test("the file is refreshed after a second", function()
  frame { file = "refreshed" }
  frame { file = "refreshed" }
  support.sleep(1.1e9)
  holds_frames(profiles.read((frame { file = "refreshed" })), 3)
end)

t.test("dump writes the one file, and the recording goes on", function()
  for _, accumulate in ipairs { false, true } do
    local folder = t.folder()
    callgrind.start { file = folder .. "/out", accumulate = accumulate }
    for count = 1, 3 do
      work()
      local path, profile = callgrind.dump()
      t.equal({ path, callgrind.running() }, { folder .. "/out", true })
      callgrind.pause()
      t.equal({ profiles.read(path):own "work", parsed(profile):own "work" },
        { count * WORK, count * WORK })
      callgrind.resume()
    end
    t.equal({ (callgrind.stop()), t.list(folder) }, { folder .. "/out", { "out" } })
  end
  t.equal(t.raises(callgrind.dump), "callgrind cannot dump as it has not started.")
end)

t.test("a dump deep in the stack changes no count", function()
  local outer = trace.define [[
    local function inner(fn) for _ = 1, 3 do fn() end end
    function outer(fn) inner(fn) pcall(inner, fn) end
    return outer]]
  local plain = trace.call(function() outer(callgrind.running) end)
  local dumped = trace.call(function() outer(callgrind.dump) end)
  t.equal(dumped:lines()[trace.file], plain:lines()[trace.file])
  t.equal(dumped:inclusive "outer", plain:inclusive "outer")
  t.equal(dumped:callers "inner", plain:callers "inner")
end)

t.test("changing what is recorded is an error, and spoils nothing", function()
  frame { file = "fixed" }
  for name, value in pairs { events = { "Allocated" }, stacks = true, format = "folded" } do
    t.contains(t.raises(frame, { file = "fixed", [name] = value }), name)
    t.equal(callgrind.running(), false)
  end
  holds_frames(parsed(select(2, frame { file = "fixed" })), 2)
end)

t.test("no option that shapes the profile or its file is accepted and then ignored", function()
  for name, value in pairs { depth = 5, source = false, portable = true } do
    frame { file = name }
    t.contains(t.raises(frame, { file = name, [name] = value }), "the option '" .. name .. "'")
    frame { file = name .. "2", [name] = value }
    t.contains(t.raises(frame, { file = name .. "2" }), "the option '" .. name .. "'")
  end
  if not callgrind.can_sample() then return end
  for name, value in pairs { lines = true, interval = 3 } do
    frame { file = name, mode = "sample" }
    local options = { file = name, mode = "sample", [name] = value }
    t.contains(t.raises(frame, options), "'" .. name .. "'")
  end
end)

local GAME = [[
  local callgrind = require "callgrind"
  local function work() end
  local function frame(file)
    callgrind.start { file = file, accumulate = true } work() return callgrind.stop()
  end
]]

t.test("every frame is in the file however the program ends", function()
  for _, ending in ipairs { "", "os.exit(0)", "error 'no'", "callgrind.start 'other'" } do
    local child = t.script(GAME .. "for _ = 1, 500 do frame 'out' end " .. ending)
    local profile = profiles.read(child.cwd .. "/out")
    t.equal({ profile.desc.Recordings, profile:callers "work" }, { { "500" }, { frame = 500 } })
  end
end)

t.test("after a failed write the program goes on, and nothing is lost", function()
  local child = t.script(GAME .. [[
    assert(frame "saves/out")
    assert(os.rename("saves", "away"))
    callgrind.start { file = "saves/out", accumulate = true }
    print(callgrind.dump())
    print(callgrind.stop())
    print(frame "saves/out")
    assert(callgrind.last():write "rescued")
    assert(os.rename("away", "saves"))
    require "support".sleep(1.1e9)
    print((frame "saves/out"))]], { setup = "mkdir saves" })
  t.matches(child.stdout, "^" .. ("nil\t[^\n]*No such file[^\n]*\n"):rep(3) .. "saves/out\n$")
  t.matches(child.stderr, "^[^\n]*No such file[^\n]*\n$")
  t.equal(profiles.read(child.cwd .. "/rescued"):callers "work", { frame = 2 })
  t.equal(profiles.read(child.cwd .. "/saves/out"):callers "work", { frame = 3 })
end)

t.test("last has a plain recording whose write failed", function()
  local child = t.script(GAME .. [[
    callgrind.start "saves/out"
    work()
    assert(os.remove "saves")
    assert(not callgrind.stop())
    assert(callgrind.last():write "rescued")]], { setup = "mkdir saves" })
  t.equal(profiles.read(child.cwd .. "/rescued"):callers "work", { ["(main)"] = 1 })
end)

t.test("a coroutine that lives across frames is counted in each", function()
  local step = trace.define([[
    local work = ...
    return coroutine.wrap(function() while true do work() coroutine.yield() end end)]], work)
  for _ = 1, 5 do
    callgrind.start { file = "tasks", accumulate = true }
    step()
    callgrind.stop()
    step()
  end
  t.equal(parsed(callgrind.last()):own "work", 5 * WORK)
end)
