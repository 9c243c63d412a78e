-- Hosts in C, built with pkg-config against an installed copy.
local t = require "lib.harness"
local profile = require "lib.profile"

local make_variable, succeed = t.make_variable, t.succeed

local stage = succeed "pwd":gsub("\n", "") .. "/stage"
local libdir

-- Installs once. The pkg-config files are then told where the staged copy is.
local function install()
  t.need("make", "pkg-config")
  if libdir then return end
  if not table.concat(t.list(t.build_dir), " "):find "liblua%-callgrind" then
    t.lacks "a build with the C libraries"
  end
  succeed({ "make", "-s", "-C", t.build_dir, "install", "DESTDIR=" .. stage },
    { setup = "unset MAKEFLAGS" })
  for path in succeed { "find", stage, "-name", "*.pc" }:gmatch "[^\n]+" do
    t.write(path, (t.read(path):gsub("dir=", function(key) return key .. stage end)))
    libdir = path:match "(.*)/pkgconfig/"
  end
end

-- Builds a host and runs it in a new folder. Returns that folder and the output.
local function run_host(package, source, argument, compiler)
  install()
  local options = {
    cwd = t.folder(),
    env = { PKG_CONFIG_PATH = libdir .. "/pkgconfig:" .. (os.getenv "PKG_CONFIG_PATH" or "") },
  }
  if t.run({ "pkg-config", "--exists", package }, options).status ~= 0 then t.lacks(package) end
  succeed(("%s %s -Wall -Wextra -Werror -pthread %s -o host -Wl,-rpath,%s "
    .. "$(pkg-config --cflags --libs %s)"):format(compiler or make_variable "CC",
    make_variable "SANITIZER_CFLAGS", t.quote(source), t.quote(libdir), package), options)
  return options.cwd .. "/", succeed({ "./host", argument }, options)
end

for _, vm in ipairs(t.vms) do
  local name = vm:find "jit[^/]*$" and "luajit"
    or succeed { vm, "-e", "io.write((_VERSION:sub(5)))" }
  local package = "lua-callgrind-" .. name
  local function run_test_host(host)
    return (run_host(package, t.source_dir .. "/test/hosts/" .. host .. ".c"))
  end

  for clock, in_host in pairs { cpu = 100 / 2, wall = 200 / 3 } do
    t.test_by_chance(name .. ": the host's own " .. clock .. " time is no coroutine's", function()
      local folder = run_host(package, t.source_dir .. "/test/hosts/scheduler.c", clock)
      local text, total, shares = t.read(folder .. "loop.folded"), 0, {}
      for stack, count in text:gmatch "([^\n]+) (%d+)\n" do
        shares[stack], total = tonumber(count), total + count
      end
      for stack, share in pairs { ["(host)"] = in_host, ["worker;crunch"] = 100 - in_host } do
        t.by_chance(math.abs(100 * (shares[stack] or 0) / total - share) <= 5, text)
      end
    end)
  end

  t.test(name .. ": a sampled host survives errors that no Lua frame sees", function()
    t.equal(select(2, run_host(package, t.source_dir .. "/test/hosts/bare_errors.c")), "")
  end)

  t.test(name .. ": the example traces the old coroutines that it announces", function()
    local example = t.source_dir .. "/examples/host/"
    local folder, output = run_host(package, example .. "host.c", example .. "tasks.lua")
    t.matches(output, "^[1-9]%d* instructions and [1-9]%d* bytes in a frame\n$")
    local p = profile.read(folder .. "callgrind.out.000001")
    t.equal((p:calls("walker", "step")), 3 * 60)
  end)

  t.test(name .. ": states on several threads each get their own counts", function()
    local folder = run_test_host "threads"
    for number = 1, 4 do
      t.equal((profile.read(folder .. "thread" .. number):calls("work", "leaf")), 20000 * number)
    end
  end)

  t.test(name .. ": Allocated is what the host's allocator saw, which may also fail", function()
    profile.read(run_test_host "allocator" .. "churn")
  end)

  t.test(name .. ": what the host keeps is live, and held by the registry", function()
    local folder = run_test_host "leaks"
    local memory = profile.read(folder .. "out.000002")
    t.equal({ memory:own("(host)", "Live") // 1e5, memory:own("keep", "Live") // 1e5 }, { 10, 20 })
    local function held(file) return profile.read(folder .. file):inclusive "(registry)" end
    t.equal((held "callgrind.out.000001" - held "out.000001") // 1e5, 10)
  end)

  t.test(name .. ": a host notes frames, marks, counters and labels", function()
    local folder, counted = run_host(package, t.source_dir .. "/test/hosts/notes.c")
    local sum = 0
    for cost in t.read(folder .. "traced"):gmatch "#lcg labelled %d+ (%d+)" do sum = sum + cost end
    t.equal(sum, tonumber(counted))
    t.matches(t.read(folder .. "sampled"), " spawned\n.* 2%.5 entities\n.*#lcg frame %d+ 1 ")
  end)

  t.test(name .. ": C and Lua share a recording, which shows nothing of the API", function()
    local folder = run_test_host "control"
    for _, file in ipairs { "from-lua", "from-c" } do
      local p = profile.read(folder .. file)
      t.equal((p:calls("work", "leaf")), 1 + 2 + 5, file)
      t.equal({ (p:calls("outer", "inside")), (p:calls("inside", "work")) }, { 1, 2 }, file)
      local known = { p:get "(root)", p:get "outer", p:get "inside", p:get "work", p:get "leaf" }
      t.equal(#p.functions, #known + (file == "from-lua" and 1 or 0), table.concat(p:names(), " "))
    end
    local p = profile.read(folder .. "dumped")
    t.equal({ #p.functions, (p:calls("work", "leaf")) }, { 3, 10 })
  end)

  t.test(name .. ": mistakes give a status and a message", function()
    t.equal((profile.read(run_test_host "errors" .. "saved.000001"):calls("work", "leaf")), 3)
  end)

  t.test(name .. ": a page has its source, unless that is turned off", function()
    local game = t.write("game.lua", "function draw() end -- a secret\n")
    local folder = run_host(package, t.source_dir .. "/test/hosts/page.c", "../" .. game)
    t.contains(t.read(folder .. "with.html"), "a secret")
    t.equal(t.read(folder .. "without.html"):find "a secret", nil)
  end)

  t.test(name .. ": C++ can use the header", function()
    t.need "c++"
    local source = t.write("host.cpp", [[
      #include <lua-callgrind.h>
      #include <lua.hpp>
      int main() {
        lua_State *L = luaL_newstate();
        bool failed = lua_callgrind_start(L, nullptr) || lua_callgrind_stop(L, nullptr);
        lua_close(L);
        return failed;
      }
    ]])
    run_host(package, "../" .. source, nil, "c++ -pedantic")
  end)
end

t.test("the libraries export the header's functions alone, and need no liblua", function()
  t.need("nm", "readelf")
  install()
  local declared = {}
  local header = t.read(t.source_dir .. "/include/lua-callgrind.h")
  for name in header:gmatch "(lua_callgrind_[%w_]+)%(" do
    declared[name] = true
  end
  local libraries = succeed { "find", libdir, "-name", "liblua-callgrind-*.so" }
  t.contains(libraries, ".so")
  for library in libraries:gmatch "[^\n]+" do
    local exported = {}
    for name in succeed { "nm", "-D", "--defined-only", library }:gmatch "(%S+)\n" do
      exported[name] = true
    end
    t.equal(exported, declared, library)
    t.equal(succeed { "readelf", "-d", library }:match "NEEDED[^\n]*liblua[^\n]*", nil, library)
  end
end)
