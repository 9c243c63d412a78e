-- The folder that profiles go to.
local core = ...
local view = core.use "love/view"

local folder = {}

local NAME = "callgrind"

---Keeps a path from being read as a pattern with `%n`.
---@param path string
---@return string
function folder.escape(path)
  return (path:gsub("%%", "%%%%"))
end

---Makes the folder ready. If that fails, `start` will name the cause.
---@param pattern string A file's name, with `%n`.
---@return string file The option for `start`.
function folder.prepare(pattern)
  love.filesystem.createDirectory(NAME)
  return folder.escape(love.filesystem.getSaveDirectory()) .. "/" .. NAME .. "/" .. pattern
end

---The pattern for the files that go with a callgrind file, but for their endings.
---@param path string
---@return string
function folder.stem_of(path)
  return folder.escape((path:gsub("%.callgrind$", "")))
end

---Says where the file went, or raises an error.
---@param profile callgrind.Profile
---@param pattern string
---@return string path
function folder.write(profile, pattern)
  local path, problem = profile:write(pattern)
  if not path then error(problem, 0) end
  view.print("wrote " .. path)
  return path
end

return folder
