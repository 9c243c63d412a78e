-- `callgrind.love` in real LÖVE: keys, files, and the ways a game is put together.
local t = require "lib.harness"
local love = require "programs.lib.love"
local profiles = require "lib.profile"

t.test_by_chance("F9 samples and Shift+F9 traces, in a game that replaces its callbacks", function()
  local game = love.scripted [[
    local callgrind = require "callgrind"
    callgrind.love.attach()
    local player = require "player"
    local function physics() player.burn(4) return {} end
    local function paint() love.graphics.rectangle("fill", 0, 0, 1, 1) end
    function love.load()
      player.install()
      function love.handlers.keypressed(key) love.keypressed(key) end
      function love.draw() physics() paint() paint() end
    end
    player.play(function()
      assert(love.audio)
      for _ = 1, 2 do
        player.press "F9"
        player.wait(15)
        player.expect("recording", "^Recording")
        player.press "F9"
        player.expect("saved", "^Saved %d+ samples")
      end
      player.press "shift+F9"
      player.wait_until(function() return select(2, callgrind.love.status()):find "traced" end)
      assert(not callgrind.running() and jit.status() and not debug.gethook())
      print(table.concat(player.heard, " "))
    end)
  ]]
  local result = love.play(game)
  t.contains(result.stdout, "f9 f9 f9 f9 lshift f9\n", "the keys that reached the game")
  local names = { "callgrind.out.000001",
    "sample.000001.callgrind", "sample.000001.folded", "sample.000001.html",
    "sample.000002.callgrind", "sample.000002.folded", "sample.000002.html" }
  t.equal(t.list(result.folder), names)
  t.equal(t.list(result.cwd), {})
  for _, name in ipairs(names) do
    t.contains(result.stdout, "wrote " .. result.folder .. "/" .. name .. "\n")
  end

  local folded = result.folder .. "/sample.000001.folded"
  t.equal(love.samples(folded), tonumber(result.stdout:match "Saved (%d+) samples"))
  love.expect_samples(folded, "love.draw;physics;player.burn")
  t.equal(t.run({ "sort", "-c", folded }, { env = { LC_ALL = "C" } }).status, 0, "sorted")
  t.contains(t.read(result.folder .. "/sample.000001.html"), "local function physics()")

  local path = result.folder .. "/callgrind.out.000001"
  local profile = profiles.read(path)
  t.equal(profile:calls("love.draw", "physics"), 60)
  t.equal(profile:callers "love.graphics.rectangle", { paint = 120 })
  t.equal(profile.desc.Recordings, { "60" })
  t.equal(profile.desc.Root, { game })
  t.equal(profile.totals.Allocated > 0 and profile.totals.NativeTime > 0, true)
  for _, ours in ipairs { "[callgrind]", "graphics.present", "timer.sleep", "graphics.print" } do
    t.equal(t.read(path):find(ours, 1, true), nil, ours)
  end
end)

t.test("it is inert until a key is pressed, and detach leaves nothing", function()
  love.play(love.scripted [[
    local player, callgrind = require "player", require "callgrind"
    local function functions()
      return table.concat({ tostring(love.graphics.present), tostring(love.timer.sleep),
        tostring(love.event.poll_i), tostring(love.timer.step), tostring(love.timer.getTime),
        tostring(os.exit) }, " ")
    end
    local function garbage()
      player.wait(5)
      collectgarbage "stop"
      player.wait(2)
      local before = collectgarbage "count"
      player.wait(20)
      return collectgarbage "count" - before
    end
    jit.off() -- traces count as garbage
    player.install()
    player.play(function()
      local plain, without = functions(), garbage()
      for _, case in ipairs {
        { { frame = 1 }, "no option 'frame'" },
        { { frames = 1.5 }, "'frames' must be a whole number" },
        { { budget = 0 / 0 }, "'budget' must be a number" },
        { { sample_key = "shft+f9" }, "'sample_key' must be false or a key" },
        { "f9", "needs a table" },
      } do
        assert(select(2, pcall(callgrind.love.attach, case[1])):find(case[2], 1, true), case[2])
      end
      assert(functions() == plain)
      callgrind.love.attach()
      callgrind.love.attach { budget = 1 }
      assert(garbage() <= without, "garbage")
      assert(not debug.gethook() and not callgrind.running())
      local timers = io.open "/proc/self/timers"
      assert(not timers or timers:read "*a" == "", "a timer")
      assert(not love.filesystem.getInfo "callgrind")
      player.press "F9"
      assert(callgrind.running())
      callgrind.love.detach()
      assert(functions() == plain and not callgrind.running())
      assert(love.filesystem.getInfo "callgrind/sample.000001.html")
      player.press "F9"
      assert(not callgrind.running())
    end)
  ]])
end)

