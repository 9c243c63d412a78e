-- The harness retries a share of samples that is off, and nothing else.
local t = require "lib.harness"

-- `first` runs in the case's first try alone, so a retry would hide its failure.
local PRELUDE = [[
  local t = require "lib.harness"
  local tries = 0
  local function first(fn) return function() tries = tries + 1 if tries == 1 then fn() end end end
  local function child(source)
    local result = t.script('local t = require "lib.harness" ' .. source)
    t.equal({ result.status, result.stderr }, { 0, "" })
  end
]]

-- Gives a copy of test/run one test file. Returns its output, and its status and summary.
local function run(source)
  local root = t.folder()
  t.write(t.folder(root .. "/test/programs") .. "/only.lua", PRELUDE .. source)
  local tests = t.source_dir .. "/test"
  t.equal(t.run { "cp", "-R", tests .. "/run", tests .. "/lib", root .. "/test" }.status, 0)
  local result = t.run({ "bash", root .. "/test/run", "programs/only" },
    { env = { LCG_TEST_TIMEOUT = "60" } })
  local lines = t.lines(result.stdout)
  return result.stdout, { result.status, lines[#lines - 1], lines[#lines] }
end

for name, body in pairs {
  ["a share"] = "t.by_chance(false, 'off')",
  ["a share in a coroutine"] = "coroutine.wrap(t.by_chance)(false, 'off')",
  ["a share in a child"] = [[child "t.by_chance(false, 'off')"]],
  ["a share in a child's child"] =
    [=[child [[t.script "require 'lib.harness'.by_chance(nil, 'off')"]]]=],
  ["a share in a child, before a skip"] = [[child "t.by_chance(false, 'off')" t.skip "no"]],
} do
  t.test(name .. " is retried, and counted", function()
    local output, summary = run(("t.test_by_chance('case', first(function() %s end))"):format(body))
    t.equal(summary, { 0, "1 retried", "1 passed, 0 failed, 0 skipped" }, output)
    t.matches(output, "retry %- case: [^\n]*off\n")
  end)
end

local CRASH = "os.execute 'kill -SEGV $PPID'"

for name, body in pairs {
  ["an ordinary assertion"] = "t.equal(1, 2)",
  ["an error with a table"] = "error { message = 'off' }",
  ["a crash"] = CRASH,
  ["a child's crash"] = ("child %q"):format(CRASH),
  ["a child's hang"] = "t.equal(t.run 'timeout 0.1 sleep 60'.status, 0)",
  ["a child's exit status"] = "child 'os.exit(3)'",
  ["a child's crash after its share"] = ("child %q"):format("t.by_chance(false, 'off') " .. CRASH),
  ["a child's report after its share"] =
    [[child "t.by_chance(false, 'off') io.stderr:write 'race'"]],
  ["an assertion after a child's share"] = [[child "t.by_chance(false, 'off')" t.equal(1, 2)]],
} do
  t.test(name .. " fails at once", function()
    local output, summary = run(("t.test_by_chance('case', first(function() %s end))"):format(body))
    t.equal(summary, { 1, "0 retried", "0 passed, 1 failed, 0 skipped" }, output)
  end)
end

t.test("a share that is off three times fails, and the next case starts clean", function()
  local output, summary = run [[
    t.test_by_chance("off", function() child "t.by_chance(false, 'off')" end)
    t.test_by_chance("right", function() child "t.by_chance(true, 'off')" end)]]
  t.equal(summary, { 1, "2 retried", "1 passed, 1 failed, 0 skipped" }, output)
end)

t.test("a plain case retries no share", function()
  local output, summary = run [[
    t.test("here", function() t.by_chance(false, "off") end)
    t.test("in a child", function() child "t.by_chance(false, 'off')" end)]]
  t.equal(summary, { 1, "0 retried", "0 passed, 2 failed, 0 skipped" }, output)
end)
