-- The program cannot tell that it is traced, and gets back its JIT. hooks.lua has its hooks.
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

-- The JIT

if t.luajit then
  local is_compiled = require("lib.trace").is_compiled
  local function hot()
    local n = 0
    for i = 1, 1000 do n = n + i end
    return n
  end

  t.test("traced code is interpreted, and compiles again afterwards", function()
    jit.on()
    jit.flush()
    hot()
    assert(is_compiled(hot), "nothing was compiled")
    callgrind.start { file = false }
    for _ = 1, 100 do hot() end
    local during = { jit.status(), is_compiled(hot) }
    callgrind.stop()
    t.equal(during, { true, false })
    t.equal(jit.status(), true)
    hot()
    assert(is_compiled(hot), "nothing is compiled any more")
  end)

  t.test("jit.status answers as the program left it, even through a copy or in a hook", function()
    local status, on, off = jit.status, jit.on, jit.off
    local answers = {}
    local function ask() answers[#answers + 1] = status() end
    jit.on()
    local flags = { jit.status() }
    callgrind.start { file = false }
    t.equal({ status() }, flags)
    off() ask()
    debug.sethook(function() debug.sethook() on() ask() end, "", 1)
    for _ = 1, 100 do hot() end
    local compiled = is_compiled(hot)
    callgrind.pause() ask() off() callgrind.resume() ask()
    callgrind.stop() ask()
    t.equal({ answers, compiled }, { { false, true, true, false, false }, false })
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
