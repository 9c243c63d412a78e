-- A traced recording of a set number of whole frames.
local core = ...
local view = core.use "love/view"

---@class callgrind.love.Tracing: callgrind.love.Recording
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
  }, Tracing)
end

function Tracing:show_progress()
  view.progress("tracing", ("Tracing frame %d of %d"):format(self.begun, self.wanted))
end

function Tracing:end_frame()
  if self.begun == self.wanted or self.is_last then return true end
  self.begun = self.begun + 1
  core.count_recording()
  self:show_progress()
end

function Tracing:save(_, profile)
  view.show_top(profile, "instructions", self.settings.rows)
  return ("Saved %d traced frame%s"):format(self.begun, self.begun == 1 and "" or "s")
end

return Tracing
