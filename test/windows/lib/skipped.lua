-- The scenarios that cannot run on Windows, and why: whole files, or cases by a part of their name.
local SIGNALS = "needs POSIX signals"
local FORK = "needs fork"
local CPU_TIME = "samples follow the wall clock"
local SHELL = "gives its Lua a line of POSIX shell"
local NAME = "Windows allows no such name"
local GLIMPSE = "needs a glimpse of the stack at each tick"
local OWN = "windows/paths has the Windows form"

return {
  accumulate = { ["whose write failed"] = "needs an os.remove that removes folders" },
  api = { ["needs only libc"] = OWN },
  faults_memory = "needs to replace the module's malloc",
  faults_writes = "needs to replace the module's system calls",
  files = {
    ["the header names"] = OWN,
    ["a newline in the folder's name"] = NAME,
    ["%p is the process id"] = OWN,
    ["fails midway"] = "needs a POSIX limit on the size of files",
    ["cannot be written"] = OWN,
  },
  hooks = {
    ["is never lost"] = "C code cannot be intercepted",
    ["moves no sample"] = CPU_TIME,
    ["sampling: a hook that is set as a sample is due"] = "LuaJIT's timer thread races with it",
  },
  life_cycle = {
    ["a child"] = FORK,
    ["a decimal comma"] = "needs a locale of glibc",
  },
  periods = "windows/paths has its refusal",
  run = {
    ["LUA_INIT is honoured"] = OWN,
    ["an interrupt is"] = OWN,
    ["signals to the command"] = SIGNALS,
    ["a C module that is loaded later"] = "C code cannot be intercepted",
    ["any name is a name"] = NAME,
    ["an installed command"] = OWN,
  },
  signals = SIGNALS,
  stepping = { ["a memory error"] = "needs to replace Lua's allocator" },
  sampler_capture = { ["have a limit"] = "needs a finer timer" },
  sampler_lines = {
    ["built-in"] = GLIMPSE,
    ["a tail call"] = GLIMPSE,
    ["an error that ends"] = GLIMPSE,
    ["a C function"] = CPU_TIME,
    concatenation = GLIMPSE,
    ["with the compiler on"] = GLIMPSE,
    collection = GLIMPSE,
    ["the collector's own steps"] = CPU_TIME,
    finalizer = GLIMPSE,
    ["older than the recording"] = GLIMPSE,
    ["when C resumes it"] = GLIMPSE,
  },
  sampler_waits = "waiting is not set apart",
  sampler_guest = {
    seccomp = "needs Linux",
    ["no hook stands"] = "is about Lua 5.1 to 5.5",
    SIGPROF = SIGNALS,
    handler = SIGNALS,
    ["another thread's time"] = CPU_TIME,
    ["on a shared core"] = CPU_TIME,
    ["the fine timer"] = CPU_TIME,
    ["a forked child"] = FORK,
    ["may be blocked"] = SIGNALS,
    ["a descriptor that the host"] = FORK,
    ["keeps the compiler busy"] = "LuaJIT's own timer cannot repair its dispatch table",
    popen = SHELL,
    ["a running jit.profile"] = "its use is not noticed on Windows",
  },
}
