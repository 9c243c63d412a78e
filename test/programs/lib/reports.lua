-- What the tests of `report` and `annotate` share.
local t = require "lib.harness"

local reports = { program = t.build_dir .. "/lua-callgrind" }

-- (main) calls update 4 times and, through pcall, draw once. Each update calls draw and, through
-- pcall, think, which also calls itself.
--
--            self  inclusive  calls
--   think    1500       1500     10
--   draw      300        300      5
--   update    150       1850      4
--   (main)     50       2000      1
--   pcall       0       1600      5
local GAME = [=[
# callgrind format
version: 1
#lcg version 1
desc: VM: Lua 5.4
desc: Mode: trace
%spositions: line
events: Instructions Allocated
#lcg function 1 0 0 0 6
#lcg function 2 0 0 0 6
#lcg function 3 1 0 0 6
#lcg function 4 1 0 0 5
#lcg function 5 1 0 0 4
#lcg function 6 0 0 3 5
#lcg function 7 0 0 2 5
fl=(1) [C]
fn=(1) (root)
cfi=(2) main.lua
cfn=(2) (main)
calls=1 0
0 2000 64
fl=(2)
fn=(2)
6 40 0
7 10 0
cfn=(3) update
calls=4 1
6 1850 64
cfi=(1)
cfn=(7) pcall <(main)>
calls=1 0
7 100 0
fl=(2)
fn=(3)
2 100 0
3 50 0
cfi=(1)
cfn=(6) pcall <update>
calls=4 0
2 1500 0
cfi=(4) mods/fast/init.lua
cfn=(5) draw
calls=4 1
3 200 64
fl=(3) ./mods/slow/ai.lua
fn=(4) think
2 1000 0
3 500 0
cfn=(4)
calls=6 1
3 0 0
fl=(4)
fn=(5)
2 300 64
fl=(1)
fn=(6)
cfi=(3)
cfn=(4)
calls=4 1
0 1500 0
fl=(1)
fn=(7)
cfi=(4)
cfn=(5)
calls=1 1
0 100 0
totals: 2000 64
]=]

-- Writes that profile, with any more lines of header.
function reports.game(path, header)
  return t.write(path, GAME:format(header or ""))
end

-- `lua-callgrind run`, whose VM needs the sanitizers' runtime. Returns what t.run does.
function reports.run(vm, arguments, cwd)
  return t.run({ reports.program, "run", "--lua=" .. vm, table.unpack(arguments) },
    { cwd = cwd, env = { LD_PRELOAD = t.preload } })
end

-- The output of a command that must succeed.
function reports.output(...)
  local result = t.run { reports.program, ... }
  t.equal({ result.status, result.stderr }, { 0, "" })
  return result.stdout
end

-- The message of a command that must be refused.
function reports.refusal(...)
  local result = t.run { reports.program, ... }
  t.equal({ result.status, result.stdout }, { 2, "" })
  return result.stderr
end

-- Without the blanks that align it.
function reports.query(filter, ...)
  t.need "jq"
  local json = t.write("json", reports.output("report", "--format=json", ...))
  local result = t.run { "jq", "-cj", filter, json }
  t.equal({ result.status, result.stderr }, { 0, "" })
  return result.stdout
end

function reports.squeezed(text)
  return (text:gsub(" +", " "):gsub(" ?\n ?", "\n"))
end

-- The output of a command on a terminal.
function reports.on_terminal(no_color, ...)
  t.need "script"
  local words = { t.quote(reports.program) }
  for i, word in ipairs { ... } do words[i + 1] = t.quote(word) end
  return t.run({ "script", "-qec", table.concat(words, " "), "/dev/null" },
    { env = { TERM = "xterm", NO_COLOR = no_color }, setup = "unset NO_COLOR" }).stdout
end

-- Records a script as `folder`/main.lua, and returns the profile's path.
function reports.record(folder, source)
  t.write(folder .. "/main.lua", source)
  local result = t.script([[
    local callgrind, main = require "callgrind", assert(loadfile "main.lua")
    callgrind.start "recorded" main() callgrind.stop()]], { cwd = folder })
  t.equal({ result.status, result.stderr }, { 0, "" })
  return folder .. "/recorded"
end

return reports
