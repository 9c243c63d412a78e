-- Sampled profiles in files, dumps and reports. The figures follow from the stacks in SAMPLE.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local SAMPLE = t.source_dir .. "/test/samples/version-1-samples.callgrind"
local TRACED = t.source_dir .. "/test/samples/version-1.callgrind"

local function variant(name, ...)
  local text, edits, count = t.read(SAMPLE), { ... }
  for i = 1, #edits, 2 do
    text, count = text:gsub(edits[i], edits[i + 1])
    assert(count > 0, edits[i])
  end
  return t.write(name, text)
end

local function dump(path) return reports.output("convert", "--to=samples", "-o", "-", path) end
local function text(...) return reports.squeezed(reports.output("report", ...)) end
local function chains(...) return text(...):match "Callers, nearest first\n(.-\n)\n" end

local query = reports.query

local function merge(...)
  t.equal(t.run({ reports.program, "merge", "-o", "sum", ... }).status, 0)
  return "sum"
end

t.test("samples are written back byte for byte", function()
  local function body(file) return (file:gsub("creator: [^\n]*", "")) end
  t.equal(body(reports.output("convert", "-o", "-", SAMPLE)), body(t.read(SAMPLE)))
end)

t.test("bad records are refused", function()
  for line, message in pairs {
    ["0 1 0"] = "stack 0 has not been defined",
    ["11 1 0"] = "stack 11 has not been defined",
    ["1 1 6"] = "6 is not a state of the VM",
    ["1 1"] = "a number is missing",
  } do
    t.contains(reports.refusal("report", variant("bad", "sample 10 1 2", "sample " .. line)),
      message)
  end
end)

t.test("the dump has each record's weight, state, text and frames", function()
  local all = dump(SAMPLE)
  t.contains(all, "# Records: 6\n")
  t.contains(all, "# Dropped records: 2\n# Dropped captures: 1\n")
  t.contains(all, "\nsample 2 weight 1 state C\n\t0\tC\tstring.rep\t[C]\t0\n"
    .. "\t1\tLua\tdraw\tmain.lua\t11\n\t2\tmain\t(main)\tmain.lua\t14\n"
    .. "\nsample 3 weight 20 state collector\ntext \\x20a\\x0a\\x09\\xff\\x5cx41\\x20\n"
    .. "\t0\tVM\t(collector)\t[C]\t0\n\t1\tLua\tleaf\tmain.lua\t2\n")
  t.contains(all, "\nsample 5 weight 40 state compiled\ntext 12\n")
end)

t.test("an empty dump says why, and one without records is refused", function()
  local records = "#lcg sample [^\n]*\n"
  t.contains(dump(variant("empty", records, "")), "# Empty: every record was dropped")
  t.contains(dump(variant("empty", records, "", "records: 2", "records: 0")), "before its first")
  for _, path in ipairs { TRACED, variant("plain", "#lcg sample[^\n]*\n", "") } do
    t.contains(reports.refusal("convert", "--to=samples", "-o", "-", path),
      'format = "samples" or capture')
  end
end)

t.test("merging keeps records with their own stacks and texts", function()
  local other = variant("other", "draw", "blit", "term: f", "type: g")
  local all = dump(merge(SAMPLE, other))
  t.contains(all, "# Records: 12\n")
  t.contains(all, "# Dropped records: 4\n")
  t.contains(all, "sample 7 weight 60 state compiled\ntext type: g(x)\n")
  t.contains(all, "sample 8 weight 1 state C\n\t0\tC\tstring.rep\t[C]\t0\n\t1\tLua\tblit\t")
  local plain = variant("plain", "#lcg sample[^\n]*\n", "", "desc: Dropped[^\n]*\n", "")
  t.contains(dump(merge(SAMPLE, plain)), "# Dropped records: 10\n")
  t.contains(dump(merge(plain, SAMPLE)), "# Dropped records: 10\n")
  local flat = variant("flat", "#lcg s[^\n]*\n", "")
  t.equal(t.read(merge(SAMPLE, flat)):find "#lcg s", nil)
end)

t.test("a part with no samples leaves no warning in a sum that has some", function()
  for name, source in pairs { idle = "", busy = "repeat until os.clock() > 0.1" } do
    t.write(name .. ".lua", source)
    local result = reports.run("lua5.4",
      { "--mode=sample", "--interval=20", "-o", name, name .. ".lua" })
    t.equal(result.status, 0, result.stderr)
  end
  t.contains(text(merge("idle", "idle")), "Warning: there are no samples")
  t.equal(text(merge("idle", "busy")):find "Warning", nil)
  t.equal(text(merge("busy", "idle")):find "Warning", nil)
end)

t.test("merge and diff warn of different intervals, and diff of noise", function()
  local slow = variant("slow", "2 ms", "5 ms")
  t.contains(text(merge(SAMPLE, slow)), "interval asked: mixed")
  t.contains(text "sum", "Warning: this adds up samples of different intervals")
  t.equal(text(merge(SAMPLE, SAMPLE)):find "Warning", nil)
  local diff = t.run({ reports.program, "diff", SAMPLE, slow }).stdout
  t.contains(diff, "samples are noisy")
  t.contains(diff, "the intervals differ (2 ms, 5 ms)")
  t.equal(diff:find "Calls", nil)
end)

