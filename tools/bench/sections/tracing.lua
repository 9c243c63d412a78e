local bench = require "bench"
local probe = require "probe"

local ROUNDS = 11
local TARGETS = { luajit = 0.7, ["lua5.4"] = 1.2 }

local section = {
  title = "time from start to stop, over an empty C line hook and over the plain interpreter",
  columns = bench.with(bench.workloads, "geo. mean"),
}

local function row(label, ratios, target)
  bench.row(label, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), target)
end

function section.run()
  local over_hook, over_plain, portable_over_hook = {}, {}, {}
  for i, name in ipairs(bench.workloads) do
    local work = bench.workload(name)
    local plain, hooked, traced, portable = bench.best_times(ROUNDS, {
      function() work(1) end,
      function() probe.hook() work(1) probe.unhook() end,
      function() bench.start() work(1) bench.stop() end,
      function() bench.start { portable = true } work(1) bench.stop() end,
    })
    over_hook[i], over_plain[i] = traced / hooked, traced / plain
    portable_over_hook[i] = portable / hooked
  end
  row("/ empty hook", over_hook, TARGETS[bench.vm])
  row("/ interpreter", over_plain)
  row("portable/hook", portable_over_hook)
end

return section
