-- What a profiler adds to the workloads, with LuaJIT's compiler on. A section that uses this has
-- a function `time(way, ...)`, which each new process calls and which ends in `overhead.time`.
local bench = require "bench"

local SECONDS = 0.2 -- about what a run takes, so that it has 100 samples

local overhead = { columns = bench.with(bench.workloads, "geo. mean") }

-- LuaJIT's choice of traces depends on where the bytecode lies and on what ran before, and in a
-- tiny heap a profiler's own few tables set the collector's pace. Left alone, either can favour one
-- side by 30% in every run. So each run has its own process, with a scattered heap of a megabyte.
local function scatter_heap(seed)
  local kept = { ballast = ("x"):rep(1e6) }
  math.randomseed(tonumber(seed))
  for i = 1, 200 do
    local text = ("x"):rep(math.random(1500)) .. i
    kept[i] = math.random(2) == 1 and text
  end
  collectgarbage()
  return kept
end

-- `way` is given the work, and runs it. Without one, the work runs plainly.
function overhead.time(way, name, scale, seed)
  overhead.heap = scatter_heap(seed)
  local workload = bench.workload(name)
  local function work() workload(scale) end
  if package.loaded.jit then package.loaded.jit.on() end
  return bench.time(way and function() way(work) end or work)
end

local runs, scales = 0, {}

local function time(way, name, scale)
  runs = runs + 1
  return bench.fresh("time", way, name, scale, runs)
end

function overhead.row(way, rounds, target)
  local ratios, trial = {}, 8
  for i, name in ipairs(bench.workloads) do
    scales[name] = scales[name] or math.ceil(trial * SECONDS / time("plain", name, trial))
    local function run(how) return function() return time(how, name, scales[name]) end end
    ratios[i] = bench.paired_ratios(rounds, run "plain", { run(way) })[1]
  end
  bench.row(way, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), target)
end

return overhead
