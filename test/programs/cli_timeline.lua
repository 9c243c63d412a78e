-- Timelines and labels in the commands, the exports and other people's viewers.
--
-- The sample has 8 frames of 10 ms, each with 3 samples in physics and 2 in draw. Frame 5 is 40 ms
-- longer: 30 in load, and 10 waiting in io.read. A worker crunches from 40 to 60 ms. All but draw
-- has a label, which changes after frame 4.
local t = require "lib.harness"
local node = require "programs.lib.node"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"
local viewers = require "programs.lib.viewers"

local SAMPLE = t.source_dir .. "/test/samples/version-2-timeline.callgrind"
local TRACE = t.source_dir .. "/test/samples/version-2.callgrind"

local function folded(...)
  return reports.output("convert", "--to=folded", "-o", "-", ...)
end

local function changed(path, ...)
  return t.write(path, (t.read(SAMPLE):gsub(...)))
end

t.test("the sample opens whole, also in both viewers", function()
  local function body(file) return (file:gsub("creator: [^\n]*", "")) end
  t.equal(body(reports.output("convert", "-o", "-", SAMPLE)), body(t.read(SAMPLE)))
  local report = viewers.annotate(SAMPLE, "--auto=no", "--show=Samples")
  t.equal({ report.complaints, report.total, viewers.kcachegrind(SAMPLE).complaints },
    { {}, 100, {} })
end)

t.test("a report names the slowest frames", function()
  t.contains(reports.output("report", SAMPLE),
    "\nTimeline: 0 ns to 120 ms; 2 threads; frames 1 to 8,"
    .. " with a median of 5.00 ms\nSlowest frames: 5 (45.0 ms), 1 (5.00 ms),")
  t.equal(reports.query(".timeline | [.frames, .to_microseconds, .slowest[0]]", SAMPLE),
    '[8,120000,{"frame":5,"microseconds":45000}]')
end)

t.test("frames, times and labels select their samples", function()
  t.equal(folded("--frames=5", SAMPLE),
    "frame;draw 2\nframe;load 30\nframe;load;io.read 10\nframe;physics 3\n")
  t.equal(folded("--frames=6-8", SAMPLE), "frame;draw 6\nframe;physics 9\n")
  t.equal(folded("--time=0.05-0.076", SAMPLE), "crunch 10\nframe;load 23\nframe;load;io.read 3\n")
  t.equal(folded("--label=menu", SAMPLE), "frame;physics 12\n")
  t.equal(folded("--label=play <i>", "--frames=4-6", "--event=Waiting", SAMPLE),
    "frame;load;io.read 10\n")
  t.equal(folded("--time=0-99", SAMPLE), folded(SAMPLE))
  t.equal(reports.query("[.labels[] | [.name, .self]]", "--by=label", SAMPLE),
    '[["play <i>",52],["(no label)",36],["menu",12]]')
  t.equal(reports.query("[.lines[] | [.line, .self]]", "--by=line", "--frames=5", SAMPLE),
    "[[5,30],[0,10],[2,3],[9,2]]")
  t.contains(reports.squeezed(reports.output("annotate", "--frames=5", SAMPLE)),
    "-> load (game.lua:4): 40 inclusive")
end)

t.test("a part is a profile, with its own frames and no others", function()
  reports.output("convert", "--frames=4-5", "-o", "part", SAMPLE)
  local part = profiles.read "part"
  t.equal({ part.totals, part.desc.Part }, { { Samples = 50, Waiting = 10 }, { "frames 4 to 5" } })
  t.equal(folded("--frames=5", "part"), folded("--frames=5", SAMPLE))
  t.contains(reports.refusal("report", "--frames=3", "part"), "the timeline has frames 4 to 5")
end)

t.test("a part that cannot be had is refused with the cause", function()
  for message, words in pairs {
    ["there is no frame 9: the timeline has frames 1 to 8"] = { "--frames=8-9", SAMPLE },
    ["counting from 1, not '0'"] = { "--frames=0", SAMPLE },
    ["not '5-3'"] = { "--frames=5-3", SAMPLE },
    ["not '1.5'"] = { "--frames=1.5", SAMPLE },
    ["--time must be a range of seconds"] = { "--time=1e3-", SAMPLE },
    ["runs from 0.000 to 0.120 s"] = { "--time=1-2", SAMPLE },
    ["no cost has the label 'men'. report --by=label"] = { "--label=men", SAMPLE },
    ["has no timeline. Record it with"] = { "--frames=1", TRACE },
    ["only for a whole recording"] = { "--frames=1", "--jit", SAMPLE },
  } do
    t.contains(reports.refusal("report", table.unpack(words)), message)
  end
  t.contains(reports.refusal("convert", "-o", "x.trace.json", TRACE), "needs a timeline")
end)

