-- A C scheduler goes from one coroutine to the next, with no event in between.
-- edge: body -> support.resume_each 4
-- edge: support.resume_each -> left 1
-- edge: support.resume_each -> right 1
-- edge: support.resume_each -> dies 1
-- edge: left -> step 4
-- edge: right -> step 3
-- edge: dies -> step 1
-- edge: body -> after 4
local support = require "support"
function step() coroutine.yield() end
function left() for _ = 1, 9 do step() end end
function right() for _ = 1, 3 do step() end end
function dies()
  step()
  error("dead")
end
function after() end
function body()
  local a, b, c = coroutine.create(left), coroutine.create(right), coroutine.create(dies)
  for round = 1, 4 do
    if round <= 2 then support.resume_each(a, c, b) else support.resume_each(b, a) end
    after()
  end
end
return body
