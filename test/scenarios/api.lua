-- The module's functions, and what it says when they are misused.
local callgrind = require "callgrind"
local t = require "lib.harness"

local ALREADY_STARTED = "callgrind cannot start as it has already started."
local NOT_STARTED = "callgrind cannot stop as it has not started."

t.test("running follows start and stop", function()
  t.equal(callgrind.running(), false)
  callgrind.start "running.out"
  t.equal(callgrind.running(), true)
  t.equal(coroutine.wrap(function() return callgrind.running() end)(), true)
  t.equal(callgrind.stop(), "running.out")
  t.equal(callgrind.running(), false)
end)

t.test("a second start is an error, and the first recording goes on", function()
  callgrind.start "first.out"
  t.equal(t.raises(callgrind.start, "second.out"), ALREADY_STARTED)
  t.equal(callgrind.stop(), "first.out")
  t.equal(io.open "second.out", nil)
end)

t.test("a stop without a start is an error", function()
  t.equal(t.raises(callgrind.stop), NOT_STARTED)
end)

t.test("an unknown option or a wrong type is an error that names it", function()
  for _, misuse in ipairs {
    { { flie = "x" }, "flie" },
    { { file = 1 }, "file" },
    { { file = true }, "file" },
    { { file = "a\0b" }, "file" },
    { { file = "" }, "file" },
    { { overwrite = "yes" }, "overwrite" },
    { { "positional" }, "1" },
    { print, "function" },
  } do
    t.contains(t.raises(callgrind.start, misuse[1]), misuse[2])
    t.equal(callgrind.running(), false)
  end
end)

t.test("requiring the module again finds the same recording", function()
  callgrind.start "again.out"
  package.loaded.callgrind = nil
  local again = require "callgrind"
  collectgarbage()
  t.equal(t.raises(again.start), ALREADY_STARTED)
  t.equal(again.stop(), "again.out")
  t.equal(callgrind.running(), false)
end)

t.test("the module needs only libc", function()
  t.need "readelf"
  local dynamic = t.run { "readelf", "-d", t.module_dir() .. "/callgrind.so" }.stdout
  local needed = {}
  for library in dynamic:gmatch "%(NEEDED%)[^\n]*%[(%w+)" do needed[library] = true end
  if t.preload ~= "" then needed.libasan, needed.libubsan = nil, nil end
  needed.ld = nil -- the dynamic loader, which is part of libc
  t.equal(needed, { libc = true })
end)

t.test("the module for another version of Lua is an error, and no crash", function()
  for _, version in ipairs(t.list(t.build_dir .. "/mod")) do
    if version:find "^5" and version ~= t.version then
      local result = t.script(("package.cpath = %q print((pcall(require, 'callgrind')))")
        :format(t.module_dir(version) .. "/?.so"))
      t.equal({ result.status, result.stdout }, { 0, "false\n" }, version)
    end
  end
end)
