-- The twinkling background, drawn in one batch.
local Stars = {}
Stars.__index = Stars

-- Runs as a coroutine, and yields the brightness of one star at a time.
local function twinkle(count)
  local phase = 0
  while true do
    for star = 1, count do
      coroutine.yield(0.6 + 0.4 * math.sin(phase + star))
    end
    phase = phase + 0.04
  end
end

function Stars.new(image, count, width, height)
  local random, places = love.math.newRandomGenerator(1), {}
  for i = 1, count do
    places[i] = { x = random:random(width), y = random:random(height) }
  end
  local batch = love.graphics.newSpriteBatch(image, count)
  return setmetatable({ places = places, batch = batch, light = coroutine.create(twinkle) }, Stars)
end

function Stars:draw()
  self.batch:clear()
  for _, place in ipairs(self.places) do
    local _, brightness = assert(coroutine.resume(self.light, #self.places))
    self.batch:setColor(0.8, 0.9, 1, brightness)
    self.batch:add(place.x, place.y, 0, 0.2)
  end
  love.graphics.setColor(1, 1, 1)
  love.graphics.draw(self.batch)
end

return Stars
