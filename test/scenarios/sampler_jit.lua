-- A sampled profile says why LuaJIT left code in its interpreter, and costs no compiled code.
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

if not t.luajit then
  return t.test("only LuaJIT has causes to report", function()
    sample.need()
    local _, profile = sample.call(os.clock)
    t.contains(t.raises(profile.report, profile, { jit = true }), "sampled on LuaJIT")
  end)
end

require("jit.opt").start "maxrecord=4000" -- LuaJIT's default, which OpenResty's fork raises.

-- LuaJIT's own words for its aborts. test/run has replaced the path on which it finds them.
local function load_errors()
  local path = package.path
  package.path = t.run({ "env", "-u", "LUA_PATH", t.vm, "-e", "io.write(package.path)" }).stdout
    .. ";" .. t.vm:gsub("[^/]*$", "") .. "?.lua;" .. t.build_dir .. "/../luajit/src/?.lua"
  local errors = require("jit.vmdef").traceerr
  package.path = path
  return errors
end

local function causes_of(profile)
  local rows = {}
  for row in profile:report { jit = true, format = "json" }:match '"jit": ?(%b[])':gmatch "%b{}" do
    local function field(key) return row:match('"' .. key .. '": ?"?([^",}]*)') end
    rows[#rows + 1] = { kind = field "kind", file = field "file", line = tonumber(field "line"),
      samples = tonumber(field "samples"), times = tonumber(field "times"),
      blacklistings = tonumber(field "blacklistings") }
  end
  return rows
end

local function repeat_for(seconds, fn)
  local deadline = host.cpu() + seconds
  repeat fn() until host.cpu() > deadline
end
jit.off(repeat_for)

-- It aborts, too, and costs next to nothing.
local DECOY = " local function decoy() for i = 1, 200 do local _ = function() return i end end end"

