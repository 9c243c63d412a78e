-- Older coroutines are reached through wrap, through each other, and before their first resume.
-- The call of waits that was open at the start counts once, beside the four new ones.
-- edge: coroutine.wrap.resume -> outer 1
-- edge: outer -> waits 5
-- edge: coroutine.resume -> inner 1
-- edge: inner -> leaf 4
-- edge: coroutine.resume -> unstarted 1
-- edge: unstarted -> leaf 1
local wrapped
function leaf() end
function waits() coroutine.yield() end
function inner()
  while true do
    coroutine.yield()
    leaf()
  end
end
function unstarted() leaf() end
local nested, fresh = coroutine.create(inner), coroutine.create(unstarted)
function outer()
  wrapped = coroutine.running()
  while true do
    coroutine.resume(nested)
    waits()
  end
end
local step = coroutine.wrap(outer)
step()
function body()
  for _ = 1, 4 do step() end
  coroutine.resume(fresh)
end
return body, wrapped, nested, fresh
