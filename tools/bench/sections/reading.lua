local bench = require "bench"

local section = {
  title = "wall time of `report` on a large file in the style of Valgrind's",
  columns = { "ours, s", "other, s", "ratio" },
}

local scratch = os.getenv "BENCH_SCRATCH"

-- About 1 kB for each function.
local function write_profile(path, functions)
  local file = assert(io.open(path, "w"))
  math.randomseed(1)
  file:write "# callgrind format\npositions: instr line\nevents: Ir Dr Dw\n"
  for id = 1, functions do
    local source = math.floor((id - 1) / 20) + 1
    file:write("fl=(", source, ")", id % 20 == 1 and " src/file" .. source .. ".c" or "", "\n")
    file:write(("fn=(%d) function_%d\n0x%x %d 1\n"):format(id, id, id * 4096, id % 20 * 100))
    for step = 1, 60 do
      file:write("+", math.random(8), step % 3 == 0 and " +1 " or " * ", math.random(99999), " ",
        math.random(999), " ", math.random(99), "\n")
      if step % 20 == 0 and id % 20 ~= 1 then
        file:write("cfn=(", id - 1, ")\ncalls=", math.random(99), " 0 0\n* * 500 20 3\n")
      end
    end
  end
  file:close()
  return path
end

local function seconds(command, rounds)
  local best = math.huge
  for _ = 1, rounds do
    local pipe = io.popen("date +%s.%N && " .. command .. " >/dev/null && date +%s.%N")
    local began, ended = pipe:read("*n", "*n")
    pipe:close()
    best = math.min(best, assert(ended, "failed: " .. command) - began)
  end
  return best
end

function section.run()
  if bench.vm ~= "lua5.4" then return end
  local report = os.getenv "BENCH_BUILD" .. "/lua-callgrind report "
  local small = write_profile(scratch .. "/small", 5000)
  local large = write_profile(scratch .. "/large", 50000)
  local megabytes = math.floor(io.open(large):seek "end" / 1e6)
  local ours, tenth = seconds(report .. large, 3), seconds(report .. small, 5)
  local theirs = seconds("callgrind_annotate --auto=no " .. large, 1)
  bench.row(megabytes .. " MB / CA", "%.3f", { ours, theirs, ours / theirs }, 1 / 20)
  bench.row("/ a tenth", "%.3f", { ours, tenth, ours / tenth }, 15)
end

return section
