-- Stretches that are left out of a recording.
local callgrind = require "callgrind"
local support = require "support"
local t = require "lib.harness"
local trace = require "lib.trace"

local PRELUDE = [[
  local callgrind, support = ...
  local pause, resume = callgrind.pause, callgrind.resume
  function kept() local n = 0 for i = 1, 20 do n = n + i end end
  function skipped() local list = {} for i = 1, 20 do list[i] = {} end support.busy(1e6) end
]]
local KEPT = trace.instructions(trace.define(PRELUDE .. "return kept", callgrind))

local function record(body, options)
  local source = PRELUDE .. "function body() " .. body .. " end return body"
  local profile = trace.call(trace.define(source, callgrind, support), options)
  t.equal({ profile:all "skipped", profile.desc.Warning }, { {} })
  t.equal(profile.desc.Recordings, { "1" })
  return profile
end

t.test("a paused stretch has no calls and no cost of any kind", function()
  for _, options in ipairs { {}, { events = { "Allocated", "NativeTime" }, stacks = true } } do
    local profile =
      trace.warmly(record, "for _ = 1, 3 do kept() pause() skipped() resume() end", options)
    t.equal({ profile:calls("body", "kept") }, { 3, 3 * KEPT })
    t.equal(profile:callers "body", { record = 1 })
    t.equal(profile:names "[C]", record("kept()"):names "[C]")
    t.equal({ profile.totals.Allocated or 0, profile.totals.NativeTime or 0 }, { 0, 0 })
  end
end)

t.test("pause and resume do not nest", function()
  local profile = record "resume() kept() pause() pause() skipped() resume() kept() resume() kept()"
  t.equal(profile:own "kept", 3 * KEPT)
end)

t.test("pause and resume at different depths and in different coroutines", function()
  local profile = record [[
    local function down() pause() skipped() end
    local function up() skipped() resume() kept() end
    down() up() kept()
    coroutine.wrap(down)() coroutine.wrap(function() up() end)() kept()]]
  t.equal(profile:callers "kept", { up = 2, body = 2 })
end)

t.test("a coroutine made during a pause is traced after it", function()
  local profile = record [[
    pause()
    local task = coroutine.wrap(function() skipped() coroutine.yield() kept() end)
    task() resume() task()]]
  t.equal(profile:own "kept", KEPT)
end)

t.test("a paused recording can be stopped, and the next is not paused", function()
  t.equal(record("kept() pause() skipped()"):own "kept", KEPT)
  t.equal(record("kept()"):own "kept", KEPT)
end)

t.test("a paused recording is still running", function()
  callgrind.start { file = false }
  callgrind.pause()
  t.equal(callgrind.running(), true)
  t.equal(t.raises(callgrind.start), "callgrind cannot start as it has already started.")
  if t.luajit then t.equal(jit.status(), true) end
  callgrind.stop()
  if t.luajit then t.equal(jit.status(), true) end
end)

t.test("pause and resume need a recording", function()
  for _, name in ipairs { "pause", "resume" } do
    t.equal(t.raises(callgrind[name]), "callgrind cannot " .. name .. " as it has not started.")
  end
end)
