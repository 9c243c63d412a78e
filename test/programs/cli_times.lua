-- Times as people read them, in report, annotate, diff and Neovim.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local function text(...)
  return reports.squeezed(reports.output(...))
end

local function profile(path, body, recordings)
  return t.write(path, ("desc: Recordings: %d\nevents: NativeTime\nfl=a.lua\nfn=f\n%s\n")
    :format(recordings or 1, body))
end

-- f takes 1,500 ns itself, and calls g.
local function calling(path, calls, cost, recordings)
  return profile(path, ("1 1500\ncfn=g\ncalls=%d 5\n2 %d\nfn=g\n5 %d"):format(calls, cost, cost),
    recordings)
end

local SPELLINGS = {
  ["0"] = "0 ns", ["1"] = "1 ns", ["42"] = "42 ns", ["999"] = "999 ns",
  ["1000"] = "1.00 us", ["1004"] = "1.00 us", ["1005"] = "1.01 us",
  ["9994"] = "9.99 us", ["9995"] = "10.0 us", ["99950"] = "100 us",
  ["999499"] = "999 us", ["999500"] = "1.00 ms", ["39893524"] = "39.9 ms",
  ["999500000"] = "1.00 s", ["61250000000"] = "61.3 s", ["1234000000000"] = "1,234 s",
  ["18446744073709551615"] = "18,446,744,074 s",
}

t.test("a time has three digits and the unit that suits it", function()
  for cost, spelling in pairs(SPELLINGS) do
    t.equal(text("report", profile("one", "1 " .. cost)):match "^[^\n]*", "Total: " .. spelling)
  end
end)

t.test("Neovim spells times as the reports do", function()
  local neovim = dofile(t.source_dir .. "/src/module/lua/neovim/text.lua")
  for cost, spelling in pairs(SPELLINGS) do
    t.equal(neovim.amount(tonumber(cost), "nanoseconds"), spelling)
    t.equal(neovim.cost(tonumber(cost), "nanoseconds"), spelling)
  end
  t.equal({ neovim.amount(1500, "bytes"), neovim.cost(1500, "bytes") }, { "1,500 bytes", "1,500" })
end)

t.test("an average keeps its fraction, and is zero only if the total is", function()
  for _, case in ipairs {
    { 0, 2, "0 ns" }, { 10, 2, "5 ns" }, { 5, 2, "2.50 ns" }, { 100, 3, "33.3 ns" },
    { 1, 3, "0.33 ns" }, { 1999, 2, "1.00 us" }, { 1, 999, "<0.01 ns" },
  } do
    t.contains(text("report", profile("average", "1 " .. case[1], case[2])),
      ("\nPer recording: %s, over %d recordings\n"):format(case[3], case[2]))
  end
end)

t.test("report shows times in aligned columns, and calls as counts", function()
  local path = calling("report", 2000, 2000000000, 4)
  t.contains(reports.output("report", path), [[
   Self      %  Per recording  Inclusive       %  Calls  Per call  Function  Where
 2.00 s  99.9%         500 ms     2.00 s   99.9%  2,000   1.00 ms  g         a.lua
1.50 us   0.0%         375 ns     2.00 s  100.0%      0         -  f         a.lua
]])
  t.contains(text("report", "--by=line", "--focus=g", path), "Selected: 2.00 s (99.9% of the")
  t.matches(reports.output("report", "--format=json", path), '"total": ?2000001500,')
end)

t.test("annotate leaves room for a part that is longer than the total", function()
  t.write("a.lua", "wait()\ng()\n\n\nsleep()\n")
  local listing = reports.output("annotate", calling("annotate", 2000, 2000000000))
  t.contains(listing, "a.lua: 2.00 s (100.0%)\n")
  t.contains(listing, [[
   Self       %  Line
1.50 us    0.0%     1  wait()
                    2  g()
                       -> g (a.lua): 2,000 calls, 2.00 s inclusive (99.9%)
]])
end)

t.test("diff shows times, and calls as counts", function()
  local old, new = calling("old", 1000, 998500), calling("new", 3000, 2498500)
  local report = text("diff", old, new)
  t.contains(report, "Old: 1.00 ms (old, ")
  t.contains(report, "\nChange: +1.50 ms (+150.0%)\n")
  t.contains(report, "\n+1.50 ms +150.2% 999 us 2.50 ms +1.50 ms g a.lua\n")
  t.contains(report, "\n+2,000 +200.0% 1,000 3,000 g a.lua\n")
  t.contains(text("diff", new, old), "\nChange: -1.50 ms (-60.0%)\n")
  t.contains(text("diff", old, old), "\nChange: 0 ns (0.0%)\n")
end)

t.test("a change that rounding hides is still shown", function()
  local old, new = profile("old", "1 39893524"), profile("new", "1 39893536")
  local result = t.run { reports.program, "diff", "--fail-above=0", old, new }
  t.contains(result.stdout, "\nChange: +12 ns (+<0.1%)\n")
  t.equal({ result.status, result.stderr }, { 1,
    "Limit exceeded: the total went from 39.9 ms to 39.9 ms (+12 ns, +<0.1%), "
      .. "and may grow by 0%.\n",
  })
  t.matches(reports.output("diff", "--format=json", old, new), '"change": ?12%D')

  local report = text("diff", "--fail-above=1", profile("few", "1 10000", 2),
    profile("many", "1 5000001", 1000))
  t.contains(report, "New: 5.00 ms in 1,000 recordings, 5.00 us per recording (")
  t.contains(report, "\nChange: +<0.01 ns per recording (+<0.1%)\n")
  t.contains(report, "went from 5.00 us to 5.00 us per recording (+<0.01 ns, +<0.1%), and")
end)
