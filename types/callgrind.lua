---@meta callgrind
-- luacheck: no unused args

---@alias callgrind.Event "Instructions"|"Allocated"|"NativeTime"|"Samples"|"Waiting"
---| "Live"
---| "Peak"
---| "Bytes"
---| "Objects"
---@alias callgrind.Format "callgrind"|"folded"|"html"|"speedscope"|"pprof"|"chrome"|"samples"

---@class callgrind.MeasureOptions
---`"trace"`, the default, counts exactly. `"sample"` samples time, and `"memory"` follows
---allocations; both leave the JIT on.
---@field mode? "trace"|"sample"|"memory"
---What to record beside `Instructions`: bytes requested, and nanoseconds inside C functions.
---@field events? callgrind.Event[]
---Keep whole call stacks. Implied by a format that needs them.
---@field stacks? boolean
---The default follows the file's ending, and is otherwise `"callgrind"`.
---@field format? callgrind.Format
---Count one instruction at a time, which is slower.
---@field portable? boolean
---Milliseconds per sample, from 0.1 to 60000. The default is 2.
---@field interval? number
---`"wall"` samples waiting too. The default is `"cpu"`.
---@field clock? "cpu"|"wall"
---Keep when each sample was taken, with frames, marks and counters: all, or the latest seconds.
---@field timeline? boolean|number
---The mean bytes between two sampled allocations, or 1 for all. The default is 65536.
---@field rate? integer
---The innermost frames kept of a stack. The default is 1000.
---@field depth? integer
---Put the line in the name of each sampled frame.
---@field lines? boolean
---A sample holds the arguments of the innermost of these Lua functions on its stack. Its formatter
---turns them into text at `dump` or `stop`.
---@field capture? table<function, fun(...): string|number|nil>

---@class callgrind.Options: callgrind.MeasureOptions
---Where to write: `%n` is the next free six-digit number, `%p` the process id and `%%` a percent
---sign. `false` writes no file. The default is `"callgrind.out.%n"`.
---@field file? string|false
---Replace an existing file, instead of appending an index to the name.
---@field overwrite? boolean
---Write a file for each period of so many seconds, and go on. `file` needs `%n`.
---@field every? number
---Add up the recordings that have the same `file` in one profile and one file.
---@field accumulate? boolean
---`false` leaves out the source, the text of string chunks and the home folder.
---@field source? boolean

---@class callgrind.FormatOptions
---The event that `folded` holds, or that speedscope and pprof show first.
---@field event? callgrind.Event
---`false` leaves out the source, the text of string chunks and the home folder.
---@field source? boolean

---@class callgrind.WriteOptions: callgrind.FormatOptions
---@field overwrite? boolean
---@field format? callgrind.Format

---@class callgrind.HeapOptions
---@field file? string|false As for `start`.
---@field overwrite? boolean
---@field format? callgrind.Format
---@field event? "Bytes"|"Objects" The one that `folded` holds.
---@field source? boolean `false` leaves out the home folder.

---@class callgrind.Row
---@field name string
---@field file string
---@field line integer The line of the definition.
---@field calls? integer Only in a trace.
---@field self integer
---@field inclusive integer

---@class callgrind.ReportOptions
---@field event? callgrind.Event
---@field sort? "self"|"inclusive"
---@field by? "function"|"line"|"file"|"folder"|"label"|"type"
---@field chains? integer Chains of callers for each function.
---@field depth? integer The length of a chain.
---@field jit? boolean Show why LuaJIT did not compile code, in place of the tables.
---@field threshold? number Hide rows below this percentage.
---@field limit? integer The number of rows, or 0 for all.
---@field ["function"]? string Show this function's callers and callees.
---@field format? "text"|"json"|"markdown"

---The event defaults to the first. An accumulating profile grows with each recording.
---@class callgrind.Profile
local Profile = {} -- luacheck: ignore 241

---@param event? callgrind.Event
---@return integer
---@nodiscard
function Profile:total(event) end

---Every function, highest `self` first.
---@param event? callgrind.Event
---@return callgrind.Row[]
---@nodiscard
function Profile:functions(event) end

---Every line with a cost of its own, highest first.
---@param event? callgrind.Event
---@return { name: string, file: string, line: integer, self: integer }[]
---@nodiscard
function Profile:lines(event) end

---Every stack with a cost of its own, highest first. `frames` has names, the outermost first.
---@param event? callgrind.Event
---@return { frames: string[], self: integer }[]
---@nodiscard
function Profile:stacks(event) end

---The top functions. Each chain is a cost, and then the callers from the nearest.
---@param options? callgrind.ReportOptions Without `by`, `jit`, `function` and `format`.
---@return (callgrind.Row|{ chains: (integer|string)[][] })[]
---@nodiscard
function Profile:chains(options) end

---The text of `lua-callgrind report`.
---@param options? callgrind.ReportOptions
---@return string
---@nodiscard
function Profile:report(options) end

---The profile as it would be in a file of that format.
---@param name callgrind.Format
---@param options? callgrind.FormatOptions
---@return string
---@nodiscard
function Profile:format(name, options) end

