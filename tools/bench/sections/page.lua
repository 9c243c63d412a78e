local bench = require "bench"
local browser = require "browser"

local section = {
  title = "wall time in ms of the HTML page in headless Chromium, by the size of the profile",
  columns = { "10,000", "100,000", "ratio" },
}

local function convert(path)
  local command = os.getenv "BENCH_BUILD" .. "/lua-callgrind convert -q -o %s.html %s"
  assert(os.execute(command:format(path, path)))
  return path .. ".html"
end

-- A random tree below one frame, with a function for every 20 nodes.
local function page_of_stacks(nodes)
  local path = os.getenv "BENCH_SCRATCH" .. "/stacks" .. nodes
  local file, stacks, seen = assert(io.open(path, "w")), { "main" }, {}
  math.randomseed(1)
  while #stacks < nodes do
    local name = "function_" .. math.random(math.floor(nodes / 20))
    local stack = stacks[math.random(#stacks)] .. ";" .. name
    if not seen[stack] then
      seen[stack], stacks[#stacks + 1] = true, stack
      file:write(stack, " ", math.random(100), "\n")
    end
  end
  file:close()
  return convert(path)
end

-- A random tree of calls without stacks, so the page estimates its graph.
local function page_of_functions(count)
  local path = os.getenv "BENCH_SCRATCH" .. "/functions" .. count
  local file, callees, inclusive = assert(io.open(path, "w")), {}, {}
  math.randomseed(1)
  file:write "events: Instructions\n"
  for id = count, 1, -1 do
    inclusive[id] = math.random(100)
    file:write(("fl=file%d.lua\nfn=function_%d\n%d %d\n"):format(id % 997, id, id, inclusive[id]))
    for _, callee in ipairs(callees[id] or {}) do
      file:write(("cfi=file%d.lua\ncfn=function_%d\ncalls=1 %d\n%d %d\n")
        :format(callee % 997, callee, callee, id, inclusive[callee]))
      inclusive[id] = inclusive[id] + inclusive[callee]
    end
    local caller = id > 1 and math.random(id - 1) or 0
    callees[caller] = callees[caller] or {}
    table.insert(callees[caller], id)
  end
  file:close()
  return convert(path)
end

function section.run()
  if bench.vm ~= "lua5.4" then return end
  for _, kind in ipairs { { "stacks", page_of_stacks }, { "functions", page_of_functions } } do
    local times = browser.time_pages { kind[2](10000), kind[2](100000) }
    if not times then return end
    for i, label in ipairs { "paint", "zoom", "invert" } do
      local small, large = times[1][i], times[2][i]
      bench.row(kind[1] .. " " .. label, "%.1f", { small, large, large / small },
        i < 3 and 10 or nil)
    end
  end
end

return section
