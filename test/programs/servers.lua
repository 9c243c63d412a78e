-- Real nginx and HAProxy under `exec`, on loopback under a short load.
local t = require "lib.harness"
local profiles = require "lib.profile"
local reports = require "programs.lib.reports"

local IS_ROOT = t.succeed "id -u" == "0\n"

local function free_port()
  local socket = assert(require("socket").bind("127.0.0.1", 0))
  local _, port = socket:getsockname()
  socket:close()
  return port
end

-- `load N` makes N pairs of requests, eight at a time, and prints how often each answer came.
local SCRIPT = [[
  port=%d
  timeout -s KILL 100 %s %s $port %s >log 2>&1 &
  watchdog=$!
  get() { curl -s --noproxy '*' -m 30 "$@"; }
  get --retry 30 --retry-connrefused --retry-delay 1 -o /dev/null "http://127.0.0.1:$port/fast"
  server=$(pgrep -P $watchdog)
  load() {
    get -Z --parallel-max 8 --parallel-immediate --no-progress-meter -H 'Connection: close' \
      "http://127.0.0.1:$port/{fast,slow}?[1-$1]" | sort | uniq -c
  }
  control() { lua-callgrind control "$server" "$@"; }
  %s
  kill -%s $server 2>/dev/null; wait $watchdog; echo "status $?"]]

-- Workers without privileges must be able to read the source, so it is not in our private folder.
local function serve(kind, flags, lines, check, env)
  t.need("curl", "pgrep")
  if not io.open(t.source_dir .. "/build/servers/unpacked") then t.lacks "build/servers" end
  local folder = t.succeed "mktemp -d /tmp/lcg-server.XXXXXX":match "[^\n]*"
  t.succeed { "chmod", "755", folder }
  t.succeed { "mkdir", "-m", "777", folder .. "/open", folder .. "/tmp" }
  env = env or {}
  env.PATH, env.TMPDIR = t.build_dir .. ":" .. os.getenv "PATH", folder .. "/tmp"
  local result = t.run(SCRIPT:format(free_port(),
    t.quote(t.source_dir .. "/test/hosts/servers/start"),
    kind, flags and "lua-callgrind exec " .. flags .. " --" or "", lines,
    kind == "nginx" and "TERM" or "USR1"),
    { cwd = folder, env = env, setup = "unset LUA_PATH LUA_CPATH" })
  result.log = t.read(folder .. "/log")
  local ok, problem = pcall(function()
    if check then check(result, folder) end
    t.equal(t.list(folder .. "/tmp"), {}, "what is left behind")
  end)
  t.run { "rm", "-rf", folder }
  if not ok then error(problem, 0) end
  return result
end

local function label_costs(path)
  local function cost(name)
    local query = ('[.labels[] | select(.name == "%s").self] | add // 0'):format(name)
    return tonumber((reports.query(query, "--by=label", path)))
  end
  return cost "/slow", cost "/fast"
end

local function names_slow_route(path)
  local profile, slow, fast = profiles.read(path), label_costs(path)
  t.by_chance(profile:inclusive "routes.slow" > 10 and slow > 3 * fast, profile.body)
end

