-- --help, the man page and bash completion tell of the same commands and flags.
local t = require "lib.harness"

local COMMAND = t.build_dir .. "/lua-callgrind"
local COMMANDS = { "run", "exec", "control", "report", "annotate", "diff", "merge", "convert",
  "view" }

local function complete(...)
  local result = t.run { "bash", "-c", [[
    . "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _lua_callgrind "$1"; echo "${COMPREPLY[*]}"]],
    t.source_dir .. "/tools/cli/lua-callgrind.bash", COMMAND, ... }
  t.equal(result.stderr, "")
  return result.stdout:match "[^\n]*"
end

local function flags_in(text, pattern)
  local flags = {}
  for flag in text:gmatch(pattern) do flags[flag] = true end
  flags["--help"] = nil
  return flags
end

t.test("--version gives the version", function()
  local version = t.read(t.source_dir .. "/src/base/version.h"):match 'LCG_VERSION "(.-)"'
  t.equal(t.run { COMMAND, "--version" }.stdout, "lua-callgrind " .. version .. "\n")
end)

t.test("completion offers commands, and folders where a flag takes one", function()
  t.equal(complete "", table.concat(COMMANDS, " ") .. " --help --version")
  t.equal(complete "r", "run report")
  t.equal(complete("run", "--po"), "--portable")
  t.folder "some folder"
  t.write("some file", "")
  t.equal(complete("view", "--root", "=", "so"), "some folder")
end)

for _, name in ipairs(COMMANDS) do
  t.test(name .. " has examples, and its flags are in the man page and completed", function()
    local help = t.run { COMMAND, name, "--help" }
    t.equal({ help.status, help.stderr }, { 0, "" })
    t.matches(help.stdout, "\nExamples:\n.*lua%-callgrind " .. name)
    local flags = flags_in(help.stdout, "\n  [ -][ %a]?,? +(%-%-[%l-]+)")
    assert(next(flags), "no flag in --help")
    t.equal(flags_in(complete(name, "--"), "%S+"), flags, "completion")

    local page = t.read(t.source_dir .. "/tools/cli/lua-callgrind.1"):gsub("\\%-", "-")
    local section = page:match("\n%.SS " .. name .. "\n(.-)\n%.S[SH] ") or ""
    t.equal(flags_in(section, "%.TP\n[^\n]-(%-%-[%l-]+)"), flags, "man page (see tools/manual)")
  end)
end
