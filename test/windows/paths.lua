-- What is Windows's own: paths, encodings, line ends, the console and the wall clock.
-- Whether a file has the right name is judged from outside Wine, by ls.
local callgrind = require "callgrind"
local profile = require "lib.profile"
local t = require "lib.harness"

local COMMAND = t.build_dir .. "/lua-callgrind"
local BUILD = os.getenv "LCG_TEST_WINDOWS"
local LUAJIT = t.native_vm
local HERE = "Z:" .. t.run "pwd -P".stdout:gsub("\n", "")
local FOREIGN = "Zoë 日本" -- not in Wine's ANSI code page, which is 1252

local function cat(path)
  local result = t.run { "cat", path }
  t.equal(result.status, 0, result.stderr)
  return result.raw
end

local function put(path, text)
  t.equal(t.run { "mv", t.write("draft", text), path }.status, 0)
end

local function leaf() end

local function record(options)
  callgrind.start(options)
  leaf()
  return assert(callgrind.stop())
end

t.test("both files need only system DLLs, and the module lua51.dll", function()
  for file, expected in pairs {
    ["callgrind.dll"] = { "advapi32.dll", "kernel32.dll", "lua51.dll", "msvcrt.dll" },
    ["lua-callgrind.exe"] = { "advapi32.dll", "kernel32.dll", "msvcrt.dll", "shell32.dll" },
  } do
    local needs, dump = {}, t.run { "x86_64-w64-mingw32-objdump", "-p", BUILD .. "/dist/" .. file }
    for name in dump.stdout:gmatch "DLL Name: (%S+)" do needs[#needs + 1] = name:lower() end
    table.sort(needs)
    t.equal(needs, expected, file)
  end
end)

t.test("stepping passes its self-check, and a profile has no CR", function()
  local path = record "plain"
  t.equal(profile.read(path).desc.Counting, { "stepping" })
  t.equal(profile.read(path).desc.Root, { HERE })
  t.equal(t.read(path):find "\r", nil)
end)

t.test("a path may have a drive letter, backslashes and UTF-8, and be long", function()
  for _, folder in ipairs { "ascii", FOREIGN, ("long"):rep(50) .. "/" .. ("path"):rep(50) } do
    local prefix = (HERE .. "/" .. t.folder(folder) .. "/"):gsub("/", "\\")
    t.equal(record(prefix .. "ü.%n"), prefix .. "ü.000001")
    t.equal(record(prefix .. "ü.%n"), prefix .. "ü.000002")
    record { file = prefix .. "ü.000001", overwrite = true }
    t.equal(t.list(folder), { "ü.000001", "ü.000002" })
    profile.parse(cat(folder .. "/ü.000001")):get "leaf"
  end
end)

t.test("a name in the ANSI code page works as in io.open, also in a folder beyond it", function()
  local cwd = t.folder(FOREIGN .. "2")
  put(cwd .. "/é.lua", "local function from_source() end\nreturn (select(1, from_source))")
  put(cwd .. "/s.lua", [[
    local callgrind, fn = require "callgrind", dofile "\233.lua"
    callgrind.start "caf\233"
    pcall(fn)
    assert(io.open((assert(callgrind.stop()))))]])
  local child = t.run({ t.vm, "s.lua" }, { cwd = cwd })
  t.equal({ child.status, child.stderr }, { 0, "" })
  local recorded = profile.parse(cat(cwd .. "/café"))
  t.equal(recorded.desc.Root, { HERE .. "/" .. cwd })
  recorded:get "from_source"
  t.contains(t.run { COMMAND, "annotate", cwd .. "/café" }.stdout, "local function from_source")
end)

t.test("a path that cannot be written is an error at the start", function()
  t.run { "chmod", "a-w", t.write("locked", "") }
  for path, cause in pairs {
    ["Q:\\out"] = "No such file or directory",
    ["missing\\out"] = "No such file or directory",
    ["a<b"] = "Invalid argument",
    ["C:\\windows"] = "Is a directory",
    [("n"):rep(300)] = "File name too long",
    locked = "Permission denied",
  } do
    t.contains(t.raises(callgrind.start, { file = path, overwrite = true }), path .. "': " .. cause)
  end
  t.contains(t.raises(callgrind.start, "NUL"), "it is a device")
  t.equal(record { file = "NUL", overwrite = true }, "NUL")
end)

t.test("samples count waiting, and the header and the report say so", function()
  local function waits() require("support").sleep(5e7) end
  callgrind.start { mode = "sample", file = "waited" }
  waits()
  callgrind.stop()
  local recorded = profile.read "waited"
  assert(recorded.totals.Samples >= 24, "50 ms at 2 ms")
  t.contains(recorded.desc.Clock[1], "wall time")
  t.contains(t.read "waited", "Samples of wall time")
  t.contains(t.run { COMMAND, "report", "waited" }.stdout, "Clock: wall time")
end)

t.test("run, report, diff, merge and convert work with such names", function()
  local cwd = t.folder(FOREIGN .. "3")
  local options = { cwd = cwd, env = { LUA_CPATH = "", TMP = HERE .. "/" .. cwd } }
  local function command(status, ...)
    local result = t.run({ COMMAND, ... }, options)
    t.equal(result.status, status, result.stderr)
    return result
  end
  put(cwd .. "/s.lua", "local function work() end\r\nfor _ = 1, ... do work() end\r\n")
  local first = (HERE .. "/" .. cwd .. "/前 1.out"):gsub("/", "\\")
  t.contains(command(0, "run", "--lua=" .. LUAJIT, "--stacks", "-o", first, "s.lua", "10").stderr,
    'Next: lua-callgrind report "' .. first .. '"')
  command(0, "run", "--lua=" .. LUAJIT, "--stacks", "-o", "後.out", "s.lua", "30")
  t.equal(t.list(cwd), { "s.lua", "前 1.out", "後.out" })
  t.equal(profile.parse(cat(cwd .. "/前 1.out")):calls("(main)", "work"), 10)

  t.contains(command(0, "report", first).stdout, "work")
  command(0, "diff", first, first, "--fail-above=2")
  t.contains(command(1, "diff", first, "後.out", "--fail-above=2").stdout, "work")
  command(0, "merge", "-o", "和", "*.out")
  t.equal(profile.parse(cat(cwd .. "/和")):calls("(main)", "work"), 40)
  command(0, "convert", "-o", "图.folded", first)
  t.contains(cat(cwd .. "/图.folded"), ";work 10\n")
  t.equal(command(0, "convert", "--to=folded", "-o", "-", first).raw, cat(cwd .. "/图.folded"))
  local piped = t.run(("gzip <後.out | %s report -"):format(t.quote(COMMAND)), options)
  t.equal(piped.stdout, command(0, "report", "後.out").stdout)
  t.contains(command(2, "report", "无").stderr, "cannot read '无': No such file")
end)

t.test("UTF-16 of either order is read, and a broken pair is refused", function()
  local function convert(path) return t.run { COMMAND, "convert", "-o", "-", path } end
  local clean = convert(t.write("clean", ("main;é日😀 1\n"):rep(20000))).stdout
  t.contains(clean, "é日😀")
  for order, mark in pairs { LE = "\255\254", BE = "\254\255" } do
    local wide = t.run { "iconv", "-f", "UTF-8", "-t", "UTF-16" .. order, "clean" }.raw
    t.equal(convert(t.write("wide", mark .. wide)).stdout, clean, order)
  end
  t.contains(convert(t.write("bad", "\255\254\0\216a\0")).stderr, "not valid UTF-16")
end)

t.test("run finds the module beside it, in a folder beyond the ANSI code page", function()
  local folder = t.folder(FOREIGN .. "4")
  t.run { "cp", BUILD .. "/dist/callgrind.dll", BUILD .. "/dist/lua-callgrind.exe", folder }
  t.write("s.lua", "print(table.concat(arg, '|')) io.stdout:flush() os.execute 'set LUA_'")
  local words = { [[a\]], [[\"b\\"]], "", "c d", "*" }
  local result = t.run({ "env", "-u", "LUA_CPATH", "wine", folder .. "/lua-callgrind.exe", "run",
    "-q", "--lua=" .. LUAJIT, "-o", "out", "s.lua", unpack(words) }, { env = { LUA_INIT = "x=1" } })
  t.equal(result.status, 0, result.stderr)
  t.equal((result.stdout:gsub("LUA_PATH=.-\n", "")), table.concat(words, "|") .. "\nLUA_INIT=x=1\n")
  profile.read "out":get "(main)"
end)

t.test("what cannot work here is refused with the reason", function()
  t.contains(select(2, pcall(callgrind.start, { every = 1 })), "does not have on Windows")
  t.contains(select(2, pcall(callgrind.start, { mode = "memory" })), "cannot be followed")
  t.contains(t.run { COMMAND, "exec", "--", "cmd" }.stderr, "only on Linux")
  t.contains(t.run { COMMAND, "control", "1", "status" }.stderr, "only on Linux")
end)

t.test("%p is the process id that Windows gives", function()
  local ffi = require "ffi"
  ffi.cdef "unsigned long GetCurrentProcessId(void);"
  t.equal(record "p%p", "p" .. ffi.C.GetCurrentProcessId())
end)

-- Wine turns SIGINT into Ctrl+C. As from a console, it goes to the whole group, which is a new one.
t.test("Ctrl+C under run is the interpreter's error, and the profile is kept", function()
  local cwd = t.folder()
  t.write(cwd .. "/s.lua", [[
    function spin() io.open("ready", "w"):close() while os.clock() < 60 do end end spin()]])
  local line = '(until [ -e ready ]; do sleep 0.02; done; kill -INT 0) & exec "$@"'
  local result = t.run({ "setsid", "-w", "sh", "-c", line, "sh",
    COMMAND, "run", "--lua=" .. LUAJIT, "-o", "out", "s.lua" }, { cwd = cwd })
  t.equal(result.status, 1, result.stderr)
  t.contains(result.stderr, "interrupted!")
  t.equal(profile.read(cwd .. "/out"):callers "spin", { ["(main)"] = 1 })
end)
