-- Every line costs what the oracle counts, and every edge that a case states is there.
local t = require "lib.harness"
local trace = require "lib.trace"

local function each_file(folder, visit)
  folder = t.source_dir .. "/test/" .. folder
  for _, name in ipairs(t.list(folder)) do visit(name, folder .. "/" .. name) end
end

-- A case returns its body, then the coroutines that it has already made. Its comments may limit
-- it to some VMs ("-- vms: luajit 5.4"), and state calls ("-- edge: caller -> callee 3").
each_file("cases", function(name, path)
  local source = t.read(path)
  local vms = source:match "\n%-%- vms:([^\n]*)"
  if vms and not vms:find(t.luajit and "luajit" or t.version, 1, true) then return end
  t.test("case " .. name, function()
    local expected = trace.oracle(trace.dofile(path))
    local profile = trace.call((trace.dofile(path)))
    trace.same_lines(profile, expected)
    t.contains(source, "\n-- edge: ")
    for edge in source:gmatch "\n%-%- edge: ([^\n]*)" do
      local caller, callee, calls = edge:match "^(%S+) %-> (%S+) (%d+)$"
      t.equal(profile:calls(caller, callee), tonumber(calls), edge)
    end
  end)
end)

each_file("workloads", function(name, path)
  t.test("workload " .. name, function()
    local workload, result = assert(loadfile(path)), nil
    local function run() result = workload() end
    local expected = trace.oracle(run)
    local expected_result = result
    trace.same_lines(trace.call(run), expected)
    t.equal(result, expected_result, "the workload's result")
  end)
end)

-- Debian installs inspect for Lua 5.3 at most, and a VM from elsewhere looks in no folder of its.
package.path = package.path .. ";/usr/share/lua/5.3/?.lua;/usr/share/lua/5.3/?/init.lua"
package.cpath = ("%s;/usr/lib/%s-linux-gnu/lua/%s/?.so")
  :format(package.cpath, t.run("uname -m").stdout:match "%S*", t.version)

local function test_library(module, entry, use)
  t.test("library " .. module, function()
    local found, library = pcall(require, module)
    if not found then t.lacks("the Lua module " .. module) end
    local function run() use(library) end
    -- Both runs must take the same path: caches full, loops as the JIT leaves them, and strings
    -- kept alive, so that tables keep their order.
    if t.luajit then jit.off() end
    collectgarbage "stop"
    run()
    local expected = trace.oracle(run)
    local profile = trace.call(run)
    collectgarbage "restart"
    trace.same_lines(profile, expected)
    assert(#profile:all(entry) > 0, entry .. " is not in " .. table.concat(profile:names(), ", "))
  end)
end

local document = { "one", 2, { 3, { name = "deep\n", [true] = 0.5 } }, size = { w = 4, h = 5 } }

test_library("pl.pretty", "pl.pretty.write", function(pretty) pretty.write(document) end)

test_library("pl.lexer", "pl.lexer.lua", function(lexer)
  for _ in lexer.lua "local x = { 1, 'two', [[three]] } -- four\nreturn x[1] >= 0x5" do end
end)

-- Lua 5.5 does not compile this part of Debian's Penlight, and has no build of LPeg.
if t.version < "5.5" then
  test_library("pl.List", "pl.List:map", function(List)
    List.range(1, 50):map(function(n) return n * 7 % 11 end):filter(math.floor):sort():join ","
  end)

  test_library("re", "re.compile", function(re)
    local sum = re.compile([[
      sum  <- (term ('+' term)*) -> add
      term <- [0-9]+ -> number / '(' sum ')'
    ]], { number = tonumber, add = function(a, b) return a + (b or 0) end })
    t.equal(sum:match "(1+2)+(3+(4+5))", 15)
    t.raises(re.compile, "'unclosed")
  end)
end

test_library("inspect", "inspect.inspect", function(inspect) inspect(document) end)
