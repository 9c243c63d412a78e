-- Writes that go wrong: no file is harmed, and no half file looks whole. See also files.lua.
require "callgrind"
local faults = require "support.faults"
local read = require("lib.profile").read
local t = require "lib.harness"

local PRELUDE = [[
  local callgrind, faults = require "callgrind", require "support.faults"
  function leaf()
    local began = os.clock()
    repeat for _ = 1, 30000 do end until MODE == "trace" or os.clock() - began > 0.03
  end
  local function start(file, overwrite)
    callgrind.start { file = file, overwrite = overwrite, mode = MODE }
    leaf()
  end
  local function stop()
    local path, problem = callgrind.stop()
    print(path or problem)
  end
]]

local function whole(path)
  read(path):get "leaf"
end

for _, mode in ipairs { "trace", "sample" } do
  local prelude = ("local MODE = %q "):format(mode) .. PRELUDE

  local function test(name, body)
    t.test(mode .. ": " .. name, body)
  end

  -- Runs the source, which must end well. Returns the lines that it printed, and its folder.
  local function run(source, setup)
    local child = t.script(prelude .. source, { setup = setup })
    t.equal(child.status, 0, child.stderr)
    return t.lines(child.stdout), child.cwd
  end

  -- Makes each write, close and move of a `stop` go wrong in turn, until one `stop` gets through.
  local function each_step(kind, overwrite, has_links, check)
    if not faults.attach() then t.skip "replaces imports only on 64-bit Linux" end
    for step = 1, 20 do
      local child = t.script(prelude .. ([[
        arg[0] = ("long"):rep(20000) -- so that the profile takes more than one write
        faults.attach() faults.forbid_links(%s)
        start("out", %s) faults.fail(%q, %d, 1e9) stop()
        if faults.heal() > 0 then print(callgrind.last():write "saved") end]])
        :format(tostring(not has_links), tostring(overwrite), kind, step),
        { setup = "echo old >out; exec 2>/dev/null" })
      if child.stdout:find "^out1?\n$" then
        assert(step > 4, "too few steps went wrong")
        return whole(child.cwd .. "/" .. t.lines(child.stdout)[1])
      end
      t.equal(t.read(child.cwd .. "/out"), "old\n")
      check(child)
    end
    error "no stop got through"
  end

  for _, way in ipairs {
    { "a new file", false, true }, { "a new file, without hard links", false, false },
    { "an overwrite", true, true },
  } do
    test("a full disk or a short write at each step of " .. way[1], function()
      each_step("disk", way[2], way[3], function(child)
        t.equal(t.lines(child.stdout), { "cannot write 'out': No space left on device", "saved" })
        t.equal({ child.status, t.list(child.cwd) }, { 0, { "out", "saved" } })
        whole(child.cwd .. "/saved")
      end)
    end)

    test("a kill at each step of " .. way[1], function()
      each_step("kill", way[2], way[3], function(child)
        t.equal(child.status, 128 + 9)
        for _, name in ipairs(t.list(child.cwd)) do
          local is_claim = not way[3] and t.read(child.cwd .. "/" .. name) == ""
          -- With hard links, only a whole draft has a name, for its move over another file.
          local is_draft = name:find "^%.lua%-callgrind%-.*%.tmp$" and (way[2] or not way[3])
          assert(name == "out" or is_draft or is_claim, name)
          if is_draft and way[3] then whole(child.cwd .. "/" .. name) end
        end
      end)
    end)
  end

  test("a folder that vanishes, and one that comes back", function()
    local printed, cwd = run([[
      start "sub/out" assert(os.remove "sub") print(select(2, callgrind.dump()))
      os.execute "unset LD_PRELOAD; mkdir sub" stop()
      start "gone/out" assert(os.remove "gone") stop()]], "mkdir sub gone")
    t.equal(printed, { "cannot write 'sub/out': No such file or directory", "sub/out",
      "cannot write 'gone/out': No such file or directory" })
    whole(cwd .. "/sub/out")
  end)

  test("a working folder that is left, or removed", function()
    local printed, cwd = run([[
      start "out" faults.chdir "sub" stop()
      assert(os.remove "../sub") print(select(2, pcall(callgrind.start, "other")))
      start(os.getenv "HERE" .. "/absolute") stop()]], "mkdir sub; export HERE=$(pwd -P)")
    t.matches(printed[1], "^/.*/out$")
    t.contains(printed[2], "cannot write 'other': No such file or directory")
    t.equal(t.list(cwd), { "absolute", "out" })
    whole(printed[1])
    whole(printed[3])
  end)

  test("a folder or a file that is read-only", function()
    local folder = t.lines(t.run "mktemp -d /tmp/callgrind-test.XXXXXX".stdout)[1]
    local child = t.script(prelude .. [[
      local folder = os.getenv "FOLDER"
      start(folder .. "/locked/early")
      os.execute 'unset LD_PRELOAD; chmod 555 "$FOLDER/locked"'
      if not faults.drop_root() then return print "root" end
      stop()
      print(select(2, pcall(callgrind.start, folder .. "/locked/late")))
      print(select(2, pcall(callgrind.start, { file = folder .. "/kept", overwrite = true })))]], {
      -- LeakSanitizer cannot inspect a process that has changed its user.
      env = { FOLDER = folder, ASAN_OPTIONS = "detect_leaks=0" },
      setup = ("(cd %s; chmod 777 .; mkdir locked; echo old >kept; chmod 444 kept)"):format(folder),
    })
    local left = { t.list(folder), t.list(folder .. "/locked"), t.read(folder .. "/kept") }
    t.run { "rm", "-rf", folder }
    if child.stdout == "root\n" then t.skip "root cannot become another user here" end
    for i, name in ipairs { "early", "late", "kept" } do
      t.contains(t.lines(child.stdout)[i], name .. "': Permission denied")
    end
    t.equal(left, { { "kept", "locked" }, {}, "old\n" })
  end)

  test("a link that leads nowhere is kept, and followed only by overwrite", function()
    local printed, cwd = run([[
      start "link" stop() print((io.open "target"))
      start("link", true) stop()
      for _, file in ipairs { "lost", "loop" } do
        print(select(2, pcall(callgrind.start, { file = file, overwrite = true })))
      end]], "ln -s target link; ln -s no/target lost; ln -s loop loop")
    t.equal({ printed[1], printed[2], printed[3] }, { "link1", "nil", "link" })
    t.contains(printed[4], "cannot write 'lost': No such file or directory")
    t.contains(printed[5], "cannot write 'loop': ")
    t.equal(t.run("readlink link", { cwd = cwd }).stdout, "target\n")
    t.equal(t.list(cwd), { "link", "link1", "loop", "lost", "target" })
    whole(cwd .. "/target")
  end)

  test("overwrite writes to a named pipe, and leaves it", function()
    -- The shell holds the pipe open, and a profile this small fits in it.
    local printed, cwd = run([[
      start("pipe", true) stop()
      local pipe, copy = assert(io.open "pipe"), assert(io.open("copy", "w"))
      for line in pipe:lines() do
        copy:write(line, "\n")
        if line:find "^totals:" then break end
      end
      copy:close()]], "mkfifo pipe; exec 3<>pipe")
    t.equal({ printed, t.run({ "test", "-p", cwd .. "/pipe" }).status }, { { "pipe" }, 0 })
    whole(cwd .. "/copy")
  end)

  test("overwrite writes to /dev/stdout in its turn, be it a file or a pipe", function()
    t.write("print.lua", prelude .. "print 'before' start('/dev/stdout', true) stop()")
    for _, ending in ipairs { "", " | cat" } do
      local text = t.run(("LD_PRELOAD=%s %s print.lua%s")
        :format(t.quote(t.preload), t.quote(t.vm), ending)).stdout
      whole(t.write("printed", assert(text:match "^before\n(.*\n)/dev/stdout\n$", text)))
    end
  end)

  test("overwrite writes to a device, and reports one that is full", function()
    if t.run { "test", "-c", "/dev/full" }.status ~= 0 then t.skip "there is no /dev/full" end
    t.equal(run "start('/dev/null', true) stop() start('/dev/full', true) stop()",
      { "/dev/null", "cannot write '/dev/full': No space left on device" })
    t.equal(t.run "test -c /dev/null && test -c /dev/full".status, 0)
  end)
end

t.test("processes that race without hard links, or to overwrite, leave only whole files", function()
  if not faults.attach() then t.skip "replaces imports only on 64-bit Linux" end
  local cwd = t.folder()
  t.write("racer.lua", "local MODE = 'trace' " .. PRELUDE .. [[
    faults.attach() faults.forbid_links(true)
    for _ = 1, 5 do start "out.%n" stop() start("shared", true) assert(callgrind.stop()) end]])
  local racer = ("LD_PRELOAD=%s %s ../racer.lua &"):format(t.quote(t.preload), t.quote(t.vm))
  local paths = t.lines(t.run(racer:rep(8) .. " wait", { cwd = cwd }).stdout)
  t.equal(#paths, 40)
  paths[#paths + 1] = "shared"
  table.sort(paths)
  t.equal(t.list(cwd), paths)
  for _, path in ipairs(paths) do whole(cwd .. "/" .. path) end
end)
