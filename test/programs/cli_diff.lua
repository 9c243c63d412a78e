-- lua-callgrind diff, on profiles worked out by hand and on recorded ones.
local t = require "lib.harness"
local reports = require "programs.lib.reports"
local viewers = require "programs.lib.viewers"

local COMMAND = t.build_dir .. "/lua-callgrind"

local function diff(...) return t.run { COMMAND, "diff", ... } end

local function query(filter, ...)
  t.need "jq"
  local result = diff("--format=json", ...)
  t.equal(result.status, 0, result.stderr)
  result = t.run { "jq", "-r", filter, t.write("report.json", result.stdout) }
  t.equal(result.stderr, "")
  local rows = {}
  for row in result.stdout:gmatch "[^\n]+" do rows[#rows + 1] = row end
  return rows
end

local FUNCTIONS = [[.functions[] | "\(.name) \(.old_line)>\(.line) \(.status) \(.self.change)"]]
local LINES = [[.lines[] | "\(.name) \(.old_line)>\(.line) \(.status) \(.self.change)"]]

local written = 0

local function profile(body, header, events)
  written = written + 1
  return t.write("profile" .. written, ("# callgrind format\n%sevents: %s\n%s\n")
    :format(header or "", events or "Instructions", body))
end

local function costing(cost, header) return profile("fl=a.lua\nfn=f\n1 " .. cost, header) end

-- In all 1,000 before and 1,230 after. Everything has moved ten lines down.
local BEFORE = profile [[
fl=a.lua
fn=top
1 100
cfn=grows
calls=2 10
2 300
cfn=shrinks
calls=1 20
3 500
cfn=leaves
calls=1 30
4 100
fn=grows
11 100
12 200
fn=shrinks
21 500
fn=leaves
31 100]]
local AFTER = profile [[
fl=a.lua
fn=top
11 100
cfn=grows
calls=5 20
12 700
cfn=shrinks
calls=1 30
13 380
cfn=arrives
calls=1 40
14 50
fn=grows
21 100
22 600
fn=shrinks
31 380
fn=arrives
41 50]]

t.test("changes are signed, largest first, with new and gone marked", function()
  t.equal(query(".total[], .unit", BEFORE, AFTER), { "1000", "1230", "230", "instructions" })
  t.equal(query([[.functions[] | "\(.name) \(.status) \(.self.change) \(.inclusive.change)"]],
    BEFORE, AFTER), { "grows matched 400 400", "shrinks matched -120 -120", "leaves gone -100 -100",
    "arrives new 50 50", "top matched 0 230" })
  t.equal(query(".functions[0].calls[]", BEFORE, AFTER), { "2", "5", "3" })
  t.equal(query(LINES, BEFORE, AFTER), { "grows 12>22 matched 400", "shrinks 21>31 matched -120",
    "leaves 31>31 gone -100", "arrives null>41 new 50" })
  local text = diff(BEFORE, AFTER, "-n", "1").stdout
  t.contains(text, "Change: +230 instructions (+23.0%)")
  t.contains(text, "mode unknown")
  t.matches(text, "%+400 +%+133.3%% +300 +700 +%+400 +grows")
  t.contains(text, "4 more")
  t.equal(text:find "shrinks", nil)
end)

t.test("a line put into a function does not disturb those below it", function()
  t.equal(query(LINES, profile "fl=a.lua\nfn=f\n1 5\n2 7\n3 9\n4 11\n5 13",
    profile "fl=a.lua\nfn=f\n1 5\n2 100\n3 7\n4 9\n5 12\n6 13"),
    { "f null>2 new 100", "f 4>5 matched 1" })
end)

t.test("both viewers read the file of changes", function()
  t.equal(diff(BEFORE, AFTER, "-o", "change.out").status, 0)
  t.contains(t.read "change.out", "desc: Mode: diff\n")
  for event, expected in pairs {
    Old = { 1000, 300, 500, 100, 0 },
    New = { 1230, 700, 380, 0, 50 },
    Worse = { 450, 400, 0, 0, 50 },
    Better = { 220, 0, 120, 100, 0 },
  } do
    local report = viewers.annotate("change.out", "--auto=no", "--show=" .. event)
    local found = { report.total }
    for i, name in ipairs { "grows", "shrinks", "leaves", "arrives" } do
      found[i + 1] = report.costs["a.lua:" .. name] or 0
    end
    t.equal({ report.complaints, found }, { {}, expected }, event)
  end
  t.equal(diff(BEFORE, AFTER, "-o", "-").stdout, t.read "change.out")
  t.equal(viewers.kcachegrind("change.out").complaints, {})
end)

t.test("the file of changes holds no calls, so a report gives no number of them", function()
  t.equal(diff(BEFORE, AFTER, "-o", "change.out").status, 0)
  local report = t.run { COMMAND, "report", "--format=json", "change.out" }.stdout
  t.contains(report, '"calls":null')
  t.equal(report:find '"calls":0', nil)
end)

t.test("limits are exact", function()
  for _, case in ipairs {
    { "1000", "1001", "0.1", 0 }, { "1000", "1002", "0.1%", 1 }, { "100", "107", "7", 0 },
    { "100", "107", "6.999999999999999", 1 }, { "100", "100", "0", 0 }, { "100", "1", "0", 0 },
    { "10000000000000000000", "11000000000000000000", "10", 0 },
    { "10000000000000000000", "11000000000000000001", "10", 1 },
    { "0", "1", "1000000", 1 }, { "0", "0", "0", 0 },
    { "1", "1", "-1", 2 }, { "1", "1", "", 2 }, { "1", "1", "nan", 2 }, { "1", "1", "1.2.3", 2 },
  } do
    t.equal(diff(costing(case[1]), costing(case[2]), "--fail-above=" .. case[3]).status, case[4],
      table.concat(case, " "))
  end
end)

t.test("a function's limit is on its inclusive cost, and needs the function", function()
  for limit, status in pairs {
    ["top=23"] = 0, ["top=22.9"] = 1, ["a.lua:top=22"] = 1, ["arrives=999"] = 1, ["leaves=0"] = 2,
    ["b.lua:top=50"] = 2, [".lua:top=50"] = 2, ["op=50"] = 2, top = 2, ["=5"] = 2,
  } do
    t.equal(diff(BEFORE, AFTER, "--fail-function=" .. limit).status, status, limit)
  end
  local result = diff(BEFORE, AFTER, "--fail-function=grows=10", "--fail-function=shrinks=0")
  t.equal(result.status, 1)
  t.matches(result.stderr, "^Limit exceeded: grows[^\n]* from 300 to 700 [^\n]*10%%.\n$")
  t.contains(result.stdout, "Limit kept: shrinks")
end)

t.test("unlike profiles get a warning, and no common event is an error", function()
  local result = diff(costing(1, "desc: VM: Lua 5.1\ndesc: Mode: trace\n"),
    costing(1, "desc: VM: Lua 5.4\ndesc: Mode: sample\n"))
  t.equal(result.status, 0)
  t.contains(result.stderr, "VMs differ (Lua 5.1, Lua 5.4)")
  t.contains(result.stderr, "modes differ (trace, sample)")
  local other = profile("fl=a.lua\nfn=f\n1 3 4", "", "Samples Allocated")
  result = diff(BEFORE, other)
  t.equal({ result.status, result.stdout }, { 2, "" })
  t.contains(result.stderr, "no event in common")
  local both = profile("fl=a.lua\nfn=f\n1 50 9", "", "Instructions Allocated")
  t.equal(query(".event, .total.change", both, other), { "Allocated", "-5" })
  t.equal(diff(both, other, "--event=instructions").status, 2)
end)

t.test("different numbers of recordings are compared by their average", function()
  local header = "creator: lua-callgrind 0.1.0\n#lcg version 1\ndesc: Recordings: %d\n"
  local four = costing("50\ntotals: 50", header:format(4))
  local six = costing("90\ntotals: 90", header:format(6))
  t.contains(diff(four, six).stdout, "\nChange: +2.5 instructions per recording (+20.0%)\n")
  t.equal(diff(four, six, "--totals", "--per-recording").status, 2)
  local result = diff(four, six, "--totals", "--fail-above=20")
  t.equal(result.status, 1)
  t.contains(result.stdout, "in 4 recordings, 12.5 per recording")
  t.contains(result.stderr, "numbers of recordings differ (4, 6), and these are totals")
  t.equal(query(".total[], .warnings[]", four, six, "--fail-above=20"),
    { "12.5", "15", "2.5" })
  t.equal(diff(four, six, "--per-recording", "--fail-function=f=19.99").status, 1)
end)

t.test("the file of changes has the figures of one recording", function()
  local header = "#lcg version 1\ndesc: Recordings: %d\n"
  local old = costing("29900\n2 2990\ntotals: 32890", header:format(299))
  t.equal(diff(old, costing("13850\n2 2770\ntotals: 16620", header:format(277)), "-o", "-").stdout
    :match "\n1 %d.*", "\n1 100 50 0 50\n2 10 10 0 0\n\ntotals: 110 60 0 50\n")
end)

t.test("names stay text", function()
  local name = "<b>|`x`\27[31m\"\255=1"
  local before, after = costing(1), profile("fl=a.lua\nfn=" .. name .. "\n1 5")
  for _, format in ipairs { "text", "markdown", "json" } do
    local result = diff(before, after, "--format=" .. format, "--fail-function=" .. name .. "=5")
    t.equal(result.status, 1)
    t.equal((result.stdout .. result.stderr):find "[\27\255]", nil, format)
    if format == "markdown" then t.equal(result.stdout:find "[^\\]<b>", nil) end
  end
  t.equal(query(".functions[0].name", before, after), { "<b>|`x`\27[31m\"\\xff=1" })
end)

t.test("files follow their checkout, and are not taken for namesakes", function()
  local function checkout(root, plugin, verb)
    return profile((([[
fl=@main.lua
fn=f
1 1
fl=@x/init.lua
fn=f
1 20
fl=@y/init.lua
fn=f
1 300
fl=/usr/share/lua/init.lua
fn=f
1 4000
fl=@plugins/%s/init.lua
fn=(main)
1 7
fn=%s
2 9]]):format(plugin, verb):gsub("@", root)))
  end
  for _, roots in ipairs { { "", "" }, { "/a/b/", "/c/" }, { "./", "/c/d/" }, { "u/", "v/" } } do
    local before = checkout(roots[1], "red", "paint")
    t.equal(query(FUNCTIONS, before, checkout(roots[2], "red", "paint")), {}, roots[2])
    t.equal(query(".functions[].status", before, checkout(roots[2], "blue", "sing")),
      { "new", "gone", "new", "gone" }, roots[2])
    t.equal(query(".functions[].status", before, checkout(roots[2], "blue", "paint")),
      { "guess", "guess" }, roots[2])
  end
end)

-- Records a script in a folder of its own.
local function record(vm, source, absolute)
  local folder = t.folder()
  t.write(folder .. "/script.lua", source)
  local path = absolute and t.run("pwd", { cwd = folder }).stdout:gsub("\n", "/") or ""
  local result = reports.run(vm, { "-o", "out", path .. "script.lua" }, folder)
  t.equal(result.status, 0, result.stderr)
  return folder .. "/out"
end

local function job(steps)
  return ("jobs[#jobs + 1] = { function()\nlocal x = 0\nfor i = 1, %d do x = x + i end\nend }\n")
    :format(steps)
end

local function script(...)
  return "local jobs = {}\n" .. table.concat { ... }
    .. "for i = 1, #jobs do pcall(jobs[i][1]) end\n"
end

local JOBS = [[.functions[] | select(.line > 0) | "\(.old_line)>\(.line) \(.status)"]]

for _, vm in ipairs(t.vms) do
  t.test("anonymous functions are followed through edits on " .. vm, function()
    local before = record(vm, script(job(10), job(20), job(30)))
    local function after(...) return record(vm, script(...), true) end
    t.equal(query(".functions[], .lines[]", before, after("\n\n", job(10), "\n", job(20), job(30))),
      {}, "moved")
    t.equal(query(JOBS, before, after("\n\n\n", job(10), job(25), job(30))), { "6>9 matched" })
    t.equal(query(JOBS, before, after(job(99), job(10), job(20), job(30))), { "null>2 new" })
    t.equal(query(JOBS, before, after(job(10), job(30))), { "6>6 gone" })
    t.equal(query(".functions[]", before, after(job(20), job(10), job(30))), {}, "swapped")
  end)
end

t.test("namesakes that changed places are told apart", function()
  local function helper(steps, call)
    return ("do\nlocal function helper()\nfor _ = 1, %d do %s(1) end\nend\nhelper()\nend\n")
      :format(steps, call)
  end
  t.equal(query(JOBS, record(t.vm, helper(5, "type") .. helper(9, "tostring")),
    record(t.vm, helper(9, "tostring") .. helper(50, "type"))), { "2>8 matched" })
end)

-- Runs main.lua in a new folder under `run`, with these files. Returns the profile.
local function run_files(files, ...)
  local folder = t.folder()
  for name, text in pairs(files) do t.write(folder .. "/" .. name, text) end
  reports.run(t.vm, { "-q", "-o", "out", ... }, folder)
  return folder .. "/out"
end

local function with_module(body)
  return run_files({ ["main.lua"] = "require('mod').load()",
    ["mod.lua"] = "local M = {}\n" .. body .. "\nreturn M" }, "main.lua")
end

local PARSE = "local function %s() for _ = 1, %d do end end\nfunction M.load() %s() end\n"

t.test("a function is matched by its definition, whatever becomes of its name", function()
  local old = with_module(PARSE:format("parse", 100, "parse"))
  local exported = with_module("\n\n" .. PARSE:format("parse", 1000, "parse") .. "M.parse = parse")
  t.equal(query(FUNCTIONS, old, exported)[1], "mod.parse 2>4 matched 900")
  for _, name in ipairs { "parse", "mod.parse" } do
    t.equal(diff(old, exported, "--fail-function=" .. name .. "=5").status, 1, name)
  end
  t.equal(query(FUNCTIONS, old, with_module(PARSE:format("read", 100, "read"))),
    { "read 2>2 guess 0" })
end)

t.test("a limit on a function that is gone passes only if nothing can be that function", function()
  local old = with_module(PARSE:format("parse", 100, "parse"))
  local renamed = with_module(PARSE:format("read", 1000, "read"))
  local result = diff(old, renamed, "--fail-function=parse=5")
  t.equal(result.status, 2)
  t.matches(result.stderr, "Limit not checked for parse.*may have been renamed")
  result = diff(old, with_module "function M.load() end", "--fail-function=parse=5")
  t.equal(result.status, 0)
  t.contains(result.stderr, "Limit kept: parse in mod.lua (gone")
end)

t.test("nor if a guess, or a function that was there already, may hide it", function()
  local function version(update, tick)
    local text = "local function %s() for _ = 1, 100 do end end\n"
      .. "local function tick() for _ = 1, %d do end end\n%s"
    return run_files({ ["main.lua"] = text:format(update, tick[1], tick[2]) }, "main.lua")
  end
  for _, pair in ipairs {
    { version("update", { 1, "update()" }), version("warm", { 1000, "warm() tick()" }) },
    { version("update", { 1, "update() tick()" }), version("unused", { 1000, "tick()" }) },
  } do
    t.equal(diff(pair[1], pair[2], "--fail-function=update=5").status, 2)
  end
end)

t.test("no limit is kept by a run that has newly failed", function()
  local function ending(status)
    return run_files({ ["main.lua"] = "os.exit(" .. status .. ")" }, "main.lua")
  end
  local passed, failed = ending(0), ending(1)
  t.contains(diff(passed, failed, "--fail-above=5").stderr, "ended with an exit status")
  for _, case in ipairs { { passed, failed, 2 }, { failed, failed, 0 }, { failed, passed, 0 } } do
    t.equal(diff(case[1], case[2], "--fail-above=5").status, case[3])
  end
end)

t.test("a chunk that is named after an address is the same in two runs", function()
  local function named(address)
    return run_files({ ["main.lua"] = "(loadstring or load)('return 1', '=table: ' .. ...)()" },
      "main.lua", address)
  end
  t.equal(query(".functions[]", named "0x55aa", named "0x7f00"), {})
end)

t.test("no limit is kept by a profile that lacks work", function()
  local whole = run_files({ ["main.lua"] = "for _ = 1, 1000 do end" }, "main.lua")
  local lacking = {
    run_files({ ["main.lua"] = "error 'no'" }, "main.lua"),
    run_files({ ["main.lua"] = "os.execute 'kill $PPID' while true do end" }, "main.lua"),
    costing("1\ntotals: 1", "#lcg version 1\ndesc: Warning: the time limit was reached; what ran "
      .. "after that is missing\n"),
  }
  for _, path in ipairs(lacking) do
    for _, limit in ipairs { "--fail-above=1000000", "--fail-function=(main)=1000000" } do
      t.equal({ diff(whole, path, limit).status, diff(path, whole, limit).status }, { 2, 2 }, limit)
    end
    t.contains(diff(whole, path, "--fail-above=1").stderr, "the new profile lacks work")
    t.equal(diff(whole, path).status, 0)
  end
end)

t.test("a stored profile of version 1 pairs with a new one whose names differ", function()
  local new = with_module [[
local function tick() for _ = 1, 10 do end end
local function wrap(fn) return function() return fn() end end
M.load = wrap(tick)]]
  -- As version 1 had it: no origins, the path with its "./", and a name from a path or a call site.
  local text = t.read(new):gsub("#lcg origin[^\n]*\n", ""):gsub("#lcg version 2", "#lcg version 1")
    :gsub("%) mod%.lua", ") ./mod.lua"):gsub("%) %(anonymous%)", ") other.thing")
    :gsub("%) tick", ") wrap")
  t.contains(text, "other.thing")
  t.equal(query(".functions[]", t.write("stored", text), new), {})
end)

t.test("a costly call that is added is the line that is new", function()
  local function script_with(line)
    return run_files({ ["main.lua"] = "local function a() end\nlocal function b() end\n"
      .. "local function c() for _ = 1, 99 do end end\nlocal function go()\na()\n" .. line
      .. "b()\nend\ngo()" }, "main.lua")
  end
  t.equal(query(LINES .. '| select(startswith("go"))', script_with "", script_with "c()\n"),
    { "go null>6 new 2" })
end)

t.test("a change too small for its percentage does not read as none", function()
  local result = diff("--fail-above=0", costing(100000), costing(100001))
  t.equal(result.status, 1)
  t.contains(result.stderr, "from 100,000 to 100,001 instructions (+<0.1%), and may grow by 0%")
  t.contains(diff(costing(100001), costing(100000)).stdout, "(-<0.1%)")
end)
