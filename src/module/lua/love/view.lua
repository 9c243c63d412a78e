-- What the overlay has to show.
local core = ...

local LINGER = 8 -- seconds for which an outcome stays on screen

---@class callgrind.love.View
---Without a status nothing is shown. That of a heap profile has its top paths.
---@field status? { kind: string, text: string, ends?: number, paths?: table }
---`milliseconds` is what one sample stands for in the mean frame.
---@field top? { rows: table[], total: integer, unit: string, milliseconds?: number|false }
---@field frames? callgrind.love.Frames
---@field hidden boolean Whether the status line is shown alone.
local view = { hidden = false, DEPTH = 7 }

---Prints a line, which a closed stdout must not turn into an error.
---@param text string
function view.print(text)
  pcall(function()
    io.stdout:write("callgrind: ", text, "\n")
    io.stdout:flush()
  end)
end

---Sets the status of a recording under way. An outcome that is still on screen goes first.
function view.progress(kind, text)
  if not (view.status and view.status.ends) then view.status = { kind = kind, text = text } end
end

---Prints an outcome, and shows it for some seconds.
---@param seconds? number
function view.announce(kind, text, seconds)
  view.status = { kind = kind, text = text, ends = core.clock() + (seconds or LINGER) }
  view.print(text)
end

---@param profile callgrind.Profile
---@param unit string What the profile's first event counts.
---@param rows integer
function view.show_top(profile, unit, rows)
  local top = profile:chains { limit = rows, chains = 2, depth = view.DEPTH }
  while top[1] and top[#top].self == 0 do top[#top] = nil end
  view.top = { rows = top, total = profile:total(), unit = unit }
end

---@param bytes number
---@param is_change? boolean Gives it a sign.
---@return string
function view.size(bytes, is_change)
  local size, sign = math.abs(bytes), bytes < 0 and "-" or is_change and "+" or ""
  if size < 999.5 then return ("%s%.0f B"):format(sign, size) end
  if size < 999950 then return ("%s%.1f kB"):format(sign, size / 1e3) end
  return ("%s%.1f MB"):format(sign, size / 1e6)
end

---A function's name, with its place if the name alone says nothing.
---@param row { name: string, file: string, line: integer }
---@return string
function view.name_of(row)
  if row.name ~= "(main)" and row.name ~= "(anonymous)" then return row.name end
  return ("%s (%s%s)"):format(row.name, row.file, row.line > 0 and ":" .. row.line or "")
end

---Spells a chain of callers, without the frames of LÖVE's start-up that end every one.
---@param chain table A cost and then names, from `Profile:chains`.
---@return string
function view.callers(chain)
  if not chain[2] then return "" end
  local text = " < " .. table.concat(chain, " < ", 2)
  return (text:gsub(" < xpcall < love%.boot.*", "\0")
    :gsub("%(anonymous%) %b()%z", "main loop"):gsub("%z", ""))
end

function view.clear()
  view.status, view.top, view.frames = nil, nil, nil
end

---@return boolean
function view.has_expired()
  return view.status ~= nil and view.status.ends ~= nil and core.clock() > view.status.ends
end

return view
