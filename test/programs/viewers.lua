-- Both viewers on awkward profiles, and proof that the checks of them can fail.
local t = require "lib.harness"
local profiles = require "lib.profile"
local viewers = require "programs.lib.viewers"

local GOOD = "# callgrind format\nevents: Instructions\nfl=(1) a.lua\nfn=(1) f\n1 5\n"

for name, view in pairs {
  callgrind_annotate = viewers.annotate,
  KCachegrind = viewers.kcachegrind,
} do
  t.test(name .. " complains of a name cut by a newline, and only then", function()
    t.equal(view(t.write("good", GOOD)).complaints, {})
    local broken = t.write("broken", GOOD .. "fn=(2) first\nsecond\n2 5\n")
    t.contains(table.concat(view(broken).complaints), "second")
  end)
end

-- Runs a script that makes one recording, and returns the profile and its path.
local function record(source)
  local result = t.script('local callgrind = require "callgrind"\n' .. source)
  t.equal({ result.status, result.stderr }, { 0, "" })
  local path = result.cwd .. "/callgrind.out.000001"
  return profiles.read(path), path
end

t.test("any byte may be in a name", function()
  local profile, path = record [=[
    local names = {
      "two\nlines", "return\rhere", "tab\there", "nul\0byte", "(1) id", "(2", "", " ", " edges ",
      "fn=(1) x", "\ncalls=1 1", "#comment", "\ntotals: 1", "a:b", "???", "\255", "\254",
      "caf\195\169", "%s%n", "back\\slash", ("long"):rep(2000),
    }
    local functions = {}
    for i, name in ipairs(names) do
      package.loaded[name] = load("return function() return " .. i .. " end", "@" .. name)()
      functions[#functions + 1] = package.loaded[name]
      functions[#functions + 1] = load("return " .. i, "=" .. name)
    end
    functions[#functions + 1] = load "local unnamed = 1\nreturn unnamed"
    local function call_all()
      for i = 1, #functions do functions[i]() end
    end
    callgrind.start()
    call_all()
    callgrind.stop()
  ]=]
  t.equal(#profile:get("call_all").out, 43, "distinct functions called")
  local report = viewers.annotate(path)
  t.equal(report.complaints, {})
  t.equal(report.total, profile.totals.Instructions)
  local listed = 0
  for _, cost in pairs(report.costs) do listed = listed + cost end
  t.equal(listed, report.total, "sum of the functions listed")
  t.equal(viewers.kcachegrind(path).complaints, {})
end)

t.test("recursion never passes 100%", function()
  local profile, path = record [[
    function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
    function even(n) return n == 0 or not not odd(n - 1) end
    function odd(n) return n > 0 and select(2, pcall(even, n - 1)) end
    callgrind.start()
    fib(10)
    even(50)
    callgrind.stop()
  ]]
  local report = viewers.annotate(path, "--inclusive=yes")
  t.equal(report.complaints, {})
  t.equal(report.total, profile.totals.Instructions)
  t.equal(report.costs["script.lua:fib"], profile:own "fib")
  t.equal(report.costs["script.lua:fib'2"], select(2, profile:calls("fib", "fib")))
  t.equal(report.costs["script.lua:even"], profile:own "even" + profile:own "odd")
  t.equal(report.costs["script.lua:(main)"], report.total)
  for name, cost in pairs(report.costs) do assert(cost <= report.total, name .. " passes 100%") end
  t.equal(viewers.kcachegrind(path).complaints, {})
end)

t.test("callgrind_annotate reads the sample of format version 1", function()
  local path = t.source_dir .. "/test/samples/version-1.callgrind"
  t.contains(t.read(path), "\n#lcg version 1\n")
  local report = viewers.annotate(path, "--auto=no")
  t.equal(report.complaints, {})
  t.equal(report.total, 123)
  t.equal(report.costs["main.lua:Player:move"], 58)
  t.equal(report.costs["main.lua:depth"], 30)
  local inclusive = viewers.annotate(path, "--auto=no", "--inclusive=yes")
  t.equal(inclusive.complaints, {})
  t.equal(inclusive.costs["main.lua:update"], 115)
  t.equal(inclusive.costs["[C]:pcall <update>"], 58)
end)

t.test("both viewers read the sample of format version 2", function()
  local path = t.source_dir .. "/test/samples/version-2.callgrind"
  local report = viewers.annotate(path, "--auto=no", "--inclusive=yes")
  t.equal({ report.complaints, viewers.kcachegrind(path).complaints }, { {}, {} })
  t.equal({ report.total, report.costs["main.lua:emit"], report.costs["main.lua:emit'2"] },
    { 80, 56, 46 })
end)

t.test("stacks and extra events upset neither viewer", function()
  local profile, path = record [[
    function down(n) if n > 0 then down(n - 1) end return string.rep("x", n) end
    callgrind.start { stacks = true, events = { "Allocated", "NativeTime" } }
    coroutine.wrap(down)(1200)
    callgrind.stop()
  ]]
  t.contains(t.read(path), "(dropped)")
  for _, event in ipairs(profile.events) do
    local report = viewers.annotate(path, "--show=" .. event, "--sort=" .. event)
    t.equal({ report.complaints, report.total }, { {}, profile.totals[event] }, event)
  end
  t.equal(viewers.kcachegrind(path).complaints, {})
end)
