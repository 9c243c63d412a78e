-- Runs one part of a section on this VM: main.lua SECTION heading|run|FUNCTION [ARGUMENT...]
--
-- A section is a file in sections/ that returns a table with a `title`, the names of its `columns`,
-- and a function `run` that prints rows with bench.row. bench.fresh reaches its other functions.
package.path = "tools/bench/?.lua"
package.cpath = ("%s/mod/%s/.libs/?.so"):format(os.getenv "BENCH_BUILD", _VERSION:match "[%d.]+")

local bench = require "bench"
local section, part = require("sections." .. arg[1]), arg[2]
if part == "heading" then
  bench.heading(arg[1] .. ": " .. section.title, section.columns)
elseif part == "run" then
  section.run()
else
  print(section[part](select(3, ...)))
end
