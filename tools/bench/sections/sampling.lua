local bench = require "bench"
local callgrind = require "callgrind"

local jit = package.loaded.jit

-- The row with a target gets more, and most on LuaJIT, whose runs differ most.
local ROUNDS, TARGET_ROUNDS = 12, jit and 80 or 24
local SECONDS = 0.2 -- about what a run takes, so that it has 100 samples
local TARGET = 1.05

local section = {
  title = "time from start to stop over the unprofiled time, at 2 ms, with LuaJIT's compiler on",
  columns = bench.with(bench.workloads, "geo. mean"),
}

local function sampled(work, clock)
  bench.start { mode = "sample", clock = clock }
  work()
  bench.stop()
end

-- main.lua has replaced the path on which LuaJIT finds its own modules.
local function load_jit_p()
  local pipe = assert(io.popen(bench.vm .. " -e 'io.write(package.path)'"))
  package.path = pipe:read "*a"
  pipe:close()
  require "jit.p"
end

local WAYS = {
  plain = function(work) work() end,
  sampled = sampled,
  wall = function(work) sampled(work, "wall") end,
  -- A program that has used a hook gets the standing one.
  standing = function(work)
    debug.sethook(type, "r")
    debug.sethook()
    sampled(work)
  end,
  -- Whole stacks by line, as the sampler keeps them.
  ["jit.p"] = function(work)
    local profiler = require "jit.p"
    profiler.start("l1000i2", os.getenv "BENCH_SCRATCH" .. "/jit.p")
    work()
    profiler.stop()
  end,
}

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

-- Loading a profiler is not timed.
function section.time(way, name, scale, seed)
  if way == "jit.p" then
    load_jit_p()
  elseif way ~= "plain" then
    callgrind.measure({ mode = "sample" }, os.time)
  end
  section.heap = scatter_heap(seed)
  local work = bench.workload(name)
  if jit then jit.on() end
  return bench.time(function() WAYS[way](function() work(scale) end) end)
end

local runs = 0

local function time(way, name, scale)
  runs = runs + 1
  return bench.fresh("time", way, name, scale, runs)
end

local function row(way, scales, rounds, target)
  local ratios = {}
  for i, name in ipairs(bench.workloads) do
    local function run(how) return function() return time(how, name, scales[i]) end end
    ratios[i] = bench.paired_ratios(rounds, run "plain", { run(way) })[1]
  end
  bench.row(way, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), target)
end

function section.run()
  local scales = {}
  for i, name in ipairs(bench.workloads) do
    local trial = 8
    scales[i] = math.ceil(trial * SECONDS / time("plain", name, trial))
  end
  row("sampled", scales, TARGET_ROUNDS, TARGET)
  for _, way in ipairs({ "wall", jit and "jit.p" or "standing" }) do
    row(way, scales, ROUNDS)
  end
end

return section
