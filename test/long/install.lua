-- Each way of installing. After it the checkout is removed, and the main job must still work.
local t = require "lib.harness"
local read = require("lib.profile").read

local VERSIONS = { "5.1", "5.2", "5.3", "5.4" }
local here = t.run("pwd").stdout:match "[^\n]*"

local function shell(command, cwd)
  local result = t.run(command, { cwd = cwd, setup = "unset LUA_PATH LUA_CPATH MAKEFLAGS" })
  t.equal(result.status, 0, command .. "\n" .. result.stdout:sub(-2000) .. result.stderr)
  return result.stdout
end

local function checkout()
  local folder = here .. "/" .. t.folder() .. "/lua-callgrind"
  shell(("git clone -q %s %s"):format(t.quote(t.source_dir), t.quote(folder)))
  return folder
end

local function main_job(prefix, version, lua)
  local cwd = t.folder()
  t.write(cwd .. "/app.lua", "function leaf() end for _ = 1, 7 do leaf() end")
  t.write(cwd .. "/draw.lua", [[
    local callgrind = require "callgrind"
    callgrind.start "draw.out" dofile "app.lua" callgrind.stop()]])
  shell(("LUA_CPATH=%s %s draw.lua")
    :format(t.quote(prefix .. "/lib/lua/" .. version .. "/?.so"), lua), cwd)
  local command = t.quote(prefix .. "/bin/lua-callgrind")
  shell(("%s run --lua=%s -o run.out app.lua && %s convert -o run.html run.out")
    :format(command, lua, command), cwd)
  shell(("%s exec -o exec.out -- %s app.lua"):format(command, lua), cwd)
  t.equal(read(cwd .. "/exec.out"):calls("(main)", "leaf"), 7)
  t.equal(read(cwd .. "/draw.out"):calls("(main)", "leaf"), 7)
  t.equal(read(cwd .. "/run.out"):calls("(main)", "leaf"), 7)
  t.contains(t.read(cwd .. "/run.html"), "for _ = 1, 7 do leaf() end")
end

for _, version in ipairs(VERSIONS) do
  local function luarocks(tree, words, cwd)
    shell(("luarocks --lua-version=%s --tree=%s %s CFLAGS=-O0")
      :format(version, t.quote(tree), words), cwd)
  end

  local function works(tree)
    main_job(tree, version, "lua" .. version)
    if version == "5.1" then main_job(tree, version, "luajit") end
  end

  t.test("LuaRocks, from a checkout and from the rock packed there, for Lua " .. version, function()
    t.need("luarocks", "git", "zip")
    local source, tree, second = checkout(), here .. "/made" .. version, here .. "/rock" .. version
    luarocks(tree, "make", source)
    shell("rm -rf " .. t.quote(source))
    works(tree)
    local shelf = t.folder()
    luarocks(tree, "pack lua-callgrind", shelf)
    shell("rm -rf " .. t.quote(tree))
    luarocks(second, "install ./*.rock", shelf)
    works(second)
  end)

  t.test("LuaRocks, from a git URL, for Lua " .. version, function()
    t.need("luarocks", "git")
    local source, tree, cwd = checkout(), here .. "/cloned" .. version, t.folder()
    local name = "/lua-callgrind-dev-1.rockspec"
    t.write(cwd .. name, (t.read(source .. name):gsub("git%+file://%.", "git+file://" .. source)))
    luarocks(tree, "build ." .. name, cwd)
    shell("rm -rf " .. t.quote(source))
    works(tree)
  end)
end

t.test("LuaRocks again in one checkout, in parallel, for the same Lua and for another", function()
  t.need("luarocks", "git")
  local source, tree = checkout(), here .. "/again"
  for _, version in ipairs { "5.4", "5.4", "5.1" } do
    shell(("MAKEFLAGS=-j2 luarocks --lua-version=%s --tree=%s make CFLAGS=-O0")
      :format(version, t.quote(tree)), source)
    main_job(tree, version, "lua" .. version)
  end
end)

t.test("the source archive, without autotools, into a DESTDIR, and out again", function()
  t.need("autoreconf", "git")
  local source, unpacked, stage = checkout(), t.folder(), here .. "/stage"
  shell("./autogen.sh && ./configure && make dist", source)
  shell(("tar xf %s/*.tar.gz --strip-components=1 && rm -rf %s")
    :format(t.quote(source), t.quote(source)), unpacked)
  local broken = here .. "/" .. t.folder()
  for _, tool in ipairs { "aclocal", "autoconf", "automake", "autoreconf", "libtoolize", "node" } do
    for _, name in ipairs { tool, tool .. "-1.16" } do
      shell(("ln -s /bin/false %s/%s"):format(t.quote(broken), name))
    end
  end
  local make = ("PATH=%s:$PATH; make -j2 DESTDIR=%s"):format(t.quote(broken), t.quote(stage))
  shell("./configure --prefix=/opt/lcg CFLAGS=-O0 && " .. make .. " install", unpacked)
  shell(("cp -a %s kept"):format(t.quote(stage)))
  shell(make .. " uninstall", unpacked)
  t.equal(shell("find stage ! -type d"), "")
  shell("rm -rf " .. unpacked)
  for _, version in ipairs(VERSIONS) do
    main_job(here .. "/kept/opt/lcg", version, "lua" .. version)
  end
  main_job(here .. "/kept/opt/lcg", "5.1", "luajit")
end)
