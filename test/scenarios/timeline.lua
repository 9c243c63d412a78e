-- The timeline as it is recorded, read back from the file's own lines and through the command.
local callgrind = require "callgrind"
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local function folded(...)
  return sample.parse(t.succeed {
    t.build_dir .. "/lua-callgrind", "convert", "--to=folded", "-o", "-", "out", ...,
  })
end

local function record(options, body)
  options.file, options.overwrite = "out", true
  sample.start(options)
  body()
  local _, profile = assert(callgrind.stop())
  return t.read "out", profile
end

local function usual() sample.spin(0.004) end
local function odd() sample.spin(0.05) end

sample.test_once("each frame has its own samples, and all of them add up", function()
  local text, profile = record({ timeline = true, interval = 1 }, function()
    for frame = 1, 20 do
      usual()
      if frame == 12 then odd() end
      callgrind.frame()
    end
  end)
  local whole, sum = folded(), 0
  for frame = 1, 20 do
    local part = folded("--frames=" .. frame)
    t.equal(part:count "odd", frame == 12 and whole:count "odd" or 0, "frame " .. frame)
    sum = sum + part:count "usual"
  end
  t.equal({ sum, folded "--time=0-1000".text }, { whole:count "usual", whole.text })
  t.by_chance(whole:count "odd" >= 35, whole.text)
  t.by_chance(profile:report():find "\nSlowest frames: 12 ", text)
end)

sample.test_once("a wait lies where it was, and a pause is in a frame's length alone", function()
  local text = record({ timeline = true, interval = 1, clock = "wall" }, function()
    usual()
    callgrind.frame()
    host.sleep(0.1)
    callgrind.frame()
    callgrind.pause()
    host.sleep(0.1)
    callgrind.frame()
    callgrind.resume()
  end)
  t.by_chance(folded "--frames=2":count "support.host.sleep" >= 80, text)
  t.equal(folded "--frames=1":count "support.host.sleep" + folded "--frames=3".total, 0)
  local length, busy = text:match "#lcg frame %d+ 3 (%d+) (%d+)"
  assert(tonumber(length) >= 1e5 and tonumber(length) - tonumber(busy) >= 1e5, text)
end)

sample.test_once("a number keeps only the latest seconds, and the totals keep all", function()
  local text, profile = record({ timeline = 0.1, interval = 1 }, function()
    odd()
    callgrind.mark "early"
    local ends = host.cpu() + 0.3
    repeat
      usual()
      callgrind.frame()
    until host.cpu() > ends
    callgrind.mark "late"
  end)
  local from, to = text:match "#lcg timeline %d+ (%d+) (%d+)"
  assert(to - from >= 1e5 and tonumber(from) > 2e5, text:match "#lcg timeline[^\n]*")
  t.equal({ text:find "early" or false, text:find "late\n" ~= nil }, { false, true })
  t.equal({ folded "--time=0-1000":count "odd", folded().total }, { 0, profile:total() })
  t.by_chance(folded():count "odd" > 0, text)
  assert(tonumber(text:match "#lcg frame %d+ (%d+)") > 20)
end)

sample.test_once("a frame that is longer than those seconds is kept whole", function()
  local text = record({ timeline = 0.1, interval = 1 }, function()
    callgrind.frame()
    callgrind.mark "begun"
    sample.spin(0.2)
    callgrind.frame()
  end)
  t.matches(text, " begun\n.*#lcg frame %d+ 2 ")
end)

sample.test_once("a stretch of accumulated recordings compares by its total", function()
  for _ = 1, 3 do
    callgrind.start { mode = "sample", timeline = true, accumulate = true, file = "sum" }
    sample.spin(0.02)
    callgrind.frame()
    callgrind.dump()
    callgrind.stop()
  end
  local command = t.build_dir .. "/lua-callgrind"
  t.equal(t.run { command, "convert", "--time=0-1000", "-o", "all", "sum" }.status, 0)
  t.contains(t.run { command, "diff", "sum", "all" }.stdout, "Change: 0 samples")
end)

sample.test_once("past its limit the oldest part goes, with a warning", function()
  local long = ("m"):rep(2000)
  local text = record({ timeline = true }, function()
    callgrind.mark "first"
    for _ = 1, 17000 do callgrind.mark(long) end
  end)
  t.contains(text, "Warning: the timeline was full")
  t.equal({ text:find " first\n" or false, #text:match "#lcg mark %d+ 0 (m+)" }, { false, 1024 })
end)

sample.test_once("marks and counters keep their text and value, in order", function()
  local text, profile = record({ timeline = true }, function()
    callgrind.counter("free\nbytes", 0.1)
    callgrind.mark ""
    callgrind.counter("x", -2 ^ 53)
    callgrind.counter("x", 0 / 0)
    callgrind.mark(12)
  end)
  local lines = {}
  for kind, rest in text:gmatch "#lcg ([cm]%l+) %d+ 0([^\n]*)" do
    lines[#lines + 1] = kind .. rest
  end
  t.equal(lines, { "counter 0.1 free\\x0abytes", "mark", "counter -9007199254740992 x", "mark 12" })
  t.equal(t.succeed { t.build_dir .. "/lua-callgrind", "convert", "-o", "-", "out" }, text)
  t.contains(profile:format "chrome", '"name":"free\\')
end)

t.test("without a recording they do nothing, and make no garbage", function()
  local function use(number)
    callgrind.frame()
    callgrind.mark(number)
    callgrind.counter("entities", number)
    callgrind.label "scene"
    return callgrind.label(nil)
  end
  if jit then jit.off() end
  trace.warmly(function()
    t.equal(use(0), nil)
    local before = collectgarbage "count"
    for number = 1, 1000 do use(number) end
    t.equal(collectgarbage "count" - before + 0.0, 0.0)
  end)
  if jit then jit.on() end
  t.contains(t.raises(callgrind.mark), "string expected")
  t.contains(t.raises(callgrind.counter, "x", "many"), "number expected")
  t.equal(callgrind.measure(use, 1):format "callgrind":find "#lcg timeline", nil)
end)

t.test("a bad option is named, and the format chrome turns the timeline on", function()
  t.contains(t.raises(callgrind.start, { timeline = true }), "'timeline' needs mode = \"sample\"")
  t.contains(t.raises(callgrind.start, "x.trace.json"), "'format' needs mode = \"sample\"")
  t.contains(t.raises(callgrind.start, { mode = "sample", timeline = 0 }),
    "must be true, or seconds")
  sample.need()
  callgrind.start { mode = "sample", file = "x.trace.json" }
  callgrind.frame()
  t.contains(t.read((callgrind.stop())), '"name":"Frame 1"')
end)

t.test("a profile lists its lines and its stacks, dearest first", function()
  trace.define [[
    local function leaf(count)
      for _ = 1, count do end
    end
    local function branch() leaf(700) leaf(1300) end
    leaf(5000) branch()]]
  local profile = callgrind.measure({ stacks = true }, loadfile(trace.file))
  local lines, stacks, sum = profile:lines(), profile:stacks "instructions", 0
  t.equal({ lines[1].file, lines[1].line, math.floor(lines[1].self / 100) }, { trace.file, 2, 70 })
  t.equal({ stacks[1].frames, stacks[2].frames },
    { { "(main)", "leaf" }, { "(main)", "branch", "leaf" } })
  t.equal({ math.floor(stacks[1].self / 100), math.floor(stacks[2].self / 100) }, { 50, 20 })
  for _, rows in ipairs { lines, stacks } do
    for _, row in ipairs(rows) do sum = sum + row.self end
  end
  t.equal(sum, 2 * profile:total())
end)
