-- `exec` and `control`, on the interpreters, hosts in C, Neovim and LÖVE; and how `run` finds Lua.
local t = require "lib.harness"
local hosts = require "programs.lib.hosts"
local love = require "programs.lib.love"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"

local WORK = [[
  local function leaf(i) return i % 7 end
  function work(count) local sum = 0 for i = 1, count do sum = sum + leaf(i) end return sum end
]]

-- Runs lines of shell in a new folder that has these files. Nothing may be left in its TMPDIR.
local function shell(lines, files, env)
  local cwd = t.succeed("pwd -P", { cwd = t.folder() }):match "[^\n]*"
  for name, text in pairs(files or {}) do t.write(cwd .. "/" .. name, text) end
  env = env or {}
  env.PATH, env.TMPDIR = t.build_dir .. ":" .. os.getenv "PATH", t.folder(cwd .. "/tmp")
  local result = t.run(lines, { cwd = cwd, env = env, setup = "unset LUA_PATH LUA_CPATH" })
  t.equal(t.list(env.TMPDIR), {}, "what is left behind")
  result.cwd = cwd
  return result
end

local function leaves(path)
  return (profiles.read(path):calls("work", "leaf"))
end

for _, vm in ipairs(t.vms) do
  t.test(vm .. ": arguments, streams, LUA_INIT and status are its own, and counts are run's",
    function()
    local result = shell(([[
      echo in | lua-callgrind exec -q -o exec.out -- %s a.lua 'one two' -o; echo $?
      echo in | lua-callgrind run -q -o run.out --lua=%s a.lua 'one two' -o; echo $?]])
      :format(vm, vm), { ["a.lua"] = WORK .. "work(1000) print(Init, io.read(), ...) os.exit(7)" },
      { LUA_INIT = "Init = 1" })
    t.equal({ result.stdout, result.stderr }, { ("1\tin\tone two\t-o\n7\n"):rep(2), "" })
    t.equal(profiles.read(result.cwd .. "/exec.out").body,
      profiles.read(result.cwd .. "/run.out").body)
  end)

  for _, mode in ipairs { "trace", "sample", "memory" } do
    t.test(("%s: control records twice in a busy script, in mode %s"):format(vm, mode), function()
      local result = shell(([[
        lua-callgrind exec --wait -- %s a.lua & program=$!
        until [ -e ready ]; do sleep 0.05; done
        control() { lua-callgrind control $program "$@"; }
        control start --mode=%s --for=0.6 -o timed.out
        control start --mode=%s; control start; sleep 0.3; control dump; control stop; control stop
        control heap -o heap.out; control status
        touch enough; wait $program; echo $?]]):format(vm, mode, mode), { ["a.lua"] = WORK .. [[
          Kept = {}
          local function keep()
            Kept[#Kept % 500 + 1] = ("x"):rep(2000) .. work(20000) .. os.clock()
          end
          io.open("ready", "w"):close()
          repeat keep() until io.open "enough"
          print(debug.gethook(), not jit or jit.status(), require("callgrind").running())]] })
      t.matches(result.stdout,
        "^[^\n]*/timed.out\n[^\n]*out.000001\n[^\n]*out.000002\n[^\n]*/heap.out\n"
        .. "not recording\nprocess %d+: off\nnil\ttrue\tfalse\n0\n$", result.stderr)
      t.matches(result.stderr, "^[^\n]* is recording already[^\n]*\n[^\n]* is not recording\n$")
      for _, name in ipairs { "timed.out", "callgrind.out.000001", "callgrind.out.000002" } do
        local profile = profiles.read(result.cwd .. "/" .. name)
        t.equal({ profile.desc.Mode, #profile:all "keep" }, { { mode }, 1 }, name)
      end
      t.contains(t.read(result.cwd .. "/heap.out"), "_G;Kept")
    end)
  end

  t.test(vm .. ": a host's states on several threads each get a file", function()
    local host = hosts.build("states", vm, "dynamic")
    local result = shell(
      ("lua-callgrind exec -q -o 'p.%%n' -- %s; lua-callgrind exec -q -o all -- %s")
      :format(host, host), { ["s.lua"] = WORK .. "work(...)" })
    t.equal({ result.stdout, result.stderr }, { "", "" })
    local counts = {}
    for _, name in ipairs(t.list(result.cwd)) do
      if name:find "^p%." then counts[#counts + 1] = leaves(result.cwd .. "/" .. name) end
    end
    table.sort(counts)
    t.equal({ counts, leaves(result.cwd .. "/all") }, { { 100, 200, 300 }, 600 })
  end)
end

t.test("a wrapper's children are all profiled, and -o adds them up", function()
  local result = shell([[
    lua-callgrind exec -o all.html -- sh wrap
    lua-callgrind exec -q -o all -- sh wrap]],
    { wrap = "lua5.4 a.lua; env lua5.4 a.lua", ["a.lua"] = WORK .. "work(50)" })
  t.equal(leaves(result.cwd .. "/all"), 100)
  t.matches(result.stderr, "wrote [^\n]*/all.html\n.* leaf .*Next: xdg%-open")
  t.contains(t.read(result.cwd .. "/all.html"), "local function leaf")
end)

t.test("a hidden static Lua runs as usual, and the command says what to do", function()
  local host = hosts.build("states", "lua5.4", "hidden")
  local result = shell(
    ("echo old >out; lua-callgrind exec -o out -- %s; echo $?; cat out"):format(host),
    { ["s.lua"] = "if ... == 100 then print 'ran' end" })
  t.equal(result.stdout, "ran\n0\nold\n")
  t.matches(result.stderr, 'nothing was recorded.*built into.*require "callgrind".*is old')
end)

t.test("a Lua that a plugin has brought in for itself is found", function()
  local plugin = hosts.build("states", "lua5.4", "plugin")
  local result = shell("lua-callgrind exec -q -o out -- " .. hosts.build_loader() .. " " .. plugin,
    { ["s.lua"] = WORK .. "work(...)" })
  t.equal({ result.stderr, leaves(result.cwd .. "/out") }, { "", 600 })
end)

t.test("a signal reaches the program, which ends by it and still gives its profile", function()
  local result = shell([[
    lua-callgrind exec -q -o out -- lua5.4 a.lua & until [ -e ready ]; do sleep 0.05; done
    kill $!; wait $!; echo $?]],
    { ["a.lua"] = WORK .. 'work(9) io.open("ready", "w") while true do end' })
  t.equal({ result.stdout, leaves(result.cwd .. "/out") }, { "143\n", 9 })
end)

t.test("a program that ends in a recording of control's leaves its profile, and no memory",
  function()
  local result = shell([[
    lua-callgrind exec --wait -- lua5.4 a.lua & until [ -e ready ]; do sleep 0.05; done
    awk '/SYSV/ { print $5 }' /proc/$!/maps >segments
    lua-callgrind control $! start -o out; touch enough; wait $!
    wc -l <segments; awk '{ print $2 }' /proc/sysvipc/shm | grep -Fxf segments]],
    { ["a.lua"] = WORK .. [[
      io.open("ready", "w") repeat work(1000) until io.open "enough" work(1)]] })
  t.equal(result.stdout, "2\n")
  assert(leaves(result.cwd .. "/out") > 0)
end)

t.test("a script that waits gives up its profile, and stops recording when it wakes", function()
  local result = shell([[
    mkfifo input; lua-callgrind exec -q -o out -- lua5.4 a.lua <input & exec 3>input
    until [ -e ready ]; do sleep 0.05; done
    lua-callgrind control $! heap 2>&1 | grep -c 'is idle: its heap'
    lua-callgrind control $! stop >/dev/null; cp out stopped; exec 3>&-; wait $!; cmp out stopped]],
    { ["a.lua"] = WORK .. [[
      work(8) io.open("ready", "w") io.read()
      while require("callgrind").running() do work(1000) end]] })
  t.equal({ result.status, result.stdout .. result.stderr, leaves(result.cwd .. "/out") },
    { 0, "1\n", 8 })
end)

t.test("a command under another runs the user's LUA_INIT once, and records", function()
  local result = shell([[lua-callgrind exec -q --wait -- sh -c '
    lua-callgrind exec -q -o exec.out -- lua5.4 a.lua; lua-callgrind run -q -o run.out a.lua']],
    { ["a.lua"] = WORK .. "work(6)" }, { LUA_INIT = "print 'init'" })
  t.equal({ result.stdout, leaves(result.cwd .. "/exec.out"), (leaves(result.cwd .. "/run.out")) },
    { "init\ninit\n", 6, 6 })
end)

t.test("control writes to stdout, and reaches a script whose debug.sethook has failed", function()
  local result = shell([[
    lua-callgrind exec --wait -- lua5.4 a.lua & until [ -e ready ]; do sleep 0.05; done
    lua-callgrind control $! start --for=0.5 -o - >out; touch enough; wait $!]],
    { ["a.lua"] = WORK .. [[
      require("callgrind").measure(os.time) assert(not pcall(debug.sethook, print))
      io.open("ready", "w") repeat work(1000) until io.open "enough"]] })
  t.equal(result.stderr, "")
  t.contains(reports.output("report", result.cwd .. "/out"), "leaf")
end)

t.test("mistakes are named", function()
  for message, words in pairs {
    ["cannot start 'no-such-program'"] = { "exec", "--", "no-such-program" },
    ["give --mode to 'lua-callgrind control"] = { "exec", "--wait", "--mode=sample", "true" },
    ["--every needs a file with %n"] = { "exec", "--every=1", "-o", "x", "true" },
    ["cannot write 'absent/x'"] = { "exec", "-o", "absent/x", "true" },
    ["is Lua source"] = { "exec", "-o", t.write("x.lua", "local x = 1"), "true" },
    ["there is no process 4194999"] = { "control", "4194999", "status" },
    ["PID must be"] = { "control", "nginx", "status" },
    ["there is no action 'go'"] = { "control", "1", "go" },
    ["stop takes no --mode"] = { "control", "1", "stop", "--mode=sample" },
  } do
    t.contains(reports.refusal(table.unpack(words)), message)
  end
  t.contains(shell "lua-callgrind control $$ status".stderr, "is not under")
end)

for _, nvim in ipairs(t.lines("nvim\n" .. (os.getenv "LCG_TEST_NVIMS" or ""):gsub(" ", "\n"))) do
  t.test(nvim .. ": its start-up and its jobs are traced", function()
    t.need(nvim)
    local result = shell("HOME=$PWD TMPDIR=/tmp timeout 60 lua-callgrind exec -q -o out -- " .. nvim
      .. " --headless -n -i NONE -u init.lua", { ["init.lua"] = WORK .. [[
        work(40)
        vim.defer_fn(function() work(2) vim.cmd "qall!" end, 10)]] })
    t.equal({ result.status, result.stderr, leaves(result.cwd .. "/out") }, { 0, "", 42 })
  end)
end

local GAME = [[
  local player = require "player"
  player.install()
  function love.draw() player.burn(1) end
  function love.quit() print "a clean end" end
  player.play(function() %s end)]]

local function play(script, ...)
  local game = love.scripted(GAME:format(script))
  os.remove(game .. "/callgrind.so")
  return love.play(game, { before = { reports.program, "exec", ... } })
end

t.test_by_chance("LÖVE: the keys and the overlay need no line in the game", function()
  local result = play([[
    player.press "F9" player.wait(40)
    player.expect("recording", "^Recording")
    player.press "F9"
    player.expect("saved", "^Saved")]], "--wait")
  t.equal({ result.stderr, t.list(result.cwd) }, { "", {} })
  love.expect_samples(result.folder .. "/sample.000001.folded", ";love.draw;player.burn")
end)

t.test_by_chance("LÖVE: a whole run has its frames and workers, and makes way for a key", function()
  local result = play([[
    local worker = love.thread.newThread
      "\nlocal ends = os.clock() + 0.3 repeat until os.clock() > ends"
    worker:start() worker:wait()
    player.press "F9" player.wait(5) player.press "F9"
    player.expect("saved", "^Saved")
    local function after_key() player.burn(50) end
    after_key() player.wait(5)]], "--mode=sample", "--timeline", "-q", "-o", "game.out")
  local path = result.cwd .. "/game.out"
  t.matches(t.read(path), "#lcg track main\n#lcg track main #2\n.*#lcg frame ")
  t.contains(reports.output("annotate", path, "main.lua"), "function love.draw()")
  t.by_chance(profiles.read(path):inclusive "after_key" > 10, "no sample after the key")
end)

t.test("LÖVE: SIGTERM is still the game's to handle", function()
  local result = play([[
    print "the script ended" os.execute "kill $PPID"
    player.wait(2000)
    os.exit(1)]], "-q", "-o", "game.html")
  t.contains(result.stdout, "a clean end")
  t.contains(t.read(result.cwd .. "/game.html"), "function love.draw()")
end)

-- `run`

local TELL = WORK
  .. "work(5) print(jit and (jit.status() and 'jit on' or 'jit off') or _VERSION, ...)"

for how, case in pairs {
  ["follows a #! line"] = { "tool", "Lua 5.2", "#!/usr/bin/lua5.2\n" },
  ["follows env and its flags"] = { "tool", "jit off", "#!/usr/bin/env -S luajit -joff\r\n" },
  ["passes over a #! line whose Lua is missing"] = { "tool", "Lua 5.3", "#!/no/lua\n" },
  ["lets --lua have flags, and the last word"] =
    { "--lua='luajit -joff' tool", "jit off", "#!/usr/bin/lua5.2\n" },
  ["takes a shell wrapper"] = { "wrapper", "Lua 5.1", "" },
} do
  t.test("run finds a program on the PATH, and " .. how, function()
    local result = shell(("chmod +x tool wrapper; ln -s $(command -v lua5.3) lua\n"
      .. "PATH=$PWD:$PATH; mkdir in; cd in\n"
      .. "lua-callgrind run -q -o ../out %s 'one two'"):format(case[1]), {
      tool = case[3] .. TELL,
      wrapper = [[#!/bin/sh
        exec lua5.1 -e 'package.path = "rocks/?.lua"' "${0%/*}/tool" "$@"]],
    })
    t.equal({ result.stdout, result.stderr }, { case[2] .. "\tone two\n", "" })
    t.equal(leaves(result.cwd .. "/out"), 5)
  end)
end

t.test("run's summary has each event, and run --every keeps every period", function()
  local result = shell([[
    lua-callgrind run --lua=lua5.4 --events=Allocated,NativeTime -o out a.lua
    lua-callgrind run --lua=lua5.4 -q --every=0.001 -o 'p.%n' a.lua
    test -e p.000003 && lua-callgrind merge -o sum p.*]],
    { ["a.lua"] = WORK .. "work(3e5) os.date()" })
  t.matches(result.stderr,
    "Event: Instructions.*leaf.*Event: Allocated.*Event: NativeTime.*os.date")
  t.equal(leaves(result.cwd .. "/sum"), 3e5)
end)
