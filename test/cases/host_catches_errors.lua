-- A C host catches an error and makes its next call, with no Lua instruction in between.
-- edge: body -> support.pcall_each 3
-- edge: support.pcall_each -> fails_deep 6
-- edge: support.pcall_each -> fails_in_vm 6
-- edge: support.pcall_each -> succeeds 3
-- edge: support.pcall_each -> os.time 3
-- edge: fails_deep -> fails_in_vm 6
-- edge: body -> after 3
local support = require "support"
function fails_in_vm(...) return {} + select("#", ...) end
function fails_deep()
  fails_in_vm(1, 2)
end
function succeeds() end
function after() end
function body()
  for _ = 1, 3 do
    support.pcall_each(fails_deep, fails_deep, succeeds, fails_in_vm, os.time, fails_in_vm)
    after()
  end
end
return body
