-- The reader, merge and convert.
local t = require "lib.harness"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"

local function cli(...)
  return t.run { t.build_dir .. "/lua-callgrind", ... }
end

local function ok(...)
  local result = cli(...)
  t.equal({ result.status, result.stderr }, { 0, "" })
  return result.stdout
end

local function convert(path, format)
  return ok("convert", "--to", format or "callgrind", "-o", "-", path)
end

-- The totals, and { calls, self, inclusive } by name, added up over namesakes.
local function report(path, event)
  t.need "jq"
  t.write("report.json", ok("report", "--format=json", path, event and "--event=" .. event))
  local totals, rows = {}, {}
  local text = t.run { "jq", "-r", [[(.totals | to_entries[] | "T\t\(.key)\t\(.value)"),
    (.functions[] | "F\t\(.name)\t\(.calls // 0)\t\(.self)\t\(.inclusive)")]],
    "report.json" }.stdout
  for name, total in text:gmatch "T\t([^\t]*)\t(%d+)\n" do totals[name] = tonumber(total) end
  for name, calls, own, all in text:gmatch "F\t([^\t]*)\t(%d+)\t(%d+)\t(%d+)\n" do
    local row = rows[name] or { 0, 0, 0 }
    rows[name] = { row[1] + calls, row[2] + own, row[3] + all }
  end
  return totals, rows
end

local function rewrites_alike(path)
  local once = convert(path)
  t.equal(convert(t.write("once", once)) == once, true, "write, read, write of " .. path)
end

local SAMPLE = t.source_dir .. "/test/samples/version-1.callgrind"
local STACKS_SAMPLE = t.source_dir .. "/test/samples/version-1-stacks.callgrind"

local VERSION_2_SAMPLE = t.source_dir .. "/test/samples/version-2.callgrind"

t.test("a file of each format version opens whole", function()
  local function body(text) return (text:gsub("creator: [^\n]*", "")) end
  for _, path in ipairs { SAMPLE, STACKS_SAMPLE, VERSION_2_SAMPLE } do
    t.equal(body(convert(path)), body(t.read(path)))
  end
end)

-- By `luac -l`, each of its 6 emits runs 4 instructions, and each nest 6 but the last, with 2.
t.test("version 2 has one function for its levels, and no call for a resume", function()
  for times, path in ipairs { VERSION_2_SAMPLE, "twice" } do
    ok("merge", "-o", "twice", VERSION_2_SAMPLE, VERSION_2_SAMPLE)
    local _, rows = report(path)
    t.equal({ rows.task[1], rows.emit[1], rows.emit[3] }, { times, 6 * times, 56 * times })
    t.contains(ok("annotate", path), ("%d calls, %d inclusive"):format(5 * times, 46 * times))
  end
end)

t.test("version 1 keeps every event, and stacks for each", function()
  t.equal(report(STACKS_SAMPLE), { Instructions = 42, Allocated = 1168, NativeTime = 900 })
  for event, folded in pairs {
    Instructions = "draw 5\ndraw;label 10\nupdate 7\nupdate;label 20\n",
    Allocated = "draw;label 56\ndraw;label;string.rep 300\n"
      .. "update;label 112\nupdate;label;string.rep 700\n",
    NativeTime = "draw;label;string.rep 250\nupdate;label;string.rep 650\n",
  } do
    t.equal(ok("convert", "--to=folded", "--event=" .. event, "-o", "-", STACKS_SAMPLE), folded)
  end
end)

for name, flags in pairs {
  plain = {},
  ["instructions and jumps"] = { "--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes" },
  ["no compression"] = { "--compress-strings=no", "--compress-pos=no" },
  } do
  t.test("Valgrind's own file agrees with callgrind_annotate: " .. name, function()
    t.need("valgrind", "callgrind_annotate")
    local run = t.run("valgrind -q --tool=callgrind --callgrind-out-file=real "
      .. table.concat(flags, " ") .. " lua5.4 -e 'for i = 1, 300 do string.rep(i, 9) end'")
    t.equal(run.status, 0, run.stderr)
    local text = t.run { "callgrind_annotate", "--threshold=100", "--auto=no", "--show=Ir",
      "--show-percs=no", "real" }.stdout
    local expected, sum, count = {}, 0, 0
    for cost, fn in text:gmatch "\n *([%d,]+) +[^:\n ]+:([^\n]*)" do
      fn, cost = fn:gsub(" %[[^%]]*%]$", ""), tonumber((cost:gsub(",", "")))
      expected[fn], sum, count = (expected[fn] or 0) + cost, sum + cost, count + 1
    end
    assert(count > 100, "callgrind_annotate listed too little")
    local totals, rows = report "real"
    t.equal(totals.Ir, sum)
    for fn, cost in pairs(expected) do t.equal(rows[fn] and rows[fn][2], cost, fn) end
    rewrites_alike "real"
  end)
