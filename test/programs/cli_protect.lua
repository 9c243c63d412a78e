-- No command destroys what the user has, and none leaves a draft behind.
local t = require "lib.harness"
local profile = require "lib.profile"
local reports = require "programs.lib.reports"

local COMMAND = "env LD_PRELOAD=" .. t.quote(t.preload) .. " " .. t.quote(reports.program) .. " "
local RUN = "run -q --lua=" .. t.quote(t.vm) .. " "
local WRITERS = { RUN .. "-o %s main.lua", "merge -o %s a.out b.out", "diff -o %s a.out b.out",
  "convert -o %s a.out" }

local function project()
  local cwd = t.folder()
  t.write(cwd .. "/main.lua", "local function work() end work() print 'ran'")
  reports.game(cwd .. "/a.out")
  reports.game(cwd .. "/b.out")
  return cwd
end

local function succeeds(cwd, line)
  local result = t.run(line, { cwd = cwd })
  t.equal(result.status, 0, line .. ": " .. result.stderr)
end

local function is_refused(cwd, line, file, cause)
  local before, files = t.read(cwd .. "/" .. file), t.list(cwd)
  local result = t.run(COMMAND .. line, { cwd = cwd })
  t.equal({ result.status, result.stdout, t.list(cwd) }, { 2, "", files }, line)
  t.contains(result.stderr, cause, line)
  t.equal(t.read(cwd .. "/" .. file), before, line)
end

t.test("Lua source at -o is refused, however it shows", function()
  local cwd = project()
  for name, text in pairs {
    ["empty.lua"] = "", ["UPPER.LUA"] = "not yet", ["a.rockspec"] = "x", ["a.moon"] = "print 1\n",
    shebang = "#!/usr/bin/env luajit\nunfinished(", plain = "io.write 'hello'\n",
    like_folded = "local n = 1\nn = n + 2\n", ["like_folded.lua"] = "a();n = 1\n",
    broken = "local function f(\n", comment = "-- to do\n", marked = "\239\187\191x = {}\r\n",
    compiled = string.dump(function() end), large = "t = {\n" .. ("{ 'row' },\n"):rep(2e5) .. "}",
  } do
    t.write(cwd .. "/" .. name, text)
    for _, line in ipairs(WRITERS) do is_refused(cwd, line:format(name), name, "is Lua source") end
  end
  succeeds(cwd, "ln -s empty.lua link; echo '#!/bin/sh' >tool")
  is_refused(cwd, "convert -o link a.out", "empty.lua", "'link' is Lua source")
  is_refused(cwd, "convert -o tool a.out", "tool", "'tool' is a script")
  is_refused(cwd, RUN .. "-o main.lua " .. t.write("input", "text"), "main.lua", "is Lua source")
end)

t.test("a profile in any format is replaced, even under Lua's ending", function()
  local cwd = project()
  local sample = t.quote(t.source_dir .. "/test/samples/version-1-samples.callgrind")
  for _, format in ipairs { "callgrind", "folded", "samples", "html", "speedscope", "pprof" } do
    for _, name in ipairs { format, format .. ".lua" } do
      succeeds(cwd, COMMAND .. ("convert --to=%s -o %s %s"):format(format, name, sample))
      succeeds(cwd, COMMAND .. "convert -o " .. name .. " a.out")
      t.equal(profile.read(cwd .. "/" .. name).totals.Instructions, 2000)
    end
  end
  for _, text in ipairs { "", "old\n", "function f 1\nlocal g 2\n", "events: A\nfn=f\n1 1\n" } do
    t.write(cwd .. "/other", text)
    succeeds(cwd, COMMAND .. "convert -o other a.out")
  end
end)

