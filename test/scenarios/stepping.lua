-- Which way of counting runs, and what happens where the two ways meet.
local callgrind = require "callgrind"
local profile = require "lib.profile"
local t = require "lib.harness"
local trace = require "lib.trace"

local fastest = (t.luajit or t.version == "5.4") and "stepping" or "portable"

if t.luajit then jit.off() end

local function way(traced)
  t.equal(#traced.desc.Counting, 1, "Counting lines")
  return traced.desc.Counting[1]
end

local function nothing() end

-- Runs a script that writes trace.out, and returns that profile.
local function in_child(source, env)
  local result = t.script(source, { env = env })
  t.equal({ result.status, result.stderr }, { 0, "" }, "status and errors")
  return profile.read(result.cwd .. "/trace.out")
end

t.test("the header names the fastest way that the VM has", function()
  local traced = trace.call(nothing)
  t.equal(way(traced), fastest)
  t.equal(traced.desc.Warning, nil)
  t.equal(way(trace.call(nothing, { stacks = true })), fastest, "with stacks")
end)

t.test("the option forces the portable way, for one recording", function()
  t.equal(way(trace.call(nothing, { portable = true })), "portable")
  t.equal(way(trace.call(nothing, { portable = false })), fastest)
end)

t.test("the variable forces the portable way, whatever the option says", function()
  local traced = in_child('require "lib.trace".call(os.time, { portable = false })',
    { LUA_CALLGRIND_PORTABLE = "1" })
  t.equal(way(traced), "portable")
  t.equal(traced.desc.Warning, nil)
end)

t.test("extra events and an earlier hook use the portable way", function()
  t.equal(way(trace.call(nothing, { events = { "Allocated" } })), "portable", "events")
  debug.sethook(nothing, "l")
  t.equal(way(trace.call(nothing)), "portable", "hook")
end)

local cases = t.source_dir .. "/test/cases"
for _, name in ipairs(t.list(cases)) do
  local path = cases .. "/" .. name
  local vms = t.read(path):match "\n%-%- vms:([^\n]*)"
  if not vms or vms:find(t.luajit and "luajit" or t.version, 1, true) then
    t.test("with no private field, the same lines and a warning: " .. name, function()
      local traced = in_child(([[
        local trace, path = require "lib.trace", %q
        local expected = trace.oracle(trace.dofile(path))
        trace.same_lines(trace.call((trace.dofile(path))), expected)
      ]]):format(path), { LUA_CALLGRIND_PUBLIC_API = "1" })
      t.equal(way(traced), "portable")
      t.contains(table.concat(traced.desc.Warning or {}, "\n"), "layout")
    end)
  end
end

-- Returns a function that resumes each of two suspended coroutines, then those. They wait in the
-- middle of a line, one under a tail call and one in a metamethod where the VM allows that.
local TASKS = [[
  local function wait(n)
    local sum = n + coroutine.yield() + n
    return sum * 2
  end
  local function pass(n) return wait(n + 1) end
  local lazy = setmetatable({}, { __index = function(_, n) return (wait(n)) end })
  local function fetch(n)
    local before = n * 2
    local value = (jit or _VERSION ~= "Lua 5.1") and lazy[n] or wait(n)
    return before + value
  end
  local function task(step)
    for i = 1, math.huge do
      if step(i) % 3 == 0 then step(-i) end
    end
  end
  local first, second = coroutine.create(task), coroutine.create(task)
  assert(coroutine.resume(first, pass))
  assert(coroutine.resume(second, fetch))
  return function()
    for i = 1, 5 do
      assert(coroutine.resume(first, i))
      assert(coroutine.resume(second, i))
    end
  end, first, second
]]

local function tasks()
  return assert(trace.load(TASKS, "=tasks"))()
end

t.test("an old coroutine keeps its own hook while the rest is stepped", function()
  if t.luajit then t.skip "LuaJIT has one hook for all coroutines" end
  local function watched()
    local body, first = tasks()
    local seen = {}
    local function hook(event, line) seen[#seen + 1] = event .. " " .. tostring(line) end
    debug.sethook(first, hook, "crl")
    return body, seen, first, hook
  end
  local alone, expected_events = watched()
  alone()
  assert(#expected_events > 0, "the hook saw nothing")

  local expected = trace.oracle(tasks())
  local body, events, first, hook = watched()
  local traced = trace.call(body)
  t.equal(way(traced), fastest)
  trace.same_lines(traced, expected)
  t.equal(events, expected_events, "the hook's events")
  body()
  alone()
  t.equal(events, expected_events, "the hook's events after stop")
  t.equal({ debug.gethook(first) }, { hook, "crl", 0 }, "the hook after stop")
end)

t.test("the ways take turns over the same suspended coroutines", function()
  local body = tasks()
  local twin = { tasks() }
  for round, portable in ipairs { false, true, false, false, true, true, false } do
    local expected = trace.oracle(twin[1], twin[2], twin[3])
    local traced = trace.call(body, { portable = portable })
    t.equal(way(traced), portable and "portable" or fastest, "round " .. round)
    trace.same_lines(traced, expected)
    -- Every other time they also move on unobserved.
    if round % 2 == 0 then
      body()
      twin[1]()
    end
  end
end)

-- The loop's body has no jump or call. Only line 4 allocates, so a finalizer runs there.
local LITTER = [[
  local state, limit = ...
  for _ = 1, limit do
    state.before = state.before + 1
    state.litter = {}
    state.after = state.after + 1
    if state.stopped then break end
  end
]]

local function doom(finalizer)
  if newproxy then
    getmetatable(newproxy(true)).__gc = finalizer
  else
    setmetatable({}, { __gc = finalizer })
  end
end

for _, portable in ipairs { false, true } do
  local name = portable and "the portable way" or "the default way"
  t.test("a stop from a finalizer counts only what has run, " .. name, function()
    local litter = assert(trace.load(LITTER, "=litter"))
    local once = trace.oracle(function() litter({ before = 0, after = 0 }, 1) end).litter
    local state = { before = 0, after = 0, litter = false, stopped = false }
    local function finalizer()
      -- A run is known only after the first few turns.
      if state.before < 10 then return doom(finalizer) end
      state.stopped = { before = state.before, after = state.after, path = callgrind.stop() }
    end
    callgrind.start { file = "trace.out", overwrite = true, portable = portable }
    doom(finalizer)
    litter(state, 1e7)

    local stopped = assert(state.stopped, "the finalizer did not run")
    t.equal(stopped.before, stopped.after + 1, "the turn in which it stopped")
    local traced = profile.read(stopped.path)
    local lines = traced:lines().litter
    t.equal(way(traced), portable and "portable" or fastest)
    t.equal(lines[3], stopped.before * once[3], "the line before")
    t.equal(lines[5], stopped.after * once[5], "the line after")
    t.equal(lines[6], stopped.after * once[6], "the run's last line")
    assert(lines[4] > stopped.after * once[4] and lines[4] <= stopped.before * once[4],
      "the line that allocates costs " .. lines[4])
  end)
end