t.test_by_chance("a loop with no callbacks, other keys, and quitting while recording", function()
  local result = love.play(love.scripted [[
    local player, poll = require "player", love.event.poll
    local function render() player.burn(3) end
    function love.run()
      return function()
        love.event.pump()
        for name, key in poll() do
          if name == "quit" then return 0 end
          player.hear(name, key)
        end
        player.step()
        love.graphics.clear(1, 1, 1)
        render()
        love.graphics.present()
      end
    end
    local callgrind = require "callgrind"
    callgrind.love.attach { sample_key = "ctrl+p", trace_key = "t", frames = 3 }
    player.play(function()
      player.press "F9"
      player.press "p"
      assert(not callgrind.love.status())
      player.press "t"
      player.wait(5)
      player.expect("saved", "^Saved 3 traced frames")
      player.press "ctrl+p"
      player.expect_on_screen("custom", "Recording")
      player.wait(10)
    end)
  ]])
  t.equal(t.list(result.folder), { "callgrind.out.000001",
    "sample.000001.callgrind", "sample.000001.folded", "sample.000001.html" })
  local profile = profiles.read(result.folder .. "/callgrind.out.000001")
  t.equal(profile:calls("render", "player.burn"), 3)
  love.expect_samples(result.folder .. "/sample.000001.folded", "render")
end)

t.test("an error in the game saves the recording before the error screen", function()
  local result = love.run(love.scripted [[
    local callgrind = require "callgrind"
    function love.errorhandler(problem)
      print(problem, callgrind.running(), (callgrind.love.status()))
    end
    callgrind.love.toggle()
    function love.update() error("fell", 0) end
  ]])
  t.matches(result.stdout, "sample%.000001%.html\n.*\nfell\tfalse\tnil\n$")
end)

t.test("os.exit saves every file of a recording, and keeps its status", function()
  local result = love.run(love.scripted [[
    require("callgrind").love.toggle()
    function love.update() os.exit(7) end
  ]])
  t.equal(result.status, 7, result.stderr)
  t.equal(t.list(result.home .. "/love/100%n game/callgrind"),
    { "sample.000001.callgrind", "sample.000001.folded", "sample.000001.html" })
end)

local PACKED = [[
  package.cpath = love.filesystem.getSourceBaseDirectory() .. "/?.so;" .. package.cpath
  local player, profiler = require "player", require("callgrind").love
  local move = require "world.move"
  player.install()
  function love.draw() move[1]() end
  player.play(function()
    profiler.toggle()
    player.wait(10)
    profiler.toggle()
    profiler.trace(100)
    player.wait(3)
    print "the script ended"
    os.exit(0)
  end)
]]

for _, kind in ipairs { ".love", "fused" } do
  t.test_by_chance("source is found for a " .. kind .. " game, and os.exit still writes", function()
    t.need("zip", "love")
    local source = "local function glide() require('player').burn(4) end\nreturn { glide }\n"
    local game = love.scripted(PACKED, { ["world/move.lua"] = source })
    local packing = t.run([[
      zip -qrm game.love *.lua world && cat "$(command -v love)" game.love >game && chmod +x game
    ]], { cwd = game })
    t.equal(packing.status, 0, packing.stderr)
    local fused = kind == "fused"
    local result = love.play(game .. (fused and "/game" or "/game.love"), { fused = fused })
    local profile = profiles.read(result.folder .. "/callgrind.out.000001")
    t.equal(profile:names "world/move.lua", { "glide" })
    t.equal(t.read(profile.desc.Root[1] .. "/world/move.lua"), source)
    love.expect_samples(result.folder .. "/sample.000001.folded", "glide")
    t.contains(t.read(result.folder .. "/sample.000001.html"), "local function glide()")
  end)
end

t.test("a game that reads its own profile in every frame goes on under both keys", function()
  love.play(love.scripted [[
    local player, callgrind = require "player", require "callgrind"
    callgrind.love.attach { frames = 3 }
    player.install()
    function love.draw()
      if not drawing then return end
      callgrind.start { accumulate = true, events = { "Allocated" } }
      love.graphics.rectangle("fill", 0, 0, 9, 9)
      local path, profile = assert(callgrind.stop())
      assert(io.open(path)):close()
      love.graphics.print(profile:total() + profile:total "Allocated" .. profile:report())
    end
    player.play(function()
      player.press "F9"
      player.wait(2)
      drawing = true
      player.wait(5)
      player.expect("recording", "^Recording")
      player.press "F9"
      player.expect("saved", "^Saved")
      player.press "shift+F9"
      player.wait_until(function() return select(2, callgrind.love.status()):find "3 traced" end)
      player.wait(2)
    end)]])
end)
