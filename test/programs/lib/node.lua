-- Runs the JavaScript in test/page.
local t = require "lib.harness"

local node = {}

-- Returns what t.run does.
function node.run(script, ...)
  t.need "node"
  if t.run { "test", "-d", t.source_dir .. "/node_modules" }.status ~= 0 then
    t.lacks "the npm packages: run tools/quickstart install check"
  end
  return t.run { "node", t.source_dir .. "/test/page/" .. script, ... }
end

return node
