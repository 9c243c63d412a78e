-- Functions have the names that a programmer would give them.
local t = require "lib.harness"
local trace = require "lib.trace"
local read = require("lib.profile").read

-- The source returns functions; asserts their names. They are called from C, so that the call
-- site gives no hint. With `hidden`, the source cannot be read either, which leaves the scan.
local function test_names(title, source, expected, hidden)
  t.test(title, function()
    local functions = { trace.define(hidden and "return (...)()" or source,
      trace.load(source, "=" .. title)) }
    local profile = trace.call(function()
      for i, fn in ipairs(functions) do
        for _ = 1, i do pcall(fn) end
      end
    end)
    local names = {}
    for _, edge in ipairs(profile:get("pcall").out) do names[edge.calls] = edge.callee.name end
    t.equal(names, expected)
  end)
end

local function test_scan(title, source, expected)
  test_names(title, source, expected, true)
end

test_scan("globals and their fields", [[
  function plain() end
  game = { ui = {} }
  function game.ui.draw() end
  return plain, game.ui.draw, string.gsub, type, math.floor]],
  { "plain", "game.ui.draw", "string.gsub", "type", "math.floor" })

test_scan("modules, without package.loaded", [[
  local M = { sub = {} }
  function M.run() end
  function M.sub.run() end
  package.loaded["app.core"] = M
  package.loaded.callable = function() end
  return M.run, M.sub.run, package.loaded.callable]],
  { "app.core.run", "app.core.sub.run", "callable" })

test_scan("the registry's metatables, whose methods share a C address", [[
  local registry = debug.getregistry()
  for _, name in ipairs { "Image", "Canvas" } do
    registry[name] = { getWidth = require("support").new_function() }
    registry[name].__index = registry[name]
  end
  return registry.Image.getWidth, registry.Canvas.getWidth]],
  { "Image:getWidth", "Canvas:getWidth" })

test_scan("the shortest of several paths", [[
  local fn = require("support").new_function()
  a = { b = { c = fn } }
  z = { y = fn }
  return fn]], { "z.y" })

test_scan("cycles, and a chain too long for recursion", [[
  ring = {}
  ring.next = { next = ring, turn = function() end }
  for _ = 1, 200000 do chain = { link = chain } end
  return ring.next.turn]], { "ring.next.turn" })

test_scan("functions without any name", [[
  return function() end, require("support").new_function()]], { "(anonymous)", "(native)" })

test_names("a colon where the definition has one", [[
  Player = {}
  function Player:update() end
  function Player.new() end
  return Player.update, Player.new]], { "Player:update", "Player.new" })

test_names("the path that agrees with the definition", [[
  mixins = { Movable = {} }
  function mixins.Movable:move() end
  Base = {}
  function Base:init() end
  A = { move = mixins.Movable.move, super = Base, init = Base.init }
  shortcut = Base.init
  return A.move, A.init]], { "mixins.Movable:move", "Base:init" })

test_names("locals and hidden methods, from their definitions", [[
  local function first() end
  local second = function() end
  local handlers = {
    third = function() end,
  }
  local hidden = {}
  local Enemy = setmetatable({}, { __newindex = function(_, k, v) hidden[k] = v end })
  function Enemy:think() end
  function Enemy.spawn() end
  return first, second, handlers.third, hidden.think, hidden.spawn]],
  { "first", "second", "handlers.third", "Enemy:think", "Enemy.spawn" })

test_names("comments and strings are not definitions", [==[
  --[[ function wrong() ]] local function right() end
  local text = "function wrong()" local function also_right() end
  local function one() end local function two(x) return x end
  return right, also_right, one, two]==], { "right", "also_right", "one", "two" })

test_names("a suffix only where two would merge", [[
  local function f() end
  local first = f
  local function f() end
  local function g() end
  return first, f, g]], { "f (line 1)", "f (line 3)", "g" })

