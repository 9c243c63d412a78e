-- `lua-callgrind run` on this VM. The same script without the profiler says what must happen.
local t = require "lib.harness"
local profile = require "lib.profile"

local COMMAND = t.build_dir .. "/lua-callgrind"

local function command(...)
  return { "env", "-u", "LUA_CPATH", "LD_PRELOAD=" .. t.preload,
    COMMAND, "run", "--lua=" .. (t.native_vm or t.vm), ... }
end

local function folder_with(source)
  local cwd = t.folder()
  t.write(cwd .. "/s.lua", source)
  return cwd
end

local DIED = "the script ended in an error, so the rest of its work is missing"
local KILLED = "a signal ended the program, so any work that was to come is missing"

-- Runs a script both ways, and returns the profile and the result once they have agreed.
local function same_as_plain(source, options, ...)
  options = options or {}
  options.cwd = folder_with(source)
  local plain = t.run({ "env", "-u", "LUA_CPATH", t.vm, "s.lua", ... }, options)
  local result = t.run(command("-q", "-o", "out", "s.lua", ...), options)
  local function told(run)
    return { run.status, run.stdout:gsub("0x%x+", ""), (run.stderr:gsub("0x%x+", "")) }
  end
  t.equal(told(result), told(plain))
  local recorded = profile.read(options.cwd .. "/out")
  t.equal(recorded.desc.Warning, plain.stderr:find "stack traceback" and { DIED } or nil)
  return recorded, result
end

local WORK = "local function work() local n = 0 for i = 1, 100 do n = n + i end end work()\n"

t.test("arguments, stdin and the stack are the script's own", function()
  local _, result = same_as_plain([[
    for i = -2, #arg do print(i, arg[i]) end
    print(select("#", ...), ...)
    print(io.read "*a", debug.traceback(), package.loaded.callgrind)
  ]], { setup = "echo typed >input; exec <input" }, "-o", "", "a b", "--help", "]]'\"\n")
  t.contains(result.stdout, "typed")
end)

t.test("the profile is the script, as a count hook sees it, and nothing else", function()
  local count, chunk = 0, assert(loadfile(t.write("work.lua", WORK)))
  if jit then jit.off() end
  debug.sethook(function()
    if debug.getinfo(2, "S").source == "@work.lua" then count = count + 1 end
  end, "", 1)
  chunk()
  debug.sethook()
  for _, flag in ipairs { "-q", "--portable" } do
    t.equal(t.run(command(flag, "-o", "out", "work.lua")).status, 0)
    local recorded = profile.read "out"
    t.equal(recorded:names(), { "(main)", "(root)", "work" })
    t.equal(recorded.totals.Instructions, count, flag)
    t.equal(recorded:callers "(main)", { ["(root)"] = 1 })
    t.equal(recorded.header.cmd, "work.lua")
  end
  t.equal(profile.read("out").desc.Counting, { "portable" })
end)

t.test("the profile survives an error and os.exit", function()
  local endings = { ["error 'no'"] = 1, ["os.exit(7)"] = 7, ["os.exit(3, true)"] = 3 }
  for ending, status in pairs(endings) do
    local recorded, result = same_as_plain(WORK .. ending)
    t.equal({ result.status, recorded:callers "work" }, { status, { ["(main)"] = 1 } })
    t.equal(recorded:all "(native)", {}, "the interpreter's message handler")
  end
end)

t.test("LUA_INIT is honoured, and child processes see nothing of ours", function()
  local source = "print(x) io.stdout:flush() os.execute 'env | grep LUA_ | sort'"
  local init = t.run({ "pwd" }).stdout:gsub("\n", "/") .. t.write("init.lua", "x = 'file'")
  same_as_plain(source)
  t.matches(select(2, same_as_plain(source, { env = { LUA_INIT = "@" .. init } })).stdout, "^file")
  local env = { LUA_INIT = "x = 1", ["LUA_INIT_" .. t.version:gsub("%.", "_")] = "x = 2" }
  t.equal(same_as_plain(source, { env = env }):names "s.lua", { "(main)" })
end)

-- The shell's parent is the interpreter.
local function signal(name)
  return ("io.popen('kill -%s $PPID'):close()\n"):format(name)
end

t.test("an interrupt is the interpreter's error, and tracing goes on if it is caught", function()
  local spin = "local function spin()\n" .. signal "INT" .. "while true do os.time() end end\n"
  local cwd = folder_with(spin .. "print(pcall(spin))\n" .. WORK)
  t.matches(t.run(command("-o", "out", "s.lua"), { cwd = cwd }).stdout, "^false\t.*interrupted!\n$")
  local recorded = profile.read(cwd .. "/out")
  t.equal({ recorded.desc.Warning, recorded:callers "work" }, { nil, { ["(main)"] = 1 } })
end)

