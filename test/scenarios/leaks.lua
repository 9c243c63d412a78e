-- Five kinds of leak, each amid ten times as much garbage. Memory mode must name its line first,
-- and a diff of two heap profiles its holder.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local t = require "lib.harness"
local trace = require "lib.trace"

local ROUNDS = 3000

-- Each gives a function that leaks about a kilobyte.
local LEAKS = {
  { "a listener never removed", "_G;Bus;on;listeners;[*];picture", [[
    Bus = {}
    do
      local listeners = {}
      function Bus.on(listener) listeners[#listeners + 1] = listener end
    end
    return function(i)
      local picture = ("x"):rep(1000) .. i -- leaks
      Bus.on(function() return picture end)
    end]] },
  { "an unbounded cache", "_G;Meshes;cache;[*]", [[
    Meshes = { cache = {} }
    return function(i)
      local mesh = { ]] .. ("i, "):rep(100) .. [[ } -- leaks
      Meshes.cache["user" .. i .. "@example.com"] = mesh
    end]] },
  { "an abandoned coroutine", "_G;Scheduler;waiting;[*];buffer", [[
    Scheduler = { waiting = {} }
    local function serve(i)
      local buffer = ("b"):rep(2000) .. i -- leaks
      coroutine.yield()
      return buffer
    end
    return function(i)
      if i % 2 == 0 then return end
      local task = coroutine.create(serve)
      coroutine.resume(task, i)
      Scheduler.waiting[i] = task
    end]] },
  { "a value kept in the registry by C", "(registry);[*];pixels", [[
    local keep = require("support.meter").keep
    return function(i)
      local pixels = ("p"):rep(1000) .. i -- leaks
      keep { pixels = pixels }
    end]] },
  -- From Lua 5.2 on such an entry is collected, so there something else has to hold the key.
  { "a weak table whose values refer to their keys", "_G;Extras;[*];blob", [[
    Extras, Owners = setmetatable({}, { __mode = "k" }), {}
    return function(i)
      local owner = {}
      local blob = ("w"):rep(1000) .. i -- leaks
      Extras[owner] = { owner = owner, blob = blob }
      if _VERSION ~= "Lua 5.1" then Owners[#Owners + 1] = owner end
    end]] },
}

local LOOP = [[
  local leak = ...
  return function(first, last)
    for i = first, last do
      leak(i)
      for j = 1, 10 do Sink = ("y"):rep(1800) .. i .. j end
    end
  end]]

for _, case in ipairs(LEAKS) do
  local name, holder, source = case[1], case[2], case[3]
  local function load_game()
    local leak = trace.define(source)
    return assert(trace.load(LOOP, "=loop"))(leak), allocations.marked(trace.file, source, "leaks")
  end

  allocations.test(name .. " is the first line", function()
    local play, line = load_game()
    local profile = allocations.of(function() play(1, ROUNDS) end)
    t.equal((allocations.top_line(profile, "Live")), line)
    assert(profile.totals.Allocated > 8 * allocations.on_line(profile, line, "Live"))
    t.equal(profile.desc.Warning, nil)
  end)

  t.test(name .. " is the first holder in a diff", function()
    local play = load_game()
    play(ROUNDS + 1, ROUNDS + 10) -- These strings must be new ones.
    assert(callgrind.heap { file = "before", overwrite = true })
    play(ROUNDS + 11, 2 * ROUNDS)
    assert(callgrind.heap { file = "after", overwrite = true })
    local diff = t.succeed { t.build_dir .. "/lua-callgrind", "diff", "before", "after" }
    t.equal(diff:match "Inclusive +Path +Note\n *%+[^\n]*%d  ([^ \n]+)", holder, diff)
  end)
end

allocations.test("from Lua 5.2 on, a weak table's entry that only it holds is no leak", function()
  if t.version == "5.1" then t.skip "it is one here" end
  local extras = setmetatable({}, { __mode = "k" })
  collectgarbage "stop"
  local profile = allocations.of(function()
    for i = 1, 1000 do
      local owner = {}
      extras[owner] = { owner = owner, blob = ("x"):rep(10000) .. i }
    end
  end, { rate = 1 })
  collectgarbage "restart"
  assert(profile.totals.Allocated > 1e7 and profile.totals.Live < 2e5, profile.totals.Live)
end)

t.test("a gate sees a small leak after a large load, and not the profiler's growth", function()
  local child = t.script [[
    local callgrind = require "callgrind"
    local function load_level()
      local texts = {}
      for i = 1, 300000 do texts[i] = "s" .. i end
      return #table.concat(texts)
    end
    Leak = { load_level() }
    callgrind.heap "first"
    callgrind.measure({ mode = package.config:find "^/" and "memory" or "trace" }, os.time)
    callgrind.heap "same"
    for i = 1, 1000 do Leak[i] = { i } end
    callgrind.heap "grown"]]
  t.equal({ child.status, child.stderr }, { 0, "" })
  local function gate(file)
    return t.run({ t.build_dir .. "/lua-callgrind", "diff", "--fail-above=25%", "first", file },
      { cwd = child.cwd })
  end
  t.equal(gate("same").status, 0, gate("same").stdout)
  t.equal(gate("grown").status, 1)
  t.matches(gate("grown").stdout, "Note\n[^\n]* _G;Leak;%[%*%] ")
end)

if t.luajit then
  t.test("traces that LuaJIT has compiled in between are no leak to a gate", function()
    local child = t.script [[
      local callgrind, loops = require "callgrind", {}
      for i = 1, 500 do loops[i] = loadstring "local x = 0 for i = 1, ... do x = x + i % 3 end" end
      jit.off() callgrind.heap "first" jit.on()
      for _, loop in ipairs(loops) do loop(300) end
      assert(require("jit.util").traceinfo(400))
      callgrind.heap "second"]]
    t.equal({ child.status, child.stderr }, { 0, "" })
    t.succeed({ t.build_dir .. "/lua-callgrind", "diff", "--fail-above=5%", "first", "second" },
      { cwd = child.cwd })
  end)
end
