-- The counters that each frame of a sampled recording gets.
local core = ...

local counters = {}

local stats, collections, is_counting = {}, 0, false
local has_sentinel = false

-- An object that nothing holds is finalized once in each collection.
local function on_collection()
  collections, has_sentinel = collections + 1, is_counting
  if is_counting then getmetatable(newproxy(true)).__gc = on_collection end
end

function counters.start()
  collections, is_counting = -1, newproxy ~= nil
  if has_sentinel then collections = 0 else on_collection() end
end

function counters.stop()
  is_counting = false
end

---To be called before `present`, which resets LÖVE's figures, and before the overlay is drawn.
function counters.note()
  core.counter("Lua heap, bytes", 1024 * collectgarbage "count")
  if is_counting then core.counter("Collections", collections) end
  collections = 0
  if love.graphics.isActive() then
    core.counter("Draw calls", love.graphics.getStats(stats).drawcalls)
  end
end

return counters
