-- Hosts that set hooks or have rules for signals: one of ours in C, HAProxy, and one in Go.
local t = require "lib.harness"
local hosts = require "programs.lib.hosts"
local profile = require "lib.profile"

local make_variable, succeed = t.make_variable, t.succeed

local function with_module(version, cwd)
  return { cwd = cwd,
    env = { LUA_CPATH = t.module_dir(version) .. "/?.so", LD_PRELOAD = t.preload } }
end

local function warnings(p)
  return table.concat(p.desc.Warning or {}, "\n")
end

local function read(path)
  return profile.parse(t.read(path))
end

-- The same instructions run with and without the profiler.
local SCRIPT = [[
  local callgrind, mode, rounds = require "callgrind", %s, %d
  local start, stop = callgrind.start, callgrind.stop
  local ways = { trace = { start, stop }, sample = { start, stop }, plain = { os.clock, os.clock } }
  local function leaf(i) return i %% 7 end
  function handle()
    local sum = 0
    for i = 1, rounds do sum = sum + leaf(i) end
    return {}
  end
  finish = ways[mode][2]
  ways[mode][1] { mode = mode, file = "profile", interval = ({ sample = 0.5 })[mode] }
]]

for _, vm in ipairs(t.vms) do
  local version = vm == "luajit" and "5.1" or vm:sub(4)
  for _, linking in ipairs(hosts.can_build(vm) and { "dynamic", "static" } or {}) do
    local function play(way, mode, rounds)
      local host = hosts.build("hooked", vm, linking)
      local cwd = t.folder()
      t.write(cwd .. "/s.lua",
        SCRIPT:format(("%q"):format(mode), rounds) .. (way == "inside" and "handle()" or ""))
      local output =
        succeed({ "timeout", "60", host, way, "s.lua" }, with_module(version, cwd))
      return output, mode ~= "plain" and read(cwd .. "/profile")
    end

    -- A host in one file with Lua cannot be intercepted. There, the profile must own up to it.
    local function is_seen(way, mode)
      if linking == "dynamic" or mode == "sample" and vm == "luajit" then return true end
      if way == "watch" or way == "slice" or way == "pool" then return version ~= "5.1" end
      if way == "inside" then return vm ~= "luajit" end
      return way ~= "reset" and way ~= "restore"
    end

    for _, way in ipairs { "watch", "slice", "reset", "inside", "inherit", "limit", "restore",
      "interrupt", "pool", "spawn" } do
      local name = ("%s, %s, %s: "):format(vm, linking, way)
      local requests = way == "inside" and 1 or 12

      t.test(name .. "the host's hook is unchanged, and the trace is exact or warns", function()
        local expected = play(way, "plain", 2100)
        local output, p = play(way, "trace", 2100)
        t.matches(expected, "^[1-9]%d* events.* 0 surprises")
        t.equal(output, expected)
        if not is_seen(way, "trace") then
          t.contains(warnings(p), "replaced the debug hook")
          return
        end
        p:check()
        t.equal(warnings(p), "")
        t.equal((p:calls("(root)", "handle")) + (p:calls("(main)", "handle")), requests)
        if way ~= "limit" then
          local _, alone = play(way == "inside" and way or "none", "trace", 2100)
          t.equal((p:calls("handle", "leaf")), 2100 * requests)
          t.equal(p:get "leaf".lines, alone:get "leaf".lines)
          t.equal(p:get "handle".lines, alone:get "handle".lines)
        end
      end)

      if way ~= "limit" then
        t.test_by_chance(name .. "the handler is sampled, or the profile warns", function()
          local rounds = 1200000 // requests + 37
          local output, p = play(way, "sample", rounds)
          t.equal(output, (play(way, "plain", rounds)))
          if not is_seen(way, "sample") then
            return t.contains(warnings(p), "replaced the debug hook")
          end
          t.equal(warnings(p):find "hook", nil)
          t.by_chance(#p:all "handle" > 0 and p:inclusive "handle" > 0.8 * p.totals.Samples,
            "the handler has too few samples")
        end)
      end
    end
  end
end

