-- Which file a chunk is, and which version of that file a function ran as.
local callgrind = require "callgrind"
local profiles = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local UPDATE = "function M.update() local s = 0 for i = 1, 10 do s = s + i end return s end\n"
local SPAWN = "function M.spawn() local s = 0 for i = 1, 5000 do s = s + i end return s end\n"

local function write_game(path, functions)
  return t.write(path, "local M = {}\n" .. functions .. "return M\n")
end

-- By label, how often each function of a file was called.
local function calls_in(profile, file)
  local calls = {}
  for _, edge in ipairs(profile.edges) do
    local fn = edge.callee
    if fn.file == file then calls[fn.name] = (calls[fn.name] or 0) + edge.calls end
  end
  return calls
end

local function annotate(...)
  return t.succeed { t.build_dir .. "/lua-callgrind", "annotate", "trace.out", ... }
end

t.test("a reloaded function does not take the name of the one that stood on its line", function()
  local old = dofile(write_game("reloaded.lua", UPDATE))
  trace.call(old.update)
  local new = dofile(write_game("reloaded.lua", SPAWN .. UPDATE))
  local profile = trace.call(function() old.update() new.spawn() new.spawn() new.update() end)
  t.equal(calls_in(profile, "reloaded.lua"),
    { ["M.update (line 2)"] = 1, ["M.spawn"] = 2, ["M.update (line 3)"] = 1 })
end)

t.test("nor within one recording, where only the latest version is beside the file", function()
  local profile = trace.call(function()
    dofile(write_game("within.lua", UPDATE)).update()
    dofile(write_game("within.lua", SPAWN)).spawn()
  end)
  local calls = calls_in(profile, "within.lua")
  t.equal({ calls["M.update"], calls["M.spawn"] }, { 1, 1 })
  local shown, rest = annotate "within.lua":match "^(.*)Warning: these lines are of other(.*)$"
  t.equal(tonumber((shown:match "([%d,]+) +[%d.]+%% +2 +function M.spawn":gsub(",", ""))),
    profile:own "M.spawn" + 2) -- The main chunk makes the closure there, and stores it.
  t.equal(rest:find "function", nil)
end)

t.test("a file that was edited after it was loaded neither names nor shows the old code", function()
  local old = dofile(write_game("stale.lua", UPDATE))
  write_game("stale.lua", SPAWN .. UPDATE)
  t.equal(calls_in(trace.call(old.update), "stale.lua"), { ["(anonymous)"] = 1 })
  local listing = annotate "stale.lua"
  t.contains(listing, "has changed since this code ran")
  t.equal(listing:find "function", nil)
end)

t.test("a reload that only renames a function makes it another", function()
  local profile = trace.call(function()
    dofile(write_game("renamed.lua", UPDATE)).update()
    local new = dofile(write_game("renamed.lua", (UPDATE:gsub("update", "settle"))))
    new.settle() new.settle()
  end)
  local calls = calls_in(profile, "renamed.lua")
  t.equal({ calls["M.update"], calls["M.settle"] }, { 1, 2 })
end)

t.test("bytecode takes no name from a source that was edited before the process began", function()
  local cwd = t.folder()
  local source = "local M = {}\n" .. UPDATE .. "return M\n"
  t.write(cwd .. "/old.luac", string.dump(trace.load(source, "@old.lua")))
  write_game(cwd .. "/old.lua", SPAWN .. UPDATE)
  t.succeed { "sleep", "0.1" }
  t.script([[
    local callgrind, old = require "callgrind", assert(loadfile "old.luac")()
    callgrind.start "out" old.update() callgrind.stop()]], { cwd = cwd })
  t.equal(calls_in(profiles.read(cwd .. "/out"), "old.lua"), { ["(anonymous)"] = 1 })
end)

t.test("no constant makes a file seem edited", function()
  local constants = { '"="', "{ 1, 2.5, 'x', a = true, [-3] = 'y', [0.5] = false }" }
  constants[3] = t.version ~= "5.2" and '"@constant3.lua"' or nil
  for index, constant in ipairs(constants) do
    local path = write_game("constant" .. index .. ".lua", "function M.get() return " .. constant
      .. " end\n")
    t.equal(calls_in(trace.call(dofile(path).get), path), { ["M.get"] = 1 })
  end
end)

