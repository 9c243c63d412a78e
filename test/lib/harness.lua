-- What every Lua test uses: test cases, assertions, files and child processes.
-- test/run gives each test file an empty working directory and sets the variables read here.
local t = {}

local function setting(name)
  return os.getenv(name) or error(name .. " is not set: start the tests with test/run", 0)
end

t.source_dir = setting "LCG_SOURCE_DIR"
t.build_dir = setting "LCG_BUILD_DIR"
t.vm = setting "LCG_TEST_VM"
t.vms = {}
for vm in setting("LCG_TEST_VMS"):gmatch "%S+" do t.vms[#t.vms + 1] = vm end
-- LD_PRELOAD for a process that loads the module; empty unless it was built with sanitizers.
t.preload = setting "LCG_TEST_PRELOAD"
t.version = _VERSION:sub(5)
t.luajit = jit ~= nil
t.emulated = os.getenv "LCG_TEST_EMULATED" ~= nil
t.windows = package.config:sub(1, 1) == "\\"

io.stdout:setvbuf "line"

-- Test cases

local Skip = {}
-- A failure of `t.by_chance`, the only kind that is retried.
local Miss = { __tostring = function(miss) return miss.message end }
local in_case, missed_in_child = false, nil

local function explain(problem)
  local kind = getmetatable(problem)
  return (kind == Skip or kind == Miss) and problem or debug.traceback(tostring(problem), 2)
end

-- A recording that a failed case left open does not reach the next.
local function try(body)
  in_case, missed_in_child = true, nil
  local ok, problem = xpcall(body, explain)
  local callgrind = package.loaded.callgrind
  if callgrind and callgrind.running() then pcall(callgrind.stop) end
  debug.sethook()
  local miss = missed_in_child
  in_case, missed_in_child = false, nil
  if miss and (ok or getmetatable(problem) == Skip) then return false, miss end
  return ok, problem
end

-- A child leaves a miss in its parent's file and runs on, so that the parent still sees whatever
-- else goes wrong in it, up to its exit.
local function defer_miss(message)
  if in_case then
    missed_in_child = missed_in_child or setmetatable({ message = message }, Miss)
  else
    local file = assert(io.open(os.getenv "LCG_TEST_MISSES" or error(message, 0), "ab"))
    assert(file:write(message, "\n"))
    assert(file:close())
  end
end

-- Runs one test case now.
function t.test(name, body)
  local ok, problem = try(body)
  if ok then
    print("ok - " .. name)
  elseif getmetatable(problem) == Skip then
    print("skip - " .. name .. ": " .. problem.reason)
  else
    print("not ok - " .. name .. "\n  " .. tostring(problem):gsub("\n", "\n  "))
  end
end

-- Asserts something about a random share of samples. `level` is that of `error`.
function t.by_chance(condition, message, level)
  if condition then return end
  local caller = debug.getinfo((level or 1) + 1, "Sl")
  if caller then message = ("%s:%d: %s"):format(caller.short_src, caller.currentline, message) end
  if not in_case then return defer_miss(message) end
  error(setmetatable({ message = message }, Miss))
end

-- A case that gets up to three tries while only `t.by_chance` fails, here or in a child. Any other
-- failure ends it at once.
function t.test_by_chance(name, body)
  t.test(name, function()
    local kept = {}
    for _, file in ipairs(t.list ".") do kept[file] = true end
    for attempt = 1, 3 do
      local ok, problem = try(body)
      if ok then return end
      if getmetatable(problem) ~= Miss or attempt == 3 then error(problem, 0) end
      print("retry - " .. name .. ": " .. problem.message:match "[^\n]*":sub(1, 300))
      for _, file in ipairs(t.list ".") do
        if not kept[file] then t.run { "rm", "-rf", "--", file } end
      end
    end
  end)
end

function t.skip(reason)
  error(setmetatable({ reason = reason }, Skip))
end

-- Skips the test for want of something that could be installed. In CI that is a failure.
function t.lacks(what)
  if os.getenv "CI" == "true" then error("needs " .. what, 0) end
  t.skip("needs " .. what)
end

function t.need(...)
  for _, program in ipairs { ... } do
    if t.run { "command", "-v", program }.status ~= 0 then t.lacks(program) end
  end
end

-- Assertions. The last argument, which is optional, says what was being checked.

local function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local fields = {}
  for key, field in pairs(value) do fields[#fields + 1] = show(key) .. " = " .. show(field) end
  table.sort(fields)
  return "{ " .. table.concat(fields, ", ") .. " }"
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not same(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

local function fail(what, expected, actual)
  error(("%sexpected %s, got %s"):format(what and what .. ": " or "", expected, show(actual)), 3)
end

-- Tables are compared by their contents.
function t.equal(actual, expected, what)
  if not same(actual, expected) then fail(what, show(expected), actual) end
end

function t.contains(text, part, what)
  if type(text) ~= "string" or not text:find(part, 1, true) then
    fail(what, "a string containing " .. show(part), text)
  end
end

function t.matches(text, pattern, what)
  if type(text) ~= "string" or not text:find(pattern) then
    fail(what, "a string matching " .. show(pattern), text)
  end
end

-- Returns the error that fn(...) must raise.
function t.raises(fn, ...)
  local ok, problem = pcall(fn, ...)
  if ok then error("expected an error", 2) end
  return problem
end

function t.lines(text)
  local list = {}
  for line in text:gmatch "[^\n]+" do list[#list + 1] = line end
  return list
end

-- Files

function t.read(path)
  local file = assert(io.open(path, "rb"))
  local text = assert(file:read "*a")
  file:close()
  return text
end

function t.write(path, text)
  local file = assert(io.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
  return path
end

local folders = 0

-- Makes the given folder, or else a new empty one, and returns its name.
function t.folder(path)
  folders = folders + 1
  path = path or "folder" .. folders
  t.equal(t.run { "mkdir", "-p", path }.status, 0, "mkdir")
  return path
end

-- The sorted names in a folder, hidden ones included.
function t.list(path)
  local names = t.lines(t.run { "ls", "-A", path }.stdout)
  table.sort(names)
  return names
end

-- Child processes

t.shell = os.execute

function t.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

-- Runs a list of words, or a line of shell. Options: `cwd`; `env`, a table of variables;
-- `setup`, a line of shell to run first.
-- Returns { status, stdout, stderr }; death by a signal gives 128 plus its number.
function t.run(command, options)
  options = options or {}
  if type(command) == "table" then
    local words = {}
    for i, word in ipairs(command) do words[i] = t.quote(word) end
    command = table.concat(words, " ")
  end
  local setup = ('export LCG_TEST_MISSES="$PWD/.misses"\ncd %s || exit\n%s\n')
    :format(t.quote(options.cwd or "."), options.setup or "")
  for name, value in pairs(options.env or {}) do
    setup = setup .. "export " .. name .. "=" .. t.quote(value) .. "\n"
  end
  t.shell(("unset LD_PRELOAD; (%s%s\n) >.stdout 2>.stderr; echo $? >.status")
    :format(setup, command))
  local result = {}
  for _, part in ipairs { "status", "stdout", "stderr" } do
    result[part] = t.read("." .. part)
    os.remove("." .. part)
  end
  result.status = tonumber(result.status)
  local has_misses, misses = pcall(t.read, ".misses")
  if has_misses then
    os.remove ".misses"
    defer_miss(misses)
  end
  return result
end

-- A variable of the build's Makefile, or "".
function t.make_variable(name)
  return t.read(t.build_dir .. "/Makefile"):match("\n" .. name .. " = *([^\n]*)") or ""
end

-- Runs a command that must end with status 0, and returns its stdout.
function t.succeed(command, options)
  local result = t.run(command, options)
  t.equal(result.status, 0, result.stderr)
  return result.stdout
end

-- The folder that holds callgrind.so for a version such as "5.1".
function t.module_dir(version)
  return t.build_dir .. "/mod/" .. (version or t.version) .. "/.libs"
end

-- Runs Lua source as script.lua in a child of this VM. Options are those of t.run, and `cwd`
-- defaults to a new folder. The result also has that `cwd`.
function t.script(source, options)
  options = options or {}
  local cwd = options.cwd or t.folder()
  t.write(cwd .. "/script.lua", source)
  local result = t.run({ "env", "LD_PRELOAD=" .. t.preload, t.vm, "script.lua" },
    { cwd = cwd, env = options.env, setup = options.setup })
  os.remove(cwd .. "/script.lua")
  result.cwd = cwd
  return result
end

if t.windows then require "windows.lib.wine"(t, arg and arg[0] or "") end

return t
