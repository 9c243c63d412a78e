-- A recording may start and stop at any depth, in any frame and in any coroutine.
local t = require "lib.harness"
local read = require("lib.profile").read

local function record(source)
  local child = t.script([[
    local callgrind = require "callgrind" function leaf() end ]] .. source)
  t.equal({ child.status, child.stderr }, { 0, "" })
  return read(child.cwd .. "/callgrind.out.000001"), child.cwd
end

t.test("only the program's frames show, under (root)", function()
  local profile = record "callgrind.start() leaf() callgrind.stop()"
  t.equal(profile:names(), { "(main)", "(root)", "leaf" })
  t.equal(profile:callers "(main)", { ["(root)"] = 1 })
  t.equal(profile:callers "leaf", { ["(main)"] = 1 })
end)

t.test("nothing before the start or after the stop is counted", function()
  local lines = record([[leaf()
    callgrind.start()
    local x = 1
    callgrind.stop()
    leaf(x)]]):lines()["script.lua"]
  t.equal({ lines[1], lines[2], lines[3], lines[5] }, { nil, nil, 1, nil })
end)

t.test("older frames appear with their edges and call lines", function()
  local profile = record [[
    function inner() callgrind.start() leaf() callgrind.stop() end
    function outer()
      pcall(inner)
    end
    outer()]]
  t.equal(profile:names(), { "(main)", "(root)", "inner", "leaf", "outer", "pcall <outer>" })
  t.equal({ profile:calls("(main)", "outer") }, { 1, profile.totals.Instructions })
  t.equal(profile:callers "inner", { ["pcall <outer>"] = 1 })
  t.equal({ profile:get("outer").into[1].line, profile:get("outer").out[1].line }, { 5, 3 })
end)

t.test("start deep and stop shallow", function()
  local profile = record [[
    function dive(n) if n == 0 then callgrind.start() else dive(n - 1) end leaf() end
    dive(300) leaf() callgrind.stop()]]
  t.equal(profile:callers "leaf", { dive = 301, ["(main)"] = 1 })
  t.equal(profile:calls("(main)", "dive"), 1)
end)

t.test("start shallow and stop deep", function()
  local profile = record [[
    function dive(n) leaf() if n == 0 then callgrind.stop() else dive(n - 1) end leaf() end
    callgrind.start() dive(300)]]
  t.equal(profile:callers "leaf", { dive = 301 })
  t.equal(profile:callers "dive", { dive = 300, ["(main)"] = 1 })
end)

t.test("start and stop in sibling frames", function()
  local profile = record [[
    function begin(...) callgrind.start() leaf(...) end
    function finish() leaf() callgrind.stop() end
    begin(1, 2, 3) leaf() finish()]]
  t.equal(profile:callers "leaf", { begin = 1, ["(main)"] = 1, finish = 1 })
  t.equal(profile:callers "finish", { ["(main)"] = 1 })
end)

t.test("start and stop as tail calls", function()
  local profile = record [[
    function begin() return callgrind.start() end
    function finish() return callgrind.stop() end
    begin() leaf() finish()]]
  t.equal(profile:callers "leaf", { ["(main)"] = 1 })
  t.equal(profile:get("finish").out, {})
end)

t.test("start and stop under pcall", function()
  local profile = record "pcall(callgrind.start) leaf() pcall(callgrind.stop)"
  t.equal(profile:callers "leaf", { ["(main)"] = 1 })
  for _, name in ipairs(profile:names "[C]") do t.equal(name:match "callgrind", nil) end
end)

t.test("start at the end of a long chain of tail calls", function()
  local profile = record [[
    function chain(n) if n > 0 then return chain(n - 1) end callgrind.start() leaf() end
    chain(200000) leaf() callgrind.stop()]]
  t.equal(profile:names(), { "(main)", "(root)", "chain", "leaf" })
  t.equal(profile:callers "leaf", { chain = 1, ["(main)"] = 1 })
end)

t.test("an error unwinds the frame that started", function()
  local profile = record [[
    function fails() callgrind.start() error "gone" end
    pcall(fails) leaf() callgrind.stop()]]
  t.equal(profile:callers "leaf", { ["(main)"] = 1 })
end)

t.test("start in a coroutine and stop outside it", function()
  local profile = record [[
    function task() callgrind.start() leaf() coroutine.yield() leaf() end
    function drive() local step = coroutine.wrap(task) step() leaf() step() end
    drive() leaf() callgrind.stop()]]
  t.equal(profile:callers "leaf", { task = 2, drive = 1, ["(main)"] = 1 })
  t.equal(profile:callers "drive", { ["(main)"] = 1 })
end)

t.test("start in a nested coroutine, whose resumers go on", function()
  local profile = record [[
    function inner() callgrind.start() leaf() end
    function outer() coroutine.resume(coroutine.create(inner)) leaf() end
    coroutine.wrap(outer)() leaf() callgrind.stop()]]
  t.equal(profile:callers "leaf", { inner = 1, outer = 1, ["(main)"] = 1 })
end)

t.test("start outside a coroutine and stop in it", function()
  local profile = record [[
    function task() leaf() callgrind.stop() leaf() end
    callgrind.start() coroutine.wrap(task)() leaf()
    assert(debug.gethook() == nil)]]
  t.equal(profile:callers "leaf", { task = 1 })
  t.equal(profile:callers "task", { ["coroutine.wrap.resume <(main)>"] = 1 })
end)

t.test("start in one coroutine, which is collected, and stop in another", function()
  local profile = record [[
    function begin() callgrind.start() leaf() coroutine.yield() end
    function finish() leaf() callgrind.stop() end
    local last = coroutine.wrap(finish)
    coroutine.wrap(begin)() collectgarbage() collectgarbage() last()]]
  t.equal(profile:callers "leaf", { begin = 1, finish = 1 })
end)

t.test("a coroutine that moved on between two recordings", function()
  local first, cwd = record [[
    function early() leaf() coroutine.yield() end
    function late() coroutine.yield() leaf() leaf() end
    function task() early() late() end
    local step = coroutine.wrap(task)
    callgrind.start() step() callgrind.stop()
    step()
    callgrind.start() step() callgrind.stop()]]
  local second = read(cwd .. "/callgrind.out.000002")
  t.equal(first:callers "leaf", { early = 1 })
  t.equal(second:callers "leaf", { late = 2 })
  t.equal(second:callers "late", { task = 1 })
  t.equal(second:all "early", {})
end)
