-- Saves heap profiles, and finds the paths that have grown since the one before.
local core = ...
local folder = core.use "love/folder"
local view = core.use "love/view"

local heap = {}

-- These are none of the game's doing.
local NO_HOLDER = { ["(profiler)"] = true, ["(unexplained)"] = true }

local previous

local function texture_bytes()
  local graphics = love.graphics
  return graphics and graphics.isActive() and graphics.getStats().texturememory or 0
end

-- The largest paths, or with an earlier profile those that have grown most.
local function top_paths(profile, earlier, limit)
  local before, rows = {}, {}
  for _, row in ipairs(earlier and earlier:functions() or {}) do before[row.name] = row.self end
  for _, row in ipairs(profile:functions()) do
    local bytes = row.self - (before[row.name] or 0)
    if bytes > 0 and not NO_HOLDER[row.name] then
      rows[#rows + 1] = { path = row.name, bytes = bytes }
    end
  end
  table.sort(rows, function(a, b)
    return a.bytes > b.bytes or a.bytes == b.bytes and a.path < b.path
  end)
  return { unpack(rows, 1, math.min(#rows, limit)) }
end

local function summary_of(now)
  local text = "Saved a heap of " .. view.size(now.profile:total())
  if not previous then return text end
  return ("%s (%s; textures %s)"):format(text,
    view.size(now.profile:total() - previous.profile:total(), true),
    view.size(now.textures - previous.textures, true))
end

---Raises an error if it fails.
---@param settings callgrind.love.Settings
function heap.save(settings)
  local path, profile = core.heap(folder.prepare "heap.%n")
  if not path then error(profile, 0) end
  view.print("wrote " .. path)
  folder.write(profile, folder.stem_of(path) .. ".html")

  local now = { profile = profile, textures = texture_bytes() }
  local paths = { rows = top_paths(profile, previous and previous.profile, settings.rows) }
  paths.is_growth = previous ~= nil
  view.announce("saved", summary_of(now) .. " in " .. path:match "^(.*)/")
  view.status.paths = paths
  if previous then
    view.print(paths.rows[1] and "these paths grew most:" or "no path grew")
    for _, row in ipairs(paths.rows) do
      view.print(("%12s  %s"):format(view.size(row.bytes, true), row.path))
    end
  end
  previous = now
end

function heap.forget()
  previous = nil
end

return heap
