-- Wraps functions of LÖVE, and puts them back.
local patches = {}

---@type table<string, { owner: table, original: function, wrapper: function }>
local applied = {}

---Does nothing if the function is wrapped already, or if its module is off.
---@param owner? table
---@param name string
---@param make_wrapper fun(original: function): function
function patches.wrap(owner, name, make_wrapper)
  if applied[name] or not (owner and owner[name]) then return end
  local original = owner[name]
  owner[name] = make_wrapper(original)
  applied[name] = { owner = owner, original = original, wrapper = owner[name] }
end

---A wrapper that somebody has wrapped in turn stays, since theirs would be lost with it.
function patches.undo()
  for name, patch in pairs(applied) do
    if patch.owner[name] == patch.wrapper then
      patch.owner[name], applied[name] = patch.original, nil
    end
  end
end

return patches
