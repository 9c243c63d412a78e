-- Uses the profiler while memory runs out at each request in turn, with a new Lua state for each.
-- It runs in a child of scenarios/faults_memory.lua, in a folder that holds program.lua.
local callgrind = require "callgrind"
local faults = require "support.faults"
local host = require "support.host"

local starve = {}

-- LuaJIT's compiler can crash when Lua has no memory, with no profiler loaded.
if jit then jit.off(true, true) end

-- What follows, down to starve.trial, runs in the new state.

local program, lua_is_starved, problem
local failures = 0

-- Allocates nothing, since there may be nothing to allocate.
local function note_failure(message)
  failures = failures + 1
  if type(message) ~= "string" or not message:find("memory", 1, true) then
    problem = problem or message or "a failure without a message"
  end
end

-- Calls the profiler, which may fail only by naming the cause.
local function try(fn, ...)
  local ok, first, second = pcall(fn, ...)
  if ok and (first ~= nil or second == nil) then return true, first, second end
  if ok then note_failure(second) else note_failure(first) end
  return false
end

local function run_program()
  local ok, result = pcall(program.run)
  if not ok and lua_is_starved then
    -- These are the words of Lua 5.2's own table.sort when its stack cannot grow.
    local is_sorts = _VERSION == "Lua 5.2" and result == "program.lua:12: stack overflow ()"
    note_failure(is_sorts and "not enough memory" or result)
  elseif result ~= program.RESULT then
    problem = problem or result or "the program gave no result"
  end
end

