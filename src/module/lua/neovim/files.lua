-- Where a profile's files are on disk, and which plugin each belongs to.
local uv = vim.uv or vim.loop

local files = {}

---@param result callgrind.neovim.Result
---@param name string A file's name in the profile.
---@return string? path Its real path, unless it is no file.
function files.locate(result, name)
  local path = name
  if name:find "^vim/" then -- compiled into Neovim
    path = (vim.env.VIMRUNTIME or "") .. "/lua/" .. name
  elseif name:sub(1, 1) ~= "/" then
    path = result.folder .. "/" .. name
  end
  local stat = uv.fs_stat(path)
  return stat and stat.type == "file" and uv.fs_realpath(path) or nil
end

---@param result callgrind.neovim.Result
---@param path string
---@return boolean
function files.changed(result, path)
  local stat = uv.fs_stat(path)
  return not stat or stat.mtime.sec + stat.mtime.nsec / 1e9 > result.ended
end

---A plugin's full path would push the file's name out of the window.
---@param report string
---@return string # With each path starting at its plugin's folder.
function files.shorten_paths(report)
  for _, folder in ipairs(vim.api.nvim_list_runtime_paths()) do
    local parent, name = folder:match "^(.*/)([^/]+)$"
    if parent then
      report = report:gsub(" " .. vim.pesc(parent) .. "(" .. vim.pesc(name) .. "/lua/)", " %1")
    end
  end
  return report
end

---@param result callgrind.neovim.Result
---@return fun(name: string): string # Gives the plugin of a file in the profile.
function files.plugin_finder(result)
  local roots = {}
  local function add(folder, label)
    local real = uv.fs_realpath(folder)
    if real then roots[real] = label or real:match "[^/]*$" end
  end
  for _, folder in ipairs(vim.api.nvim_list_runtime_paths()) do
    if not folder:find "/after$" then add(folder) end
  end
  add(vim.fn.stdpath "config", "(config)")
  add(vim.env.VIMRUNTIME or "", "(Neovim)")

  local function find(name)
    if name == "[C]" then return "(C)" end
    if name:find "^vim/" then return "(Neovim)" end
    local path = files.locate(result, name)
    local folder = path
    while folder do
      folder = folder:match "^(.+)/"
      if roots[folder] then return roots[folder] end
    end
    return path and path:match "^.*/([^/]+)/lua/" or "(other)"
  end

  local known = {}
  return function(name)
    known[name] = known[name] or find(name)
    return known[name]
  end
end

return files
