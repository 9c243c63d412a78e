-- What may go into a page, and what --no-source leaves out.
local t = require "lib.harness"
local profile = require "lib.profile"
local reports = require "programs.lib.reports"

local here = t.run { "pwd", "-P" }.stdout:match "[^\n]*"
local HOME, PROJECT = here .. "/jo-bloggs", here .. "/jo-bloggs/project"
local EMPTY = t.folder(here .. "/no-programs")

t.folder(PROJECT .. "/.git")
t.folder(HOME .. "/project-private")

-- Returns what was printed on stderr, and the text of the file `out` or of view's page.
local function command(words, cwd, home)
  os.remove(here .. "/out")
  local result = t.run({ "env", "LD_PRELOAD=" .. t.preload, "HOME=" .. (home or HOME),
    "PATH=" .. EMPTY, "TMPDIR=" .. here, reports.program, table.unpack(words) },
    { cwd = cwd or PROJECT })
  t.equal(result.status, 0, result.stderr)
  return result.stderr, t.read(result.stderr:match "browser: ([^\n]*)" or words.out or "out")
end

local PAGE = here .. "/page.html"

-- Each way to make a page of a profile, with more flags.
local function makers(path, ...)
  return {
    { "convert", "-o", PAGE, path, out = PAGE, ... },
    { "merge", "-o", PAGE, path, path, out = PAGE, ... },
    { "view", "--html", path, ... },
    { "diff", "-o", PAGE, path, path, out = PAGE, ... },
  }
end

