-- A packed game's source is in an archive, where neither the module nor a viewer can read it. The
-- first recording, or `exec`, copies it to the save folder and makes that copy the root.
local core = ...
local filesystem = package.loaded["love.filesystem"]

local FOLDER = "callgrind"

local source = {}

function source.is_packed()
  local main = io.open(filesystem.getSource() .. "/main.lua")
  if main then main:close() end
  return not main
end

local function list_sources(prefix, found)
  for _, name in ipairs(filesystem.getDirectoryItems(prefix)) do
    local path = prefix .. name
    local info = filesystem.getInfo(path) or {}
    if info.type == "directory" and path ~= FOLDER then
      list_sources(path .. "/", found)
    elseif info.type == "file" and name:match "%.lua$" then
      found[#found + 1] = path
    end
  end
  return found
end

-- The copy is named for its contents, so that older profiles keep the source they were made from.
function source.unpack()
  if not source.is_packed() then return end
  local paths, texts = list_sources("", {}), {}
  table.sort(paths)
  for at, path in ipairs(paths) do texts[at] = filesystem.read(path) or "" end
  local root = FOLDER .. "/source-"
    .. core.digest(table.concat(paths, "\0") .. table.concat(texts, "\0"))
  for at, path in ipairs(paths) do
    local copy = root .. "/" .. path
    if filesystem.read(copy) ~= texts[at] then
      filesystem.createDirectory(copy:match "^(.*)/")
      assert(filesystem.write(copy, texts[at]))
    end
  end
  core.set_root(filesystem.getSaveDirectory() .. "/" .. root)
end

return source
