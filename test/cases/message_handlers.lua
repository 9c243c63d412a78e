-- A message handler runs on top of the failed frames, also where the failure is in a tail call.
-- edge: xpcall -> raises 4
-- edge: xpcall -> indexes_nil 4
-- edge: xpcall -> tail_calls_nil 4
-- edge: error -> handler 4
-- edge: indexes_nil -> handler 4
-- edge: tail_calls_nil -> handler 4
-- edge: handler -> leaf 12
-- edge: body -> after 4
local nothing = ({}).nothing
function leaf() end
function handler(message)
  leaf()
  return message
end
function raises() error("raised") end
function indexes_nil() return nothing.field end
function tail_calls_nil() return nothing() end
function after() end
function body()
  for _ = 1, 4 do
    xpcall(raises, handler)
    xpcall(indexes_nil, handler)
    xpcall(tail_calls_nil, handler)
    after()
  end
end
return body
