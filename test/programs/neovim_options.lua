-- The options of :Callgrind start, which need no editor to be read.
local t = require "lib.harness"

local options = dofile(t.source_dir .. "/src/module/lua/neovim/options.lua")

t.test("a mode in any letter case gets that mode's name and defaults", function()
  local expected = { mode = "sample", interval = 5, stacks = true }
  options.set_defaults { interval = 5, events = { "Allocated" } }
  t.equal(options.parse { "mode=Sample" }, expected)
  options.set_defaults { mode = "SAMPLE", interval = 5 }
  t.equal(options.parse {}, expected)
end)
