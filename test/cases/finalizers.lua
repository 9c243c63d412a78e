-- A count hook does not see finalizers, and they do not disturb the frames around them.
-- edge: body -> collectgarbage 5
-- edge: finalize -> leaf 0
-- edge: body -> leaf 5
function leaf() end
function finalize() for _ = 1, 10 do leaf() end end
function litter()
  if newproxy then
    getmetatable(newproxy(true)).__gc = finalize
  else
    setmetatable({}, { __gc = finalize })
  end
end
function body()
  for _ = 1, 5 do
    litter()
    collectgarbage()
    leaf()
  end
end
return body
