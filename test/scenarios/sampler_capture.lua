-- Arguments are held with samples, and formatted when the profile is written.
local callgrind = require "callgrind"
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"

local spin = sample.spin

local function infer(term, context) spin(0.03) return term, context end
local function check(name) spin(0.03) infer({ text = "x + 1" }, "inner") return name end
local function describe(term, context) return ("<%s in %s>"):format(term.text, context) end

local function dump(fn, capture)
  local _, profile = sample.call(fn, { capture = capture })
  return profile:format "samples", profile
end

sample.test("the innermost listed function is captured, and formatted after the run", function()
  local finished, early = false, false
  local text = dump(function() check "outer" finished = true end, {
    [infer] = function(...) early = early or not finished return describe(...) end,
    [check] = function(name) return "<checking " .. name .. ">" end,
  })
  t.contains(text, "<x + 1 in inner>")
  t.contains(text, "<checking outer>")
  t.equal(early, false, "a formatter ran during the recording")
end)

sample.test("arguments outlive a collection, and are let go at stop", function()
  local weak = setmetatable({}, { __mode = "k" })
  local function work()
    local term = { text = "held" }
    weak[term] = true
    infer(term, "memory")
  end
  t.contains(dump(function() work() collectgarbage() collectgarbage() end, { [infer] = describe }),
    "<held in memory>")
  collectgarbage()
  collectgarbage()
  t.equal(next(weak), nil)
end)

sample.test("nil arguments keep their places, and a resumer's are found", function()
  local function resumer(a, b, c) coroutine.wrap(spin)(0.03) return a, b, c end
  t.contains(dump(function() resumer(nil, false, 3) end, {
    [resumer] = function(a, b, c) return "<" .. tostring(a) .. tostring(b) .. c .. ">" end,
  }), "<nilfalse3>")
end)

sample.test("a formatter that fails costs only its own text", function()
  for message, formatter in pairs {
    ["no good"] = function() error("no good", 0) end,
    ["table"] = function() error {} end,
    ["it returned a table"] = function() return {} end,
  } do
    local text = dump(function() check "outer" end, { [check] = formatter, [infer] = describe })
    t.contains(text, "(formatter failed: " .. message .. ")")
    t.contains(text, "<x + 1 in inner>")
  end
end)

sample.test("a formatter that yields or calls the profiler does no harm", function()
  for _, misuse in ipairs { coroutine.yield, callgrind.stop, callgrind.dump, sample.start } do
    sample.start { capture = { [check] = function() misuse() end, [infer] = describe } }
    check "outer"
    local _, profile = coroutine.wrap(function() return callgrind.dump() end)()
    t.contains(profile:format "samples", "<x + 1 in inner>")
    assert(callgrind.stop())
  end
end)

sample.test("a text cannot break the dump's lines", function()
  local text = dump(function() infer() end, { [infer] = function() return "one\nforged" end })
  t.contains(text, "forged")
  assert(not text:find "\nforged", text)
end)

sample.test("at os.exit no formatter runs, and the samples are written", function()
  local child = t.script [[
    local sample = require "lib.sample"
    local function work(x) sample.spin(0.03) return x end
    sample.start { file = "out", format = "samples", capture = { [work] = print } }
    work(1)
    os.exit(3)]]
  t.equal({ child.status, child.stdout, child.stderr }, { 3, "", "" })
  t.contains(t.read(child.cwd .. "/out"), "(not formatted)")
end)

sample.test_once("held arguments have a limit, and the dump says how many were dropped", function()
  sample.start { interval = 0.1 }
  if host.silence_perf_events() == 0 then t.skip "needs perf_event_open" end
  sample.stop()
  local function wide(seconds, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _) spin(seconds) end
  -- 65,536 slots, and a capture takes one for its formatter and 16 for these arguments.
  local formatted, room = 0, math.floor(65536 / 17)
  local function count() formatted = formatted + 1 end
  local _, profile = sample.call(function() wide(1) end,
    { interval = 0.1, lines = true, capture = { [wide] = count } })
  local reads = tonumber(profile:format("callgrind"):match "Stack reads: (%d+)")
  t.by_chance(reads >= room + 100, "only " .. reads .. " of 10,000 ticks were read")
  t.equal(formatted, room)
  local dropped = tonumber(profile:format("samples"):match "Dropped captures: (%d+)")
  assert(dropped and dropped <= reads - room and dropped > reads - room - 20, tostring(dropped))
end)
