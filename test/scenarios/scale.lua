-- Very large programs are profiled within a cap on memory and CPU time.
-- `make check-long` sets LCG_FULL_SIZE. Without it the jobs are a twentieth as large.
local jobs = require "lib.large_jobs"
local profile = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local FULL = os.getenv "LCG_FULL_SIZE" ~= nil
local MEGABYTES, SECONDS = FULL and 1024 or 400, FULL and 60 or 20
if t.emulated then MEGABYTES, SECONDS = MEGABYTES + 1000, 10 * SECONDS end

local function scaled(size)
  return math.floor(FULL and size or size / 20)
end

-- Runs source under the caps, and returns the profile that it writes and the number that it prints.
local function capped(mode, source, seconds)
  if mode == "sample" then sample.need() end
  -- ASan reserves terabytes of addresses, so it has to watch its own memory.
  local sanitized = t.preload ~= ""
  local child = t.script(([[
    local callgrind, jobs = require "callgrind", require "lib.large_jobs"
    local function start(options)
      options = options or {}
      options.file, options.mode = "profile", %q
      callgrind.start(options)
    end
    function work() if %s then require("lib.sample").spin(0.03) end end
    %s]]):format(mode, tostring(mode == "sample"), source), {
    setup = ("ulimit -t %d;"):format((seconds or SECONDS) * (sanitized and 5 or 1))
      .. (sanitized and "" or " ulimit -v " .. MEGABYTES * 1024),
    env = { ASAN_OPTIONS = (os.getenv "ASAN_OPTIONS" or "")
      .. ":quarantine_size_mb=16:hard_rss_limit_mb=" .. 3 * MEGABYTES },
  })
  t.equal({ child.status, child.stderr }, { 0, "" })
  local p = profile.parse(t.read(child.cwd .. "/profile"))
  os.remove(child.cwd .. "/profile")
  if mode == "sample" then
    assert(p:inclusive "work" > 0, "the sampling ended")
  elseif #p:all "(dropped)" == 0 then -- That mark is in stacks alone, and has no caller.
    p:check()
  end
  return p, tonumber(child.stdout)
end

local function calls_of(p, name)
  local sum = 0
  for _, calls in pairs(p:callers(name)) do sum = sum + calls end
  return sum
end

local function warnings(p)
  return table.concat(p.desc.Warning or {}, "\n")
end

for _, mode in ipairs { "trace", "sample" } do
  for index, job in ipairs(jobs) do
    t.test(("%s: %s, of size %d"):format(mode, job.name, scaled(job.size)), function()
      local p, leaves = capped(mode, ([[
        local job = jobs[%d].prepare(%d)
        start() print(job()) work() assert(callgrind.stop())]]):format(index, scaled(job.size)))
      if mode == "trace" then t.equal(calls_of(p, "leaf"), leaves) end
      t.equal(warnings(p):match "memory", nil)
    end)
  end

  -- Lua 5.2 to 5.4 allow a million slots, and this function needs one for each frame.
  t.test(mode .. ": the VM's own stack overflow, with whole stacks", function()
    local p, depth = capped(mode, [[
      local depth = 0
      local function dive() depth = depth + 1 if depth == 5000 then work() end dive() end
      start { stacks = true }
      local _, problem = pcall(dive)
      assert(problem:find "stack overflow", problem)
      leaf() assert(callgrind.stop()) print(depth)]])
    assert(depth > (t.version == "5.1" and 15000 or 990000), depth .. " frames")
    if mode == "trace" then
      -- The call that overflows may or may not be announced to a hook.
      assert(math.abs(calls_of(p, "dive") - depth) <= 1, "calls of dive")
      t.equal(p:callers "leaf", { ["(main)"] = 1 })
      t.contains(warnings(p), "(dropped)")
    else
      assert(p:calls("(dropped)", "dive") > 0, "no mark")
    end
  end)

  t.test(mode .. ": a start at the bottom of a very deep stack", function()
    local depth = t.version == "5.1" and 10000 or scaled(300000)
    local p = capped(mode, ([[
      local function dive(n) if n == 0 then start() else dive(n - 1) end leaf() end
      dive(%d) work() assert(callgrind.stop())]]):format(depth))
    if mode == "trace" then
      t.equal(p:callers "leaf", { dive = depth + 1 })
      t.contains(warnings(p), "frames deep were dropped")
    end
  end)

  t.test(mode .. ": a chunk's name that is cut says so", function()
    local p = capped(mode, [[
      local name = "=" .. ("n"):rep(1e7)
      local chunk = (loadstring or load)("function inside() work() end inside()", name)
      start() chunk() assert(callgrind.stop())]])
    t.equal((p:get("inside").file:gsub("^n+", "n")), "n(dropped)")
  end)
end

t.test("more suspended tail calls than are remembered", function()
  local p = capped("trace", [[
    local function wait() coroutine.yield() leaf() end
    local function task() return wait() end
    local tasks = {}
    start()
    for i = 1, 100000 do tasks[i] = coroutine.wrap(task) tasks[i]() end
    for i = 1, #tasks do tasks[i]() end
    assert(callgrind.stop())]])
  t.equal(p:callers "leaf", { wait = 100000 })
  t.contains(warnings(p), "65536 coroutines")
end)

if not FULL then return end

-- A loop's count is linear in its rounds, so two short runs under the oracle predict a long one.
local function test_count(name, body, rounds, check)
  t.test(name, function()
    local source = ("function loop(n) local x = 0 for _ = 1, n do %s end end"):format(body)
    assert(trace.load(source))()
    local loop = rawget(_G, "loop")
    local function counted(n) return trace.oracle(function() loop(n) end)["[builtin]"][1] end
    local expected = counted(1) + (rounds - 1) * (counted(2) - counted(1))
    assert(expected > 2 ^ 32)
    local p = capped("trace", ("%s start() loop(%d) assert(callgrind.stop())")
      :format(source, rounds), 1500)
    t.equal(p:own "loop", expected)
    if check then check(p) end
  end)
end

test_count("instructions past 2^32", ("x = x + 1 "):rep(50), 90000000)

t.test("bytes past 2^32", function()
  local p = capped("trace", [[
    local block = ("x"):rep(2 ^ 20)
    function churn() for i = 1, 4200 do local _ = block .. i end end
    start { events = { "Allocated" } } churn() assert(callgrind.stop())]])
  local blocks = p:inclusive("churn", "Allocated") / 2 ^ 20
  assert(blocks >= 4200 and blocks < 3 * 4200, blocks .. " MiB") -- A VM may copy through a buffer.
end)

-- The portable way would take a quarter of an hour, and adds to the same counters.
if t.luajit or t.version == "5.4" then
  test_count("calls past 2^32", "leaf()", 4300000000, function(p)
    t.equal(p:callers "leaf", { loop = 4300000000 })
  end)
end
