-- Finalizers and hooks may call the API from inside any of its own calls. ASan sees any harm.
local host = require "support.host"
local t = require "lib.harness"

-- The collector finishes a cycle at every allocation. The finalizer or hook acts at one of them.
local TRIAL = [[
  local outer, inner, trigger, delay, is_prepared = %q, %q, %q, %d, %s
  local callgrind = require "callgrind"
  local function work() end
  local sampled = { mode = "sample", file = false, capture = { [work] = type } }
  local kept = is_prepared and callgrind.measure(work)
  local function restart() pcall(callgrind.stop) callgrind.start { file = false } end
  local CALLS = {
    start = function() callgrind.start { file = false } end,
    sample = function() callgrind.start(sampled) end,
    measure = function() return callgrind.measure({ mode = "sample" }, work):total() end,
    cycle = function() restart() callgrind.stop() restart() callgrind.stop() end,
    stop = function() return select(2, callgrind.stop()):total() end,
    dump = function() return select(2, callgrind.dump()):total() end,
    pause = function() callgrind.pause() callgrind.resume() end,
    last = function() return callgrind.last():report() end,
    method = function() return kept:format "html", kept:functions() end,
  }
  local function attempt(name)
    local ok, problem = pcall(CALLS[name])
    assert(ok or problem:find "callgrind cannot" or problem:find "attempt to index", problem)
  end
  local is_armed, entered, failure = false, 0, nil
  local function interfere()
    if not is_armed then return end
    entered = entered + 1
    if entered ~= delay then return end
    local ok, problem = pcall(attempt, inner)
    failure = not ok and problem or nil
  end
  local function litter()
    local object = newproxy and newproxy(true) or setmetatable({}, { __gc = true })
    getmetatable(object).__gc = function() if is_armed then litter() interfere() end end
  end

  if outer == "stop" or outer == "dump" or outer == "pause" then callgrind.start "out.%%n" end
  if trigger == "hook" then
    debug.sethook(interfere, "cr")
  else
    litter()
    if _VERSION == "Lua 5.5" then
      collectgarbage("param", "pause", 0) collectgarbage("param", "stepmul", 0)
    elseif _VERSION == "Lua 5.4" then
      collectgarbage("incremental", 4, 1000, 30)
    else
      collectgarbage("setpause", 0) collectgarbage("setstepmul", 1000000)
    end
    is_armed = true
    collectgarbage()
    entered = 0
  end
  is_armed = true
  attempt(outer)
  is_armed = false
  debug.sethook()
  assert(not failure, failure)

  pcall(callgrind.stop)
  local function known() local _ = 1 end
  local found = callgrind.measure(known):functions()[1]
  assert(found.calls == 1 and found.self == 2 and (not jit or jit.status()), "no later recording")
  return "entered " .. entered
]]

for _, trigger in ipairs { "finalizer", "hook" } do
  for outer in ("start sample measure stop dump pause last method"):gmatch "%a+" do
    t.test(("a %s calls the API inside %s"):format(trigger, outer), function()
      local most = 0
      for _, is_prepared in ipairs { false, true } do
        for _, inner in ipairs { "start", "sample", "measure", "cycle", "stop", "dump" } do
          local delay, entered = 1
          repeat
            local result =
              host.in_new_state(TRIAL:format(outer, inner, trigger, delay, tostring(is_prepared)))
            entered = tonumber((result or ""):match "^entered (%d+)$")
            assert(entered, ("%s at %d: %s"):format(inner, delay, tostring(result)))
            most, delay = math.max(most, entered), delay + 1 + math.floor(delay / 8)
          until delay > entered
        end
      end
      assert(most > 0 or outer == "pause", "nothing ran inside the call")
    end)
  end
end
