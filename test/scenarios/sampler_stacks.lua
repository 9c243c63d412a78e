-- Sampled stacks are whole and true.
local host = require "support.host"
local profiles = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

-- Samples the function that the source returns. The source gets `spin` and `burn` on line 1.
local function run(source, options)
  local fn = trace.define("local spin, burn = ... " .. source, sample.spin, host.burn)
  return sample.call(fn, options)
end

local test = sample.test_once

test("a stack has every caller, also through C functions", function()
  run([[
    function inner() spin(0.1) end
    function middle() string.gsub("x", "x", inner) end
    function outer() pcall(middle) end
    return outer]]):expect("outer;pcall;middle;string.gsub;inner", 100)
end)

test("a coroutine's stack continues into its resumers'", function()
  run([[
    function leaf() spin(0.1) end
    function task() coroutine.resume(coroutine.create(leaf)) end
    function scheduler() coroutine.resume(coroutine.create(task)) end
    return scheduler]]):expect("scheduler;coroutine.resume;task;coroutine.resume;leaf", 100)
end)

test("a coroutine is under whoever resumed it last", function()
  local stacks = run [[
    function task() while true do spin(0.2) coroutine.yield() end end
    local shared = coroutine.create(task)
    function first() coroutine.resume(shared) end
    function second() coroutine.resume(shared) end
    return function() first() second() end]]
  t.by_chance(stacks:count "first;coroutine.resume;task" > stacks.total / 3, stacks.text)
  t.by_chance(stacks:count "second;coroutine.resume;task" > stacks.total / 3, stacks.text)
end)

test("the resumer is sampled again after a coroutine yields or fails", function()
  run([[
    function after()
      coroutine.wrap(function() coroutine.yield() end)()
      coroutine.resume(coroutine.create(function() error() end))
      local x = 0
      for i = 1, 2e7 do x = (x + i) % 1021 end
    end
    return after]]):expect("after", 100)
end)

test("a recording may start in a coroutine and go on outside it", function()
  local function outside() sample.spin(0.1) end
  coroutine.wrap(function() sample.start() end)()
  outside()
  sample.stop():expect("outside", 100)
end)

test("built-ins have names", function()
  local stacks = run [[
    local slow = true
    function less(a, b) if slow then slow = false spin(0.1) end return a < b end
    function sorter() table.sort({ 2, 1 }, less) end
    return function() coroutine.wrap(sorter)() end]]
  stacks:expect("sorter;table.sort;less", 100)
  t.contains(stacks.text, ";coroutine.wrap")
  assert(not stacks.text:find "builtin#", stacks.text)
end)

test("a long C call weighs its whole time, under its caller and on the calling line", function()
  local stacks = run([[
    function caller()
      burn(0.2)
      local after = 1
      return after
    end
    return caller]], { lines = true })
  stacks:expect(("caller at %s:2;support.host.burn"):format(trace.file), 100)
  sample.expect_time(stacks.total, 0.2)
end)

test("lines tell two calls and two loops of one function apart", function()
  local stacks = run([[
    function work()
      local x = 0
      spin(0.05)
      for i = 1, 1e7 do x = (x + i) % 1021 end
      spin(0.05)
      for i = 1, 1e7 do x = (x + i) % 1021 end
    end
    return work]], { lines = true })
  local sum = 0
  for line = 3, 6 do
    local count = stacks:count(("work at %s:%d"):format(trace.file, line))
    t.by_chance(count > 0, "nothing on line " .. line .. " in\n" .. stacks.text)
    sum = sum + count
  end
  t.by_chance(sum > 0.95 * stacks.total, stacks.text)
end)

local DEEP = [[
  function bottom() local x = 0 for i = 1, 1e7 do x = (x + i) % 1021 end end
  function down(n) if n > 1 then down(n - 1) else bottom() end end
  function top() down(DEPTH) end
  return top]]

test("a deep stack is whole", function()
  local stacks = run((DEEP:gsub("DEPTH", "900")))
  stacks:expect("top;" .. ("down;"):rep(900) .. "bottom", 100)
  t.equal(stacks:count "(dropped)", 0)
end)

-- Each new copy is compiled, and the handler of the compiler's events may set the collector off.
test("a collection inside the profiler does not show as dropped frames", function()
  if not jit then t.skip "only LuaJIT has such a handler" end
  local source, deadline = DEEP:gsub("DEPTH", "900"):gsub("1e7", "1e4"), host.cpu() + 2
  repeat
    local top = trace.define(source)
    local stacks = sample.call(function() for _ = 1, 20 do top() end end,
      { interval = t.windows and 1 or 0.1 })
    t.equal(stacks:count "(dropped)", 0)
  until host.cpu() > deadline
end)

