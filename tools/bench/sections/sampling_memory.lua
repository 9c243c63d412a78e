local bench = require "bench"
local probe = require "probe"

local SHORT, LONG = 0.2, 2 -- seconds

local section = {
  title = "growth of peak memory from 0.2 s to 2 s of sampling at 0.2 ms, in MB",
  columns = bench.with(bench.workloads, "worst"),
}

function section.growth(name)
  if package.loaded.jit then package.loaded.jit.on() end
  local work, began = bench.workload(name), os.clock()
  local function peak_at(seconds)
    repeat work(1) until os.clock() - began >= seconds
    return probe.peak_kilobytes()
  end
  bench.start { mode = "sample", interval = 0.2 }
  local early = peak_at(SHORT)
  local late = peak_at(LONG)
  bench.stop()
  return late - early
end

function section.run()
  local growth, worst = {}, 0
  for i, name in ipairs(bench.workloads) do
    growth[i] = bench.fresh("growth", name) / 1024
    worst = math.max(worst, growth[i])
  end
  bench.row("", "%.2f", bench.with(growth, worst), 1)
end

return section
