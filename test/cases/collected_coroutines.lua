-- Coroutines are collected while suspended or dead, and new ones take their addresses.
-- edge: coroutine.resume -> abandoned 20
-- edge: coroutine.resume -> fails 20
-- edge: coroutine.resume -> finishes 20
-- edge: abandoned -> waits 20
-- edge: finishes -> leaf 20
function leaf() end
function waits() coroutine.yield() end
function abandoned() waits() end
function fails() error("dead") end
function finishes() leaf() end
function body()
  for _ = 1, 20 do
    for _, main in ipairs { abandoned, fails, finishes } do
      coroutine.resume(coroutine.create(main))
      collectgarbage()
    end
  end
end
return body