t.test("signals to the command reach the script, and the profile is kept", function()
  local script = WORK .. [[
    local function spin() io.open("ready", "w"):close() while true do end end
    if ... == "TERM" then coroutine.wrap(spin)() else spin() end
  ]]
  for name, status in pairs { INT = 1, TERM = 143, HUP = 129 } do
    local cwd = folder_with(script)
    local words = command("-o", "out", "s.lua", name)
    for i, word in ipairs(words) do words[i] = t.quote(word) end
    local line = ("(until [ -e ready ]; do sleep 0.02; done; kill -%s $$) & exec %s")
      :format(name, table.concat(words, " "))
    local result = t.run({ "sh", "-c", line }, { cwd = cwd })
    t.equal(result.status, status, name)
    local recorded = profile.read(cwd .. "/out")
    t.equal({ recorded.desc.Warning, recorded:callers "work" },
      { { name == "INT" and DIED or KILLED }, { ["(main)"] = 1 } }, name)
  end
end)

t.test("the program's own start and stop do nothing, with one notice", function()
  local cwd = folder_with([[
    local callgrind = require "callgrind"
    for _ = 1, 2 do callgrind.start "mine" print("wrote " .. assert(callgrind.stop())) end
  ]] .. WORK)
  local result = t.run(command("-o", "out", "s.lua"), { cwd = cwd })
  t.equal({ result.status, select(2, result.stderr:gsub("do nothing", "")) }, { 0, 1 })
  t.equal(t.list(cwd), { "out", "s.lua" })
  profile.read(cwd .. "/out"):get "work"
end)

t.test("the program's own stop and dump give a file and a profile that it can use", function()
  for _, mode in ipairs { "trace", "sample" } do
    local cwd = folder_with([[
      local callgrind = require "callgrind"
      for _, options in ipairs { {}, { events = { "Allocated" }, stacks = true },
        { mode = "sample", format = "samples" } } do
        callgrind.start(options)]] .. "\n" .. WORK .. [[
        for _, call in ipairs { callgrind.dump, callgrind.stop } do
          local path, profile = assert(call())
          assert(io.open(path)):close()
          assert(profile:report() and profile:functions() and profile:format "html")
          io.write(path, " ", tostring(profile:total((options.events or {})[1]) > 0), "\n")
          assert(not (options.stacks or options.mode) or profile:format "folded")
        end
        assert(callgrind.last():total())
      end]])
    local result = t.run(command("-q", "--mode", mode, "s.lua"), { cwd = cwd })
    t.equal(result.status, 0, result.stderr)
    t.equal(t.list(cwd), { "callgrind.out.000001", "s.lua" })
    -- Only the same kind of recording has numbers to give.
    local first = "callgrind.out.000001 " .. tostring(mode == "trace") .. "\n"
    t.contains(result.stdout, first:rep(2) .. ("callgrind.out.000001 false\n"):rep(2))
  end
end)

t.test("a C module that is loaded later sets and restores its hook, and nothing is lost", function()
  local cwd = folder_with [[
    local function work() for _ = 1, 100 do end end
    if jit then jit.off() end
    print(require("support.host").count_instructions(work))
    work()]]
  local plain = t.run({ "env", "LD_PRELOAD=" .. t.preload, t.vm, "s.lua" }, { cwd = cwd })
  for _, mode in ipairs { "sample", "trace" } do
    local result = t.run({ "env", "LD_PRELOAD=" .. t.preload, COMMAND, "run", "--lua=" .. t.vm,
      "--mode", mode, "-o", "out", "s.lua" }, { cwd = cwd })
    t.equal({ result.status, result.stdout }, { 0, plain.stdout })
    t.equal(t.read(cwd .. "/out"):match "Warning: [^\n]*hook", nil)
  end
  local recorded = profile.read(cwd .. "/out")
  t.equal(recorded:own "work", 2 * tonumber(plain.stdout))
end)

t.test("without -o files are numbered, and no temporary file stays", function()
  local cwd = folder_with(WORK)
  t.run(command "s.lua", { cwd = cwd })
  local result = t.run(command "s.lua", { cwd = cwd, env = { TMPDIR = "." } })
  t.equal(t.list(cwd), { "callgrind.out.000001", "callgrind.out.000002", "s.lua" })
  t.equal(result.stdout, "")
  t.matches(result.stderr, "work.*\nNext: lua%-callgrind report callgrind.out.000002\n$")
end)

