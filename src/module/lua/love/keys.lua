-- Hears keys in LÖVE's event queue. A game may replace `love.keypressed`, `love.handlers` and
-- `love.run`, but it still reads that queue.
local core = ...
local patches = core.use "love/patches"

local keys = {}

local MODIFIERS = { "shift", "ctrl", "alt", "gui" }

---@class callgrind.love.Chord
---@field key string
---@field label string As the user wrote it, for the status line.
---@field [string] true The modifiers.

local chords, on_action = {}, nil
-- Followed by events, since `love.keyboard.isDown` is ahead of the queue after a slow frame.
local held, sides = {}, {}
for _, name in ipairs(MODIFIERS) do
  sides[name] = { "l" .. name, "r" .. name }
  held["l" .. name], held["r" .. name] = false, false
end

---@param text string Such as "shift+f9".
---@return callgrind.love.Chord?
function keys.parse(text)
  local chord, rest = { label = text:gsub("%f[%a]%l", string.upper) }, text:lower()
  while sides[rest:match "^(%a+)%+."] do
    local modifier = rest:match "^%a+"
    chord[modifier], rest = true, rest:sub(#modifier + 2)
  end
  chord.key = rest
  local keyboard = type(love) == "table" and love.keyboard
  if not keyboard or pcall(keyboard.getScancodeFromKey, rest) then return chord end
end

local function is_pressed(chord, key)
  if chord.key ~= key then return false end
  for at = 1, #MODIFIERS do
    local left, right = sides[MODIFIERS[at]][1], sides[MODIFIERS[at]][2]
    local is_down = held[left] and key ~= left or held[right] and key ~= right
    if is_down ~= (chord[MODIFIERS[at]] == true) then return false end
  end
  return true
end

local function hear(name, key, is_repeat)
  if held[key] ~= nil then held[key] = name == "keypressed" end
  if name ~= "keypressed" or is_repeat then return end
  for at = 1, #chords do
    if is_pressed(chords[at].chord, key) then return on_action(chords[at].action) end
  end
end

local function pass_on(...)
  local name, key, _, is_repeat = ...
  if name == "keypressed" or name == "keyreleased" then hear(name, key, is_repeat) end
  return ...
end

-- Profiles take the name of LÖVE's function from this parameter.
local function watch(poll_i)
  return function(...) return pass_on(poll_i(...)) end
end

---@param wanted table<string, callgrind.love.Chord|false> By action.
---@param handler? fun(action: string)
function keys.listen(wanted, handler)
  chords, on_action = {}, handler
  for action, chord in pairs(wanted) do
    if chord then chords[#chords + 1] = { action = action, chord = chord } end
  end
  -- `poll` returns `poll_i`, so this also reaches a game that keeps `poll` in a local.
  patches.wrap(love.event, "poll_i", watch)
end

---Leaves the wrappers that cannot be taken out with nothing to do.
function keys.forget()
  chords = {}
  for key in pairs(held) do held[key] = false end
end

return keys
