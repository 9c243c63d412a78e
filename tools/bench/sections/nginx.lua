local bench = require "bench"

local ROUNDS, FIRST_PORT = 30, 47391
local COMMANDS = {
  plain = "", again = "", sampled = "lua-callgrind exec --mode=sample -o profile --",
  waiting = "lua-callgrind exec --wait --",
}

local section = {
  title = "CPU time of nginx's two workers for each request under exec, over the plain time",
  columns = { "" },
}

-- Prints the workers' nanoseconds on a CPU before and after wrk, which prints its count between.
local SCRIPT = [[
  start=$PWD/test/hosts/servers/start PATH=$BENCH_BUILD:$PATH port=%d
  url=http://127.0.0.1:$port/fast
  chmod 755 "$BENCH_SCRATCH" && mkdir -p "$BENCH_SCRATCH/$port" && cd "$BENCH_SCRATCH/$port" || exit
  timeout 60 "$start" nginx $port %s 2>log &
  clocks() {
    for worker in $(pgrep -P "$(cat nginx.pid)"); do cat /proc/$worker/task/*/schedstat; done |
      awk '{ sum += $1 } END { printf "cpu %%.0f\n", sum }'
  }
  sleep 0.5
  wrk -t1 -c16 -d1s $url >/dev/null
  clocks; wrk -t1 -c16 -d3s $url; clocks
  kill "$(cat nginx.pid)"; wait]]

-- All servers run at the same time, so a change in the machine's speed hits them alike.
local function time_per_request()
  local pipes, times, port = {}, {}, FIRST_PORT
  for name, command in pairs(COMMANDS) do
    pipes[name], port = assert(io.popen(SCRIPT:format(port, command))), port + 1
  end
  for name, pipe in pairs(pipes) do
    local output = pipe:read "*a"
    pipe:close()
    local before, requests, after = output:match "cpu (%d+).-(%d+) requests in.*cpu (%d+)"
    assert(before and not output:find "Non%-2xx", output)
    times[name] = (after - before) / requests
  end
  return times
end

function section.run()
  if not package.loaded.jit then return end
  local ratios = { again = {}, sampled = {}, waiting = {} }
  for round = 1, ROUNDS do
    local times = time_per_request()
    for name, values in pairs(ratios) do values[round] = times[name] / times.plain end
  end
  bench.row("plain again", "%.3f", { bench.geometric_mean(ratios.again) })
  bench.row("sampled", "%.3f", { bench.geometric_mean(ratios.sampled) }, 1.05)
  bench.row("--wait", "%.3f", { bench.geometric_mean(ratios.waiting) }, 1.01)
end

return section
