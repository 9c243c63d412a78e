local bench = require "bench"
local probe = require "probe"
local jobs = dofile "test/lib/large_jobs.lua"

local ROUNDS = 2
-- Below these, a ratio would show only noise.
local LEAST_SECONDS, LEAST_KILOBYTES = 0.002, 1024

local names = {}
for i, job in ipairs(jobs) do names[i] = job.name:sub(1, 9) end

local section = {
  title = "growth of a profiled run from a tenth of the full size to all of it, over the growth of"
    .. " the job: tenfold, or more if the bare run grows more",
  columns = bench.with(names, "worst"),
}

-- The time includes the start and the stop.
function section.cost(index, divisor, mode)
  local job = jobs[tonumber(index)]
  local before = probe.peak_kilobytes()
  local seconds = bench.time(function()
    local run = job.prepare(math.floor(job.size / divisor))
    if mode ~= "bare" then bench.start { mode = mode, accumulate = true } end
    run()
    if mode ~= "bare" then bench.stop() end
  end)
  return math.max(seconds, LEAST_SECONDS),
    math.max(probe.peak_kilobytes() - before, LEAST_KILOBYTES)
end

local function growth(index, mode)
  local seconds, kilobytes = { math.huge, math.huge }, {}
  for _ = 1, ROUNDS do
    for i, divisor in ipairs { 10, 1 } do
      local time, memory = bench.fresh("cost", index, divisor, mode)
      seconds[i], kilobytes[i] = math.min(seconds[i], time), memory
    end
  end
  return { time = seconds[2] / seconds[1], memory = kilobytes[2] / kilobytes[1] }
end

function section.run()
  local bare = {}
  for i in ipairs(jobs) do bare[i] = growth(i, "bare") end
  for _, mode in ipairs { "trace", "sample" } do
    local profiled = {}
    for i in ipairs(jobs) do profiled[i] = growth(i, mode) end
    for _, what in ipairs { "time", "memory" } do
      local ratios, worst = {}, 0
      for i in ipairs(jobs) do
        ratios[i] = profiled[i][what] / math.max(bare[i][what], 10)
        worst = math.max(worst, ratios[i])
      end
      -- Larger tables miss the cache more, and arrays double. Quadratic growth would give 10.
      bench.row(mode .. " " .. what, "%.2f", bench.with(ratios, worst), 2)
    end
  end
end

return section
