-- Where profiles go, and that none is lost.
local callgrind = require "callgrind"
local t = require "lib.harness"
local read = require("lib.profile").read

local PRELUDE = [[
  local callgrind = require "callgrind"
  function leaf() end
  local function record(...) callgrind.start(...) leaf() print((callgrind.stop())) end
]]

local function run(source, options)
  return t.script(PRELUDE .. source, options)
end

-- Asserts that a child printed these paths, and left these profiles and nothing else.
local function wrote(child, paths)
  t.equal(child.status, 0, child.stderr)
  t.equal(t.lines(child.stdout), paths, "paths returned")
  table.sort(paths)
  t.equal(t.list(child.cwd), paths, "files")
  for _, path in ipairs(paths) do read(child.cwd .. "/" .. path):get "leaf" end
end

t.test("the header names the VM, the JIT and the folder", function()
  local child = run "record 'profile'"
  local profile = read(child.cwd .. "/profile")
  t.equal(profile.header.version, "1")
  t.equal(profile.header.positions, "line")
  t.contains(profile.header.creator, "lua-callgrind")
  t.equal(profile.events, { "Instructions" })
  t.contains(profile.desc.VM[1], t.luajit and jit.version or _VERSION)
  t.equal(profile.desc.JIT ~= nil, t.luajit)
  if t.luajit then t.contains(profile.desc.JIT[1], "off") end
  t.equal(profile.desc.Root, t.lines(t.run("pwd -P", { cwd = child.cwd }).stdout))
  t.equal(profile.desc.Warning, nil)
end)

t.test("a newline in the folder's name does not break the header", function()
  local child = run("record 'profile'", { cwd = t.folder "two\nlines" })
  t.contains(read(child.cwd .. "/profile").desc.Root[1], [[two\x0alines]])
end)

t.test("files are numbered by default, in silence", function()
  local child = run "record() record {} record(nil)"
  wrote(child, { "callgrind.out.000001", "callgrind.out.000002", "callgrind.out.000003" })
  t.equal(child.stderr, "")
end)

t.test("%n passes over the numbers that are taken", function()
  local cwd = t.folder()
  t.write(cwd .. "/f000001.x", "old")
  t.write(cwd .. "/f000002.x", "old")
  local child = run([[
    record "f%n.x"
    assert(io.open("f000004.x", "w")):close()
    record "f%n.x"]], { cwd = cwd })
  t.equal(t.lines(child.stdout), { "f000003.x", "f000005.x" })
  t.equal({ t.read(cwd .. "/f000001.x"), t.read(cwd .. "/f000004.x") }, { "old", "" })
end)

t.test("%p is the process id, %% a percent sign, and any other % is kept", function()
  local child = run [[
    record "a%%n" record "b%q%" record { file = "c%p" }
    os.execute "echo $PPID >&2"]]
  wrote(child, { "a%n", "b%q%", "c" .. child.stderr:match "%d+" })
end)

t.test("a taken name gets an index, with one notice that points to %n", function()
  local child = run "record 'name' record 'name' record { file = 'name', overwrite = false }"
  wrote(child, { "name", "name1", "name2" })
  t.matches(child.stderr, "^[^\n]*%%n[^\n]*\n$")
end)

