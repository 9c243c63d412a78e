-- Brings `love.thread` workers into a sampled recording. A worker can start sampling only by
-- itself, so it looks for a recording as it begins, and whenever it uses a channel or sleeps.
local core = ...
local patches = core.use "love/patches"

local threads = {}

-- It runs in the worker, in the place of its code. That keeps its name and its lines.
local PRELUDE = [[
local usual = package.cpath
package.cpath = %q
pcall(function() require("callgrind").love.thread(%q) end)
package.cpath = usual
return assert(loadstring(%q, %q))(...)
]]

-- As LÖVE reads the argument. Nothing for what it would refuse, or what is rare.
local function code_of(source)
  if type(source) == "string" and (#source >= 1024 or source:find "\n") then
    return source, "string"
  end
  local data = type(source) == "string" and love.filesystem.newFileData(source)
    or type(source) == "userdata" and source:typeOf "FileData" and source
  if data then return data:getString(), data:getFilename() end
end

local function watch_new_thread(newThread)
  return function(source, ...)
    local ok, code, name = core.try(code_of, source)
    if not (ok and code) then return newThread(source, ...) end
    local prelude = PRELUDE:format(package.cpath, name, code, "@" .. name)
    return newThread(love.filesystem.newFileData(prelude, "callgrind"))
  end
end

function threads.watch()
  patches.wrap(love.thread, "newThread", watch_new_thread, "love.thread.newThread")
end

local has_joined = false

---For a worker's own Lua state.
---@param name string Of its track.
function threads.join(name)
  if has_joined then return end
  has_joined = true
  local function look(...)
    core.try(core.follow_leader, name)
    return ...
  end
  local function watch(original)
    return function(...) return look(original(...)) end
  end
  local channel = getmetatable(require("love.thread").newChannel())
  for _, method in ipairs { "demand", "supply", "pop", "peek", "push", "getCount" } do
    patches.wrap(channel, method, watch, "Channel:" .. method)
  end
  local open_timer = package.preload["love.timer"]
  local function watch_timer(timer)
    patches.wrap(timer, "sleep", watch, "love.timer.sleep")
    return timer
  end
  if love.timer then
    watch_timer(love.timer)
  elseif open_timer then
    package.preload["love.timer"] = function(...) return watch_timer(open_timer(...)) end
  end
  look()
end

return threads