t.test("any name is a name, and a shell reads it back from the next command", function()
  for _, name in ipairs { "a b", "it's ]] \"%n$(x)", "two\nlines\27" } do
    local cwd = folder_with(WORK)
    local stderr = t.run(command("-o", name, "s.lua"), { cwd = cwd }).stderr
    profile.read(cwd .. "/" .. name)
    t.equal(stderr:find "\27", nil)
    t.equal(t.run { "bash", "-c", "printf %s " .. stderr:match "report ([^\n]*)\n$" }.stdout, name)
  end
end)

t.test("what cannot work is refused, and the script does not run", function()
  local cwd = folder_with "print 'ran'"
  for cause, words in pairs {
    ["cannot write 'no/out'"] = command("-o", "no/out", "s.lua"),
    ["the script itself"] = command("-o", "./s.lua", "s.lua"),
    ["cannot start './no-lua'"] = command("--lua=./no-lua", "s.lua"),
    ["honours LUA_INIT"] = command(t.windows and "--lua=rundll32" or "--lua=true", "s.lua"),
  } do
    local result = t.run(words, { cwd = cwd })
    t.equal({ result.status, result.stdout }, { 2, "" }, cause)
    t.contains(result.stderr, cause)
  end
end)

t.test("an installed command finds its module, or else takes the Lua's", function()
  local cwd, lib = folder_with(WORK), "/lib/lua/" .. t.version
  t.run { "cp", COMMAND, t.folder(cwd .. "/bin") }
  local words = { "env", "LD_PRELOAD=" .. t.preload,
    "bin/lua-callgrind", "run", "--lua=" .. t.vm, "s.lua" }
  t.equal(t.run(words, { cwd = cwd }).status, 0, "on the cpath")
  t.run { "cp", t.module_dir() .. "/callgrind.so", t.folder(cwd .. lib) }
  t.equal(t.run(words, { cwd = cwd, env = { LUA_CPATH = "" } }).status, 0, "beside it")
end)

t.test("the program's own pause, resume and dump do nothing", function()
  local cwd = folder_with("local callgrind = require 'callgrind' callgrind.pause()\n"
    .. WORK .. "callgrind.resume() print((callgrind.dump()))")
  t.equal(t.run(command("-o", "out", "s.lua"), { cwd = cwd }).stdout, "out\n")
  profile.read(cwd .. "/out"):get "work"
end)

t.test("--events and --stacks are the options of start", function()
  local cwd = folder_with(WORK .. "local text = ('x'):rep(50000)")
  t.run(command("--events=allocated,NativeTime", "--stacks", "-o", "out", "s.lua"), { cwd = cwd })
  local recorded = profile.read(cwd .. "/out")
  t.equal(recorded.events, { "Instructions", "Allocated", "NativeTime" })
  assert(recorded:own("string.rep", "Allocated") > 50000)
  t.contains(t.run { COMMAND, "convert", "--to=folded", "-o", "-", cwd .. "/out" }.stdout,
    "(main) (s.lua);work " .. recorded:own "work" .. "\n")
end)

t.test("folded output, by flag or by ending, leads on to a flame graph", function()
  for name, flag in pairs { out = "--format=folded", ["out.folded"] = "--portable" } do
    local cwd = folder_with(WORK)
    local stderr = t.run(command(flag, "-o", name, "s.lua"), { cwd = cwd }).stderr
    t.matches(t.read(cwd .. "/" .. name), "^(%(main%) %(s.lua%)) %d+\n%1;work %d+\n$")
    t.contains(stderr, "\nNext: flamegraph.pl " .. name .. " >flame.svg\n")
  end
end)

t.test("an unknown event or format is bad usage, and the script does not run", function()
  for _, flag in ipairs { "--events=Allocated,bogus", "--format=bogus" } do
    local result = t.run(command(flag, "s.lua"), { cwd = folder_with "print 'ran'" })
    t.equal({ result.status, result.stdout }, { 2, "" }, flag)
    t.contains(result.stderr, "bogus")
  end
end)

t.test_by_chance("the program's measure works, and is left out of the run", function()
  for _, mode in ipairs { "trace", "sample" } do
    local cwd = folder_with [[
      local function measured() for _ = 1, 100 do end end
      function after() local done = os.clock() + 0.05 while os.clock() < done do end end
      print(require("callgrind").measure(measured):total()) after()]]
    local plain = t.run({ "env", "LD_PRELOAD=" .. t.preload, t.vm, "s.lua" }, { cwd = cwd })
    local result = t.run(command("-q", "-o", "out", "--mode", mode, "s.lua"), { cwd = cwd })
    t.equal({ result.status, result.stdout, result.stderr }, { 0, plain.stdout, "" })
    local recorded = profile.read(cwd .. "/out")
    t.equal(#recorded:all "measured", 0)
    if mode == "sample" then t.by_chance(#recorded:all "after" > 0, "no sample in after") end
    t.equal(#recorded:all "after", 1)
  end
end)
