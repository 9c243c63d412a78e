local bench = require "bench"

local ROUNDS = 11
local SECONDS = 0.05 -- the least that a run takes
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

-- main.lua has replaced the path on which LuaJIT finds its own modules.
local function load_jit_p()
  local pipe, own_path = assert(io.popen(bench.vm .. " -e 'io.write(package.path)'")), package.path
  package.path = pipe:read "*a"
  pipe:close()
  local found = pcall(require, "jit.p")
  package.path = own_path
  return found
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
  local has_jit_p = jit and load_jit_p()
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
