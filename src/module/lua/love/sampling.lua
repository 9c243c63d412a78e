-- A sampled recording: its live view and its files.
local core = ...
local Frames = core.use "love/frames"
local folder = core.use "love/folder"
local view = core.use "love/view"

local REFRESH = 0.5 -- seconds between two looks at the profile
local REST = 30 -- or this many times what a look took, so that a large profile is no burden

---@class callgrind.love.Sampling: callgrind.love.Recording
local Sampling = { pattern = "sample.%n.folded" }
Sampling.__index = Sampling

---@param settings callgrind.love.Settings
function Sampling.new(settings)
  return setmetatable({
    settings = settings,
    options = { mode = "sample", interval = settings.interval },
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

function Sampling:end_frame(game, waiting)
  if self.has_whole_frames then
    self.frames:add(game, waiting)
  elseif self.settings.budget then
    core.end_frame(false)
  end
  self.has_whole_frames = true

  local now = core.clock()
  if now >= self.next_look or not view.status then
    if not view.hidden then self.frames:find_culprits() end
    view.show_top(core.peek(), "samples", self.settings.rows)
    self:show_progress()
    self.next_look = now + math.max(REFRESH, REST * (core.clock() - now))
  end
end

function Sampling:save(path, profile)
  local stem = folder.escape((path:gsub("%.folded$", "")))
  local function write(part, ending)
    local written, problem = part:write(stem .. ending)
    if not written then error(problem, 0) end
    view.print("wrote " .. written)
  end
  write(profile, ".html")
  for rank, spike in ipairs(self.frames.spikes) do
    local part = core.frame_profile(spike.first, spike.last)
    local name = (".spike%d-%.0fms"):format(rank, spike.time)
    write(part, name .. ".folded")
    write(part, name .. ".html")
  end
  self.frames:find_culprits()
  view.show_top(profile, "samples", self.settings.rows)
  return ("Saved %d samples"):format(profile:total())
end

return Sampling
