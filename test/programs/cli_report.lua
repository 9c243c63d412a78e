-- lua-callgrind report. The figures of the game are worked out in lib/reports.lua.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local game = reports.game "game"

local function text(...)
  return reports.squeezed(reports.output("report", ...))
end

local query = reports.query

local function names(...)
  return query('[.functions[].name] | join(" ")', ...)
end

t.test("the top functions come with their callers and callees", function()
  local report = text(game)
  t.contains(report, "Total: 2,000 instructions\nEvent: Instructions; mode: trace; VM: Lua 5.4\n")
  t.contains(report, [=[
1,500 75.0% 1,500 75.0% 10 150.0 think mods/slow/ai.lua:1
300 15.0% 300 15.0% 5 60.0 draw mods/fast/init.lua:1
150 7.5% 1,850 92.5% 4 462.5 update main.lua:1
50 2.5% 2,000 100.0% 1 2,000.0 (main) main.lua
0 0.0% 1,600 80.0% 5 320.0 pcall [C]
]=])
  t.contains(report, "caller 0 0.0% 6 - think (recursive)")
  t.contains(report, [=[
caller 1,850 92.5% 4 462.5 (main) main.lua
callee 1,500 75.0% 4 375.0 pcall [C]
callee 200 10.0% 4 50.0 draw mods/fast/init.lua:1
]=])
  t.equal(select(2, report:gsub("Callers and callees of", "")), 3)
  t.equal(report:find "recording", nil)
end)

t.test("JSON has the totals of every event, and every function", function()
  t.equal(query("[.totals, .unit, .total, .mode, .vm]", game),
    '[{"Instructions":2000,"Allocated":64},"instructions",2000,"trace","Lua 5.4"]')
  t.equal(query(".functions[2] | [.name, .file, .line, .calls, .self, .inclusive]", game),
    '["update","main.lua",1,4,150,1850]')
  t.equal(query("[.functions[1].callers[] | [.name, .calls, .inclusive]]", game),
    '[["update",4,200],["pcall",1,100]]')
  t.equal(names(game), "think draw update (main) pcall")
end)

t.test("event, order, threshold and limit", function()
  t.equal(query("[.unit, .functions[0].name, .functions[0].self]", "--event=allocated", game),
    '["bytes","draw",64]')
  t.equal(names("--sort=inclusive", game), "(main) update pcall think draw")
  t.equal(names("--threshold=7.5%", game), "think draw update")
  t.equal(names("--threshold=7.6", game), "think draw")
  t.equal(names("--threshold=80", "--sort=inclusive", game), "(main) update pcall")
  t.equal(query("[(.functions | length), .omitted]", "-n", "2", game), "[2,3]")
end)

