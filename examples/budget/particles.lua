-- Particles that fall and bounce, updated in place so that a frame makes no garbage.
local particles = {}

local GRAVITY, FLOOR = 10, 100

function particles.new(count)
  local world = {}
  for i = 1, count do world[i] = { x = i, y = i % FLOOR, dx = 1, dy = 0 } end
  return world
end

local function move(particle, dt)
  particle.dy = particle.dy + GRAVITY * dt
  particle.x, particle.y = particle.x + particle.dx * dt, particle.y + particle.dy * dt
  if particle.y > FLOOR then particle.y, particle.dy = FLOOR, -particle.dy end
end

function particles.update(world, dt)
  for i = 1, #world do move(world[i], dt) end
end

return particles
