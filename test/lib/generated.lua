-- Runs the programs of lib/generate.lua in the surroundings that they expect.
local generate = require "lib.generate"
local t = require "lib.harness"
local trace = require "lib.trace"

local generated = {}

-- Each step of the collector is to be a whole cycle, so that finalizers run in small programs.
if t.version == "5.4" then
  collectgarbage("incremental", 400, 1000, 30)
elseif t.version == "5.5" then
  collectgarbage("param", "pause", 400)
  collectgarbage("param", "stepmul", 1000)
  collectgarbage("param", "stepsize", 262144)
else
  collectgarbage("setpause", 400)
  collectgarbage("setstepmul", 1000000)
end

-- Objects that have a finalizer once the program gives them one.
local function doom(doomed)
  if newproxy then
    doomed[1] = newproxy(true)
    doomed[2], doomed.metatable = newproxy(doomed[1]), getmetatable(doomed[1])
  else
    doomed.metatable = { __gc = true }
    for i = 1, 2 do doomed[i] = setmetatable({}, doomed.metatable) end
  end
end

-- Passes a loaded program to `observe`, which may run it once.
function generated.run(program, observe, ...)
  local doomed = {}
  -- A coroutine makes them, so that no stale register of this thread keeps one alive.
  coroutine.wrap(doom)(doomed)
  package.loaded.doomed = doomed
  local result = observe(program, ...)
  doomed.metatable.__gc = nil
  return result
end

-- On LuaJIT, in a new state: lets the compiler and the tracer take turns over one copy of a
-- program.
function generated.check_turns(seed)
  -- LuaJIT from 2022 crashes by itself when it compiles a chain of __concat.
  local source = generate(seed):gsub("__concat = [^,]*", "__concat = support.zero")
  local program = assert(trace.load(source, "=seed" .. seed))
  local function bystander() for _ = 1, 100 do end end
  local options = { events = seed % 2 == 0 and { "Allocated", "NativeTime" } or nil }
  local traced
  -- A resume from C would make every recording drop all code.
  require("support").resume_each = function(...)
    for _, thread in ipairs { ... } do coroutine.resume(thread) end
  end
  jit.opt.start("hotloop=2", "hotexit=2")
  trace.call(os.time) -- The first recording drops all compiled code.
  for _ = 1, 2 do
    bystander()
    for _ = 1, 3 do generated.run(program, pcall) end
    traced = generated.run(program, trace.call, options)
  end
  assert(trace.is_compiled(bystander), "all compiled code was dropped")
  trace.same_lines(traced, generated.run(program, trace.oracle))
  t.equal(traced.desc.Warning, nil)
  return "agreed"
end

return generated
