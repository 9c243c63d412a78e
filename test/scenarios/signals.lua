-- A signal that ends the process leaves the profile behind, wherever the program stands.
local profile = require "lib.profile"
local t = require "lib.harness"

local STATUS = { HUP = 129, INT = 130, PIPE = 141, TERM = 143 }

-- `work` is known only by the table that holds it, so its name shows that the state was scanned.
local PRELUDE = [[
  local callgrind, host, sample = require "callgrind", require "support.host", require "lib.sample"
  local mode, is_run = ...
  for _, name in ipairs { "TERM", "HUP", "PIPE" } do
    if host.action(name) == "ignored" then host.set_action(name, "default") end
  end
  local function start(options)
    options = options or {}
    options.mode, options.file, options.overwrite = mode, "out", true
    if not is_run then callgrind.start(options) end
  end
  local function work() sample.spin(0.04) end
  app = { work = work }
  local function ready() io.open("ready", "w"):close() end
  local function forever() ready() local x = 0 while true do x = x + 1 end end
]]

-- Sends each signal once the script has made the file `ready`. Returns the result and the folder.
local function play(mode, under_run, source, signals, launcher)
  local cwd = t.folder()
  t.write(cwd .. "/s.lua", PRELUDE .. source)
  local command = under_run
    and ("%s run -q --lua=%s --mode=%s -o out s.lua %s yes")
      :format(t.quote(t.build_dir .. "/lua-callgrind"), t.quote(t.vm), mode, mode)
    or ("%s s.lua %s"):format(t.quote(t.vm), mode)
  local sender = ""
  for _, name in ipairs(signals or {}) do
    sender = sender .. (" sleep 0.1; kill -%s $$;"):format(name)
  end
  if signals then
    sender = "(while [ ! -e ready ] && kill -0 $$; do sleep 0.02; done;" .. sender .. ") &"
  end
  local line = ("%s exec env --default-signal LD_PRELOAD=%s %s"):format(sender, t.preload, command)
  return t.run(("timeout -s KILL 30 %s sh -c %s"):format(launcher or "", t.quote(line)),
    { cwd = cwd }), cwd
end

local function read(cwd)
  local p = profile.parse(t.read(cwd .. "/out"))
  t.equal(t.run({ "sh", "-c", "ls -A | grep tmp" }, { cwd = cwd }).stdout, "", "drafts")
  t.equal(table.concat(p.desc.Warning or {}):match "another tool", nil)
  return p.events[1] == "Instructions" and p:check() or p
end

