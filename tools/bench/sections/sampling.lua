local bench = require "bench"

local ROUNDS = 7
local SECONDS = 0.1 -- of each run, so that it has some 50 samples
local TARGETS = { luajit = 1.05, ["lua5.4"] = 1.4 }
local OTHER_TARGET = 1.2

local jit = package.loaded.jit

local section = {
  title = "time from start to stop over the unprofiled time, at 2 ms, with LuaJIT's compiler on",
  columns = bench.with(bench.workloads, "geo. mean"),
}

-- Both profilers flush LuaJIT's traces, so the plain run must compile its own too.
local function plain(work)
  if jit then jit.flush() end
  work()
end

local function sampled(work)
  bench.start { mode = "sample" }
  work()
  bench.stop()
end

-- Whole stacks by line, as the sampler keeps them.
local function under_jit_p(work)
  local profiler = require "jit.p"
  profiler.start("l1000i2", os.getenv "BENCH_SCRATCH" .. "/jit.p")
  work()
  profiler.stop()
end

local function sized(name)
  local work, scale = bench.workload(name), 1
  while bench.time(function() work(scale) end) < SECONDS do scale = scale * 2 end
  return function() work(scale) end
end

local function row(label, ratios, target)
  bench.row(label, "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), target)
end

function section.run()
  if jit then jit.on() end
  local has_jit_p = jit and pcall(require, "jit.p")
  local ours, theirs = {}, {}
  for i, name in ipairs(bench.workloads) do
    local work = sized(name)
    local base, our_time, their_time = bench.best_times(ROUNDS, {
      function() plain(work) end,
      function() sampled(work) end,
      has_jit_p and function() under_jit_p(work) end or nil,
    })
    ours[i], theirs[i] = our_time / base, their_time and their_time / base
  end
  row("", ours, TARGETS[bench.vm] or OTHER_TARGET)
  if has_jit_p then row("jit.p", theirs) end
end

return section
