local bench = require "bench"
local callgrind = require "callgrind"
local overhead = require "overhead"

local jit = package.loaded.jit

-- The row with a target gets more, and most on LuaJIT, whose runs differ most.
local ROUNDS, TARGET_ROUNDS = 12, jit and 80 or 24
local TARGET = 1.05

local section = {
  title = "time from start to stop over the unprofiled time, at 2 ms, with LuaJIT's compiler on",
  columns = overhead.columns,
}

local function sampled(work, clock)
  bench.start { mode = "sample", clock = clock }
  work()
  bench.stop()
end

-- main.lua has replaced the path on which LuaJIT finds its own modules.
local function load_jit_p()
  local pipe = assert(io.popen(bench.vm .. " -e 'io.write(package.path)'"))
  package.path = pipe:read "*a"
  pipe:close()
  require "jit.p"
end

local WAYS = {
  sampled = sampled,
  wall = function(work) sampled(work, "wall") end,
  -- A program that has used a hook gets the standing one.
  standing = function(work)
    debug.sethook(type, "r")
    debug.sethook()
    sampled(work)
  end,
  -- Whole stacks by line, as the sampler keeps them.
  ["jit.p"] = function(work)
    local profiler = require "jit.p"
    profiler.start("l1000i2", os.getenv "BENCH_SCRATCH" .. "/jit.p")
    work()
    profiler.stop()
  end,
}

-- Loading a profiler is not timed.
function section.time(way, ...)
  if way == "jit.p" then
    load_jit_p()
  elseif way ~= "plain" then
    callgrind.measure({ mode = "sample" }, os.time)
  end
  return overhead.time(WAYS[way], ...)
end

function section.run()
  overhead.row("sampled", TARGET_ROUNDS, TARGET)
  overhead.row("wall", ROUNDS)
  overhead.row(jit and "jit.p" or "standing", ROUNDS)
end

return section
