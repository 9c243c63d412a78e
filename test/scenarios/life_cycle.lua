-- A recording survives whatever the host does around it, in both modes.
-- test/programs/races.lua has states on several threads.
local profile = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"

-- `before` and `after` do the same work: one call of `leaf`, which is long enough to be sampled.
local PRELUDE = [[
  local callgrind, host, sample = require "callgrind", require "support.host", require "lib.sample"
  local mode, spin = %q, sample.spin
  function leaf() if mode == "sample" then spin(0.04) end end
  function before() leaf() end
  function after() leaf() end
  function start(options)
    options = options or {}
    options.mode, options.file = mode, options.file or "profile"
    callgrind.start(options)
  end
  function stop() return assert(callgrind.stop()) end
  function finalizer(fn)
    local object = newproxy and newproxy(true) or setmetatable({}, { __gc = fn })
    getmetatable(object).__gc = fn
    return object
  end
  function in_finalizer(fn) finalizer(fn) collectgarbage() collectgarbage() end
  function in_coroutine(fn) coroutine.wrap(fn)() end
  function in_handler(fn) xpcall(error, function() fn() end) end
  function in_hook(fn)
    local done
    debug.sethook(function() if not done then done = true fn() end end, "c")
    type(1)
  end
]]

local function read(child, name)
  local p = profile.parse(t.read(child.cwd .. "/" .. (name or "profile")))
  return p.events[1] == "Instructions" and p:check() or p
end

