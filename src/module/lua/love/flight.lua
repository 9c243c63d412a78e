-- The flight recorder: a sampled recording that keeps only its last seconds, and has no end.
local core = ...
local Frames = core.use "love/frames"
local Sampling = core.use "love/sampling"
local folder = core.use "love/folder"
local view = core.use "love/view"

-- A game that is always over its budget must neither stutter from saving nor fill the disk.
local LEAST_GAP, MOST_SAVES = 10, 20 -- seconds; files that slow frames save by themselves

local next_save, saves = 0, 0

---@class callgrind.love.Flight: callgrind.love.Recording
local Flight = {}
Flight.__index = Flight

---@param settings callgrind.love.Settings
function Flight.new(settings)
  local options = Sampling.options_for(settings, settings.timeline)
  options.file = false
  return setmetatable({ settings = settings, options = options, frames = 0 }, Flight)
end

-- A game's first frames hold its loading, which is no hitch.
local function slowest_in(heading)
  for number, microseconds in heading:gmatch '{"frame":(%d+),"microseconds":(%d+)' do
    if tonumber(number) > Frames.WARM_UP then return tonumber(number), microseconds / 1000 end
  end
end

---Names the frame that has asked to be saved, or else the slowest. Raises an error if it fails.
function Flight:save_recent()
  local hitch = self.wants_saving and self.hitch
  self.hitch, self.wants_saving = nil, false
  core.gather_workers()
  local profile = core.recent_profile()
  local path = folder.write(profile, folder.prepare "flight.%n.callgrind")
  folder.write(profile, folder.stem_of(path) .. ".html")
  local heading = profile:report { limit = 1, chains = 0, format = "json" }
  local from, to = heading:match '"from_microseconds":(%d+),"to_microseconds":(%d+)'
  local text = ("Saved the last %.1f s in %s"):format((to - from) / 1e6, path:match "^(.*)/")
  local number, milliseconds = slowest_in(heading)
  if hitch then number, milliseconds = hitch.number, hitch.milliseconds end
  if number then
    text = ("%s. Frame %d took %.0f ms: %s")
      :format(text, number, milliseconds, Frames.culprit_of(number))
  end
  view.announce("saved", text)
end

-- A hitch that comes too soon after a save waits for its turn, as long as it is on the timeline.
function Flight:end_frame(game)
  local budget, seconds, now = self.settings.budget, self.settings.timeline, core.clock()
  self.frames = self.frames + 1
  if self.hitch and now > self.hitch.ended + seconds then self.hitch = nil end
  if budget and game > (self.hitch and self.hitch.milliseconds or budget)
    and self.frames > Frames.WARM_UP then
    self.hitch = { number = self.frames, milliseconds = game, ended = now }
  end
  if self.hitch and saves < MOST_SAVES and now >= next_save then
    next_save, saves = now + math.max(LEAST_GAP, seconds), saves + 1
    self.wants_saving = true
  end
end

return Flight
