-- Heap profiles: what holds what, under which name, and what stays out of the file.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local host = require "support.host"
local t = require "lib.harness"
local trace = require "lib.trace"

local near = allocations.near

-- Runs the source with a maker of distinct 100 kB strings, and returns the paths that hold any.
local function holders(source)
  local serial = 0
  local program = { trace.define(source, function()
    serial = serial + 1
    return serial .. ("x"):rep(1e5)
  end) }
  local found = {}
  for path, bytes in pairs((allocations.paths())) do
    if bytes >= 1e5 and not path:find "^%(profiler" and not path:find "^%(unex"
      and path ~= "(VM);(compiled code)" then -- It grows with whatever the tests have run.
      found[path] = math.floor(bytes / 1e5)
    end
  end
  return found, program
end

t.test("each kind of reference leads to what it holds", function()
  local found = holders [[
    local big, meter = ..., require "support.meter"
    World = { field = big(), list = { big(), big() }, [{ tag = big() }] = true }
    setmetatable(World, { shared = big() })
    do
      local captured = big()
      function World.closure() return captured end
    end
    World.native, World.box = meter.enclose(big()), meter.box(100000, { pixels = big() })
    World.task = coroutine.create(function(...) local buffer = big() coroutine.yield() end)
    coroutine.resume(World.task, big())
    World.code = (loadstring or load)("return '" .. big() .. "'", "=constant")
    if setfenv then
      World.sandboxed = setfenv(function() end, { secret = big() })
    else
      World.sandboxed = load("return secret", "=sandboxed", "t", { secret = big() })
    end
    package.loaded["a.module"] = { state = big() }
    meter.keep(big(), "library.cache")
    debug.setmetatable(0, { shared = big() })
    return function(it)
      return it.field, it.list, it.tag, it.shared, it.closure, it.box, it.pixels, it.task, it.code,
        it.sandboxed, it.secret, it.state, it.native
    end]]
  package.loaded["a.module"], debug.getregistry()["library.cache"] = nil, nil
  debug.setmetatable(0, nil)
  local old = t.version == "5.1"
  t.equal(found, {
    ["_G;World;field"] = 1, ["_G;World;list;[*]"] = 2, ["_G;World;(key);tag"] = 1,
    ["_G;World;(metatable);shared"] = 1, ["_G;World;closure;captured"] = 1,
    ["_G;World;native;(upvalue)"] = 1, ["_G;World;box"] = 1,
    ["_G;World;box;" .. (old and "(environment)" or "(user value)") .. ";pixels"] = 1,
    ["_G;World;task;buffer"] = 1, ["_G;World;code"] = 1,
    ["_G;World;task;(temporary)"] = 1,
    ["_G;World;sandboxed;" .. (old and "(environment)" or "_ENV") .. ";secret"] = 1,
    ["package.loaded;a.module;state"] = 1, ["(registry);library.cache"] = 1,
    ["(VM);(metatable);shared"] = 1,
  })
end)

t.test("a weak reference holds nothing, but for a string", function()
  t.equal((holders [[
    local big = ...
    Deep = { down = { here = { data = big() }, key = { data = big() } } }
    Values = setmetatable({ Deep.down.here, big() }, { __mode = "v" })
    Keys = setmetatable({ [Deep.down.key] = { data = big() } }, { __mode = "k" })
    Both = setmetatable({ [Deep.down.key] = Deep.down.here }, { __mode = "kv" })
    return function() return Deep.down.here.data, Deep.key end]]),
    { ["_G;Deep;down;here;data"] = 1, ["_G;Deep;down;key;data"] = 1, ["_G;Values;[*]"] = 1,
      ["_G;Keys;[*];data"] = 1 })
end)

t.test("of several holders the nearest name wins, then the first, and a stack last", function()
  for _ = 1, 5 do
    t.equal((holders [[
      local big = ...
      local shared, far = big(), big()
      Game = { zebra = shared, apple = shared, shared, mango = { shared }, a = { b = { c = far } } }
      return far, function() return Game.zebra, Game.apple, Game.mango, Game.a.b.c end]]),
      { ["_G;Game;apple"] = 1, ["_G;Game;a;b;c"] = 1 })
  end
end)

