-- The option `every`. A trace's periods must add up to what one recording counts.
local allocations = require "lib.allocations"
local callgrind = require "callgrind"
local host = require "support.host"
local profiles = require "lib.profile"
local sample = require "lib.sample"
local t = require "lib.harness"
local trace = require "lib.trace"

local COMMAND = t.build_dir .. "/lua-callgrind"

local function record(options, body, ...)
  local folder = t.folder()
  options.file = folder .. "/%n"
  callgrind.start(options)
  body(...)
  callgrind.stop()
  local paths = t.list(folder)
  for at, name in ipairs(paths) do paths[at] = folder .. "/" .. name end
  return paths, folder
end

local function report(folder, by)
  t.succeed(("%s merge -o %s.sum %s/*"):format(t.quote(COMMAND), folder, folder))
  local json = t.succeed { COMMAND, "report", "--format=json", "--by=" .. by, folder .. ".sum" }
  return json:match '"lines":.*' or json:match '"functions":.*'
end

for _, name in ipairs { "calls", "game", "parse", "tasks" } do
  for way, options in pairs { stepping = {}, portable = { portable = true, stacks = true } } do
    t.test(("periods of a trace add up to the whole: %s, %s"):format(name, way), function()
      local workload = assert(loadfile(t.source_dir .. "/test/workloads/" .. name .. ".lua"))
      local function run(every)
        options.every = every
        return record(options, workload, 6)
      end
      local _, whole = run(1000)
      local paths, parts = run(0.001)
      assert(#paths > 2, #paths)
      for _, path in ipairs(paths) do profiles.read(path) end
      t.equal(report(parts, "line"), report(whole, "line"))
      t.equal(report(parts, "function"), report(whole, "function"))
    end)
  end
end

local first, second = trace.define [[
  local function first(work) work() return 1 end
  local function second(work) work() return 2 end
  return first, second]]

local function expect_only_their_own(options, work)
  local paths = record(options, function()
    first(work)
    host.sleep(0.5)
    second(work)
  end)
  local seen = {}
  for at, path in ipairs(paths) do
    local profile = profiles.read(path)
    seen[at] = #profile:all "first" > 0 and "1" or #profile:all "second" > 0 and "2" or "-"
    assert(seen[at] ~= "1" or #profile:all "second" == 0, path)
  end
  t.by_chance(table.concat(seen):find "^%-*1[1-]*%-2[2-]*$", table.concat(seen))
end

t.test_by_chance("a traced period holds only its own work, and ends while the program waits",
  function()
  expect_only_their_own({ every = 0.05 }, function() end)
end)

sample.test_once("so does a sampled one", function()
  expect_only_their_own({ mode = "sample", every = 0.05 }, function() sample.spin(0.1) end)
end)

sample.test_once("an idle period is no cause for a warning", function()
  for _, path in ipairs((record({ mode = "sample", every = 0.01, interval = 50 }, host.sleep,
    0.2))) do
    t.equal(profiles.read(path).desc.Warning, nil)
  end
end)

-- LuaJIT may drop a string as it leaves compiled code, and find it interned in the next period.
local function large_object(round)
  return t.luajit and require "table.new"(12500, 0) or ("x"):rep(1e5) .. round
end

allocations.test("and one of memory mode, whose Live is without garbage", function()
  local kept = {}
  local paths = record({ mode = "memory", rate = 1, every = 0.02 }, function()
    for round = 1, 40 do
      kept[round] = large_object(round)
      for _ = 1, 20 do kept.junk = ("y"):rep(100) .. round end
      host.sleep(0.002)
    end
  end)
  t.equal(#kept, 40)
  local live = 0
  for _, path in ipairs(paths) do live = live + t.read(path):match "\ntotals: (%d+)" end
  assert(#paths > 2 and live >= 4e6 and live < 4e6 + #paths * 3.5e5, live)
end)

sample.test_once("sampled periods lose no time, and labels go on", function()
  local paths, folder = record({ mode = "sample", every = 0.03 }, function()
    callgrind.label "route"
    sample.spin(0.3)
  end)
  assert(#paths >= 5, #paths)
  local count = report(folder, "function") and t.succeed { COMMAND, "convert", "--label=route",
    "--to=folded",
    "-o", "-", folder .. ".sum" }
  sample.expect_time(sample.parse(count).total, 0.3)
end)

t.test("a period that cannot be written is kept for the next", function()
  local child = t.script [[
    local callgrind, host = require "callgrind", require "support.host"
    local function leaf() end
    os.execute "mkdir out"
    callgrind.start { file = "out/%n", every = 0.05 }
    os.rename("out", "away") leaf() host.sleep(0.3) os.rename("away", "out")
    callgrind.stop()]]
  t.matches(child.stderr, "^lua%-callgrind: cannot write 'out/000001'[^\n]*\n$")
  t.equal((profiles.read(child.cwd .. "/out/000001"):calls("(main)", "leaf")), 1)
end)

t.test("the option needs a numbered file, and no other sum", function()
  t.contains(t.raises(callgrind.start, { every = 1, file = "x" }), "'every' needs a file with %n")
  t.contains(t.raises(callgrind.start, { every = 1, accumulate = true }), "cannot go with")
  t.contains(t.raises(callgrind.start, { every = 0 }), "must be seconds")
  t.contains(t.raises(callgrind.measure, { every = 1 }, print), "every")
end)
