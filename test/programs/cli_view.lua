-- `lua-callgrind view`, with a stand-in that tells what it was given, and with KCachegrind itself.
local t = require "lib.harness"
local profile = require "lib.profile"
local reports = require "programs.lib.reports"

local COMMAND = t.build_dir .. "/lua-callgrind"
local here = t.run({ "pwd", "-P" }).stdout:match "[^\n]*"

t.folder "game/sub"
t.write("game/sub/main.lua", "local n = 0 for i = 1, 10 do n = n + i end")
reports.run(t.vm, { "-o", "../x", "sub/main.lua" }, "game")
t.write("x-after", t.read "x" .. "!neighbour\n")
t.write(t.folder "bin" .. "/kcachegrind", '#!/bin/sh\npwd -P; ls -A "${1%/*}" | wc -l; cat "$1"\n')
t.run { "chmod", "+x", "bin/kcachegrind" }

-- Returns the viewer's folder and what it read.
local function view(...)
  local result = t.run({ COMMAND, "view", ... },
    { env = { PATH = here .. "/bin:" .. os.getenv "PATH", TMPDIR = t.folder "tmp" } })
  local folder, files, text = result.stdout:match "^(.-)\n *(%d+)\n(.*)$"
  t.equal({ result.status, files, t.list "tmp" }, { 0, "1", {} }, result.stderr)
  return folder, text
end

t.test("the viewer starts at the source, and sees the one file", function()
  t.equal({ view "x" }, { here .. "/game", t.read "x" })
  t.equal(view("--root=bin", "x"), here .. "/bin")
end)

t.test("other formats are converted", function()
  t.equal(profile.parse(select(2, view(t.write("stacks", "a;b 3\na 4\n")))):own "b", 3)
end)

t.test("source that has moved is found beside the profile", function()
  t.write("game/moved", (t.read "x":gsub("Root: [^\n]*", "Root: /no/such/folder")))
  t.equal(view "game/moved", here .. "/game")
end)

t.test("the viewer is led to a checkout that has moved, and away from a changed file", function()
  t.write("absolute", (t.read "x":gsub("%) sub/main", ") /srv/sub/main")))
  t.contains(select(2, view("--root=game", "absolute")), ") " .. here .. "/game/sub/main.lua\n")
  t.write("edited", (t.read "x":gsub("(#lcg origin %d+) %d+", "%1 2")))
  t.contains(select(2, view "edited"), ") sub/main.lua (changed)\n")
end)

t.test("without KCachegrind it opens the page, or else says where that is", function()
  local bin = here .. "/" .. t.folder()
  local function page()
    local result = t.run { "env", "PATH=" .. bin, "TMPDIR=" .. t.folder(), COMMAND, "view", "x" }
    t.equal(result.status, 0, result.stderr)
    t.contains(t.read(result.stderr:match "(/[^\n]*%.html)\n"), "for i = 1, 10 do")
    return result
  end
  t.contains(page().stderr, "open this page in a browser")
  t.run { "chmod", "+x", t.write(bin .. "/xdg-open", '#!/bin/sh\necho "$1"\n') }
  t.matches(page().stdout, "profile%.html\n$")
end)

t.test("KCachegrind adds in a neighbouring file, but not through view", function()
  t.need("kcachegrind", "dbus-run-session")
  -- It names a function `main` when it has finished loading.
  local text = "# callgrind format\nevents: A\nfl=a\nfn=main\n1 5\ntotals: 5\n"
  local function log_of(...)
    local cwd = t.folder()
    t.write(cwd .. "/y", text)
    t.write(cwd .. "/y-after", text .. "!neighbour\n")
    t.run({ "dbus-run-session", "--", "sh", "-c", [[
      timeout 60 "$@" y 2>log &
      while kill -0 $! && ! grep -qs Selected log; do sleep 0.05; done
      kill $!; wait]], "sh", ... }, { cwd = cwd, setup = [[
      unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
      export HOME=$PWD XDG_RUNTIME_DIR=$PWD QT_QPA_PLATFORM=offscreen QT_FORCE_STDERR_LOGGING=1]] })
    return t.read(cwd .. "/log")
  end
  t.contains(log_of "kcachegrind", "!neighbour")
  local log = log_of(COMMAND, "view")
  t.matches(log, 'Selected +"main"')
  t.equal(log:find "!neighbour", nil)
end)
