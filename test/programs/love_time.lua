-- `callgrind.love` in real LÖVE: the game's clock during a trace, and the trace's time limit.
local t = require "lib.harness"
local love = require "programs.lib.love"
local profiles = require "lib.profile"

-- `step` outlasts 1/60 s while it is traced, on any machine. `wall` is a clock that is not held.
local PRELUDE = [[
  local player, callgrind = require "player", require "callgrind"
  local profiler, wall = callgrind.love, love.timer.getTime
  local function stall(seconds)
    local ends = wall() + seconds
    repeat until wall() >= ends
  end
  local function simulate() end
  local function step()
    simulate()
    if callgrind.running() then stall(0.03) end
  end
  local function near(a, b) return math.abs(a - b) < 1e-6 end
  local function trace(frames)
    player.wait(3)
    profiler.trace(frames)
    player.wait(1)
    player.wait_until(function() return not callgrind.running() end)
  end
  local function loop(frame)
    function love.run()
      return function()
        love.event.pump()
        for name, key in love.event.poll() do
          if name == "quit" then return 0 end
          player.hear(name, key)
        end
        player.step()
        frame()
        love.graphics.present()
      end
    end
  end
]]

local function play(main, options)
  local result = love.play(love.scripted(PRELUDE .. main), options)
  return profiles.read(result.folder .. "/callgrind.out.000001")
end

