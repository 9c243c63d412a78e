-- What the sections share. Every time is CPU time, and LuaJIT's compiler is off.
local callgrind = require "callgrind"
local unpack = rawget(table, "unpack") or rawget(_G, "unpack")

local script, section = arg[0], arg[1]
local bench = { vm = arg[-1], workloads = { "calls", "game", "loops", "parse", "tasks" } }

if package.loaded.jit then package.loaded.jit.off() end

-- Returns a workload as a function of its scale.
function bench.workload(name)
  return assert(loadfile("test/workloads/" .. name .. ".lua"))
end

-- Starts a recording into a scratch file, with any further options.
function bench.start(options)
  options = options or {}
  options.file, options.overwrite = os.getenv "BENCH_SCRATCH" .. "/profile", true
  callgrind.start(options)
end

function bench.stop()
  assert(callgrind.stop())
end

function bench.time(fn)
  local began = os.clock()
  fn()
  return os.clock() - began
end

-- Returns the best time of each function. They take turns, so that a busy spell hits all alike.
function bench.best_times(rounds, functions)
  local best = {}
  for _ = 1, rounds do
    for i, fn in ipairs(functions) do
      collectgarbage()
      best[i] = math.min(best[i] or math.huge, bench.time(fn))
    end
  end
  return unpack(best)
end

-- Unlike a median, this is steady when the values fall into two groups.
local function middle_mean(values)
  table.sort(values)
  local quarter = math.floor(#values / 4)
  return bench.geometric_mean { unpack(values, 1 + quarter, #values - quarter) }
end

-- The functions return times. Returns that of each over that of `base`. Each time is set
-- against the two of `base` around it, which cancels a drift in the machine's speed.
function bench.paired_ratios(rounds, base, functions)
  local ratios, before = {}, base()
  for round = 1, rounds do
    for i, fn in ipairs(functions) do
      local own, after = fn(), base()
      ratios[i] = ratios[i] or {}
      ratios[i][round], before = 2 * own / (before + after), after
    end
  end
  for i, values in ipairs(ratios) do ratios[i] = middle_mean(values) end
  return ratios
end

-- Calls one of the section's functions in a new process that has the modules of a build folder,
-- with plain words as its arguments, and returns the numbers that it returned.
function bench.fresh_in(build, ...)
  local command = ("BENCH_BUILD='%s' "):format((build:gsub("'", "'\\''")))
    .. table.concat({ bench.vm, script, section, ... }, " ")
  local pipe, numbers = assert(io.popen(command)), {}
  for word in pipe:read("*a"):gmatch "%S+" do
    numbers[#numbers + 1] = assert(tonumber(word), word)
  end
  pipe:close()
  assert(#numbers > 0, "no result from: " .. command)
  return unpack(numbers)
end

function bench.fresh(...)
  return bench.fresh_in(os.getenv "BENCH_BUILD", ...)
end

function bench.geometric_mean(values)
  local product = 1
  for _, value in ipairs(values) do product = product * value end
  return product ^ (1 / #values)
end

-- Returns a copy of the list with one more item.
function bench.with(list, item)
  local copy = { unpack(list) }
  copy[#copy + 1] = item
  return copy
end

local function print_cells(label, format, cells, note)
  io.write(("%-22s"):format(label))
  for _, cell in ipairs(cells) do io.write(("%10s"):format(format:format(cell))) end
  io.write(note, "\n")
  io.flush()
end

function bench.heading(title, columns)
  io.write("\n", title, "\n")
  print_cells("", "%s", columns, "   target")
end

-- Prints a row for this VM. The target, if there is one, is an upper limit on the last value.
function bench.row(label, format, values, target)
  local verdict = target and (values[#values] <= target and "met" or "MISSED")
  local note = target and ("   %g, %s"):format(target, verdict) or ""
  print_cells(bench.vm .. " " .. label, format, values, note)
end

return bench
