-- A traced recording of a set number of frames, within a limit of real time.
local core = ...
local view = core.use "love/view"

---@class callgrind.love.Tracing: callgrind.love.Recording
---@field is_cut? boolean Whether the deadline fell in mid-frame.
---@field is_late? boolean Whether it ended for want of time for another frame.
local Tracing = { pattern = "callgrind.out.%n" }
Tracing.__index = Tracing

---@param settings callgrind.love.Settings
---@param wanted integer
function Tracing.new(settings, wanted)
  return setmetatable({
    settings = settings,
    options = { events = { "Allocated", "NativeTime" }, stacks = true },
    wanted = wanted,
    begun = 1,
    dt = settings.dt,
    time_limit = settings.time_limit,
  }, Tracing)
end

function Tracing:show_progress()
  view.progress("tracing", ("Tracing frame %d of %d"):format(self.begun, self.wanted))
end

function Tracing:end_frame(game, waiting)
  self.is_cut = core.has_met_deadline()
  if self.begun == self.wanted or self.is_last or self.is_cut then return true end
  -- Ending before a frame that would not fit keeps every frame whole.
  self.is_late = core.clock() + (game + waiting) / 1000 >= self.deadline
  if self.is_late then return true end
  self.begun = self.begun + 1
  core.count_recording()
  self:show_progress()
end

function Tracing:save(_, profile)
  view.show_top(profile, "instructions", self.settings.rows)
  local outcome = ("Saved %d traced frame%s"):format(self.begun, self.begun == 1 and "" or "s")
  if not (self.is_late or self.is_cut) then return outcome end
  return ("%s of %d (ended early%s by the time limit of %g s)")
    :format(outcome, self.wanted, self.is_cut and ", in mid-frame," or "", self.time_limit)
end

return Tracing