test("a deeper one keeps its innermost frames under a mark", function()
  run((DEEP:gsub("DEPTH", "1200"))):expect("(dropped);" .. ("down;"):rep(999) .. "bottom", 100)
  local stacks = run(DEEP:gsub("DEPTH", "10"), { depth = 3 })
  stacks:expect("(dropped);down;down;bottom", 100)
  t.equal(stacks:count "top", 0)
end)

-- With lines, each walk has a stack of its own, 900 frames deep.
local FORKING = [[
  function leaf() local x = 0 for i = 1, 3e5 do x = (x + i) % 1021 end end
  function walk(depth)
    if depth == 0 then for _ = 1, 4 do leaf() end
    elseif math.random() < 0.5 then walk(depth - 1)
    else walk(depth - 1) end
  end
  return walk]]

local function sample_forking(options, walks)
  local walk = trace.define(FORKING)
  local _, profile = sample.call(function() for _ = 1, walks do walk(900) end end, options)
  local text = profile:format "callgrind"
  local graph, stacks = text:gsub("#lcg stack [^\n]*\n", "")
  return profiles.parse(graph), stacks, profile
end

sample.test_once("lines tell no stacks apart, and calls still have theirs", function()
  local p, stacks = sample_forking({ interval = 0.5 }, 30)
  assert(stacks < 2000, stacks .. " stacks")
  p:check()
  local lines = {}
  for _, call in ipairs(p:get "walk".out) do
    if call.callee.name == "walk" or call.callee.name == "leaf" then lines[call.line] = true end
  end
  t.equal(lines, { [3] = true, [4] = true, [5] = true })
end)

sample.test_once("a full store gives every sample to the function that was running", function()
  local p, _, profile = sample_forking({ interval = 0.5, lines = true }, 400)
  t.contains(table.concat(p.desc.Warning or {}), "too many distinct stacks")
  t.equal(p:own "(dropped)", 0)
  local stacks = sample.parse(profile:format "folded")
  t.equal(stacks.text:find "%(dropped%) %d+\n", nil)
  t.matches(stacks.text, "%(dropped%);leaf at ")
  t.by_chance(p:inclusive "walk" > 0.9 * p.totals.Samples, "the callers have lost their cost")
end)

test("the callgrind file is sound, and says what was measured", function()
  local began = host.cpu()
  local stacks = run([[
    function leaf() spin(0.1) burn(0.1) end
    function recurse(n) if n > 0 then recurse(n - 1) else leaf() end end
    return function() recurse(3) end]], { file = "sampled.out", interval = 1 })
  local used, profile = host.cpu() - began, profiles.read "sampled.out"
  local function figure(name) return tonumber((profile.desc[name] or { 0 })[1]) end
  t.equal(profile.totals, { Samples = stacks.total })
  t.equal(profile:inclusive "leaf", stacks:count "leaf")
  t.equal(profile.desc.Interval, { "1 ms" })
  local seconds = figure "CPU microseconds" / 1e6
  if t.windows then seconds = 0.2 end -- where the work is measured by the wall clock
  assert(seconds >= 0.2 and seconds <= used, "the CPU time is " .. seconds)
  sample.expect_time(stacks.total, seconds, 1)
  assert(figure "Stack reads" > 0 and figure "Stack reads" < stacks.total)
  sample.expect_time(figure "Samples in C", 0.1, 1)
  local in_lua = t.luajit and "Samples in compiled code" or "Samples in the interpreter"
  sample.expect_time(figure(in_lua), 0.1, 1)
end)

if t.luajit then
  test("a compiled loop that calls C is split truly, and not charged to its last line", function()
    local in_c, began = 0, host.cpu()
    local loop = trace.define([[
      local burn, cpu = ...
      function loop()
        local x, in_c = 0, 0
        for _ = 1, 700 do
          local before = cpu()
          burn(0.0004)
          in_c = in_c + cpu() - before
          for i = 1, 1e5 do x = (x + i) % 1021 end
        end
        return in_c
      end
      return loop]], host.burn, host.cpu)
    local stacks, profile = sample.call(function() in_c = loop() end, { interval = 0.5 })
    stacks:expect("loop;support.host.burn", 100 * in_c / (host.cpu() - began))
    local by_line = profiles.parse(profile:format "callgrind"):get("loop").lines.Samples
    t.by_chance(not by_line[10], "the last line has samples")
  end)

  test("the JIT stays on, and the collector and the compiler are frames", function()
    local stacks = run([[
      function litter()
        local kept = {}
        for i = 1, 2e6 do kept[i % 5e4] = { i } end
      end
      function compile()
        assert(jit.status())
        local loop = "local x = 0 for i = 1, 100 do " .. ("x = x * 0.5 + i "):rep(200) .. "end"
        for _ = 1, 500 do loadstring(loop, "=loop")() end
      end
      return function() litter() compile() end]], { interval = 1 })
    t.by_chance(stacks:count "litter;(collector)" > 0, stacks.text)
    t.by_chance(stacks:count "(compiler)" > 0, stacks.text)
  end)
end
