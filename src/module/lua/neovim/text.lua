-- Numbers, names and messages as the user sees them. Nothing here goes through an Ex command.
local text = {}

local TIME_UNITS = { "us", "ms", "s" }

---@param number number
---@return string # Such as "1,234".
function text.count(number)
  return (("%.0f"):format(number):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", ""))
end

-- To three digits, as in the text reports.
local function time(nanoseconds)
  if nanoseconds < 1000 then return ("%.0f ns"):format(nanoseconds) end
  local power = 1 -- The last digit stands for 10 ^ power nanoseconds.
  while nanoseconds / 10 ^ power >= 999.5 and power < 3 * #TIME_UNITS do power = power + 1 end
  local digits, places = math.floor(nanoseconds / 10 ^ power + 0.5), -power % 3
  local figure = places == 0 and text.count(digits)
    or ("%." .. places .. "f"):format(digits / 10 ^ places)
  return figure .. " " .. TIME_UNITS[math.ceil(power / 3)]
end

---@param unit string
---@return boolean
function text.is_time(unit)
  return unit == "nanoseconds"
end

---@param number number
---@param unit string
---@return string # For a column: "1,234", or "39.9 ms".
function text.cost(number, unit)
  return text.is_time(unit) and time(number) or text.count(number)
end

---@param number number
---@param unit string In the plural.
---@return string # Such as "1 sample" or "39.9 ms".
function text.amount(number, unit)
  if text.is_time(unit) then return time(number) end
  return text.count(number) .. " " .. (number == 1 and unit:gsub("s$", "") or unit)
end

---@param cost number
---@param total number
---@return string
function text.share(cost, total)
  return ("%.1f%%"):format(total > 0 and 100 * cost / total or 0)
end

---A name may hold a line break, which a buffer's line may not.
---@param name string
---@return string
function text.printable(name)
  return (name:gsub("%c", "?"))
end

---@param path string
---@return string
function text.expand_home(path)
  local home = os.getenv "HOME"
  return home and path:sub(1, 2) == "~/" and home .. path:sub(2) or path
end

---Not vim.notify, because a plugin's version of that would run inside the recording.
---@param message string
---@param highlight? string
function text.say(message, highlight)
  vim.api.nvim_echo({ { "callgrind: " .. text.printable(message), highlight } }, true, {})
end

---@param message string
function text.complain(message)
  message = "callgrind: " .. text.printable(message)
  if vim.fn.has "nvim-0.11" == 1 then
    vim.api.nvim_echo({ { message } }, true, { err = true })
  else
    vim.api.nvim_err_writeln(message)
  end
end

return text
