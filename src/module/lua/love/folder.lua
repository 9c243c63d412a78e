-- The folder that profiles go to, and the copy of a packed game's source that they refer to.
local core = ...

local folder = {}

local NAME = "callgrind"
local source_is_settled = false

local function is_packed()
  local main = io.open(love.filesystem.getSource() .. "/main.lua")
  if main then main:close() end
  return not main
end

local function list_sources(prefix, found)
  for _, name in ipairs(love.filesystem.getDirectoryItems(prefix)) do
    local path = prefix .. name
    local info = love.filesystem.getInfo(path) or {}
    if info.type == "directory" and path ~= NAME then
      list_sources(path .. "/", found)
    elseif info.type == "file" and name:match "%.lua$" then
      found[#found + 1] = path
    end
  end
  return found
end

-- The copy is named for its contents, so that older profiles keep the source they were made from.
local function unpack_source()
  local paths, texts = list_sources("", {}), {}
  table.sort(paths)
  for at, path in ipairs(paths) do texts[at] = love.filesystem.read(path) or "" end
  local data = love.data or require "love.data"
  local digest = data.hash("md5", table.concat(paths, "\0") .. table.concat(texts, "\0"))
  local root = NAME .. "/source-" .. data.encode("string", "hex", digest):sub(1, 12)
  for at, path in ipairs(paths) do
    local copy = root .. "/" .. path
    if love.filesystem.read(copy) ~= texts[at] then
      love.filesystem.createDirectory(copy:match "^(.*)/")
      assert(love.filesystem.write(copy, texts[at]))
    end
  end
  core.set_root(love.filesystem.getSaveDirectory() .. "/" .. root)
end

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
  if love.filesystem.createDirectory(NAME) and not source_is_settled then
    source_is_settled = not is_packed() or pcall(unpack_source)
  end
  return folder.escape(love.filesystem.getSaveDirectory()) .. "/" .. NAME .. "/" .. pattern
end

return folder
