-- Fireflies: steer the lantern with the arrow keys and catch them. P profiles the next frame.
-- F9 samples until the next F9, and Shift+F9 traces 60 frames.
--
-- Install the module, or copy the Lua 5.1 callgrind.so beside this file, then run
--   love examples/game             to play
--   love examples/game --profile   to profile the 30th frame and quit
local callgrind = require "callgrind"
local Lantern = require "lantern"
local Stars = require "sky.stars"
local Swarm = require "sky.swarm"

callgrind.love.attach { budget = 1000 / 60 }

local STEP = 1 / 60 -- a fixed step, so that every run is the same
local stars, swarm, lantern
local frame, frame_to_profile, quit_after_profile = 0, nil, false

-- A white disc that fades towards its rim.
local function new_glow(size)
  local pixels, radius = love.image.newImageData(size, size), size / 2
  pixels:mapPixel(function(x, y)
    local distance = math.sqrt((x + 0.5 - radius) ^ 2 + (y + 0.5 - radius) ^ 2)
    return 1, 1, 1, math.max(0, 1 - distance / radius) ^ 2
  end)
  return love.graphics.newImage(pixels)
end

function love.load(args)
  local glow, width, height = new_glow(32), love.graphics.getDimensions()
  love.graphics.setBackgroundColor(0.03, 0.05, 0.13)
  stars = Stars.new(glow, 60, width, height)
  swarm = Swarm.new(glow, 12, width, height)
  lantern = Lantern.new(glow, width, height)
  if args[1] == "--profile" then
    frame_to_profile, quit_after_profile = 30, true
  end
end

function love.keypressed(key)
  if key == "p" then frame_to_profile = frame + 1 end
  if key == "escape" then love.event.quit() end
end

function love.update()
  frame = frame + 1
  lantern:update(STEP)
  lantern.caught = lantern.caught + swarm:update(STEP, lantern)
end

local function draw_score()
  love.graphics.setColor(1, 1, 1, 0.8)
  love.graphics.print(string.format("Caught: %d", lantern.caught), 12, 10)
end

function love.draw()
  local profiling = frame == frame_to_profile
  if profiling then callgrind.start() end

  stars:draw()
  swarm:draw()
  lantern:draw()
  draw_score()

  if profiling then
    print("wrote " .. assert(callgrind.stop()))
    if quit_after_profile then love.event.quit() end
  end
end
