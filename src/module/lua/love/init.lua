-- `callgrind.love`: joins the keys, the frames, the recordings and the overlay.
local core = ...
local clock = core.use "love/clock"
local garbage = core.use "love/garbage"
local heap = core.use "love/heap"
local keys = core.use "love/keys"
local options = core.use "love/options"
local overlay = core.use "love/overlay"
local patches = core.use "love/patches"
local session = core.use "love/session"
local source = core.use "love/source"
local threads = core.use "love/threads"
local view = core.use "love/view"

local api = {}
local settings = options.read()
local attached, drawn_by_game = false, false
local main_loop -- the function that calls `present`

-- Keeps our work out of a recording that is the game's own.
local function unseen(work, argument)
  if not core.is_counting() then return work(argument) end
  core.try(core.pause)
  work(argument)
  core.try(core.resume)
end

local function watch_present(present)
  return function(...)
    if not (view.status or session.busy()) then
      present(...)
      core.frame() -- for a recording of the game's own
      return
    end
    main_loop = core.caller()
    session.leave_game()
    session.note_counters()
    if attached and not drawn_by_game then unseen(overlay.draw) end
    drawn_by_game = false
    local began = core.clock()
    present(...)
    core.frame()
    session.end_frame(core.clock() - began)
    session.enter_game()
  end
end

-- The main loop sleeps to pace the frames. Any other sleep makes its frame slow.
local function watch_sleep(sleep)
  return function(seconds)
    if not session.busy() or session.counts_sleep() and core.caller() ~= main_loop then
      return sleep(seconds)
    end
    session.leave_game()
    local began = core.clock()
    local ok, problem = core.try(sleep, seconds)
    session.add_wait(core.clock() - began)
    if ok then clock.add_sleep(tonumber(seconds) or 0) end
    session.enter_game()
    if not ok then error(problem, 2) end
  end
end

-- Every `love.run` ends its frames with `present`, whatever callbacks it has.
local function watch_frames(action)
  if type(love) ~= "table" or not (love.filesystem and love.event) then
    error(("callgrind.love.%s needs LÖVE's event module: call it from main.lua"):format(action), 3)
  end
  patches.wrap(love.graphics, "present", watch_present)
  patches.wrap(love.timer, "sleep", watch_sleep, "love.timer.sleep")
  clock.watch()
  core.take_frames(love.graphics ~= nil)
end

local function perform(action)
  if action == "overlay" then
    view.hidden = not view.hidden
  elseif action == "sample" then
    session.toggle_sampling(settings)
  elseif action == "save" then
    session.save_recent()
  elseif action == "heap" then
    session.save_heap(settings)
  else
    session.toggle_tracing(settings, settings.frames)
  end
end

local function on_key(action)
  session.leave_game()
  unseen(perform, action)
  session.enter_game()
end

---@param given? callgrind.LoveOptions
function api.attach(given)
  local wanted, problem = options.read(given)
  if not wanted then error(problem, 2) end
  watch_frames "attach"
  -- Code is blacklisted long before a key is pressed. A packed game is not unpacked just for that.
  if not source.is_packed() then core.try(core.watch_compiler) end
  settings, attached = wanted, true
  view.hidden = not settings.overlay
  keys.listen(settings.keys, on_key)
  threads.watch()
  session.set_flight(settings)
end

function api.detach()
  session.set_flight()
  core.take_frames(false)
  session.finish()
  garbage.stop()
  heap.forget()
  keys.forget()
  patches.undo()
  attached, view.status = false, nil
end

function api.toggle()
  if not core.running() then watch_frames "toggle" end
  on_key "sample"
end

function api.save()
  if not settings.timeline then
    error("callgrind.love.save needs attach { timeline = SECONDS }", 2)
  end
  on_key "save"
end

---@param name? string
function api.thread(name)
  threads.join(name)
end

function api.heap()
  watch_frames "heap"
  on_key "heap"
end

---@param frames? integer
function api.trace(frames)
  session.leave_game()
  local wanted, problem = options.read { frames = frames or settings.frames }
  if wanted then
    watch_frames "trace"
    session.toggle_tracing(settings, wanted.frames)
  end
  session.enter_game()
  if not wanted then error(problem, 2) end
end

function api.draw()
  if not view.status then return end
  session.leave_game()
  drawn_by_game = true
  unseen(overlay.draw)
  session.enter_game()
end

---@return string? kind
---@return string? text
function api.status()
  if view.status then return view.status.kind, view.status.text end
end

return api
