-- flamegraph.pl draws sampled stacks, whatever the names hold.
local t = require "lib.harness"

local FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

local SOURCE = [[
  local callgrind = require "callgrind"
  local names = {
    "plain", "semi;colon", "two\nlines", "return\rhere", "tab\there", "ends in 12", "ends in 1.5",
    "#comment", " edges ", "<script>&\"'", "nul\0byte", "\1", "\255", "caf\195\169", "back\\slash",
  }
  local functions = {}
  for i, name in ipairs(names) do
    functions[i] = load("local stop = os.clock() + 0.02 repeat for _ = 1, 1e5 do end "
      .. "until os.clock() > stop -- " .. i, "@" .. name)
    _G[name] = functions[i]
  end
  function call_all() for i = 1, #functions do functions[i]() end end
  callgrind.start { mode = "sample", file = "out.folded", lines = LINES }
  call_all()
  print(#names, select(2, callgrind.stop()):total())]]

for _, lines in ipairs { "false", "true" } do
  t.test_by_chance("every sample and every name is drawn, with lines = " .. lines, function()
    if not pcall(t.read, FLAMEGRAPH) then t.lacks "libdevel-nytprof-perl" end
    t.need "xmllint"
    local child = t.script((SOURCE:gsub("LINES", lines)))
    t.equal({ child.status, child.stderr }, { 0, "" })
    local names, total = child.stdout:match "(%d+)\t(%d+)"
    local drawn = t.run { "perl", FLAMEGRAPH, child.cwd .. "/out.folded" }
    t.equal({ drawn.status, drawn.stderr }, { 0, "" })
    t.equal(t.run { "xmllint", "--noout", t.write("out.svg", drawn.stdout) }.stderr, "")
    t.contains(drawn.stdout, "<title>all (" .. total .. " samples")

    local callees, sampled = {}, 0
    for callee in t.read(child.cwd .. "/out.folded"):gmatch ";call_all[^;\n]*;([^\n]*) %d+\n" do
      callee = callee:match "[^;]*"
      if not callees[callee] then callees[callee], sampled = true, sampled + 1 end
    end
    t.by_chance(sampled >= tonumber(names), "only " .. sampled .. " functions have samples")

    -- The boxes one row above call_all are its callees.
    local rows, caller_row = {}, nil
    for title, y in drawn.stdout:gmatch '<title>([^<]*)</title><rect x="[%d.]+" y="([%d.]+)"' do
      y = tonumber(y)
      if title:find "^call_all" then caller_row = y end
      rows[y] = (rows[y] or 0) + 1
    end
    t.equal(rows[caller_row - 16], tonumber(names), "callees")
  end)
end
