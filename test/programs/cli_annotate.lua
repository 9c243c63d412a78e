-- lua-callgrind annotate. The figures of the game are worked out in lib/reports.lua.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local MAIN = [[
local function update()
	pcall(think)
	draw()
end

for _ = 1, 4 do update() end
pcall(draw)
-- the end
]]

local function checkout(main)
  local folder = t.folder()
  t.write(folder .. "/main.lua", main)
  return folder
end

local root = checkout(MAIN)
local game = reports.game("game", "desc: Root: " .. root .. "\n")

local function text(...)
  return reports.squeezed(reports.output("annotate", ...))
end

t.test("each line has its cost, and under it its calls", function()
  local listing = reports.output("annotate", game, "main.lua")
  t.contains(listing, "Total: 2,000 instructions\n")
  t.contains(listing, "main.lua: 200 (10.0%)")
  t.contains(listing, [[
 Self       %  Line
                  1  local function update()
  100    5.0%     2      pcall(think)
                         -> pcall ([C]): 4 calls, 1,500 inclusive (75.0%)
   50    2.5%     3      draw()
                         -> draw (mods/fast/init.lua:1): 4 calls, 200 inclusive (10.0%)
                  4  end
                  5
   40    2.0%     6  for _ = 1, 4 do update() end
                     -> update (main.lua:1): 4 calls, 1,850 inclusive (92.5%)
   10    0.5%     7  pcall(draw)
                     -> pcall ([C]): 1 call, 100 inclusive (5.0%)
                  8  -- the end
]])
  t.equal(listing:find "Warning", nil)
  t.equal(listing:find "ai.lua", nil)
end)

t.test("all files come dearest first, and a missing one keeps its figures", function()
  local listing = text(game)
  t.matches(listing, "ai.lua: 1,500.*init.lua: 300.*\nmain.lua: 200")
  t.contains(listing, "the source was not found; give its folder with --root\nSelf % Line\n"
    .. "1,000 50.0% 2\n500 25.0% 3\n-> think (mods/slow/ai.lua:1): 6 calls, recursive\n")
end)

t.test("context, threshold and event", function()
  local listing = text("--context=0", "--threshold=50", game, "main.lua")
  t.matches(listing, "Line\n%.%.%.\n100 5.0%% 2 [^\n]*\n%->[^\n]*\n%.%.%.\n40 [^\n]*\n%->[^\n]*\n$")
  t.contains(text("--context=1", "--threshold=90", game), "...\n5\n40 2.0% 6")
  t.contains(text("--threshold=90", game), "Files with no line at the threshold: 2")
  t.contains(text("--event=Allocated", game), "init.lua: 64 (100.0%)")
end)

t.test("source comes from a flag, then the recorded root, then the working folder", function()
  local moved = checkout((MAIN:gsub("the end", "moved")))
  t.contains(text("--root=" .. t.folder(), "--root=" .. moved, "--root=" .. root, game), "-- moved")
  t.contains(text(game, moved .. "/main.lua"), "-- moved")
  reports.game(moved .. "/game", "desc: Root: gone\n")
  t.contains(t.run({ reports.program, "annotate", "game" }, { cwd = moved }).stdout, "-- moved")
  local absolute = t.write("absolute",
    "desc: Root: /gone\nevents: Ticks\nfl=/gone/main.lua\nfn=f\n8 5\n")
  t.contains(text("--root=" .. moved, absolute), "5 100.0% 8 -- moved")
end)

t.test("a source is named by the end of its path", function()
  t.contains(text(game, "slow/ai.lua"), "mods/slow/ai.lua: 1,500")
  t.contains(reports.refusal("annotate", game, "i.lua"), "nothing from 'i.lua'")
  t.contains(reports.refusal("annotate", "--root=absent", game), "'absent' is not a folder")
end)

