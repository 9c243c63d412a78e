-- Whatever a program does with the profiler, its hooks and the JIT, it sees what it would see with
-- no profiler, and no work goes missing. LCG_SEEDS=FIRST-LAST, or one seed, chooses the programs.
local host = require "support.host"
local profile = require "lib.profile"
local t = require "lib.harness"

local seeds = os.getenv "LCG_SEEDS" or "1-100"
local first, last = seeds:match "^(%d+)%-(%d+)$"
first = assert(tonumber(first or seeds:match "^%d+$"), "LCG_SEEDS is not FIRST-LAST")
last = tonumber(last) or first

local function play(seed, profiled)
  local output = host.in_new_state(("return 'ended\\n' .. loadfile(%q)(%d, %s)")
    :format(t.source_dir .. "/test/lib/meddle.lua", seed, tostring(profiled)))
  t.matches(output, "^ended", "seed " .. seed)
  return t.lines(output)
end

t.test("a program's random calls of the API and of the hooks change nothing it sees", function()
  local files = 0
  for seed = first, last do
    local plain, profiled = play(seed, false), play(seed, true)
    for at = 1, math.max(#plain, #profiled) do
      t.equal(profiled[at], plain[at],
        ("seed %d, line %d, after %q"):format(seed, at, tostring(plain[at - 1])))
    end
    for _, file in ipairs(t.lines(t.run("ls").stdout)) do
      local recorded = profile.parse(t.read(file))
      if recorded.events[1] == "Instructions" then
        recorded:check()
        t.equal(recorded.desc.Warning, nil, "seed " .. seed)
      end
      t.equal(table.concat(recorded.desc.Warning or {}):match "missing", nil, "seed " .. seed)
      files = files + 1
      os.remove(file)
    end
  end
  assert(files >= last - first, "hardly anything was recorded")
end)