t.test("the total is the heap's size, and little of that is unexplained", function()
  local figures = host.in_new_state [[
    local callgrind = require "callgrind"
    Kept = {}
    for i = 1, 5000 do
      local task = coroutine.create(function() coroutine.yield() end)
      coroutine.resume(task)
      local list = {}
      for j = 1, i % 20 do list[j] = j end
      Kept["key" .. i] = { list, #list, "text" .. i, task, function() return i, list end,
        (loadstring or load)("return " .. i), jit and require "ffi".new("int[?]", i % 9) }
    end
    local _, profile = assert(callgrind.heap { file = false })
    local count = collectgarbage "count" * 1024
    return ("%d %d %s"):format(profile:total(), count,
      profile:format "folded":match "\n%(unexplained%) (%d+)")]]
  local total, count, unexplained = figures:match "(%d+) (%d+) (%d+)"
  near(tonumber(total), tonumber(count), 0.001, "the total")
  assert(tonumber(unexplained) < 0.01 * total, figures)
end)

t.test("a path's size is what the heap grew by, and its objects are counted", function()
  local make = trace.define [[
    return function()
      local list = {}
      for i = 1, 10000 do list[i] = { i, i, position = { x = i, y = i } } end
      return list
    end]]
  if jit then jit.off(make) end
  collectgarbage() collectgarbage "stop"
  make()
  local before = collectgarbage "count"
  rawset(_G, "Things", make())
  local grown = (collectgarbage "count" - before) * 1024
  collectgarbage "restart"
  local bytes, objects = allocations.paths(), allocations.paths "Objects"
  -- The difference is the few strings that are keys.
  near(bytes["_G;Things"] + bytes["_G;Things;[*]"] + bytes["_G;Things;[*];position"], grown, 0.001,
    "bytes")
  t.equal({ objects["_G;Things"], objects["_G;Things;[*];position"] - 10000 <= 2 }, { 1, true })
  near(objects["_G;Things;[*]"], 10000, 0.001, "objects")
end)

t.test("the user's data stays out of every format", function()
  local program = trace.define [[
    local secret = ("terces"):reverse()
    Users = { [secret .. "alice"] = { token = secret .. "token" }, ["bob@" .. secret] = {} }
    Users.carol_17, Users["dave@example.com"] = {}, {}
    Handlers = { [secret .. "erin"] = function() end }
    Words = {}
    for i = 1, 2000 do Words[("w"):rep(i % 30) .. string.char(97 + i % 26, 97 + i % 23)] = {} end
    Words.token = {}
    debug.getregistry()["session 1234567"] = {}
    return function() return Users.carol_17, Users["dave@example.com"], Users.token end]]
  local paths, profile = allocations.paths()
  debug.getregistry()["session 1234567"] = nil
  assert(program and paths["_G;Users;[*];token"])
  assert(paths["_G;Words;[*]"] and paths["_G;Handlers;[*]"])
  for _, format in ipairs { "callgrind", "folded", "html", "speedscope", "pprof" } do
    local text = profile:format(format)
    for _, word in ipairs {
      "secret", "carol", "dave", "www[a-z][a-z]", "Words;token", "1234567",
    } do
      t.equal(text:find(word), nil, word .. " in " .. format)
    end
  end
end)

t.test("classes go by their names", function()
  local program = trace.define [[
    Enemy = {} Enemy.__index = Enemy
    local Bullet = {}
    function Enemy.shoot() return setmetatable({}, { __index = Bullet }) end
    Things = {}
    for i = 1, 30 do Things[i] = setmetatable({}, Enemy) end
    for i = 31, 50 do Things[i] = Enemy.shoot() end
    local named = { __name = "vec2" }
    for i = 51, 60 do Things[i] = setmetatable({}, named) end
    return function() return Enemy.shoot end]]
  local report = select(2, allocations.paths()):report { by = "type", event = "Objects", limit = 0 }
  for name, count in pairs { Enemy = 30, Bullet = 20, vec2 = 10, ["FILE%*"] = "%d" } do
    t.matches(report, "\n +" .. count .. " +[%d.]+%%  " .. name .. "\n")
  end
  assert(program)
end)

t.test("it runs no metamethod, and no C stack grows with a deep structure", function()
  local program = trace.define [[
    local trap = {}
    for event in ("index newindex len pairs tostring eq lt call"):gmatch "%a+" do
      trap["__" .. event] = function() Touched = true end
    end
    Trapped = setmetatable({ [setmetatable({}, trap)] = setmetatable({}, trap) }, trap)
    setmetatable(trap, trap)
    for _ = 1, 300000 do Chain = { next = Chain } end
    for _ = 1, 100000 do Nest = { Nest } end
    local function tree(depth)
      return depth > 0 and { left = tree(depth - 1), right = tree(depth - 1) } or {}
    end
    Tree = tree(14)
    return function() return Chain.next, Tree.left, Tree.right end]]
  local objects, count = allocations.paths "Objects", 0
  for path in pairs(objects) do count = count + (path:find "^_G;Tree" and 1 or 0) end
  t.equal({ rawget(_G, "Touched"), objects["_G;Chain;next"] }, { nil, 299999 })
  assert(program and count < 20 and objects["_G;Nest;[*];[*];[*];[*]"] > 99990, count)
end)

