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
return loadstring(%q, %q)(...)
]]

-- The code and its chunk's name, as LÖVE reads the argument.
local function code_of(source)
  if type(source) == "string" and (#source >= 1024 or source:find "\n") then
    return source, "@string"
  end
  local is_file = type(source) == "string" or source:typeOf "File"
  local data = is_file and love.filesystem.newFileData(source) or source
  return data:getString(), data:typeOf "FileData" and "@" .. data:getFilename() or "Thread code"
end

-- What is wrong with the argument or its code is left for LÖVE to say.
local function watch_new_thread(newThread)
  return function(source, ...)
    local ok, code, name = core.try(code_of, source)
    if not (ok and loadstring(code)) then return newThread(source, ...) end
    local prelude = PRELUDE:format(package.cpath, (name:gsub("^@", "")), code, name)
    return newThread(love.filesystem.newFileData(prelude, "callgrind"))
  end
end

function threads.watch()
  patches.wrap(love.thread, "newThread", watch_new_thread, "love.thread.newThread")
end

local track -- its name, once the worker has joined

local function look()
  core.try(core.follow_leader, track)
end

local function watch(original)
  return core.looking(original, look)
end

---For a worker's own Lua state.
---@param name? string Of its track.
function threads.join(name)
  local has_joined = track ~= nil
  track = name or track or "thread"
  if has_joined then return look() end
  local channel = getmetatable(require("love.thread").newChannel())
  for _, method in ipairs { "demand", "supply", "pop", "peek", "push", "getCount" } do
    patches.wrap(channel, method, watch)
  end
  local open_timer = package.preload["love.timer"]
  local function watch_timer(timer)
    patches.wrap(timer, "sleep", watch)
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
