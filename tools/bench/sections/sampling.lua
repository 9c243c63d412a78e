local bench = require "bench"
local probe = require "probe"

local ROUNDS = 15
local SECONDS = 0.15 -- the least that a run takes, so that it has some 100 samples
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

local function sampled(work, lines)
  bench.start { mode = "sample", lines = lines }
  work()
  bench.stop()
end

local function under_call_hook(work)
  probe.hook_calls()
  work()
  probe.unhook()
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

function section.run()
  if jit then jit.on() end
  local rows = { { "", sampled, TARGETS[bench.vm] or OTHER_TARGET } }
  if not jit then
    rows[2] = { "call hook", under_call_hook }
  else
    rows[2] = { "lines", function(work) sampled(work, true) end }
    rows[3] = load_jit_p() and { "jit.p", under_jit_p } or nil
  end

  local ratios = {}
  for column, name in ipairs(bench.workloads) do
    local work, runs = sized(name), {}
    for i, row in ipairs(rows) do runs[i] = function() row[2](work) end end
    ratios[column] = bench.median_ratios(ROUNDS, function() plain(work) end, runs)
  end
  for i, row in ipairs(rows) do
    local values = {}
    for column in ipairs(ratios) do values[column] = ratios[column][i] end
    bench.row(row[1], "%.2f", bench.with(values, bench.geometric_mean(values)), row[3])
  end
end

return section