local function counts_of(profile)
  local rows = {}
  for _, row in ipairs(profile:functions()) do
    if row.file == "program.lua" then
      local fields = { row.line, row.name, row.calls, row.self, row.inclusive }
      rows[#rows + 1] = table.concat(fields, " ")
    end
  end
  table.sort(rows)
  return table.concat(rows, "\n")
end

local function tracing(options)
  options.file = "out"
  return function()
    if not try(callgrind.start, options) then return run_program() end
    run_program()
    try(callgrind.pause)
    try(callgrind.resume)
    try(callgrind.dump)
    run_program()
    return select(3, try(callgrind.stop))
  end
end

local function spin(term)
  local began = host.cpu()
  repeat for _ = 1, 30000 do term.turns = 1 end until host.cpu() - began > term.seconds
end

-- Goes on until there is a sample, or until it is clear that none will come.
local function sampled(options)
  local described = false
  options.mode, options.interval, options.lines = "sample", 0.1, true
  options.capture = { [spin] = function() described = true return "a term" end }
  local started = try(callgrind.start, options)
  run_program()
  if not started then return end
  for _ = 1, 100 do
    spin { seconds = 0.0004 }
    if not try(callgrind.dump) or described then break end
  end
  return select(3, try(callgrind.stop))
end

local ACCUMULATE = { file = "out", accumulate = true }

-- Each returns the profile, if it got one.
local RECORDINGS = {
  tracing = tracing {},
  portable = tracing { portable = true },
  events = tracing { events = { "Allocated", "NativeTime" }, stacks = true },
  accumulate = function()
    local profile
    for _ = 1, 2 do
      local started = try(callgrind.start, ACCUMULATE)
      run_program()
      profile = started and select(3, try(callgrind.stop))
    end
    if profile then try(profile.total, profile) end
    return profile
  end,
  measure = function()
    return (select(2, try(callgrind.measure, { events = { "Allocated" } }, run_program)))
  end,
  sampling = function() return sampled { file = "out" } end,
  memory = tracing { mode = "memory", rate = 1 },
  heap = function()
    run_program()
    local _, _, profile = try(callgrind.heap, "out")
    run_program()
    return profile
  end,
}

-- These give other figures from run to run.
local INEXACT = { sampling = true, memory = true, heap = true }

-- A file is absent, or whole and with sums that agree.
local function check_file(name)
  local file = io.open "out"
  if not file then
    return assert(failures > 0 or name == "measure", "there is no file, and no error")
  end
  file:close()
  local profile = require("lib.profile").read "out"
  assert(os.remove "out")
  if name ~= "sampling" and failures == 0 then
    assert(not profile.desc.Warning, "a warning in a sound profile")
  end
end

-- Returns how many requests failed, and the counts. `expected` is those of a run with no failure.
function starve.trial(name, kind, first, count, expected)
  program, lua_is_starved = dofile "program.lua", kind == "lua"
  local record = RECORDINGS[name]
  local ok, profile = faults.pcall_failing(kind, first, count, record)
  local failed = faults.heal()
  if not ok then
    assert(lua_is_starved, profile)
    note_failure(profile)
    if callgrind.running() then callgrind.stop() end
  end
  assert(not problem, problem)
  assert(failed > 0 or failures == 0, "a failure with no cause")
  -- Lua may have had no memory to call `stop` with.
  if lua_is_starved and callgrind.running() then callgrind.stop() end
  faults.heal()
  assert(not callgrind.running(), "the recording goes on")
  assert(not debug.gethook(), "the hook is still set")
  assert(not jit or jit.status(), "the JIT is still off")

  local counts = failures == 0 and not INEXACT[name] and counts_of(profile) or nil
  expected = expected or counts
  assert(not counts or counts == expected, ("no error, but\n%s\nis not\n%s"):format(
    tostring(counts), tostring(expected)))
  check_file(name)

  -- The state is as good as new.
  if name == "memory" or name == "heap" then
    failures = 0
    local event = name == "heap" and "Bytes" or "Allocated"
    assert(assert(record(), "no later profile"):total(event) > 0)
    assert(failures == 0 and not problem, problem or "a later profile failed")
    os.remove "out"
  elseif name ~= "sampling" and name ~= "accumulate" then
    failures = 0
    counts = counts_of(assert(record(), "no later recording"))
    assert(failures == 0 and not problem, problem or "a later recording failed")
    assert(counts == expected, ("later,\n%s\nis not\n%s"):format(counts, expected))
    os.remove "out"
  end
  return ("%d %s"):format(failed, expected or "")
end

-- The rest runs in the first state.

-- Calls trial(first) until it returns that nothing failed, and prints how far that was.
local function each_request(stride, trial)
  local first = 1
  repeat
    print("request " .. first)
    io.stdout:flush()
    local failed = trial(first)
    first = first + stride
  until failed == 0
  assert(first > 1 + stride, "nothing was made to fail")
end

function starve.recording(name, kind, count, stride)
  assert(faults.attach())
  local function trial(first, expected)
    local result = host.in_new_state(("return require('lib.starve').trial(%q, %q, %d, %d, %s)")
      :format(name, kind, first, count, expected and ("%q"):format(expected) or "nil"))
    local failed, counts = result:match "^(%d+) (.*)$"
    assert(failed, result)
    assert(faults.blocks() == 0, "a leak")
    os.remove "out" -- which the close may have written
    return tonumber(failed), counts
  end
  local _, expected = trial(1e9)
  assert(INEXACT[name] or expected:find "program.run", expected)
  each_request(stride, function(first) return (trial(first, expected)) end)
end

local function flatten(value)
  if type(value) ~= "table" then return tostring(value) end
  local fields = {}
  for key, field in pairs(value) do fields[#fields + 1] = key .. "=" .. flatten(field) end
  table.sort(fields)
  return "{" .. table.concat(fields, ",") .. "}"
end

local METHODS = {
  { "total" }, { "functions" }, { "chains" }, { "report" },
  { "report", { by = "line", format = "json" } },
  { "report", { by = "folder", format = "markdown" } },
  { "report", { sort = "inclusive", chains = 2 } },
  { "format", "callgrind" }, { "format", "folded" }, { "format", "speedscope" },
  { "format", "pprof" }, { "format", "html" }, { "write", "out" },
}

-- A method gives what it gives with enough memory, or an error.
function starve.methods(mode, kind, count, stride)
  assert(faults.attach())
  program = dofile "program.lua"
  local profile
  if mode == "sampled" then
    profile = sampled { file = false }
    METHODS[#METHODS + 1] = { "format", "samples" }
  else
    callgrind.start { file = false, stacks = true, accumulate = mode == "accumulated" }
    run_program()
    profile = select(2, callgrind.stop())
    METHODS[#METHODS + 1] = { "report", { ["function"] = "program.run" } }
  end
  local function outcome(result)
    local file = io.open "out"
    -- A path may come back absolute.
    local text = file and file:read "*a"
    if file then file:close() os.remove "out" end
    return text and result and result:match "[^/]*$" or flatten(result), text
  end
  for _, call in ipairs(METHODS) do
    local method = profile[call[1]]
    local expected, expected_file = outcome(method(profile, call[2]))
    local blocks = faults.blocks()
    each_request(kind == "own" and math.ceil(stride / 8) or 1, function(first)
      local ok, result
      local returned, thrown = faults.pcall_failing(kind, first, count, function()
        ok, result = try(method, profile, call[2])
      end)
      if not returned then note_failure(thrown) end
      local failed = faults.heal()
      local text, file = outcome(result)
      assert(not problem, problem)
      assert(not ok or text == expected, flatten(call) .. " gave something else, and no error")
      assert(file == expected_file or not (ok or file), "the file is not whole")
      assert(faults.blocks() == blocks, flatten(call) .. " leaks")
      return first == 1 and 1 or failed
    end)
  end
end

return starve