t.test("a damaged timeline is refused at its line", function()
  for message, change in pairs {
    ["stack 99 has not been defined"] = { "ticks 3000 0 %d+", "ticks 3000 0 99" },
    ["7 is too large"] = { "ticks 3000 0", "ticks 3000 7" },
    ["goes back in time"] = { "ticks 5000 ", "ticks 500 " },
    ["frame 7 is out of order"] = { "frame 20000 2", "frame 20000 7" },
    ["is not a number"] = { " 1.5 entities", " inf entities" },
    ["before any track"] = { "#lcg track [^\n]*\n", "" },
    ["before any label"] = { "#lcg label menu\n", "" },
  } do
    t.contains(reports.refusal("report", changed("bad", change[1], change[2])), message)
  end
end)

t.test("merge joins timelines of one time as tracks, and drops those of different times", function()
  reports.output("merge", "-o", "both", SAMPLE,
    changed("beside", "1700000000000000", "1700000000001000"))
  t.equal(folded("--frames=5", "both"), folded("--frames=5", SAMPLE))
  t.equal(reports.query("[.total, .timeline.frames]", "--time=0-1", "both"), "[200,8]")
  t.contains(t.read "both", "#lcg track worker.lua\n#lcg track main #3\n")
  for frame = 5, 6 do
    reports.output("convert", "--frames=" .. frame, "-o", "f" .. frame, SAMPLE)
  end
  t.run { reports.program, "merge", "-o", "two", "f5", "f6" }
  t.contains(reports.output("report", "two"), "Part: frame 5\nPart: frame 6\n")
  t.equal(reports.query("[.total, .timeline]", "two"), "[50,null]")
  local later = changed("later", "1700000000000000", "1700000001000000")
  t.contains(t.run { reports.program, "merge", "-o", "apart", SAMPLE, later }.stderr,
    "the timeline was dropped")
  t.write("joined", t.read(SAMPLE) .. t.read(later))
  for _, path in ipairs { "apart", "joined" } do
    t.equal(reports.query("[.timeline, .labels[2].self]", "--by=label", path), "[null,24]")
  end
end)

t.test("DevTools reads the frames, slices, marks and counters of a Chrome trace", function()
  reports.output("convert", "-o", "out.trace.json", SAMPLE)
  local result = node.run("lib/devtools.mjs", "out.trace.json")
  t.equal({ result.status, result.stderr }, { 0, "" })
  for _, line in ipairs {
    "Frames\t0\t40000\t50000\tFrame 5", "main\t1\t40000\t3000\tphysics",
    "main\t0\t40000\t43000\tframe", "main\t1\t43000\t40000\tload", "main\t2\t73000\t10000\tio.read",
    "worker.lua\t0\t40000\t20000\tcrunch",
  } do
    t.contains(result.stdout, "\n" .. line .. "\n")
  end
  t.matches(result.stdout, "\nmain\t%d\t43000\t0\tlevel <b>2\n")
  t.equal(t.succeed { "jq", "-cj", '[.traceEvents[] | select(.ph == "C") | .args.value][:3]',
    "out.trace.json" }, "[1.5,3,4.5]")
end)

t.test("speedscope's export keeps the order of time, for each thread", function()
  reports.output("convert", "-o", "out.speedscope.json", SAMPLE)
  t.equal(node.run("lib/speedscope.mjs", "out.speedscope.json").status, 0)
  t.equal(t.succeed { "jq", "-cj", "[.profiles[] | .name], .profiles[0].weights[6:12]",
    "out.speedscope.json" },
    '["Samples (main)","Waiting (main)","Samples (worker.lua)","Waiting (worker.lua)"]'
    .. "[3,2,3,30,10,2]")
end)

t.test("pprof finds the labels", function()
  t.need "go"
  reports.output("convert", "-o", "out.pprof", SAMPLE)
  local function top(...) return t.succeed { "go", "tool", "pprof", "-top", ..., "out.pprof" } end
  t.contains(top "-tagfocus=label=menu", "accounting for 12, 12.00% of 100 total")
  t.contains(top "-tagignore=label=.", "accounting for 36, 36.00% of 100 total")
end)

t.test("run takes --timeline alone or with seconds", function()
  t.write("frames.lua", 'for _ = 1, 3 do require("callgrind").frame() end')
  for _, flag in ipairs { "--timeline", "--timeline=60" } do
    local result = reports.run(t.vm, { "--mode=sample", flag, "-o", "out", "frames.lua" })
    t.equal(result.status, 0, result.stderr)
    t.equal(reports.query(".timeline.frames", "out"), "3")
  end
  t.contains(reports.refusal("run", "--timeline", "frames.lua"), "--timeline needs --mode=sample")
end)

t.test("a part of unknown recordings is compared with a whole by their totals", function()
  local whole = changed("whole", "Recordings: 1", "Recordings: 7")
  reports.output("convert", "--time=0.01-0.02", "-o", "part", whole)
  t.contains(t.succeed { reports.program, "diff", "--format=json", whole, "part" },
    '"per_recording":false')
end)
