-- The archives in build/release, unpacked elsewhere and used as their notes say.
local t = require "lib.harness"
local love = require "programs.lib.love"
local read = require("lib.profile").read

local NAME = "lua-callgrind-"
  .. t.read(t.source_dir .. "/src/base/version.h"):match 'LCG_VERSION "(.-)"'
local RELEASE, FOREIGN = t.source_dir .. "/build/release", t.source_dir .. "/build/foreign"
local APP = "function leaf() end for _ = 1, 7 do leaf() end"

local function new_folder()
  return t.succeed("pwd -P", { cwd = t.folder() }):match "[^\n]*"
end

local function shell(lines, cwd, env)
  local result = t.run({ "bash", "-ec", lines },
    { cwd = cwd, env = env, setup = "unset LUA_PATH LUA_CPATH" })
  t.equal(result.status, 0, lines .. "\n" .. result.stdout .. result.stderr)
  return result.stdout
end

-- Returns the archive's folder, and a function that gives the indented lines of its note which
-- hold any of the keys.
local function unpack(system)
  local folder, archive = new_folder(), t.quote(RELEASE .. "/" .. NAME .. "-" .. system)
  shell(system:find "windows" and "unzip -q " .. archive .. ".zip"
    or "tar xf " .. archive .. ".tar.gz", folder)
  folder = folder .. "/" .. NAME .. "-" .. system
  return folder, function(...)
    local lines = ""
    for _, key in ipairs { ... } do
      local note = t.read(folder .. "/START-HERE.txt")
      lines = lines .. assert(note:match("\n    ([^\n]-" .. key:gsub("%p", "%%%0") .. "[^\r\n]*)"),
        key)
        .. "\n"
    end
    return lines
  end
end

local function project()
  local folder = new_folder()
  t.write(folder .. "/main.lua", APP)
  return folder
end

local function has_the_calls(path)
  t.equal(read(path):calls("(main)", "leaf"), 7)
end

local linux, note = unpack "linux-x86_64"
local ENTER = "cd " .. t.quote(linux) .. "\n" .. note "export" .. "cd - >/dev/null\n"

