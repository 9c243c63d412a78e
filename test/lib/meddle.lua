-- A program that calls the profiler, debug.sethook and jit.on/off at random, from coroutines,
-- hooks, message handlers and finalizers. It returns all that it saw, which no profiler may change.
-- Without `profiled` the same instructions run, but they call a C function that does nothing.
local seed, profiled = ...

local callgrind = require "callgrind"
local api = {}
for _, name in ipairs { "start", "stop", "pause", "resume", "dump", "measure", "last", "running",
  "can_sample" } do
  api[name] = profiled and callgrind[name] or os.clock
end

-- Compiled code calls no hook.
if jit then jit.off(true, true) end

local function generator(state)
  return function(limit)
    state = (state * 48271 + 11) % 2147483647
    return math.floor(state / 16) % limit + 1
  end
end
local random = generator(seed * 7919)

local seen = {}
local function note(...)
  local words = { ... }
  for i = 1, select("#", ...) do words[i] = tostring(words[i]) end
  seen[#seen + 1] = table.concat(words, " ")
end

local function with_finalizer(fn)
  local object = newproxy and newproxy(true) or setmetatable({}, { __gc = fn })
  getmetatable(object).__gc = fn
end

local function leaf(x)
  return x % 7
end

local function work(n)
  local sum = 0
  for i = 1, n do
    sum = sum + leaf(i)
  end
  return sum
end

local OPTIONS = {
  { file = false }, { file = "trace.%n" }, { file = false, portable = true },
  { file = "events.%n", events = { "Allocated", "NativeTime" }, stacks = true },
  { file = "sum.%n", accumulate = true }, { mode = "sample", file = false, interval = 0.1 },
  { mode = "sample", file = "samples.%n", capture = { [work] = type } },
}
local CALLS = { "start", "start", "start", "stop", "stop", "pause", "resume", "resume", "dump",
  "last", "running", "can_sample", "measure" }

local function call_api(pick, may_start)
  local name = CALLS[pick(#CALLS)]
  if not may_start and (name == "start" or name == "resume" or name == "measure") then return end
  if name == "measure" then
    pcall(api.measure, { mode = pick(2) == 1 and "sample" or "trace" }, os.clock)
  else
    pcall(api[name], OPTIONS[pick(#OPTIONS)])
  end
end

-- Lua 5.1 to 5.5 count a finalizer's instructions, and the profiler's own allocations move the
-- collector. So a program has either count hooks, or finalizers that run at any allocation.
local has_counts = seed % 2 == 1
local is_over = false
if has_counts then
  collectgarbage "stop"
else
  local pick = generator(seed)
  local function wild()
    if is_over then return end
    with_finalizer(wild)
    if pick(4) == 1 then call_api(pick, true) end
  end
  for _ = 1, 4 do with_finalizer(wild) end
  pcall(collectgarbage, "setpause", 100)
end

local act
local depth, in_hook, in_handler, is_deaf = 0, false, false, false

local function nested()
  depth = depth + 1
  for _ = 1, random(depth > 3 and 1 or 4) do act() end
  depth = depth - 1
end

local last_line
local sets_hook = {} -- by line of this file
for text in io.lines(debug.getinfo(1, "S").source:sub(2)) do
  sets_hook[#sets_hook + 1] = text:find "sethook%(" ~= nil
end

local function make_hook(name)
  return function(event, line)
    local info = debug.getinfo(2, "Sl")
    -- The profiler's C functions call others, and Lua 5.1 knows nothing of a tail return.
    if is_deaf or in_hook or info.what ~= "Lua" then return end
    -- Whether LuaJIT repeats a line just after a hook is set depends on what ran before.
    if jit and event == "line" and (line == last_line or sets_hook[line]) then return end
    last_line = info.currentline
    note(name, event, line, info.currentline)
    -- Unprofiled, Lua 5.2 and 5.3 can crash if a count hook takes a line hook away.
    if random(12) == 1 and not (event == "count" and select(2, debug.gethook()) == "l") then
      in_hook = true
      nested()
      in_hook = false
    end
  end
end
local hooks = { make_hook "first", make_hook "second" }
local function name_of(hook)
  return hook == hooks[1] and "first" or hook == hooks[2] and "second" or hook
end

local COUNTS = { 41, 100, 257, 600, 1000, 2999 } -- Each outlasts the instructions of a hook.

local function random_hook()
  local masks = has_counts and { "", "", "l" } or { "l", "c", "r", "cr", "crl" }
  return hooks[random(2)], masks[random(#masks)], has_counts and COUNTS[random(#COUNTS)] or 0
end

local sethook, gethook = debug.sethook, debug.gethook -- as libraries keep them
local coroutines, is_resumed = {}, {}

local function new_coroutine()
  return coroutine.create(function()
    for _ = 1, 3 do
      nested()
      coroutine.yield()
    end
  end)
end

local function report_hook(hook, mask, count)
  note("hook", name_of(hook), mask, count)
end

-- What is left of a hook that has begun a recording no longer runs its count down.
local function use_api()
  call_api(random, not (has_counts and in_hook))
end

local ACTIONS = {
  function() note(work(random(60))) end,
  function() note(work(random(60))) end,
  use_api, use_api, use_api,
  function() sethook(random_hook()) end,
  function() sethook() end,
  function() debug.sethook() end,
  function() report_hook(gethook()) end,
  function() -- saving and restoring
    local hook, mask, count = debug.gethook()
    debug.sethook(random_hook())
    nested()
    debug.sethook(hook, mask, count)
  end,
  function() -- a limit
    local hook, mask, count = gethook()
    if in_hook or is_deaf then return end
    note(pcall(function()
      sethook(function() sethook() error("too long", 0) end, "", 100 * random(3))
      work(1000)
      sethook()
    end))
    sethook(hook, mask, count)
  end,
  function()
    if jit then note(pcall(random(2) == 1 and jit.on or jit.off), (jit.status())) end
  end,
  function()
    local at = random(3)
    local co = coroutines[at]
    -- LuaJIT calls a coroutine dead while it is in a message handler, until that catches an error.
    if is_resumed[co] then return end
    if not co or coroutine.status(co) == "dead" then co = new_coroutine() end
    coroutines[at], coroutines[co] = co, true -- Lua 5.1 would give its hook to the next one there.
    is_resumed[co] = true
    if random(3) == 1 then sethook(co, random_hook()) end
    report_hook(gethook(co))
    note(coroutine.resume(co))
    is_resumed[co] = nil
  end,
  function()
    if in_handler then return end -- On LuaJIT, any error that a handler catches changes this.
    in_handler = true
    note(xpcall(function() error("failed", 0) end, function() nested() return 1 end))
    in_handler = false
  end,
  function()
    if is_deaf or in_hook or not has_counts then return end
    -- Setting the hooks anew puts the counts of both programs in step again.
    is_deaf = true
    coroutine.wrap(with_finalizer)(function() nested() end)
    collectgarbage()
    collectgarbage()
    collectgarbage "stop"
    sethook(gethook())
    is_deaf = false
  end,
}

function act()
  ACTIONS[random(depth > 4 and 9 or #ACTIONS)]()
end

api.can_sample() -- The first call prepares the state, amid the finalizers.
for _ = 1, 60 do act() end
sethook()
is_over = true
return table.concat(seen, "\n")
