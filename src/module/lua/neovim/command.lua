-- :Callgrind: its words, its completion and its messages.
local core = ...
local annotate = core.use "neovim/annotate"
local options = core.use "neovim/options"
local recording = core.use "neovim/recording"
local text = core.use "neovim/text"

local command = {}

local NAMES = { "start", "stop", "report", "annotate", "heap" }
local DOINGS = { trace = "tracing", sample = "sampling", memory = "following allocations" }

-- Splits at blanks. A backslash keeps a blank or a backslash, and nothing else is special.
local function split(line)
  local words, word = {}, ""
  for escape, char in (line .. " "):gmatch "(\\?)(.)" do
    if escape == "" and char:find "[ \t]" then
      words[#words + 1], word = word ~= "" and word or nil, ""
    else
      word = word .. (char:find "[ \t\\]" and "" or escape) .. char
    end
  end
  words[#words + 1] = word ~= "" and word or nil
  return words
end

local function at_most(count, words)
  if words[count + 1] then error(("unexpected argument '%s'"):format(words[count + 1]), 0) end
end

local actions = {}

function actions.start(words)
  local given = options.parse(words)
  annotate.clear()
  recording.start(given)
  text.say(DOINGS[given.mode] .. " until :Callgrind stop")
end

function actions.stop(words)
  at_most(0, words)
  local path, result = recording.stop()
  local outcome = path == true and "stopped" or "wrote " .. path
  text.say(("%s (%s)"):format(outcome, text.amount(result.profile:total(), result.unit)))
end

function actions.report(words)
  at_most(1, words)
  core.use("neovim/report").show(recording.result(), words[1])
end

function actions.annotate(words)
  at_most(1, words)
  if words[1] == "off" then return annotate.clear() end
  annotate.show(recording.result(), words[1])
end

function actions.heap(words)
  at_most(1, words)
  local path, profile = recording.save_heap(words[1])
  core.use("neovim/report").show_heap(profile)
  text.say(("wrote %s (%s)"):format(path, text.amount(profile:total(), "bytes")))
end

---Calls `action` outside the recording, and shows an error as one line with no traceback.
---@param action function
---@return any # Its first result, unless it failed.
function command.guarded(action, ...)
  if recording.active() then core.pause() end
  local ok, outcome = pcall(action, ...)
  if not ok then
    local problem = tostring(outcome):gsub("^%[callgrind%] %S+ ", ""):gsub("^callgrind:? ", "")
    pcall(text.complain, problem)
  end
  if recording.active() then core.resume() end
  return ok and outcome or nil
end

---@param line string What follows :Callgrind.
function command.run(line)
  local words = split(line)
  local name = table.remove(words, 1)
  if not actions[name] then
    error(("expected start, stop, report, annotate or heap%s; see :help callgrind")
      :format(name and ", not '" .. name .. "'" or ""), 0)
  end
  actions[name](words)
end

-- Lists a folder itself: Neovim's file completion would run the backticks in a name.
local function add_files(candidates, lead)
  local uv = vim.uv or vim.loop
  local typed = lead:match "^.*/"
  local folder = typed and text.expand_home(split(typed)[1])
  local scan = folder and uv.fs_scandir(folder)
  while scan do
    local name, kind = uv.fs_scandir_next(scan)
    if not name then break end
    name = name:gsub("[ \t\\]", "\\%0") .. (kind == "directory" and "/" or "")
    candidates[#candidates + 1] = typed .. name
  end
  return candidates
end

---@param lead string The word before the cursor.
---@param line string
---@param cursor integer
---@return string[]
function command.complete(lead, line, cursor)
  local before = line:sub(1, cursor - #lead)
  local name = before:match "%f[%a]Ca?l?l?g?r?i?n?d?%s+(%a+)%s"
  local candidates = {}
  if not name then
    candidates = NAMES
  elseif name == "start" then
    candidates = add_files(options.candidates(lead), lead)
  elseif name == "heap" then
    candidates = add_files({}, lead)
  elseif name == "report" or name == "annotate" then
    candidates = recording.events()
    if name == "annotate" then candidates[#candidates + 1] = "off" end
  end
  local matches = {}
  for _, candidate in ipairs(candidates) do
    if candidate:sub(1, #lead) == lead then matches[#matches + 1] = candidate end
  end
  return matches
end

return command
