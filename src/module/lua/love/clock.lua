-- The time that the game reads from `love.timer`. It is held to a steady pace during a trace:
-- a game with a fixed time step answers a slow frame with more steps, and would never catch up.
-- The wrappers call no built-in, since a trace would list it under the game's function.
local core = ...
local patches = core.use "love/patches"

-- Within a frame the held clock crawls. It must move, for a loop that waits on it, but slower than
-- traced code runs, for a loop that takes steps until it has caught up.
local SLOWDOWN = 100
local LEAST_MOVE = 1e-6 -- seconds for each reading

local clock = {}

local real_time, real_step
local offset = 0 -- seconds by which the game's time is behind LÖVE's
local now = 0 -- the game's time, when it was last read or moved
local dt, is_held = 0, false
local frame_began, read_at, stepped_at, delta, fps
-- LÖVE averages over a second, so its figures are clean after two whole ones.
local unclean_seconds, second_ends = 0, 0

local function crawl()
  local real = core.clock()
  if read_at then
    local move = (real - read_at) / SLOWDOWN
    now = now + (move > LEAST_MOVE and move or LEAST_MOVE)
  end
  read_at = real
end

local function age_averages()
  if unclean_seconds > 0 and core.clock() >= second_ends then
    unclean_seconds, second_ends = unclean_seconds - 1, core.clock() + 1
  end
end

local function steady_average(steady, real)
  age_averages()
  return (is_held or unclean_seconds > 0) and steady or real
end

local function watch_time(getTime)
  real_time = getTime
  return function()
    local time = getTime() - offset
    if is_held then crawl() elseif offset == 0 or time > now then now = time end
    return now
  end
end

local function watch_step(step)
  real_step = step
  return function()
    local real = step()
    if is_held then
      if stepped_at then crawl() end
      delta, stepped_at = stepped_at and now - stepped_at or dt, now
      return delta
    end
    delta = nil
    age_averages()
    return real
  end
end

local function watch_delta(getDelta)
  return function()
    local real = getDelta()
    return delta or is_held and dt or real
  end
end

local function watch_average(getAverageDelta)
  return function() return steady_average(dt, getAverageDelta()) end
end

local function watch_fps(getFPS)
  return function() return steady_average(fps, getFPS()) end
end

---Wraps `love.timer`, which goes on as before until `hold`.
function clock.watch()
  for name, make_wrapper in pairs {
    getTime = watch_time, step = watch_step, getDelta = watch_delta,
    getAverageDelta = watch_average, getFPS = watch_fps,
  } do
    patches.wrap(love.timer, name, make_wrapper, "love.timer." .. name)
  end
end

---Makes each frame from here on take the same time.
---@param seconds number
function clock.hold(seconds)
  if not (real_time and real_step) then return end
  now = offset == 0 and real_time() or math.max(now, real_time() - offset)
  dt, delta, fps, is_held = seconds, nil, math.floor(1 / seconds + 0.5), true
  frame_began, read_at, stepped_at = now, nil, nil
  -- Without its wrapper, the game's time would jump by the offset.
  patches.keep "getTime"
end

---A sleep passes in full, since a game may sleep until a set time.
---@param seconds number
function clock.add_sleep(seconds)
  if is_held and seconds > 0 then now = now + seconds end
end

function clock.end_frame()
  if not is_held then return end
  now = math.max(now, frame_began + dt)
  frame_began, read_at, stepped_at = now, nil, nil
end

---Lets the game's time run on from where it stands.
function clock.release()
  if not is_held then return end
  -- The first step takes the time that has been lost, and the second clears it from `getDelta`.
  real_step()
  real_step()
  offset, is_held = real_time() - now, false
  unclean_seconds, second_ends = 2, core.clock() + 1
end

return clock
