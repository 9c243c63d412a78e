-- A coroutine yields under pcall and in a metamethod, and fails once it is resumed.
-- vms: luajit 5.2 5.3 5.4
-- edge: pcall -> risky 3
-- edge: risky -> on_index 3
-- edge: worker -> recovered 3
-- edge: body -> after 4
function on_index() coroutine.yield() end
function risky(object) return object.field.missing end
function recovered() end
function worker()
  for _ = 1, 3 do
    pcall(risky, setmetatable({}, { __index = on_index }))
    recovered()
  end
end
function after() end
function body()
  local step = coroutine.wrap(worker)
  for _ = 1, 4 do
    step()
    after()
  end
end
return body
