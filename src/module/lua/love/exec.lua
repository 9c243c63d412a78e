-- Under `lua-callgrind exec`: attaches just before main.lua, by when LÖVE has opened its modules.
local core = ...
local callgrind = package.preload.callgrind()

local function find_source()
  local filesystem = package.loaded["love.filesystem"]
  core.set_root(filesystem.getSource())
  core.use "love/source".unpack()
end

local function attach()
  core.try(find_source)
  package.loaded.callgrind = package.loaded.callgrind or callgrind
  package.loaded.callgrind.love.attach()
end

-- `require` looks here first. A worker never asks for "main" with the window's module open.
setmetatable(package.preload, {
  __index = function(preload, name)
    if name == "main" and package.loaded["love.window"] then
      setmetatable(preload, nil)
      core.try(attach)
    end
  end,
})
