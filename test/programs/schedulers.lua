-- Hosts that run Lua in turns: their old coroutines, and the time between two turns.
local t = require "lib.harness"
local hosts = require "programs.lib.hosts"
local profiles = require "lib.profile"

local SCRIPT = [[
  local callgrind = require "callgrind"
  local function leaf() end
  function begin() callgrind.start { file = "out", %s } end
  function finish() callgrind.stop() end
  function task() while true do leaf() say(20) park() end end
  function tail() return say() end
  function slow_tail() return say(10) end
  function parks() while true do park() end end
  function fails() fail() end]]

local function environment(vm, cwd)
  local folder = t.module_dir(vm == "luajit" and "5.1" or vm:sub(4))
  return { cwd = cwd, env = { LUA_CPATH = folder .. "/?.so;;", LD_PRELOAD = t.preload } }
end

local function serve(vm, linking, options, ...)
  local cwd = t.folder()
  t.write(cwd .. "/s.lua", SCRIPT:format(options))
  t.succeed({ hosts.build("server", vm, linking), ... }, environment(vm, cwd))
  local profile = profiles.read(cwd .. "/out")
  t.equal(profile.desc.Warning, nil)
  return profile, t.read(cwd .. "/out")
end

local function native_milliseconds(vm, linking, ...)
  local _, text = serve(vm, linking, 'events = { "NativeTime" }', ...)
  return text:match "\ntotals: %d+ (%d+)" / 1e6
end

for _, vm in ipairs(t.vms) do
  for _, linking in ipairs(hosts.can_build(vm) and { "dynamic", "static" } or {}) do
    local name = vm .. ", " .. linking .. ": "
    t.test_by_chance(name .. "a coroutine that is older than the recording is in it", function()
      t.equal((serve(vm, linking, "", "resume", "task"):calls("task", "leaf")), 5)
      local waits = serve(vm, linking, 'mode = "sample", clock = "wall"', "resume", "task")
      t.by_chance(waits:inclusive "task" > 25, waits.body)
    end)

    -- The host waits for 200 ms in all. One that is linked with Lua does not show its returns.
    t.test_by_chance(name .. "the host's wait is no C function's time", function()
      local cases = { { "resume", "tail" }, { "pcall", "tail" } }
      if linking == "dynamic" then
        cases[3], cases[4], cases[5] = { "resume", "parks" }, { "pcall", "fails" }, { "resume",
          "fails" }
        local time = native_milliseconds(vm, linking, "pcall", "slow_tail")
        assert(time >= 49, time)
        t.by_chance(time < 100, time)
      end
      for _, case in ipairs(cases) do
        local time = native_milliseconds(vm, linking, table.unpack(case))
        t.by_chance(time < 30, table.concat(case, " ") .. ": " .. time)
      end
    end)
  end

  t.test(vm .. ": a task of cqueues is traced, whenever it was made", function()
    if t.run({ vm, "-l", "cqueues", "-e", "" }, environment(vm)).status ~= 0 then
      t.lacks "lua-cqueues"
    end
    local cwd = t.folder()
    t.write(cwd .. "/s.lua", [[
      local cqueues, callgrind = require "cqueues", require "callgrind"
      local function leaf() end
      local function task() for _ = 1, 6 do leaf() cqueues.sleep(0) end end
      local loop = cqueues.new()
      loop:wrap(task)
      while not loop:empty() do
        callgrind.start { file = "out", accumulate = true }
        assert(loop:step())
        callgrind.stop()
        assert(loop:step())
      end]])
    t.succeed({ vm, "s.lua" }, environment(vm, cwd))
    t.equal((profiles.read(cwd .. "/out"):calls("task", "leaf")), 3)
  end)
end
