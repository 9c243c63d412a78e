-- `callgrind.love` in real LÖVE: what is on the screen, and the slowest frames.
local t = require "lib.harness"
local love = require "programs.lib.love"

t.test("each status is shown, and none stops the game", function()
  local result = love.play(love.scripted [[
    local player, callgrind = require "player", require "callgrind"
    callgrind.love.attach()
    player.install()
    love.graphics.setBackgroundColor(1, 1, 1)
    function love.draw() player.burn(2) end
    local function expect(kind, text)
      player.expect(kind, "^" .. text)
      player.expect_on_screen(kind, text)
    end
    player.play(function()
      assert(player.panel_height(player.screenshot "idle") == 0)

      love.filesystem.write("callgrind", "a file in the folder's place")
      player.press "F9"
      expect("failed", "Could not write")
      assert(not callgrind.running())
      love.filesystem.remove "callgrind"

      callgrind.start { file = false }
      player.press "F9"
      player.wait(2)
      local _, profile = callgrind.stop()
      assert(not profile:report { limit = 0 }:find "graphics%.rectangle", "the overlay was traced")
      expect("busy", "Another recording is under way")

      require("jit.profile").start("i100", function() end)
      player.press "F9"
      expect("unavailable", "Sampler unavailable")
      require("jit.profile").stop()

      player.press "F9"
      expect("recording", "Recording")
      assert(os.remove(love.filesystem.getSaveDirectory() .. "/callgrind"))
      player.press "F9"
      expect("failed", "Could not write")

      player.press "shift+F9"
      player.wait(2)
      expect("tracing", "Tracing frame")
      player.press "shift+F9"
      player.wait(2)
      expect("saved", "Saved")

      player.press "F9"
      callgrind.start() -- the game's own recording gives way
      assert(callgrind.stop() and callgrind.running())
      player.press "shift+F9"
      player.expect("busy", "^Another")
      player.press "F9"
      expect("saved", "Saved")
      callgrind.start { file = false }
      assert(callgrind.stop() == true)
    end)
  ]])
  t.contains(result.stdout, "callgrind: Could not write '" .. result.folder)
end)

