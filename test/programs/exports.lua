-- The exports, as read by Go's pprof and checked by speedscope's schema.
local t = require "lib.harness"
local profiles = require "lib.profile"
local node = require "programs.lib.node"
local reports = require "programs.lib.reports"

local SAMPLE = t.source_dir .. "/test/samples/version-1-stacks.callgrind"
local UNITS = { Allocated = "B", NativeTime = "ns" }

local function convert(input, output, ...)
  reports.output("convert", "-o", output, input, ...)
  return output
end

local function pprof(path, ...)
  t.need "go"
  t.read(path) -- pprof would take the name of a missing file for an address
  local command = { "go", "tool", "pprof", "-nodefraction=0", ... }
  command[#command + 1] = path
  local result = t.run(command)
  t.equal({ result.status, result.stderr }, { 0, "" }, "pprof")
  return result.stdout
end

-- Returns { [name] = { own cost, inclusive cost } } and the total. `index` counts events from 0.
local function pprof_top(path, index, unit, ...)
  local text = pprof(path, "-top", "-sample_index=" .. index, "-unit=" .. (unit or "count"), ...)
  local rows = {}
  for own, inclusive, name in text:gmatch "\n *(%d+)%a* +%S+%% +%S+%% +(%d+)%a* +%S+%%  ([^\n]*)" do
    assert(not rows[name], "listed twice: " .. name)
    rows[name] = { tonumber(own), tonumber(inclusive) }
  end
  return rows, tonumber(text:match " of (%d+)%a* total")
end

-- Returns a list of { name, unit, length, stacks = { ["a;b"] = weight } }.
local function speedscope(path)
  local result, found = node.run("lib/speedscope.mjs", path), {}
  t.equal({ result.status, result.stderr }, { 0, "" }, "speedscope's schema")
  for line in result.stdout:gmatch "[^\n]+" do
    local name, unit, length = line:match "^profile\t(.*)\t(.*)\t(.*)$"
    if name then
      found[#found + 1] = { name = name, unit = unit, length = tonumber(length), stacks = {} }
    else
      local stacks, weight, stack = found[#found].stacks, line:match "^stack\t(%d+)\t(.*)$"
      stack = stack:gsub("\t", ";"):gsub("%%(%x%x)", function(hex)
        return string.char(tonumber(hex, 16))
      end)
      stacks[stack] = (stacks[stack] or 0) + tonumber(weight)
    end
  end
  return found
end

local function record(source)
  local result = t.script('local callgrind = require "callgrind"\n' .. source)
  t.equal({ result.status, result.stderr }, { 0, "" })
  return result.cwd, result.stdout
end

t.test("pprof reads the sample's costs for each event", function()
  local path = convert(SAMPLE, "sample.pprof")
  t.equal({ pprof_top(path, 0) },
    { { label = { 30, 30 }, update = { 7, 27 }, draw = { 5, 15 } }, 42 })
  t.equal({ pprof_top(path, 1, "B") }, { {
    ["string.rep"] = { 1000, 1000 }, label = { 168, 1168 }, update = { 0, 812 }, draw = { 0, 356 },
  }, 1168 })
  t.equal({ pprof_top(path, 2, "ns") }, { {
    ["string.rep"] = { 900, 900 }, label = { 0, 900 }, update = { 0, 650 }, draw = { 0, 250 },
  }, 900 })
  t.matches(pprof(path, "-raw"), "\n%a+/count%S* %a+/bytes %a+/nanoseconds\n")
  t.matches(pprof(path, "-top"), "Type: [Ii]nstructions\n", "the default event")
end)

t.test("speedscope gets the sample's stacks for each event", function()
  local found = speedscope(convert(SAMPLE, "sample.speedscope.json"))
  for i, event in ipairs { "Instructions", "Allocated", "NativeTime" } do
    t.contains(found[i].name, event)
    found[i].name = nil
  end
  t.equal(found, {
    { unit = "none", length = 42,
      stacks = { update = 7, ["update;label"] = 20, draw = 5, ["draw;label"] = 10 } },
    { unit = "bytes", length = 1168, stacks = {
      ["update;label"] = 112, ["update;label;string.rep"] = 700,
      ["draw;label"] = 56, ["draw;label;string.rep"] = 300,
    } },
    { unit = "nanoseconds", length = 900,
      stacks = { ["update;label;string.rep"] = 650, ["draw;label;string.rep"] = 250 } },
  })
end)

-- The exports merge the nodes of a C function, and say where a function without a name is.
local function add(costs, label, cost)
  local name = label:match "^%(%a+%)" or label:gsub(" <.*>$", "")
  if cost > 0 then costs[name] = (costs[name] or 0) + cost end
end

-- Both exports must agree with the call graph in the callgrind file.
local function check_against(profile, path)
  local exported = convert(path, path .. ".pprof")
  local by_event = speedscope(convert(path, path .. ".speedscope.json"))
  t.equal(#by_event, #profile.events, "speedscope's profiles")
  for i, event in ipairs(profile.events) do
    local expected, in_pprof, in_speedscope = {}, {}, {}
    for _, fn in ipairs(profile.functions) do add(expected, fn.name, fn.self[event]) end
    local rows, total = pprof_top(exported, i - 1, UNITS[event])
    for name, row in pairs(rows) do add(in_pprof, name, row[1]) end
    for stack, weight in pairs(by_event[i].stacks) do
      -- JSON can hold a newline as it is.
      add(in_speedscope, (stack:match("[^;]*$"):gsub("\n", "\\x0a")), weight)
    end
    assert(profile.totals[event] > 0, "no " .. event)
    t.equal({ total, in_pprof }, { profile.totals[event], expected }, "pprof's " .. event)
    t.equal({ by_event[i].length, in_speedscope }, { profile.totals[event], expected },
      "speedscope's " .. event)
  end
  return exported
end

t.test("a trace with recursion, pcall and a coroutine keeps its costs", function()
  local path = record [[
    function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
    function pad(n) return { string.rep("x", n) } end
    function task() pcall(pad, 100000) coroutine.yield() pad(10) end
    callgrind.start { file = "out", stacks = true, events = { "Allocated", "NativeTime" } }
    pcall(fib, 18)
    local thread = coroutine.create(task)
    coroutine.resume(thread)
    coroutine.resume(thread)
    callgrind.stop()
  ]] .. "/out"
  local profile = profiles.read(path)
  local rows = pprof_top(check_against(profile, path), 0)
  t.equal(rows.fib[2], profile:own "fib")
  t.equal(rows.task[2], profile:inclusive "task")
end)

t.test("samples keep their counts, and their lines", function()
  local path = record [[
    function spin(seconds) local stop = os.clock() + seconds
      repeat for _ = 1, 1e7 do end until os.clock() > stop end
    function outer() spin(0.1) end
    callgrind.start { file = "out", mode = "sample", interval = 1, lines = true }
    outer()
    callgrind.stop()
  ]] .. "/out"
  local profile = profiles.parse(t.read(path))
  local rows = pprof_top(check_against(profile, path), 0, nil, "-lines")
  t.equal(rows["spin script.lua:3"][1], profile:get("spin").lines.Samples[3])
end)

t.test("pprof lists source with the cost of each line", function()
  local folder = t.folder()
  t.write(folder .. "/a.lua", "function f()\n  first()\n  second()\nend\n")
  local path = convert(t.write(folder .. "/lines", table.concat({
    "# callgrind format", "#lcg version 1", "events: Samples", "#lcg function 1 1 0 0 1",
    "fl=(1) a.lua", "fn=(1) f", "2 30", "3 12",
    "#lcg stacks lines", "#lcg stack 0 1 2 30", "#lcg stack 0 1 3 12", "totals: 42", "",
  }, "\n")), folder .. "/lines.pprof")
  t.contains(reports.squeezed(pprof(path, "-list=^f$", "-source_path=" .. folder)),
    "30 30 2: first()\n12 12 3: second()\n")
end)

t.test("any byte may be in a name, and namesakes stay apart", function()
  local path = record [=[
    local functions = {}
    for i, name in ipairs {
      'say "hi"', "back\\slash", "two\nlines", "\255", "\254", "café", "</script>", "%s%n",
      "f(int)", "f<T>", "_Z1fv", ("long"):rep(100),
    } do
      _G[name] = load("return function() for _ = 1, " .. i .. " do end end", "@" .. name)()
      functions[i] = _G[name]
    end
    os.execute "mkdir a b"
    for _, file in ipairs { "a/init.lua", "b/init.lua" } do
      io.open(file, "w"):write("local function same() end\nreturn same\n"):close()
      table.insert(functions, dofile(file))
    end
    callgrind.start { file = "out", stacks = true }
    for i = 1, #functions do functions[i]() end
    callgrind.stop()
  ]=] .. "/out"
  local profile = profiles.read(path)
  t.equal(#profile:get("(main)").out, 14, "distinct functions called")
  local rows = pprof_top(check_against(profile, path), 0)
  t.equal({ rows["same (a/init.lua)"], rows["same (b/init.lua)"] }, { { 1, 1 }, { 1, 1 } })
end)

-- The fields of a protocol buffer, as lists by their numbers.
local function decode(text)
  local fields, at = setmetatable({}, { __index = function() return {} end }), 1
  local function varint()
    local byte = text:byte(at)
    at = at + 1
    return byte < 128 and byte or byte - 128 + 128 * varint()
  end
  while at <= #text do
    local tag, value = varint(), varint()
    if tag % 8 == 2 then value, at = text:sub(at, at + value - 1), at + value end
    local list = fields[math.floor(tag / 8)]
    list[#list + 1], fields[math.floor(tag / 8)] = value, list
  end
  return fields
end

t.test("pprof's mappings, locations and functions have ids with no gaps, as Parca asks", function()
  local folder = record [[
    local function work() end
    local function recurse(depth) if depth > 0 then pcall(recurse, depth - 1) end work() end
    callgrind.start "out.pprof"
    recurse(5) table.sort({ 3, 2, 1 }, function(a, b) work() return a < b end)]]
  local file = decode(t.read(folder .. "/out.pprof"))
  assert(#file[5] > 3)
  for field = 3, 5 do
    for id, message in ipairs(file[field]) do t.equal(decode(message)[1], { id }) end
  end
end)

for _, clock in ipairs { "cpu", "wall" } do
  t.test("pprof has the time, the period and Go's types, also once converted: " .. clock, function()
    local before = os.time()
    local folder, samples = record(([[
      callgrind.start { mode = "sample", clock = %q, interval = 4, file = "out" }
      local ends = os.clock() + 0.2
      repeat until os.clock() > ends
      local _, profile = callgrind.stop()
      profile:write "direct.pprof"
      print(profile:total())]]):format(clock))
    t.succeed { "touch", "-d", "2001-01-01", folder .. "/out" }
    for _, path in ipairs { folder .. "/direct.pprof", convert(folder .. "/out", "later.pprof") } do
      local file, raw = decode(t.read(path)), pprof(path, "-raw")
      local began, duration = file[9][1] / 1e9, file[10][1] / 1e9
      assert(began >= before and duration > 0.19 and began + duration <= os.time() + 1, raw)
      t.contains(raw, "PeriodType: " .. clock .. " nanoseconds\nPeriod: 4000000\n")
      t.matches(raw, "\nsamples/count[^\n]* " .. clock .. "/nanoseconds\n")
      t.equal(select(2, pprof_top(path, clock, "ms")), 4 * samples)
    end
  end)
end

t.test("pprof dates a profile that has no time by its file", function()
  t.succeed { "touch", "-d", "@1700000000", t.write("undated", t.read(SAMPLE)) }
  t.equal(decode(t.read(convert("undated", "undated.pprof")))[9][1] / 1e9, 1700000000)
end)

t.test("an empty profile exports", function()
  local folder = record [[
    assert(callgrind.measure({ stacks = true }, os.time):write "empty")
  ]]
  t.equal(speedscope(convert(folder .. "/empty", "empty.speedscope.json"))[1].stacks, {})
  t.matches(pprof(convert(folder .. "/empty", "empty.pprof"), "-raw"), "/count%S*\nLocations\n")
end)

t.test("start writes by the file's ending, and puts an index before it", function()
  local folder = t.folder()
  t.equal(t.script([[
    local callgrind = require "callgrind"
    function draw() for _ = 1, 100 do end end
    for _, ending in ipairs { ".html", ".speedscope.json", ".pprof", ".folded" } do
      for _ = 1, 2 do
        callgrind.start { file = "draw" .. ending }
        draw()
        assert(callgrind.stop())
      end
    end
  ]], { cwd = folder }).status, 0)
  t.equal(t.list(folder), {
    "draw.folded", "draw.html", "draw.pprof", "draw.speedscope.json",
    "draw1.folded", "draw1.html", "draw1.pprof", "draw1.speedscope.json",
  })
  -- Lua 5.4 runs three loads, FORPREP, 100 FORLOOPs and a return.
  t.equal(pprof_top(folder .. "/draw1.pprof", 0).draw, { 105, 105 })
  local stacks = speedscope(folder .. "/draw1.speedscope.json")[1].stacks
  t.equal(stacks["(main) (script.lua);draw"], 105)
  t.matches(t.read(folder .. "/draw1.html"), "^<!doctype html>.*function draw%(%) for")
end)

t.test("a format's name wins over the ending", function()
  local folder = record [[
    function draw() for _ = 1, 100 do end end
    local profile = callgrind.measure({ stacks = true }, draw)
    assert(profile:write("written.html", { format = "pprof" }))
    assert(io.open("string", "wb")):write(profile:format "pprof"):close()
  ]]
  t.equal({ pprof_top(folder .. "/written.html", 0) }, { { draw = { 105, 105 } }, 105 })
  t.equal({ pprof_top(folder .. "/string", 0) }, { { draw = { 105, 105 } }, 105 })
  t.equal(speedscope(convert(SAMPLE, "named.pprof", "--to=speedscope"))[1].length, 42)
end)

t.test("source = false keeps the source out of the page", function()
  local folder = record [[
    function draw() end -- a secret
    callgrind.start { file = "started.html", source = false }
    draw()
    local _, profile = assert(callgrind.stop())
    assert(profile:write("written.html", { source = false }))
    assert(io.open("string.html", "wb")):write(profile:format("html", { source = false })):close()
    assert(profile:write "with.html")
  ]]
  t.contains(t.read(folder .. "/with.html"), "a secret")
  for _, name in ipairs { "started", "written", "string" } do
    t.equal(t.read(folder .. "/" .. name .. ".html"):find "a secret", nil, name)
  end
end)

t.test("a page takes its source from --root, also for absolute paths", function()
  local recorded, moved = t.run("pwd", { cwd = t.folder() }).stdout:gsub("\n", ""), t.folder()
  t.write(recorded .. "/a.lua", "-- left behind")
  t.write(moved .. "/a.lua", "-- moved along")
  for _, path in ipairs { "a.lua", recorded .. "/a.lua" } do
    t.write("rooted", ("desc: Root: %s\nevents: A\nfl=%s\nfn=f\n1 1\n"):format(recorded, path))
    t.contains(t.read(convert("rooted", "rooted.html", "-q")), "-- left behind")
    t.contains(t.read(convert("rooted", "rooted.html", "-q", "--root=" .. moved)), "-- moved along")
  end
  for _, command in ipairs { "convert", "merge" } do
    t.contains(reports.refusal(command, "--root=mistyped", "-o", "rooted.html", "rooted"),
      "'mistyped' is not a folder")
  end
end)

for format, ending in pairs { speedscope = ".speedscope.json", pprof = ".pprof" } do
  t.test(format .. " is refused without stacks, with the way to record them", function()
    local folder = t.folder()
    local message = reports.refusal("convert", "-o", folder .. "/x" .. ending, reports.game "game")
    local _, raised = record(("print(pcall(function() callgrind.measure(os.time):format %q end))")
      :format(format))
    for _, part in ipairs { format, "stacks = true", "run --stacks" } do
      t.contains(message, part)
      t.contains(raised, part)
    end
    t.equal(t.list(folder), {})
  end)
end
