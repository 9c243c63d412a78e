-- On LuaJIT, a recording drops the compiled code that it enters, and leaves the rest.
local t = require "lib.harness"

-- Each case has a process to itself, whose first recording is over, since that one drops all code.
local function test(name, source)
  t.test(name, function()
    local child = t.script([[
      local callgrind, support = require "callgrind", require "support"
      local t, trace = require "lib.harness", require "lib.trace"
      local function define(text) return assert(loadstring(text, "=game"))(support) end
      local function bystander() for _ = 1, 1000 do end end
      trace.call(os.time)
      bystander()
    ]] .. source)
    t.equal({ child.status, child.stderr }, { 0, "" })
  end)
end

test("a helper that both halves of a frame share is counted, and the other half stays", [=[
  local update, draw = define [[
    local function total(n) local sum = 0 for i = 1, n do sum = sum + i end return sum end
    local function half(x) return x / 2 end
    return function() for i = 1, 300 do half(total(i)) end for i = 1, 300 do half(i) end end,
      function() for i = 1, 300 do half(total(i % 70)) end end]]
  local profiles = {}
  for frame = 1, 20 do
    update() draw()
    profiles[frame] = trace.call(draw, { portable = frame % 4 == 0 })
    assert(trace.is_compiled(update) and trace.is_compiled(bystander), "frame " .. frame)
  end
  local expected = trace.oracle(draw)
  for _, profile in ipairs(profiles) do trace.same_lines(profile, expected) end]=])

test("two copies of one function each lose their code", [=[
  local SOURCE = "return function() for _ = 1, 500 do end end"
  local copies = { define(SOURCE), define(SOURCE), define(SOURCE) }
  local function all() for i = 1, 3 do copies[i]() end end
  trace.call(all)
  all()
  local profile = trace.call(all)
  t.equal(profile:lines().game, trace.oracle(all).game)]=])

local RESUMES = { "coroutine.resume(task)", "pcall(coroutine.resume, task)", "wrapped()" }

for _, resume in ipairs(RESUMES) do
  test("an older coroutine that waits to go on in a stitched trace: " .. resume, [=[
    local step = define [[
      local function body()
        while true do
          local x = 1
          for i = 1, 3 do x = x + i end
          coroutine.yield(x)
          x = x * 2 + 1
        end
      end
      local task, wrapped = coroutine.create(body), coroutine.wrap(body)
      return function() local _ = ]=] .. resume .. [=[ end]]
    for _ = 1, 2000 do step() end
    local profile = trace.call(step)
    assert(trace.is_compiled(bystander))
    t.equal({ profile:lines().game, profile.desc.Warning }, { trace.oracle(step).game })]=])
end

test("a recording that begins and ends inside compiled calls of C", [=[
  local frame = define [[
    -- `on` resumes the recording from inside table.sort.
    return function(on, off, options)
      local x = 0
      for _ = 1, 2 do x = x + 1 end
      on(options)
      for _ = 1, 3 do x = x + 1 end
      off()
    end]]
  callgrind.start { file = false }
  callgrind.pause()
  local armed = false
  local function less() if armed then armed = false callgrind.resume() end return false end
  local function sort(list) table.sort(list, less) end
  for _ = 1, 2000 do frame(sort, os.time, { 1, 2 }) end
  armed = true
  frame(sort, callgrind.pause, { 1, 2 })
  local profile = require("lib.profile").parse(select(2, callgrind.stop()):format "callgrind")
  assert(trace.is_compiled(bystander))
  t.equal(profile:lines().game[6],
    trace.oracle(function() frame(sort, os.time, { 1, 2 }) end).game[6])]=])

test("the compiler works in a pause, and measure leaves its code", [=[
  local spin = define "return function() for _ = 1, 1000 do end end"
  callgrind.start { file = false }
  for _ = 1, 3 do
    callgrind.pause()
    spin()
    assert(trace.is_compiled(spin))
    callgrind.resume()
    spin()
  end
  local _, profile = callgrind.stop()
  local once = callgrind.measure(spin):total()
  assert(trace.is_compiled(bystander))
  t.equal(once, trace.instructions(spin))
  t.equal(require("lib.profile").parse(profile:format "callgrind"):lines().game, { 3 * once })]=])

test("code that runs a little in each frame is compiled in the end", [=[
  local lukewarm = define "return function() for _ = 1, 10 do end end"
  jit.off(true)
  for _ = 1, 30 do
    lukewarm()
    callgrind.start { file = false }
    callgrind.stop()
  end
  assert(trace.is_compiled(lukewarm))]=])

test("once the host has resumed a coroutine, every recording drops all code", [=[
  local step = define [[
    local support = ...
    local task = coroutine.create(function() while true do coroutine.yield() local _ = 1 end end)
    return function() support.resume_each(task) end]]
  for round = 1, 2 do
    for _ = 1, 2000 do step() end
    bystander()
    local profile = trace.call(step)
    assert(not trace.is_compiled(bystander), round)
    t.equal({ profile:lines().game, profile.desc.Warning }, { trace.oracle(step).game })
  end]=])
