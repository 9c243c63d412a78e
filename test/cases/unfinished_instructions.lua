-- An instruction may go on after its metamethod: it jumps, calls another, or raises an error.
-- edge: chain -> text 8
local function text() return "text" end
local function nothing() end
local joins = setmetatable({}, { __concat = text })
local spoils = setmetatable({}, { __concat = nothing })
local passes = setmetatable({}, { __concat = function() return pcall(nothing) end })
local order = { __lt = rawequal, __le = rawequal }
local low, high = setmetatable({}, order), setmetatable({}, order)

local function chain(last)
  local joined = "a" .. "b" .. last .. "c"
  local copy, other = joined, last
  return copy, other
end

local function compare(a, b)
  local n = 0
  if a < b then
    n = n + 1
    n = n * 2
  end
  return n + 1
end

return function()
  for round = 1, 8 do
    local _ = passes .. passes .. passes
    pcall(chain, round % 2 == 0 and spoils or joins)
    xpcall(function() chain(round % 2 == 0 and spoils or joins) end, nothing)
    xpcall(function() compare(low, round % 3 == 0 and low or high) end, nothing)
  end
end
