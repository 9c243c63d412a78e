local bench = require "bench"
local probe = require "probe"

local ROUNDS = 5
local TARGETS = { luajit = 1.6, ["lua5.4"] = 1.8 }

local section = {
  title = "time from start to stop, over an empty C line hook and over the plain interpreter",
  columns = bench.with(bench.workloads, "geo. mean"),
}

function section.run()
  local over_hook, over_plain = {}, {}
  for i, name in ipairs(bench.workloads) do
    local work = bench.workload(name)
    local plain, hooked, traced = bench.best_times(ROUNDS, {
      function() work(1) end,
      function() probe.hook() work(1) probe.unhook() end,
      function() bench.start() work(1) bench.stop() end,
    })
    over_hook[i], over_plain[i] = traced / hooked, traced / plain
  end
  bench.row("/ empty hook", "%.2f", bench.with(over_hook, bench.geometric_mean(over_hook)),
    TARGETS[bench.vm])
  bench.row("/ interpreter", "%.2f", bench.with(over_plain, bench.geometric_mean(over_plain)))
end

return section