t.test("a table stops at 20 rows and says so; JSON does not stop", function()
  local lines = { "events: Ticks\nfl=a.c" }
  for i = 1, 25 do lines[#lines + 1] = ("fn=f%d\n%d %d"):format(i, i, i) end
  local many = t.write("many", table.concat(lines, "\n") .. "\n")
  t.matches(text(many), " f6 [^\n]*\n5 more not shown\n")
  t.contains(text(many), "mode: unknown; VM: unknown")
  t.contains(text("--limit=0", many), " f1 ")
  t.equal(query(".functions | length", many), "25")
end)

t.test("lines, files and folders", function()
  t.equal(query("[.lines[:3][] | [.name, .line, .self]]", "--by=line", game),
    '[["think",2,1000],["think",3,500],["draw",2,300]]')
  t.equal(query("[.files[] | [.file, .self]]", "--by=file", game),
    '[["mods/slow/ai.lua",1500],["mods/fast/init.lua",300],["main.lua",200]]')
  t.contains(text("--by=folder", game),
    "2,000 100.0% .\n1,800 90.0% mods\n1,500 75.0% mods/slow\n300 15.0% mods/fast\n")
end)

t.test("folders outside the root, and code without one", function()
  local spread = t.write("spread", [=[
events: Ticks
fl=/usr/share/a/x.lua
fn=f
1 40
fl=/usr/share/a/.././/b/x.lua
fn=f
1 30
fl=src/../../lib/x.lua
fn=f
1 20
fl=[string "a/b"]
fn=f
1 6
fl=x.lua
fn=f
1 4
]=])
  t.matches(text("--by=folder", spread), "Folder\n70 70.0%% /usr/share\n40 40.0%% /usr/share/a\n"
    .. "30 30.0%% /usr/share/b\n20 20.0%% ../lib\n6 6.0%% %(no folder%)\n4 4.0%% %.\n$")
  t.equal(query("[.folders[:3][].folder]", "--by=folder", spread), '["/","/usr","/usr/share"]')
end)

t.test("patterns choose rows and change no figure", function()
  t.equal(names("--focus=mods", game), "think draw")
  t.equal(names("--focus=mods/*.lua", "--ignore=fast", game), "think")
  t.equal(names("--focus=d*", "--focus=pcall", game), "draw pcall")
  t.equal(names("--ignore=*a*.lua", "--ignore=nothing", game), "pcall")
  t.contains(text("--focus=draw", game), "Selected: 300 (15.0% of the total)")
  t.equal(query(".folders[0].self", "--by=folder", "--ignore=think", game), "500")
  t.contains(text("--focus=nothing", game), "Nothing to show.")
end)

t.test("one function, by name, place or pattern", function()
  t.contains(text("--function=update", game), "100 5.0% main.lua:2 update\n50 2.5% main.lua:3")
  t.equal(query("[.functions[0].callees[] | [.name, .inclusive]]", "--function=pcall", game),
    '[["think",1500],["draw",100]]')
  t.equal(names("--function=mods/slow/ai.lua:1", game), "think")
  t.equal(names("--function=d", game), "draw update")
  local alike = t.write("alike", "events: Ticks\nfl=a\nfn=draw\n1 1\nfn=draw_all\n2 5\n")
  t.equal(names("--function=draw", alike), "draw")
end)

t.test("warnings and the cost per recording", function()
  local frames = reports.game("frames", "desc: Warning: one\ndesc: Warning: two\n"
    .. "desc: Recordings: 4\n")
  local report = text(frames)
  t.contains(report, "Per recording: 500.0 instructions, over 4 recordings\n")
  t.contains(report, "Warning: one\nWarning: two\n")
  t.contains(report, "\n1,500 75.0% 375.0 1,500 75.0% 10 150.0 think")
  t.contains(text("--by=folder", frames), "\n1,800 90.0% 450.0 mods\n")
  t.equal(query("[.recordings, .warnings]", frames), '[4,["one","two"]]')
end)

t.test("stacks have no calls to show", function()
  local stacks = t.write("stacks.folded", "a;b 3\na 1\n")
  t.contains(text(stacks), "\n1 ~25.0% 4 ~100.0% a ")
  t.equal(query("[.functions[].calls]", stacks), "[null,null]")
end)

t.test("another tool's mutual recursion does not pass the total", function()
  local cycle = t.write("cycle", "events: Ticks\nfl=a\nfn=even\n1 3\ncfn=odd\ncalls=3 2\n1 9\n"
    .. "fn=odd\n2 3\ncfn=even\ncalls=2 1\n2 6\n")
  t.equal(query("[.total, ([.. | .inclusive? | numbers] | max)]", cycle), "[6,6]")
  t.contains(reports.output("annotate", cycle), "3 calls, 6 inclusive")
end)

t.test("bad requests are refused with their cause", function()
  for cause, words in pairs {
    ["'size'"] = { "--by=size" }, ["'calls'"] = { "--sort=calls" }, xml = { "--format=xml" },
    Ticks = { "--event=Ticks" }, threshold = { "--threshold=-1" }, limit = { "--limit=many" },
    ["matches 'absent'"] = { "--function=absent" },
    ["only functions"] = { "--by=file", "--sort=inclusive" },
    ["--by=line"] = { "--by=line", "--function=draw" },
  } do
    t.contains(reports.refusal("report", game, table.unpack(words)), cause)
  end
end)

t.test("a recording agrees with a count hook, and nested pcalls count once", function()
  local source = [[
    local function work() for _ = 1, 100 do end end
    local function inner() pcall(pcall, work) end
    for _ = 1, 3 do pcall(pcall, inner) end
  ]]
  local recorded = reports.record(t.folder(), source)
  local counted = t.script(("local main, n = load(%q), 0\n"):format(source) .. [[
    debug.sethook(function()
      if debug.getinfo(2, "S").linedefined == 1 then
        n = n + 1
      end
    end, "", 1)
    main() debug.sethook() io.write(n)]]).stdout
  t.equal(query(".functions[0] | [.name, .calls, .self]", recorded), '["work",3,' .. counted .. "]")
  t.equal(query(".total == ([.functions[].self] | add)", recorded), "true")
  t.equal(query(".total >= ([.. | .inclusive? | numbers] | max)", recorded), "true")
end)

t.test("names stay text in every notation", function()
  local name = 'a\27[31m\n|<b>*x*`"\\%s'
  local recorded = reports.record(t.folder(), ([[
    local name = %q
    local fn = load("return function() for _ = 1, 99 do end end", "@\255" .. name .. "/x")()
    package.loaded[name] = fn
    fn()]]):format(name))
  t.equal(query(".functions[0].name", recorded), name)
  for _, flag in ipairs { "--by=function", "--by=line", "--by=file", "--by=folder",
    "--function=31m" } do
    t.equal(query("type", flag, recorded), "object")
    local plain, markdown = text(flag, recorded), text(flag, "--format=markdown", recorded)
    t.contains(plain, "a\\x1b[31m\\x0a|<b>")
    t.equal((plain .. markdown):find "[\0-\9\11-\31\255]", nil)
    t.contains(markdown, "31m")
    t.equal(markdown:gsub("\\.", ""):find "<b>", nil)
    local bars
    for line in markdown:gsub("\\.", ""):gmatch "([^\n]*)\n" do
      local count = line:find "^|" and select(2, line:gsub("|", ""))
      if count then t.equal(count, bars or count, line) end
      bars = count
    end
  end
end)

t.test("colour is for terminals, unless NO_COLOR is set", function()
  t.contains(reports.on_terminal(nil, "report", game), "\27[")
  local plain = reports.on_terminal("1", "report", game)
  t.equal(plain:gsub("\r", ""), reports.output("report", game))
  t.equal(reports.on_terminal(nil, "report", "--format=json", game):find "\27", nil)
end)
