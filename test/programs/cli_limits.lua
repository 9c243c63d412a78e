-- Files made to exhaust the command, and what the fuzzers in test/fuzz have found.
local t = require "lib.harness"
local reports = require "programs.lib.reports"

local SANITIZED = t.preload ~= ""
-- AddressSanitizer reserves terabytes of addresses, so it cannot start under `ulimit -v`.
local CAPS = SANITIZED and "ulimit -t 60" or "ulimit -t 10; ulimit -v 300000"
local COMMAND = "timeout 120 " .. t.quote(reports.program) .. " "

-- `feed` is a line of shell whose output goes to stdin.
local function capped(arguments, feed)
  return t.run((feed and feed .. " | " or "") .. COMMAND .. arguments, { setup = CAPS })
end

local function refused(result, cause)
  t.equal({ result.status, result.stdout }, { 2, "" }, result.stderr)
  t.contains(result.stderr, cause)
end

local function read(text)
  return capped("report " .. t.write("input", text))
end

local MOST = "18446744073709551615"
local PLAIN = "events: A\nfl=a.lua\nfn=f\n"
local OURS = "version: 1\n#lcg version 1\nevents: A\nfl=(1) a.lua\nfn=(1) f\n1 1\n"

t.test("the size of an id costs no memory", function()
  local result = read(("events: A\nfl=(M) a.lua\nfn=(M) far\n4294967294 7\n"):gsub("M", MOST))
  t.equal(result.status, 0, result.stderr)
  t.matches(result.stdout, "7 [^\n]*far")
end)

t.test("ids and lines that are too large are refused", function()
  refused(read "events: A\nfn=(18446744073709551616) f\n1 1\n", "has too large a number")
  refused(read(PLAIN .. "4294967295 1\n"), "the line number is too large")
  refused(read(OURS .. "#lcg function 4294967296 0 0 0 1\n"), "4294967296 is too large")
  refused(read(OURS .. "#lcg stack 4000000000 1 0 1\n"), "stack 4000000000 has not been defined")
  refused(read(OURS .. "#lcg sample 4000000000 1 0\n"), "stack 4000000000 has not been defined")
end)

t.test("an endless line is refused", function()
  local endless = "yes x | tr -d '\\n'"
  for _, start in ipairs { "", "events: A\\nfn=", "main 1\\n", "\\377\\376" } do
    local feed = ("{ printf '%s'; %s; }"):format(start, endless)
    refused(capped("report -", feed), "longer than 16 MB")
  end
  refused(capped "report /dev/zero", "not a text file")
end)

t.test("sums that overflow are refused", function()
  local cause = "more than 64 bits"
  local call = "cfn=g\ncalls=1 1\n1 " .. MOST .. "\n"
  refused(read(PLAIN .. "1 18446744073709551616\n"), "does not fit in 64 bits")
  refused(read(PLAIN .. "1 " .. MOST .. "\n2 1\n"), cause)
  refused(read(PLAIN .. call .. call), cause)
  refused(read("event: B = 2 A\n" .. PLAIN .. "1 " .. MOST .. "\n"), "does not fit in 64 bits")
  refused(read("a " .. MOST .. "\nb 1\n"), cause)
  refused(read(OURS .. "#lcg stacks\n#lcg stack 0 1 0 " .. MOST .. "\n#lcg stack 1 1 0 1\n"
    .. "totals: 1\n"), cause)
  t.write("most", PLAIN .. "1 " .. MOST .. "\n")
  refused(capped "merge -o - most most", cause)
end)

t.test("an endless gzip bomb is refused", function()
  t.need "gzip"
  for _, line in ipairs { "", "a 1" } do
    t.run(("yes '%s' | head -c 4000000 | gzip >member"):format(line))
    refused(capped("report -", "while cat member; do :; done"), "expands more than 400 times")
  end
end)

t.test("a node that is called from outside its context can be written and read again", function()
  t.write("stray", [[
version: 1
#lcg version 1
events: A
#lcg function 1 0 0 0 1
#lcg function 2 0 0 1 5
fl=(1) z.lua
fn=(1) z
fl=(2) a.lua
fn=(3) a
cfn=(2) pcall <z>
calls=1 0
1 5
fn=(2)
0 5
totals: 5
]])
  local once = reports.output("merge", "-o", "-", "stray")
  t.contains(once, "pcall <z>")
  t.equal(reports.output("merge", "-o", "-", t.write("once", once)), once)
end)

-- Work that grows with the square of this passes the cap on CPU time.
local SIZE = 25000

local function repeated(template)
  local parts = {}
  for i = 1, SIZE do parts[i] = template:gsub("[@^]", { ["@"] = i, ["^"] = i + 1 }) end
  return table.concat(parts)
end

local shapes = {
  { "a deep stack", repeated "f@;" .. "leaf 1\n", stacks = true },
  { "a deep recursion", repeated "f;g;" .. "leaf 1\n", stacks = true },
  { "a wide stack", repeated "main;f@ 1\n", stacks = true },
  { "a long cycle", PLAIN .. repeated "fn=f@\n1 1\ncfn=f^\ncalls=1 1\n1 1\n"
    .. "cfn=f1\ncalls=1 1\n1 1\n" },
  { "namesakes in many files", "events: A\n" .. repeated "fl=d@/a.lua\nfn=f\n1 1\n" },
  { "many lines and calls", PLAIN .. repeated "@ 1\ncfn=g@\ncalls=1 1\n@ 1\n" },
  { "many parts and notes", repeated "part: @\ndesc: n@: v\nevents: A\nfn=f\n@ 1\n" },
  { "a deep path", "events: A\nfl=" .. repeated "d@/" .. "a.lua\n" .. repeated "fn=f@\n@ 1\n",
    brief = true },
}

for _, shape in ipairs(shapes) do
  t.test(shape[1] .. ": no subcommand is quadratic", function()
    t.write("big", shape[2])
    local commands = {
      "report --by=folder big", "report --sort=inclusive big", "annotate big",
      "merge -o - big big", "diff -o change big big", "convert --to=html -o - big",
      not shape.brief and "report --format=json big" or nil,
    }
    for _, format in ipairs(shape.stacks and { "folded", "speedscope", "pprof" } or {}) do
      commands[#commands + 1] = "convert --to=" .. format .. " -o - big"
    end
    for _, command in ipairs(commands) do
      local result = capped(command .. " >/dev/null")
      t.equal(result.status, 0, command .. ": " .. result.stderr)
    end
  end)
end

t.test("a diff in which every folder has moved is not quadratic", function()
  t.write("old", "events: A\n" .. repeated "fl=/old@/f@.lua\nfn=f@\n1 1\n")
  t.write("new", "events: A\n" .. repeated "fl=/new@/f@.lua\nfn=f@\n1 1\n")
  local result = capped "diff old new"
  t.equal(result.status, 0, result.stderr)
end)