-- Each source returns a function that is slow for one cause, which LuaJIT's own names confirm.
local function expect_cause(kind, line, luajits_words, source)
  sample.test_once("the first cause is " .. kind, function()
    local slow = trace.define(source)
    local decoy = loadstring(DECOY .. " return decoy")()
    local heard, errors = {}, load_errors()
    local function listen(event, _, _, _, number)
      if event == "abort" then heard[#heard + 1] = errors[number] end
    end
    jit.attach(listen, "trace")
    local stacks, profile = sample.call(function() decoy() repeat_for(0.15, slow) end,
      { interval = 1 })
    jit.attach(listen)
    local first = causes_of(profile)[1] or {}
    t.equal({ first.kind, first.file, first.line }, { kind, trace.file, line or first.line },
      profile:report { jit = true })
    t.by_chance(first.samples > 0.25 * stacks.total, profile:report { jit = true })
    if luajits_words then t.contains(table.concat(heard, "\n"), luajits_words) end
    t.matches(profile:report(), "Hint: [^\n]*" .. trace.file:gsub("%.", "%%.") .. ":" .. first.line)
  end)
end

expect_cause("closure", 4, "NYI: bytecode", [[
  return function()
    local x = 0
    for i = 1, 2e4 do
      local _ = function() end
      for _ = 1, 0 do end x = (x + i) % 7 % 5 % 3 % 2 + (x + i) % 7 % 5 % 3 % 2
    end
  end]])

expect_cause("varargs", 3, "NYI: bytecode", [[
  local function sum(...)
    local x = 0 for i = 1, 2e4 do
      local list = { ... } x = (x + i) % 7 % 5 % 3 % 2 + (x + i) % 7 % 5 % 3 % 2
    end
  end
  return function() sum(1, 2) end]])

-- LuaJIT says "disabled" or "blacklisted", by whether the loop or its callee gets hot first.
expect_cause("calls-excluded", nil, nil, [[
  local function excluded(x) return x end
  jit.off(excluded)
  return function()
    local x = 0
    for i = 1, 2e4 do x = excluded(x + i) % 7 % 5 % 3 % 2 + (x + i) % 7 % 5 % 3 % 2 end
  end]])

expect_cause("excluded", 1, nil, [[
  local function excluded()
    local x = 0
    for i = 1, 2e4 do x = (x + i) % 7 end
  end
  jit.off(excluded)
  return excluded]])

expect_cause("too-long", 3, "trace too long", [[
  return function() local x = 1
    for i = 1, 200 do
      ]] .. ("x = (x + i) * 0.5 "):rep(2500) .. [[

    end
  end]])

expect_cause("too-many-exits", 3, "too many snapshots", [[
  return function() local x = 1
    for i = 1, 200 do
      ]] .. ("if x == 0 then x = 1 end x = x + i "):rep(400) .. [[

    end
  end]])

expect_cause("too-deep", nil, "trace too deep", [[
  local function leaf(x) local ]] .. ("_, "):rep(150) .. [[_ = 1 return x + 1 end
  local function middle(x) local ]] .. ("_, "):rep(150) .. [[_ = 1 return 1 + leaf(x) end
  return function() local x = 0 for i = 1, 2e4 do x = middle(x + i) % 7 end end]])

expect_cause("upvalue", 4, "NYI: bytecode", [[
  return function() local x = 0
    for i = 1, 2e4 do
      local kept = i x = (x + i) % 7 % 5 % 3 % 2 + (x + i) % 7 % 5 % 3 % 2
      if i == 0 then x = function() return kept end end
    end
  end]])

expect_cause("builtin", 4, "unsupported variant of FastFunc", [[
  local ffi = require "ffi" local int = ffi.typeof "int"
  return function() local x = 0
    for i = 1, 2e3 do
      ffi.typeof("$ *", int) ]] .. ("x = (x + i) % 7 "):rep(60) .. [[

    end
  end]])

expect_cause("ffi-call", 5, "unsupported C function type", [[
  local ffi = require "ffi"
  pcall(ffi.cdef, "typedef struct { int quot, rem; } div_t; div_t div(int, int);")
  return function() local x = 0
    for i = 1, 2e3 do
      ffi.C.div(i, 3) ]] .. ("x = (x + i) % 7 "):rep(60) .. [[

    end
  end]])

expect_cause("ffi-conversion", 4, "unsupported C type conversion", [[
  local list = require "ffi".typeof "int[?]"
  return function() local x = 0
    for i = 1, 2e3 do
      list(2, 1, 2) ]] .. ("x = (x + i) % 7 "):rep(60) .. [[

    end
  end]])

expect_cause("nil-key", 3, "store with nil or NaN key", [[
  local sink = setmetatable({}, { __newindex = function() end })
  return function() local x = 0
    for i = 1, 2e3 do pcall(rawset, sink, nil, 1) ]] .. ("x = (x + i) % 7 "):rep(600) .. [[ end
  end]])

local CLOSURES = [[
  return function()
    local x = 0
    for i = 1, 2e4 do
      local _ = i > 1 and function() end
      x = (x + i) % 7 % 5 % 3 % 2 + (x + i) % 7 % 5 % 3 % 2
    end
  end]]

sample.test_once("a blacklisting is counted, and a later recording knows its cause", function()
  local slow = trace.define(CLOSURES)
  local first = causes_of(select(2, sample.call(function() repeat_for(0.1, slow) end)))[1]
  t.equal({ first.kind, first.blacklistings, first.times > 5 }, { "closure", 1, true })
  local later = causes_of(select(2, sample.call(function() repeat_for(0.1, slow) end)))[1]
  t.equal({ later.kind, later.line }, { "closure", 4 })
end)

local function in_new_process(source)
  local child = t.script([[
    local callgrind, sample, t = require "callgrind", require "lib.sample", require "lib.harness"
    local function first_cause(profile)
      return profile:report { jit = true, format = "json" }:match '"kind": ?"([^"]*)'
    end
  ]] .. source)
  t.equal({ child.status, child.stderr }, { 0, "" })
end

sample.test_once("code that was blacklisted unheard is said to be", function()
  in_new_process("local slow = (function() " .. CLOSURES .. [[ end)()
    for _ = 1, 20 do slow() end
    local _, profile = sample.call(function() for _ = 1, 200 do slow() end end, { interval = 0.5 })
    t.equal(first_cause(profile), "blacklisted-earlier")]])
end)

-- The interpreter calls its script with a message handler, and nothing else catches errors here.
for name, call in pairs {
  ["the script itself"] = "hot()",
  ["a wrapped coroutine"] = "coroutine.wrap(hot)()",
  ["a resumed one"] = "coroutine.resume(coroutine.create(hot))",
} do
  sample.test_once("aborts are heard in " .. name, function()
    in_new_process("local slow = (function() " .. CLOSURES .. [[ end)()
      local function hot() for _ = 1, 200 do slow() end end
      sample.start { interval = 0.5 } ]] .. call .. [[
      t.equal(first_cause(select(2, callgrind.stop())), "closure")]])
  end)
end

local MANY_LOOPS = [[
  local loops = {}
  for n = 1, 200 do
    loops[n] = loadstring("local x = 0 for i = 1, 100 do " .. ("x = x * 0.5 + i "):rep(60) .. "end")
  end
  local function run_all() for n = 1, #loops do loops[n]() end end
  jit.off(run_all)
]]