end

-- callgrind_annotate reads only one part, so here Valgrind's own totals are the reference.
t.test("Valgrind's own file with several parts", function()
  t.need "valgrind"
  t.run("valgrind -q --tool=callgrind --callgrind-out-file=parts --combine-dumps=yes "
    .. "--dump-every-bb=40000 lua5.4 -e 'x = 1'")
  local sum, parts = 0, 0
  for total in t.read("parts"):gmatch "\ntotals: (%d+)" do sum, parts = sum + total, parts + 1 end
  assert(parts > 1, "there is only one part")
  t.equal(report "parts", { Ir = sum })
  rewrites_alike "parts"
end)

local FOREIGN = [[
events: A B
event: Sum = A + 2 * B : Both
positions: instr line
ob=(1) app
fl=(1) main.c
fn=(1) main
0x10 3 20 1
+2 +1 5
cfi=(2) lib.c
cfn=(2) even
calls=1 0x50 7
* * 100 4
jump=3 +4 +1
+1 -1
fl=(2)
fn=(2)
0x50 7 30 4
cfn=(3) odd
calls=5 0x60 9
* * 300 9
fn=(3)
0x60 9 60
fi=(1)
+1 2 0xa
cfi=(2)
cfn=(2)
calls=4 0x50 7
* * 200 5
]]

t.test("the whole format, with recursion that other tools count twice", function()
  local totals, rows = report(t.write("foreign", FOREIGN))
  t.equal(totals, { A = 125, B = 5, Sum = 135 })
  t.equal(rows, { main = { 0, 25, 125 }, even = { 5, 30, 100 }, odd = { 5, 70, 100 } })
  rewrites_alike "foreign"
end)

local XDEBUG = [[
version: 1
creator: xdebug 3.2.0 (PHP 8.2.7)
cmd: /srv/index.php
part: 1
positions: line

events: Time_(10ns) Memory_(bytes)

fl=(1) php:internal
fn=(1) php::strlen
3 40 0

fl=(2) /srv/index.php
fn=(2) {main}
1 900 32
cfl=(1)
cfn=(1)
calls=1 0 0
3 40 0

summary: 1200 400000
]]

t.test("Xdebug's and callgrind.lua's files", function()
  t.equal({ report(t.write("xdebug", XDEBUG)) }, {
    { ["Time_(10ns)"] = 940, ["Memory_(bytes)"] = 32 },
    { ["{main}"] = { 0, 900, 940 }, ["php::strlen"] = { 1, 40, 40 } },
  })
  local old = "events: Instructions\nfl=[C]\nfn=pairs\n-1 0\nfl=a.lua\nfn=f\n2 10\n"
    .. "cfl=[C]\ncfn=pairs\ncalls=1 -1\n2 12\n"
  t.equal(select(2, report(t.write("old", old))).f, { 0, 10, 10 })
end)

t.test("Xdebug's appended runs add up, though each numbers its names anew", function()
  local banner = "\n==== NEW PROFILING FILE ==============================================\n"
  local other = XDEBUG:gsub("php::strlen", "php::count")
  t.equal(select(2, report(t.write("runs", banner .. XDEBUG .. banner .. other))), {
    ["{main}"] = { 0, 1800, 1880 }, ["php::strlen"] = { 1, 40, 40 }, ["php::count"] = { 1, 40, 40 },
  })
  t.contains(cli("report", t.write("cut", banner .. XDEBUG:match "(.*)summary" .. banner .. other))
    .stderr, "cut off")
end)

