-- Whole call stacks, read from folded output.
local callgrind = require "callgrind"
local profiles = require "lib.profile"
local t = require "lib.harness"
local trace = require "lib.trace"

local LEAF = "function leaf() local n = 0 for i = 1, 20 do n = n + i end end\n"
local LEAF_COST = trace.instructions(trace.define(LEAF .. "return leaf"))

local function parse(folded)
  local costs, total = {}, 0
  for stack, cost in folded:gmatch "([^\n]*) (%d+)\n" do
    costs[stack], total = tonumber(cost), total + cost
  end
  return costs, total
end

-- Returns the cost of each stack below the global `body` that the source defines.
local function stacks(source)
  local body = trace.define(LEAF .. source .. " return body")
  local profile = callgrind.measure({ stacks = true }, body)
  local costs, total = parse(profile:format "folded")
  t.equal(total, profile:total(), "the sum of all stacks")
  return costs, profile
end

-- How often `leaf` ran on each stack.
local function leaves(source)
  local found = {}
  for stack, cost in pairs((stacks(source))) do
    if stack:find "leaf$" then found[stack] = cost / LEAF_COST end
  end
  return found
end

t.test("a shared function's cost is measured for each caller, not split by calls", function()
  t.equal(leaves [[
    function shared(n) for _ = 1, n do leaf() end end
    function cheap() shared(1) end
    function dear() shared(9) end
    function body() cheap() dear() end]],
    { ["body;cheap;shared;leaf"] = 1, ["body;dear;shared;leaf"] = 9 })
end)

t.test("recursion has a frame for each level", function()
  t.equal(leaves "function body(n) n = n or 1 leaf() if n < 3 then body(n + 1) end end",
    { ["body;leaf"] = 1, ["body;body;leaf"] = 1, ["body;body;body;leaf"] = 1 })
end)

t.test("an error unwinds the stack", function()
  t.equal(leaves [[
    function fail() leaf() error() end
    function body() pcall(fail) leaf() end]], { ["body;pcall;fail;leaf"] = 1, ["body;leaf"] = 1 })
end)

t.test("a coroutine's stack is below whoever resumed it", function()
  t.equal(leaves [[
    function task() while true do leaf() coroutine.yield() end end
    function first(co) coroutine.resume(co) end
    function second(co) coroutine.resume(co) coroutine.resume(co) end
    function body() local co = coroutine.create(task) first(co) second(co) end]],
    { ["body;first;coroutine.resume;task;leaf"] = 1,
      ["body;second;coroutine.resume;task;leaf"] = 2 })
end)

t.test("a tail call is below its maker, and a loop of them shows each function once", function()
  t.equal(leaves "function relay() return leaf() end function body() relay() end",
    { ["body;relay;leaf"] = 1 })
  t.equal(leaves [[
    function ping(n) leaf() if n > 0 then return pong(n - 1) end end
    function pong(n) leaf() return ping(n) end
    function body() ping(5000) end]], { ["body;ping;leaf"] = 5001, ["body;ping;pong;leaf"] = 5000 })
end)

t.test("frames past the 1,000th are (dropped), and their cost is kept", function()
  local deepest, dropped = 0, 0
  for stack in pairs((stacks "function body(n) n = n or 1 if n < 3000 then body(n + 1) end end")) do
    deepest = math.max(deepest, select(2, stack:gsub("body", "")))
    dropped = dropped + (stack:find ";%(dropped%)$" and 1 or 0)
  end
  t.equal(dropped, 1)
  assert(deepest >= 998 and deepest <= 1000, deepest .. " frames")
end)

t.test("stacks past the budget are (dropped), and the call graph stays exact", function()
  local profile = callgrind.measure({ stacks = true }, trace.define [[
    function a(n) if n > 0 then a(n - 1) b(n - 1) end end
    function b(n) if n > 0 then a(n - 1) b(n - 1) end end
    return a]], 18)
  local text, nodes, sum = profile:format "callgrind", 0, 0
  for cost in text:gmatch "#lcg stack %d+ %d+ %d+ (%d+)" do nodes, sum = nodes + 1, sum + cost end
  t.contains(text, "(dropped)")
  assert(nodes >= 199000 and nodes < 201000, nodes .. " nodes")
  t.equal(sum, profile:total())
  local calls = 0
  for _, row in ipairs(profile:functions()) do calls = calls + row.calls end
  t.equal(calls, 2 ^ 19 - 1)
end)

t.test("past the budget, each cost still goes to its innermost function", function()
  local profile = callgrind.measure({ stacks = true }, trace.define [[
    function c() local _ = 1 end
    function a(n) if n > 0 then a(n - 1) b(n - 1) else c() end end
    function b(n) if n > 0 then a(n - 1) b(n - 1) end end
    return a]], 17)
  local by_stacks, by_graph, cut = {}, {}, 0
  for stack, cost in profile:format "folded":gmatch "([^\n]+) (%d+)\n" do
    local innermost = stack:match "[^;]+$"
    by_stacks[innermost] = (by_stacks[innermost] or 0) + tonumber(cost)
    cut = cut + (stack:find "%(dropped%);[abc]$" and 1 or 0)
  end
  for _, row in ipairs(profile:functions()) do
    by_graph[row.name] = row.self > 0 and row.self or nil
  end
  assert(cut > 0, "the budget was not reached")
  t.equal(by_stacks, by_graph)
  t.contains(profile:report(), "too many distinct stacks")
end)

t.test("every event has stacks", function()
  local body = trace.define "function make() return {} end function body() make() end return body"
  local profile = callgrind.measure({ stacks = true, events = { "Allocated" } }, body)
  t.equal(parse(profile:format("folded", { event = "allocated" })),
    { ["body;make"] = profile:total "Allocated" })
end)

t.test("a folded file implies stacks, and matches the callgrind file's", function()
  local body = trace.define(LEAF .. "function body() leaf() leaf() end return body")
  local texts = {}
  for i, options in ipairs {
    { file = "a.folded" }, { file = "a.folded" }, { file = "b", format = "folded" },
    { file = "c", stacks = true },
  } do
    callgrind.start(options)
    body()
    local path = callgrind.stop()
    t.equal(path, ({ "a.folded", "a1.folded", "b", "c" })[i])
    texts[i] = t.read(path)
  end
  profiles.read "c"
  texts[4] = t.run { t.build_dir .. "/lua-callgrind", "convert", "--to=folded", "-o", "-", "c" }
    .stdout
  t.contains(texts[1], ";body;leaf " .. 2 * LEAF_COST .. "\n")
  t.equal(texts, { texts[1], texts[1], texts[1], texts[1] })
end)

t.test("without stacks, folded is refused with the way to record them", function()
  local profile = callgrind.measure(os.time)
  t.contains(t.raises(profile.format, profile, "folded"), "stacks = true")
end)
