-- LuaJIT gives a thread the status LUA_ERRERR while its message handler runs.
-- edge: body -> xpcall 1
-- edge: xpcall -> fail 1
-- edge: handler -> coroutine.resume 1
-- edge: coroutine.resume -> task 1
function task() end
function handler() coroutine.resume(coroutine.create(task)) end
function fail() error("raised") end
function body() xpcall(fail, handler) end
return body
