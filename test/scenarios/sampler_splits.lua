-- Work whose split is known comes out within 5 points.
local host = require "support.host"
local sample = require "lib.sample"
local support = require "support"

local spin = sample.spin

local function heavy() spin(0.15) end
local function light() spin(0.05) end
local function in_c() host.burn(0.05) end
local function in_kernel() host.burn_in_kernel(0.05) end

-- The two take turns, and each must get the share of the CPU time that it really used.
local function expect_split(first, first_frames, second, second_frames)
  local times = { 0, 0 }
  local stacks = sample.call(function()
    for _ = 1, 3 do
      for i, fn in ipairs { first, second } do
        local began = host.cpu()
        fn()
        times[i] = times[i] + host.cpu() - began
      end
    end
  end)
  stacks:expect(first_frames, 100 * times[1] / (times[1] + times[2]))
  stacks:expect(second_frames, 100 * times[2] / (times[1] + times[2]))
  sample.expect_time(stacks.total, times[1] + times[2])
end

local function forever(fn)
  return function()
    while true do
      fn()
      coroutine.yield()
    end
  end
end

sample.test("Lua against Lua", function() expect_split(heavy, "heavy", light, "light") end)

sample.test("Lua against C", function() expect_split(heavy, "heavy", in_c, "in_c") end)

sample.test("Lua against system calls", function()
  expect_split(heavy, "heavy", in_kernel, "in_kernel")
end)

sample.test("coroutines older than the recording", function()
  local wrapped, created = coroutine.wrap(forever(heavy)), coroutine.create(forever(light))
  assert(coroutine.resume(created))
  expect_split(wrapped, "heavy", function() assert(coroutine.resume(created)) end, "light")
end)

sample.test("new and nested coroutines, and one that a C scheduler resumes", function()
  local function nested() coroutine.wrap(function() coroutine.wrap(heavy)() end)() end
  local function scheduled() support.resume_each(coroutine.create(light)) end
  expect_split(nested, "heavy", scheduled, "light")
end)