-- Asserts which of `before` and `after` a profile has.
local function expect(p, wanted)
  local found = {}
  for _, name in ipairs { "before", "after" } do
    if p:calls(name, "leaf") > 0 then found[#found + 1] = name end
  end
  t.equal(table.concat(found, " "), wanted)
  return p
end

local function warnings(p)
  return table.concat(p.desc.Warning or {}, "\n")
end

local function comma_locale()
  t.need "localedef"
  local folder = t.run("pwd").stdout:gsub("\n", "") .. "/" .. t.folder "locales"
  local define = { "localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder .. "/comma" }
  if #t.list(folder) == 0 and t.run(define).status ~= 0 then t.lacks "the sources of locales" end
  return { LOCPATH = folder }
end

for _, mode in ipairs { "trace", "sample" } do
  local prelude = PRELUDE:format(mode)

  local function test(name, body)
    t.test(mode .. ": " .. name, function()
      if mode == "sample" then sample.need() end
      body()
    end)
  end

  local function run(source, env)
    local child = t.script(prelude .. source, { env = env, setup = "ulimit -t 60" })
    t.equal({ child.status, child.stderr }, { 0, "" })
    return child
  end

  -- Endings

  for name, source in pairs {
    ["an open recording"] = "start() before()",
    ["a paused recording"] = "start() before() callgrind.pause() after()",
    ["a suspended coroutine's recording"] =
      "in_coroutine(function() start() before() coroutine.yield() end)",
    ["accumulated recordings"] =
      "for _, fn in ipairs { os.time, before } do start { accumulate = true } fn() stop() end",
  } do
    test("lua_close writes " .. name .. ", and the next state records", function()
      local child = run(("assert(host.in_new_state(%q) == 'done')"):format(prelude .. source
        .. " return 'done'") .. [[ assert(io.open "profile") start { file = "next" } after()]])
      expect(read(child), "before")
      expect(read(child, "next"), "after")
    end)

    test("os.exit writes " .. name, function()
      expect(read(run(source .. " os.exit(0)")), "before")
    end)
  end

  for _, place in ipairs { "finalizer", "handler", "hook" } do
    test("os.exit in a " .. place, function()
      for _, closes in ipairs { "false", "true" } do
        local source = "start() before() in_%s(function() os.exit(0, %s) end) after()"
        expect(read(run(source:format(place, closes))), "before")
      end
    end)
  end

  test("a start by a finalizer at the close is refused or written", function()
    local child = t.script(prelude .. [[
      -- Lua 5.1 may unload support.host in the middle of this finalizer, so spin without it.
      function leaf() local began = os.clock() repeat until os.clock() - began > 0.04 end
      kept = finalizer(function()
        local ok, problem = pcall(start)
        before()
        io.write(ok and "started" or problem)
      end)]])
    t.equal(child.status, 0, child.stderr)
    if child.stdout ~= "started" then return t.contains(child.stdout, "callgrind cannot") end
    read(child)
  end)

  -- Lua 5.1 runs the module's finalizer inside another one that allocates enough.
  test("a measure that outlasts the module at the close is refused or finished", function()
    local child = t.script(prelude .. [[
      kept = finalizer(function()
        local ok, problem = pcall(callgrind.measure, function()
          for _ = 1, 1e5 do garbage = {} end
        end)
        io.write(ok and "finished" or problem)
      end)]])
    t.equal(child.status, 0, child.stderr)
    if child.stdout ~= "finished" then t.contains(child.stdout, "callgrind cannot") end
  end)

  -- Forks

  for _, options in ipairs { "{}", "{ overwrite = true }", "{ accumulate = true }" } do
    test("a child writes its own work to a file of its own, with " .. options, function()
      for _, ending in ipairs { "os.exit(0)", "return" } do
        local child = run(([[
          start(%s) before()
          local status = host.fork()
          if not status then after() %s end
          assert(status == 0 and not io.open "profile")
          stop()]]):format(options, ending))
        local names = t.list(child.cwd)
        t.matches(table.concat(names, " "), "^profile profile%.%d+$")
        expect(read(child), "before")
        expect(read(child, names[2]), "after")
      end
    end)

    for _, call in ipairs { "stop", "dump" } do
      test(("a child's %s spares its parent's file, with %s"):format(call, options), function()
        local child = t.script(prelude .. ([[
          local t = require "lib.harness"
          start(%s) before() callgrind.dump()
          local dumped, status = t.read "profile", host.fork()
          if not status then after() io.write((assert(callgrind.%s()))) os.exit(0) end
          t.equal({ status, t.read "profile" }, { 0, dumped })
          t.equal(stop(), "profile")]]):format(options, call))
        t.equal(child.status, 0, child.stderr)
        t.equal(t.list(child.cwd), { "profile", child.stdout })
        expect(read(child), "before")
        expect(read(child, child.stdout), "after")
      end)
    end
  end

  -- Odd places

  for _, place in ipairs { "coroutine", "finalizer", "handler", "hook" } do
    test("a start in a " .. place, function()
      local child = run(([[
        in_%s(function() io.write(select(2, pcall(start)) or "") end)
        if not callgrind.running() then start() end
        before() stop() after()]]):format(place))
      local refuses = t.luajit and mode == "trace" and place == "finalizer"
      t.matches(child.stdout, refuses and "inside a finalizer$" or "^$")
      t.equal(warnings(expect(read(child), "before")), "")
    end)

    test("a stop in a " .. place .. ", and a recording after it", function()
      local child = run(([[
        start() before() in_%s(stop) after()
        assert(not callgrind.running() and (not jit or jit.status()))
        start { file = "next" } after() stop()]]):format(place))
      expect(read(child), "before")
      expect(read(child, "next"), "after")
    end)
  end

  test("a stop by a hook that is older than the recording", function()
    local child = run [[
      local due
      local function hook() if due then due = false stop() end end
      debug.sethook(hook, "c")
      start() before() due = true after()
      assert(debug.gethook() == hook)]]
    t.equal(warnings(expect(read(child), "before")), "")
  end)

  test("a start and a stop in the handler of a stack overflow", function()
    local child = run [[
      local function dive() dive() end
      xpcall(dive, function()
        pcall(callgrind.start, { mode = mode, file = false })
        pcall(callgrind.stop)
      end)
      if callgrind.running() then stop() end
      start() before()
      xpcall(dive, function() pcall(callgrind.stop) end)
      if callgrind.running() then stop() end]]
    expect(read(child), "before")
  end)

  test("the module, required twice, has one recording", function()
    expect(read(run [[
      start() before()
      package.loaded.callgrind = nil
      callgrind = require "callgrind"
      collectgarbage()
      assert(not pcall(start))
      after() stop()]]), "before after")
  end)

  -- Other tools

  -- programs/hosts has the hooks that C code sets.
  for name, ending in pairs {
    stop = "stop() assert(debug.gethook() == hook)",
    dump = "callgrind.dump() os.rename('profile', 'kept') stop() os.rename('kept', 'profile')",
    ["the script's end"] = "",
    ["os.exit"] = "os.exit(0)",
  } do
    test("another tool's hook loses nothing, and brings no warning at " .. name, function()
      local p = read(run([[
        local function hook() end
        start() before() debug.sethook(hook, "r") after() ]] .. ending))
      t.equal(warnings(expect(p, "before after")), "")
    end)
  end

  test("a hook that is set in a coroutine loses nothing", function()
    local p = read(run [[
      start() before()
      in_coroutine(function() debug.sethook(function() end, "r") after() end)
      leaf() stop()]])
    t.equal(warnings(expect(p, "before after")), "")
  end)

  -- Spare surroundings

  test("a sandbox without debug, io, os, jit or package, whose globals are strict", function()
    expect(read(run [[
      local loaded, error = package.loaded, error
      for _, name in ipairs { "debug", "io", "os", "jit", "package", "require", "string" } do
        _G[name], loaded[name] = nil, nil
      end
      setmetatable(_G, { __index = function(_, name) error(name) end, __newindex = error })
      start() before() in_coroutine(after)
      local _, recorded = stop()
      assert(recorded:report():find "leaf")]]), "before after")
  end)

  test("stripped bytecode", function()
    local source = t.write("bare.lua", "function bare() before() end bare()")
    if t.luajit or t.version >= "5.3" then
      t.write("bare.out", string.dump(assert(loadfile(source)), true))
    else
      t.need("luac" .. t.version)
      t.equal(t.run { "luac" .. t.version, "-s", "-o", "bare.out", source }.status, 0)
    end
    local p = expect(read(run [[local chunk = loadfile "../bare.out" start() chunk()]]), "before")
    assert(p:calls("bare", "before") > 0, "no call from the stripped function")
    if mode == "trace" then t.equal(p:get("bare").lines.Instructions, { [0] = p:own "bare" }) end
  end)

  test("a decimal comma changes no output", function()
    local child = run([[
      local t = require "lib.harness"
      assert(os.setlocale "comma")
      assert(jit or ("%.1f"):format(1 / 2) == "0,5") -- LuaJIT prints numbers by itself.
      start { stacks = true, interval = mode == "sample" and 3 / 2 or nil }
      before() after()
      local _, recorded = stop()
      local function outputs()
        local all = {}
        for _, name in ipairs { "callgrind", "html", "speedscope", "pprof", "folded" } do
          all[name] = recorded:format(name)
        end
        for _, name in ipairs { "text", "json", "markdown" } do
          all[name] = recorded:report { format = name, threshold = 1 / 2 }
        end
        return all
      end
      local with_comma = outputs()
      t.equal(os.setlocale(), "comma")
      os.setlocale "C"
      for name, text in pairs(outputs()) do assert(text == with_comma[name], name) end]],
      comma_locale())
    local p = expect(read(child), "before after")
    t.equal(p.desc.Interval, mode == "sample" and { "1.5 ms" } or nil)
  end)
end
