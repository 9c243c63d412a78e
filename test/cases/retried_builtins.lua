-- LuaJIT sends two call events when a built-in retries, and C calling C sends two true ones.
-- edge: body -> math.floor 6
-- edge: body -> string.sub 3
-- edge: body -> setmetatable 6
-- edge: string.gsub -> string.upper 9
-- edge: string.upper -> string.upper 0
-- edge: math.floor -> math.floor 0
function body()
  for _ = 1, 3 do
    math.floor("1")
    math.floor(1.5)
    string.sub(12, 1)
    setmetatable(setmetatable({}, {}), {})
    string.gsub("abc", ".", string.upper)
  end
end
return body
