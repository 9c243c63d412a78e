local bench = require "bench"

local TABLES, ENTRIES, FRAMES, ROUNDS = 1000, 100, 20, 5

local section = {
  title = "the slowest later stop over the first, with 100,000 entries reachable from _G",
  columns = { "first, ms", "later, ms", "ratio" },
}

-- A tenth of the entries are functions, a tenth are tables, and the rest are numbers.
local function fill_globals()
  local world = {}
  for i = 1, TABLES do
    local object = {}
    for j = 1, ENTRIES do
      object["field" .. j] = j % 10 == 0 and function() return j end or j % 10 == 1 and {} or j
    end
    world["object" .. i] = object
  end
  rawset(_G, "world", world)
  return world
end

-- Returns the time of the first stop and of the slowest after it. Each frame calls a function that
-- a scan finds and a new closure that none does. With "new-code", each also runs a function that
-- no earlier frame ran.
function section.frames(kind)
  local world, first, later = fill_globals(), nil, 0
  local load_text = rawget(_G, "loadstring") or load
  for frame = 1, FRAMES do
    local extra = kind == "new-code" and load_text("return " .. frame) or os.time
    local function hidden() return frame end
    collectgarbage()
    bench.start()
    world.object1.field10()
    hidden()
    extra()
    local time = bench.time(bench.stop)
    if first then later = math.max(later, time) else first = time end
  end
  return first, later
end

function section.run()
  for _, kind in ipairs { "same-code", "new-code" } do
    local first, later = math.huge, math.huge
    for _ = 1, ROUNDS do
      local this_first, this_later = bench.fresh("frames", kind)
      first, later = math.min(first, this_first), math.min(later, this_later)
    end
    bench.row(kind, "%.3f", { first * 1000, later * 1000, later / first }, 0.1)
  end
end

return section