t.test("samples of wall time and of CPU time are not added up or compared in silence", function()
  local wall = variant("wall", "of CPU time", "of wall time",
    "2 ms\n", "2 ms\ndesc: Clock: wall time, so waiting counts too\n")
  local MIXED = "this adds up samples of CPU time and of wall time"
  t.equal(text(merge(wall, wall)):find "Warning", nil)
  t.contains(text "sum", "Clock: wall time")
  for _, parts in ipairs { { SAMPLE, wall }, { wall, SAMPLE } } do
    t.contains(t.run { reports.program, "merge", "-o", "sum", parts[1], parts[2] }.stderr, MIXED)
    t.contains(t.read "sum", "Samples : Samples of CPU time and of wall time\n")
    for _, path in ipairs { "sum", t.write("joined", t.read(parts[1]) .. t.read(parts[2])) } do
      t.contains(text(path), "Warning: " .. MIXED)
      t.contains(text(path), "Clock: CPU time in some parts, and wall time in others")
    end
  end
  t.contains(t.run { reports.program, "diff", SAMPLE, wall }.stdout,
    "the clocks differ (CPU time, wall time)")
end)

t.test("the report has the rate, the states and the functions down to 1%", function()
  local report = text(SAMPLE)
  t.contains(report, "CPU time: 400.0 ms; interval asked: 2 ms; reached: 20.0 stack reads per CPU "
    .. "second\nVM states: compiled 70.0%, interpreter 19.5%, C 0.5%, collector 10.0%\n")
  t.contains(report, "140 70.0% 280.0 160 80.0% 320.0 leaf main.lua:1\n")
  t.contains(report, "3 more not shown")
  t.equal(report:find "Calls" or report:find "string.rep", nil)
  t.contains(text("--threshold=0.5", SAMPLE), "1 ~0.5% 2.0 string.rep draw < (main) (main.lua)")
  t.contains(text("-n", "0", SAMPLE), "string.rep")
  t.equal(chains(SAMPLE), [[
100 50.0% 200.0 leaf update < (main) (main.lua)
40 20.0% 80.0 leaf draw < (main) (main.lua)
39 19.5% 78.0 update (main) (main.lua)
20 10.0% 40.0 (collector) leaf < update < (main) (main.lua)
]])
end)

t.test("chains are counted, cut and added up", function()
  local folded = t.write("folded", "a;x;f 4\nb;x;f 4\nc;f 6\nd;f 2\nf 3\nf;g;f 1\n")
  t.equal(chains(folded), "6 ~30.0% f c\n4 ~20.0% f x < a\n4 ~20.0% f x < b\n")
  t.equal(chains("--chain-depth=1", folded), "8 ~40.0% f x\n6 ~30.0% f c\n3 ~15.0% f (no caller)\n")
  t.equal(chains("--chains=1", folded), "6 ~30.0% f c\n")
  t.equal(chains("--chains=0", folded), nil)
  t.equal(chains("--sort=inclusive", "-n", "1", "--chain-depth=1", "--chains=9", folded),
    "8 ~40.0% f x\n6 ~30.0% f c\n4 ~20.0% f (no caller)\n2 ~10.0% f d\n")
  t.equal(chains(t.write("deep", "a;b;c;d;e;f;g 1\n")), "1 ~100.0% g f < e < d < c < b\n")
  t.contains(reports.refusal("report", "--chains=1", TRACED), "chains need whole call stacks")
  t.contains(reports.refusal("report", "--chain-depth=0", SAMPLE), "at least 1")
end)

t.test("chains are in Markdown and JSON", function()
  t.contains(text("--format=markdown", SAMPLE),
    "| 100 | 50.0% | 200.0 | leaf | update &#60; (main) (main.lua) |")
  t.need "jq"
  local json = t.write("json", reports.output("report", "--format=json", SAMPLE))
  local result = t.run { "jq", "-cj", [=[
    [.functions[0] | .calls, (.chains[] | [.cost, .callers[].name])],
    (.sampling | [.interval, .cpu_microseconds, .stack_reads, .states.collector])]=], json }
  t.equal(result.stdout,
    '[null,[100,"update","(main)"],[40,"draw","(main)"]]["2 ms",400000,8,20]')
end)

t.test("a profile object gives its chains", function()
  local result = t.script [[
    local callgrind = require "callgrind"
    local function leaf() end
    local function often() for _ = 1, 3 do leaf() end end
    local function seldom() leaf() end
    local function outer() often() seldom() end
    callgrind.start { file = false, stacks = true }
    outer()
    local _, profile = callgrind.stop()
    for _, row in ipairs(profile:chains { depth = 2 }) do
      if row.name == "leaf" then
        print(row.line, row.self, table.concat(row.chains[1], " "),
          table.concat(row.chains[2], " "))
      end
    end
    print(profile:report { chains = 1, depth = 1 }:match "leaf +often\n" ~= nil)
    print(select(2, pcall(profile.chains, profile, { depth = 0 })))]]
  t.equal(result.stderr, "")
  t.contains(result.stdout, "2\t4\t3 often outer\t1 seldom outer\ntrue\n")
  t.contains(result.stdout, "'depth' must be a whole number from 1 up")
end)

