-- Slow frames in real LÖVE: finding and blaming them, the flight recorder, and threads.
local t = require "lib.harness"
local love = require "programs.lib.love"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"

local WORKER = [[
local jobs, done = love.thread.getChannel "jobs", love.thread.getChannel "done"
require "love.timer"
local function crunch(seconds)
  local ends, sum = love.timer.getTime() + seconds, 0
  while love.timer.getTime() < ends do
    for i = 1, 20000 do sum = sum + i % 7 end
  end
end
for job in function() return jobs:demand() or nil end do
  if job == "nap" then love.timer.sleep(0.4) else crunch(0.2) end
  done:push(job == "args" and table.concat({ ... }, " ") or debug.getinfo(1, "S").source)
end]]

local PRELUDE = [[
  local player, callgrind = require "player", require "callgrind"
  local jobs, done = love.thread.getChannel "jobs", love.thread.getChannel "done"
  player.install()
  love.window.setMode(64, 64, { vsync = 0 })
  local function usual() player.burn(1) end
  function love.draw() usual() love.graphics.rectangle("fill", 0, 0, 1, 1) end
]]

local function play(main)
  return love.play(love.scripted(PRELUDE .. main, { ["worker.lua"] = WORKER }))
end

-- The share of a frame's samples whose stack has that text.
local function share(path, frame, part)
  local folded = t.write("frame", reports.output("convert", "--to=folded", "--frames=" .. frame,
    "-o", "-", path))
  return love.samples(folded, part) / love.samples(folded), t.read(folded)
end

t.test_by_chance("one odd frame among 600 is found and blamed, whatever its kind", function()
  local result = play [[
    callgrind.love.attach { budget = 100, overlay = false }
    love.thread.newThread "worker.lua":start()
    love.filesystem.write("level.lua", "local t = {}\n"
      .. ("do local function f(a) if a then return a + 1 end end end\n"):rep(60000))
    local function compute() player.burn(400) end
    local function tidy() for _ = 1, 4 do collectgarbage() end end
    local function load_level() for _ = 1, 5 do assert(love.filesystem.load "level.lua") end end
    local function await() jobs:push "nap" done:demand() end
    local function nap() love.timer.sleep(0.4) end
    player.play(function()
      for _, odd in ipairs { compute, tidy, load_level, await, nap } do
        Ballast = {}
        for i = 1, odd == tidy and 2e6 or 0 do Ballast[i] = {} end
        collectgarbage()
        callgrind.love.toggle()
        player.wait(411)
        odd()
        player.wait(189)
        callgrind.love.toggle()
      end
      jobs:push(false)
    end)]]
  for number, stack in ipairs {
    ";compute;", ";tidy;collectgarbage;(collector)", ";load_level;love.filesystem.load",
    ";await;", ";nap;love.timer.sleep",
  } do
    local path = ("%s/sample.%06d.callgrind"):format(result.folder, number)
    t.equal(reports.query(".timeline.frames", path), "600")
    t.by_chance(reports.query(".timeline.slowest[0].frame", path) == "412", stack)
    local blamed, folded = share(path, 412, stack)
    t.by_chance(blamed > 0.8, folded)
    t.equal(reports.query(".totals.Waiting > 300", "--frames=412", path), tostring(number >= 4))
  end
  local text = t.read(result.folder .. "/sample.000002.callgrind")
  t.matches(text,
    "Lua heap, bytes\n#lcg counter %d+ 0 4 Collections\n#lcg counter %d+ 0 1 Draw calls\n"
    .. "#lcg frame %d+ 412 ")
  t.contains(reports.output("annotate", "--frames=412",
    result.folder .. "/sample.000004.callgrind"),
    "-> Channel:demand")
end)

t.test_by_chance("the flight recorder saves the last seconds, for a key or a slow frame", function()
  local result = play [[
    callgrind.love.attach { timeline = 1, budget = 250, frames = 2 }
    local function early() player.burn(20) end
    local function hitch() player.burn(300) end
    local function pass(seconds)
      local ends = love.timer.getTime() + seconds
      player.wait_until(function() return love.timer.getTime() > ends end)
    end
    player.play(function()
      player.wait(15)
      early()
      pass(1.2)
      assert(not callgrind.love.status() and not love.filesystem.getInfo "callgrind")
      hitch()
      player.wait(1)
      player.expect("saved", "^Saved the last 1%.%d s.* took %d+ ms: player.burn < hitch")
      hitch() -- too soon after the last to save itself
      player.wait(3)
      player.press "F8"
      player.press "F9"
      player.expect("recording", "^Recording")
      player.press "F9"
      player.press "shift+F9"
      player.wait_until(function()
        return tostring(select(2, callgrind.love.status())):find "2 traced"
      end)
      player.wait(3)
      callgrind.love.save()
      player.expect("saved", "^Saved the last")
      callgrind.love.detach()
      assert(not callgrind.running())
    end)]]
  local names = table.concat(t.list(result.folder), " ")
  t.matches(names, "^callgrind.out.000001 flight.000001.callgrind flight.000001.html "
    .. ".*flight.000003.html sample")
  local first = result.folder .. "/flight.000001.callgrind"
  t.equal({ profiles.read(first):all "early", profiles.read(first):inclusive "hitch" > 200 },
    { {}, true })
  t.equal(reports.query(".timeline | .slowest[0].frame == .first_frame + .frames - 1", first),
    "true")
  t.by_chance(profiles.read(result.folder .. "/flight.000002.callgrind"):inclusive "hitch" > 250,
    names)
end)