t.test("an input at -o is refused, under any name", function()
  local cwd = project()
  succeeds(cwd, "ln a.out hard; ln -s a.out soft; mkdir sub")
  for _, name in ipairs { "a.out", "./sub/../a.out", "hard", "soft" } do
    for line, cause in pairs {
      ["merge -o %s b.out a.out"] = "one of the inputs",
      ["merge -o a.out b.out %s"] = "one of the inputs",
      ["merge -o %s b.out - <a.out"] = "one of the inputs",
      ["merge -o - %s >>a.out"] = "one of the inputs",
      ["diff -o %s a.out b.out"] = "one of the inputs",
      ["diff -o %s b.out /dev/stdin <a.out"] = "one of the inputs",
      ["convert --to=html -o %s a.out"] = "one of the inputs",
      [RUN .. "-o %s main.lua x a.out"] = "one of the script's arguments",
      [RUN .. "-o %s main.lua --input=a.out"] = "one of the script's arguments",
      [RUN .. "-o %s main.lua -ia.out"] = "one of the script's arguments",
      [RUN .. "-o %s main.lua <a.out"] = "standard input",
      ["run --lua=./a.out -o %s main.lua"] = "the interpreter",
    } do
      is_refused(cwd, line:format(name), "a.out", cause)
    end
  end
end)

t.test("a file that the profile has functions from is refused", function()
  local cwd = project()
  t.write(cwd .. "/index.html", "<p>{{ a template }}</p>")
  t.write(cwd .. "/a.out", "events: Instructions\nfl=index.html\nfn=f\n1 1\n")
  for _, line in ipairs { "convert a.out", "merge a.out a.out", "diff a.out b.out" } do
    is_refused(cwd, line .. " -o index.html", "index.html", "a source file of the profile")
  end
end)

t.test("a run without a profile keeps the earlier one, says that it is old, and fails", function()
  for source, status in pairs {
    ["not lua"] = 1, ["io.popen('kill -KILL $PPID'):close()"] = 137, ["--lua=true"] = 2,
  } do
    local cwd = project()
    local before = t.read(cwd .. "/a.out")
    t.write(cwd .. "/main.lua", source)
    local flag = status == 2 and source or ""
    local result = t.run(COMMAND .. RUN .. flag .. " -o a.out main.lua", { cwd = cwd })
    t.equal({ result.status, t.read(cwd .. "/a.out") }, { status, before })
    t.contains(result.stderr, "no profile was written")
    t.contains(result.stderr, "'a.out' is old")
    result = t.run(COMMAND .. RUN .. flag .. " -o absent main.lua", { cwd = cwd })
    t.equal({ result.status, result.stderr:find "is old" }, { status })
  end
end)

