-- For generated programs, the tracer's lines are those of a count hook of 1, and the cost under
-- each line and callee is that of the real stack, counted once.
-- LCG_SEEDS=FIRST-LAST, or one seed, chooses the programs.
local generate = require "lib.generate"
local generated = require "lib.generated"
local support = require "support"
local t = require "lib.harness"
local trace = require "lib.trace"

local MAX_FAILURES = 3

local seeds = os.getenv "LCG_SEEDS" or "1-200"
local first, last = seeds:match "^(%d+)%-(%d+)$"
first = assert(tonumber(first or seeds:match "^%d+$"), "LCG_SEEDS is not FIRST-LAST")
last = tonumber(last) or first

-- The compiler rewrites loops at random.
if t.luajit then jit.off() end

-- The oracle knows a Lua function by its line, and the others by these negative labels.
local names, labels = { [-1] = "coroutine.wrap.resume" }, {}
do
  local lowest = -1
  local function label(name, fn)
    if type(fn) ~= "function" or labels[fn] then return end
    lowest = lowest - 1
    names[lowest], labels[fn] = name, lowest
  end
  for name, fn in pairs(_G) do label(name, fn) end
  for _, library in ipairs { "coroutine", "math", "string", "support", "table" } do
    for name, fn in pairs(package.loaded[library]) do label(library .. "." .. name, fn) end
  end
  for name, fn in pairs(getmetatable "") do label("string." .. name, fn) end -- 5.4's coercions
  label("ipairs.iterator", (ipairs {}))
  label("next", (pairs {}))
end

-- The C functions that programs have called twice with no instruction between.
local repeaters = { [rawequal] = true, [string.upper] = true, [support.zero] = true }

-- Passes a new copy of the program to `observe`, since LuaJIT changes bytecode as it runs.
local function run(source, file, observe, ...)
  return generated.run(assert(trace.load(source, "=" .. file)), observe, ...)
end

local ANY = 999999 -- line or callee, as the oracle writes it

local function add(edges, caller, line, callee, calls, cost)
  local key = caller .. " -> " .. callee .. " at line " .. line
  local edge = edges[key]
  if edge then
    edge.calls, edge.cost = edge.calls + calls, edge.cost + cost
  else
    edges[key] = { calls = calls, cost = cost }
  end
end

local function walked_edges(walked)
  local edges = {}
  for _, edge in ipairs(walked) do
    add(edges, names[edge[1]] or edge[1], edge[2], names[edge[3]] or edge[3], edge[4], edge[5])
  end
  return edges
end

local function traced_edges(profile, file)
  local known_as, edges = {}, {}
  for _, fn in ipairs(profile.functions) do
    if fn.file == file then
      known_as[fn] = fn.into[1].target
    elseif fn.file == "[C]" or fn.file == "[builtin]" then
      known_as[fn] = fn.name:match "^%S+"
    end
  end
  -- What is below the program's main chunk.
  local queue, seen = {}, {}
  for fn, name in pairs(known_as) do
    if name == 0 then queue[1] = fn end
  end
  for _, fn in ipairs(queue) do
    for _, edge in ipairs(fn.out) do
      local callee = edge.callee
      local from, to = known_as[fn] or fn.name, known_as[callee] or callee.name
      add(edges, from, edge.line, to, edge.calls, edge.cost.Instructions)
      add(edges, from, edge.line, ANY, 0, edge.cost.Instructions)
      add(edges, from, ANY, to, 0, edge.cost.Instructions)
      if not seen[callee] then seen[callee], queue[#queue + 1] = true, callee end
    end
  end
  for _, each in ipairs(profile.corrections) do
    add(edges, known_as[each.caller], each.line or ANY, known_as[each.callee] or ANY, 0,
      each.sign * each.cost.Instructions)
  end
  return edges
end

local function same_edges(traced, walked)
  local function show(edge)
    return edge and ("%d calls costing %d"):format(edge.calls, edge.cost) or "none"
  end
  local differences = {}
  local function compare(key)
    local a, b = walked[key], traced[key]
    -- The test itself runs inside these two, so their one line is open all along.
    if key:find("^x?pcall %-> " .. ANY) then return end
    if a and b and a.calls == b.calls and a.cost == b.cost then return end
    differences[#differences + 1] = ("%s: expected %s, got %s"):format(key, show(a), show(b))
  end
  for key in pairs(walked) do compare(key) end
  for key in pairs(traced) do
    if not walked[key] then compare(key) end
  end
  table.sort(differences)
  if #differences > 0 then error(table.concat(differences, "\n"), 0) end
end

-- Traces a call beside a count hook of the program's, which clears itself after some events.
local function trace_beside_hook(fn, count, events)
  debug.sethook(function()
    if debug.getinfo(2, "S").source:find "^=seed" then events = events - 1 end
    if events == 0 then debug.sethook() end
  end, "", count)
  local profile = trace.call(fn)
  debug.sethook()
  return profile
end

local EXTRA_EVENTS = { { "Allocated", "NativeTime" }, { "Allocated" }, { "NativeTime" } }

local function check(source, file, seed)
  local lines = run(source, file, trace.oracle)
  local walked = run(source, file, support.walk, labels, repeaters)
  for _, profile in ipairs {
    run(source, file, trace.call),
    run(source, file, trace.call, { events = EXTRA_EVENTS[seed % 3 + 1], stacks = seed % 2 == 0 }),
    run(source, file, trace_beside_hook, 40 + seed % 37, seed % 5 == 0 and -1 or seed % 11 + 1),
  } do
    trace.same_lines(profile, lines)
    t.equal(profile.desc.Warning, nil)
    same_edges(traced_edges(profile, file), walked_edges(walked))
  end
end

local function numbered(source)
  local number = 0
  return (source:gsub("[^\n]*\n", function(line)
    number = number + 1
    return ("%4d  %s"):format(number, line)
  end))
end

t.test("seeds " .. seeds, function()
  local failures = {}
  for seed = first, last do
    local source = generate(seed)
    local ok, problem = pcall(check, source, "seed" .. seed, seed)
    if not ok then
      pcall(require("callgrind").stop)
      failures[#failures + 1] = ("seed %d: %s\n%s"):format(seed, problem, numbered(source))
      if #failures == MAX_FAILURES then break end
    end
  end
  if #failures > 0 then error(table.concat(failures, "\n"), 0) end
end)

if t.luajit then
  t.test("seeds " .. seeds .. ", in turns with the compiler", function()
    for seed = first, last do
      local source = ("return require('lib.generated').check_turns(%d)"):format(seed)
      t.equal(require("support.host").in_new_state(source), "agreed", "seed " .. seed)
    end
  end)
end
