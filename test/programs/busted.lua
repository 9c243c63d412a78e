-- examples/budget under the real busted, on every VM.
local t = require "lib.harness"

local EXAMPLE = t.source_dir .. "/examples/budget/"

-- Runs the suite, with `extra` added as the first line of the function `move`.
local function busted(vm, extra)
  t.need("busted", vm)
  local cwd = t.folder()
  local source = t.read(EXAMPLE .. "particles.lua")
  t.write(cwd .. "/particles.lua", (source:gsub("function move%b()\n", "%0" .. extra .. "\n")))
  local version = t.run { vm, "-e", "io.write((_VERSION:sub(5)))" }.stdout
  local program = t.run { "command", "-v", "busted" }.stdout:match "[^\n]*"
  return t.run({ "env", "-u", "LUA_PATH", "LD_PRELOAD=" .. t.preload,
    vm, program, "--output=TAP", EXAMPLE .. "particles_spec.lua" },
    { cwd = cwd, env = { LUA_CPATH = t.module_dir(version) .. "/?.so;;" } })
end

for _, vm in ipairs(t.vms) do
  t.test("the example keeps its budgets on " .. vm, function()
    local result = busted(vm, "")
    t.equal(result.status, 0, result.stdout .. result.stderr)
    t.contains(result.stdout, "ok 3 - a frame allocates nothing")
  end)

  t.test("garbage and extra work fail them, and name the line, on " .. vm, function()
    local result = busted(vm, "for _ = 1, 20 do particle.trail = {} end")
    t.equal(result.status, 1)
    t.matches(result.stdout, "not ok 1 .*move.*\nok 2 .*not ok 3 .*particles.lua:13")
  end)
end
