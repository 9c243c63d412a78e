-- :Callgrind report: a window of totals, and the hot lines in the quickfix list.
local core = ...
local files = core.use "neovim/files"
local lines = core.use "neovim/lines"
local text = core.use "neovim/text"
local totals = core.use "neovim/totals"

local report = {}

local HOT_LINES, FUNCTIONS = 100, 15

local buffer

-- Every column but the last is aligned to the right.
local function add_table(page, title, rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do widths[column] = math.max(widths[column] or 0, #cell) end
  end
  page[#page + 1] = title
  for _, row in ipairs(rows) do
    for column = 1, #row - 1 do
      row[column] = (" "):rep(widths[column] - #row[column]) .. row[column]
    end
    page[#page + 1] = text.printable(table.concat(row, "  "))
  end
  page[#page + 1] = ""
end

local function add_plugins(page, result, heading)
  local rows = { { "Total", "%", "Own", "%", "Plugin" } }
  for _, plugin in ipairs(totals.by_plugin(result, heading.event)) do
    rows[#rows + 1] = { plugin.total and text.cost(plugin.total, heading.unit) or "",
      plugin.total and text.share(plugin.total, heading.total) or "",
      text.cost(plugin.own, heading.unit), text.share(plugin.own, heading.total), plugin.name }
  end
  for index, row in ipairs(result.has_stacks and {} or rows) do rows[index] = { unpack(row, 3) } end
  local measure = text.is_time(heading.unit) and "by " .. heading.event or "in " .. heading.unit
  add_table(page, "Plugins, " .. measure, rows)
end

local function add_requires(page, result, heading)
  local traced = heading.mode == "trace"
  local costs = traced and totals.by_module(result, heading.event)
  local rows = { { "Total ms", "Own ms", "Module" } }
  if traced then table.insert(rows[1], 3, heading.event) end
  table.sort(result.requires, function(a, b) return a.total > b.total end)
  for _, module in ipairs(result.requires) do
    local name = tostring(module.name)
    local row = { ("%.2f"):format(module.total * 1e3), ("%.2f"):format(module.own * 1e3), name }
    if traced then
      local cost = costs[name:gsub("/", "."):gsub("%.init$", "")]
      table.insert(row, 3, cost and text.cost(cost, heading.unit) or "-")
    end
    rows[#rows + 1] = row
  end
  add_table(page, "Required modules" .. (traced and " (tracing inflates the times)" or ""), rows)
end

local function fill_quickfix(result, heading)
  local items = {}
  for _, row in ipairs(lines.of(result, heading.event)) do
    if #items == HOT_LINES then break end
    -- Neovim's own lines are borne by their callers. In a file that has changed, no line is known.
    if not row.is_built_in then
      items[#items + 1] = { filename = row.path, lnum = row.has_changed and 0 or row.line,
        text = ("%s  %s  %s%s"):format(text.share(row.cost, heading.total),
          text.amount(row.cost, heading.unit), text.printable(row.name),
          row.has_changed and ("  (was line %d; the file has changed)"):format(row.line) or "") }
    end
  end
  vim.fn.setqflist({}, " ", { title = "Callgrind: " .. heading.event, items = items })
  return #items
end

local function open(page)
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    buffer = vim.api.nvim_create_buf(false, true)
  end
  local settings = vim.bo[buffer]
  settings.modeline, settings.modifiable, settings.bufhidden = false, true, "wipe"
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, page)
  settings.modifiable = false
  if vim.fn.bufwinid(buffer) == -1 then
    vim.cmd "split"
    vim.api.nvim_win_set_buf(0, buffer)
    vim.cmd "setlocal nowrap nospell filetype=callgrind-report"
  end
  vim.api.nvim_set_current_win(vim.fn.bufwinid(buffer))
end

---@param result callgrind.neovim.Result
---@param event? string
function report.show(result, event)
  local heading = totals.heading(result, event)
  local page = {}
  add_plugins(page, result, heading)
  if result.requires then add_requires(page, result, heading) end
  local functions = result.profile:report { event = heading.event, limit = FUNCTIONS }
  vim.list_extend(page, vim.split(files.shorten_paths(functions):gsub("\n$", ""), "\n"))
  local count = fill_quickfix(result, heading)
  open(page)
  text.say(count == 0 and "no line of a file has a cost"
    or ("the quickfix list has %s; see :copen"):format(text.amount(count, "hot lines")))
end

---@param profile callgrind.Profile
function report.show_heap(profile)
  open(vim.split(profile:report():gsub("\n$", ""), "\n"))
end

return report
