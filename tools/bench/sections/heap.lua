local bench = require "bench"
local callgrind = require "callgrind"
local probe = require "probe"

local OBJECTS, ROUNDS = 1000000, 2

local section = {
  title = "callgrind.heap() on a million objects, with its collections and its file",
  columns = { "records", "chain", "closures", "worst" },
}

-- Each makes `count` objects.
local SHAPES = {
  records = function(count)
    local list = {}
    for i = 1, count / 4 do list[i] = { name = "n" .. i, place = { x = i, y = i }, tags = {} } end
    return list
  end,
  chain = function(count)
    local head
    for _ = 1, count do head = { next = head } end
    return head
  end,
  closures = function(count)
    local by_name = {}
    for i = 1, count / 3 do by_name["k" .. i] = function() return i end end
    return by_name
  end,
}

-- The collector is stopped, so that the process is at its peak size before the call.
function section.cost(shape, count)
  collectgarbage() -- Stopped in mid-cycle, Lua 5.1 would never enlarge its table of strings.
  collectgarbage "stop"
  section.held = SHAPES[shape](tonumber(count))
  local before = probe.peak_kilobytes()
  local seconds = bench.time(function()
    assert(callgrind.heap { file = os.getenv "BENCH_SCRATCH" .. "/heap", overwrite = true })
  end)
  return seconds, (probe.peak_kilobytes() - before) / 1024
end

local function least_cost(shape, count)
  local least = { math.huge, math.huge }
  for _ = 1, ROUNDS do
    local seconds, megabytes = bench.fresh("cost", shape, count)
    least = { math.min(least[1], seconds), math.min(least[2], megabytes) }
  end
  return least
end

function section.run()
  local small, large = {}, {}
  for i = 1, 3 do
    small[i] = least_cost(section.columns[i], OBJECTS)
    large[i] = least_cost(section.columns[i], 10 * OBJECTS)
  end
  local function row(label, target, value)
    local values = { value(1), value(2), value(3) }
    bench.row(label, "%.2f", bench.with(values, math.max(values[1], values[2], values[3])), target)
  end
  row("seconds", 1, function(i) return small[i][1] end)
  row("MB", 100, function(i) return small[i][2] end)
  row("10x: time", 12, function(i) return large[i][1] / small[i][1] end)
  row("10x: memory", 12, function(i) return large[i][2] / math.max(small[i][2], 1) end)
end

return section
