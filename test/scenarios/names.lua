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
  { "first", "second", "third", "Enemy:think", "Enemy.spawn" })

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

t.test("the call site names what neither scan nor source does", function()
  local profile = trace.call(trace.load("local function helper() end\nhelper()", "=unreadable"))
  t.equal(profile:names "unreadable", { "(main)", "helper" })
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

t.test("chunk names are written as Lua knows them", function()
  local long = ("folder/"):rep(100) .. "file.lua"
  t.equal(file_of("@" .. long), long)
  t.equal(file_of "@./a b/é.lua", "./a b/é.lua")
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
  trace.define "odd = {}"
  local functions = {}
  for byte = 0, 255 do
    local char = string.char(byte)
    functions[byte] = trace.load("return function() end", "=<" .. char .. ">")()
    rawget(_G, "odd")["k" .. char .. "k"] = functions[byte]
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
