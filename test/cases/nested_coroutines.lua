-- Coroutines resume others, end in a tail call to yield, and die by errors.
-- edge: body -> coroutine.resume 12
-- edge: outer -> coroutine.wrap.resume 6
-- edge: coroutine.resume -> outer 3
-- edge: coroutine.resume -> last_yields 3
-- edge: coroutine.wrap.resume -> inner 3
-- edge: inner -> leaf 6
-- edge: outer -> leaf 3
-- edge: body -> after 12
function leaf() end
function inner()
  leaf()
  coroutine.yield()
  leaf()
  error("ends inner, and outer with it")
end
function outer()
  local step = coroutine.wrap(inner)
  step()
  coroutine.yield()
  leaf()
  step()
  leaf()
end
function last_yields() return coroutine.yield() end
function after() end
function body()
  for _ = 1, 3 do
    local a, b = coroutine.create(outer), coroutine.create(last_yields)
    for _, co in ipairs { a, b, a, b } do
      coroutine.resume(co)
      after()
    end
  end
end
return body
