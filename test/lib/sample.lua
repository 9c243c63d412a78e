-- Runs code under the sampler. The truth is CPU time as the kernel measures it for the thread, so
-- a busy machine changes nothing.
local callgrind = require "callgrind"
local host = require "support.host"
local t = require "lib.harness"

local sample = {}

-- Computes in Lua for that many seconds of CPU time. LuaJIT compiles the inner loop.
-- Each round is sized for half of what is left: a thread that often reads its CPU clock on a busy
-- machine is switched out between the kernel's ticks, and so dodges them.
function sample.spin(seconds)
  local began, done, round, x = host.cpu(), 0, 30000, 0
  repeat
    for i = 1, round do x = (x + i) % 1021 end
    local used = host.cpu() - began
    done = done + round
    round = 30000 + math.floor(math.min(done * (seconds - used) / used / 2, 30 * done))
  until used >= seconds
  return x
end

-- Returns a function that computes for about that long and reads no clock, so it dodges no tick.
function sample.blind_spin(seconds)
  local function spin(rounds)
    local x = 0
    for i = 1, rounds do x = (x + i) % 1021 end
    return x
  end
  local began = host.cpu()
  spin(3000000)
  local rounds = math.ceil(3000000 * seconds / (host.cpu() - began))
  return function() spin(rounds) end
end

local system

local function is_linux()
  system = system or t.run { "uname" }.stdout
  return system == "Linux\n"
end

-- Skips the case where no sampler is promised. On Linux a refusal is a failure.
function sample.need()
  if not (t.luajit or is_linux()) then t.skip "needs Linux or LuaJIT" end
  assert(callgrind.can_sample())
end

function sample.test_once(name, body)
  t.test_by_chance(name, function()
    if not is_linux() then t.skip "needs Linux" end
    body()
  end)
end

-- A test for each source of ticks: the best that the system allows, and the kernel's tick alone.
function sample.test(name, body)
  if t.windows then return t.test_by_chance(name, body) end
  for _, tick_alone in ipairs { false, true } do
    host.setenv("LUA_CALLGRIND_NO_PERF", tick_alone and "1" or nil)
    sample.test_once(name .. (tick_alone and " (tick alone)" or ""), body)
  end
  host.setenv "LUA_CALLGRIND_NO_PERF"
end

function sample.start(options)
  options = options or {}
  options.mode, options.file = "sample", options.file or false
  callgrind.start(options)
end

local Stacks = {}
Stacks.__index = Stacks

-- Reads folded text strictly: { text, total, counts = { [stack] = samples } }.
function sample.parse(text)
  local stacks, previous = setmetatable({ text = text, total = 0, counts = {} }, Stacks), ""
  assert(text == "" or text:sub(-1) == "\n", "the last line is cut short")
  for line in text:gmatch "([^\n]*)\n" do
    local stack, count = line:match "^(.+) ([1-9]%d*)$"
    assert(stack and not stacks.counts[stack], "a bad or repeated line: " .. line)
    assert(previous < line, "not sorted at: " .. line)
    stacks.counts[stack], stacks.total, previous = tonumber(count), stacks.total + count, line
  end
  return stacks
end

-- Returns the stacks and the profile.
function sample.stop()
  local _, profile = assert(callgrind.stop())
  return sample.parse(profile:format "folded"), profile
end

function sample.call(fn, options)
  sample.start(options)
  fn()
  return sample.stop()
end

-- The samples whose stack has these frames in a row, such as "update;move".
function Stacks:count(frames)
  local sum = 0
  for stack, count in pairs(self.counts) do
    if (";" .. stack .. ";"):find(";" .. frames .. ";", 1, true) then sum = sum + count end
  end
  return sum
end

-- Asserts a percentage of all samples, within 5 points.
function Stacks:expect(frames, percent)
  local actual = 100 * self:count(frames) / math.max(self.total, 1)
  t.by_chance(math.abs(actual - percent) <= 5,
    ("%s has %.1f%%, not %.1f%%, in\n%s"):format(frames, actual, percent, self.text), 2)
end

-- Asserts that the samples stand for that much CPU time. When threads compete for a core, the
-- kernel's ticks fall on them unevenly, hence the wide margin.
function sample.expect_time(samples, seconds, milliseconds)
  local actual = samples * (milliseconds or 2) / 1000
  t.by_chance(math.abs(actual - seconds) <= seconds / 4,
    ("%d samples stand for %.3f s, not %.3f s"):format(samples, actual, seconds), 2)
end

return sample