t.test("a source that is too short or compiled is said to be", function()
  local listing = text("--root=" .. checkout "one\ntwo\n", game, "main.lua")
  t.contains(listing, "the source ends at line 2, but the profile reaches line 7")
  t.contains(listing, "\n10 0.5% 7\n")
  t.contains(text("--root=" .. checkout(string.dump(text)), game), "main.lua: it is compiled")
end)

t.test("costs with no line, or on the last line that can be, are listed", function()
  local odd = t.write("odd", "events: Ticks\nfl=???\nfn=f\n0 1\n2147483647 3\n")
  t.matches(text(odd), "no source file.*\n1 25.0%% %- %(no line%)\n3 75.0%% 2147483647\n$")
end)

t.test("a recording finds its source, which stays text", function()
  local recorded = reports.record(t.folder(),
    'local function leaf() end\r\nfor _ = 1, 7 do\r\n  leaf() -- \27[2J "\\x41" \255\r\nend\r\n')
  -- In Lua 5.4 `leaf` is one RETURN0, and a call of it a MOVE and a CALL.
  t.matches(text(recorded, "main.lua"),
    '\n14 [%d.]+%% 3 leaf%(%) %-%- \\x1b%[2J "\\x41" \\xff\n%-> leaf %(main.lua:1%): 7 calls, 7 ')
end)

t.test("colour is for terminals, unless NO_COLOR is set", function()
  t.contains(reports.on_terminal(nil, "annotate", game), "\27[")
  t.equal(reports.on_terminal("1", "annotate", game):gsub("\r", ""),
    reports.output("annotate", game))
end)

local HOT = "local x = 0\nfor i = 1, 1000 do x = x + i end -- hot\n"

t.test("an edited file is not shown, and its earlier text is found by its digest", function()
  local folder = t.folder()
  local recorded = reports.record(folder, HOT)
  t.write(folder .. "/main.lua", "-- new\n" .. HOT)
  t.contains(text(recorded, "main.lua"), "main.lua has changed since this code ran")
  t.equal(text(recorded, "main.lua"):find "hot", nil)
  local earlier = checkout("\239\187\191" .. HOT:gsub("\n", "\r\n"))
  t.matches(text("--root=" .. checkout "x = 1", "--root=" .. earlier, recorded), "%% 2 for i.*hot")
end)

t.test("a path from another machine is found in a checkout", function()
  local folder = t.folder()
  local recorded = t.read(reports.record(folder, HOT))
  t.write(t.folder(folder .. "/lib") .. "/main.lua", "-- a namesake")
  for recorded_root, path in pairs {
    ["/"] = "/srv/shop/main.lua", [ [[C:\game]] ] = [[C:\game\main.lua]], ["D:/x"] = [[.\main.lua]],
    ["/elsewhere"] = "/srv/lib/main.lua",
  } do
    t.write("moved", (recorded:gsub("Root: [^\n]*", "Root: " .. recorded_root)
      :gsub("%) main%.lua", ") " .. path)))
    t.matches(text("--root=" .. folder, "moved"), "%% 2 for i.*hot", path)
    t.matches(text("moved", folder .. "/main.lua"), "%% 2 for i.*hot", path)
  end
end)

t.test("a call has the cost under it once, in annotate and in report", function()
  local recorded = reports.record(t.folder(), [[
local function emit(handler, n) handler(n) end
local function nest(n)
  if n > 0 then emit(nest, n - 1) else for _ = 1, 1000 do end end
end
emit(nest, 9)]])
  -- By `luac -l`, each emit runs 4 instructions, and each nest 7 but the last, which runs 1,006.
  t.contains(text(recorded), "-> emit (main.lua:1): 9 calls, 1,098 inclusive")
  t.contains(text(recorded), "-> nest (main.lua:2): 10 calls, 1,105 inclusive")
  t.matches(reports.squeezed(reports.output("report", "--function=emit", recorded)),
    "caller 1,098 [%d.]+%% 9 [%d.]+ nest")
end)