-- HAProxy gives each request a coroutine, sets its hook before every resume, and yields from it.
local HAPROXY_SCRIPT = [[
  local callgrind = require "callgrind"
  local function leaf(i) return i %% 7 end
  local function work(n) local sum = 0 for i = 1, n do sum = sum + leaf(i) end return sum end
  local function reply(applet, text)
    applet:set_status(200)
    applet:start_response()
    applet:send(text)
  end
  local function endless() while true do end end
  local routes = {
    ["/work"] = function() return tostring(work(300000)) end,
    ["/endless"] = endless,
    ["/stop"] = function() return tostring(callgrind.stop()) end,
  }
  core.register_service("app", "http", function(applet) reply(applet, routes[applet.path]()) end)
  callgrind.start { mode = %q, file = "profile" }
]]

local HAPROXY_CONFIG = [[
global
  nbthread %d
  lua-load app.lua
  tune.lua.service-timeout 2s
defaults
  mode http
  timeout client 30s
  timeout server 30s
  timeout connect 30s
frontend front
  bind 127.0.0.1:%d
  http-request use-service lua.app
]]

local function free_port()
  local socket = assert(require("socket").bind("127.0.0.1", 0))
  local _, port = socket:getsockname()
  socket:close()
  return tonumber(port)
end

-- The endless request must neither starve the others nor outlast its time-out.
local function play_haproxy(mode, threads)
  local haproxy = t.source_dir .. "/build/servers/usr/sbin/haproxy"
  if t.run { haproxy, "-v" }.status ~= 0 then
    t.need "haproxy"
    haproxy = "haproxy"
  end
  t.need "curl"
  local version = succeed { haproxy, "-vv" }:match "Lua version : Lua (%d%.%d)"
  local cwd, port = t.folder(), free_port()
  t.write(cwd .. "/app.lua", HAPROXY_SCRIPT:format(mode))
  t.write(cwd .. "/haproxy.cfg", HAPROXY_CONFIG:format(threads, port))
  local output = succeed(([[
    timeout -s KILL 60 %s -db -f haproxy.cfg >log 2>&1 & server=$!
    unset LD_PRELOAD
    get() { curl -s --noproxy '*' --retry 20 --retry-connrefused --retry-delay 1 \
      -m 30 "http://127.0.0.1:%d/$1"; echo; }
    get work
    curl -s --noproxy '*' -m 30 http://127.0.0.1:%d/endless >/dev/null & endless=$!
    get work; get work; get work
    wait $endless
    get stop
    kill $server; wait $server; cat log]]):format(t.quote(haproxy), port, port),
    with_module(version, cwd))
  t.matches(output, "^" .. ("899998\n"):rep(4) .. "profile\n.*execution timeout")
  return read(cwd .. "/profile")
end

for _, threads in ipairs { 1, 2 } do
  t.test(("HAProxy on %d threads is traced exactly, and keeps its time-outs"):format(threads),
    function()
      local p = play_haproxy("trace", threads):check()
      t.equal({ warnings(p), (p:calls("work", "leaf")) }, { "", 4 * 300000 })
      assert(p:own "endless" > 100000)
    end)
end

t.test_by_chance("HAProxy is sampled, and keeps its time-outs", function()
  local p = play_haproxy("sample", 1)
  t.equal(warnings(p):find "missing", nil)
  t.by_chance(p:inclusive "work" > 0 and p:own "endless" > 0.5 * p.totals.Samples, "few samples")
end)

t.test("HAProxy on two threads is sampled unharmed", function()
  t.equal(warnings(play_haproxy("sample", 2)):find "hook", nil)
end)

t.test("a Go host, whose own stacks are tiny, is sampled unharmed", function()
  t.need "go"
  local cwd = t.folder()
  t.write(cwd .. "/main.go", t.read(t.source_dir .. "/test/hosts/goroutines.go"))
  succeed({ "go", "build", "-o", "host", "main.go" }, { cwd = cwd, env = {
    CGO_CFLAGS = make_variable "LUA54_CFLAGS", CGO_LDFLAGS = make_variable "LUA54_LIBS",
    GOPROXY = "off", GOCACHE = t.build_dir .. "/go-cache" } })
  succeed({ "timeout", "60", "./host" }, with_module("5.4", cwd))
  assert(read(cwd .. "/profile").totals.Samples > 0)
end)
