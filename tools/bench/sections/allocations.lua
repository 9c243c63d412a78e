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

-- Both sides load the profiler, untimed. That alone moves blocks in malloc's heap, which changes
-- the speed of a program that makes much garbage.
function section.time(way, ...)
  callgrind.measure({ mode = "memory" }, os.time)
  return overhead.time(way ~= "plain" and followed or nil, ...)
end

function section.run()
  overhead.row("followed", jit and 40 or 16, jit and 1.15 or 1.05)
end

return section
