-- Interrupts a frame that runs past a deadline. Such a frame may never call LÖVE, so this takes a
-- debug hook, unless the game has one.
local core = ...

local PERIOD = 997 -- instructions; a prime, so that no loop is always met at the same place

local watchdog = {}

local deadline, on_expiry

local function hook()
  if not deadline then return watchdog.disarm() end -- the game has put a saved hook back
  if core.clock() < deadline then return end
  -- Our own code may be halfway through a change of its state.
  if not debug.getinfo(2, "S").source:find "^=%[callgrind%] " then on_expiry() end
end

---@param time number By `core.clock`.
---@param handler fun() Called again and again from then on, until `disarm`.
function watchdog.arm(time, handler)
  deadline, on_expiry = time, handler
  if debug and not debug.gethook() then debug.sethook(hook, "", PERIOD) end
end

function watchdog.disarm()
  deadline = nil
  if debug and debug.gethook() == hook then debug.sethook() end
end

return watchdog
