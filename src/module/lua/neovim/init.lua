-- callgrind.neovim: sets up :Callgrind, and profiles start-up.
local core = ...
local command = core.use "neovim/command"
local help = core.use "neovim/help"
local options = core.use "neovim/options"
local recording = core.use "neovim/recording"

local neovim = {}

---@param settings? callgrind.NeovimOptions
function neovim.setup(settings)
  if not (vim and vim.api and vim.api.nvim_create_user_command) then
    error("callgrind.neovim needs Neovim 0.7 or later", 2)
  end
  local problem = options.set_defaults(settings)
  if problem then error("callgrind.neovim.setup " .. problem, 2) end
  settings = settings or {}

  local group = vim.api.nvim_create_augroup("callgrind", { clear = true })
  local function on(event, callback)
    vim.api.nvim_create_autocmd(event, {
      group = group,
      callback = function() command.guarded(callback) end,
    })
  end

  vim.api.nvim_create_user_command("Callgrind", function(call)
    command.guarded(command.run, call.args)
  end, {
    nargs = "*",
    complete = function(...) return command.guarded(command.complete, ...) end,
    desc = "Profile Lua code",
  })
  on("VimLeave", function()
    if recording.active() then command.run "stop" end
  end)
  if settings.help ~= false then
    help.install()
    on("VimEnter", help.add_to_runtimepath) -- a plugin manager may have reset the option
  end

  -- Scheduled, so that the VimEnter handlers of plugins are part of start-up.
  on("VimEnter", function()
    vim.schedule(function()
      if recording.of_startup() then command.guarded(command.run, "stop") end
    end)
  end)
  -- An init.lua that is sourced again later is no start-up.
  if settings.startup and vim.v.vim_did_enter == 0 and not recording.active() then
    command.guarded(recording.start, options.with_defaults {}, true)
  end
end

return neovim
