-- The player.
local Lantern = {}
Lantern.__index = Lantern

local SPEED, REACH = 180, 24

function Lantern.new(image, width, height)
  local self = { image = image, width = width, height = height, caught = 0 }
  self.x, self.y = width / 2, height - REACH
  return setmetatable(self, Lantern)
end

local function axis(less, more)
  return (love.keyboard.isDown(more) and 1 or 0) - (love.keyboard.isDown(less) and 1 or 0)
end

function Lantern:update(dt)
  self.x = (self.x + axis("left", "right") * SPEED * dt) % self.width
  self.y = (self.y + axis("up", "down") * SPEED * dt) % self.height
end

function Lantern:reaches(x, y)
  return (x - self.x) ^ 2 + (y - self.y) ^ 2 < REACH ^ 2
end

-- It shines brighter with each catch.
function Lantern:draw()
  local centre, scale = self.image:getWidth() / 2, 3 + math.sqrt(self.caught)
  love.graphics.setColor(1, 0.7, 0.3)
  love.graphics.draw(self.image, self.x, self.y, 0, scale, scale, centre, centre)
  love.graphics.rectangle("line", self.x - 7, self.y - 10, 14, 20, 3)
end

return Lantern