t.test("a file keeps its access list, and takes none from its folder", function()
  t.need "python3"
  local cwd = project()
  -- The list lets user 1 read, and the file's group nothing.
  t.write(cwd .. "/acl.py", [[
import os, struct, sys
entries = [(1, 6, -1), (2, 4, 1), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
key = "system.posix_acl_access"
if sys.argv[1] == "set":
    os.setxattr("listed", key, acl)
    os.setxattr(".", "system.posix_acl_default", acl)
else:
    assert os.getxattr("listed", key) == acl and key not in os.listxattr("plain")
]])
  if t.run("touch listed plain && python3 acl.py set", { cwd = cwd }).status ~= 0 then
    t.skip "this file system has no access lists"
  end
  succeeds(cwd, ("%s convert -o listed a.out && %s convert -o plain a.out && python3 acl.py check")
    :format(COMMAND, COMMAND))
end)

-- Raises a signal once a draft has bytes in it. With NAMED, the draft is one that has a name.
local SIGNALLER = [[
  #define _GNU_SOURCE
  #include <errno.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <unistd.h>
  static int was_refused;
  int linkat(int a, const char *b, int c, const char *d, int e) {
      was_refused = 1;
      errno = EPERM;
      return -1;
  }
  int fflush(FILE *file) {
      int result = fflush_unlocked(file);
      if (fileno(file) > 2 && (was_refused || !getenv("NAMED"))) raise(atoi(getenv("SIGNAL")));
      return result;
  }
]]

t.test("a signal in mid-write leaves the old file, no draft and no temporary folder", function()
  t.need "cc"
  if t.run "uname".stdout ~= "Linux\n" then t.skip "drafts have no name only on Linux" end
  local cwd = project()
  succeeds(".", "cc -shared -fPIC -o signaller.so " .. t.write("signaller.c", SIGNALLER))
  t.write(cwd .. "/out", "old")
  local files = t.list(cwd)
  for _, number in ipairs { 1, 9, 13, 14, 15 } do
    local lines = { "convert -o out a.out", "merge -o new a.out b.out", "diff -o out a.out b.out",
      number ~= 9 and "view --html --root=. a.out" or nil }
    for _, line in ipairs(lines) do
      local result = t.run(("env TMPDIR=. SIGNAL=%d %s LD_PRELOAD=%s %s %s"):format(number,
        number == 9 and "" or "NAMED=1", t.quote(t.preload .. " ../signaller.so"),
        t.quote(reports.program), line), { cwd = cwd })
      t.equal({ result.status, t.list(cwd), t.read(cwd .. "/out") }, { 128 + number, files, "old" })
    end
  end
end)

-- Outputs that cannot be renamed onto

local MODULE = "env LD_PRELOAD=" .. t.quote(t.preload) .. " " .. t.quote(t.vm) .. [[ -e '
  local callgrind = require "callgrind"
  callgrind.start { file = "sub/out", overwrite = true } assert(callgrind.dump())
  assert(select(2, assert(callgrind.stop())):write("sub/out", { overwrite = true }))']]

-- `wrap` makes a line of shell in which sub/out is the file `real`, and cannot be replaced.
local function writes_in_place(cwd, real, wrap)
  local lines = { MODULE }
  for at, line in ipairs(WRITERS) do lines[at + 1] = COMMAND .. line:format "sub/out" end
  local function identity() return t.run({ "ls", "-i", real }, { cwd = cwd }).stdout end
  for _, line in ipairs(lines) do
    t.write(cwd .. "/" .. real, ("an old text, longer than the profile\n"):rep(1000))
    local before = identity()
    succeeds(cwd, wrap("sh -c " .. t.quote(line)))
    t.matches(t.read(cwd .. "/" .. real), "^# callgrind format\n.*\ntotals:[ %d]+\n$")
    t.equal({ identity(), t.list(cwd .. "/sub") }, { before, { "out" } }, line)
  end
end

for name, mounts in pairs {
  ["a bind mount"] = "",
  ["a mount in a read-only folder"] = "mount --bind sub sub && mount -o remount,ro,bind sub &&",
} do
  t.test(name .. " is written in place", function()
    local cwd = project()
    succeeds(cwd, "mkdir sub; touch real sub/out")
    local function wrap(line)
      return "unshare -rm sh -c " .. t.quote(mounts .. " mount --bind real sub/out && " .. line)
    end
    if t.run(wrap "true", { cwd = cwd }).status ~= 0 then t.lacks "unshare and user namespaces" end
    writes_in_place(cwd, "real", wrap)
  end)
end

local IS_ROOT = t.run "id -u".stdout == "0\n"

-- Root keeps its name, and so can reach the build, but loses its powers.
local function unprivileged(line)
  if not IS_ROOT then return line end
  local prefix = "setpriv --bounding-set=-all --inh-caps=-all "
  if t.run(prefix .. "true").status ~= 0 then t.lacks "setpriv" end
  return prefix .. line
end

t.test("a file in a folder that cannot be written is written in place", function()
  local cwd = project()
  succeeds(cwd, "mkdir sub; touch sub/out")
  writes_in_place(cwd, "sub/out", function(line)
    return "chmod 555 sub; " .. unprivileged(line) .. "; status=$?; chmod 755 sub; exit $status"
  end)
end)

for name, mode in pairs { sticky = "1777", shared = "777" } do
  t.test("another user's file in a " .. name .. " folder is written in place", function()
    local cwd = project()
    succeeds(cwd, ("mkdir -m %s sub; touch sub/out; chmod 666 sub/out"):format(mode))
    if t.run("chown 1:1 sub sub/out", { cwd = cwd }).status ~= 0 then
      t.lacks "the right to give a file away"
    end
    writes_in_place(cwd, "sub/out", unprivileged)
  end)
end

t.test("a read-only file is refused by every command", function()
  local cwd = project()
  succeeds(cwd, "echo old >out; chmod 444 out")
  for _, line in ipairs(WRITERS) do
    local result = t.run(unprivileged(COMMAND .. line:format "out"), { cwd = cwd })
    t.equal({ result.status, result.stdout, t.read(cwd .. "/out") }, { 2, "", "old\n" }, line)
    t.contains(result.stderr, "cannot write 'out': Permission denied")
  end
end)