t.test("every kind of function is found in its file", function()
  local lines = { "#!/usr/bin/env lua", "local all, up = {}, 1" }
  for size = 0, 200, 7 do
    lines[#lines + 1] = ("function all.f%d(%s)\r\n%s return %s end"):format(size,
      size % 2 == 0 and "..." or "a, b", ("up = up + 1.5 all[1] = 'abcd' "):rep(size),
      size % 3 == 0 and "function() return { x = 1, y = 2 } end" or "'" .. ("s"):rep(size) .. "'")
  end
  local all = dofile(t.write("kinds.lua", table.concat(lines, "\n") .. "\nreturn all"))
  local names = trace.call(function()
    for size = 0, 200, 7 do all["f" .. size]() end
  end):names "kinds.lua"
  t.equal({ #names, table.concat(names):find "anonymous" }, { 29 })
end)

t.test("the spellings of a path are one file", function()
  t.folder "lib"
  t.folder "spec"
  local source = "local function total() end\ntotal()"
  local absolute = profiles.parse(callgrind.measure(os.time):format "callgrind").desc.Root[1]
    .. "/" .. t.write("lib/sum.lua", source)
  local profile = trace.call(function()
    for _, path in ipairs { absolute, "./lib/sum.lua", "lib//sum.lua", "spec/../lib/sum.lua" } do
      dofile(path)
    end
    for _, name in ipairs { "lib/sum.lua", "=lib/sum.lua" } do trace.load(source, name)() end
  end)
  t.equal(calls_in(profile, "lib/sum.lua"), { ["(main)"] = 6, total = 6 })
end)

t.test("source that reads like a path is still a string", function()
  t.write("a.lua", "")
  t.equal(trace.call(trace.load "return _G.lua"):names '[string "return _G.lua"]', { "(main)" })
end)

t.test("one name in two folders is two files", function()
  if t.windows then t.skip "needs chdir" end
  local cwd = t.folder()
  for _, name in ipairs { "first", "second" } do
    t.write(t.folder(cwd .. "/" .. name) .. "/init.lua",
      ("local function %s() %s end return %s"):format(name, ("os.time() "):rep(#name), name))
  end
  t.equal(t.script([[
    local callgrind, host = require "callgrind", require "support.host"
    callgrind.start "out"
    host.chdir "first"
    local first = dofile "init.lua"
    host.chdir "../second"
    dofile "init.lua"()
    first()
    callgrind.stop()]], { cwd = cwd }).stderr, "")
  local profile = profiles.read(cwd .. "/out")
  t.equal({ profile:get("first").file, profile:get("second").file },
    { "first/init.lua", "second/init.lua" })
end)

t.test("the sampler names what it finds when the program ends in os.exit", function()
  sample.need()
  local cwd = t.folder()
  t.write(cwd .. "/late.lua", "local M = {} function M.run(spin) spin(0.05) end return M")
  t.script([[
    local callgrind, late = require "callgrind", require "late"
    callgrind.start { mode = "sample", file = "out.folded" }
    late.run(require("lib.sample").spin)
    os.exit(0)]], { cwd = cwd })
  t.contains(t.read(cwd .. "/out.folded"), ";late.run;")
end)

t.test("a script that ends in an error says so in its profile, and no other does", function()
  for ending, has_died in pairs {
    ["error 'no'"] = true, ["coroutine.wrap(error)()"] = true, ["pcall(error)"] = false,
    ["load(function() error 'no' end)"] = false, ["callgrind.stop() error 'no'"] = false,
    ["load(function() return {} end)"] = false, ["load(true)"] = true,
  } do
    local script = "local callgrind = require 'callgrind' callgrind.start 'out' " .. ending
    local warnings = profiles.read(t.script(script).cwd .. "/out").desc.Warning
    t.equal(warnings and warnings[1]:match "ended in an error" ~= nil or false, has_died, ending)
  end
  local cwd = t.script [[
    local callgrind = require "callgrind"
    coroutine.wrap(function() callgrind.start "out" end)() error "no"]].cwd
  t.contains(profiles.read(cwd .. "/out").desc.Warning[1], "ended in an error")
end)

t.test("what is known of collected chunks is freed, and live ones keep their names", function()
  if not pcall(t.read, "/proc/self/status") then t.skip "needs /proc" end
  local child = t.script([[
    local callgrind = require "callgrind"
    local function kept() end
    local function request(id)
      (loadstring or load)("return function() return " .. id .. " end")()()
    end
    local function serve(first, last)
      for id = first, last do
        callgrind.measure(request, id)
        if id % 100 == 0 then collectgarbage() end
      end
      local status = assert(io.open "/proc/self/status")
      return status:read "*a":match "VmRSS:%s*(%d+)", status:close()
    end
    callgrind.measure(kept)
    local before = serve(1, 2000)
    print(serve(2001, 8000) - before, callgrind.measure(kept):functions()[1].name)]],
    { env = { ASAN_OPTIONS = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0" } })
  local growth, name = child.stdout:match "(%S+)\t(%S+)"
  t.equal({ name, child.stderr }, { "kept", "" })
  assert(tonumber(growth) < 2048, "the process grew by " .. growth .. " KiB")
end)

if t.version == "5.4" then
  t.test("a handler that coroutine.close runs is not cut short", function()
    local body = trace.define [[
      return function()
        local closed = 0
        local co = coroutine.create(function()
          local _ <close> = setmetatable({}, { __close = function() closed = closed + 1 end })
          coroutine.yield()
        end)
        coroutine.resume(co)
        assert(coroutine.close(co) and closed == 1)
      end]]
    trace.call(body)
    trace.call(body, { portable = true })
  end)
end
