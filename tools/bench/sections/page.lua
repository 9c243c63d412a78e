local bench = require "bench"

local section = {
  title = "wall time in ms of the HTML page in headless Chromium, by the number of stack nodes",
  columns = { "10,000", "100,000", "ratio" },
}

-- A random tree below one frame, with a function for every 20 nodes.
local function write_page(nodes)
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
  local convert = os.getenv "BENCH_BUILD" .. "/lua-callgrind convert -o %s.html %s"
  assert(os.execute(convert:format(path, path)))
  return path .. ".html"
end

function section.run()
  if bench.vm ~= "lua5.4" then return end
  if not os.execute 'test -d node_modules && command -v "${CHROMIUM:-chromium}" >/dev/null' then
    print "needs Chromium and the npm packages: run tools/quickstart install check"
    return
  end
  local pipe = io.popen("node tools/bench/page.mjs " .. write_page(1e4) .. " " .. write_page(1e5))
  local small, large = { pipe:read("n", "n", "n") }, { pipe:read("n", "n", "n") }
  assert(pipe:close())
  for i, label in ipairs { "first paint", "zoom", "invert" } do
    bench.row(label, "%.1f", { small[i], large[i], large[i] / small[i] }, i < 3 and 10 or nil)
  end
end

return section