t.test("a new file in every frame brings one notice that points to accumulate", function()
  local child = run [[
    for _ = 1, 130 do record() end
    for _ = 1, 70 do record { file = "other.%n", overwrite = true } end]]
  t.equal({ child.status, #t.list(child.cwd) }, { 0, 200 })
  t.equal(child.stderr, "lua-callgrind: 60 recordings in quick succession have each written a new "
    .. "file for 'callgrind.out.%n'. Start them with accumulate = true to add them up in one "
    .. "file.\n")
end)

t.test("recordings that do not pile up files bring no notice", function()
  for _, case in ipairs {
    { files = 1, "for _ = 1, 70 do record { file = 'out', overwrite = true } end" },
    { files = 1, "for _ = 1, 70 do record { accumulate = true } end" },
    { files = 0, "for _ = 1, 70 do record { file = false } end" },
    { files = 70, "for i = 1, 70 do record('out.' .. i) end" },
    { files = 59, "for _ = 1, 59 do record() end" },
    { files = 70, "for i = 1, 71 do record(i == 36 and { file = false } or nil) end" },
    { files = 70, [[
      for i = 1, 70 do record() if i == 35 then require("support").sleep(1.1e9) end end]] },
  } do
    local child = run(case[1])
    t.equal({ child.status, child.stderr, #t.list(child.cwd) }, { 0, "", case.files }, case[1])
  end
end)

t.test("overwrite replaces the file, and only at the stop", function()
  local path = t.write(t.folder() .. "/name", ("old\n"):rep(10000))
  callgrind.start { file = path, overwrite = true }
  local during = t.read(path)
  t.equal(callgrind.stop(), path)
  t.equal(during, ("old\n"):rep(10000))
  t.equal(read(path).events, { "Instructions" })
  t.equal(t.list(path:match "[^/]*"), { "name" })
end)

t.test("file = false writes nothing", function()
  local child = run "record { file = false }"
  t.equal({ child.status, child.stdout, t.list(child.cwd) }, { 0, "true\n", {} })
end)

t.test("processes that race never share a file", function()
  for _, name in ipairs { "out.%n", "out" } do
    local cwd = t.folder()
    t.write("racer.lua", PRELUDE .. ("for _ = 1, 25 do record %q end"):format(name))
    local racer = ("LD_PRELOAD=%s %s ../racer.lua &"):format(t.quote(t.preload), t.quote(t.vm))
    local paths = t.lines(t.run(racer:rep(4) .. " wait", { cwd = cwd }).stdout)
    table.sort(paths)
    t.equal(#paths, 100)
    t.equal(t.list(cwd), paths)
    for _, path in ipairs(paths) do t.equal(read(cwd .. "/" .. path):calls("record", "leaf"), 1) end
  end
end)

t.test("a file does not appear before it is whole", function()
  local path = t.folder() .. "/name"
  callgrind.start(path)
  local early = io.open(path)
  callgrind.stop()
  t.equal(early, nil)
end)

t.test("a write that fails midway leaves no file, returns the cause and warns once", function()
  local child = run([[
    for _ = 1, 2 do
      callgrind.start "profile"
      for i = 1, 300 do (loadstring or load)("return", "=chunk" .. i)() end
      print(callgrind.stop())
    end
    print(callgrind.running())]], { setup = "trap '' XFSZ; ulimit -f 2" })
  t.matches(child.stdout, "^nil\t[^\n]*profile[^\n]*File too large[^\n]*\nnil\t[^\n]*\nfalse\n$")
  t.matches(child.stderr, "^[^\n]*File too large[^\n]*\n$")
  t.equal({ child.status, t.list(child.cwd) }, { 0, {} })
end)

t.test("a path that cannot be written is an error at the start", function()
  t.write("plain", "")
  for path, cause in pairs {
    ["missing/out"] = "No such file or directory",
    ["plain/out"] = "Not a directory",
    [("n"):rep(300)] = "File name too long",
    [t.folder()] = "Is a directory",
  } do
    local problem = t.raises(callgrind.start, { file = path, overwrite = true })
    t.contains(problem, path)
    t.contains(problem, cause)
    t.equal({ callgrind.running(), (debug.gethook()) }, { false })
    if t.luajit then t.equal(jit.status(), true) end
  end
  callgrind.start "after_errors"
  t.equal(callgrind.stop(), "after_errors")
end)

-- A recording that is still open

local FINALIZER = [[
  local function finalizer(fn)
    if not newproxy then return setmetatable({}, { __gc = fn }) end
    local proxy = newproxy(true)
    getmetatable(proxy).__gc = fn
    return proxy
  end
]]

local function test_ending(name, status, ending, opening)
  t.test("written once at " .. name, function()
    local child = t.script(FINALIZER .. (opening or "") .. PRELUDE .. [[
      local function hidden() leaf() end
      callgrind.start() hidden() ]] .. ending)
    t.equal(child.status, status, child.stderr)
    if status ~= 1 then t.equal(child.stderr, "") end
    t.equal(t.list(child.cwd), { "callgrind.out.000001" })
    t.equal(read(child.cwd .. "/callgrind.out.000001"):callers "leaf", { hidden = 1 })
  end)
end

test_ending("the script's end", 0, "")
test_ending("an uncaught error", 1, "error 'fatal'")
test_ending("os.exit", 3, "os.exit(3)")
test_ending("os.exit that closes the state", 4, "os.exit(4, true)")
test_ending("os.exit in a coroutine", 5, "coroutine.wrap(function() os.exit(5) end)()")
test_ending("os.exit after a stop", 6, "callgrind.stop() os.exit(6)")
test_ending("a stop by a finalizer at the close", 0, "keep = finalizer(callgrind.stop)")
test_ending("a close whose last finalizer resumes a traced coroutine", 0,
  "step = coroutine.wrap(function() while true do coroutine.yield() end end) step()",
  "keep = finalizer(function() step() end)\n")

t.test("names come from the scan at os.exit too", function()
  local child = run [[
    game = { tick = (loadstring or load)("return function() end", "=game")() }
    callgrind.start "profile" pcall(game.tick) math.floor(1) os.exit(0)]]
  local profile = read(child.cwd .. "/profile")
  t.equal(profile:names "game", { "game.tick" })
  t.equal(profile:calls("(main)", "math.floor"), 1)
end)
