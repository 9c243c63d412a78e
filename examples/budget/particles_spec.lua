-- Budgets as tests. With the module on LUA_CPATH, run in this folder: busted particles_spec.lua
local callgrind = require "callgrind"
local particles = require "particles"

local function frame(count, options)
  return callgrind.measure(options or {}, particles.update, particles.new(count), 1 / 60)
end

describe("a frame", function()
  it("stays within its budget", function()
    local profile = frame(1000)
    assert(profile:total() < 50000, profile:report())
  end)

  it("grows no faster than the number of particles", function()
    assert(frame(2000):total() < 2.1 * frame(1000):total())
  end)

  it("allocates nothing", function()
    local profile = frame(1000, { events = { "Allocated" } })
    assert(profile:total "Allocated" == 0, profile:report { event = "Allocated", by = "line" })
  end)
end)
