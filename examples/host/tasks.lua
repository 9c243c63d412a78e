-- Tasks for host.c. Each one yields once in a frame.
-- luacheck: read globals spawn

local function step(position, speed)
  return { x = position.x + speed, y = position.y - speed }
end

local function walker(speed)
  local position = { x = 0, y = 0 }
  while true do
    position = step(position, speed)
    coroutine.yield()
  end
end

for speed = 1, 3 do
  spawn(function() walker(speed) end)
end