for _, kind in ipairs { "nginx", "haproxy" } do
  local plain
  local function plain_output()
    plain = plain or serve(kind, nil, "load 300").stdout
    t.matches(plain, "^ *300 /fast %d+\n *300 /slow %d+\nstatus")
    return plain
  end

  t.test(kind .. ": a trace counts every request, and the answers are the same", function()
    serve(kind, "--events=NativeTime -o all.out", "load 300; sleep 1", function(result, folder)
      t.equal(result.stdout, plain_output(), result.log)
      local profile = profiles.read(folder .. "/all.out")
      t.equal({ (profile:calls("routes.answer", "routes.slow")), profile.desc.Warning }, { 300 })
      t.equal(profile.desc.Recordings, { "1" })
      local slow, fast = label_costs(folder .. "/all.out")
      assert(slow > 10 * fast and fast > 0, slow .. " and " .. fast)
      t.matches(result.log, "Event: Instructions.*checksum.*Event: NativeTime")
    end)
  end)

  t.test_by_chance(kind .. ": control starts and stops the sampler in mid-load", function()
    serve(kind, "--wait", [[
      (while [ ! -e enough ]; do load 300; done | sort -u) &
      sleep 0.3
      control start --mode=sample --interval=1 --for=2 -o timed.out >&2
      control start --mode=sample --interval=1 -o 'each.%p' >&2
      sleep 2
      control status >&2
      control stop >written
      control heap -o heap.out >&2
      touch enough; wait $!]], function(result, folder)
      t.equal(result.stdout, plain_output(), result.stderr)
      t.matches(result.stderr, "/timed.out\n.*recording in mode sample\n.*: on\n.*/heap.out\n")
      local paths = t.lines(t.read(folder .. "/written"))
      t.equal(#paths, kind == "nginx" and 2 or 1, result.stderr)
      t.contains(t.read(folder .. "/heap.out"), kind == "nginx" and "routes" or "_G")
      for _, path in ipairs { folder .. "/timed.out", table.unpack(paths) } do
        names_slow_route(path)
      end
    end)
  end)

  t.test_by_chance(kind .. ": an idle server still gives up its profile", function()
    serve(kind, "--wait", [[
      control start --mode=sample --interval=0.5 -o idle.out
      load 600 >/dev/null
      control dump && cp idle.out dumped.out && control stop
      control heap; echo "heap $?"]], function(result, folder)
      t.matches(result.stdout, "/idle.out\n.*/idle.out\nheap 2\n", result.stderr)
      t.matches(result.stderr, "is idle: it starts when.*is idle: its heap")
      t.equal(result.log:find "callgrind", nil, result.log)
      names_slow_route(folder .. "/dumped.out")
      names_slow_route(folder .. "/idle.out")
    end)
  end)
end

t.test("each of nginx's workers writes its own file, with only its own work", function()
  serve("nginx", "-o open/p.%p", "load 300", function(result, folder)
    local calls, loads = {}, 0
    for _, name in ipairs(t.list(folder .. "/open")) do
      local profile = profiles.read(folder .. "/open/" .. name)
      t.contains(result.log, "/open/" .. name .. "\n")
      if #profile:all "routes.slow" > 0 then
        calls[#calls + 1] = profile:calls("routes.answer", "routes.slow")
      end
      loads = loads + reports.query(
        '[.functions[] | select(.file | test("init_by_lua")) | .calls] | add // 0',
        folder .. "/open/" .. name)
    end
    t.equal({ #calls, calls[1] + calls[2], loads }, { 2, 300, 1 })
  end)
end)

t.test("workers write a file for each period, in the background too", function()
  serve("nginx", "--mode=sample --every=0.2 -o open/%p.%n.pprof", [[
    server=$(cat nginx.pid)
    load 300; sleep 1
    control stop >&2; kill $server
    while kill -0 $server 2>/dev/null && ! grep -q ') Z' /proc/$server/stat; do sleep 0.1; done]],
    function(result, folder)
      local files = {}
      for _, name in ipairs(t.list(folder .. "/open")) do
        files[name:match "^%d+"] = (files[name:match "^%d+"] or 0) + 1
      end
      local workers = 0
      for process in result.stderr:gmatch "open/(%d+)%." do
        workers = workers + (files[process] >= 4 and 1 or 0)
      end
      t.equal(workers, 2, result.stderr)
    end, { NGINX_DAEMON = "on" })
end)

local function as_root(name, body)
  t.test(name, function()
    if not IS_ROOT then t.skip "only root can become another user" end
    body()
  end)
end

as_root("workers that have dropped their privileges say why they cannot write", function()
  serve("nginx", "-o p.%p", "load 50", function(result)
    t.matches(result.log,
      "cannot write '[^']*/p%.%d+': Permission denied. Process %d+ has become user")
  end)
end)

as_root("another user cannot steer it, not even the workers' own", function()
  t.need "setpriv"
  serve("nginx", "--wait", [[
    cp "$(command -v lua-callgrind)" open/command
    for process in $server $(cat nginx.pid) $(pgrep -P "$(cat nginx.pid)"); do
      for action in "start -o open/out" status; do
        setpriv --reuid=nobody --regid=nogroup --clear-groups open/command control $process $action
        echo $?
      done
    done
    load 20 >/dev/null; control status]], function(result, folder)
    t.matches(result.stdout, "^" .. ("2\n"):rep(8) .. "not recording\n")
    t.equal(select(2, result.stderr:gsub("permission denied: only the user", "")), 8, result.stderr)
    t.equal(t.list(folder .. "/open"), { "command" })
  end)
end)
