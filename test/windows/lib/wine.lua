-- Fits the harness to a Windows Lua under Wine. Its commands go to the POSIX shell outside, where
-- t.vm and the command are scripts that lead back in.
local reasons = require "windows.lib.skipped"

return function(t, script)
  local dll = t.build_dir .. "/test/support/5.1/.libs/support.dll"
  local shell = assert(package.loadlib(dll, "luaopen_support_host"))().shell
  local sleep = assert(package.loadlib(dll, "luaopen_support"))().sleep
  local run, test = t.run, t.test
  local skipped = reasons[script:match "([^/]*)%.lua$"] or {}
  if type(skipped) == "string" then
    print("skip - every case: " .. skipped)
    os.exit(0)
  end

  function t.shell(line)
    assert(shell(t.write(".command", line .. "\n: >.done\n")), "cannot start the shell")
    while not os.remove ".done" do sleep(5e6) end
    os.remove ".command"
  end

  -- Lua's own streams end their lines in CR LF. `raw` is stdout as it was.
  function t.run(command, options)
    if options and options.setup then -- Wine reserves more addresses than any such cap allows.
      options.setup = options.setup:gsub("ulimit %-v %d+", "")
    end
    local result = run(command, options)
    result.raw = result.stdout
    result.stdout = result.stdout:gsub("\r\n", "\n")
    result.stderr = result.stderr:gsub("\r\n", "\n")
    return result
  end

  -- The command starts its Lua by itself.
  t.native_vm = "Z:" .. (os.getenv "LCG_TEST_WINDOWS" .. "/luajit/src/luajit.exe"):gsub("/", "\\")

  function t.test(name, body)
    for part, reason in pairs(skipped) do
      if name:find(part, 1, true) then body = function() t.skip(reason) end end
    end
    test(name, body)
  end
end
