-- Memory and heap profiles in the commands, and in other people's viewers.
local t = require "lib.harness"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"
local viewers = require "programs.lib.viewers"

local MEMORY = t.source_dir .. "/test/samples/version-2-memory.callgrind"
local HEAP = t.source_dir .. "/test/samples/version-2-heap.callgrind"

local function text(...)
  return reports.squeezed(reports.output(...))
end

-- A copy of a sample in which some numbers are others.
local function changed(path, sample, numbers)
  return t.write(path, (t.read(sample):gsub("%d+", numbers)))
end

t.test("the samples of both modes open whole, also in both viewers", function()
  local function body(file) return (file:gsub("creator: [^\n]*", "")) end
  for path, total in pairs { [MEMORY] = { "Live", 7000 }, [HEAP] = { "Bytes", 9900 } } do
    t.equal(body(reports.output("convert", "-o", "-", path)), body(t.read(path)))
    local report = viewers.annotate(path, "--auto=no", "--show=" .. total[1])
    t.equal({ report.complaints, report.total, viewers.kcachegrind(path).complaints },
      { {}, total[2], {} })
  end
end)

t.test("merge keeps the highest peak, line by line, and adds up the rest", function()
  local higher = changed("higher", MEMORY,
    { ["4000"] = "5000", ["6000"] = "7500", ["10000"] = "12500" })
  for _, files in ipairs { { MEMORY, higher }, { higher, MEMORY } } do
    reports.output("merge", "-o", "sum", table.unpack(files))
    local sum = profiles.read "sum"
    t.equal(sum.totals, { Live = 14000, Allocated = 198000, Peak = 12500 })
    t.equal(sum:lines "Peak"["game.lua"], { [2] = 7500, [5] = 5000 })
    t.equal(reports.output("convert", "--to=folded", "--event=Peak", "-o", "-", "sum"),
      "update;draw 5000\nupdate;spawn 7500\n")
  end
end)

t.test("a peak is not divided among recordings", function()
  reports.output("merge", "-o", "sum", MEMORY, MEMORY)
  t.contains(text("report", "sum"), "Per recording: 7,000")
  t.equal(text("report", "--event=Peak", "sum"):find "Per recording", nil)
  local diff = t.run { reports.program, "diff", "--event=Peak", MEMORY, "sum" }
  t.contains(diff.stdout, "Change: 0 bytes")
  t.contains(diff.stderr, "a change of a few times 500 bytes may be noise")
end)

t.test("a sampled profile says that it is an estimate, and an exact one does not", function()
  t.contains(text("report", MEMORY), "Estimated from one sample in 500 bytes")
  t.equal(reports.query(".rate", MEMORY), "500")
  t.equal(text("report", changed("exact", MEMORY, { ["500"] = "1" })):find "Estimated", nil)
end)

t.test("a heap has paths, types and a tree of holders", function()
  local report = text("report", HEAP)
  t.contains(report, "\n8,000 80.8% 8,000 80.8% _G;Bus;listeners;[*]\n")
  t.contains(report, "\n6,000 60.6% Enemy\n")
  t.equal(reports.query("[.types[] | [.name, .self]]", "--by=type", "--event=Objects", HEAP),
    '[["function",20],["Enemy",10],["table",3]]')
  t.contains(text("annotate", HEAP), "\n9,900 100.0% 1,000 _G\n8,900 89.9% 100 . Bus\n")
  t.contains(reports.refusal("report", "--by=type", MEMORY), "heap")
end)

t.test("no report of a heap speaks of calls, functions or lines", function()
  local later = changed("later", HEAP, { ["2000"] = "3000", ["8000"] = "9000", ["8800"] = "9800",
    ["8900"] = "9900", ["9900"] = "10900" })
  for _, words in ipairs {
    { "report", HEAP }, { "report", "--function=_G;Bus", HEAP }, { "annotate", HEAP },
    { "report", "--format=markdown", HEAP }, { "diff", HEAP, later },
    { "diff", "--format=markdown", HEAP, later },
  } do
    local output = text(table.unpack(words)):gsub("[^\n]*%% |? ?`?function`?[ |]*\n", "")
    output = output:gsub("%S*%.callgrind", "")
    for _, word in ipairs { "call", "function", "line" } do
      t.equal(output:lower():find(word), nil, output)
    end
  end
  t.contains(text("diff", HEAP, later), "\n+1,000 +12.5% 8,000 9,000 +1,000 _G;Bus;listeners;[*]\n")
  t.equal(t.run { reports.program, "diff", "--fail-above=10%", HEAP, later }.status, 1)
  t.equal(t.run { reports.program, "diff", "--fail-above=11%", HEAP, later }.status, 0)
end)

t.test("pprof knows both as heap profiles", function()
  t.need "go"
  for _, case in ipairs {
    { MEMORY, "-inuse_space", "7000B" }, { MEMORY, "-alloc_space", "99000B" },
    { HEAP, "-inuse_space", "9900B" }, { HEAP, "-inuse_objects", "33" },
  } do
    reports.output("convert", "-o", "out.pprof", case[1])
    local unit = case[3]:find "B" and "-unit=B" or "-unit=count"
    t.contains(t.succeed { "go", "tool", "pprof", "-top", unit, case[2], "out.pprof" },
      " of " .. case[3] .. " total")
  end
end)

for _, vm in ipairs(t.vms) do
  t.test("run --mode=memory: " .. vm, function()
    t.write("keeps.lua", [[
      local kept = {}
      for i = 1, 20 do
        kept[i] = i .. ("k"):rep(1e5)
        local _ = i .. ("g"):rep(3e5)
      end]])
    local result = reports.run(vm, { "--mode=memory", "--rate=1000", "-o", "out", "keeps.lua" })
    t.equal(result.status, 0, result.stderr)
    t.matches(result.stderr, "Function\n[^\n]* keeps.lua:3 ")
    local profile = profiles.read "out"
    t.equal({ profile.desc.Rate, profile.desc.Warning }, { { "1000" } })
    t.equal(profile:lines "Live"["keeps.lua"][3] // 1e5, 20)
  end)
end

t.test("joined memory profiles are refused, as their peaks would add up", function()
  local result = t.run { reports.program, "report", t.write("joined", t.read(MEMORY):rep(2)) }
  t.equal(result.status, 2)
  t.contains(result.stderr, "Peak does not add up")
end)

for _, vm in ipairs(t.vms) do
  t.test("what the stack held at an uncaught error is Live, on " .. vm, function()
    t.write("dies.lua", 'local function main() local kept = ("x"):rep(1e6) error(#kept) end main()')
    reports.run(vm, { "--mode=memory", "--rate=1", "-o", "died", "dies.lua" })
    assert(profiles.read("died").totals.Live >= 1e6)
  end)
end