local function naming(paths, root)
  local lines = { "desc: Root: " .. (root or "/nowhere"), "events: A" }
  for _, path in ipairs(paths) do lines[#lines + 1] = "fl=" .. path .. "\nfn=f\n1 1" end
  return t.write(here .. "/theirs", table.concat(lines, "\n") .. "\n")
end

-- Valid Lua, though not source.
local SECRET = "user=me\ntoken=made-up-secret\n"
for _, path in ipairs { "../keys", "../project-private/keys", ".env", ".git/config" } do
  t.write(PROJECT .. "/" .. path, SECRET)
end
t.write(HOME .. "/tool", "#!/home/lua/bin/bash\n" .. SECRET)
t.write(PROJECT .. "/view.tmpl", "<p>a template</p>")
t.run("ln -s ../keys link.lua; ln -s .. up; ln -s project ../alias", { cwd = PROJECT })

t.test("a profile cannot bring other files into a page", function()
  for _, case in ipairs {
    { "../keys" }, { HOME .. "/keys" }, { PROJECT .. "/../keys" }, { "../project-private/keys" },
    { "link.lua" }, { "up/keys" }, { ".env" }, { ".git/config" }, { "../tool" },
    { "keys", HOME }, { "keys", ".." }, { "keys", HOME .. "/project-private" },
  } do
    for _, flag in ipairs { false, "--root=." } do
      for _, words in ipairs(makers(naming({ case[1] }, case[2]), flag or nil)) do
        if not (flag and words[1] == "diff") then
          local stderr, page = command(words)
          t.equal(page:find "made%-up%-secret", nil, words[1] .. " " .. case[1])
          t.matches(stderr, "holds 0 source files\n[^\n]*left out 1 file:", case[1])
        end
      end
    end
  end
end)

t.test("Lua source goes in from anywhere, and other files from the root", function()
  local files = {
    ["../lib.lua"] = "return 'by its ending'",
    ["../script"] = "#!/usr/bin/env lua5.4\nprint 'by its first line'",
    ["../plugin"] = "local how = 'by its content'",
    [".hidden.lua"] = "return 'though hidden'",
    ["view.tmpl"] = "a template",
  }
  local paths = { "missing.lua", "[C]" }
  for path, text in pairs(files) do
    paths[#paths + 1] = path
    t.write(PROJECT .. "/" .. path, text)
  end
  for _, words in ipairs(makers(naming(paths))) do
    local stderr, page = command(words)
    for _, text in pairs(files) do t.contains(page, text:match "[^\n]*$", words[1]) end
    t.contains(stderr, "lua-callgrind: the page holds 5 source files\n")
    t.equal(stderr:find "left out", nil)
  end
end)

t.test("--root is the root, through a link too, and the working folder then is not", function()
  local function holds(path, root, cwd)
    local _, page = command(makers(naming { path }, "--root=" .. root)[1], cwd)
    return page:find "a template" ~= nil
  end
  t.equal(holds("view.tmpl", HOME .. "/alias", EMPTY), true)
  t.equal(holds("project/view.tmpl", HOME, EMPTY), true)
  t.equal(holds("view.tmpl", EMPTY, PROJECT), false)
end)

t.test("the home folder, and those above it, are no root unless they are named", function()
  for _, cwd in ipairs { HOME, here, "/" } do
    local _, page = command(makers(naming { HOME .. "/keys" })[1], cwd)
    t.equal(page:find "made%-up%-secret", nil, cwd)
  end
end)

local RUN = { "run", "--lua=" .. t.vm }

local function run(...)
  local words = { RUN[1], RUN[2], ... }
  words.out = words[4]
  return command(words)
end

t.test("run gives its page the project's files alone, and says how many unless quiet", function()
  t.write(PROJECT .. "/names.lua", [[
    for _, name in ipairs { "@../keys", "=../project-private/keys" } do
      pcall(load(io.open(name:sub(2)):read "a", name))
    end
    for _, name in ipairs { "@view.tmpl", "@../tool" } do load("return 1", name)() end]])
  local stderr, page = run("-o", PAGE, "names.lua")
  t.contains(page, "a template")
  t.equal(page:find "made%-up%-secret", nil)
  t.matches(stderr, "^[^\n]*holds 2 source files\n[^\n]*left out 1 file that changed[^\n]*\n"
    .. "[^\n]*left out 2 files:")
  t.equal(run("-o", PAGE, "-q", "names.lua"), "")
  for _, words in ipairs(makers(naming { "../keys" }, "-q")) do
    if words[1] ~= "view" then t.equal(command(words), "") end
  end
end)

-- Without source

local SCRIPT = t.write(PROJECT .. "/chunks.lua", [==[
  local callgrind = ... and require "callgrind"
  if callgrind then callgrind.start { file = ... .. "/started", stacks = true, source = false } end
  load [[local t = {} t["k"] = "one-secret" pcall(type, 1)]]()
  load [[local _ = 1; local _ = "two-secret"]]()
  dofile(arg[0]:match "^.*/" .. "other.lua")
  if callgrind then
    local _, profile = assert(callgrind.stop())
    assert(profile:write(... .. "/written.html", { source = false }))
    io.write(profile:format("html", { source = false }))
  end
]==])
t.write(PROJECT .. "/other.lua", "local _ = 'file-secret'")

local function is_private(text, what)
  t.equal({ text:match "%w+%-secret", (text:match "[^\n]?[^\n]?jo%-bloggs") }, {}, what)
  for _, part in ipairs { "[string #1]", "[string #2]", "~/project/other.lua" } do
    t.contains(text, part, what)
  end
end

local RECORDED = here .. "/recorded"

t.test("--no-source leaves out string chunks and the home folder, in every command", function()
  local _, text = run("-o", RECORDED, "--stacks", SCRIPT)
  t.matches(text, "jo%-bloggs.*one%-secret")
  local folded = here .. "/stacks.folded"
  t.contains(select(2, command { "convert", "-o", folded, RECORDED, out = folded }), "two-secret")
  for _, path in ipairs { RECORDED, folded } do
    for _, words in ipairs(makers(path, "--no-source")) do
      is_private(select(2, command(words)), words[1])
    end
  end
  is_private(select(2, run("-o", PAGE, "--no-source", SCRIPT)), "run")
  is_private(select(2, command { "diff", "--no-source", "-o", here .. "/out", RECORDED, RECORDED }))
end)

t.test("--no-source holds for every format, and changes no cost", function()
  for _, format in ipairs { "folded", "speedscope", "pprof", "callgrind" } do
    local words = { "convert", "--no-source", "--to=" .. format, "-o", here .. "/out", RECORDED }
    is_private(select(2, command(words)), format)
  end
  local before, after = profile.read(RECORDED), profile.read "out"
  t.equal({ after.totals, after.desc.Root }, { before.totals, { "~/project" } })
  t.equal({ after:names "[string #1]", after:names "[string #2]" }, { { "(main)" }, { "(main)" } })
end)

t.test("a home folder that is reached through a link is left out too", function()
  t.run { "ln", "-s", HOME, "linked-home" }
  is_private(select(2, command(makers(RECORDED, "--no-source")[1], nil, here .. "/linked-home/")))
end)

t.test("a diff page leaves them out of the old profile and the warnings too", function()
  local old = t.write(here .. "/old", ('desc: Warning: see %s/log\n%s'):format(HOME,
    'events: Instructions\nfl=[string "old-secret"]\nfn=f\n1 1\n'))
  local _, page = command { "diff", "--no-source", "-o", PAGE, old, RECORDED, out = PAGE }
  is_private(page)
  t.contains(page, "in the old profile: see ~/log")
end)

t.test("source = false does the same", function()
  local result = t.run({ "env", "LD_PRELOAD=" .. t.preload, "HOME=" .. HOME, t.vm, SCRIPT, here },
    { cwd = PROJECT })
  t.equal(result.status, 0, result.stderr)
  is_private(result.stdout, "format")
  is_private(t.read "started", "start")
  is_private(t.read "written.html", "write")
end)
