local bench = require "bench"
local callgrind = require "callgrind"
local probe = require "probe"

local PERIODS, TENTH, SECONDS = 1000, 100, 0.01

local section = {
  title = "a thousand periods: the longest pause in each, in µs, and the peak size, in kB",
  columns = { "first 100", "last 100", "ratio" },
}

local function median(values, first)
  local part = {}
  for at = 1, TENTH do part[at] = values[first + at - 1] end
  table.sort(part)
  return part[TENTH / 2]
end

local function step(number)
  return coroutine.wrap(function() return ("x"):rep(number % 100) .. number end)()
end

function section.figures(mode)
  local pauses, early = {}, nil
  for period = 1, PERIODS do pauses[period] = 0 end
  local file = ("%s/%s-%s.%%n"):format(os.getenv "BENCH_SCRATCH", bench.vm, mode)
  callgrind.start { mode = mode, every = SECONDS, file = file }
  for period = 1, PERIODS do
    local next_file, last = file:gsub("%%n", ("%06d"):format(period)), os.clock()
    repeat
      for number = 1, 100 do step(number) end
      local written, now = io.open(next_file), os.clock()
      pauses[period], last = math.max(pauses[period], 1e6 * (now - last)), now
    until written and written:close()
    if period == TENTH then early = probe.peak_kilobytes() end
  end
  callgrind.stop()
  return median(pauses, 1), median(pauses, PERIODS - TENTH + 1), early, probe.peak_kilobytes()
end

function section.run()
  for _, mode in ipairs { "trace", "sample" } do
    local first, last, early, late = bench.fresh("figures", mode)
    bench.row(mode .. " pause", "%.2f", { first, last, last / first })
    bench.row(mode .. " size", "%.2f", { early, late, late / early })
  end
end

return section
