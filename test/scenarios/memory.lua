-- Memory and file size follow the amount of code, not the running time.
local t = require "lib.harness"

local KIB = 1024

-- Prints the growth in KiB of the process, and of the Lua heap, from work(N) to work(10 N).
local MEASURE = [[
  local callgrind = require "callgrind"
  local function sizes()
    collectgarbage()
    local status = assert(io.open "/proc/self/status")
    local resident = status:read "*a":match "VmRSS:%s*(%d+)"
    status:close()
    return resident, collectgarbage "count"
  end
  callgrind.start "profile"
  local resident, heap = work(N, sizes)
  local later_resident, later_heap = work(10 * N, sizes)
  callgrind.stop()
  print(later_resident - resident, later_heap - heap)]]

local function test_bounded(name, source)
  t.test(name, function()
    if not pcall(t.read, "/proc/self/status") then t.skip "needs /proc" end
    -- ASan would otherwise hold on to freed memory.
    local child = t.script(source .. "\n" .. MEASURE,
      { env = { ASAN_OPTIONS = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0" } })
    t.equal({ child.status, child.stderr }, { 0, "" })
    local resident, heap = child.stdout:match "(%S+)\t(%S+)"
    assert(tonumber(resident) < KIB, "the process grew by " .. resident .. " KiB")
    assert(tonumber(heap) < 16, "the Lua heap grew by " .. heap .. " KiB")
    assert(#t.read(child.cwd .. "/profile") < 4 * KIB, "the file is large")
  end)
end

test_bounded("an endless chain of tail calls", [[
  N = 30000
  function work(n, sizes) if n == 0 then return sizes() end return relay(n - 1, sizes) end
  function relay(...) return work(...) end]])

test_bounded("caught errors", [[
  N = 10000
  function work(n, sizes) for _ = 1, n do pcall(function() error() end) end return sizes() end]])

test_bounded("new closures", [[
  N = 20000
  function work(n, sizes) for i = 1, n do (function() return i end)() end return sizes() end]])

test_bounded("abandoned and dead coroutines", [[
  N = 5000
  function work(n, sizes)
    for _ = 1, n do
      coroutine.wrap(function() coroutine.yield() end)()
      coroutine.resume(coroutine.create(function() error() end))
    end
    return sizes()
  end]])

test_bounded("a chunk loaded again and again", [[
  N = 5000
  function work(n, sizes)
    for _ = 1, n do (loadstring or load)("local function f() end f()", "=again")() end
    return sizes()
  end]])
