-- Lua states on several threads, with the module's source compiled under ThreadSanitizer.
local t = require "lib.harness"
local profile = require "lib.profile"

local make_variable = t.make_variable

local function succeed(command, options)
  local result = t.run(command, options)
  t.equal({ result.status, result.stderr }, { 0, "" })
  return result.stdout
end

local source = t.quote(t.source_dir)
local compile = ("%s -std=c11 -D_GNU_SOURCE -O0 -g1 -w -pthread -fsanitize=thread -I. -I%s/src "
  .. "-I%s/include "):format(make_variable "CC", source, source)

-- Half of one of the lists in sources.mk.
local function sources(list, half)
  local paths = {}
  for path in t.read(t.source_dir .. "/sources.mk"):match(list .. " =(.-%.c)\n"):gmatch "%S+%.c" do
    paths[#paths + 1] = source .. "/" .. path
  end
  return table.concat(paths, " ", (half - 1) * #paths // 2 + 1, half * #paths // 2)
end

local VMS = { "LUA54", "LUAJIT" }
local launcher, built

-- One host for each VM. The parts are compiled side by side.
local function build()
  t.write("empty.c", "int main(void) { return 0; }")
  -- Older runtimes cannot cope with the address randomization of newer kernels.
  launcher = t.run("setarch -R true").status == 0 and "setarch -R " or ""
  if t.run(compile .. "empty.c -o empty && " .. launcher .. "./empty").status ~= 0 then
    t.lacks "ThreadSanitizer"
  end
  succeed(("%s/tools/embed page %s/src/report/page >page.inc"):format(source, source))
  succeed(("%s/tools/embed files %s/src/module/lua >lua.inc"):format(source, source))
  local parts, links = {}, {}
  local function part(name, flags, list)
    for half = 1, 2 do
      parts[#parts + 1] = ("%s %s -r -nostdlib -o %s%d.o %s &")
        :format(compile, flags, name, half, sources(list, half))
    end
  end
  part("core", "", "core_sources")
  for _, vm in ipairs(VMS) do
    local flags, libraries = make_variable(vm .. "_CFLAGS"), make_variable(vm .. "_LIBS")
    if libraries == "" then t.lacks("the library of " .. vm) end
    part(vm, flags, "lua_sources")
    links[#links + 1] = ("%s %s %s/test/hosts/races.c core?.o %s?.o %s -o %s")
      :format(compile, flags, source, vm, libraries, vm)
  end
  succeed(table.concat(parts) .. " wait; " .. table.concat(links, " && "))
  built = true
end

for _, vm in ipairs(VMS) do
  -- Returns a reader of each thread's profile, and the number of calls of `win`.
  local function play(ending, script)
    if not built then build() end
    local cwd = t.folder()
    local command = ("timeout 60 %s../%s %s %s"):format(launcher, vm, ending, t.quote(script))
    local output = succeed(command,
      { cwd = cwd, env = { TSAN_OPTIONS = "halt_on_error=1 atexit_sleep_ms=100" } })
    return function(number) return profile.parse(t.read(cwd .. "/thread" .. number)) end,
      tonumber(output)
  end

  t.test(vm .. ": each thread traces, dumps and closes its own state", function()
    local read = play("join", [[
      meet()
      callgrind.start { file = file, portable = number == 2, stacks = number == 3,
        events = number == 4 and { "Allocated", "NativeTime" } or nil }
      for _ = 1, 10 do meet() coroutine.wrap(work)(100 * number) assert(callgrind.dump()) end]])
    for number = 1, 4 do t.equal(read(number):check():calls("work", "leaf"), 1000 * number) end
  end)

  t.test(vm .. ": threads that race to sample all do, again and again", function()
    local _, wins = play("join", [[
      for _ = 1, 20 do
        meet()
        callgrind.start { mode = "sample", interval = 0.1, file = false,
          clock = number == 1 and "wall" or "cpu" }
        win()
        coroutine.wrap(work)(10000)
        if number % 2 == 0 then meet() end
        assert(callgrind.stop())
        if number % 2 == 1 then meet() end
      end]])
    t.equal(wins, 80)
  end)

  t.test(vm .. ": each thread follows its own allocations, and walks its own heap", function()
    local read = play("join", [[
      for round = 1, 5 do
        meet()
        callgrind.start { mode = "memory", rate = 100 ^ (round % 2), file = file, overwrite = true }
        Kept = {}
        coroutine.wrap(function()
          for i = 1, 10 * number do Kept[i] = i .. ("x"):rep(1e4 + round) end
        end)()
        assert(callgrind.heap { file = false } and callgrind.stop())
      end]])
    for number = 1, 4 do t.equal(read(number).totals.Live // 1e5, number) end
  end)

  for name, script in pairs {
    ["follow allocations"] = "function work() Kept = { {}, {} } end"
      .. " callgrind.start { file = file, mode = 'memory', rate = 1 } work() work()"
      .. " announce() while true do work() end",
    trace = "callgrind.start { file = file, portable = number > 2, stacks = number % 2 == 0 }"
      .. " work(10) announce() while true do coroutine.wrap(work)(10) end",
    ["start and stop"] = "for round = 1, math.huge do"
      .. " callgrind.start { file = file, accumulate = true } work(10)"
      .. " local _, sum = callgrind.stop() sum:report() if round == 2 then announce() end end",
    -- ThreadSanitizer holds a signal back until the next call of libc, which compiled code lacks.
    ["sample or trace"] = "function work(n) for _ = 1, n do os.time() end end"
      .. " callgrind.start { file = file, mode = number == 1 and 'sample' or nil }"
      .. " repeat work(20000) until select(2, callgrind.dump()):format 'callgrind':find '%) work'"
      .. " os.remove(file) announce() while true do work(10) end",
  } do
    t.test(vm .. ": exit writes the profiles of threads that still " .. name, function()
      for _ = 1, 3 do
        local read = play("exit", script)
        for number = 1, 4 do
          local p = read(number)
          if p.events[1] == "Instructions" then p:check() end
          assert(p:inclusive("work", p.totals.Live and "Allocated" or nil) > 0)
        end
      end
    end)
  end
end
