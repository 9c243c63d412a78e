local bench = require "bench"
local callgrind = require "callgrind"

local CALLS, ROUNDS = 100000, 15

local section = {
  title = "nanoseconds of NativeTime for each call of a C function that does next to nothing",
  columns = { "least", "most", "median" },
}

local function calls(native)
  for _ = 1, CALLS do native() end
end

-- Each process measures the hook's cost once.
function section.once()
  local native = require("probe").arguments
  local profile = callgrind.measure({ events = { "NativeTime" } }, calls, native)
  return profile:total "NativeTime" / CALLS
end

function section.run()
  local times = {}
  for round = 1, ROUNDS do times[round] = bench.fresh "once" end
  table.sort(times)
  bench.row("", "%.1f", { times[1], times[ROUNDS], times[(ROUNDS + 1) / 2] })
end

return section
