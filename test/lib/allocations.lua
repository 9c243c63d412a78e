-- Takes memory and heap profiles, and reads them without the product's own reports.
local callgrind = require "callgrind"
local profiles = require "lib.profile"
local t = require "lib.harness"

local allocations = {}

function allocations.test(name, body)
  t.test(name, function()
    local started, why = pcall(callgrind.start, { mode = "memory", file = false })
    if not started and t.windows and t.luajit then t.skip(why) end
    assert(started, why)
    callgrind.stop()
    body()
  end)
end

function allocations.read(profile)
  return profiles.parse(profile:format "callgrind")
end

-- The profile of one call.
function allocations.of(fn, options)
  options = options or {}
  options.mode = "memory"
  return allocations.read((callgrind.measure(options, fn)))
end

-- The "file:line" with the most of an event, and its share of the total.
function allocations.top_line(profile, event)
  local top, most = nil, 0
  for file, lines in pairs(profile:lines(event)) do
    for line, cost in pairs(lines) do
      if cost > most then top, most = file .. ":" .. line, cost end
    end
  end
  return top, most / profile.totals[event]
end

-- The "file:line" of the comment `-- word` in a source.
function allocations.marked(file, source, word)
  local before = source:sub(1, assert(source:find("-- " .. word, 1, true), word))
  return file .. ":" .. select(2, before:gsub("\n", "")) + 1
end

function allocations.on_line(profile, place, event)
  local file, line = place:match "^(.*):(%d+)$"
  return (profile:lines(event)[file] or {})[tonumber(line)] or 0
end

function allocations.near(actual, expected, tolerance, what)
  if math.abs(actual - expected) > tolerance * expected then
    error(("%s: expected %.0f within %g%%, got %.0f")
      :format(what, expected, 100 * tolerance, actual), 2)
  end
end

-- The own cost of each path of a new heap profile, from its folded stacks; and that profile.
function allocations.paths(event)
  local _, profile = assert(callgrind.heap { file = false })
  local paths = {}
  for path, cost in profile:format("folded", { event = event }):gmatch "([^\n]*) (%d+)\n" do
    paths[path] = tonumber(cost)
  end
  return paths, profile
end

return allocations
