-- The options of a recording: those given to setup, and those typed after :Callgrind start.
local options = {}

local FLAG = { "true", "false" }

-- `values` are for completion. `mode` is the only one that accepts the option.
local KNOWN = {
  file = {},
  mode = { values = { "trace", "sample" } },
  format = { values = { "callgrind", "folded", "html", "pprof", "samples", "speedscope" } },
  accumulate = { values = FLAG },
  overwrite = { values = FLAG },
  source = { values = FLAG },
  stacks = { values = FLAG },
  depth = {},
  events = { values = { "Allocated", "NativeTime", "Allocated,NativeTime" }, mode = "trace" },
  portable = { values = FLAG, mode = "trace" },
  interval = { mode = "sample" },
  lines = { values = FLAG, mode = "sample" },
  capture = { mode = "sample", lua_only = true },
}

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

---Fills in what setup was given, except what belongs to the other mode.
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

local function value_of(name, text)
  if name == "events" then
    local events = {}
    for event in text:gmatch "[^,]+" do events[#events + 1] = event end
    return events
  end
  if text == "false" then return false end
  if name == "file" then return text end
  return text == "true" or tonumber(text) or text
end

---@param words string[] Each is `trace`, `sample`, NAME=VALUE or the file.
---@return callgrind.Options
function options.parse(words)
  local given = {}
  for _, word in ipairs(words) do
    local name, text = word:match "^(%a+)=(.*)$"
    if not name then
      name, text = (word == "trace" or word == "sample") and "mode" or "file", word
    end
    if not KNOWN[name] or KNOWN[name].lua_only then
      error(("there is no option '%s'"):format(name), 0)
    end
    if given[name] ~= nil then error(("the %s is given twice: '%s'"):format(name, word), 0) end
    given[name] = value_of(name, text)
  end
  return options.with_defaults(given)
end

---@param lead string The word so far.
---@return string[]
function options.candidates(lead)
  local words, typed = {}, lead:match "^(%a+)="
  if typed then
    for _, value in ipairs(KNOWN[typed] and KNOWN[typed].values or {}) do
      words[#words + 1] = typed .. "=" .. value
    end
    return words
  end
  for name, option in pairs(KNOWN) do
    if not option.lua_only then words[#words + 1] = name .. "=" end
  end
  table.sort(words)
  return vim.list_extend({ "trace", "sample" }, words)
end

return options