t.test("the overlay is readable whatever the graphics state, and leaves it alone", function()
  love.play(love.scripted [[
    local player, profiler = require "player", require("callgrind").love
    local g = love.graphics
    profiler.attach()
    player.install()
    g.setBackgroundColor(1, 1, 1)
    local font = g.newFont(40)
    local shader = g.newShader "vec4 effect(vec4 c, Image i, vec2 t, vec2 s) { return vec4(1); }"
    local function state()
      local parts = {}
      for _, name in ipairs {
        "getColor", "getBackgroundColor", "getFont", "getShader", "getScissor", "getBlendMode",
        "getColorMask", "getLineWidth", "isWireframe", "getStencilTest", "getStackDepth",
        "getDefaultFilter", "getCanvas",
      } do
        for _, value in ipairs { g[name]() } do parts[#parts + 1] = ("%s"):format(value) end
      end
      return table.concat(parts, " ") .. table.concat({ g.transformPoint(1, 1) }, " ")
    end
    local work = loadstring("return function() require('player').burn(3) end", "@caf\233.lua")()
    local left
    function love.draw()
      work()
      g.setColor(0.1, 0.2, 0.3, 0.4) g.setFont(font) g.setShader(shader) g.setBlendMode "add"
      g.setScissor(1, 2, 3, 4) g.setColorMask(true, false, true, true) g.setLineWidth(7)
      g.setWireframe(true) g.setStencilTest("equal", 3) g.setDefaultFilter "nearest"
      g.translate(300, 200) g.rotate(1)
      left = state()
    end
    function love.update()
      assert(not left or state() == left, "the state changed")
      g.setScissor() g.setColorMask()
      player.step()
    end
    player.play(function()
      player.press "F9"
      player.wait_until(function() return select(2, profiler.status()):find ": [1-9]%d" end)
      local whole = player.panel_height(player.expect_on_screen("state", "Recording"))
      player.press "F10"
      local line = player.panel_height(player.expect_on_screen("hidden", "Recording"))
      assert(line < 40 and whole > 120, line .. " and " .. whole)
      player.press "F10"

      -- Drawn by the game, it goes to the game's canvas, and not to the window as well.
      local canvas = g.newCanvas()
      function love.draw()
        g.setCanvas(canvas)
        local before = state()
        profiler.draw()
        assert(state() == before)
        g.setCanvas()
        left = nil
      end
      player.wait(1)
      assert(player.panel_height(player.screenshot "canvas") == 0)
      assert(player.panel_height(canvas:newImageData()) > 120)
    end)
  ]])
end)

t.test_by_chance("the slowest frames each get their stacks in a file", function()
  local result = love.play(love.scripted [[
    local player, profiler = require "player", require("callgrind").love
    profiler.attach { budget = 30, spikes = 2 }
    player.install()
    love.graphics.setBackgroundColor(1, 1, 1)
    local function usual() player.burn(2) end
    local function mild() player.burn(40) end
    local function load_level() player.burn(600) end
    local function find_path() player.burn(300) end
    player.play(function()
      profiler.toggle()
      for _, work in ipairs { mild, find_path, load_level, mild } do
        for _ = 1, 4 do
          usual()
          player.wait(1)
        end
        work()
        player.wait(1)
      end
      profiler.toggle()
      local image, bars = player.screenshot "spikes", 0
      for y = 1, image:getHeight() - 1 do
        local function is_bar(row)
          local red, green = image:getPixel(17, row)
          return red > 0.35 and green < 0.25
        end
        if is_bar(y) and not is_bar(y - 1) and y > 60 then bars = bars + 1 end
      end
      assert(bars == 2, bars .. " bars")
    end)
  ]])
  local spikes = {}
  for _, name in ipairs(t.list(result.folder)) do
    if name:match "spike%d%-%d+ms%.folded$" then
      spikes[#spikes + 1] = result.folder .. "/" .. name
    end
  end
  t.equal(#spikes, 2)
  local whole = result.folder .. "/sample.000001.folded"
  local function time(rank) return tonumber(spikes[rank]:match "(%d+)ms%.folded$") end
  t.equal(time(1) >= time(2) and time(2) >= 250, true, "the slowest comes first")
  -- On a busy machine, less work may take longer.
  if love.samples(spikes[1], "find_path") > 0 then spikes = { spikes[2], spikes[1] } end
  for rank, name in ipairs { "load_level", "find_path" } do
    t.equal(love.samples(spikes[rank], name) > 0, true, name)
    t.equal(love.samples(spikes[rank], name), love.samples(whole, name))
    t.by_chance(love.samples(spikes[rank], "player.burn") == love.samples(spikes[rank], name),
      "not all samples are in the frame's work:\n" .. t.read(spikes[rank]))
  end
end)

t.test("Ctrl+F9 saves heaps and shows what grew, beside the garbage of a frame", function()
  local result = love.play(love.scripted [[
    local player, callgrind = require "player", require "callgrind"
    callgrind.love.attach()
    player.install()
    love.graphics.setBackgroundColor(1, 1, 1)
    World = { corpses = {} }
    local drawn, print_text = {}, love.graphics.print
    function love.graphics.print(text, ...)
      drawn[text] = true
      return print_text(text, ...)
    end
    local function shown(pattern)
      for text in pairs(drawn) do
        if text:find(pattern) then return text:match(pattern) end
      end
    end
    function love.draw() Sink = require("ffi").new("char[?]", 100000) end
    player.play(function()
      player.press "ctrl+F9"
      player.expect("saved", "^Saved a heap of [%d.]+ [kM]B in ")
      player.expect_on_screen("heap", "Saved a heap")
      for i = 1, 100 do World.corpses[i] = { skin = i .. ("x"):rep(10000) } end
      World.picture = love.graphics.newImage(love.image.newImageData(1000, 500))
      player.press "ctrl+F9"
      player.expect("saved", "%(%+1%.%d MB; textures %+2%.%d MB%)")
      player.wait_until(function() return shown "^_G;World;corpses;%[%*%];skin$" end)
      player.wait_until(function() return shown "garbage made in each frame: 10%d%.%d kB" end)
      assert(shown "^Textures: 2%.%d MB, which are outside Lua's heap")
      assert(jit.status() and not callgrind.running())
    end)
  ]])
  t.matches(result.stdout, "grew most:\n[^\n]*%+1%.0 MB  _G;World;corpses;%[%*%];skin\n")
  t.equal(t.list(result.folder),
    { "heap.000001", "heap.000001.html", "heap.000002", "heap.000002.html" })
  t.matches(t.succeed({ t.build_dir .. "/lua-callgrind", "diff", "heap.000001", "heap.000002" },
    { cwd = result.folder }), "Note\n[^\n]* _G;World;corpses;%[%*%];skin +new\n")
end)
