-- The cost of each line. Much of a plugin's time is in Neovim's API, so a line also bears the C
-- functions that it calls, and the Lua that is built into Neovim. Only the callgrind format has
-- calls by line.
local core = ...
local files = core.use "neovim/files"

---@class callgrind.neovim.Line
---@field path string
---@field line integer
---@field name string The function that has most of the cost.
---@field cost number
---@field is_built_in boolean
---@field has_changed boolean The file has, since it ran.

local lines = {}

-- Reads "(7) name", or "(7)" for a name seen before.
local function identify(names, value)
  local id, name = value:match "^%((%d+)%) ?(.*)$"
  names[id] = names[id]
    or name:gsub("\\x(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  return id
end

local function is_api(file)
  return file == "[C]" or files.is_built_in(file)
end

-- Returns every cost line as { fn, name, file, line, cost }. A call also has callee and is_to_api.
local function read(profile, event)
  local file_names, function_names, costs = {}, {}, {}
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
      is_call = true
    elseif row:find "^events:" then
      column = vim.fn.index(vim.split(row, " "), event) + 1
    elseif row:find "^[%d*+-]" then
      local fields = {}
      for field in row:gmatch "%S+" do fields[#fields + 1] = field end
      line = (tonumber(fields[1]) or 0) + (row:find "^%d" and 0 or line)
      costs[#costs + 1] = { fn = fn, name = function_names[fn]:gsub("'%d$", ""), file = file,
        line = line, cost = tonumber(fields[column]) or 0, callee = is_call and callee,
        is_to_api = is_call and is_api(callee_file or file) }
      if is_call then is_call, callee_file = nil, nil end
    end
  end
  return costs
end

-- Returns a function that gives what a function of the API spends in other code, at most.
local function callback_finder(costs)
  local calls, known = {}, {}
  for _, item in ipairs(costs) do
    if item.callee then
      calls[item.fn] = calls[item.fn] or {}
      table.insert(calls[item.fn], item)
    end
  end
  return function(fn)
    if known[fn] then return known[fn] end
    local sum, queue, seen = 0, { fn }, { [fn] = true }
    for _, caller in ipairs(queue) do
      for _, call in ipairs(calls[caller] or {}) do
        if not call.is_to_api then
          sum = sum + call.cost
        elseif not seen[call.callee] then
          seen[call.callee], queue[#queue + 1] = true, call.callee
        end
      end
    end
    known[fn] = sum
    return sum
  end
end

---The lines that have a cost and lie in a file on disk, dearest first.
---@param result callgrind.neovim.Result
---@param event string As the profile spells it.
---@return callgrind.neovim.Line[]
function lines.of(result, event)
  local costs = read(result.profile, event)
  local callbacks_of, rows, by_place = callback_finder(costs), {}, {}
  local paths, changed = files.find(result)
  for _, item in ipairs(costs) do
    local path = paths[item.file]
    -- A call such as pcall's mostly holds other lines' costs, which would then count twice.
    if path and item.line > 0 and item.cost > 0
      and (not item.callee or item.is_to_api and 2 * callbacks_of(item.callee) < item.cost) then
      local place = item.line .. path
      local row = by_place[place] or { path = path, line = item.line, cost = 0, most = 0,
        is_built_in = files.is_built_in(item.file), has_changed = changed[path] }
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