t.test("the same name in files of the same base name", function()
  local functions = {}
  for i, path in ipairs { t.folder "x" .. "/init.lua", t.folder "y" .. "/init.lua", "other.lua" } do
    functions[i] = dofile(t.write(path, "local function f() end return f"))
  end
  local profile = trace.call(function()
    for _, fn in ipairs(functions) do fn() end
  end)
  t.equal(profile:names "x/init.lua", { "f (x/init.lua)" })
  t.equal(profile:names "y/init.lua", { "f (y/init.lua)" })
  t.equal(profile:names "other.lua", { "f" })
end)

t.test("a call site gives no name, since another may call it otherwise", function()
  local profile = trace.call(trace.load("local function helper() end\nhelper()", "=unreadable"))
  t.equal(profile:names "unreadable", { "(anonymous)", "(main)" })
end)

test_scan("a function without source that has several users takes the name of none", [[
  local function wrap(key) return function() return key end end
  local function noop() end
  local function inherited() end
  local function forward(fn) return function() return fn() end end
  lazy, states = { mkdir = wrap "mkdir" }, { enter = noop, leave = noop }
  Cat, Dog = { speak = inherited }, { speak = inherited }
  bus = { new = forward(os.time), emit = forward(os.clock) }
  timers = { ["142f-cd26"] = { action = function() end },
    entity_17 = function() return 1 end }
  return lazy.mkdir, noop, inherited, bus.emit, timers["142f-cd26"].action, timers.entity_17]],
  { "(anonymous) (line 1)", "(anonymous) (line 2)", "speak", "(anonymous) (line 4)",
    "(anonymous) (line 8)", "(anonymous) (line 9)" })

test_scan("a C function goes by its library, and not by a short cut", [[
  local new = require("support").new_function
  local graphics = { draw = new(), clear = new(), print = new() }
  package.loaded["engine.graphics"], g, d = graphics, graphics, graphics.draw
  package.loaded.ui = { put = graphics.print }
  return graphics.draw, graphics.print]], { "engine.graphics.draw", "engine.graphics.print" })

test_names("a definition outweighs where a function happens to be stored", [[
  local System = {}
  function System:update() end
  local function noop() end
  local function wrap(fn) return function() return fn() end end
  AISystem, handlers = { update = System.update }, { on_hit = noop, on_miss = noop }
  jobs = { save = wrap(noop), queued = { { run = function() end } } }
  return System.update, noop, jobs.save, jobs.queued[1].run]],
  { "System:update", "noop", "(anonymous)", "run" })

t.test("a module lends its name to what its own file defines", function()
  t.folder "ui"
  t.write("ui/menu.lua", [[
    local M, Item = { keys = { up = function() end } }, {}
    function M.draw() end
    local function fit() end
    function Item:draw() end
    for _, name in ipairs { "open" } do M[name] = function() end end
    for _, name in ipairs { "left", "right" } do
      M[name] = function() end
    end
    for _, name in ipairs { "info", "warn" } do Item[name] = function() return name end end
    M.print, M.warn = Item.info, { Item.warn }
    Item.info, Item.warn = nil
    M.fit, M.first = fit, Item
    return M]])
  package.path = "./?.lua;" .. package.path
  local menu = require "ui.menu"
  package.loaded.borrower = { draw = menu.draw }
  t.equal(trace.call(function()
    menu.keys.up() menu.draw() menu.fit() menu.first:draw() menu.open() menu.left()
    menu.warn[1]()
  end):names "ui/menu.lua",
    { "Item:draw", "Item[name]", "M[name]", "ui.menu.draw", "ui.menu.fit", "ui.menu.keys.up",
      "ui.menu.open" })
end)

t.test("a module lends no name to another file with the same base name", function()
  t.folder "plugins"
  for _, path in ipairs { "lsp.lua", "plugins/lsp.lua" } do
    t.write(path, "local M = {}\nfunction M.setup() end\nreturn M")
  end
  package.path = "./?.lua;" .. package.path
  require "lsp"
  t.equal(trace.call(require("plugins.lsp").setup):names "plugins/lsp.lua", { "plugins.lsp.setup" })
end)

