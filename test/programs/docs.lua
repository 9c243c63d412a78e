-- The manual: its fenced blocks are run as they stand, and its links are followed.
-- Each block must belong to an `example`, or to `not_run` with a reason.
local t = require "lib.harness"
local love = require "programs.lib.love"
local markdown = require "programs.lib.markdown"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"

local FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
local SAMPLED = t.source_dir .. "/test/samples/version-1-samples.callgrind"
local here = t.run({ "pwd", "-P" }).stdout:match "[^\n]*"

-- Pages and their blocks

local paths, pages = { "README.md", "CONTRIBUTING.md", "CHANGELOG.md" }, {}
for _, folder in ipairs { "docs/", "docs/internals/" } do
  for _, name in ipairs(t.list(t.source_dir .. "/" .. folder)) do
    if name:find "%.md$" then table.insert(paths, folder .. name) end
  end
end
for _, path in ipairs(paths) do
  pages[path] = markdown.parse(t.read(t.source_dir .. "/" .. path))
end

-- The text of the one block of the page that contains `key`.
local function claim(path, key)
  local found = {}
  for _, block in ipairs(pages[path].blocks) do
    if block.text:find(key, 1, true) then table.insert(found, block) end
  end
  t.equal(#found, 1, ("blocks of %s with %q"):format(path, key))
  found[1].claimed = true
  return found[1].text
end

-- The body gets the text of a block for each key.
local function example(path, keys, body)
  t.test(path .. ": " .. keys[1]:match "[^\n]+", function()
    local texts = {}
    for i, key in ipairs(keys) do texts[i] = claim(path, key) end
    body(table.unpack(texts))
  end)
end

-- Checks an excerpt of whole lines, in which a line of "..." stands for any number.
local function shows(output, excerpt)
  local rest = "\n" .. output
  for part in (excerpt .. "...\n"):gmatch "(.-)%.%.%.\n" do
    t.contains(rest, "\n" .. part)
    rest = rest:sub((select(2, rest:find("\n" .. part, 1, true))))
  end
end

local function succeed(command, options)
  local result = t.run(command, options)
  t.equal(result.status, 0, result.stdout .. result.stderr)
  return result.stdout
end

local function exists(path) return t.run { "test", "-e", path }.status == 0 end

-- Shell blocks

-- What the blocks call main.lua and app.lua.
local APP = [[
local Player = {}
function Player:update() self.trail = { ("x"):rep(100) } end
for _ = 1, 7 do Player:update() end
]]

-- A folder of the user's, with that script in it.
local function project()
  local folder = here .. "/" .. t.folder()
  t.write(folder .. "/main.lua", APP)
  t.write(folder .. "/app.lua", APP)
  return folder
end

local function add_program(name, script)
  succeed { "chmod", "+x", t.write("bin/" .. name, "#!/bin/sh\n" .. script .. "\n") }
end

local function locate(program) return t.run { "command", "-v", program }.stdout:match "[^\n]*" end

t.folder "bin"
for name, vm in pairs { lua = t.vm, ["lua5.4"] = t.vm, luajit = locate "luajit" } do
  add_program(name, ('LD_PRELOAD=%s exec %s "$@"'):format(t.quote(t.preload), t.quote(vm)))
end
add_program("flamegraph.pl", ('exec perl %s "$@"'):format(FLAMEGRAPH))
-- pprof would take the name of a missing file for an address.
add_program("go", ('for file; do :; done; test -f "$file" && exec %s "$@"')
  :format(t.quote(locate "go")))
-- The real one stays open until its user closes it. cli_view.lua runs that.
add_program("kcachegrind", 'cat "$1"')

-- Returns what the lines print on both streams. Each must succeed.
local function shell(folder, lines, env)
  t.need "bash"
  for _, program in ipairs { "luajit", "go", "callgrind_annotate", "cc", "pkg-config" } do
    if lines:find("%f[%w]" .. program:gsub("%-", "%%-") .. " ") then t.need(program) end
  end
  if lines:find "flamegraph%.pl" and not exists(FLAMEGRAPH) then t.lacks "libdevel-nytprof-perl" end
  env = env or {}
  env.PATH = here .. "/bin:" .. t.build_dir .. ":" .. os.getenv "PATH"
  env.TMPDIR = folder
  return succeed({ "bash", "-e", "-o", "pipefail", "-c", "exec 2>&1\n" .. lines },
    { cwd = folder, env = env, setup = "unset LUA_PATH LUA_CPATH" })
end

local function updates(path) return (profiles.read(path):calls("(main)", "Player:update")) end

local function is_page(path, name)
  t.matches(t.read(path):lower(), "^<!doctype html>")
  t.contains(t.read(path), name)
end

-- Lua blocks

local REQUIRE = 'local callgrind = require "callgrind"\n'

-- The names that the blocks take for granted. `busy` works until a sample has been taken in the
-- function of that name, so that nothing depends on the speed of the machine.
local GLOBALS = [[
love, world, dt = {}, { 1, 2, 3 }, 1
function update(bodies)
  for i = 1, #(bodies or {}) do bodies[i] = bodies[i] + 1 end
  return "updated"
end
function draw_world() return { ("x"):rep(100) } end
local function busy(name)
  repeat
    assert(os.clock() < 10, "no sample in " .. name)
    for _ = 1, 200000 do world[1] = (world[1] + 1) % 7 end
  until select(2, require("callgrind").dump()):format("folded"):find(name, 1, true)
end
function infer(term) busy "infer" return term end
function pretty(term) return "<" .. term .. ">" end
]]

local function module_path(vm)
  return t.module_dir(succeed { vm, "-e", "io.write((_VERSION:sub(5)))" }) .. "/?.so"
end

-- Runs the block and then `rest` on each VM, and gives `check` the folder and the output.
local function on_each_vm(block, rest, check)
  for _, vm in ipairs(t.vms) do
    t.need(vm)
    local folder = here .. "/" .. t.folder()
    t.write(folder .. "/globals.lua", GLOBALS)
    local first = block:find(REQUIRE, 1, true) and "" or REQUIRE
    t.write(folder .. "/example.lua", 'dofile "globals.lua" ' .. first .. block .. rest)
    local result = t.run({ "env", "LD_PRELOAD=" .. t.preload, vm, "example.lua" },
      { cwd = folder, env = { LUA_CPATH = module_path(vm) } })
    t.equal({ result.status, result.stderr }, { 0, "" }, vm)
    check(folder, result.stdout)
  end
end

-- Runs real LÖVE on a main.lua that begins with the block. Its keys must start a recording and
-- save it. If `packed`, the game is an archive with the module beside it. With the words of a
-- `command` to run it under, it has no module.
local function in_love(block, packed, command)
  local game = love.game {
    ["conf.lua"] = "function love.conf(t) t.window.width, t.window.height = 64, 64 end",
    ["main.lua"] = block .. [[
      local frame = 0
      function love.update()
        frame = frame + 1
        if frame == 1 or frame == 3 then love.event.push("keypressed", "f9", "f9", false) end
        if frame == 3 or frame == 5 then print((require("callgrind").love.status())) end
        if frame == 5 then love.event.quit() end
      end]],
  }
  if packed then
    t.need "zip"
    succeed({ "zip", "-qm", "game.love", "main.lua", "conf.lua" }, { cwd = game })
    game = game .. "/game.love"
  end
  if command then os.remove(game .. "/callgrind.so") end
  local result = love.run(game, { before = command })
  t.equal(result.status, 0, result.stderr)
  t.matches(result.stdout, "^recording\n.*saved\n$")
end

-- Installs the module as docs/neovim.md says, starts real Neovim with the block as init.lua, and
-- returns the text of its window after the commands.
local function in_neovim(block, commands)
  t.need "nvim"
  local home = project()
  succeed { "ln", "-s", t.build_dir, home .. "/build" }
  shell(home, "mkdir -p .config/nvim/lua; cp build/mod/5.1/.libs/callgrind.so .config/nvim/lua")
  t.write(home .. "/.config/nvim/lua/plugin.lua", APP)
  t.write(home .. "/.config/nvim/init.lua", block .. 'require "plugin"\n')
  t.write(home .. "/script.lua", ([[
    vim.defer_fn(function()
      local ok, problem = pcall(vim.cmd, %q)
      print(problem)
      vim.cmd(ok and "write! window | qall!" or "cquit")
    end, 0)]]):format(commands))
  succeed({ "timeout", "60", "env", "-i", "HOME=" .. home, "LD_PRELOAD=" .. t.preload,
    "ASAN_OPTIONS=detect_leaks=0", locate "nvim", "--headless", "-n", "-i", "NONE",
    "-c", "autocmd VimEnter * luafile script.lua" }, { cwd = home })
  return t.read(home .. "/window")
end

-- README.md

example("README.md", { "life.out", "Total:" }, function(block, report)
  local folder = project()
  succeed { "cp", "-R", t.source_dir .. "/examples", folder }
  shows(shell(folder, block), report)
end)

example("README.md", { "exec --wait" }, function(block)
  in_love("", nil,
    { reports.program, block:match "^lua%-callgrind (exec) (%S+) (%-%-) love %.\n$" })
end)

-- docs/tutorial.md

example("docs/tutorial.md",
  { "local stars", "view", "star.light or", "-o change.out", "Change:", "--show" },
  function(source, record, edit, compare, changes, annotate)
    local game = love.game { ["main.lua"] = source }
    local function play(block)
      t.equal(love.run(".", { cwd = game }).status, 0)
      return shell(game, (assert(block:match "^love %.\n(.*)")))
    end
    t.contains(play(record), "brightness")
    local lines = {}
    for line in source:gmatch "[^\n]*\n" do lines[#lines + 1] = line end
    lines[18] = edit
    t.write(game .. "/main.lua", table.concat(lines))
    shows(play(compare), changes)
    t.matches(shell(game, annotate), "file:function\n%-+\n[^\n]* main.lua:brightness\n")
  end)

-- docs/slow.md

example("docs/slow.md", { "attach()" }, in_love)

example("docs/slow.md", { "--mode=sample", "--by=line" }, function(record, read)
  local folder = project()
  t.write(folder .. "/main.lua", "local function spin() repeat until os.clock() > 0.2 end spin()")
  t.matches(shell(folder, record .. read), "Commonest chains.*Lines by own cost.*repeat until")
end)

example("docs/slow.md", { "Cure:" }, function(block)
  local sample = t.source_dir .. "/test/samples/version-2-samples.callgrind"
  shows(reports.output("report", "--jit", sample), block)
end)

-- docs/stutter.md

example("docs/stutter.md", { "timeline = 10" }, in_love)

example("docs/stutter.md", { "timeline = true", "--frames=5" }, function(block, commands)
  local slow = "function update() local ends = os.clock() + 0.002\n"
    .. "repeat until os.clock() > ends end\n"
  on_each_vm(slow .. block, "", function(folder)
    t.matches(shell(folder, commands), "frames 1 to 60.*Slowest frames.*Part: frame 5\n")
    is_page(folder .. "/game.html", "entities")
  end)
end)

-- docs/leaks.md

example("docs/leaks.md", { "Bus = ", "--mode=memory", "Paths by change", "--by=line", "--fail" },
  function(script, record, grown, report, gate)
    for _, vm in ipairs(t.vms) do
      local folder = project()
      local function run(block)
        return shell(folder, (block:gsub(" run ", "%0--lua=" .. vm .. " ")))
      end
      t.write(folder .. "/game.lua", script)
      local diff = run(record)
      t.equal(diff:match "Note\n[^\n]* (%S+)\n", grown:match "Note\n[^\n]* (%S+)\n", vm)
      local top = "Function\n[^\n]* (game.lua:%d+)"
      t.equal({ run(report):match(top .. ".*" .. top) }, { "game.lua:6", "game.lua:11" }, vm)
      t.equal(run(gate:gsub("\n", " >/dev/null 2>&1 || echo $?")), "1\n")
      t.write(folder .. "/game.lua", (script:gsub("draw%(frame%) end", "%0 Bus.listeners = {}")))
      run(record .. gate)
    end
  end)

-- docs/comparing.md

example("docs/comparing.md", { "local function is_prime", "sed", "Old: " },
  function(script, compare, changes)
    local folder = project()
    t.write(folder .. "/primes.lua", script)
    shows(shell(folder, compare), changes)
  end)

-- docs/ci.md

example("docs/ci.md", { "git checkout" }, function(block)
  t.need "git"
  for rounds, status in pairs { [1010] = "0", [1030] = "1" } do
    local folder = project()
    local output = shell(folder, ([[
      commit() {
        echo "for _ = 1, $1 do end" >bench.lua; git add .
        git -c user.name=a -c user.email=a@b commit -qm "$1"
      }
      git init -qb main; commit 1000; git checkout -qb change; commit %d
      set +e; ]]):format(rounds) .. block .. "echo $?")
    t.equal(output:match "(%d)\n$", status, output)
    t.contains(t.read(folder .. "/comment.md"), status == "0" and "Limit kept" or "Limit exceeded")
  end
end)

example("docs/ci.md", { "stays within" }, function(block)
  t.need "busted"
  local folder = project()
  t.write(folder .. "/budget_spec.lua", GLOBALS .. block)
  local output = succeed({ "env", "-u", "LUA_PATH", "LD_PRELOAD=" .. t.preload, t.vm,
    locate "busted", "--output=TAP", "budget_spec.lua" }, { cwd = folder })
  t.matches(output, "^ok 1 [^\n]*\nok 2 [^\n]*\n1%.%.2\n$")
end)

-- docs/servers.md

-- servers.lua runs the real nginx. This one is busy until it is told to end, or for 0.5 s.
example("docs/servers.md", { "--wait", "--for=30", "--every" }, function(start, sample, every)
  local folder = project()
  add_program("nginx", [[exec lua -e 'function serve() for _ = 1, 1e5 do end end
    io.open("ready", "w") repeat serve() until os.clock() > 0.5 and io.open "enough"']])
  t.matches(shell(folder, start .. "until [ -e ready ]; do sleep 0.05; done\n"
    .. sample:gsub("=30", "=0.5") .. "touch enough; wait"), "/server.out\n.*serve ")
  shell(folder, "mkdir profiles\n" .. every:gsub("=60", "=0.1"))
  t.matches(t.list(folder .. "/profiles")[3], "^%d+%.000003%.pprof$")
end)

example("docs/servers.md", { "callgrind.label" }, function(block)
  local request = 'callgrind.start "out" coroutine.wrap(handle)("/search", world)'
  on_each_vm(block, request, function(folder)
    t.contains(reports.output("report", "--label=/search", folder .. "/out"), "update")
  end)
end)

-- docs/c-api.md

example("docs/c-api.md", { "#include", "pkg-config" }, function(block, build)
  local libdir, package = t.build_dir .. "/.libs", "/lua-callgrind-5.4.pc"
  if not exists(libdir .. "/liblua-callgrind-5.4.so") then t.lacks "a build with the C library" end
  local folder = project()
  t.write(folder .. package, ("libdir=%s\nincludedir=%s/include\n%s"):format(libdir, t.source_dir,
    t.read(t.build_dir .. package):match "\nName:.*"))
  local includes, statements = block:match "^(.-\n)\n(.*)$"
  t.write(folder .. "/host.c", includes .. [[
    #include <lauxlib.h>
    #include <lualib.h>
    #include <stdio.h>
    static void update(lua_State *L) { (void)luaL_dofile(L, "main.lua"); }
    int main(void) {
      lua_State *L = luaL_newstate();
      luaL_openlibs(L);
  ]] .. statements .. "lua_close(L); }\n")
  shell(folder, build, { PKG_CONFIG_PATH = folder .. ":" .. (os.getenv "PKG_CONFIG_PATH" or "") })
  t.equal(shell(folder, "LD_PRELOAD=" .. t.quote(t.preload) .. " ./host",
    { LD_LIBRARY_PATH = libdir }), "")
  t.equal(updates(folder .. "/update.000001"), 7)
  t.equal(profiles.read(folder .. "/update.000001").events, { "Instructions", "Allocated" })
end)

-- docs/command-line.md

example("docs/command-line.md", { "input.txt", "merge" }, function(run, others)
  local folder = project()
  shell(folder, run)
  t.matches(profiles.read(folder .. "/before.out").desc.VM[1], "^LuaJIT")
  is_page(folder .. "/app.html", "Player:update")
  local output = shell(folder, "rm app.html; lua-callgrind run main.lua\n" .. others)
  t.contains(output, t.read(folder .. "/callgrind.out.000001"))
  is_page(folder .. "/app.html", "Player:update")
  t.equal(updates(folder .. "/frames.out"), 14)
end)

example("docs/command-line.md", { "exec" }, function(block)
  local folder = project()
  shell(folder, block)
  is_page(folder .. "/script.html", "Player:update")
end)

example("docs/command-line.md", { "--by=folder" }, function(block)
  local folder = project()
  shell(folder, "lua-callgrind run -o FILE main.lua")
  t.matches(shell(folder, block), "Functions by own cost.*Folders by own cost.*\n| ")
end)

example("docs/command-line.md", { "lua-callgrind annotate", "pcall(think)" }, function(block, shown)
  local folder = project()
  reports.game(folder .. "/FILE")
  t.write(folder .. "/main.lua", "local function update()\n    pcall(think)\n    draw()\nend\n\n"
    .. "for _ = 1, 4 do update() end\npcall(draw)\n")
  shows(shell(folder, block), shown)
end)

-- docs/formats.md

example("docs/formats.md", { "flamegraph.pl", "go tool" }, function(convert, pprof)
  local folder = project()
  shell(folder, convert)
  t.matches(t.read(folder .. "/app.speedscope.json"), "speedscope.app.*Player:update")
  t.contains(t.read(folder .. "/garbage.svg"), "<title>string.rep (")
  t.matches(shell(folder, pprof), "Type: Allocated.*string.rep")
end)

-- docs/love.md

example("docs/love.md", { "attach()", "package.cpath" }, function(attach, cpath)
  in_love(cpath .. attach, "packed")
end)

-- docs/lua-api.md

example("docs/lua-api.md", { "update.%n" }, function(block)
  on_each_vm(block, "", function(folder, output)
    local total = profiles.read(folder .. "/update.000001").totals.Instructions
    t.equal(output, "update.000001\t" .. total .. "\n")
  end)
end)

example("docs/lua-api.md", { "love.draw" }, function(block)
  on_each_vm(block, "for _ = 1, 3 do love.draw() end", function(folder)
    local frames = profiles.read(folder .. "/callgrind.out.000001")
    t.equal({ frames.desc.Recordings, (frames:calls("love.draw", "draw_world")) }, { { "3" }, 3 })
    t.equal(exists(folder .. "/callgrind.out.000002"), false)
  end)
end)

example("docs/lua-api.md", { "capture" }, function(block)
  on_each_vm(block, 'infer "f(x)"', function(folder)
    t.contains(t.read(folder .. "/infer.txt"), "\ntext <f(x)>\n")
  end)
end)

-- docs/modes.md

example("docs/modes.md", { "who waits" }, function(block)
  t.matches(shell(project(), block),
    "Event: Allocated.*%-> string.rep %(%[C%]%): 7 calls.*Event: NativeTime")
end)

-- docs/neovim.md

example("docs/neovim.md", { "setup()" }, function(block)
  t.contains(in_neovim(block, "Callgrind start\nluafile main.lua\nCallgrind stop\n"
    .. "Callgrind annotate\nCallgrind report"), "Player:update")
end)

example("docs/neovim.md", { "startup" }, function(block)
  t.matches(in_neovim(block, "Callgrind report"), "Total ms[^\n]*\n[^\n]* plugin")
end)

-- docs/internals/file-format.md

example("docs/internals/file-format.md", { "# callgrind format", "#lcg stacks" },
  function(file, stacks)
  local function rewritten(text) return reports.output("convert", "-o", "-", t.write("x", text)) end
  local function body(text) return (text:gsub("creator: [^\n]*", "")) end
  t.equal(body(rewritten(file)), body(file))
  t.equal({ profiles.parse(file):calls("pcall", "leaf") }, { 3, 30 })
  t.contains(rewritten((file:gsub("totals:", stacks .. "%0"))), stacks)
  t.equal(reports.output("convert", "--to=folded", "-o", "-", "x"),
    "update 12\nupdate;pcall;leaf 30\n")
end)

example("docs/internals/file-format.md", { "# lua-callgrind samples" }, function(block)
  shows(reports.output("convert", "--to=samples", "-o", "-", SAMPLED), block)
end)

-- What cannot run inside the suite

local not_run = {
  { "README.md", "tools/quickstart", "installs packages and runs this suite; .ci/run does both" },
  { "docs/install.md", "luarocks make", "a whole build, which long/install makes" },
  { "docs/install.md", "./configure", "a whole build, which long/install makes" },
  { "docs/internals/architecture.md", "life cycle: a stack", "is a diagram" },
  { "docs/internals/platforms.md", "plain.mk", "a whole build, which tools/platforms makes" },
  { "docs/internals/testing.md", "make check-long", "runs this suite" },
  { "docs/internals/testing.md", "LCG_SEEDS", "runs this suite" },
  { "docs/internals/testing.md", "make fuzz", "needs clang and ten minutes" },
}

t.test("every other block has a reason not to run", function()
  for _, entry in ipairs(not_run) do claim(entry[1], entry[2]) end
  local left = {}
  for _, path in ipairs(paths) do
    for _, block in ipairs(pages[path].blocks) do
      if not block.claimed then table.insert(left, path .. ":" .. block.line) end
    end
  end
  t.equal(left, {}, "blocks without a test")
end)

-- Links

-- The file that a link leads to, from the top folder, and its anchor or "".
local function resolve(path, link)
  local file, anchor = link:match "^([^#]*)#?(.*)$"
  if file == "" then return path, anchor end
  return (((path:match ".*/" or "") .. file):gsub("%a+/%.%./", "")), anchor
end

t.test("every link leads to a file, and to a heading if it names one", function()
  local broken = {}
  for _, path in ipairs(paths) do
    for _, link in ipairs(pages[path].links) do
      local file, anchor = resolve(path, link)
      local found = link:find "^https://"
        or pages[file] and (anchor == "" or pages[file].anchors[anchor])
        or not pages[file] and anchor == "" and exists(t.source_dir .. "/" .. file)
      if not found then table.insert(broken, path .. ": " .. link) end
    end
  end
  t.equal(broken, {})
end)

t.test("the README or CONTRIBUTING.md links to every page", function()
  local linked, missing = { ["README.md"] = true }, {}
  for _, index in ipairs { "README.md", "CONTRIBUTING.md" } do
    for _, link in ipairs(pages[index].links) do linked[resolve(index, link)] = true end
  end
  for _, path in ipairs(paths) do
    if not linked[path] then table.insert(missing, path) end
  end
  t.equal(missing, {})
end)

t.test("the users' pages stay under 15,000 words", function()
  local words = tonumber(succeed("cat README.md docs/*.md | wc -w", { cwd = t.source_dir }))
  assert(words < 15000, words)
end)
