local bench = require "bench"
local callgrind = require "callgrind"
local overhead = require "overhead"

local jit = package.loaded.jit

local section = {
  title = "memory mode from start to stop over the unprofiled time, with LuaJIT's compiler on",
  columns = overhead.columns,
}

local function followed(work)
  bench.start { mode = "memory" }
  work()
  bench.stop()
end

-- Loading the profiler is not timed.
function section.time(way, ...)
  if way == "plain" then return overhead.time(nil, ...) end
  callgrind.measure({ mode = "memory" }, os.time)
  return overhead.time(followed, ...)
end

function section.run()
  overhead.row("followed", jit and 40 or 16, jit and 1.15 or 1.05)
end

return section
