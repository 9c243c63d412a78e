local bench = require "bench"
local callgrind = require "callgrind"
local overhead = require "overhead"

local ROUNDS = package.loaded.jit and 40 or 16

local section = {
  title = "sampling with a timeline over sampling without one, at 1 ms, with the file",
  columns = overhead.columns,
}

function section.time(way, ...)
  callgrind.measure({ mode = "sample" }, os.time) -- Loading the profiler is not timed.
  return overhead.time(function(work)
    bench.start { mode = "sample", interval = 1, timeline = way == "timeline" }
    work()
    bench.stop()
  end, ...)
end

function section.run()
  overhead.row("timeline", ROUNDS, 1.02)
end

return section
