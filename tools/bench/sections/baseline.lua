-- Sets this build against another, whose folder BENCH_BASELINE names.
local bench = require "bench"
local callgrind = require "callgrind"

local ROUNDS = 16
local SECONDS = 0.1 -- about what a run takes
local WAYS = { trace = {}, portable = { portable = true }, sample = { mode = "sample" } }

local section = {
  title = "time from start to stop, over that of the build in BENCH_BASELINE",
  columns = bench.with(bench.workloads, "geo. mean"),
}

-- Loading the profiler is not timed.
function section.time(way, name, scale)
  callgrind.measure(os.time)
  local work = bench.workload(name)
  if package.loaded.jit and way == "sample" then package.loaded.jit.on() end
  return bench.time(function() bench.start(WAYS[way]) work(tonumber(scale)) bench.stop() end)
end

function section.run()
  local baseline = os.getenv "BENCH_BASELINE"
  if not baseline then return print(bench.vm .. " skipped: BENCH_BASELINE is not set") end
  for _, way in ipairs { "trace", "portable", "sample" } do
    local ratios = {}
    for i, name in ipairs(bench.workloads) do
      local scale = math.ceil(SECONDS / bench.fresh("time", way, name, 1))
      ratios[i] = bench.paired_ratios(ROUNDS,
        function() return bench.fresh_in(baseline, "time", way, name, scale) end,
        { function() return bench.fresh("time", way, name, scale) end })[1]
    end
    bench.row(way, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)))
  end
end

return section
