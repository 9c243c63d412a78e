local bench = require "bench"
local probe = require "probe"

local SMALL, LARGE = 1, 10

local section = {
  title = "extra peak memory of the process when ten times the work is traced, in MB",
  columns = bench.with(bench.workloads, "worst"),
}

function section.peak(name, scale)
  local work = bench.workload(name)
  bench.start()
  work(scale)
  bench.stop()
  return probe.peak_kilobytes()
end

function section.run()
  local extra, worst = {}, -math.huge
  for i, name in ipairs(bench.workloads) do
    extra[i] = (bench.fresh("peak", name, LARGE) - bench.fresh("peak", name, SMALL)) / 1024
    worst = math.max(worst, extra[i])
  end
  bench.row("", "%.2f", bench.with(extra, worst), 1)
end

return section
