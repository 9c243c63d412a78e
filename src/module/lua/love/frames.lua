-- The times of a sampled recording's frames, and the samples of the slowest.
local core = ...
local view = core.use "love/view"

-- Starting the sampler flushes LuaJIT's traces. Compiling them again is no spike of the game's.
local WARM_UP = 10 -- frames

---@class callgrind.love.Spike
---@field number integer
---@field time number Milliseconds in the game.
---@field first integer With `last`, where its samples are kept.
---@field last integer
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
local Frames = { HISTORY = 120 }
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

local function count_compiling(first, last)
  for _, row in ipairs(core.frame_profile(first, last):functions()) do
    if row.name == "(compiler)" then return row.self end
  end
  return 0
end

function Frames:drop_mildest()
  local dropped = table.remove(self.spikes)
  local length = dropped.last - dropped.first
  core.drop_frame(dropped.first, dropped.last)
  for _, spike in ipairs(self.spikes) do
    if spike.number > dropped.number then
      spike.first, spike.last = spike.first - length, spike.last - length
    end
  end
end

---@param game number Milliseconds, as is `waiting`.
---@param waiting number
function Frames:add(game, waiting)
  local slot = self.recent[self.count % self.HISTORY + 1]
  slot.game, slot.waiting = game, waiting
  self.count, self.game, self.waiting = self.count + 1, self.game + game, self.waiting + waiting
  if not self.budget then return end

  local first, last = core.end_frame(true)
  if game > self.budget and self.count <= WARM_UP then
    game = game - self.interval * count_compiling(first, last)
  end
  if game <= self.budget then return core.drop_frame(first, last) end
  self.over = self.over + 1
  local spikes, at = self.spikes, 1
  while spikes[at] and spikes[at].time >= game do at = at + 1 end
  table.insert(spikes, at, { number = self.count, time = game, first = first, last = last })
  if #spikes > self.limit then self:drop_mildest() end
end

function Frames:find_culprits()
  for _, spike in ipairs(self.spikes) do
    if not spike.culprit then
      local profile = core.frame_profile(spike.first, spike.last)
      local top = profile:chains({ limit = 1, chains = 1, depth = view.DEPTH })[1]
      local chain = top and top.chains[1] or {}
      spike.culprit = top and view.name_of(top) .. view.callers(chain) or "no samples"
    end
  end
end

return Frames