t.test("run refuses bad options of the sampler", function()
  for message, flags in pairs {
    ["--mode must be trace, sample or memory"] = { "--mode=fast" },
    ["--interval needs --mode=sample"] = { "--interval=2" },
    ["--lines needs --mode=sample"] = { "--lines" },
    ["--format=samples needs --mode=sample"] = { "--format=samples" },
    ["--portable needs --mode=trace"] = { "--mode=sample", "--portable" },
    ["from 0.1 to 60000, not '0'"] = { "--mode=sample", "--interval=0" },
    ["not 'nan'"] = { "--mode=sample", "--interval=nan" },
    ["not '1.2.3'"] = { "--mode=sample", "--interval=1.2.3" },
    ["from 1 to 100000, not '1.5'"] = { "--depth=1.5" },
  } do
    t.contains(reports.refusal("run", "--lua=" .. t.vm, flags[1], flags[2] or "-q", "x.lua"),
      message)
  end
end)

t.test("run hands the sampler its options", function()
  t.write("busy.lua", [[
    local function spin() repeat for _ = 1, 1e5 do end until os.clock() > 0.2 end
    local function outer() spin() end
    outer()]])
  local function run(flag)
    local result = reports.run(t.vm,
      { "-o", "out", "--mode=sample", "--interval=1.5", "--depth=1", flag, "busy.lua" })
    t.equal(result.status, 0, result.stderr)
    return t.read "out"
  end
  t.contains(run "--lines", "\n#lcg stacks lines\n")
  local all = run "--format=samples"
  t.contains(all, "# Interval: 1.5 ms\n")
  t.contains(all, "\t0\tLua\tspin\tbusy.lua\t1\n\t1\tcut\t")
end)

local WALL = t.source_dir .. "/test/samples/version-2-samples.callgrind"

t.test("states, waiting and LuaJIT's causes are written back, and add up", function()
  local function body(file) return (file:gsub("creator: [^\n]*", "")) end
  t.equal(body(reports.output("convert", "-o", "-", WALL)), body(t.read(WALL)))
  local sum = merge(WALL, WALL)
  t.contains(t.read(sum), "\n#lcg jit closure 22 2 160 20 7 - main.lua\n")
  t.equal(query("[.functions[] | select(.name == \"spawn\") | .states[]]", sum),
    "[0,160,0,0,0,0]")
end)

t.test("the report gives each function's states, the top cause and what is unsure", function()
  local report = text(WALL)
  t.contains(report, "\nHint: 45.0% of the samples have one cause in LuaJIT: main.lua:7: a closure")
  t.contains(report, "\n80 40.0% 160.0 90 45.0% 180.0 - 100.0% - spawn main.lua:5\n")
  t.contains(report, "\n60 30.0% 120.0 60 30.0% 120.0 - - 100.0% io.read [C]\n")
  t.contains(report, "\n50 25.0% 100.0 50 25.0% 100.0 90.0% 10.0% - move main.lua:1\n")
  t.contains(report, "\n10 ~5.0% 20.0 10 ~5.0% 20.0 - - - (compiler) [C]\n")
  t.contains(report, "~ marks under 20 samples")
  t.contains(report, "(compiler): LuaJIT's compiler, under")
end)

t.test("--jit lists causes by cost, with flushes but without harmless aborts", function()
  t.equal(query("[.jit[] | [.kind, .file, .line, .samples]]", "--jit", WALL),
    '[["closure","main.lua",7,90],["builtin","lib/a b.lua",3,5],["flush-by-program",null,0,0]]')
  local report = text("--jit", WALL)
  t.contains(report, "with 4 traces, 14 aborts and 1 flush.")
  t.contains(report, "80 interpreting and 10 compiling; 11 aborts, then blacklisted\nCure: Define")
  t.contains(report, "lib/a b.lua:3: a built-in function cannot be compiled with these arguments "
    .. "(ffi.typeof)")
  t.equal(text("--jit", "-n", "1", WALL):match "%d+ more not shown", "2 more not shown")
  t.contains(reports.refusal("report", "--jit", TRACED), "sampled on LuaJIT")
  t.contains(reports.refusal("report", "--jit", "--by=line", WALL), "neither --by")
end)

t.test("a reason from a later version is shown as unknown", function()
  local later = t.write("later", (t.read(WALL):gsub("jit closure", "jit novel")))
  t.contains(text("--jit", later), "main.lua:7: the compiler gave up for a reason that this")
  t.contains(reports.output("convert", "-o", "-", later), "#lcg jit novel 11")
end)
