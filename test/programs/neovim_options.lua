-- The options of :Callgrind start, which need no editor to be read.
local t = require "lib.harness"

-- In the editor these come from the module's table, which programs/neovim exercises.
local RULES = {
  mode = { kind = "text", choices = { "trace", "sample" } },
  interval = { kind = "number", mode = "sample" },
  events = { kind = "list", mode = "trace" },
}
local options = loadfile(t.source_dir .. "/src/module/lua/neovim/options.lua") {
  options = function() return RULES end,
}

t.test("a mode in any letter case gets that mode's name and defaults", function()
  local expected = { mode = "sample", interval = 5, stacks = true }
  options.set_defaults { interval = 5, events = { "Allocated" } }
  t.equal(options.parse { "mode=Sample" }, expected)
  options.set_defaults { mode = "SAMPLE", interval = 5 }
  t.equal(options.parse {}, expected)
end)
