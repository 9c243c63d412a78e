-- :Callgrind in real headless Neovim: `nvim`, and each program in LCG_TEST_NVIMS.
local t = require "lib.harness"
local profiles = require "lib.profile"

local FILES = {
  ["config/nvim/pack/p/start/busy/lua/busy.lua"] = [[
local busy = {}
function busy.add(count)
  local sum = 0
  for i = 1, count do
    sum = sum + i
  end
  return sum
end
function busy.in_api(rounds)
  -- No other C function is called, so none can get the time of another process.
  for _ = 1, rounds do
    vim.api.nvim_eval "len(range(50000))"
  end
end
jit.off(busy.in_api) -- Samples in compiled code go to the first line of a function.
return busy
]],
  ["config/nvim/pack/p/start/caller/lua/caller/init.lua"] = [[
local busy = require "busy"
busy.add(5000)
pcall(require, "missing")
require "caller.slow"
return { run = function() busy.add(1000) end }
]],
  ["config/nvim/pack/p/start/caller/lua/caller/slow.lua"] = "vim.loop.sleep(30)\n",
}

-- What the scripts below can use. `put` passes a value out.
local PRELUDE = [[
local results = {}
local function put(name, value)
  results[#results + 1] = ("[%q] = %s"):format(name, vim.inspect(value))
  local file = assert(io.open("results", "w"))
  file:write("return {", table.concat(results, ",\n"), "}")
  file:close()
end
local function run(words) vim.cmd("Callgrind " .. words) end
local function refusal(words) return select(2, pcall(run, words)) end
local function page() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n") end
local function quickfix()
  return vim.tbl_map(function(item)
    return { vim.api.nvim_buf_get_name(item.bufnr):match "[^/]*$", item.lnum, item.text }
  end, vim.fn.getqflist())
end
local function marks()
  local found, namespace = {}, vim.api.nvim_create_namespace "callgrind"
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
    found[mark[2] + 1] = mark[4].virt_text[1][1]
  end
  return found
end
local BUSY = "config/nvim/pack/p/start/busy/lua/busy.lua"
]]

local SETUP = 'require("callgrind").neovim.setup()\n'

-- Starts Neovim in a new home with `init` as init.lua, runs `script` after start-up, and quits.
-- Returns what the script put, with `home` and `stderr`.
local function edit(nvim, script, init, files)
  t.need(nvim)
  local home = t.run("pwd -P", { cwd = t.folder() }).stdout:gsub("\n$", "")
  for _, set in ipairs { FILES, files or {} } do
    for name, source in pairs(set) do
      t.folder(home .. "/" .. (name:match "^(.*)/" or ""))
      t.write(home .. "/" .. name, source)
    end
  end
  local module = t.module_dir "5.1" .. "/callgrind.so"
  if t.run { "cp", module, t.folder(home .. "/config/nvim/lua") }.status ~= 0 then
    t.lacks(module)
  end
  t.write(home .. "/config/nvim/init.lua", init or SETUP)
  t.write(home .. "/results", "return {}")
  t.write(home .. "/script.lua", PRELUDE .. "vim.defer_fn(function()\n"
    .. "local ok, problem = pcall(function()\n" .. script .. "\nend)\n"
    .. "if not ok then io.stderr:write(problem) end vim.cmd(ok and 'qall!' or 'cquit') end, 0)")
  local result = t.run({
    "timeout", "60", "env", "-u", "LUA_PATH", "-u", "LUA_CPATH", "-u", "VIMINIT", "-u", "VIM",
    "-u", "VIMRUNTIME", "-u", "NVIM_APPNAME", "LD_PRELOAD=" .. t.preload,
    nvim, "--headless", "-n", "-i", "NONE", "-c", "autocmd VimEnter * luafile script.lua",
  }, {
    cwd = home,
    env = {
      HOME = home, XDG_CONFIG_HOME = home .. "/config", XDG_CACHE_HOME = home .. "/cache",
      XDG_DATA_HOME = home .. "/data", XDG_STATE_HOME = home .. "/state", XDG_RUNTIME_DIR = home,
      ASAN_OPTIONS = "detect_leaks=0", -- Neovim frees little at exit
    },
  })
  t.equal(result.status, 0, result.stderr)
  local seen = dofile(home .. "/results")
  seen.home, seen.stderr = home, result.stderr
  return seen
end

local nvims = { "nvim" }
for nvim in (os.getenv "LCG_TEST_NVIMS" or ""):gmatch "%S+" do nvims[#nvims + 1] = nvim end

-- The body gets `edit` for one Neovim.
local function test(name, body)
  for _, nvim in ipairs(nvims) do
    t.test_by_chance(name .. " (" .. nvim .. ")", function()
      body(function(...) return edit(nvim, ...) end)
    end)
  end
end

local function number(text)
  return tonumber((text:gsub(",", "")))
end

test("a trace holds the plugin's work and nothing of the command", function(session)
  local seen = session [[
    local caller = require "caller"
    run "start" caller.run() run "stop"
    run "report" put("page", page()) put("quickfix", quickfix())
    run "start file=false stacks=false" caller.run() run "stop"
    run "report" put("flat", page())]]
  local path = seen.home .. "/cache/nvim/callgrind/callgrind.out.000001"
  t.contains(seen.stderr, "wrote " .. path)
  local profile = profiles.read(path)
  t.equal(profile:calls("caller.run", "busy.add"), 1)
  for _, ours in ipairs { "[callgrind]", "string.g", "nvim_echo" } do
    t.equal(t.read(path):find(ours, 1, true), nil, ours)
  end

  -- `luajit -bl` gives busy.add 1 instruction on line 3, 4 and 1 a pass on line 4, 1 a pass on
  -- line 5 and 1 on line 7. caller.run has 5.
  t.equal({ seen.quickfix[1][1], seen.quickfix[1][2], seen.quickfix[2][2] }, { "busy.lua", 4, 5 })
  t.contains(seen.quickfix[1][3], "  1,004 instructions  busy.add")
  t.matches(seen.page, "\n *2,006 +[%d.]+%% +2,006 +[%d.]+%%  busy\n")
  t.matches(seen.page, "\n *2,011 +[%d.]+%% +5 +[%d.]+%%  caller\n")
  t.contains(seen.page, " busy/lua/busy.lua:2\n")
  t.matches(seen.flat, "\n *Own +%%  Plugin\n *2,006 +[%d.]+%%  busy\n")
end)

test("annotate marks files as they open, and never a changed one", function(session)
  local seen = session [[
    local busy = require "busy"
    run "start file=false" busy.add(1000) run "stop"
    run "annotate" vim.cmd("edit " .. BUSY) put("opened", marks())
    run "annotate off" put("off", marks())
    run "annotate" put("again", marks())
    vim.fn.append(0, "-- new") run "annotate" put("edited", marks())
    vim.cmd "write" vim.loop.fs_utime(BUSY, os.time() + 5, os.time() + 5)
    run "annotate" put("saved", marks())]]
  t.matches(seen.opened[4], "%%  1,004 instructions$")
  t.matches(seen.opened[5], "%%  1,000 instructions$")
  t.equal(seen.opened[6], nil)
  t.equal(seen.again, seen.opened)
  t.equal({ seen.off, seen.edited, seen.saved }, { {}, {}, {} })
  t.contains(seen.stderr, "busy.lua has changed since the recording")
end)

test("time in the API goes to the line that called it", function(session)
  local seen = session [[
    local busy = require "busy"
    run "start run.folded sample interval=1" busy.in_api(200) run "stop"
    put("folded", table.concat(vim.fn.readfile "run.folded", "\n"))
    run "report" put("sampled", quickfix())
    run "start file=false events=NativeTime" busy.in_api(20) run "stop"
    run "report nativetime" put("traced", quickfix()) put("page", page())]]
  t.equal(seen.folded .. "\n", t.read(seen.home .. "/run.folded"), "the file at stop")
  t.matches(seen.page, "^Plugins, by NativeTime\n")
  t.matches(seen.page, "\n *[1-9][%d.]+ m?s +[%d.]+%% +0 ns +0%.0%%  busy\n")
  t.by_chance(seen.folded:find "busy%.in_api;vim%.api%.nvim_eval %d+" and seen.sampled[1][2] == 12,
    "the call does not have the most samples in\n" .. seen.folded)
  t.equal(seen.traced[1][2], 12, seen.page)
end)

test("the quickfix list leads to the line that waits in vim.fn", function(session)
  local seen = session([[
    run "start file=false events=NativeTime" dofile "waits.lua" run "stop"
    run "report NativeTime" put("quickfix", quickfix()) put("page", page())]], nil,
    { ["waits.lua"] = "vim.fn.getcwd()\nvim.fn.system { 'sleep', '0.2' }\n" })
  t.equal({ seen.quickfix[1][1], seen.quickfix[1][2] }, { "waits.lua", 2 }, seen.page)
  t.matches(seen.quickfix[1][3], "^[%d.]+%%  %d[%d.]+ m?s  ")
  t.equal(seen.page:find "vim%.fn%.%a", nil, "one user's name for the wrapper")
end)

test("quitting while recording writes the file", function(session)
  for _, quit in ipairs { "", "vim.cmd 'noautocmd qall!'", "os.exit(0)" } do
    local seen = session('local busy = require "busy" run "start ~/out" busy.add(1000) ' .. quit)
    t.equal(profiles.read(seen.home .. "/out"):own "busy.add", 2006, quit)
  end
end)

test("start-up shows each require by its module's name", function(session)
  local seen = session([[
    put("running", require("callgrind").running())
    put("require", debug.getinfo(require).what)
    run "report" put("page", page())
    dofile "config/nvim/init.lua" put("sourced", require("callgrind").running())]], [[
    require("callgrind").neovim.setup { startup = true, file = "startup.out" }
    require "caller"
    vim.api.nvim_create_autocmd("VimEnter", { callback = function() require "late" end })]],
    { ["config/nvim/lua/late.lua"] = "return 1" })
  t.equal({ seen.running, seen.require, seen.sourced }, { false, "C", false })
  local function row(name)
    local total, own, count = seen.page:match("Module\n.- ?([%d.]+) +([%d.]+) +([%d,]+)  "
      .. name .. "\n")
    assert(total, name .. " is not in\n" .. seen.page)
    return { total = tonumber(total), own = tonumber(own), instructions = number(count) }
  end
  local caller, slow, busy = row "caller", row "caller%.slow", row "busy"
  assert(slow.own >= 29, "a sleep of 30 ms is at least that")
  assert(math.abs(caller.total - caller.own - slow.total - busy.total) < 0.03, seen.page)
  assert(caller.instructions > 10006 and busy.instructions < 20, seen.page)
  t.equal(row "late".instructions, 2)
  t.equal(profiles.read(seen.home .. "/startup.out"):own "busy.add", 10006)
end)

test("sampled start-up lists modules too short for a sample", function(session)
  local seen = session('run "report" put("page", page())', [[
    require("callgrind").neovim.setup { startup = true, mode = "sample", interval = 1000 }
    require "caller"]])
  t.matches(seen.page, "Own ms  Module\n.*%d  busy\n")
end)

test("names stay text", function(session)
  local name = "a b|call writefile([],'hit')|`touch hit`%#$HOME<cword>\".lua"
  local seen = session(([[
    local name = %q
    run("start " .. name:gsub(" ", "\\ ") .. ".out") dofile(name) run "stop"
    run "report" put("quickfix", quickfix())
    run "annotate" vim.cmd "cfirst" put("marks", marks())
    vim.fn.getcompletion("Callgrind start `touch\\ hit`/", "cmdline")]]):format(name),
    nil, { [name] = "for _ = 1, 1000 do end" })
  t.equal(seen.quickfix[1][1], name)
  t.contains(seen.marks[1], "instructions")
  t.contains(t.read(seen.home .. "/" .. name .. ".out"), "events: Instructions")
  t.equal(io.open(seen.home .. "/hit"), nil)
end)

test("mistakes get one clear line, and leave the command working", function(session)
  local cases = {
    { "", "expected start, stop, report, annotate or heap" },
    { "stop", "not recording" },
    { "report", "nothing has been recorded" },
    { "start speed=3", "there is no option 'speed'" },
    { "start a b", "the file is given twice: 'b'" },
    { "start interval=1", "option 'interval' needs mode" },
    { "start no/such/folder", "cannot start: cannot write" },
    { "start gone/out" },
    { "start", "already recording" },
    { "annotate", "still recording" },
    { "stop", ":Callgrind report still works" },
    { "report Allocated", "the profile has no event 'Allocated'" },
    { "report" },
  }
  local script = 'vim.fn.mkdir "gone"\n'
  for index, case in ipairs(cases) do
    script = script .. ("put('%d', refusal %q)\n"):format(index, case[1])
    if case[1] == "start gone/out" then script = script .. 'vim.fn.delete("gone", "rf")\n' end
  end
  local seen = session(script .. [[
    put("setup", select(2, pcall(require("callgrind").neovim.setup, { speed = 3 })))]])
  for index, case in ipairs(cases) do
    local check = case[2] and t.contains or t.equal
    check(seen[tostring(index)], case[2], case[1])
  end
  t.contains(seen.setup, "has no option 'speed'")
end)

test("a plugin's own recording and the command's keep apart", function(session)
  local seen = session [[
    local callgrind, busy = require "callgrind", require "busy"
    callgrind.start { file = false } put("refused", refusal "start") callgrind.stop()
    run "start out" callgrind.start "own" callgrind.stop() busy.add(1000) run "stop"
    callgrind.start "after" put("after", (callgrind.stop()))]]
  t.contains(seen.refused, "other code is recording")
  t.equal(profiles.read(seen.home .. "/out"):own "busy.add", 2006)
  t.equal({ io.open(seen.home .. "/own") or false, seen.after }, { false, "after" })
end)

test("completion offers commands, options, files and events", function(session)
  local seen = session [[
    run "start file=false events=Allocated" run "stop"
    for _, line in ipairs { "st", "start sa", "start mode=", "start ./conf", "annotate " } do
      put(line, vim.fn.getcompletion("Callgrind " .. line, "cmdline"))
    end]]
  t.equal(seen.st, { "start", "stop" })
  t.equal(seen["start sa"], { "sample" })
  t.equal(seen["start mode="], { "mode=trace", "mode=sample", "mode=memory" })
  t.equal(seen["start ./conf"], { "./config/" })
  t.equal(seen["annotate "], { "Instructions", "Allocated", "off" })
end)

test(":help works, even if 'runtimepath' is reset or the cache is not writable", function(session)
  local script = 'vim.cmd "help callgrind" vim.cmd "help :Callgrind-stop" '
    .. 'put("line", vim.fn.getline ".")'
  t.contains(session(script, SETUP .. "vim.cmd 'set runtimepath&'").line, "*:Callgrind-stop*")
  t.contains(session(script, nil, { ["cache/nvim/callgrind"] = "" }).line, "*:Callgrind-stop*")
end)

test("a plugin's leak is found by line and by holder", function(session)
  local seen = session([[
    local leaky = require "leaky"
    run "start memory rate=1000" leaky.run() run "stop"
    run "report" put("page", page()) put("quickfix", quickfix())
    run "report Allocated" put("garbage", quickfix())
    run "heap" put("heap", page())]], nil, {
    ["config/nvim/pack/p/start/leaky/lua/leaky.lua"] = [[
      local history = {}
      return { run = function()
        for i = 1, 100 do
          history[i] = vim.fn["repeat"]("k" .. i, 10000)
          local _ = vim.fn["repeat"]("g" .. i, 50000)
        end
      end }]],
  })
  t.equal({ seen.quickfix[1][1], seen.quickfix[1][2], seen.garbage[1][2] }, { "leaky.lua", 4, 5 })
  t.matches(seen.page, "Plugin\n[^\n]* leaky\n")
  t.matches(seen.heap, "Path\n[^\n]* package.loaded;leaky;run;history;%[%*%]\n")
  t.equal(profiles.read(seen.home .. "/cache/nvim/callgrind/heap.000001").desc.Mode, { "heap" })
end)
