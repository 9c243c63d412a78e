-- Some of LuaJIT's built-ins are bytecode, whose instructions count.
-- edge: body -> table.remove 4
-- edge: body -> string.len 4
-- edge: turns -> math.deg 4
function turns(x) return math.deg(x) end
function body()
  local queue = { "a", "bb", "ccc", "dddd", "eeeee" }
  for _ = 1, 4 do
    turns(string.len(table.remove(queue, 1)))
  end
end
return body
