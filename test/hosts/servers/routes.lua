-- The application behind both servers: one route does twenty times the work of the other.
local routes = {}
local has_profiler, callgrind = pcall(require, "callgrind")

local function checksum(count)
  local text = {}
  for i = 1, count do text[#text + 1] = ("%x"):format(i * 7919 % 4096) end
  return #table.concat(text)
end

function routes.fast()
  local sum = checksum(400)
  return sum
end

function routes.slow()
  local sum = checksum(8000)
  return sum
end

-- `pause` lets other requests run in the middle of this one.
function routes.answer(path, pause)
  if has_profiler then callgrind.label(path) end
  pause()
  return path .. " " .. routes[path:sub(2)]() .. "\n"
end

return routes
