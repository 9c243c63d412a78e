-- Labels, in every mode. A trace's expected counts come from the VM's own count hook.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local host = require "support.host"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local label = callgrind.label
local create, wrap = coroutine.create, coroutine.wrap -- cached, as libraries do

local function by_label(profile, event)
  local costs = {}
  local json = profile:report { by = "label", format = "json", event = event }
  for name, cost in json:gmatch '{"name":"(.-)","self":(%d+)}' do costs[name] = tonumber(cost) end
  return costs
end

local function command(profile, ...)
  assert(profile:write("out", { overwrite = true }))
  return t.run { t.build_dir .. "/lua-callgrind", ... }
end

local function loop(count)
  for _ = 1, count do end
end

-- Two requests take turns. Each starts a helper, which is resumed by a scheduler with no label.
local function serve(work)
  local queue = {}
  local function request(name, amount)
    label(name)
    for _ = 1, 4 do
      work(amount)
      coroutine.yield()
    end
    local helper = name == "/a" and create(function() work(amount) end)
      or wrap(function() work(amount) end)
    queue[#queue + 1] = helper
  end
  local a, b = wrap(request), create(function() request("/b", 3) end)
  for _ = 1, 5 do
    a("/a", 1)
    host.resume(b)
    work(2)
  end
  coroutine.resume(queue[1])
  queue[2]()
end

for name, options in pairs {
  default = {}, portable = { portable = true }, stacks = { stacks = true },
  events = { events = { "Allocated", "NativeTime" } },
} do
  t.test("a label follows its coroutine and those that it makes, in a trace: " .. name, function()
    local function traced(scale)
      local profile = callgrind.measure(options, serve, function(units) loop(units * scale) end)
      return by_label(profile), profile
    end
    local few, many, profile = traced(1000), traced(2000)
    t.equal({ many["/a"] - few["/a"], many["/b"] - few["/b"],
      many["(no label)"] - few["(no label)"] },
      { 5000, 15000, 10000 })
    t.equal(many["/a"] + many["/b"] + many["(no label)"], profile:total())
    local folded = command(profile, "convert", "--label=/b", "--to=folded", "-o", "-", "out").stdout
    t.equal(sample.parse(folded).total, many["/b"])
    assert(sample.parse(folded):count "loop" >= 30000, folded)
    t.contains(command(profile, "annotate", "--label=/b", "out").stderr, "no lines")
    t.equal(pcall(profile.stacks, profile), options.stacks == true)
  end)
end

t.test("labels change no count of a trace, and add no function to it", function()
  trace.define [[
    local label = ...
    return function()
      local before = label "outer"
      local task = coroutine.wrap(function() label "inner" coroutine.yield() end)
      task() task()
      label(before)
    end]]
  local lines = host.in_new_state(([[
    local callgrind, rows = require "callgrind", {}
    local profile = callgrind.measure(loadfile %q(callgrind.label))
    for _, row in ipairs(profile:functions()) do rows[#rows + 1] = row.name .. " " .. row.self end
    table.sort(rows)
    return table.concat(rows, ",")]]):format(trace.file))
  local rows = {}
  local unlabelled = callgrind.measure(trace.dofile(trace.file, callgrind.running))
  for _, row in ipairs(unlabelled:functions()) do
    rows[#rows + 1] = row.name .. " " .. row.self
  end
  table.sort(rows)
  t.equal(lines, table.concat(rows, ","))
end)

sample.test_once("a label follows its coroutine when sampling", function()
  local profile = callgrind.measure({ mode = "sample", interval = 1 }, serve,
    function(units) sample.spin(units * 0.015) end)
  local costs = by_label(profile)
  for name, share in pairs { ["/a"] = 5 / 30, ["/b"] = 15 / 30, ["(no label)"] = 10 / 30 } do
    t.by_chance(math.abs(costs[name] / profile:total() - share) < 0.05,
      profile:report { by = "label" })
  end
  t.matches(command(profile, "report", "--by=line", "--label=/b", "out").stdout, "sample.lua:%d+")
end)

allocations.test("a label follows its coroutine in memory mode, also to its blocks", function()
  local kept, filling = {}, ("x"):rep(1e5)
  local profile = callgrind.measure({ mode = "memory", rate = 1 }, function()
    serve(function(units)
      for _ = 1, units do kept[#kept + 1] = filling .. #kept end
    end)
    kept[1] = nil
  end)
  local live, allocated = by_label(profile, "Live"), by_label(profile, "Allocated")
  local function units(bytes) return math.floor(bytes / 1e5) end
  t.equal({ units(live["/b"]), units(live["(no label)"]) }, { 15, 10 })
  t.equal(units(allocated["/a"] - live["/a"] + 1000) >= 1 and units(live["/a"]) <= 6, true)
end)

t.test("label returns the one before, and the end of a recording ends them all", function()
  t.equal({ label "ignored" }, {})
  callgrind.start { file = false }
  t.equal({ label "a" or false, label(7), label(nil), label "b" or false },
    { false, "a", "7", false })
  t.equal(wrap(function() return label "c" end)(), "b")
  t.equal(label "b", "b")
  callgrind.stop()
  t.equal(by_label(callgrind.measure(loop, 10)).b, nil)
  t.contains(t.raises(label, {}), "string expected")
end)

t.test("a new coroutine at the address of a labelled one has no label", function()
  callgrind.start { file = false }
  for round = 1, 200 do
    t.equal(wrap(function() return label "old" end)(), nil, "round " .. round)
    collectgarbage()
  end
  callgrind.stop()
end)

t.test("a label is text in every format, and too many give a warning", function()
  local odd = " two\nlines \255 </script>"
  local profile = callgrind.measure({ stacks = true }, function()
    label(odd)
    for i = 1, 10010 do label(i) end
  end)
  t.equal(command(profile, "report", "--label=10", "out").status, 0)
  t.contains(t.read "out", "\n#lcg label \\x20two\\x0alines \\xff </script>\n")
  t.contains(t.read "out", "Warning: there were too many labels")
  t.equal(profile:format "html":find("</script>\"", 1, true), nil)
end)
