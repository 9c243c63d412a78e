local bench = require "bench"
local probe = require "probe"

local FEW, MANY = 1000, 100000

local section = {
  title = "peak memory of the process while frames accumulate with all events and stacks, in MB",
  columns = { "1,000", "100,000", "growth" },
}

local function frame(number)
  local function label() return { tostring(number % 10) } end
  coroutine.wrap(label)()
  pcall(label)
end

function section.peaks()
  local options = { accumulate = true, stacks = true, events = { "Allocated", "NativeTime" } }
  local early
  for number = 1, MANY do
    bench.start(options)
    frame(number)
    bench.stop()
    if number == FEW then early = probe.peak_kilobytes() end
  end
  return early / 1024, probe.peak_kilobytes() / 1024
end

function section.run()
  local few, many = bench.fresh "peaks"
  bench.row("", "%.2f", { few, many, many - few }, 0)
end

return section
