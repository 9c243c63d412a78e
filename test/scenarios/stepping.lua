-- Which way of counting runs, and what happens where the two ways meet.
local callgrind = require "callgrind"
local profile = require "lib.profile"
local t = require "lib.harness"
local trace = require "lib.trace"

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

t.test("every VM is stepped by default, and the header says so", function()
  local traced = trace.call(nothing)
  t.equal(way(traced), "stepping")
  t.equal(traced.desc.Warning, nil)
  local all = { stacks = true, events = { "Allocated", "NativeTime" } }
  t.equal(way(trace.call(nothing, all)), "stepping", "with stacks and events")
end)

t.test("the option forces the portable way, for one recording", function()
  t.equal(way(trace.call(nothing, { portable = true })), "portable")
  t.equal(way(trace.call(nothing, { portable = false })), "stepping")
end)

t.test("the variable forces the portable way, whatever the option says", function()
  local traced = in_child('require "lib.trace".call(os.time, { portable = false })',
    { LUA_CALLGRIND_PORTABLE = "1" })
  t.equal(way(traced), "portable")
  t.equal(traced.desc.Warning, nil)
end)

t.test("an earlier hook uses the portable way", function()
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
  t.equal(way(traced), "stepping")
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
    t.equal(way(traced), portable and "portable" or "stepping", "round " .. round)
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
    t.equal(way(traced), portable and "portable" or "stepping")
    t.equal(lines[3], stopped.before * once[3], "the line before")
    t.equal(lines[5], stopped.after * once[5], "the line after")
    t.equal(lines[6], stopped.after * once[6], "the run's last line")
    assert(lines[4] > stopped.after * once[4] and lines[4] <= stopped.before * once[4],
      "the line that allocates costs " .. lines[4])
  end)
end

local BROKEN = "broke into a run of bytecode"

-- Returns the lines and the warnings of a recording in which Lua has no memory for one statement.
local function starved(catch, options)
  local faults = require "support.faults"
  if not faults.attach() then t.skip "replaces imports only on 64-bit Linux" end
  local traced = profile.parse(require("support.host").in_new_state(([=[
    local callgrind, faults = require "callgrind", require "support.faults"
    local body = (loadstring or load)([[
      local faults, catch = ...
      local function unseen() return 1 end
      local function fill(list, starve)
        faults.fail("lua", starve and 1 or 1e9, 1e9)
        list[1] = 1
        local a, b, c = list, list, list
        return a, b, c
      end
      for round = 1, 6 do
        local list = {}
        catch(function() fill(list, round == 6) end, tostring)
        local x, y = round, round
        x, y = y + 1, x + 1
        x, y = y + 1, x + 1
        -- Only Lua 5.5 needs the program's memory to recognise a function.
        if round == 6 or _VERSION == "Lua 5.5" then unseen() end
        faults.heal()
      end]], "=starved")
    local function dive(depth) if depth > 0 then dive(depth - 1) end end
    if jit then jit.off() end
    callgrind.start { file = false, %s }
    collectgarbage "stop"
    dive(50)
    body(faults, %s)
    return select(2, assert(callgrind.stop())):format "callgrind"]=]):format(options, catch)))
  return traced:lines().starved, table.concat(traced.desc.Warning or {}, "\n")
end

t.test("a memory error that the program catches leaves the counts right, or a warning", function()
  for _, catch in ipairs { "pcall", "xpcall" } do
    local expected, none = starved(catch, "portable = true")
    t.equal({ none, expected[6] }, { "", 5 * 3 }, "three moves in each of five rounds")
    for _, options in ipairs { "", "events = { 'Allocated' }" } do
      local lines, warnings = starved(catch, options)
      if catch == "xpcall" and (t.luajit or options == "") then
        t.matches(warnings, "^[^\n]*" .. BROKEN .. "[^\n]*$")
      else
        t.equal({ lines, warnings }, { expected, "" }, catch .. " " .. options)
      end
    end
  end
end)

for _, rest in ipairs { "", "for _ = 1, 100 do end" } do
  t.test("a finalizer whose coroutine dies leaves right counts or a warning: " .. rest, function()
    local litter = assert(trace.load(LITTER, "=litter"))
    local once = trace.oracle(function() litter({ before = 0, after = 0 }, 1) end).litter
    local state = { before = 0, after = 0, litter = false, stopped = false }
    local finalizer = assert(trace.load([[
      local state, doom = ...
      local function finalizer()
        if state.before < 10 then return doom(finalizer) end
        state.stopped = true
        coroutine.resume(coroutine.create(function() error "dead" end))
      ]] .. rest .. " end return finalizer", "=finalizer"))(state, doom)
    local traced = trace.call(function() doom(finalizer) litter(state, 1e7) end)
    if t.luajit then
      t.contains(table.concat(traced.desc.Warning or {}), BROKEN)
    else
      t.equal({ traced:lines().litter[5], traced.desc.Warning }, { state.after * once[5] })
    end
  end)
end

-- The collector can run as a metamethod returns, and between a call and its event.
local FINALIZED = [[
  local doom, finalizer, rounds = ...
  local lazy = setmetatable({}, { __index = function() doom(finalizer) return {} end })
  local function callee(...) local list = {} return list end
  local function pass(n) doom(finalizer) return callee(n) end
  for i = 1, rounds do
    local found = lazy[i]
    local a, b = found, i
    a, b = b, a
    pass(i)
  end
]]

for kind, finalizer in pairs {
  ["do nothing"] = function() end,
  ["resume a coroutine"] = function() coroutine.wrap(function() end)() end,
} do
  t.test("many finalizers that " .. kind .. " move no instruction", function()
    local program = assert(trace.load(FINALIZED, "=finalized"))
    local function run() program(doom, finalizer, 20000) end
    local expected, traced = trace.oracle(run), trace.call(run)
    t.equal({ traced:lines().finalized, traced.desc.Warning }, { expected.finalized })
  end)
end
