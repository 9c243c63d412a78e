local bench = require "bench"
local probe = require "probe"

local ROUNDS = 12
local TARGETS = { luajit = 0.6, ["lua5.1"] = 1.4, ["lua5.3"] = 1.2, ["lua5.4"] = 0.85 }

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
    local function timed(before, after)
      return function()
        collectgarbage()
        return bench.time(function() before() work(1) after() end)
      end
    end
    local ratios = bench.paired_ratios(ROUNDS, timed(probe.hook, probe.unhook), {
      timed(probe.unhook, probe.unhook),
      timed(bench.start, bench.stop),
      timed(function() bench.start { portable = true } end, bench.stop),
    })
    over_hook[i], over_plain[i], portable_over_hook[i] = ratios[2], ratios[2] / ratios[1], ratios[3]
  end
  row("/ empty hook", over_hook, TARGETS[bench.vm])
  row("/ interpreter", over_plain)
  row("portable/hook", portable_over_hook)
end

return section
