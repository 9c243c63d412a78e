-- The cost of each line. Much of a plugin's time is in Neovim's API, so a line also bears the C
-- functions that it calls. Only the callgrind format has calls by line.
local core = ...
local files = core.use "neovim/files"

---@class callgrind.neovim.Line
---@field path string
---@field line integer
---@field name string The function that has most of the cost.
---@field cost number

local lines = {}

-- Reads "(7) name", or "(7)" for a name seen before.
local function identify(names, value)
  local id, name = value:match "^%((%d+)%) ?(.*)$"
  names[id] = names[id] or name
  return id
end

-- Returns every cost line as { fn, file, line, cost, callee }, and which functions make calls.
local function read(profile, event)
  local file_names, function_names, costs, callers = {}, {}, {}, {}
  local column, file, fn, callee, callee_file, is_call
  local line = 0
  for row in profile:format "callgrind":gmatch "[^\n]+" do
    local key, value = row:match "^(%a+)=(.*)$"
    if key == "fl" or key == "fi" or key == "fe" then
      file = file_names[identify(file_names, value)]
    elseif key == "cfl" or key == "cfi" then
      callee_file = file_names[identify(file_names, value)]
    elseif key == "fn" then
      fn = identify(function_names, value)
    elseif key == "cfn" then
      callee = identify(function_names, value)
    elseif key == "calls" then
      is_call, callers[fn] = true, true
    elseif row:find "^events:" then
      column = vim.fn.index(vim.split(row, " "), event) + 1
    elseif row:find "^[%d*+-]" then
      local fields = {}
      for field in row:gmatch "%S+" do fields[#fields + 1] = field end
      line = (tonumber(fields[1]) or 0) + (row:find "^%d" and 0 or line)
      if not is_call or (callee_file or file) == "[C]" then
        costs[#costs + 1] = { name = function_names[fn], file = file, line = line,
          cost = tonumber(fields[column]) or 0, callee = is_call and callee }
      end
      if is_call then is_call, callee_file = nil, nil end
    end
  end
  return costs, callers
end

---The lines that have a cost and lie in a file on disk, dearest first.
---@param result callgrind.neovim.Result
---@param event string As the profile spells it.
---@return callgrind.neovim.Line[]
function lines.of(result, event)
  local costs, callers = read(result.profile, event)
  local rows, by_place, paths = {}, {}, {}
  for _, item in ipairs(costs) do
    if paths[item.file] == nil then paths[item.file] = files.locate(result, item.file) or false end
    local path = paths[item.file]
    -- A call such as pcall's holds other lines' costs, which would then count twice.
    if path and item.line > 0 and item.cost > 0 and not callers[item.callee] then
      local place = item.line .. path
      local row = by_place[place] or { path = path, line = item.line, cost = 0, most = 0 }
      if not by_place[place] then by_place[place], rows[#rows + 1] = row, row end
      row.cost = row.cost + item.cost
      if item.cost > row.most then row.name, row.most = item.name, item.cost end
    end
  end
  table.sort(rows, function(a, b)
    if a.cost ~= b.cost then return a.cost > b.cost end
    if a.path ~= b.path then return a.path < b.path end
    return a.line < b.line
  end)
  return rows
end

return lines
