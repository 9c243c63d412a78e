-- A callback's error reaches no handler, though a call from C with one has just used the C stack.
-- edge: string.gsub -> fails 20
local support = require "support"
function fails()
  local x = {} + 1
  x = x + 1
  return x + 1
end
function calls_back() string.gsub("a", ".", fails) end
function body()
  for _ = 1, 20 do
    support.pcall_each(calls_back)
    xpcall(error, function() end)
  end
end
return body
