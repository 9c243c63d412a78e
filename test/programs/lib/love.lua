-- Drives real LÖVE, on an X server of its own.
local t = require "lib.harness"

local love = {}

-- LÖVE's own error screen would wait for a key. This prints the error and ends with status 1.
local HANDLER = [[
function love.errorhandler(problem)
  io.stderr:write(debug.traceback(tostring(problem), 2), "\n")
  return function() return 1 end
end
]]

local function absolute(folder)
  return (t.run("pwd -P", { cwd = folder }).stdout:gsub("\n$", ""))
end

-- Copies examples/NAME, or makes a game from { [file name] = source }, and puts the module beside
-- main.lua as a user would. Returns the game's absolute folder.
function love.game(source)
  local folder = absolute(t.folder())
  if type(source) == "string" then
    local example = t.source_dir .. "/examples/" .. source
    t.equal(t.run { "cp", "-R", example .. "/.", folder }.status, 0, "copying the example")
    t.run { "chmod", "-R", "u+w", folder }
  else
    for name, text in pairs(source) do
      t.folder(folder .. "/" .. (name:match "^(.*)/" or ""))
      t.write(folder .. "/" .. name, text)
    end
  end
  local conf = assert(io.open(folder .. "/conf.lua", "a"))
  conf:write("\n", HANDLER)
  conf:close()
  local module = t.module_dir "5.1" .. "/callgrind.so"
  if t.run { "cp", module, folder }.status ~= 0 then t.lacks(module) end
  return folder
end

-- A game whose main.lua may use test/hosts/love/player.lua, with the audio module on.
function love.scripted(main, files)
  t.need "xdotool"
  files = files or {}
  files["main.lua"] = main
  files["player.lua"] = t.read(t.source_dir .. "/test/hosts/love/player.lua")
  files["conf.lua"] = [[
function love.conf(t)
  t.identity, t.window.width, t.window.height = "100%n game", 640, 480
end]]
  return love.game(files)
end

-- Runs a game until it quits. Options: `args` and `before`, lists of words; `cwd`, by default a new
-- folder; and `fused`, if the game is a program.
-- Returns what t.run does, that `cwd`, and the `home` of its data.
function love.run(game, options)
  t.need("love", "xvfb-run", "xauth")
  options = options or {}
  local cwd, home = options.cwd or t.folder(), absolute(t.folder())
  local words = {
    "xvfb-run", "--auto-servernum", "timeout", "--foreground", "--kill-after=5", "120",
    "env", "-u", "LUA_PATH", "-u", "LUA_CPATH", "LD_PRELOAD=" .. t.preload,
  }
  for _, part in ipairs { options.before or {}, { options.fused and "env" or "love", game },
    options.args or {} } do
    table.move(part, 1, #part, #words + 1, words)
  end
  local result = t.run(words, {
    cwd = cwd,
    env = {
      HOME = home, XDG_DATA_HOME = home, XDG_CACHE_HOME = home, XDG_RUNTIME_DIR = home,
      SDL_VIDEODRIVER = "x11", LIBGL_ALWAYS_SOFTWARE = "1", ALSOFT_DRIVERS = "null",
      ASAN_OPTIONS = "detect_leaks=0", -- the graphics driver leaks
    },
  })
  result.cwd, result.home = cwd, home
  return result
end

-- Runs a scripted game, which must succeed. Adds `folder`, where its profiles are.
function love.play(game, options)
  local result = love.run(game, options)
  t.equal(result.status, 0, result.stdout .. result.stderr)
  t.contains(result.stdout, "the script ended")
  local is_fused = options and options.fused
  result.folder = result.home .. (is_fused and "" or "/love") .. "/100%n game/callgrind"
  return result
end

-- The samples of a .folded file: in all, or of the stacks that contain `part`.
function love.samples(path, part)
  local total = 0
  for stack, count in t.read(path):gmatch "([^\n]*) (%d+)\n" do
    if stack:find(part or "", 1, true) then total = total + tonumber(count) end
  end
  return total
end

-- A few short frames may all fall between two ticks.
function love.expect_samples(path, part)
  t.by_chance(love.samples(path, part) > 0, "no sample in " .. part .. ":\n" .. t.read(path), 2)
end

return love
