-- Memory runs out at each request in turn: the module's own, and Lua's. lib/starve.lua has the
-- checks. `make check` tries some of the requests, and `make check-long` all of them.
require "callgrind"
local faults = require "support.faults"
local t = require "lib.harness"

local STRIDE = os.getenv "LCG_FULL_SIZE" and 1 or 41

local PROGRAM = [[
if jit then jit.off(true, true) end
program = { RESULT = 55 + 6 + 3 + 20 + 1 }
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local function deep(n) if n == 0 then return 0 end return 1 + deep(n - 1) end
local function tail(n) if n == 0 then return 55 end return tail(n - 1) end
local function produce() for i = 1, 3 do coroutine.yield(i) end end
local function less(a, b) return a < b end
local function refuse() error(program) end
function program.run()
  local sum, list = tail(2), { 3, 1, 2 }
  for i in coroutine.wrap(produce) do sum = sum + i end
  table.sort(list, less)
  local _, thrown = pcall(refuse)
  if thrown ~= program then error(thrown, 0) end
  return sum + list[3] + deep(20) + fib(2)
end
return program
]]

local function test(name, driver, subject, kind, count)
  t.test(name, function()
    if not faults.attach() then t.skip "replaces imports only on 64-bit Linux" end
    local cwd, stride = t.folder(), kind == "own" and STRIDE or math.ceil(STRIDE / 4)
    t.write(cwd .. "/program.lua", PROGRAM)
    local child = t.script(("require('lib.starve').%s(%q, %q, %d, %d)")
      :format(driver, subject, kind, count, stride), { cwd = cwd })
    local complaints = child.stderr:gsub("lua%-callgrind: [^\n]*\n", "")
    t.equal(child.status, 0, tostring(child.stdout:match "([^\n]*)\n$") .. ": " .. complaints)
    t.equal(t.list(cwd), { "program.lua" }, "files left")
  end)
end

for _, fault in ipairs {
  { "one allocation fails", "own", 1 },
  { "allocations fail from some point on", "own", 1e9 },
  -- From 5.2 on, Lua collects and asks again.
  { "Lua's allocator fails once", "lua", 1 },
  { "Lua's allocator fails twice", "lua", 2 },
  { "Lua's allocator fails from some point on", "lua", 1e9 },
} do
  local name, kind, count = fault[1], fault[2], fault[3]
  for _, use in ipairs { "tracing", "portable", "events", "accumulate", "measure", "sampling",
    "memory", "heap" } do
    test(name .. ": " .. use, "recording", use, kind, count)
  end
  for _, mode in ipairs { "traced", "accumulated", "sampled" } do
    test(name .. ": methods of a profile, " .. mode, "methods", mode, kind, count)
  end
end

t.test_by_chance("a sample that memory cuts short leaves no function without a caller", function()
  if not faults.attach() then t.skip "replaces imports only on 64-bit Linux" end
  local host, parse = require "support.host", require("lib.profile").parse
  local cut = 0
  for request = 1, 60 do
    local text = host.in_new_state(([[
      local callgrind, faults = require "callgrind", require "support.faults"
      local burn = require("support.host").burn
      local function inner() burn(0.002) end
      local function outer() inner() end
      callgrind.start { mode = "sample", file = false, interval = 0.1 }
      faults.fail("own", %d, 1)
      outer()
      faults.heal()
      callgrind.stop()
      return callgrind.last():format "callgrind"]]):format(request))
    local profile = parse(text)
    cut = cut + (text:find "ran out of memory" and 1 or 0)
    for _, name in ipairs(profile:names()) do
      assert(name == "(root)" or next(profile:callers(name)), name .. " has no caller")
    end
  end
  t.by_chance(cut > 0, "no sample was cut short")
end)
