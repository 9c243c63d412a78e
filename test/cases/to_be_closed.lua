-- __close runs at a block's end, after an error has unwound its frame, and in coroutine.close.
-- vms: 5.4
-- edge: leaves -> on_close 2
-- edge: pcall -> on_close 2
-- edge: coroutine.close -> on_close 2
-- edge: on_close -> leaf 6
-- edge: body -> after 2
function leaf() end
function on_close() leaf() end
local resource = setmetatable({}, { __close = on_close })
function leaves(action)
  local _ <close> = resource
  action()
end
function after() end
function body()
  for _ = 1, 2 do
    leaves(leaf)
    pcall(leaves, error)
    local co = coroutine.create(leaves)
    coroutine.resume(co, coroutine.yield)
    coroutine.close(co)
    after()
  end
end
return body