t.test_by_chance("a hitch soon after a save is saved in its turn, and start-up is never blamed",
  function()
  local result = play [[
    callgrind.love.attach { timeline = 10, budget = 250 }
    local function first() player.burn(600) end
    local function second() player.burn(300) end
    player.play(function()
      player.wait(2)
      player.burn(800)
      player.wait(15)
      first()
      player.wait(1)
      player.expect("saved", "player.burn < first")
      local ends = love.timer.getTime() + 5
      player.wait_until(function() return love.timer.getTime() > ends end)
      second()
      player.wait_until(function()
        return love.filesystem.getInfo "callgrind/flight.000002.html"
      end)
      player.expect("saved", "player.burn < second")
    end)]]
  t.by_chance(profiles.read(result.folder .. "/flight.000002.callgrind"):inclusive "second" > 250,
    "too few samples")
end)

t.test_by_chance("each worker has its own track, with one line in main.lua", function()
  local result = play [[
    callgrind.love.attach()
    local old = love.thread.newThread "worker.lua"
    old:start("one", 2)
    local function job(name)
      jobs:push(name)
      player.wait_until(function() return done:peek() end)
      return done:pop()
    end
    player.play(function()
      assert(job "source" == "@worker.lua")
      callgrind.love.toggle()
      assert(job "args" == "one 2")
      local brief = love.thread.newThread [=[require("callgrind").love.thread "brief"
        local function brief() local ends = os.clock() + 0.2 repeat until os.clock() > ends end
        brief()
        error "on purpose"]=]
      function love.threaderror() end
      brief:start()
      player.wait_until(function() return not brief:isRunning() end)
      assert(brief:getError():find "^string:4: on purpose", brief:getError())
      callgrind.love.toggle()
      job "unrecorded"
      callgrind.love.toggle()
      player.wait(2)
      callgrind.love.toggle()
      jobs:push(false)
      old:wait()
      assert(not old:getError(), old:getError())
    end)]]
  local path = result.folder .. "/sample.000001.callgrind"
  local profile, tracks = profiles.read(path), {}
  for name in t.read(path):gmatch "#lcg track ([^\n]*)" do tracks[#tracks + 1] = name end
  table.sort(tracks)
  t.equal({ tracks, profile.desc.Warning }, { { "brief", "main", "worker.lua" } })
  t.by_chance(profile:inclusive "crunch" > 50 and profile:inclusive "os.clock" > 20, profile.body)
  t.equal(profiles.read(result.folder .. "/sample.000002.callgrind"):all "crunch", {})
end)

t.test("a worker's errors are as without us, from any kind of source", function()
  local function errors(attach)
    return play(attach .. [[
      function love.threaderror() end
      love.filesystem.write("bad.lua", "require 'love.timer'.sleep 'x'")
      player.play(function()
        for _, source in ipairs {
          "\nlove.thread.getChannel 'x':push(print)", "\n= 1", "bad.lua",
          love.filesystem.newFile "bad.lua", love.data.newByteData "error 'in data'",
        } do
          local worker = love.thread.newThread(source)
          worker:start()
          worker:wait()
          print(worker:getError():match "[^\n]*")
        end
      end)]]).stdout
  end
  local plain = errors ""
  t.matches(plain, "to 'push'.*unexpected symbol.*to 'sleep'.*to 'sleep'.*in data")
  t.equal(errors "callgrind.love.attach()", plain)
end)

t.test("a recording of the game's own gets its frames from LÖVE, and only those", function()
  local result = play [[
    callgrind.love.attach()
    player.play(function()
      callgrind.start { mode = "sample", timeline = true, file = "own" }
      for _ = 1, 5 do
        callgrind.frame()
        player.wait(1)
      end
      callgrind.stop()
    end)]]
  t.equal(reports.query(".timeline.frames", result.cwd .. "/own"), "5")
end)