-- Each game takes one step for each 1/60 s. Its first traced frame may still owe some.
for name, game in pairs {
  ["love.update's dt"] = [[
    function love.update(dt) player.step() advance(dt) end]],
  ["getDelta, kept in a local"] = [[
    local getDelta = love.timer.getDelta
    function love.update() player.step() advance(getDelta()) end]],
  ["step, in its own love.run"] = [[
    local tick = love.timer.step
    loop(function() advance(tick()) end)]],
  ["getTime, in its own love.run"] = [[
    local getTime = love.timer.getTime
    local last = getTime()
    loop(function()
      local now = getTime()
      assert(now >= last, "the time ran backwards")
      advance(now - last)
      last = now
    end)]],
} do
  t.test("a fixed time step gets a steady dt from " .. name, function()
    local profile = play([[
      profiler.attach { time_limit = 100 }
      local lag, given = 0, {}
      local function advance(dt)
        if callgrind.running() then table.insert(given, dt) end
        lag = #given == 1 and 1.5 / 60 or lag + dt
        while lag >= 1 / 60 do step() lag = lag - 1 / 60 end
      end
      player.play(function()
        player.press "shift+F9"
        player.wait_until(function() return profiler.status() == "saved" end)
        player.expect("saved", "^Saved 60 traced frames in ")
        assert(#given == 60, #given .. " frames")
        for frame = 2, 60 do assert(near(given[frame], 1 / 60), given[frame]) end
      end)
      function love.keyreleased(key) player.hear("keyreleased", key) end
    ]] .. game)
    t.equal(profile:calls("step", "simulate"), 60)
  end)
end

t.test("the game's time goes on from the trace with no jump, even after detach", function()
  local profile = play [[
    profiler.attach { dt = 1 / 50, time_limit = 100 }
    player.install()
    local timer = love.timer
    local function read()
      return timer.getTime(), timer.getDelta(), timer.getAverageDelta(), timer.getFPS()
    end
    -- The last frame is slow, and so is the saving, which prints.
    local stdout, saved_at = io.stdout, nil
    io.stdout = { flush = function() end, write = function() stall(0.1) saved_at = wall() end }
    player.play(function()
      for _, ending in ipairs { "by itself", "by itself", "by detach" } do
        profiler.trace(ending == "by detach" and 100 or 3)
        player.wait(3)
        stall(0.6)
        local before, delta, average, fps = read()
        assert(delta == 1 / 50 and average == 1 / 50 and fps == 50)
        if ending == "by detach" then profiler.detach() end
        player.wait(1)
        local after, delta, average, fps = read()
        local since = wall() - saved_at
        assert(not callgrind.running() and not debug.gethook())
        assert(after >= before and after - before <= 1 / 50 + since, after - before)
        assert(delta <= since, delta)
        if ending ~= "by detach" then assert(average == 1 / 50 and fps == 50) end

        local began = timer.getTime()
        stall(0.05)
        assert(timer.getTime() - began >= 0.05 - 1e-6, "the clock is still held")
        player.wait(1)
        assert(timer.getDelta() >= 0.05 - 1e-6, "dt is still held")
      end
      io.stdout = stdout
    end)]]
  for _, name in ipairs { "getTime", "getDelta", "getAverageDelta", "getFPS" } do
    t.equal(profile:calls("read", "love.timer." .. name), 1, name)
  end
end)

t.test("the averages are LÖVE's own again once they are free of the trace", function()
  play [[
    local real = love.timer.getAverageDelta
    profiler.attach { dt = 0.9 }
    player.install()
    player.play(function()
      trace(2)
      for _ = 1, 2 do
        stall(1)
        player.wait(1)
      end
      assert(love.timer.getAverageDelta() == real())
    end)]]
end)

for name, frame in pairs {
  ["steps until it has caught up with getTime"] =
    "while getTime() > due do step() due = due + 1 / 60 end",
  ["spins until its next frame is due"] =
    "step() due = getTime() + 1 / 30 repeat until getTime() >= due",
  ["sleeps until its next frame is due"] =
    "step() due = getTime() + 1 / 30 while getTime() < due do love.timer.sleep(0.001) end",
  ["polls step until a frame is due"] =
    "local lag = 0 repeat lag = lag + love.timer.step() until lag >= 1 / 30 step()",
} do
  t.test("every frame is traced in a game that " .. name, function()
    local profile = play(([[
      profiler.attach { time_limit = 100 }
      local getTime = love.timer.getTime
      local due = getTime()
      loop(function()
        if not callgrind.running() then due = getTime() + 1 end
        due = math.min(due, getTime() + 1 / 120)
        %s
      end)
      player.play(function()
        trace(10)
        player.expect("saved", "^Saved 10 traced frames in ")
      end)]]):format(frame))
    local steps = profile:calls("step", "simulate")
    assert(steps >= 9 and steps <= 11, steps .. " steps")
  end)
end

t.test("a trace ends between two frames when the next would pass the time limit", function()
  local profile = play [[
    profiler.attach { time_limit = 6 }
    loop(function() if callgrind.running() then stall(3) simulate() end end)
    player.play(function()
      trace()
      player.expect("saved", "^Saved 1 traced frame of 60 %(ended early by the time limit of 6 s%)")
    end)]]
  t.equal({ profile.desc.Recordings, #profile:all "simulate" }, { { "1" }, 1 })
end)

for name, frame in pairs {
  ["never catches up with another clock"] =
    "step() while wall() > due do for _ = 1, 3e6 do end due = due + 1 / 60 end",
  ["runs on in a coroutine"] = "coroutine.wrap(function() repeat step() until done() end)()",
  ["is inside measure at the limit"] =
    "step() assert(callgrind.measure(stall, 1):total() > 0) repeat step() until done()",
} do
  t.test("the time limit ends the counting in a frame that " .. name, function()
    local profile = play(([[
      profiler.attach { time_limit = 0.5 }
      local began
      local function done() return wall() > began + 1.5 end
      loop(function()
        began = wall()
        local due = began - 1
        if not callgrind.running() then return end
        assert(not debug.gethook())
        %s
        for _ = 1, 1000 do end
        assert(require("jit.util").traceinfo(1), "the rest of the frame is not compiled")
      end)
      player.play(function()
        trace()
        player.expect("saved", "^Saved 1 traced frame of 60 .ended early, in mid%%-frame, by the")
        assert(jit.status() and not debug.gethook())
      end)]]):format(frame))
    assert(profile:calls("step", "simulate") > 0)
    t.contains(table.concat(profile.desc.Warning), "the time limit was reached")
  end)
end

for way, before in pairs { stepping = {}, portable = { "LUA_CALLGRIND_PORTABLE=1" } } do
  t.test("the time limit ends the counting in a loop that calls nothing: " .. way, function()
    local profile = play([[
      profiler.attach { time_limit = 0.2 }
      loop(function() if callgrind.running() then for _ = 1, 5e8 do end end end)
      player.play(function()
        trace()
        player.expect("saved", "^Saved 1 traced frame of 60 .ended early, in mid%-frame, by the")
      end)]], { before = before })
    assert(profile.totals.Instructions < 5e8, profile.totals.Instructions)
  end)
end

t.test("a game's own hook is left alone, and the time limit still holds", function()
  play [[
    profiler.attach { time_limit = 0.5 }
    loop(step)
    player.play(function()
      local function hook() end
      debug.sethook(hook, "", 5000)
      trace(1000)
      player.expect("saved", "ended early by the time limit")
      assert(debug.gethook() == hook and select(3, debug.gethook()) == 5000)
    end)]]
end)

t.test("getDelta is steady, and then real again, beside a step from before attach", function()
  play [[
    local tick, given = love.timer.step, {}
    profiler.attach { time_limit = 100 }
    loop(function()
      tick()
      if callgrind.running() then table.insert(given, love.timer.getDelta()) end
      step()
    end)
    player.play(function()
      trace(3)
      assert(given[2] == 1 / 60 and given[3] == 1 / 60)
      stall(0.05)
      player.wait(1)
      assert(love.timer.getDelta() >= 0.05 - 1e-6, "dt is still held")
    end)]]
end)

t.test("a trace that cannot start holds no clock and leaves no hook", function()
  love.play(love.scripted(PRELUDE .. [[
    profiler.attach()
    player.install()
    love.filesystem.write("callgrind", "a file in the folder's place")
    player.play(function()
      trace()
      player.expect("failed", "^Could not write")
      stall(0.05)
      player.wait(1)
      assert(love.timer.getDelta() >= 0.05 - 1e-6 and not debug.gethook())
    end)]]))
end)

t.test("a game without love.timer is traced", function()
  local game = love.scripted [[
    local player, profiler = require "player", require("callgrind").love
    assert(not love.timer)
    player.install()
    player.play(function()
      profiler.trace(2)
      player.wait(3)
      player.expect("saved", "^Saved 2 traced frames in ")
    end)]]
  t.write(game .. "/conf.lua", t.read(game .. "/conf.lua")
    .. "\nlocal conf = love.conf function love.conf(t) conf(t) t.modules.timer = false end")
  love.play(game)
end)
