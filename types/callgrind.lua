---@meta callgrind

---@class callgrind.Options
---Where to write: `%n` is the next free six-digit number, `%p` the process id and `%%` a percent
---sign. `false` writes no file. The default is `"callgrind.out.%n"`.
---@field file? string|false
---Replace an existing file, instead of appending an index to the name.
---@field overwrite? boolean

---@class callgrind
local callgrind = {}

---Begins a recording. Raises an error if one is under way, if an option is wrong, or if the file
---cannot be written.
---@param options? string|callgrind.Options A file name, or a table of options.
function callgrind.start(options) end -- luacheck: no unused args

---Ends the recording and writes its file. Raises an error if none is under way.
---@return string|true|nil path The path written, `true` if `file` was `false`, or `nil` on failure.
---@return string? message Why it failed.
function callgrind.stop() end

---Whether a recording is under way.
---@return boolean
---@nodiscard
function callgrind.running() end

return callgrind