t.test("Cachegrind's dots are zeroes, and cg_diff's difference is refused by name", function()
  t.need "cg_diff"
  local text = "cmd: x\nevents: A B\nfl=a.c\nfn=f\n1 %d 2\nsummary: %d 2\n"
  t.equal(report(t.write("dots", (text:format(0, 0):gsub("1 0", "1 .")))), { A = 0, B = 2 })
  t.write("diff", t.succeed { "cg_diff", t.write("old", text:format(9, 9)),
    t.write("new", text:format(4, 4)) })
  t.matches(cli("report", "diff").stderr, "diff:%d+: a cost is negative.*cg_diff")
end)

local FOLDED = "main;draw 4\nmain;walk;walk;leaf 3\nmain 1\nmain;draw 2\nmain;with space 5\n"

t.test("folded stacks", function()
  local totals, rows = report(t.write("in.folded", FOLDED))
  t.equal({ totals, rows.main[3], rows.walk[3], rows.draw[2] }, { { Samples = 15 }, 15, 3, 6 })
  local sorted = "main 1\nmain;draw 6\nmain;walk;walk;leaf 3\nmain;with space 5\n"
  t.equal(convert("in.folded", "folded"), sorted)
  t.equal(convert(t.write("stacks", convert "in.folded"), "folded"), sorted)
  rewrites_alike "in.folded"
end)

for form, case in pairs {
  ["a semicolon at the end"] = { "a;b; 3\na;b 1\na;;\t2\n", "a 2\na;b 4\n" },
  ["a count with no frames"] = { " 7\na 1\n; 2\n", "(no frames) 9\na 1\n" },
  ["decimals that are whole"] = { "a 30.0\nb 2.\nc 0.99999999\n", "a 30\nb 2\nc 1\n" },
  ["fractions"] = { "a 2\nb 0.25\na 1.0000006\n", "a 3000001\nb 250000\n", "Millionths" },
  ["names that all end in numbers"] = { "w 1; 10\nw 2; 30\n", "w_1 10\nw_2 30\n" },
  ["a name that ends in a number"] = { "a;level 3 10\na 1\n", "a 1\na;level_3 10\n" },
} do
  t.test("folded stacks with " .. form, function()
    t.equal(convert(t.write("odd.folded", case[1]), "folded"), case[2])
    t.equal(next((report "odd.folded")), case[3] or "Samples")
  end)
end

t.test("stray lines in folded stacks are counted, and the total is flamegraph.pl's", function()
  local flamegraph = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
  if not pcall(t.read, flamegraph) then t.lacks "libdevel-nytprof-perl" end
  t.write("stray.folded",
    "Sampling...\na;b; 30.0\n 5\na;chunk: x = {}\ny:2 1\na;c -4\na 0x10\na 7\n")
  local drawn = t.run { "perl", flamegraph, "stray.folded" }
  t.contains(drawn.stderr, "Ignored 4 lines")
  t.contains(ok("report", "stray.folded"),
    "skipped 4 lines that have no count, the first at line 1")
  t.equal(report "stray.folded", { Samples = tonumber(drawn.stdout:match "<title>all %((%d+)") })
end)