---@param file string Treated as the option `file` of `start`.
---@param options? callgrind.WriteOptions
---@return string? path The path written, or `nil` on failure.
---@return string? message Why it failed.
function Profile:write(file, options) end

---@class callgrind.LoveOptions
---Starts and stops the sampler. The default is `"f9"`; `false` is no key.
---@field sample_key? string|false
---Traces the next frames. The default is `"shift+f9"`.
---@field trace_key? string|false
---Saves a heap profile, and shows what grew since the last. The default is `"ctrl+f9"`.
---@field heap_key? string|false
---Saves what the flight recorder holds. The default is `"f8"`.
---@field save_key? string|false
---Hides and shows the overlay, all but its status line. The default is `"f10"`.
---@field overlay_key? string|false
---@field frames? integer How many frames a trace holds. The default is 60.
---@field dt? number Seconds that a traced frame takes on `love.timer`. The default is 1/60.
---@field time_limit? number Seconds of real time after which a trace ends. The default is 10.
---@field interval? number Milliseconds per sample. The default is 1.
---@field timeline? number Turns the flight recorder on, which keeps that many seconds.
---@field budget? number Milliseconds. A frame above it is slow.
---@field spikes? integer How many slow frames to list. The default is 5.
---@field rows? integer How many functions the overlay lists. The default is 6.
---@field overlay? boolean `false` begins with the overlay hidden.

---@class callgrind.Love
local Love = {} -- luacheck: ignore 241

---Listens for the keys, and draws the overlay over each frame of a recording.
---@param options? callgrind.LoveOptions
function Love.attach(options) end

---Saves a recording under way, and puts LÖVE's functions back, except `getTime` after a trace.
function Love.detach() end

---Starts the sampler, or stops it and saves.
function Love.toggle() end

---Traces the next frames with a steady `dt`, or ends a trace with this frame.
---@param frames? integer
function Love.trace(frames) end

---Saves a heap profile, and shows what has grown since the one before.
function Love.heap() end

---Saves what the flight recorder holds.
function Love.save() end

---In a worker that `attach` did not see being made: lets it join sampled recordings.
---@param name? string The name of its track.
function Love.thread(name) end

---Draws the overlay now, on the current canvas, instead of at the end of the frame.
function Love.draw() end

---The status line, while there is one.
---@return "recording"|"tracing"|"saved"|"failed"|"busy"|"unavailable"|nil kind
---@return string? text
---@nodiscard
function Love.status() end

---@class callgrind
---@field love callgrind.Love
local callgrind = {}

---Begins a recording. Raises an error if one is under way, if an option is wrong, or if the file
---cannot be written.
---@param options? string|callgrind.Options A file name, or a table of options.
function callgrind.start(options) end

---Ends the recording and writes its file. Raises an error if none is under way.
---@return string|true|nil path The path written, `true` if `file` was `false`, or `nil` on failure.
---@return callgrind.Profile|string profile The profile, or why it failed.
function callgrind.stop() end

---Leaves what follows out of the recording, until `resume`.
function callgrind.pause() end

---Ends a pause, however many times `pause` was called.
function callgrind.resume() end

---Writes what has been gathered so far to the recording's file, and goes on.
---@return string|true|nil path As for `stop`.
---@return callgrind.Profile|string profile As for `stop`.
function callgrind.dump() end

---After a full collection, writes what the state holds and who holds it. It needs no recording.
---@param options? string|callgrind.HeapOptions A file name, or a table of options.
---@return string|true|nil path As for `stop`.
---@return callgrind.Profile|string profile As for `stop`.
function callgrind.heap(options) end

---Ends a frame of the timeline, and begins the next.
function callgrind.frame() end

---Notes a moment on the timeline.
---@param text string|number
function callgrind.mark(text) end

---Adds a point to a curve on the timeline.
---@param name string|number
---@param value number
function callgrind.counter(name, value) end

---Gives the running coroutine's costs a label, until the next call or the end of the recording.
---@param text? string|number `nil` ends it.
---@return string? previous
function callgrind.label(text) end

---Whether a recording is under way, paused or not.
---@return boolean
---@nodiscard
function callgrind.running() end

---Whether `start { mode = "sample" }` is possible on this system and in this process now.
---@return boolean
---@return string? reason Why not.
---@nodiscard
function callgrind.can_sample() end

---Traces one call, and writes no file. An error in `fn` passes through.
---@param fn function
---@param ... any Its arguments.
---@return callgrind.Profile profile
---@return any ... Its results.
---@overload fun(options: callgrind.MeasureOptions, fn: function, ...): callgrind.Profile, ...
function callgrind.measure(fn, ...) end

---The profile of the latest recording that ended, even if writing it failed.
---@return callgrind.Profile?
---@nodiscard
function callgrind.last() end

---The recording options are the defaults of `:Callgrind start`.
---@class callgrind.NeovimOptions: callgrind.Options
---Record from this call until just after `VimEnter`, and time each `require`.
---@field startup? boolean
---`false` neither writes the help page nor adds it to 'runtimepath'.
---@field help? boolean

callgrind.neovim = {}

---Adds the command `:Callgrind` and `:help callgrind`.
---@param options? callgrind.NeovimOptions
function callgrind.neovim.setup(options) end

return callgrind
