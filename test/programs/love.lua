-- The main job: one frame of the example game, from real LÖVE to both viewers.
local t = require "lib.harness"
local love = require "programs.lib.love"
local profiles = require "lib.profile"
local viewers = require "programs.lib.viewers"

local STARS, FLIES = 60, 12

-- Plays the game from a folder that is not its own.
local function play()
  local game = love.game "game"
  local result = love.run(game, { args = { "--profile" } })
  t.equal(result.status, 0, result.stderr)
  t.equal(t.list(result.cwd), { "callgrind.out.000001" })
  t.matches(result.stdout, "^wrote .*callgrind%.out%.000001\n$")
  local path = result.cwd .. "/callgrind.out.000001"
  return { game = game, path = path, profile = profiles.read(path) }
end

local played
local function frame()
  played = played or play()
  return played.profile, played.path, played.game
end

t.test("the game's functions have their true names and files", function()
  local profile = frame()
  t.equal(profile:names "lantern.lua", { "Lantern:draw" })
  t.equal(profile:names "sky/stars.lua", { "sky.stars:draw", "twinkle" })
  t.equal(profile:names "sky/swarm.lua", { "Firefly:draw", "Firefly:position", "sky.swarm:draw" })
  t.equal(profile:names "main.lua", { "draw_score", "love.draw" })
end)

t.test("calls are those that the game's code makes", function()
  local profile = frame()
  for _, edge in ipairs {
    { "love.draw", "sky.stars:draw", 1 },
    { "love.draw", "sky.swarm:draw", 1 },
    { "love.draw", "Lantern:draw", 1 },
    { "love.draw", "draw_score", 1 },
    { "sky.stars:draw", "SpriteBatch:clear", 1 },
    { "sky.stars:draw", "SpriteBatch:add", STARS },
    { "sky.stars:draw", "SpriteBatch:setColor", STARS },
    { "sky.stars:draw", "coroutine.resume", STARS },
    { "coroutine.resume", "twinkle", 1 },
    { "twinkle", "coroutine.yield", STARS },
    { "twinkle", "math.sin", STARS },
    { "sky.swarm:draw", "Firefly:draw", FLIES },
    { "Firefly:draw", "Firefly:position", FLIES },
    { "Firefly:position", "math.sin", 2 * FLIES },
    { "draw_score", "love.graphics.print", 1 },
  } do
    t.equal(profile:calls(edge[1], edge[2]), edge[3], edge[1] .. " -> " .. edge[2])
  end
  t.equal(profile:callers "Image:getWidth", { ["Firefly:draw"] = FLIES, ["Lantern:draw"] = 1 })
  t.equal(profile:callers "love.graphics.draw",
    { ["sky.stars:draw"] = 1, ["Firefly:draw"] = FLIES, ["Lantern:draw"] = 1 })
end)

t.test("love.draw holds the whole cost", function()
  local profile = frame()
  t.equal(profile:inclusive "love.draw", profile.totals.Instructions)
end)

t.test("the header names the game's folder, not the working directory", function()
  local profile, _, game = frame()
  t.equal(profile.desc.Root, { game })
end)

t.test("a second run gives the same body", function()
  t.equal(play().profile.body, frame().body)
end)

t.test("callgrind_annotate reads the frame and annotates its source", function()
  local profile, path, game = frame()
  local report = viewers.annotate(path, "--include=" .. game)
  t.equal(report.complaints, {})
  t.equal(report.total, profile.totals.Instructions)
  t.equal(report.costs["sky/swarm.lua:Firefly:draw"], profile:own "Firefly:draw")
  -- On LuaJIT the line is four instructions: MOV, TGETS, CALL and DIVVN.
  t.equal(report.sources["sky/swarm.lua"]["local centre = image:getWidth() / 2"], 4 * FLIES)
end)

t.test("KCachegrind loads the frame", function()
  local _, path = frame()
  t.equal(viewers.kcachegrind(path).complaints, {})
end)

t.test("a packed game has its names and its source, with no more than start and stop", function()
  t.need "zip"
  local game = love.game { ["main.lua"] = [[
    local callgrind, Player = require "callgrind", {}
    function Player:draw() for _ = 1, 1000 do end end -- hot
    function love.draw()
      callgrind.start "out" pcall(Player.draw) callgrind.stop()
      love.event.quit()
    end]] }
  local cwd = t.folder()
  t.succeed({ "zip", "-q", game .. ".love", "main.lua", "conf.lua" }, { cwd = game })
  t.succeed { "mv", game .. "/callgrind.so", cwd }
  local result = love.run(game .. ".love", { cwd = cwd })
  t.equal(result.status, 0, result.stderr)
  t.equal(profiles.read(cwd .. "/out"):names "main.lua", { "Player:draw", "love.draw" })
  t.contains(t.succeed { t.build_dir .. "/lua-callgrind", "annotate", cwd .. "/out" }, "-- hot")
end)