t.test("folded output is in byte order, whatever the names", function()
  math.randomseed(7)
  local names, seen, lines = { "a", "a b", "a!", "a.b", "ab", "a<", "\195\169" }, {}, {}
  for _ = 1, 300 do
    local frames = {}
    for i = 1, math.random(4) do frames[i] = names[math.random(#names)] end
    local stack = table.concat(frames, ";")
    if not seen[stack] then
      seen[stack], lines[#lines + 1] = true, stack .. " " .. math.random(99)
    end
  end
  t.write("random.folded", table.concat(lines, "\n") .. "\n")
  t.equal(convert("random.folded", "folded"), t.run("LC_ALL=C sort random.folded").stdout)
end)

t.test("a file reads the same however it was saved", function()
  for _, text in ipairs { t.read(SAMPLE), FOREIGN, FOLDED } do
    local clean = convert(t.write("clean", text))
    for name, variant in pairs {
      crlf = text:gsub("\n", "\r\n"),
      cr = text:gsub("\n", "\r"),
      bom = "\239\187\191" .. text,
      blank = "\n" .. text:gsub("\n", " \t\n\n"),
      utf16 = "\255\254" .. text:gsub(".", "%0\0"),
    } do
      t.equal(convert(t.write("variant", variant)), clean, name)
    end
    local command = t.quote(t.build_dir .. "/lua-callgrind") .. " convert -o - -"
    for _, feed in ipairs {
      "cat clean", "gzip <clean", "(head -n 3 clean | gzip; tail -n +4 clean | gzip)",
    } do
      t.equal(t.run(feed .. " | " .. command).stdout, clean, feed)
    end
  end
end)

t.test("UTF-16 of either order is read, and a broken pair is refused", function()
  t.need "iconv"
  local clean = convert(t.write("clean", ("main;é日😀 1\n"):rep(20000)))
  for order, mark in pairs { LE = "\255\254", BE = "\254\255" } do
    local wide = t.run { "iconv", "-f", "UTF-8", "-t", "UTF-16" .. order, "clean" }.stdout
    t.equal(convert(t.write("wide", mark .. wide)), clean, order)
  end
  for _, units in ipairs { "\0\216a\0", "\0\220a\0" } do
    t.write("bad", "\255\254" .. units)
    t.contains(t.run { t.build_dir .. "/lua-callgrind", "report", "bad" }.stderr,
      "not valid UTF-16")
  end
end)

t.test("malformed input gets file, line and cause", function()
  local head = "events: A\r\n\r\nfn=f\n"
  for text, problem in pairs {
    [""] = "1: the file is empty",
    ["hello\n"] = "1: this is neither",
    ["\127ELF\0\0"] = "1: a zero byte",
    ["fn=f\n1 1\n"] = "1: the line 'events:' is missing",
    ["events: A A\n"] = "1: the event A is listed twice",
    ["events: A\n1 1\n"] = "2: a cost comes before",
    ["version: 2\n"] = "1: version 2",
    ["# callgrind format\n#lcg version 3\n"] = "2: format version 3 needs a newer",
    [head .. "1 1.5\n"] = "4: '1.5' is not a whole number",
    [head .. "1 -5\n"] = "4: a cost is negative",
    [head .. "1 -x\n"] = "4: '-x' is not a whole number",
    [head .. "1 2 3\n"] = "4: there are more costs",
    [head .. "1 18446744073709551616\n"] = "4: 18446744073709551616 does not fit",
    [head .. "1 18446744073709551615\n2 1\n"] = "5: the costs add up to more than 64 bits",
    [head .. "fn=(7)\n"] = "4: the name (7) has not been defined",
    [head .. "calls=1 1\n"] = "4: a call comes before",
    [head .. "cfn=g\ncalls=1 1\nfn=g\n"] = "6: the line after 'calls='",
    [head .. "1 1\ntotals: 2\n"] = "5: the file is cut off or damaged",
    [head .. "1 1\nevents: B\nfn=f\n"] = "6: this part has the event B",
    ["1\n2\n"] = "1: this is neither",
    ["local x = 1\nprint(x)\nreturn x"] = "2: this is neither",
    ["Notice: x\nevents: A\nfn=f\n1 5\n2 x 5\n3 x 5\n4 x 5\n"] = "1: this is neither",
    ["a;b 1 2\na;c 0 5.5\n 3 4\n"] = "3: each line has two counts",
    ["a 18446744073709551615\nb 1\n"] = "2: the counts add up to more than 64 bits",
    ["a 18446744073710\nb 0.5\n"] = "2: the counts add up to more than 64 bits",
  } do
    local result = cli("report", t.write("bad", text))
    t.equal({ result.status, result.stdout }, { 2, "" }, problem)
    t.contains(result.stderr, "bad:" .. problem)
  end
  t.contains(cli("report", "missing").stderr, "cannot read 'missing': No such file")
  t.contains(cli("report", ".").stderr, "Is a directory")
end)

t.test("a file that is cut off is never taken for whole", function()
  local text = t.read(SAMPLE)
  for length = 1, #text - 2, 23 do
    t.equal(cli("report", t.write("cut", text:sub(1, length))).status, 2, length .. " bytes")
  end
  t.contains(cli("report", t.write("cut", text:sub(1, -3))).stderr, "cut off")
  t.contains(cli("report", t.write("cut", XDEBUG:match "^(.*)summary")).stderr, "cut off")
  t.contains(cli("report", t.write("cut", "a;b 12")).stderr, "may be cut off")
  t.run("gzip <" .. t.quote(SAMPLE) .. " | head -c -4 >cut")
  t.contains(cli("report", "cut").stderr, "cut off")
end)

t.test("what follows gzip data is not dropped in silence", function()
  t.write("a", "a;b 12\n")
  for _, rest in ipairs { "cat a", "gzip <a | tail -c +2; cat a", "yes 'a 1' | head -n 99999" } do
    t.run(("(gzip <a; %s) >joined"):format(rest))
    t.contains(cli("report", "joined").stderr, "the gzip data is damaged")
    local piped = t.run("cat joined | " .. t.quote(t.build_dir .. "/lua-callgrind") .. " report -")
    t.contains(piped.stderr, "the gzip data is damaged")
  end
end)

t.test("merge adds up lines, calls and recordings", function()
  local one, files = profiles.read(SAMPLE), {}
  for i = 1, 300 do files[i] = SAMPLE end
  ok("merge", "-o", "sum", table.unpack(files))
  local sum = profiles.read "sum"
  t.equal({ sum.desc.Recordings, sum.desc.VM, sum:names() },
    { { "300" }, one.desc.VM, one:names() })
  for file, lines in pairs(one:lines()) do
    for line, cost in pairs(lines) do t.equal(sum:lines()[file][line], 300 * cost) end
  end
  for i, edge in ipairs(one.edges) do t.equal(sum.edges[i].calls, 300 * edge.calls) end
end)

t.test("merge matches events by name, and refuses what does not add up", function()
  t.write("ab", "events: A B\nfn=f\n1 1 10\n")
  ok("merge", "-o", "sum", "ab", t.write("ba", "events: B A\nfn=f\n1 200 20\n"))
  t.equal(report "sum", { A = 21, B = 210 })
  local before = t.read "sum"
  local result = cli("merge", "-o", "sum", "ab", t.write("a", "events: A\nfn=f\n1 1\n"))
  t.equal({ result.status, t.read "sum" }, { 2, before })
  t.contains(result.stderr, "cannot add 'a': it lacks the event B")
  ok("merge", "-o", "sum.folded", t.write("x", "a;b 1\n"), t.write("y", "a;b 2\nc 1\n"))
  t.equal(t.read "sum.folded", "a;b 3\nc 1\n")
end)

t.test("merge keeps two functions of one line apart, also across an edit", function()
  local source =
    "for _, f in ipairs { function() end, function() for _ = 1, 50 do end end } do f() end\n"
  for _, name in ipairs { "old", "new" } do
    t.write("twins.lua", source .. "-- " .. name)
    local result = reports.run("lua5.4", { "-q", "-o", name, "twins.lua" })
    t.equal(result.status, 0, result.stderr)
  end
  ok("merge", "-o", "both", "old", "new")
  t.write("both.json", ok("report", "--format=json", "both"))
  t.equal(t.succeed { "jq", "-c", '[.functions[] | select(.name | test("anon")) | .calls]',
    "both.json" },
    "[1,1,1,1]\n")
end)

t.test("files joined end to end keep their stacks only if all have them", function()
  local part = "# callgrind format\nversion: 1\n#lcg version 1\nevents: A\nfn=(1) f\n1 5\n"
  local without = part .. "totals: 5\n"
  local with = part .. "#lcg stacks\n#lcg stack 0 1 0 5\ntotals: 5\n"
  t.equal(convert(t.write("both", with .. with), "folded"), "f 10\n")
  for _, joined in ipairs { with .. without, without .. with } do
    t.equal(report(t.write("joined", joined)), { A = 10 })
    t.contains(ok("report", "joined"), "stacks were dropped")
    t.equal(cli("convert", "--to=folded", "-o", "-", "joined").status, 2)
  end
end)

t.test("convert refuses to invent stacks", function()
  local result = cli("convert", "-o", "out.folded", SAMPLE)
  t.equal({ result.status, (io.open "out.folded") }, { 2 })
  t.contains(result.stderr, "stacks = true")
end)
