-- Where a profile's files are on disk, and which plugin each belongs to.
local core = ...
local uv = vim.uv or vim.loop

local files = {}

---Whether a file in the profile is compiled into Neovim.
---@param name string
---@return boolean
function files.is_built_in(name)
  return name:find "^vim/" ~= nil
end

---With slashes alone, as the paths in a profile have.
---@param path string
---@return string?
function files.real_path(path)
  local real = uv.fs_realpath(path)
  return real and package.config:sub(1, 1) == "\\" and (real:gsub("\\", "/")) or real
end

---Looks at the disk as it is now.
---@param result callgrind.neovim.Result
---@return table<string, string> paths The real path, by a file's name in the profile.
---@return table<string, boolean> changed By real path: whether it is not what ran.
function files.find(result)
  local paths, changed = {}, {}
  local runtime = (vim.env.VIMRUNTIME or "") .. "/lua"
  for name, found in pairs(core.find_sources(result.profile, runtime)) do
    local path = found.path and files.real_path(found.path)
    if path then paths[name], changed[path] = path, not found.is_current end
  end
  return paths, changed
end

---A plugin's full path would push the file's name out of the window.
---@param report string
---@return string # With each path starting at its plugin's folder.
function files.shorten_paths(report)
  for _, folder in ipairs(vim.api.nvim_list_runtime_paths()) do
    local parent, name = folder:gsub("\\", "/"):match "^(.*/)([^/]+)$"
    if parent then
      report = report:gsub(" " .. vim.pesc(parent) .. "(" .. vim.pesc(name) .. "/lua/)", " %1")
    end
  end
  return report
end

---@param result callgrind.neovim.Result
---@return fun(name: string): string # Gives the plugin of a file in the profile.
function files.plugin_finder(result)
  local roots, paths = {}, files.find(result)
  local function add(folder, label)
    local real = files.real_path(folder)
    if real then roots[real] = label or real:match "[^/]*$" end
  end
  for _, folder in ipairs(vim.api.nvim_list_runtime_paths()) do
    if not folder:find "[/\\]after$" then add(folder) end
  end
  add(vim.fn.stdpath "config", "(config)")
  add(vim.env.VIMRUNTIME or "", "(Neovim)")

  local function find(name)
    if name == "[C]" then return "(C)" end
    if files.is_built_in(name) then return "(Neovim)" end
    local path = paths[name]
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
