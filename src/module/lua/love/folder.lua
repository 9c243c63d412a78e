-- The folder that profiles go to.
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

return folder
