-- The recording that :Callgrind owns, and what is kept of the latest.
local core = ...
local requires = core.use "neovim/requires"
local text = core.use "neovim/text"

---@class callgrind.neovim.Result
---@field profile callgrind.Profile
---@field events string[]
---@field unit string That of the first event.
---@field has_stacks boolean
---@field requires? callgrind.neovim.Require[] Only of start-up.

local recording = {}

local RESULTS = {
  trace = { events = { "Instructions" }, unit = "instructions" },
  sample = { events = { "Samples" }, unit = "samples" },
  memory = { events = { "Live", "Allocated", "Peak" }, unit = "bytes" },
}

local current, latest

local function default_file(name)
  local folder = vim.fn.stdpath "cache" .. "/callgrind"
  pcall(vim.fn.mkdir, folder, "p") -- if this fails, `start` says why
  return folder:gsub("%%", "%%%%") .. "/" .. name
end

---@return boolean
function recording.active()
  return current ~= nil
end

---@return boolean
function recording.of_startup()
  return current ~= nil and current.startup
end

---Starts paused: command.guarded resumes as the last thing it does.
---@param options callgrind.Options
---@param startup? boolean
function recording.start(options, startup)
  if current then error("already recording; :Callgrind stop ends it", 0) end
  if core.running() then error("other code is recording, or lua-callgrind exec is", 0) end
  if options.file == nil then options.file = default_file "callgrind.out.%n" end
  if type(options.file) == "string" then options.file = text.expand_home(options.file) end
  core.set_root(vim.fn.getcwd())
  core.start(options)
  core.pause()
  core.reserve "neovim"
  current = { options = options, startup = startup == true }
  if startup then requires.watch() end
end

---Raises if the file was not written. The result is kept even then.
---@return string|true path
---@return callgrind.neovim.Result
function recording.stop()
  if not current then error("not recording; :Callgrind start begins", 0) end
  local ended = current
  local modules = ended.startup and requires.finish() or nil
  current = nil
  core.reserve()
  local path, problem = core.stop()

  local kind = RESULTS[ended.options.mode]
  latest = {
    profile = core.last(),
    events = vim.list_extend({ unpack(kind.events) }, ended.options.events or {}),
    unit = kind.unit,
    has_stacks = ended.options.mode ~= "trace" or ended.options.stacks,
    requires = modules,
  }
  if ended.options.clock == "wall" then table.insert(latest.events, "Waiting") end
  if not path then error(problem .. "; :Callgrind report still works", 0) end
  return path, latest
end

---@param file? string
---@return string path
---@return callgrind.Profile
function recording.save_heap(file)
  local path, profile = core.heap(file and text.expand_home(file) or default_file "heap.%n")
  if not path then error(profile, 0) end
  return path, profile
end

---@return callgrind.neovim.Result
function recording.result()
  if current then error("still recording; :Callgrind stop ends it", 0) end
  return latest or error("nothing has been recorded; :Callgrind start begins", 0)
end

---@return string[] # A new list of the latest result's events.
function recording.events()
  return { unpack(latest and latest.events or {}) }
end

return recording
