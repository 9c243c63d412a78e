-- The one recording under way: starts it, times its frames, and ends it whatever happens.
-- Nothing here raises an error.
local core = ...
local Flight = core.use "love/flight"
local Sampling = core.use "love/sampling"
local Tracing = core.use "love/tracing"
local clock = core.use "love/clock"
local counters = core.use "love/counters"
local folder = core.use "love/folder"
local garbage = core.use "love/garbage"
local heap = core.use "love/heap"
local patches = core.use "love/patches"
local view = core.use "love/view"

---@class callgrind.love.Recording
---@field pattern? string The name of its file. The flight recorder has none.
---@field options callgrind.Options
---@field dt? number Seconds that each frame takes on the game's clock, if that is to be held.
---@field time_limit? number Seconds of real time.
---@field deadline? number When those are over, by `core.clock`.
---@field is_last? boolean Asks it to end with this frame.
---@field wants_saving? boolean
---@field show_progress? fun(self)
---@field end_frame fun(self, game: number, waiting: number): boolean? True when it is complete.
---@field save? fun(self, path: string, profile: callgrind.Profile): string The outcome.

local session = {}

---@type callgrind.love.Recording?, callgrind.love.Recording?
local current, queued
---@type callgrind.love.Settings?
local flight_settings -- while the flight recorder is to run whenever nothing else does
local entered, game_time, waiting_time = nil, 0, 0

local function announce_failure(problem)
  problem = tostring(problem):gsub("^.-callgrind cannot start: ", "")
  local rest = problem:match "cannot write (.*)"
  view.announce("failed", rest and "Could not write " .. rest or "Could not record: " .. problem)
end

local function announce_busy()
  view.announce("busy", "Another recording is under way", current and 2 or nil)
end

local function is_flight(recording)
  return getmetatable(recording) == Flight
end

local function save(recording)
  if is_flight(recording) then return core.stop() end
  core.gather_workers()
  local path, profile = core.stop()
  if not path then error(profile, 0) end
  view.print("wrote " .. path)
  local outcome = recording:save(path, profile)
  view.announce("saved", outcome .. " in " .. path:match "^(.*)/")
end

local function stop_and_save()
  local recording = current
  current, entered = nil, nil
  if not recording then return end
  local ok, problem = core.try(save, recording)
  core.dismiss_workers()
  counters.stop()
  core.reserve()
  if not ok then announce_failure(problem) end
end

---Ends the recording, if there is one, and writes its files.
function session.finish()
  queued = nil
  stop_and_save()
  core.try(clock.release) -- only now, as the game must not see the time of the saving either
end

-- The error screen is not the game, and the overlay would cover its message. At `os.exit` the
-- module itself would write only the main file.
local function finish_first(handler)
  return function(...)
    session.leave_game()
    flight_settings = nil
    session.finish()
    view.clear()
    return handler(...)
  end
end

local function start(recording)
  patches.wrap(love, love.errorhandler and "errorhandler" or "errhand", finish_first)
  patches.wrap(os, "exit", finish_first)
  if recording.dt then clock.hold(recording.dt) end
  if recording.pattern then
    recording.options.file = folder.prepare(recording.pattern)
    view.clear()
    recording:show_progress()
  end
  core.start(recording.options)
  core.pause()
  current, game_time, waiting_time = recording, 0, 0
  core.reserve "love"
  if recording.options.timeline then
    core.call_workers()
    counters.start()
  end
  if recording.time_limit then
    recording.deadline = core.clock() + recording.time_limit
    core.set_deadline(recording.deadline)
  end
  -- However the game quits, LÖVE closes the state. Its timer may be gone by then.
  if not session.guard and newproxy then
    session.guard = newproxy(true)
    getmetatable(session.guard).__gc = stop_and_save
  end
end

local function begin(recording)
  if core.running() and not core.make_way() then return announce_busy() end
  local ok, problem = core.try(start, recording)
  if not ok then
    core.reserve()
    core.try(clock.release)
    view.clear()
    announce_failure(problem)
    if is_flight(recording) then flight_settings = nil end
  end
end

-- The flight recorder makes way for any other recording.
local function end_flight()
  if is_flight(current) then stop_and_save() end
end

local function abandon(problem)
  if is_flight(current) then flight_settings = nil end
  session.finish()
  announce_failure(problem)
end

---@return boolean
function session.busy()
  return current ~= nil or queued ~= nil or flight_settings ~= nil
end

---Whether a sleep of the game's own is a part of its frame. In a trace it is left out.
---@return boolean
function session.counts_sleep()
  return current ~= nil and current.options.timeline ~= nil
end

---@param settings? callgrind.love.Settings Without them, or without `timeline`, it ends.
function session.set_flight(settings)
  end_flight()
  flight_settings = settings and settings.timeline and settings or nil
end

function session.save_recent()
  if not (current or core.running()) then
    return view.announce("unavailable", "The flight recorder is not running")
  end
  if not is_flight(current) then return announce_busy() end
  local ok, problem = core.try(Flight.save_recent, current)
  if not ok then announce_failure(problem) end
end

---To be called before the overlay is drawn.
function session.note_counters()
  if current and current.options.timeline then core.try(counters.note) end
end

---What runs from here to `enter_game` is neither in the profile nor in the frame's time.
function session.leave_game()
  garbage.leave_game()
  if not entered then return end
  core.try(core.pause)
  game_time, entered = game_time + core.clock() - entered, nil
end

function session.enter_game()
  garbage.enter_game()
  if not current then return end
  entered = core.clock()
  if core.has_met_deadline() then return end
  local ok, problem = core.try(core.resume)
  if not ok then abandon(problem) end
end

---@param seconds number
function session.add_wait(seconds)
  waiting_time = waiting_time + seconds
end

---@param waited number Seconds in `present`.
function session.end_frame(waited)
  if view.has_expired() then
    if current and not is_flight(current) then view.status = nil else view.clear() end
  end
  if queued then end_flight() end
  if current then
    clock.end_frame()
    local game, waiting = 1000 * game_time, 1000 * (waiting_time + waited)
    game_time, waiting_time = 0, 0
    local ok, result = core.try(current.end_frame, current, game, waiting)
    if not ok then
      abandon(result)
    elseif result then
      session.finish()
    elseif current.wants_saving then
      session.save_recent()
    end
  elseif queued then
    local recording = queued
    queued = nil
    begin(recording)
  elseif flight_settings and not core.running() then
    begin(Flight.new(flight_settings))
  end
  if view.status and not view.hidden then garbage.end_frame() else garbage.stop() end
end

---@param settings callgrind.love.Settings
function session.save_heap(settings)
  if not current or is_flight(current) then view.clear() end
  local ok, problem = core.try(heap.save, settings)
  if not ok then announce_failure(problem) end
end

---@param settings callgrind.love.Settings
function session.toggle_sampling(settings)
  if getmetatable(current) == Sampling then return session.finish() end
  if not queued then end_flight() end
  if queued or current then return announce_busy() end
  local ok, result, reason = core.try(core.can_sample)
  if ok and not reason then return begin(Sampling.new(settings)) end
  view.clear()
  view.announce("unavailable", "Sampler unavailable: " .. tostring(reason or result))
end

---A trace begins and ends between two frames.
---@param settings callgrind.love.Settings
---@param frames integer
function session.toggle_tracing(settings, frames)
  if getmetatable(current) == Tracing then
    current.is_last = true
  elseif current and not is_flight(current) then
    announce_busy()
  else
    queued = not queued and Tracing.new(settings, frames) or nil
  end
end

return session