local function expect_work(p)
  assert(#p:all "work" + #p:all "app.work" == 1, table.concat(p:names(), " "))
  return p
end

local PLACES = {
  ["a loop that calls nothing"] = "forever()",
  ["a coroutine"] = "coroutine.wrap(forever)()",
  ["an event loop"] = "ready() host.idle()",
  ["a long C function"] = "ready() host.burn(25)",
  ["malloc"] = "ready() host.churn()",
  ["a finalizer"] = [[
    local object = newproxy and newproxy(true) or setmetatable({}, { __gc = forever })
    getmetatable(object).__gc, object = forever, nil
    collectgarbage() collectgarbage()]],
  ["a hook of the program's"] = "debug.sethook(forever, 'c') type(1)",
  ["a pause"] = "callgrind.pause() forever()",
  ["measure"] = "if not is_run then forever() end callgrind.measure(forever)",
  ["a wait, with a small signal stack"] = "host.use_small_signal_stack() ready() host.idle()",
}

for _, mode in ipairs { "trace", "sample" } do
  local function test(name, body)
    t.test_by_chance(mode .. ": " .. name, function()
      if mode == "sample" then require("lib.sample").need() end
      body()
    end)
  end

  for _, under_run in ipairs { false, true } do
    local who = under_run and " under run" or ""
    for place, source in pairs(PLACES) do
      -- A process that dies inside malloc may leave its lock taken under ASan, which has its own.
      if not (place == "malloc" and t.preload ~= "") and (under_run or place ~= "measure") then
        test("SIGTERM in " .. place .. who, function()
          local result, cwd = play(mode, under_run, "start() work() " .. source, { "TERM" })
          t.equal(result.status, STATUS.TERM, result.stderr)
          t.equal(result.stderr:match "no profile", nil)
          expect_work(read(cwd))
        end)
      end
    end

    for name, signals in pairs { HUP = { "HUP" }, INT = { "INT", "INT" } } do
      test("SIG" .. name .. " in an event loop" .. who, function()
        local result, cwd = play(mode, under_run, "start() work() ready() host.idle()", signals)
        t.equal(result.status, STATUS[name], result.stderr)
        read(cwd):get "app.work"
      end)
    end

    test("Ctrl-C is the interpreter's error, and loses nothing" .. who, function()
      local source = [[
        local function after() sample.spin(0.04) end
        local function wait() ready() while true do os.time() end end
        if jit then jit.off(wait) end
        start() work()
        print(select(2, pcall(wait)):match "interrupted!$", debug.gethook() or "no hook")
        after()]]
      local result, cwd = play(mode, under_run, source, { "INT" })
      t.equal({ result.status, result.stdout }, { 0, "interrupted!\tno hook\n" })
      expect_work(read(cwd)):get "after"
    end)
  end

  for _, name in ipairs { "TERM", "PIPE" } do
    test("nothing runs after a SIG" .. name .. " that the program sends itself", function()
      local result, cwd =
        play(mode, false, ("start() work() host.kill %q io.stderr:write 'on'"):format(name))
      t.equal({ result.status, result.stderr:match "^on" }, { STATUS[name] })
      expect_work(read(cwd))
    end)
  end

  test("a signal that the host has handled for a while is caught again", function()
    local result, cwd = play(mode, false, [[
      start() host.set_action("TERM", "host") work() host.set_action("TERM", "default")
      host.burn(0.02) sample.spin(0.04) forever()]], { "TERM" })
    t.equal(result.status, STATUS.TERM)
    expect_work(read(cwd))
  end)

  test("Ctrl-C loses nothing of a recording from an earlier chunk", function()
    local init = "env LUA_INIT="
      .. t.quote(("require 'callgrind'.start { mode = %q, file = 'out' }"):format(mode))
    local result, cwd = play(mode, false, [[
      if jit then jit.off() end
      work() pcall(forever) local function after() sample.spin(0.04) end after()]], { "INT" }, init)
    t.equal(result.status, 0, result.stderr)
    expect_work(read(cwd)):get "after"
  end)

  test("Ctrl-C gets through beside a hook of the program's", function()
    for _ = 1, 4 do
      local result = play(mode, false, [[
        if jit then jit.off() end
        start() debug.sethook(function() end, "", 1000)
        io.write(select(2, pcall(forever)))]], { "INT" })
      t.matches(result.stdout, "interrupted!$")
    end
  end)

  test("a recording on another thread is written, with the loop that it is in", function()
    local result, cwd = play(mode, false, [=[host.in_thread(([[
      require("callgrind").start { mode = %q, file = "out" }
      local function forever()
        local enough = os.clock() + 0.15
        repeat for _ = 1, 1e6 do end until os.clock() > enough
        io.open("ready", "w"):close()
        while true do end
      end
      forever()]]):format(mode))]=], { "CONT", "TERM" })
    t.equal(result.status, STATUS.TERM)
    local p = read(cwd)
    t.equal(#p:all "forever", 1)
    assert(p:own "forever" > 20, p:own "forever")
  end)

  test("a notice is not held up by a write to stderr that the signal has stopped", function()
    local cwd = t.folder()
    t.write(cwd .. "/out", "taken")
    t.write(cwd .. "/s.lua", PRELUDE .. [[
      callgrind.start { mode = mode, file = "out" } work()
      assert(io.stderr:write(("x"):rep(1e6)))]])
    -- With the lock in the way, the process would be killed.
    t.run(("(timeout -s KILL 8 env --default-signal LD_PRELOAD=%s %s s.lua %s 2>&1; "
      .. "echo $? >status) | head -c 1"):format(t.preload, t.quote(t.vm), mode), { cwd = cwd })
    t.equal(tonumber(t.read(cwd .. "/status")), STATUS.PIPE)
    expect_work(profile.parse(t.read(cwd .. "/out1")))
  end)

  test("frames that have been added up since the last write are written", function()
    local result, cwd = play(mode, false, [[
      for _, fn in ipairs { os.time, work } do start { accumulate = true } fn() callgrind.stop() end
      forever()]], { "TERM" })
    t.equal(result.status, STATUS.TERM)
    expect_work(read(cwd))
  end)

  test("a signal at any moment of starting, stopping and writing leaves a whole file", function()
    for _ = 1, 4 do
      local result, cwd = play(mode, false, [[
        start { accumulate = true } work() callgrind.stop() ready()
        while true do start { accumulate = true } callgrind.dump() callgrind.stop() end
      ]], { "TERM" })
      t.equal(result.status, STATUS.TERM)
      expect_work(read(cwd))
    end
  end)

  test("the host's own choices stay, and the others are given back", function()
    local result = play(mode, false, [[
      local t = require "lib.harness"
      local function actions()
        return { host.action "TERM", host.action "HUP", host.action "PIPE", (host.action "INT") }
      end
      host.set_action("TERM", "host") host.set_action("HUP", "ignored")
      local before = actions()
      start() work()
      host.kill "TERM" host.kill "HUP"
      t.equal({ host.signals(), (io.open "out") }, { 1 })
      callgrind.stop()
      t.equal(actions(), before)
      t.equal(select(2, host.action "INT"), false)
      start() work() host.set_action("PIPE", "host") callgrind.stop()
      t.equal((host.action "PIPE"), "host")]])
    t.equal({ result.status, result.stderr }, { 0, "" })
  end)

  test("a forked child dies of its signal, and spares its parent's file", function()
    local result, cwd = play(mode, false, [[
      start() work()
      local status = host.fork()
      if not status then host.kill "TERM" os.exit(0) end
      assert(status == 15 and not io.open "out")]])
    t.equal(result.status, 0, result.stderr)
    expect_work(read(cwd))
  end)

  test("a container's first process, which a signal does not kill, writes and goes on", function()
    if t.run "unshare -rpf true".status ~= 0 then t.lacks "process namespaces" end
    local result, cwd = play(mode, false, [[
      local function after() sample.spin(0.04) end
      start() work() host.kill "TERM"
      assert(os.remove "out")
      after()]], nil, "unshare -rpf")
    t.equal(result.status, 0, result.stderr)
    t.equal(t.read(cwd .. "/out"):find "a signal ended", nil)
    expect_work(read(cwd)):get "after"
  end)
end

if t.luajit then
  t.test_by_chance("the ticks that a compiled loop holds back are its own", function()
    local _, cwd = play("sample", false, "start() forever()", { "CONT", "CONT", "TERM" })
    local p = read(cwd)
    t.equal(#p:all "forever", 1)
    t.by_chance(p:own "forever" > 0.9 * p.totals.Samples, "few samples")
  end)
end
