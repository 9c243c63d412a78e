-- The iterator of a generic `for` is called by the function that has the loop.
-- edge: body -> ipairs.iterator 4
-- edge: body -> countdown 5
-- edge: body -> coroutine.wrap.resume 3
-- edge: coroutine.wrap.resume -> generate 1
-- edge: body -> leaf 12
function leaf() end
function countdown(_, n) if n > 0 then return n - 1 end end
function generate()
  coroutine.yield(1)
  coroutine.yield(2)
end
function body()
  for _ in ipairs { 1, 2, 3 } do leaf() end
  for _ in pairs { 1, 2, 3 } do leaf() end
  for _ in countdown, nil, 4 do leaf() end
  for _ in coroutine.wrap(generate) do leaf() end
end
return body
