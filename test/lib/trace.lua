-- Runs code under the profiler, and under the oracle that says what it should have counted.
local callgrind = require "callgrind"
local profile = require "lib.profile"
local support = require "support"
local t = require "lib.harness"

local trace = {}

-- A profile spells paths with slashes, where Windows has given a backslash.
local function as_profiled(path)
  return t.windows and path:gsub("\\", "/") or path
end

local this_file = as_profiled(debug.getinfo(1, "S").source:sub(2))
local standard_globals = {}
for name in pairs(_G) do standard_globals[name] = true end

trace.load = loadstring or load

-- Runs a file, after removing the globals that earlier ones defined. Returns its results.
function trace.dofile(path, ...)
  for name in pairs(_G) do
    if not standard_globals[name] then _G[name] = nil end
  end
  return assert(loadfile(path))(...)
end

local files = 0

-- Runs source text from a file of its own, whose name is left in trace.file.
function trace.define(source, ...)
  files = files + 1
  trace.file = t.write("chunk" .. files .. ".lua", source)
  return trace.dofile(trace.file, ...)
end

-- Returns the checked profile of one call, whose caller is named `record`.
local function record(fn, options)
  options = options or {}
  options.file, options.overwrite = "trace.out", true
  callgrind.start(options)
  fn()
  local path = assert(callgrind.stop())
  return profile.read(path)
end

function trace.call(fn, options)
  return (record(fn, options))
end

local function dive(depth)
  if depth > 0 then dive(depth - 1) end
end

-- Calls fn where the VM has no need to allocate for calls: a collection frees its spare records.
function trace.warmly(fn, ...)
  collectgarbage "stop"
  dive(100)
  local result = fn(...)
  collectgarbage "restart"
  return result
end

-- Returns the profile of the function that the source text returns.
function trace.source(source, ...)
  return record((trace.define(source, ...)))
end

-- What the oracle counts in one call, as { [file] = { [line] = instructions } }.
-- The arguments after fn are the coroutines that it resumes but does not create.
function trace.oracle(fn, ...)
  local compiling = t.luajit and jit.status()
  if t.luajit then
    jit.off()
    jit.flush()
  end
  local by_source = support.count(fn, ...)
  if compiling then jit.on() end
  local by_file = {}
  for source, lines in pairs(by_source) do
    local file = as_profiled(source:match "^[@=](.*)" or "[builtin]")
    by_file[file] = by_file[file] or {}
    for line, count in pairs(lines) do by_file[file][line] = (by_file[file][line] or 0) + count end
  end
  return by_file
end

-- On LuaJIT: whether a loop of the function, or its start, leads to compiled code.
function trace.is_compiled(fn)
  local ENTRIES = { [81] = "JFORL", [84] = "JITERL", [87] = "JLOOP", [91] = "JFUNCF" }
  local util = require "jit.util"
  for at = 0, util.funcinfo(fn).bytecodes - 1 do
    if ENTRIES[util.funcbc(fn, at) % 256] then return true end
  end
  return false
end

-- The oracle's total for one call.
function trace.instructions(fn, ...)
  local total = 0
  for _, lines in pairs(trace.oracle(fn, ...)) do
    for _, count in pairs(lines) do total = total + count end
  end
  return total
end

-- Asserts that a profile made by trace.call has just the lines that the oracle counted.
function trace.same_lines(traced, expected)
  local actual = traced:lines()
  actual[this_file] = nil
  assert(next(expected), "the oracle counted nothing")
  for file, lines in pairs(expected) do
    for line, count in pairs(lines) do
      t.equal((actual[file] or {})[line], count, file .. ":" .. line)
    end
  end
  t.equal(actual, expected, "lines")
end

return trace
