-- Times each module that start-up loads. A profile alone cannot: finding and compiling a module
-- happen in C, before any frame bears its name.
local core = ...

---@class callgrind.neovim.Require
---@field name string
---@field total number Seconds.
---@field own number Seconds, without the modules that it loaded.

local requires = {}

local modules, original, timed

-- Seconds in finished requires, with nested ones counted once. It takes the place of a stack, which
-- an error would leave behind; catching the error would cost the user its traceback.
local accounted = 0

local function finish_one(name, began, accounted_before, ...)
  local total = core.clock() - began
  if modules then
    local nested = accounted - accounted_before
    modules[#modules + 1] = { name = name, total = total, own = total - nested }
  end
  accounted = accounted_before + total
  return ...
end

function requires.watch()
  local load_module, loaded = require, package.loaded
  modules, original = {}, load_module
  timed = function(name, ...)
    if not modules or name == nil or loaded[name] then return load_module(name, ...) end
    return finish_one(name, core.clock(), accounted, load_module(name, ...))
  end
  _G.require = timed
end

---@return callgrind.neovim.Require[] # In the order in which they finished.
function requires.finish()
  -- If a plugin has wrapped ours in turn, ours stays and only passes calls on.
  if require == timed then _G.require = original end
  local finished = modules
  modules = nil
  return finished
end

return requires
