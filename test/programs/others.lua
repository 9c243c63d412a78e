-- Other people's programs behave the same under `lua-callgrind run`, and memcheck finds no fault.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local MODES = {
  { "--mode=trace" },
  { "--events=Allocated,NativeTime", "--stacks" },
  { "--mode=sample", "--interval=0.2" },
}
local ENV = { "env", "-u", "LUA_PATH", "-u", "LUA_CPATH", "LD_PRELOAD=" .. t.preload }

local function joined(...)
  local words = {}
  for _, list in ipairs { ... } do
    for _, word in ipairs(list) do words[#words + 1] = word end
  end
  return words
end

local function program(name)
  t.need(name)
  return (t.run { "command", "-v", name }.stdout:match "[^\n]*")
end

-- The VMs that can load a module. Debian packages some for the older versions only.
local function vms_with(module)
  local vms = {}
  for _, vm in ipairs(t.vms) do
    if t.run(joined(ENV, { vm, "-e", ("require %q"):format(module) })).status == 0 then
      vms[#vms + 1] = vm
    end
  end
  if #vms == 0 then t.test(module, function() t.lacks(module) end) end
  return vms
end

-- Returns the result without the profiler, which every mode must repeat. `file` must be traced.
local function same_in_every_mode(vm, words, file)
  local plain = t.run(joined(ENV, { "timeout", "60", vm }, words))
  for _, mode in ipairs(MODES) do
    os.remove "profile"
    local run = { "timeout", "60", reports.program, "run", "-q", "-o", "profile", "--lua=" .. vm }
    t.equal(t.run(joined(ENV, run, mode, words)), plain, mode[1])
    t.contains(t.read "profile", mode[1] == "--mode=sample" and "\nevents: Samples\n" or file)
  end
  return plain
end

t.write("things_spec.lua", [[
local function explode(depth)
  if depth == 0 then error("deep trouble") end
  explode(depth - 1)
end
describe("things", function()
  it("passes", function() assert.same({ 1, { 2 } }, { 1, { 2 } }) end)
  it("fails", function() assert.equal(1, 2) end)
  it("raises", function() explode(3) end)
  it("raises in a coroutine", function()
    local thread = coroutine.create(explode)
    error(debug.traceback(thread, select(2, coroutine.resume(thread, 2))), 0)
  end)
  it("spies", function()
    local seen = spy.new(function() end)
    string.gsub("abc", ".", function(letter) seen(letter) end)
    assert.spy(seen).was.called(3)
  end)
  pending("waits")
end)
]])

for _, vm in ipairs(vms_with "busted.core") do
  t.test("busted gives the same results and tracebacks on " .. vm, function()
    local plain = same_in_every_mode(vm,
      { program "busted", "--output=TAP", "--verbose", "things_spec.lua" }, "busted/core.lua")
    t.equal(plain.status, 1)
    t.matches(plain.stdout, "\nok 1 .*not ok 2 .*not ok 3 .*stack traceback:.*\nok 5 ")
  end)
end

t.write("sloppy.lua", "local unused = 1\nlocal function f(a, a) return missing end\nleak = f\n")
t.write("broken.lua", "local x = = 1\n")

for _, vm in ipairs(vms_with "luacheck") do
  t.test("luacheck gives the same warnings on " .. vm, function()
    local plain = same_in_every_mode(vm, { program "luacheck", "--no-config", "--no-color",
      "--codes", "sloppy.lua", "broken.lua", "things_spec.lua" }, "luacheck/parser.lua")
    t.equal(plain.status, 2)
    t.matches(plain.stdout, "sloppy.lua:1:7: %(W211%).*broken.lua:1:11: %(E011%)")
  end)
end

-- Clients in the same process talk to the server. The work between reads lets samples arrive.
t.write("server.lua", [[
local socket, copas = require "socket", require "copas"
local listener = assert(socket.bind("127.0.0.1", 0))
local _, port = listener:getsockname()
local results, waiting = {}, 4

local function sum_to(last)
  local sum = 0
  for i = 1, assert(tonumber(last), "not a number") do sum = sum + i % 7 end
  return sum
end

copas.addserver(listener, function(peer)
  copas.setErrorHandler(function(problem, thread)
    results[#results + 1] = debug.traceback(thread, tostring(problem))
    peer:close()
  end)
  while true do
    local line = copas.receive(peer, "*l")
    if not line then return end
    copas.send(peer, sum_to(line) .. "\n")
  end
end)

for client = 1, waiting do
  local peer = assert(socket.connect("127.0.0.1", port))
  peer:settimeout(0)
  copas.addthread(function()
    for request = 1, 10 do
      copas.send(peer, (client == 4 and request == 10 and "nonsense" or request * 7000) .. "\n")
      local answer, problem = copas.receive(peer, "*l")
      results[#results + 1] = ("%d.%d %s"):format(client, request, answer or problem)
    end
    peer:close()
    waiting = waiting - 1
  end)
end
while waiting > 0 do copas.step(1) end
table.sort(results)
print(table.concat(results, "\n"))
]])

for _, vm in ipairs(vms_with "copas") do
  t.test("a copas server gives the same answers and tracebacks on " .. vm, function()
    local plain = same_in_every_mode(vm, { "server.lua" }, "copas.lua")
    t.equal(plain.status, 0, plain.stderr)
    t.contains(plain.stdout, "1.10 210000\n") -- 10,000 times 0 + 1 + ... + 6
    t.matches(plain.stdout, "4.10 closed\n.*not a number\nstack traceback:.*sum_to")
  end)
end

-- Memcheck

local function memcheck(words, env)
  if t.preload ~= "" then t.skip "Valgrind cannot run a build with sanitizers" end
  t.need "valgrind"
  local result = t.run(joined({ "valgrind", "-q", "--error-exitcode=99", "--leak-check=full",
    "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite", "--read-inline-info=no",
    "--log-file=memcheck" }, words), { env = env })
  t.equal({ result.status, t.read "memcheck" }, { 0, "" }, result.stderr)
end

t.write("both.lua", [[
local callgrind = require "callgrind"
local function work()
  local words = {}
  for word in coroutine.wrap(function() for i = 1, 50 do coroutine.yield("w" .. i) end end) do
    words[#words + 1] = word:upper()
  end
  table.sort(words, function(a, b) return a > b end)
  pcall(error, "caught")
end
callgrind.start { file = "traced", overwrite = true, stacks = true,
  events = { "Allocated", "NativeTime" } }
work()
assert(callgrind.stop())
callgrind.start { file = "sampled", overwrite = true, mode = "sample", interval = 10 }
-- Valgrind looks for signals only after much code has run, however long that takes.
for _ = 1, 150 do work() end
local ending = os.clock() + 0.05
repeat work() until os.clock() > ending
assert(callgrind.stop())
]])

local function recording_env(vm)
  local version = t.run { vm, "-e", "io.write((_VERSION:sub(5)))" }.stdout
  return { LUA_CPATH = t.module_dir(version) .. "/?.so" }
end

for _, vm in ipairs { "lua5.4", "lua5.1", "luajit" } do
  t.test("memcheck is clean while tracing and sampling on " .. vm, function()
    t.need(vm)
    memcheck({ vm, "both.lua" }, recording_env(vm))
    t.contains(t.read "traced", " work\n")
    t.matches(t.read "sampled", "\ntotals: [1-9]")
  end)
end

t.test("memcheck is clean in every subcommand", function()
  t.need("lua5.4", "gzip")
  local recorded = t.run({ "env", "LD_PRELOAD=" .. t.preload, "lua5.4", "both.lua" },
    { env = recording_env "lua5.4" })
  t.equal(recorded.status, 0, recorded.stderr)
  t.run "gzip <traced >traced.gz"
  t.write(t.folder "viewers" .. "/kcachegrind", "#!/bin/sh\n")
  t.run "chmod +x viewers/kcachegrind"
  local path = t.run "pwd".stdout:match "[^\n]*" .. "/viewers:" .. os.getenv "PATH"
  for _, words in ipairs {
    { "run", "--lua=lua5.4", "-o", "ran", t.write("short.lua", "local _ = {}\n") },
    { "report", "sampled" },
    { "annotate", "traced.gz" },
    { "diff", "-o", "change", "traced", "ran" },
    { "merge", "-o", "sum.pprof", "sampled", "sampled" },
    { "convert", "-o", "page.html", "traced" },
    { "view", "traced.gz" },
  } do
    memcheck(joined({ reports.program }, words), { PATH = path })
  end
end)
