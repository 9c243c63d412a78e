-- :Callgrind annotate: each line's cost as virtual text, in open buffers and those read later.
local core = ...
local text = core.use "neovim/text"

local annotate = {}

local HOT_SHARE = 0.05

local namespace

local function reset_autocommands()
  return vim.api.nvim_create_augroup("callgrind_annotate", { clear = true })
end

function annotate.clear()
  if not namespace then return end
  reset_autocommands()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
  namespace = nil
end

local function mark(buffer, rows, heading)
  local length = vim.api.nvim_buf_line_count(buffer)
  for _, row in ipairs(rows) do
    if row.line <= length then
      local label = text.share(row.cost, heading.total) .. "  "
        .. text.amount(row.cost, heading.unit)
      local highlight = row.cost >= HOT_SHARE * heading.total and "CallgrindHot" or "CallgrindCost"
      vim.api.nvim_buf_set_extmark(buffer, namespace, row.line - 1, 0,
        { virt_text = { { label, highlight } }, hl_mode = "combine" })
    end
  end
end

---@param result callgrind.neovim.Result
---@param event? string
function annotate.show(result, event)
  local files = core.use "neovim/files"
  local heading = core.use("neovim/totals").heading(result, event)
  local by_path = {}
  for _, row in ipairs(core.use("neovim/lines").of(result, heading.event)) do
    by_path[row.path] = by_path[row.path] or {}
    table.insert(by_path[row.path], row)
  end

  annotate.clear()
  namespace = vim.api.nvim_create_namespace "callgrind"
  vim.cmd "highlight default link CallgrindCost Comment"
  vim.cmd "highlight default link CallgrindHot WarningMsg"

  -- Returns whether the buffer's file has costs.
  local function visit(buffer, edited)
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    local path = files.real_path(vim.api.nvim_buf_get_name(buffer))
    if not by_path[path] then return false end
    if edited or select(2, files.find(result))[path] then
      text.say(path .. " has changed since the recording, so it is not annotated", "WarningMsg")
    else
      mark(buffer, by_path[path], heading)
    end
    return true
  end

  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local has_costs = vim.api.nvim_buf_is_loaded(buffer) and visit(buffer, vim.bo[buffer].modified)
    if not has_costs and buffer == vim.api.nvim_get_current_buf() then
      text.say "this buffer has no costs; files that do are annotated as you open them"
    end
  end
  vim.api.nvim_create_autocmd("BufReadPost", {
    group = reset_autocommands(),
    callback = function(read) visit(read.buf, false) end,
  })
end

return annotate
