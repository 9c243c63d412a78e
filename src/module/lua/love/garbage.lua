-- Counts what the game allocates in each frame, for as long as the overlay is on screen. The heap's
-- size cannot tell that, as the collector frees in mid-frame. These call no built-in, which a trace
-- would list.
local core = ...

local PERIOD = 0.5 -- seconds over which frames are averaged

---@class callgrind.love.Garbage
---@field reading? { per_frame: number } Bytes. A new table for each period.
local garbage = {}

local is_on, entered = false, nil
local bytes, frames, period_ends = 0, 0, 0

function garbage.enter_game()
  entered = is_on and core.allocated(true) or nil
end

function garbage.leave_game()
  if entered then bytes, entered = bytes + core.allocated(true) - entered, nil end
end

---The first frame only begins the count.
function garbage.end_frame()
  if not is_on then
    local ok, count = core.try(core.allocated, true)
    is_on, bytes, frames, period_ends = ok and count ~= nil, 0, 0, 0
    return
  end
  frames = frames + 1
  if core.clock() >= period_ends then
    garbage.reading = { per_frame = bytes / frames }
    bytes, frames, period_ends = 0, 0, core.clock() + PERIOD
  end
end

function garbage.stop()
  if is_on then core.allocated(false) end
  is_on, entered, garbage.reading = false, nil, nil
end

return garbage
