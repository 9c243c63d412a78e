-- The fireflies. One that is caught is replaced by another, somewhere else.
local random = love.math.newRandomGenerator(2)

local Firefly = {}
Firefly.__index = Firefly

function Firefly.new(width, height)
  local home = { x = random:random(40, width - 40), y = random:random(40, height - 80) }
  return setmetatable({ home = home, age = random:random() * 60 }, Firefly)
end

function Firefly:position()
  return self.home.x + 40 * math.sin(self.age * 0.9), self.home.y + 25 * math.sin(self.age * 1.4)
end

function Firefly:draw(image)
  local x, y = self:position()
  local centre = image:getWidth() / 2
  love.graphics.setColor(0.8, 1, 0.3, 0.7 + 0.3 * math.sin(self.age * 5))
  love.graphics.draw(image, x, y, 0, 1, 1, centre, centre)
end

local Swarm = {}
Swarm.__index = Swarm

function Swarm.new(image, count, width, height)
  local flies = {}
  for i = 1, count do
    flies[i] = Firefly.new(width, height)
  end
  return setmetatable({ image = image, flies = flies, width = width, height = height }, Swarm)
end

-- Returns how many the lantern caught.
function Swarm:update(dt, lantern)
  local caught = 0
  for i, fly in ipairs(self.flies) do
    fly.age = fly.age + dt
    if lantern:reaches(fly:position()) then
      self.flies[i], caught = Firefly.new(self.width, self.height), caught + 1
    end
  end
  return caught
end

function Swarm:draw()
  for _, fly in ipairs(self.flies) do
    fly:draw(self.image)
  end
end

return Swarm
