-- What edges mean: their costs and lines, recursion, C functions and coroutines.
local t = require "lib.harness"
local trace = require "lib.trace"

local WORK = "function work(n) for _ = 1, n do end end\n"

-- The oracle's count for work(n), without the cost of calling it.
local function work_cost(n)
  local run = trace.define(WORK .. "return function() work(" .. n .. ") end")
  return trace.oracle(run)[trace.file][1]
end

t.test("each call site has its own line, calls and cost", function()
  local small, large = work_cost(3), work_cost(100)
  local profile = trace.source(WORK .. [[
    return function()
      for _ = 1, 4 do
        work(3)
      end
      work(100)
    end]])
  local sites = {}
  for _, edge in ipairs(profile:get("work").into) do
    sites[edge.line] = { edge.calls, edge.cost.Instructions }
  end
  t.equal(sites, { [4] = { 4, 4 * small }, [6] = { 1, large } })
end)

t.test("a tail call's cost is inclusive cost of the function that makes it", function()
  local cost = work_cost(50)
  local profile = trace.source(WORK .. [[
    function relay() return work(50) end
    return function() relay() work(1) end]])
  t.equal({ profile:calls("relay", "work") }, { 1, cost })
  t.equal(profile:inclusive "relay", profile:own "relay" + cost)
  t.equal(profile:get("relay").out[1].line, 2)
end)

t.test("a C function costs nothing, and what follows it is not its work", function()
  local profile = trace.source(WORK .. [[
    function body() pairs {} os.time() math.floor(1.5) work(100) end
    return body]])
  for _, name in ipairs { "pairs", "os.time", "math.floor" } do
    t.equal({ profile:calls("body", name) }, { 1, 0 }, name)
    t.equal(profile:get(name).file, "[C]")
  end
end)

t.test("frames that an error removed gather no more cost", function()
  local cost = work_cost(10)
  local profile = trace.source(WORK .. [[
    function fails() work(10) return {} + 1 end
    function body() pcall(fails) work(1000) end
    return body]])
  t.equal({ profile:calls("body", "pcall") }, { 1, profile:own "fails" + cost })
end)

