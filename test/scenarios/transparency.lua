-- The program cannot tell that it is traced, and gets back its JIT and its hooks.
local callgrind = require "callgrind"
local t = require "lib.harness"
local trace = require "lib.trace"

t.test("results, errors and tracebacks are unchanged", function()
  local program = [[
    local function fail(...) error(...) end
    local function relay(...) return fail(...) end
    print(select("#", (function(...) return ... end)(nil, nil)))
    print(pcall(fail, "message", 2))
    print(pcall(string.rep))
    print(xpcall(function() relay "deep" end, debug.traceback))
    local co = coroutine.create(function(a) relay(coroutine.yield(a, debug.traceback())) end)
    print(coroutine.resume(co, 1))
    print(coroutine.resume(co, "late"))
    print(debug.traceback(co), coroutine.resume(co))
    relay "fatal"]]
  local plain = t.script("local _ = require 'callgrind'\n" .. program)
  local traced = t.script("require 'callgrind'.start()\n" .. program)
  local function outcome(child)
    return { child.status, ((child.stdout .. child.stderr):gsub("0x%x+", "ADDRESS")) }
  end
  t.contains(plain.stderr, "fatal")
  t.equal(outcome(traced), outcome(plain))
end)

t.test("closures, their upvalues, chunks and coroutines are collected as usual", function()
  local weak, alive = setmetatable({}, { __mode = "k" }), {}
  local function litter()
    local upvalue = {}
    local function closure() coroutine.yield(upvalue) end
    local chunk, co = trace.load "return 1", coroutine.create(closure)
    chunk()
    coroutine.resume(co)
    weak[upvalue], weak[closure], weak[chunk], weak[co] = "upvalue", "closure", "chunk", "coroutine"
  end
  trace.call(function()
    coroutine.wrap(litter)()
    collectgarbage()
    collectgarbage()
    for _, kind in pairs(weak) do alive[kind] = true end
  end)
  t.equal(alive, {})
end)

t.test("the module defines no global", function()
  local child = t.script [[
    local before = {}
    for name in pairs(_G) do before[name] = true end
    local callgrind = require "callgrind"
    callgrind.start() callgrind.stop()
    for name in pairs(_G) do if not before[name] then print(name) end end]]
  t.equal({ child.status, child.stdout }, { 0, "" })
end)

-- Earlier hooks

-- Compiled code would hide events from the hooks that these tests compare.
if t.luajit then
  jit.off()
  jit.flush()
end

local body = trace.define [[
  local function leaf(x)
    return x + 1
  end
  local function relay(x) return leaf(x) end
  return function()
    for i = 1, 200 do
      relay(i)
      pcall(error)
    end
  end]]
local body_source = "@" .. trace.file

-- The events that a hook gets from `body` when `run` calls it.
local function events_of(run, mask, count)
  local events = {}
  local function hook(event, line)
    if debug.getinfo(2, "S").source == body_source then
      events[#events + 1] = event .. " " .. tostring(line)
    end
  end
  debug.sethook(hook, mask, count)
  local profile = run(body)
  local restored = { debug.gethook() }
  debug.sethook()
  t.equal(restored, { hook, mask, count }, "the hook afterwards")
  return events, profile
end

local function untraced(fn)
  fn()
end

for _, hook in ipairs { { "l", 0 }, { "c", 0 }, { "r", 0 }, { "crl", 0 }, { "crl", 1 } } do
  local mask, count = hook[1], hook[2]
  t.test(("an earlier hook on %q with count %d keeps its events"):format(mask, count), function()
    local expected = events_of(untraced, mask, count)
    local events, profile = events_of(trace.call, mask, count)
    assert(#expected >= 200, "the hook saw too little")
    t.equal(#events, #expected, "events")
    t.equal(events, expected)
    trace.same_lines(profile, trace.oracle(body))
  end)
end

t.test("an earlier count hook keeps its period", function()
  local events, profile = events_of(trace.call, "", 100)
  local expected = trace.instructions(body) / 100
  assert(math.abs(#events - expected) <= 1, #events .. " events instead of " .. expected)
  trace.same_lines(profile, trace.oracle(body))
end)

t.test("an earlier hook may raise an error", function()
  local armed, problem
  local function spin()
    armed = true
    for _ = 1, 100000 do end
  end
  local function after() end
  debug.sethook(function()
    if armed then
      armed = false
      error("too slow", 0)
    end
  end, "", 1000)
  local function interrupted()
    problem = select(2, pcall(spin))
    after()
  end
  local profile = trace.call(interrupted)
  t.equal(problem, "too slow")
  t.equal(profile:calls("pcall", "spin"), 1)
  t.equal(profile:callers "after", { interrupted = 1 })
end)

t.test("an older coroutine's own hook keeps its events and is put back", function()
  local lines = 0
  local function hook()
    if debug.getinfo(2, "S").source == body_source then lines = lines + 1 end
  end
  local co = coroutine.create(function()
    while true do coroutine.yield(body()) end
  end)
  local function lines_seen(run)
    lines = 0
    run(function() assert(coroutine.resume(co)) end)
    return lines
  end
  debug.sethook(co, hook, "l")
  local expected = lines_seen(untraced)
  assert(expected >= 200, "the hook saw too little")
  t.equal(lines_seen(trace.call), expected, "while traced")
  t.equal(lines_seen(untraced), expected, "afterwards")
  t.equal({ debug.gethook(co) }, { hook, "l", 0 })
end)

t.test("no hook is left behind", function()
  local co
  trace.call(function()
    co = coroutine.create(function() while true do coroutine.yield() end end)
    coroutine.resume(co)
  end)
  coroutine.resume(co)
  t.equal({ (debug.gethook()), (debug.gethook(co)) }, {})
end)

t.test("a hook that replaces the profiler's stays, and the header warns", function()
  local function hook() end
  local profile = trace.call(function() debug.sethook(hook, "l") end)
  t.equal(debug.gethook(), hook)
  t.contains(table.concat(profile.desc.Warning or {}), "hook")
end)

-- The JIT

if t.luajit then
  local traceinfo = require("jit.util").traceinfo
  local function hot()
    local n = 0
    for i = 1, 1000 do n = n + i end
    return n
  end

  t.test("the JIT is off and flushed while tracing, and compiles again afterwards", function()
    jit.on()
    jit.flush()
    hot()
    assert(traceinfo(1), "nothing was compiled")
    callgrind.start { file = false }
    for _ = 1, 100 do hot() end
    local during = { jit.status(), traceinfo(1) }
    callgrind.stop()
    t.equal(during, { false })
    t.equal(jit.status(), true)
    hot()
    assert(traceinfo(1), "nothing is compiled any more")
  end)

  t.test("a JIT that was off stays off", function()
    jit.off()
    trace.call(hot)
    t.equal(jit.status(), false)
  end)

  t.test("a start from a hot loop counts exactly", function()
    jit.on()
    local expected = trace.oracle(hot)
    for i = 1, 300 do
      hot()
      if i % 100 == 0 then trace.same_lines(trace.call(hot), expected) end
    end
  end)
end
