-- A sampled recording: its live view and its files.
local core = ...
local Frames = core.use "love/frames"
local folder = core.use "love/folder"
local view = core.use "love/view"

local REFRESH = 0.5 -- seconds between two looks at the profile
local REST = 30 -- or this many times what a look took, so that a large profile is no burden

---@class callgrind.love.Sampling: callgrind.love.Recording
local Sampling = { pattern = "sample.%n.callgrind" }
Sampling.__index = Sampling

---A slow frame may have waited, which only Linux can sample on request.
---@param settings callgrind.love.Settings
---@param timeline true|number
---@return callgrind.Options
function Sampling.options_for(settings, timeline)
  local clock = jit and jit.os == "Linux" and "wall" or nil
  return { mode = "sample", interval = settings.interval, clock = clock, timeline = timeline }
end

---@param settings callgrind.love.Settings
function Sampling.new(settings)
  return setmetatable({
    settings = settings,
    options = Sampling.options_for(settings, true),
    frames = Frames.new(settings),
    next_look = 0,
  }, Sampling)
end

function Sampling:show_progress()
  local key, total = self.settings.keys.sample, view.top and view.top.total or 0
  view.frames = self.frames
  view.progress("recording", ("Recording: %d samples%s")
    :format(total, key and ". " .. key.label .. " stops" or ""))
end

function Sampling:show_top()
  view.show_top(core.peek(), "samples", self.settings.rows)
  view.top.milliseconds = self.frames.count > 0 and self.settings.interval / self.frames.count
end

function Sampling:end_frame(game, waiting)
  self.frames:add(game, waiting)
  local now = core.clock()
  if now >= self.next_look or not view.status then
    if not view.hidden then self.frames:find_culprits() end
    self:show_top()
    self:show_progress()
    self.next_look = now + math.max(REFRESH, REST * (core.clock() - now))
  end
end

function Sampling:save(path, profile)
  local stem = folder.stem_of(path)
  folder.write(profile, stem .. ".html")
  folder.write(profile, stem .. ".folded")
  for rank, spike in ipairs(self.frames.spikes) do
    local part = Frames.profile_of(spike.number)
    if part then folder.write(part, stem .. (".spike%d-%.0fms.folded"):format(rank, spike.time)) end
  end
  self.frames:find_culprits()
  self:show_top()
  return ("Saved %d samples"):format(profile:total())
end

return Sampling
