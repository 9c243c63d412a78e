-- What a result adds up to: as a whole, by plugin and by required module.
local core = ...
local files = core.use "neovim/files"

local totals = {}

-- These call plugins as well as serve them, so with their callees they would lead every list.
local NO_PLUGIN = { ["(C)"] = true, ["(Neovim)"] = true, ["(other)"] = true }

local function query(result, options)
  options.format = "json"
  return vim.json.decode(result.profile:report(options))
end

---@param result callgrind.neovim.Result
---@param event? string In any letter case. Raises if the profile lacks it.
---@return { event: string, unit: string, total: number, mode: string }
function totals.heading(result, event)
  return query(result, { event = event, by = "file", limit = 1 })
end

-- Adds each stack's cost once to every plugin that is on it.
local function add_stacks(result, event, row_of)
  local export = vim.json.decode(result.profile:format("speedscope", { event = event }))
  local stacks = export.profiles[(export.activeProfileIndex or 0) + 1]
  for index, stack in ipairs(stacks.samples) do
    for _, frame in ipairs(stack) do
      local row = row_of(export.shared.frames[frame + 1].file or "[C]")
      if row.last_stack ~= index then
        row.total, row.last_stack = row.total + stacks.weights[index], index
      end
    end
  end
end

---Dearest first. `total` includes what a plugin calls, and needs stacks.
---@param result callgrind.neovim.Result
---@param event string
---@return { name: string, own: number, total?: number }[]
function totals.by_plugin(result, event)
  local plugin_of, rows, by_name = files.plugin_finder(result), {}, {}
  local function row_of(file)
    local name = plugin_of(file)
    if not by_name[name] then
      by_name[name] = { name = name, own = 0, total = 0 }
      rows[#rows + 1] = by_name[name]
    end
    return by_name[name]
  end
  for _, file in ipairs(query(result, { event = event, by = "file" }).files) do
    local row = row_of(file.file)
    row.own = row.own + file.self
  end
  if result.has_stacks and #rows > 0 then add_stacks(result, event, row_of) end
  for _, row in ipairs(rows) do
    row.total = result.has_stacks and not NO_PLUGIN[row.name] and row.total or nil
  end
  table.sort(rows, function(a, b)
    if a.total ~= b.total then return (a.total or -1) > (b.total or -1) end
    if a.own ~= b.own then return a.own > b.own end
    return a.name < b.name
  end)
  return vim.tbl_filter(function(row) return (row.total or row.own) > 0 end, rows)
end

---The inclusive cost of running each module's file, by the module's name with dots.
---@param result callgrind.neovim.Result
---@param event string
---@return table<string, number>
function totals.by_module(result, event)
  local costs = {}
  local found, answer = pcall(query, result, { event = event, ["function"] = "require" })
  for _, fn in ipairs(found and answer.functions or {}) do
    for _, callee in ipairs(fn.file == "[C]" and fn.callees or {}) do
      local path = callee.name == "(main)" and callee.file:match "^.*/lua/(.+)%.lua$"
      if path then
        local name = path:gsub("/init$", ""):gsub("/", ".")
        costs[name] = (costs[name] or 0) + callee.inclusive
      end
    end
  end
  return costs
end

return totals
