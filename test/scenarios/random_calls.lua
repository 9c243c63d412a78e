-- A random mix of calls, errors and coroutines, in a program that counts its own edges.
local t = require "lib.harness"
local trace = require "lib.trace"

local prelude = [[
local state, edges = ...
local functions, coroutines, fuel = {}, {}, 0
local support = require "support"
local function random(n)
  state = state * 16807 % 2147483647
  return state % n + 1
end
local function note(caller, callee)
  local edge = (caller or "support.pcall_each") .. " " .. callee
  edges[edge] = (edges[edge] or 0) + 1
end
]]

-- Each function is told its caller's name by the first argument.
local template = [[
function NAME(caller PARAMETERS)
  note(caller, "NAME")
  while fuel > 0 do
    fuel = fuel - 1
    local action, target = random(14), functions[random(#functions)]
    if action <= 2 then return
    elseif action == 3 then target("NAME", 1, 2, 3)
    elseif action == 4 then return target("NAME", 1)
    elseif action == 5 then pcall(target, "pcall")
    elseif action == 6 then return pcall(target, "pcall")
    elseif action == 7 then error("raised")
    elseif action == 8 then fuel = fuel + {}
    elseif action == 9 then string.gsub("string.gsub", ".+", target)
    elseif action == 10 then local _ = "NAME" .. setmetatable({}, { __concat = target })
    elseif action == 11 then support.pcall_each(target, target)
    elseif action == 12 then coroutine.yield()
    else
      local slot = random(4)
      if not coroutines[slot] or coroutine.status(coroutines[slot]) == "dead" then
        coroutines[slot] = coroutine.create(target)
      end
      if coroutine.status(coroutines[slot]) == "suspended" then
        coroutine.resume(coroutines[slot], "coroutine.resume")
      end
    end
  end
end
functions[#functions + 1] = NAME
]]

local source = prelude
for i = 1, 6 do
  source = source .. template:gsub("%u%u%u%u+", {
    NAME = "f" .. i,
    PARAMETERS = i % 2 == 0 and ", ..." or "",
  })
end
source = source .. [[
return function()
  for _ = 1, 1000 do
    fuel = 40
    pcall(f1, "pcall")
  end
end
]]
t.write("random.lua", source)

for seed = 1, 4 do
  t.test("seed " .. seed, function()
    local expected = trace.oracle(trace.dofile("random.lua", seed, {}))
    local edges = {}
    local profile = trace.call(trace.dofile("random.lua", seed, edges))
    trace.same_lines(profile, expected)
    for callee = 1, 6 do
      for caller in ("f1 f2 f3 f4 f5 f6 pcall string.gsub support.pcall_each"):gmatch "%S+" do
        local edge = caller .. " f" .. callee
        t.equal(profile:calls(caller, "f" .. callee), edges[edge] or 0, edge)
      end
    end
  end)
end
