local bench = require "bench"
local callgrind = require "callgrind"

local ROUNDS, FRAMES, LOOPS = 12, 200, 80
local OPTIONS = { file = false, accumulate = true }

local section = {
  title = "LuaJIT: the untraced half of a frame while the other is traced, over its usual time",
  columns = { "own code", "helpers", "C calls", "tasks", "geo. mean" },
}

-- Each is the body of 80 small loops. `lerp` is a helper that the traced half calls too.
local BODIES = {
  "sum = sum + list[i] * %d",
  "sum = lerp(sum, list[i], 1 / %d)",
  "sum = sum + (i %% 20 == 0 and native(list) or list[i] * %d)",
  "sum = sum + list[i] * %d if i %% 50 == 0 then coroutine.yield() end",
}

local function lerp(a, b, share) return a + (b - a) * share end

local function make_update(body)
  local list, systems = {}, {}
  for i = 1, 100 do list[i] = i / 7 end
  for id = 1, LOOPS do
    local source = "local list, lerp, native = ... return function() local sum = 0 "
      .. "for i = 1, #list do " .. body:format(id) .. " end return sum end"
    local system = assert(loadstring(source))(list, lerp, require("probe").arguments)
    systems[id] = not body:find "yield" and system
      or coroutine.wrap(function() while true do system() end end)
  end
  return function()
    for id = 1, LOOPS do systems[id]() end
  end
end

local function draw()
  local x = 0
  for i = 1, 200 do x = lerp(x, i, 0.5) end
  return x
end

local function nothing() end

local function frames(update, before, after)
  return function()
    local spent = 0
    for _ = 1, FRAMES do
      spent = spent + bench.time(update)
      before(OPTIONS)
      draw()
      after()
    end
    return spent
  end
end

function section.run()
  if not jit then return end
  jit.on()
  local ratios = {}
  for i, body in ipairs(BODIES) do
    local update = make_update(body)
    ratios[i] = bench.paired_ratios(ROUNDS, frames(update, nothing, nothing),
      { frames(update, callgrind.start, callgrind.stop) })[1]
  end
  bench.row("", "%.2f", bench.with(ratios, bench.geometric_mean(ratios)), 1.2)
end

return section