t.test("a recursive call costs what ran under it, once", function()
  local body = trace.define [[
    function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
    function body() fib(10) end
    return body]]
  local cost = trace.oracle(body)[trace.file][1]
  local profile = trace.call(body)
  t.equal({ profile:calls("body", "fib") }, { 1, cost })
  local outermost = trace.oracle(trace.define [[
    function flat(n) return n end
    function top(n) if n < 2 then return n end return flat(n - 1) + flat(n - 2) end
    return function() top(10) end]])[trace.file][2]
  t.equal({ profile:calls("fib", "fib") }, { 176, cost - outermost })
  local nodes = {}
  for _, node in ipairs(profile.nodes) do nodes[#nodes + 1] = node.name:match "^fib.*" end
  t.equal(nodes, { "fib", "fib'2" })
end)

t.test("mutual recursion counts once", function()
  local body = trace.define [[
    function even(n) return n == 0 or not not odd(n - 1) end
    function odd(n) return n ~= 0 and not not even(n - 1) end
    function body() even(10) end
    return body]]
  local lines = trace.oracle(body)[trace.file]
  local profile = trace.call(body)
  t.equal({ profile:calls("body", "even") }, { 1, lines[1] + lines[2] })
  t.equal(profile:inclusive "even", lines[1] + lines[2])
  t.equal({ profile:calls("even", "odd") }, { 5, profile:inclusive "odd" })
  t.equal({ profile:calls("odd", "even") }, { 5, profile:inclusive "odd" - lines[2] / 5 })
end)

t.test("a call through a helper that is active already has its cost, in a viewer too", function()
  local cost = work_cost(1000)
  local profile = trace.source(WORK .. [[
    function emit(handler) handler() end
    function hit() work(1000) end
    function shoot() emit(hit) end
    return function() emit(shoot) end]])
  local call = profile:get("shoot").out[1]
  t.equal(call.cost.Instructions, profile:inclusive "shoot" - profile:own "shoot")
  assert(call.is_reentry and call.cost.Instructions > cost, "the inner emit lacks the work")
  t.equal(profile:inclusive "emit",
    profile:own "emit" + profile:own "shoot" + profile:own "hit" + cost)
end)

t.test("a C function that calls Lua is a node for each caller", function()
  local small, large = work_cost(5), work_cost(500)
  local profile = trace.source(WORK .. [[
    function update() pcall(work, 500) math.floor(1) end
    function draw() pcall(work, 5) pcall(update) math.floor(1) end
    return draw]])
  t.equal(#profile:all "pcall", 2)
  t.equal({ profile:calls("pcall <update>", "work") }, { 1, large })
  t.equal({ profile:calls("pcall <draw>", "work") }, { 1, small })
  t.equal(profile:callers "pcall <update>", { update = 1 })
  t.equal(profile:callers "math.floor", { update = 1, draw = 1 })
  t.equal(profile:get("math.floor").name, "math.floor")
end)

t.test("nested require makes no cycle", function()
  t.write("outer_module.lua", "require 'inner_module'")
  t.write("inner_module.lua", "for _ = 1, 100 do end")
  local cost = trace.instructions(loadfile "inner_module.lua")
  package.path = "./?.lua;" .. package.path
  local profile = trace.source "return function() require 'outer_module' end"
  local costs = {}
  for _, fn in ipairs(profile:all "(main)") do costs[fn.file] = fn.into[1].cost.Instructions end
  t.equal(costs["inner_module.lua"], cost)
  assert(costs["outer_module.lua"] > cost, "the outer module does not include the inner")
  t.equal(#profile:all "require", 2)
end)

t.test("a coroutine's work goes to whoever resumed it, and none while it is suspended", function()
  local small, large = work_cost(10), work_cost(1000)
  local profile = trace.source(WORK .. [[
    function task(n) while true do work(n) n = coroutine.yield() end end
    function first(co) coroutine.resume(co, 10) end
    function second(co) coroutine.resume(co, 1000) coroutine.resume(co, 1000) end
    return function()
      local co = coroutine.create(task)
      first(co) work(50000) second(co) work(50000)
    end]])
  local own = profile:own "task"
  local _, through_first = profile:calls("first", "coroutine.resume")
  local _, through_second = profile:calls("second", "coroutine.resume")
  t.equal(through_first + through_second, own + small + 2 * large)
  assert(through_first > small and through_first < small + own, "first has the wrong share")
  t.equal({ profile:calls("task", "coroutine.yield") }, { 3, 0 })
  t.equal(profile:callers "task",
    { ["coroutine.resume <first>"] = 1, ["coroutine.resume <second>"] = 0 })
end)

t.test("a task is one call, whoever resumes it and across a pause", function()
  local profile = trace.source [[
    local callgrind = require "callgrind"
    function task() while true do coroutine.yield() end end
    local older, newer = coroutine.create(task), coroutine.create(task)
    coroutine.resume(older)
    function first() coroutine.resume(older) coroutine.resume(newer) end
    function second() coroutine.resume(older) coroutine.resume(newer) end
    function third() coroutine.resume(older) coroutine.resume(newer) end
    return function() first() second() callgrind.pause() callgrind.resume() third() end]]
  t.equal(profile:callers "task", { ["coroutine.resume <first>"] = 2,
    ["coroutine.resume <second>"] = 0, ["coroutine.resume <third>"] = 0 })
end)

t.test("suspended frames are not active", function()
  local cost = work_cost(100)
  local profile = trace.source(WORK .. [[
    function shared(wait) if wait then coroutine.yield() else work(100) end end
    function direct() shared(false) end
    return function() coroutine.wrap(shared)(true) direct() end]])
  assert(select(2, profile:calls("direct", "shared")) > cost, "the call was taken for recursion")
end)

t.test("a function active in a coroutine and in its resumer counts once", function()
  local profile = trace.source(WORK .. [[
    function nest(n) work(10) if n > 0 then coroutine.wrap(nest)(n - 1) end end
    function body() nest(5) end
    return body]])
  t.equal({ profile:calls("coroutine.wrap.resume", "nest") },
    { 5, select(2, profile:calls("nest", "coroutine.wrap.resume")) })
  t.equal(select(2, profile:calls("body", "nest")), profile:own "nest" + 6 * work_cost(10))
end)

t.test("a long chain of tail calls is counted and then left", function()
  local body = trace.define [[
    function ping(n) if n > 0 then return pong(n - 1) end end
    function pong(n) return ping(n) end
    function after() end
    function body() ping(50000) after() end
    return body]]
  local profile = trace.call(body)
  trace.same_lines(profile, trace.oracle(body))
  t.equal(profile:callers "pong", { ping = 50000 })
  t.equal(profile:callers "ping", { body = 1, pong = 50000 })
  t.equal(profile:callers "after", { body = 1 })
  t.equal(select(2, profile:calls("body", "ping")), profile:own "ping" + profile:own "pong")
end)

t.test("a stack overflow is an error like any other", function()
  local profile = trace.source [[
    depth = 0
    function dive() depth = depth + 1 dive() end
    function after() end
    function body() assert(not pcall(dive)) after() end
    return body]]
  -- The last call may be reported and then fail before its first instruction.
  local unreported = rawget(_G, "depth") - 1 - profile:calls("dive", "dive")
  assert(unreported == 0 or unreported == -1, "calls and depth differ by " .. unreported)
  t.equal(profile:callers "after", { body = 1 })
end)

if t.luajit and jit.version_num >= 20100 then
  t.test("built-ins in bytecode have their own file", function()
    local profile = trace.source "return function() table.remove({ 1, 2, 3 }, 1) end"
    t.equal(profile:get("table.remove").file, "[builtin]")
  end)
end
