-- Programs that strain a profiler, for test/scenarios/scale.lua and the benchmark `scale`.
-- prepare(size) returns the job, which calls the global `leaf` and returns how often it did.
-- `size` is the full one, far above ordinary use.
-- luacheck: globals leaf
local load_text = loadstring or load

function leaf() end

local function overflow(size)
  local depth
  local function dive()
    depth = depth + 1
    if depth < size then dive() else error "deep enough" end
  end
  return function()
    depth = 0
    assert(not pcall(dive))
    leaf()
    return 1
  end
end

-- They end by returning, by an error, or not at all, with or without a tail call open.
local function coroutines(size)
  local function wait() coroutine.yield() end
  local bodies = {
    function() leaf() end,
    function() leaf() error() end,
    function() leaf() wait() end,
    function() leaf() return wait() end,
  }
  return function()
    for i = 1, size do coroutine.resume(coroutine.create(bodies[i % #bodies + 1])) end
    return size
  end
end

local function chunks(name_of)
  return function(size)
    return function()
      for i = 1, size do assert(load_text("leaf() return " .. i, name_of(i)))() end
      return size
    end
  end
end

-- As a file's name, as a label, and as the source itself.
local function long_name(size)
  local name, source = ("n"):rep(size), "local function inner() leaf() end inner()"
  return function()
    for _, prefix in ipairs { "@", "=", source .. " --" } do
      assert(load_text(source, prefix .. name))()
    end
    return 3
  end
end

-- A ring of tables that all lead back to _G, and that is both wide and long.
local function cyclic_globals(size)
  local ring, count = {}, math.floor(size / 5)
  for i = 1, count do
    ring["node" .. i] = { globals = _G, ring = ring, method = function() return i end }
  end
  for i = 1, count do ring["node" .. i].next = ring["node" .. i % count + 1] end
  rawset(_G, "ring", ring)
  return function()
    ring.node1.method()
    leaf()
    return 1
  end
end

return {
  { name = "overflow", size = 1e6, prepare = overflow },
  { name = "coroutines", size = 1e6, prepare = coroutines },
  { name = "chunks", size = 1e5, prepare = chunks(function(i) return "@dir" .. i .. "/a.lua" end) },
  { name = "strings", size = 1e5, prepare = chunks(function() end) },
  { name = "reloads", size = 1e5, prepare = chunks(function() return "=same" end) },
  { name = "name", size = 1e7, prepare = long_name },
  { name = "globals", size = 1e6, prepare = cyclic_globals },
}