for kind, setup in pairs {
  ["flush-for-traces"] = "jit.opt.start 'maxtrace=50'",
  ["flush-for-memory"] = "jit.opt.start 'maxmcode=64'",
  ["flush-by-program"] = "local all = run_all run_all = function() all() jit.flush() end",
} do
  sample.test_once("the compiler is kept busy by a " .. kind, function()
    in_new_process(MANY_LOOPS .. setup .. ([[

      local _, profile = sample.call(function() for _ = 1, 10 do run_all() end end,
        { interval = 0.5 })
      t.equal(first_cause(profile), %q)
      t.matches(profile:report(), "Hint: LuaJIT's compiler took [^\n]* flushes")]]):format(kind))
  end)
end

sample.test_once("our checks cause no abort that the program would not have", function()
  local long = trace.define("return function() local x = 1 for i = 1, 1e5 do\n"
    .. ("x = (x + i) * 0.5\n"):rep(400) .. "end return x end")
  local _, profile = sample.call(long, { interval = 0.5 })
  for _, cause in ipairs(causes_of(profile)) do t.equal(cause.kind, "compiling") end
  local compiled = tonumber(profile:report():match "VM states: compiled ([%d.]+)" or 0)
  t.by_chance(compiled >= 80, profile:report())
end)

sample.test_once("a handler of the program's gets its events, whenever it is attached", function()
  in_new_process [[
    local counts = { 0, 0 }
    local function handler(n) return function(event)
      if event == "stop" then counts[n] = counts[n] + 1 end
    end end
    local function compile()
      loadstring "for _ = 1, 1000 do end"()
      return { counts[1], counts[2] }
    end
    jit.off(true, true)
    local first, second = handler(1), handler(2)
    jit.attach(first, "trace")
    sample.start()
    t.equal(compile(), { 1, 0 })
    jit.attach(second, "trace")
    t.equal(compile(), { 1, 1 })
    jit.attach(second)
    t.equal(compile(), { 1, 1 })
    jit.attach(first, "trace")
    local _, profile = callgrind.stop()
    t.equal(compile(), { 2, 1 })
    t.contains(profile:report { jit = true }, "with 3 traces")
    jit.attach(first)
    t.equal(compile(), { 2, 1 })]]
end)

for _, accumulate in ipairs { true, false } do
  t.test("recording each frame stops flushing: accumulate = " .. tostring(accumulate), function()
    in_new_process(([[
      local flushes = 0
      jit.attach(function(event) flushes = flushes + (event == "flush" and 1 or 0) end, "trace")
      for _ = 1, 50 do sample.start { accumulate = %s } callgrind.stop() end
      assert(flushes <= 3, flushes .. " flushes")]]):format(tostring(accumulate)))
  end)
end

sample.test_once("what is compiled between two recordings is sampled inside its loop", function()
  local loop = trace.define [[
    return function()
      local x = 0
      for i = 1, 2e7 do
        x = (x + i) % 1021
      end
      return x
    end]]
  sample.start { accumulate = true }
  require("callgrind").stop()
  loop()
  local stacks = sample.call(loop, { lines = true, interval = 1 })
  t.by_chance(stacks.total > 20, stacks.text)
  t.by_chance(stacks:count("(anonymous) at " .. trace.file .. ":6") < 3, stacks.text)
end)

sample.test_once("each function shows its compiled and interpreted share", function()
  local both = trace.define [[
    local function slow() local x = 0 for i = 1, 1e7 do x = (x + i) % 1021 end end
    local function fast() local x = 0 for i = 1, 1e7 do x = (x + i) % 1021 end end
    jit.off(slow)
    return function() slow() fast() end]]
  local report = select(2, sample.call(both, { interval = 1 })):report()
  t.matches(report, "Compiled +Interpreted +Function")
  t.matches(report, " %- +100%.0%%  slow ")
  t.by_chance(report:find " %d?[90]%d%.%d%% +[-%d.%%]+  fast ", report)
end)

sample.test_once("a stack overflow while a trace is being compiled harms nothing", function()
  in_new_process [[
    sample.start { interval = 0.1 }
    for depth = 1, 30 do
      local endless = loadstring("local function f(n) local " .. ("_, "):rep(depth)
        .. "_ for _ = 1, 3 do end return 1 + f(n) end return f")()
      t.contains(select(2, pcall(endless, 1)), "stack overflow")
    end]]
end)
