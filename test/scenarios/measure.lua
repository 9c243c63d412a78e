-- measure, and the profile object.
local callgrind = require "callgrind"
local profiles = require "lib.profile"
local t = require "lib.harness"
local trace = require "lib.trace"

local update, leaf = trace.define [[
  function leaf() local n = 0 for i = 1, 50 do n = n + i end end
  function update() leaf() leaf() leaf() end
  return update, leaf]]
local FILE, UPDATE, LEAF = trace.file, trace.instructions(update), trace.instructions(leaf)

t.test("the profile is the function and what it calls, and no file is written", function()
  local before = t.list "."
  local profile = callgrind.measure(update)
  t.equal({ profile:total(), profile:total "instructions" }, { UPDATE, UPDATE })
  t.equal(profile:functions(), {
    { name = "leaf", file = FILE, line = 1, calls = 3, self = 3 * LEAF, inclusive = 3 * LEAF },
    { name = "update", file = FILE, line = 2, calls = 1, self = UPDATE - 3 * LEAF,
      inclusive = UPDATE },
  })
  t.equal({ t.list ".", callgrind.running(), callgrind.last():total() }, { before, false, UPDATE })
end)

t.test("arguments and results pass through, nils included", function()
  local function count(_, ...) return { select("#", ...), ... } end
  local function echo(...) return ... end
  t.equal(count(callgrind.measure(echo, nil, 2, nil)), { 3, nil, 2 })
  t.equal(count(callgrind.measure({}, echo)), { 0 })
  t.equal(count(callgrind.measure(string.byte, ("x"):rep(5000), 1, -1))[1], 5000)
  local callable = setmetatable({}, { __call = function(_, x) return x end })
  t.equal(count(callgrind.measure(callable, 7)), { 1, 7 })
end)

t.test("an error passes through as it is, and ends the recording", function()
  local problem = {}
  assert(rawequal(t.raises(callgrind.measure, error, problem), problem))
  t.equal(callgrind.running(), false)
  t.equal(callgrind.measure(update):total(), UPDATE)
end)

t.test("it works in a coroutine, but the function cannot yield across it", function()
  t.equal(coroutine.wrap(function() return callgrind.measure(update):total() end)(), UPDATE)
  local task = coroutine.create(function() callgrind.measure(coroutine.yield) end)
  t.contains(select(2, coroutine.resume(task)), "yield")
  t.equal(callgrind.running(), false)
end)

t.test("misuse is an error that names the cause", function()
  for name, value in pairs { file = "x", overwrite = true, accumulate = true, colour = true } do
    t.contains(t.raises(callgrind.measure, { [name] = value }, update), name)
  end
  t.contains(t.raises(callgrind.measure), "needs a function")
  t.contains(t.raises(callgrind.measure, {}, 5), "needs a function")
  t.contains(t.raises(callgrind.measure, callgrind.measure, update), "already started")
  t.equal(callgrind.running(), false)
  local profile = callgrind.measure(update)
  t.contains(t.raises(profile.total, profile, "Allocated"), "Allocated")
  t.contains(t.raises(profile.format, profile, "pdf"), "pdf")
  t.contains(t.raises(profile.report, profile, { limt = 1 }), "limt")
  t.contains(t.raises(profile.report, profile, { ["function"] = "absent" }), "absent")
  t.contains(t.raises(profile.total, io.stdout), "profile")
end)

t.test("a function that allocates nothing measures 0, even on a new stack", function()
  local function bytes(fn)
    return callgrind.measure({ events = { "Allocated" } }, fn):total "Allocated"
  end
  for _ = 1, 20 do
    collectgarbage()
    t.equal({ bytes(update), coroutine.wrap(bytes)(update) }, { 0, 0 })
  end
  assert(bytes(function() return {} end) > 0)
end)

t.test("a finished profile does not change", function()
  local profile = callgrind.measure(update)
  callgrind.measure(leaf)
  collectgarbage()
  t.equal(profile:total(), UPDATE)
end)

t.test("report says what the command says of the same profile", function()
  local profile = callgrind.measure({ events = { "Allocated" } }, update)
  assert(profile:write "reported")
  for _, options in ipairs {
    {}, { sort = "inclusive", limit = 1 }, { by = "line" }, { threshold = 50 },
    { event = "Allocated" }, { ["function"] = "leaf" }, { format = "json" },
    { format = "markdown" },
  } do
    local command = { t.build_dir .. "/lua-callgrind", "report", "reported" }
    for name, value in pairs(options) do command[#command + 1] = "--" .. name .. "=" .. value end
    t.equal(profile:report(options), t.run(command).stdout, table.concat(command, " ", 4))
  end
end)

t.test("write names files as start does, and returns a failure", function()
  local profile = callgrind.measure({ stacks = true }, update)
  t.equal({ profile:write "p.%n", profile:write "p.%n" }, { "p.000001", "p.000002" })
  t.equal(profiles.read("p.000001").totals.Instructions, UPDATE)
  t.equal(t.read "p.000001", profile:format "callgrind")
  t.equal(profile:write("p.000001", { overwrite = true, format = "folded" }), "p.000001")
  t.equal(t.read "p.000001", ("update %d\nupdate;leaf %d\n"):format(UPDATE - 3 * LEAF, 3 * LEAF))
  t.equal(t.read(profile:write "p.folded"), t.read "p.000001")
  local path, problem = profile:write "missing/p"
  t.equal(path, nil)
  t.contains(problem, "No such file")
end)
