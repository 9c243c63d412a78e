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

---Raises an error if it fails.
function Flight.save_recent()
  core.gather_workers()
  local profile = core.recent_profile()
  local path = folder.write(profile, folder.prepare "flight.%n.callgrind")
  folder.write(profile, folder.stem_of(path) .. ".html")
  local heading = profile:report { limit = 1, chains = 0, format = "json" }
  local slowest, microseconds = heading:match '"slowest":%[{"frame":(%d+),"microseconds":(%d+)'
  local from, to = heading:match '"from_microseconds":(%d+),"to_microseconds":(%d+)'
  local text = ("Saved the last %.1f s in %s"):format((to - from) / 1e6, path:match "^(.*)/")
  if slowest then
    text = ("%s. The slowest frame, %s, took %.0f ms: %s")
      :format(text, slowest, microseconds / 1000, Frames.culprit_of(tonumber(slowest)))
  end
  view.announce("saved", text)
end

function Flight:end_frame(game)
  local budget = self.settings.budget
  self.frames = self.frames + 1
  if budget and game > budget and self.frames > Frames.WARM_UP and saves < MOST_SAVES
    and core.clock() >= next_save then
    next_save, saves = core.clock() + math.max(LEAST_GAP, self.settings.timeline), saves + 1
    self.wants_saving = true
  end
end

return Flight
