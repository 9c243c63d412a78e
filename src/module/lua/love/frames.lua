-- The times of a sampled recording's frames, and which were the slowest.
local core = ...
local view = core.use "love/view"

-- Starting the sampler flushes LuaJIT's traces. Compiling them again is no spike of the game's.
local WARM_UP = 10 -- frames

---@class callgrind.love.Spike
---@field number integer
---@field time number Milliseconds in the game.
---@field culprit? string Its top function, once that has been looked up.

---@class callgrind.love.Frames
---@field count integer
---@field game number Milliseconds in the game, over all frames.
---@field waiting number
---@field over integer How many frames were over the budget.
---@field budget? number
---@field limit integer How many spikes to keep.
---@field interval number Milliseconds per sample.
---@field recent { game: number, waiting: number }[] A ring of the last `HISTORY` frames.
---@field spikes callgrind.love.Spike[] The slowest first.
local Frames = { HISTORY = 120, WARM_UP = WARM_UP }
Frames.__index = Frames

---@param settings callgrind.love.Settings
---@return callgrind.love.Frames
function Frames.new(settings)
  local recent = {}
  for at = 1, Frames.HISTORY do recent[at] = { game = 0, waiting = 0 } end
  return setmetatable({
    count = 0, game = 0, waiting = 0, over = 0, recent = recent, spikes = {},
    budget = settings.budget, limit = settings.spikes, interval = settings.interval,
  }, Frames)
end

---@param number integer
---@return callgrind.Profile? # Nothing once the frame has fallen from the timeline.
function Frames.profile_of(number)
  local ok, profile = core.try(core.frame_profile, number)
  return ok and profile or nil
end

local function count_compiling(number)
  local profile = Frames.profile_of(number)
  for _, row in ipairs(profile and profile:functions() or {}) do
    if row.name == "(compiler)" then return row.self end
  end
  return 0
end

---The timeline must have the frame by now.
---@param game number Milliseconds, as is `waiting`.
---@param waiting number
function Frames:add(game, waiting)
  local slot = self.recent[self.count % self.HISTORY + 1]
  slot.game, slot.waiting = game, waiting
  self.count, self.game, self.waiting = self.count + 1, self.game + game, self.waiting + waiting
  if not self.budget or game <= self.budget then return end
  local excused = self.count <= WARM_UP and self.interval * count_compiling(self.count) or 0
  if game - excused <= self.budget then return end
  self.over = self.over + 1
  local spikes, at = self.spikes, 1
  while spikes[at] and spikes[at].time >= game do at = at + 1 end
  table.insert(spikes, at, { number = self.count, time = game })
  spikes[self.limit + 1] = nil
end

---A frame's top function, with its callers.
---@param number integer
---@return string
function Frames.culprit_of(number)
  local profile = Frames.profile_of(number)
  local top = profile and profile:chains({ limit = 1, chains = 1, depth = view.DEPTH })[1]
  return top and view.name_of(top) .. view.callers(top.chains[1] or {}) or "no samples"
end

function Frames:find_culprits()
  for _, spike in ipairs(self.spikes) do
    spike.culprit = spike.culprit or Frames.culprit_of(spike.number)
  end
end

return Frames
