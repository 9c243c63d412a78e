-- The options of a recording: those given to setup, and those typed after :Callgrind start.
local core = ...

local options = {}

---@class callgrind.OptionRule
---@field kind "boolean"|"number"|"text"|"list"|"formatters"
---@field mode? string The only mode that accepts the option.
---@field choices string[]
---@field least number With `most`, the bounds of a number.
---@field most number

---@type table<string, callgrind.OptionRule>
local KNOWN = core.options()

-- Formatters are functions, which cannot be typed.
local function can_be_typed(name)
  return KNOWN[name] and KNOWN[name].kind ~= "formatters"
end

local function is_mode(word)
  for _, mode in ipairs(KNOWN.mode.choices) do
    if word == mode then return true end
  end
end

local defaults = {}

---@param settings any What setup was given.
---@return string? problem
function options.set_defaults(settings)
  if settings ~= nil and type(settings) ~= "table" then
    return "needs a table, not a " .. type(settings)
  end
  local chosen = {}
  for name, value in pairs(settings or {}) do
    if KNOWN[name] then
      chosen[name] = value
    elseif name ~= "startup" and name ~= "help" then
      return ("has no option '%s'"):format(tostring(name))
    elseif type(value) ~= "boolean" then
      return ("option '%s' must be a boolean, not a %s"):format(name, type(value))
    end
  end
  defaults = chosen
end

---Fills in what setup was given, except what belongs to another mode.
---@param given callgrind.Options
---@return callgrind.Options
function options.with_defaults(given)
  local mode = given.mode
  if mode == nil then mode = defaults.mode or "trace" end
  -- `start` takes a mode in any letter case, and what follows compares it.
  if type(mode) == "string" then mode = mode:lower() end
  given.mode = mode
  for name, value in pairs(defaults) do
    if given[name] == nil and (KNOWN[name].mode or mode) == mode then given[name] = value end
  end
  -- Stacks tell which plugin asked for a library's work.
  if given.stacks == nil then given.stacks = true end
  return given
end

local function value_of(rule, text)
  if rule.kind == "list" then
    local items = {}
    for item in text:gmatch "[^,]+" do items[#items + 1] = item end
    return items
  end
  if text == "false" then return false end
  if rule.kind == "text" then return text end
  return text == "true" or tonumber(text) or text
end

---@param words string[] Each is a mode, NAME=VALUE or the file.
---@return callgrind.Options
function options.parse(words)
  local given = {}
  for _, word in ipairs(words) do
    local name, text = word:match "^(%a+)=(.*)$"
    if not name then
      name, text = is_mode(word) and "mode" or "file", word
    end
    if not can_be_typed(name) then
      error(("there is no option '%s'"):format(name), 0)
    end
    if given[name] ~= nil then error(("the %s is given twice: '%s'"):format(name, word), 0) end
    given[name] = value_of(KNOWN[name], text)
  end
  return options.with_defaults(given)
end

local function values_of(rule)
  if rule.kind == "boolean" then return { "true", "false" } end
  local values = vim.list_extend({}, rule.choices)
  if rule.kind == "list" then values[#values + 1] = table.concat(rule.choices, ",") end
  return values
end

---@param lead string The word so far.
---@return string[]
function options.candidates(lead)
  local words, typed = {}, lead:match "^(%a+)="
  if typed then
    for _, value in ipairs(KNOWN[typed] and values_of(KNOWN[typed]) or {}) do
      words[#words + 1] = typed .. "=" .. value
    end
    return words
  end
  for name in pairs(KNOWN) do
    if can_be_typed(name) then words[#words + 1] = name .. "=" end
  end
  table.sort(words)
  return vim.list_extend(values_of(KNOWN.mode), words)
end

return options
