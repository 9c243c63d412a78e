local bench = require "bench"

local ROUNDS = 5

local section = {
  title = "time with Allocated and NativeTime, or with stacks, over plain tracing",
  columns = bench.with(bench.workloads, "geo. mean"),
}

local function row(label, ratios, target)
  bench.row(label, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), target)
end

-- Extra events always count portably, so that is the like-for-like yardstick.
function section.run()
  local over_portable, over_default, stacks = {}, {}, {}
  for i, name in ipairs(bench.workloads) do
    local work = bench.workload(name)
    local function traced(options)
      return function() bench.start(options) work(1) bench.stop() end
    end
    local default, portable, events, stacked = bench.best_times(ROUNDS, {
      traced {},
      traced { portable = true },
      traced { events = { "Allocated", "NativeTime" } },
      traced { stacks = true },
    })
    over_portable[i], over_default[i] = events / portable, events / default
    stacks[i] = stacked / default
  end
  row("both/portable", over_portable, 2)
  row("both/default", over_default)
  row("stacks/default", stacks)
end

return section
