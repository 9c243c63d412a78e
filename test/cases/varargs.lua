-- A vararg function's frame moves after the call event on LuaJIT.
-- edge: body -> spread 6
-- edge: spread -> leaf 12
-- edge: spread -> forward 6
-- edge: forward -> gather 6
-- edge: gather -> leaf 6
-- edge: body -> after 3
function leaf() end
function gather(first, ...)
  leaf(first)
  return ...
end
function forward(...) return gather(0, ...) end
function spread(...)
  leaf(...)
  local results = { forward(...) }
  leaf(results)
end
function after() end
function body()
  for _ = 1, 3 do
    spread()
    spread(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    after()
  end
end
return body
