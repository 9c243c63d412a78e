-- Checks the options of `attach`, and fills in their defaults.
local core = ...
local keys = core.use "love/keys"

local options = {}
local interval = core.options().interval

---@class callgrind.love.Settings
---@field keys table<string, callgrind.love.Chord|false>
---@field frames integer
---@field dt number
---@field time_limit number
---@field interval number
---@field budget? number
---@field timeline? number
---@field spikes integer
---@field rows integer
---@field overlay boolean

local function number(low, high, whole)
  return ("a %snumber from %s to %s"):format(whole and "whole " or "", low, high), function(value)
    if type(value) == "number" and value >= low and value <= high
      and not (whole and value % 1 ~= 0) then
      return value
    end
  end
end

local function flag()
  return "a boolean", function(value)
    if type(value) == "boolean" then return value end
  end
end

local function chord()
  return 'false or a key such as "shift+f9"', function(value)
    if value == false then return false end
    if type(value) == "string" then return keys.parse(value) end
  end
end

-- The default, what is expected, and a reader that gives nil for anything else.
local KNOWN = {
  sample_key = { "f9", chord() },
  trace_key = { "shift+f9", chord() },
  heap_key = { "ctrl+f9", chord() },
  save_key = { "f8", chord() },
  overlay_key = { "f10", chord() },
  frames = { 60, number(1, 1000000, true) },
  dt = { 1 / 60, number(0.0001, 1) },
  time_limit = { 10, number(0.1, 86400) },
  interval = { 1, number(interval.least, interval.most) },
  budget = { nil, number(0, 60000) },
  timeline = { nil, number(0.1, 600) },
  spikes = { 5, number(1, 100, true) },
  rows = { 6, number(1, 100, true) },
  overlay = { true, flag() },
}

---@param given? callgrind.LoveOptions
---@return callgrind.love.Settings? settings
---@return string? problem
function options.read(given)
  if given == nil then given = {} end
  if type(given) ~= "table" then
    return nil, "callgrind.love.attach needs a table of options, not " .. type(given)
  end
  for name in pairs(given) do
    if not KNOWN[name] then
      return nil, ("callgrind.love has no option '%s'"):format(tostring(name))
    end
  end
  local settings = { keys = {} }
  for name, option in pairs(KNOWN) do
    local value, expected, read = given[name], option[2], option[3]
    if value == nil then value = option[1] end
    local result, action = read(value), name:match "^(.*)_key$"
    if value ~= nil and result == nil then
      return nil, ("callgrind.love option '%s' must be %s, not '%s'")
        :format(name, expected, tostring(value))
    end
    if action then settings.keys[action] = result else settings[name] = result end
  end
  settings.keys.save = settings.timeline and settings.keys.save or false
  return settings
end

return options
