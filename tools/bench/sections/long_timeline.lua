local bench = require "bench"
local browser = require "browser"
local callgrind = require "callgrind"
local probe = require "probe"

local FRAMES, FRAME = 36000, 1 / 60

local section = {
  title = "ten minutes of a game that is never idle, at 60 frames a second and 1 ms, on LuaJIT",
  columns = { "" },
}

local function play()
  local workloads, began = {}, os.clock()
  for i, name in ipairs(bench.workloads) do workloads[i] = bench.workload(name) end
  for frame = 1, FRAMES do
    while os.clock() < began + frame * FRAME do workloads[math.random(#workloads)](1) end
    for _, name in ipairs { "heap", "entities", "draw calls" } do callgrind.counter(name, frame) end
    callgrind.frame()
  end
end

local function megabytes_of(path)
  local file = assert(io.open(path))
  local size = file:seek "end"
  file:close()
  return size / 2 ^ 20
end

function section.run()
  if not package.loaded.jit then return end
  package.loaded.jit.on()
  local before = probe.peak_kilobytes()
  local function growth() return (probe.peak_kilobytes() - before) / 1024 end
  bench.start { mode = "sample", interval = 1, timeline = true }
  play()
  bench.row("recording, MB", "%.1f", { growth() })
  local path, profile = assert(callgrind.stop())
  local page = assert(profile:write(path .. ".html"))
  bench.row("and saving, MB", "%.1f", { growth() }, 100)
  bench.row("samples", "%.0f", { profile:total() })
  bench.row("file, MB", "%.1f", { megabytes_of(path) }, 100)
  bench.row("page, MB", "%.1f", { megabytes_of(page) }, 100)
  local times = browser.time_pages { page }
  if times then bench.row("first paint, ms", "%.0f", { times[1][1] }, 2000) end
end

return section
