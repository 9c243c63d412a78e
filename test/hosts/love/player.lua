-- Plays a LÖVE game from inside: a script that takes one step per frame, and presses real keys.
-- luacheck: std +love
local player = { heard = {} }

local script, released

function player.play(body)
  script = coroutine.create(body)
end

-- The game calls this once per frame.
function player.step()
  if coroutine.status(script) == "dead" then return end
  local ok, problem = coroutine.resume(script)
  if not ok then error(debug.traceback(script, problem), 0) end
  if coroutine.status(script) == "dead" then
    print "the script ended"
    love.event.quit()
  end
end

-- The game calls this with the key events that reach it.
function player.hear(event, key)
  if event == "keypressed" then table.insert(player.heard, key) end
  if event == "keyreleased" then released = key end
end

-- For a game with LÖVE's own loop.
function player.install()
  love.update = player.step
  function love.keypressed(key) player.hear("keypressed", key) end
  function love.keyreleased(key) player.hear("keyreleased", key) end
end

function player.wait(frames)
  for _ = 1, frames do coroutine.yield() end
end

-- The limit is in seconds: without vsync, any number of frames can pass before a timer is due.
function player.wait_until(condition)
  local deadline = os.time() + 30
  while not condition() do
    if os.time() > deadline then error("waited in vain", 2) end
    coroutine.yield()
  end
end

-- Presses keys through the X server, and waits until the game has heard them.
function player.press(chord)
  player.wait(2)
  released = nil
  os.execute("env -u LD_PRELOAD xdotool key " .. chord)
  player.wait_until(function() return released end)
end

function player.expect(kind, pattern)
  local actual, text = require("callgrind").love.status()
  assert(actual == kind and text:find(pattern), ("the status is %s: %s"):format(actual, text))
end

-- The frame as the window shows it. $LCG_SCREENSHOTS names a folder for a copy.
function player.screenshot(name)
  local image
  love.graphics.captureScreenshot(function(data) image = data end)
  player.wait_until(function() return image end)
  local folder = os.getenv "LCG_SCREENSHOTS"
  if folder then
    local file = assert(io.open(folder .. "/" .. name .. ".png", "wb"))
    file:write(image:encode("png"):getString())
    file:close()
  end
  return image
end

-- How many pixels of the left edge of the panel are dark. The games have light backgrounds.
function player.panel_height(image)
  local height = 0
  for y = 0, image:getHeight() - 1 do
    if math.max(image:getPixel(10, y)) == 1 and image:getPixel(10, y) < 0.2 then
      height = height + 1
    end
  end
  return height
end

-- Checks that the status line begins with `text`, against the same text drawn here.
function player.expect_on_screen(name, text)
  local image, graphics = player.screenshot(name), love.graphics
  local font, canvas = graphics.newFont(12), graphics.newCanvas(640, 16)
  graphics.push "all"
  graphics.reset()
  graphics.setCanvas(canvas)
  graphics.clear(0, 0, 0, 1)
  graphics.print(text, font, 0, 0)
  graphics.pop()
  local expected = canvas:newImageData()
  for x = 0, font:getWidth(text) - 2 do
    for y = 0, font:getHeight() - 1 do
      local ink, red, green = expected:getPixel(x, y), image:getPixel(16 + x, 16 + y)
      local light = math.max(red, green)
      assert(not (ink > 0.8 and light < 0.6 or ink == 0 and light > 0.2), "not shown: " .. text)
    end
  end
  return image
end

-- Uses this much CPU time.
function player.burn(milliseconds)
  local ends, sum = os.clock() + milliseconds / 1000, 0
  while os.clock() < ends do
    for at = 1, 20000 do sum = sum + at % 7 end
  end
  return sum
end

return player
