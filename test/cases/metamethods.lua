-- A metamethod is called by the function whose instruction needs it.
-- edge: body -> on_index 5
-- edge: body -> on_newindex 5
-- edge: body -> on_add 10
-- edge: body -> on_less 5
-- edge: body -> on_concat 5
-- edge: body -> on_call 5
-- edge: on_index -> leaf 5
-- edge: on_call -> leaf 5
-- edge: tostring -> on_tostring 5
-- edge: body -> after 5
function leaf() return 1 end
function on_index() return leaf() end
function on_newindex() end
function on_add(a) return a end
function on_less() return true end
function on_concat() return "" end
function on_call(_, ...) return leaf(...) + 1 end
function on_tostring() return "object" end
function after() end
local object = setmetatable({}, {
  __index = on_index, __newindex = on_newindex, __add = on_add, __lt = on_less,
  __concat = on_concat, __call = on_call, __tostring = on_tostring,
})
function body()
  for _ = 1, 5 do
    object.field = object.other
    if object + 1 + 2 < object then
      object("a" .. object, tostring(object))
    end
    after()
  end
end
return body