t.test("past the limit of paths, the rest is dropped with a warning and still counted", function()
  local program = trace.define [[
    local function grow(depth)
      local node = {}
      for _, key in ipairs(depth > 0 and { "a", "b", "c", "d", "e", "f", "g", "h", "i" } or {}) do
        node[key] = grow(depth - 1)
      end
      return node
    end
    Maze = grow(6)
    return grow]]
  local objects, profile = allocations.paths "Objects"
  local total = 0
  for path, count in pairs(objects) do total = total + (path:find "^_G;Maze" and count or 0) end
  near(total, (9 ^ 7 - 1) / 8, 0.0001, "objects")
  t.contains(profile:report(), "Warning: there were too many distinct paths")
  assert(program)
  trace.define ""
end)

t.test("it returns as stop does, and takes its options", function()
  local path, profile = callgrind.heap "heap.%n"
  t.equal({ path, (callgrind.heap { file = false }) }, { "heap.000001", true })
  t.equal(t.read(path), profile:format "callgrind")
  t.matches(t.read(callgrind.heap "heap.html"), "^<!doctype html>")
  t.equal(callgrind.heap { file = "heap.html", overwrite = true, format = "folded" }, "heap.html")
  t.matches(t.read "heap.html", "\n_G %d+\n")
  local nothing, message = callgrind.heap "missing/heap"
  t.equal(nothing, nil)
  t.contains(message, "cannot write 'missing/heap'")
  t.contains(t.raises(callgrind.heap, { mode = "memory" }), "has no option 'mode'")
  t.contains(t.raises(callgrind.heap, { format = "samples" }), "cannot be 'samples'")
  t.contains(t.raises(profile.report, profile, { by = "line" }), "has paths and types")
end)

t.test("it collects first, and leaves a stopped collector stopped", function()
  local weak = setmetatable({ {} }, { __mode = "v" })
  collectgarbage "stop"
  assert(callgrind.heap { file = false })
  t.equal(next(weak), nil)
  local filling = ("x"):rep(1e5) -- On Lua 5.5 this steps even a stopped collector.
  weak[1] = {}
  for i = 1, 200 do weak.garbage = { filling .. i } end
  assert(weak[1])
  collectgarbage "restart"
end)

t.test("it works in a coroutine, a hook and a finalizer, and as the state closes", function()
  local child = t.script [[
    local callgrind = require "callgrind"
    local function heap()
      io.write(tostring(select(2, assert(callgrind.heap { file = false })):total() > 1e4))
    end
    local function finalizable()
      if not newproxy then return setmetatable({}, { __gc = heap }) end
      local proxy = newproxy(true)
      getmetatable(proxy).__gc = heap
      return proxy
    end
    coroutine.wrap(heap)()
    debug.sethook(function() debug.sethook() heap() end, "l")
    finalizable()
    collectgarbage() collectgarbage()
    Last = finalizable()]]
  t.equal({ child.status, child.stderr, child.stdout }, { 0, "", ("true"):rep(4) })
end)

t.test("a recording goes on through it, and has nothing of it", function()
  local function work() for _ = 1, 10 do math.abs(1) end end
  local options = { file = false }
  local function counts(action)
    local profile = callgrind.measure(function() work() action(options) work() end)
    return profile:total()
  end
  t.equal(counts(callgrind.heap), counts(callgrind.running))
end)

t.test("a key is no name just because its value is a closure of C", function()
  local waiting = {}
  for _, user in ipairs { "nimda", "tseug" } do
    waiting[user:reverse()] = user == "nimda" and coroutine.wrap(function() end) or user:gmatch "."
  end
  rawset(_G, "Waiting", waiting)
  local paths = allocations.paths()
  rawset(_G, "Waiting", nil)
  assert(paths["_G;Waiting;[*]"])
  for path in pairs(paths) do t.equal(path:match "^_G;Waiting;%a.*", nil) end
end)
