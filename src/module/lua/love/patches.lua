-- Wraps functions of LÖVE, and puts them back.
local patches = {}

---@class callgrind.love.Patch
---@field owner table
---@field original function
---@field wrapper function
---@field path? string
---@field kept? true

---@type table<string, callgrind.love.Patch>
local applied = {}

---Does nothing if the function is wrapped already, or if its module is off.
---@param owner? table
---@param name string
---@param make_wrapper fun(original: function): function
---@param path? string The original's name in profiles, which find it in `package.loaded`.
function patches.wrap(owner, name, make_wrapper, path)
  if applied[name] or not (owner and owner[name]) then return end
  local original = owner[name]
  owner[name] = make_wrapper(original)
  applied[name] = { owner = owner, original = original, wrapper = owner[name], path = path }
  if path then package.loaded[path] = original end
end

---Exempts a wrapper from `undo`.
---@param name string
function patches.keep(name)
  if applied[name] then applied[name].kept = true end
end

---A wrapper that somebody has wrapped in turn stays, since theirs would be lost with it.
function patches.undo()
  for name, patch in pairs(applied) do
    if patch.owner[name] == patch.wrapper and not patch.kept then
      patch.owner[name], applied[name] = patch.original, nil
      if patch.path then package.loaded[patch.path] = nil end
    end
  end
end

return patches