t.test("the checksums cover every file", function()
  t.equal(#t.lines(shell("sha256sum -c SHA256SUMS", RELEASE)), #t.list(RELEASE) - 1)
end)

for _, system in ipairs { "linux-x86_64", "linux-arm64" } do
  t.test(system .. " needs only glibc 2.17", function()
    local needs = shell("readelf -dV bin/* lib/*/*.so lib/lua/*/*", (unpack(system)))
    t.contains(needs, "Name: GLIBC_2.17")
    for minor in needs:gmatch "Name: GLIBC_2%.(%d+)" do assert(tonumber(minor) <= 17, minor) end
    local GLIBC = { libc = true, libpthread = true, libdl = true, librt = true, libm = true }
    for library in needs:gmatch "Shared library: %[(.-)%.so" do
      assert(GLIBC[library] or library:find "^ld%-linux", library)
    end
  end)
end

t.test("Linux: a script, by the note and on every VM", function()
  local folder = project()
  t.matches(shell(ENTER .. note("run", "report"), folder), " 7 [^\n]* leaf ")
  for _, vm in ipairs { FOREIGN .. "/lua5.5", FOREIGN .. "/luajit-newest", table.unpack(t.vms) } do
    t.write(folder .. "/busy.lua", "repeat Kept = { Kept } until os.clock() > 0.1")
    shell(ENTER .. ("lua-callgrind run --lua=%s -o out main.lua"):format(t.quote(vm)), folder)
    has_the_calls(folder .. "/out")
    for mode, event in pairs { sample = "Samples", memory = "Live" } do
      shell(ENTER .. ("lua-callgrind exec --mode=%s -o out -- %s busy.lua"):format(mode,
        t.quote(vm)),
        folder)
      assert(read(folder .. "/out").totals[event] > 10, vm .. " " .. mode)
    end
  end
end)

for way, keys in pairs { ["under exec"] = {},
  ["with one line"] = { 'callgrind.so" .', "attach" } } do
  t.test("Linux: a LÖVE game, by the note, " .. way, function()
    local game = new_folder()
    t.write(game .. "/main.lua", (keys[2] and note(keys[2]) or "") .. [[
      local frame = 0
      function love.update()
        frame = frame + 1
        local ends = os.clock() + 0.005
        repeat until os.clock() > ends
        if frame == 1 or frame == 30 then love.event.push("keypressed", "f9", "f9", false) end
        if frame == 35 then love.event.quit() end
      end]])
    local lines = ENTER .. (keys[1] and note(keys[1]) .. "love ." or note "exec")
    local result = love.run("--", { cwd = game, before = { "bash", "-ec", lines } })
    t.equal(result.status, 0, result.stderr)
    t.contains(t.read(result.stdout:match "/[^\n]*%.html"), "repeat until os.clock() > ends")
  end)
end

t.test("Linux: Neovim, by the note", function()
  local home = project()
  shell(ENTER .. note("mkdir", 'so" ~/.config') .. [[
    echo 'require("callgrind").neovim.setup()' >~/.config/nvim/init.lua
    timeout 60 nvim --headless -n -i NONE -c 'Callgrind start out' -c 'luafile main.lua' \
      -c 'Callgrind stop' -c 'qall!']], home, { HOME = home, XDG_CONFIG_HOME = home .. "/.config" })
  has_the_calls(home .. "/out")
end)

t.test("arm64, under qemu: the command, and the module in each mode", function()
  local arm64, folder, root = unpack "linux-arm64", project(), FOREIGN .. "/arm64"
  t.write(folder .. "/all.lua", [[
    local callgrind = require "callgrind"
    callgrind.start { file = "out", overwrite = true } dofile "main.lua" callgrind.stop()
    for _, mode in ipairs { "sample", "memory" } do
      assert(callgrind.measure({ mode = mode }, function()
        local ends = os.clock() + 0.2
        repeat Kept = { Kept } until os.clock() > ends
      end):total() > 10, mode)
    end
    assert(callgrind.heap { file = false })]])
  for vm, version in pairs { luajit = "5.1", ["lua5.4"] = "5.4" } do
    t.matches(shell([[
      LUA_CPATH="$LCG/lib/lua/$VERSION/?.so" qemu-aarch64 -L "$ROOT" "$ROOT/usr/bin/$VM" all.lua
      gzip <out | qemu-aarch64 -L "$ROOT" "$LCG/bin/lua-callgrind" report -]], folder,
      { ROOT = root, LCG = arm64, VM = vm, VERSION = version }), " 7 [^\n]* leaf ")
  end
end)

t.test("Windows, under Wine: a script, by the note", function()
  local windows, lines = unpack "windows-x64"
  local folder, build = project(), t.source_dir .. "/build/windows"
  t.write(windows .. "/try.bat",
    (("@echo off\n" .. lines "set PATH" .. "cd Z:" .. folder:gsub("/", "\\")
    .. "\n" .. lines("run", "report")):gsub("\n", "\r\n")))
  t.matches(shell("wine cmd /c try.bat; wineserver --wait", windows, {
    WINEPREFIX = build .. "/wine", WINEPATH = build .. "/luajit/src", WINEDEBUG = "-all",
    WINEDLLOVERRIDES = "mscoree,mshtml,winedbg.exe=",
  }), " 7 [^\n]* leaf ")
  has_the_calls(folder .. "/script.out")
end)

for system, processor in pairs { ["macos-x86_64"] = 0x01000007, ["macos-arm64"] = 0x0100000c } do
  t.test(system .. " has Mach-O files for its processor, and says that they were never run",
    function()
    local folder = unpack(system)
    for _, path in ipairs { "/bin/lua-callgrind", "/lib/lua/5.1/callgrind.so" } do
      t.equal({ string.unpack("<I4I4", t.read(folder .. path)) }, { 0xfeedfacf, processor, 9 })
    end
    t.contains(t.read(folder .. "/START-HERE.txt"), "NEVER BEEN RUN")
  end)
end

t.test("the rockspec builds the source archive", function()
  local folder = project()
  t.write(folder .. "/" .. NAME .. "-1.rockspec",
    (t.read(RELEASE .. "/" .. NAME .. "-1.rockspec"):gsub('url = "[^"]*/', 'url = "')))
  shell(("cp %s .\n"):format(t.quote(RELEASE .. "/" .. NAME .. ".tar.gz")) .. [[
    MAKEFLAGS=-j2 luarocks --lua-version=5.4 --tree=tree build ./*.rockspec CFLAGS=-O0
    tree/bin/lua-callgrind exec -o out -- lua5.4 main.lua]], folder)
  has_the_calls(folder .. "/out")
end)