t.test("a stored closure lends no name to its siblings, whichever runs first", function()
  for _, order in ipairs { { 2 }, { 1, 1, 2 }, { 2, 1 } } do
    local wrap = trace.load("return function(fn)\nreturn function() fn() end\nend",
      "=siblings" .. #order)()
    local closures = { wrap(os.time), wrap(os.clock) }
    package.loaded.save = closures[1]
    local profile = trace.call(function()
      for _, index in ipairs(order) do closures[index]() end
    end)
    t.equal(profile:names("siblings" .. #order), { "(anonymous)" })
  end
end)

if t.version == "5.5" then
  test_names("named varargs",
    "local function f(a, ...rest) end local function g(a, b) end return f, g", { "f", "g" })
end

if trace.load "return |x| -> x" then
  test_names("short functions, beside others on their line", [[
    local function long(a, b) end local square = |x| -> 1
    local none = || -> 2
    return long, square, none]], { "long", "square", "none" })
end

t.test("no name depends on the order of tables or calls, ids or earlier recordings", function()
  local cwd = t.folder()
  t.write(cwd .. "/lib.lua", [[
    local M, Base = {}, {}
    function Base:update() end
    function Base:draw() end
    local function noop() end
    function M.class(name, shuffled)
      _G[name] = {}
      for _, key in ipairs(shuffled { "update", "draw" }) do _G[name][key] = Base[key] end
      _G[name].enter, _G[name].leave = noop, noop
    end
    for _, key in ipairs(ORDER) do M[key] = function() return key end end
    function M.every(id) timers[id] = { action = function() end } end
    M.hidden = (loadstring or load)("return function() end", "=hidden")()
    return M]])
  local source = [[
    local callgrind, state = require "callgrind", %d
    local function random(n)
      state = state * 16807 %% 2147483647
      return math.floor(state %% n) + 1
    end
    local function shuffled(list)
      for i = #list, 2, -1 do local j = random(i) list[i], list[j] = list[j], list[i] end
      return list
    end
    ORDER, timers = shuffled { "emit", "new", "clear" }, {}
    local lib, calls = require "lib", {}
    for _, name in ipairs(shuffled { "Ant", "Bee", "Cat" }) do
      lib.class(name, shuffled)
      for _, fn in pairs(_G[name]) do calls[#calls + 1] = fn end
    end
    for _ = 1, random(3) do lib.every(("k"):rep(random(9)) .. string.char(96 + random(26))) end
    for _, timer in pairs(timers) do calls[#calls + 1] = timer.action end
    current = _G[({ "Ant", "Bee", "Cat" })[random(3)] ]
    calls[#calls + 1], calls[#calls + 2] = lib[ORDER[1] ], lib.hidden
    local function run()
      for i, fn in ipairs(shuffled(calls)) do
        local one, other = fn, { key = fn }
        if random(2) == 1 then one() else other.key(i) end
      end
      lib.class("Dog", shuffled)
    end
    if random(2) == 1 then callgrind.measure(run) end
    callgrind.start { file = "out", overwrite = true }
    run()
    if random(2) == 1 then callgrind.stop() end
    os.exit(0)]]
  for seed = 1, 25 do
    t.equal(t.script(source:format(seed * 7919), { cwd = cwd }).stderr, "")
    local profile = read(cwd .. "/out")
    t.equal({ profile:names "lib.lua", profile:names "hidden" },
      { { "Base:draw", "Base:update", "M[key]", "lib.class", "noop", "timers[id].action" },
        { "lib.hidden" } },
      "seed " .. seed)
  end
end)

t.test("a function that appears after an earlier stop is named", function()
  local define = trace.load("late = { comer = function() end } return late.comer", "=late")
  trace.call(function() end)
  local fn = define()
  t.equal(trace.call(function() pcall(fn) end):names "late", { "late.comer" })
end)

t.test("the scan runs no metamethod", function()
  local child = t.script [[
    local callgrind = require "callgrind"
    local traps = {}
    for event in ("index newindex pairs ipairs len eq lt le call concat tostring"):gmatch "%a+" do
      traps["__" .. event] = function() io.write(event, " ") end
    end
    box = setmetatable({ [setmetatable({}, traps)] = setmetatable({}, traps) }, traps)
    rawset(box, "open", (loadstring or load)("return function() end", "=box")())
    debug.getregistry().Trap = setmetatable({}, traps)
    package.loaded.trap = setmetatable({}, traps)
    for _, guarded in ipairs { package.loaded, _G } do setmetatable(guarded, traps) end
    callgrind.start "profile" pcall(box.open) callgrind.stop()]]
  t.equal({ child.status, child.stdout, child.stderr }, { 0, "", "" })
  t.equal(read(child.cwd .. "/profile"):names "box", { "box.open" })
end)

t.test("the same instructions give the same body in every run", function()
  local source = [[
    local callgrind = require "callgrind"
    local functions = {}
    for i = 1, 20 do
      functions[i] = (loadstring or load)("return function() end", "=chunk" .. i)()
      for alias in ("abcdefgh"):gmatch "." do
        _G[alias .. i] = { [alias] = functions[i], [{}] = functions[i], native = os.time }
      end
    end
    for _, file in ipairs { "first", "second" } do
      callgrind.start(file)
      for _, fn in ipairs(functions) do pcall(fn) coroutine.wrap(fn)() os.time() end
      callgrind.stop()
    end]]
  local cwd = t.script(source).cwd
  local body = read(cwd .. "/first").body
  t.equal(read(cwd .. "/second").body, body, "the second recording")
  for _ = 1, 3 do t.equal(read(t.script(source).cwd .. "/first").body, body, "another process") end
end)

-- Hostile bytes

local function unescape(name)
  return (name:gsub("\\x(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local function file_of(chunk_name)
  return trace.call(trace.load("local x = 1", chunk_name)):get("record").out[1].callee.file
end

t.test("a chunk's name is a path without detours, or a label as Lua shows it", function()
  local long = ("folder/"):rep(100) .. "file.lua"
  t.equal(file_of("@" .. long), long)
  t.equal(file_of "@./a b/x/../é.lua", "a b/é.lua")
  t.equal(file_of '=[love "boot.lua"]', '[love "boot.lua"]')
  t.equal(file_of "=(1st) x", "(1st) x")
  t.equal(file_of "local x = 1", '[string "local x = 1"]')
end)

t.test("bytes that would break a line or merge names are escaped", function()
  t.equal(file_of "=a\nfn=b\r", [[a\x0afn=b\x0d]])
  t.equal(file_of "= a b ", [[\x20a b\x20]])
  t.equal(file_of "=\255\195", [[\xff\xc3]])
  t.equal(file_of [[=a\x41\b]], [[a\x5cx41\b]])
end)

t.test("an empty chunk name is still a name", function()
  t.matches(file_of "=", "%S")
end)

t.test("every byte stays part of a chunk's or a function's name", function()
  local functions = {}
  for byte = 0, 255 do
    local char = string.char(byte)
    functions[byte] = trace.load("return function() end", "=<" .. char .. ">")()
    package.loaded["k" .. char .. "k"] = functions[byte]
  end
  local profile = trace.call(function()
    for byte = 0, 255 do pcall(functions[byte]) end
  end)
  local names = {}
  for _, edge in ipairs(profile:get("pcall").out) do
    names[unescape(edge.callee.file)] = unescape(edge.callee.name)
  end
  -- Lua itself ends a chunk name at a zero byte.
  t.contains(names["<"], "k\0k")
  for byte = 1, 255 do
    local char = string.char(byte)
    t.contains(names["<" .. char .. ">"], "k" .. char .. "k", "byte " .. byte)
  end
end)
