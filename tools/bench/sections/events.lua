local bench = require "bench"
local probe = require "probe"

local ROUNDS = 12
local TARGETS = { luajit = 1.0, ["lua5.4"] = 1.3 }
local BOTH = { "Allocated", "NativeTime" }

local section = {
  title = "time with Allocated, NativeTime and stacks, over an empty C line hook",
  columns = bench.with(bench.workloads, "geo. mean"),
}

local ROWS = {
  { "Allocated", { events = { "Allocated" } } },
  { "NativeTime", { events = { "NativeTime" } } },
  { "stacks", { stacks = true } },
  { "all three", { events = BOTH, stacks = true }, TARGETS[bench.vm] },
}

function section.run()
  local by_row = { {}, {}, {}, {} }
  for i, name in ipairs(bench.workloads) do
    local work, traced = bench.workload(name), {}
    local function timed(before, after)
      return function()
        collectgarbage()
        return bench.time(function() before() work(1) after() end)
      end
    end
    for j, row in ipairs(ROWS) do
      traced[j] = timed(function() bench.start(row[2]) end, bench.stop)
    end
    for j, ratio in ipairs(bench.paired_ratios(ROUNDS, timed(probe.hook, probe.unhook), traced)) do
      by_row[j][i] = ratio
    end
  end
  for j, row in ipairs(ROWS) do
    bench.row(row[1], "%.2f", bench.with(by_row[j], bench.geometric_mean(by_row[j])), row[3])
  end
end

return section
