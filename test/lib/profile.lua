-- A strict reader of callgrind files, which shares no code with the product.
--
--   profile   header[key], desc[key] (a list of values), events, totals[event], functions, edges,
--             body (the text after the header), corrections, nodes
--   function  name, file, self[event], lines[event][line], into and out (lists of edges)
--   edge      caller, callee, line (of the call), target (the callee's line), calls, cost[event],
--             is_reentry
--
-- `nodes` is the graph as a viewer sees it. In `functions` and `edges`, f'2 is part of f.
local t = require "lib.harness"

local Profile = {}
Profile.__index = Profile

local function append(list, value)
  list[#list + 1] = value
  return value
end

local function zeros(events)
  local costs = {}
  for _, event in ipairs(events) do costs[event] = 0 end
  return costs
end

local function parse_costs(events, text)
  local costs, count = {}, 0
  local rest = text:gsub(" (%d+)", function(digits)
    count = count + 1
    costs[assert(events[count], "too many columns")] = tonumber(digits)
    return ""
  end)
  assert(rest == "" and count == #events, "not one integer for each event")
  return costs
end

-- Expands "(id) name" and "(id)".
local function expand(names, text)
  local id, name = text:match "^%((%d+)%) ?(.*)$"
  assert(id, "the name is not compressed")
  if name == "" then return assert(names[id], "the id is not defined"), id end
  assert(not names[id], "the id is defined twice")
  names[id] = name
  return name, id
end

local function parse_header_line(profile, line)
  local key, value = line:match "^(%a+): (.*)$"
  assert(key, "not a header line")
  profile.header[key] = value
  if key == "desc" then
    local topic, text = value:match "^(.-): (.*)$"
    profile.desc[topic] = profile.desc[topic] or {}
    append(profile.desc[topic], text)
  elseif key == "events" then
    profile.events = {}
    for event in value:gmatch "%S+" do append(profile.events, event) end
  end
end

-- Returns a function that takes each line of the body in turn.
local function body_parser(profile)
  local file_names, function_names, by_id = {}, {}, {}
  local is_resumed
  local file, current, callee_file, callee, edge
  local last_line = 0

  local function function_in(path, text)
    local name, id = expand(function_names, text)
    if not by_id[id] then
      local fn = { name = name, file = assert(path, "no fl="), lines = {}, into = {}, out = {} }
      fn.self = zeros(profile.events)
      for _, event in ipairs(profile.events) do fn.lines[event] = {} end
      by_id[id] = append(profile.functions, fn)
    end
    assert(by_id[id].file == path, "the function's id is used in two files")
    return by_id[id]
  end

  local function position(text)
    if text == "*" then return last_line end
    local line = assert(tonumber(text:match "^[+-]?%d+$"), "not a position")
    line = text:find "^[+-]" and last_line + line or line
    assert(line >= 0, "a negative line")
    return line
  end

  local function cost_line(line)
    local where, columns = line:match "^(%S+)(.*)$"
    local costs = parse_costs(profile.events, columns)
    last_line = position(where)
    if edge then
      edge.line, edge.cost = last_line, costs
      append(profile.edges, edge)
      append(edge.caller.out, edge)
      append(edge.callee.into, edge)
      edge, callee, callee_file = nil, nil, nil
      return
    end
    for event, cost in pairs(costs) do
      current.self[event] = current.self[event] + cost
      if cost > 0 then
        current.lines[event][last_line] = (current.lines[event][last_line] or 0) + cost
      end
    end
  end

  return function(line)
    assert(not profile.totals, "a line after the totals")
    if line:find "^#" then
      is_resumed = line == "#lcg resumed"
      local kind, caller, at, target, costs = line:match "^#lcg (%a+) (%d+) (%S+) (%S+)( .*)$"
      if kind == "omitted" or kind == "repeated" then
        append(profile.corrections, { caller = assert(by_id[caller]), line = tonumber(at),
          callee = target ~= "*" and assert(by_id[target]) or nil,
          sign = kind == "omitted" and 1 or -1, cost = parse_costs(profile.events, costs) })
      end
      return
    end
    local key, value = line:match "^(%a+)=(.*)$"
    assert(not (edge and key), "a call without its cost")
    if key == "fl" then
      file = expand(file_names, value)
    elseif key == "fi" then -- the type of a path's objects
      assert(profile.desc.Mode[1] == "heap", "costs in another file")
      expand(file_names, value)
    elseif key == "fn" then
      current = function_in(file, value)
    elseif key == "cfl" or key == "cfi" then
      callee_file = expand(file_names, value)
    elseif key == "cfn" then
      callee = function_in(callee_file or file, value)
    elseif key == "calls" then
      local calls, target = value:match "^(%d+) (%S+)$"
      edge = { caller = current, callee = assert(callee, "no cfn="), calls = tonumber(calls) }
      edge.target, edge.is_resumed, is_resumed = position(target), is_resumed, false
    elseif line:find "^totals:" then
      profile.totals = parse_costs(profile.events, line:sub(#"totals:" + 1))
    else
      cost_line(line)
    end
  end
end

local function without_levels(name)
  return (name:gsub("'[234](>*)$", "%1"))
end

local function fold_levels(profile)
  local nodes, edges, by_name, folded = profile.functions, profile.edges, {}, {}
  profile.nodes, profile.functions, profile.edges = nodes, {}, {}
  for _, node in ipairs(nodes) do
    local name = without_levels(node.name)
    local fn = by_name[node.file .. "\n" .. name]
    if not fn then
      fn = { name = name, file = node.file, self = zeros(profile.events), lines = {}, into = {},
        out = {} }
      by_name[node.file .. "\n" .. name] = append(profile.functions, fn)
    end
    for event, lines in pairs(node.lines) do
      fn.self[event], fn.lines[event] = fn.self[event] + node.self[event], fn.lines[event] or {}
      for line, cost in pairs(lines) do
        fn.lines[event][line] = (fn.lines[event][line] or 0) + cost
      end
    end
    folded[node] = fn
  end
  for _, raw in ipairs(edges) do
    local edge = append(profile.edges, { caller = folded[raw.caller], callee = folded[raw.callee],
      line = raw.line, target = raw.target, calls = raw.is_resumed and 0 or raw.calls,
      cost = raw.cost, is_reentry = raw.callee.name:find "'[234]$" ~= nil })
    append(edge.caller.out, edge)
    append(edge.callee.into, edge)
  end
  for _, correction in ipairs(profile.corrections) do
    correction.caller, correction.callee = folded[correction.caller], folded[correction.callee]
  end
  return profile
end

local function parse(text)
  local profile = setmetatable(
    { header = {}, desc = {}, functions = {}, edges = {}, corrections = {} }, Profile)
  assert(text:find "^# callgrind format\n", "the marker line is missing")
  assert(text:sub(-1) == "\n", "the last line is cut short")
  local parse_body_line = body_parser(profile)
  for line in text:gmatch "([^\n]*)\n" do
    if line ~= "" and (profile.events or not line:find "^#") then
      local ok, problem
      if profile.events then
        ok, problem = pcall(parse_body_line, line)
      else
        ok, problem = pcall(parse_header_line, profile, line)
      end
      if not ok then error(("%s in the line %q"):format(problem, line), 0) end
    end
  end
  assert(profile.totals, "the totals are missing")
  profile.body = text:match "\nevents: [^\n]*\n(.*)$"
  return fold_levels(profile)
end

-- Queries. A name matches itself with any suffix: "pcall" matches "pcall <update>".
-- The event defaults to the first.

local function is_named(fn, name)
  return fn.name == name or fn.name:sub(1, #name + 1) == name .. " "
end

local function sum(edges, event)
  local total = 0
  for _, edge in ipairs(edges) do total = total + edge.cost[event] end
  return total
end

-- The sorted names of all functions, or of those in one file.
function Profile:names(file)
  local names = {}
  for _, fn in ipairs(self.functions) do
    if not file or fn.file == file then append(names, fn.name) end
  end
  table.sort(names)
  return names
end

function Profile:all(name)
  local found = {}
  for _, fn in ipairs(self.functions) do
    if is_named(fn, name) then append(found, fn) end
  end
  return found
end

-- The one function of that name.
function Profile:get(name)
  local found = self:all(name)
  if #found ~= 1 then
    error(("%d functions are named %s in: %s")
      :format(#found, name, table.concat(self:names(), ", ")), 2)
  end
  return found[1]
end

-- The calls from one name to another, and their cost, counted once for each stack.
function Profile:calls(caller, callee, event)
  local calls, cost = 0, 0
  for _, edge in ipairs(self.edges) do
    if is_named(edge.caller, caller) and is_named(edge.callee, callee) then
      calls, cost = calls + edge.calls, cost + edge.cost[event or self.events[1]]
    end
  end
  for _, each in ipairs(self.corrections) do
    if not each.line and is_named(each.caller, caller) and is_named(each.callee, callee) then
      cost = cost + each.sign * each.cost[event or self.events[1]]
    end
  end
  return calls, cost
end

-- The calls of a name, keyed by the caller's full name.
function Profile:callers(name)
  local callers = {}
  for _, edge in ipairs(self.edges) do
    if is_named(edge.callee, name) then
      callers[edge.caller.name] = (callers[edge.caller.name] or 0) + edge.calls
    end
  end
  return callers
end

function Profile:own(name, event)
  return self:get(name).self[event or self.events[1]]
end

-- The cost of all calls into the one function of that name.
function Profile:inclusive(name, event)
  local total = 0
  for _, edge in ipairs(self:get(name).into) do
    total = total + (edge.is_reentry and 0 or edge.cost[event or self.events[1]])
  end
  return total
end

-- Own costs as { [file] = { [line] = cost } }.
function Profile:lines(event)
  local files = {}
  for _, fn in ipairs(self.functions) do
    for line, cost in pairs(fn.lines[event or self.events[1]]) do
      files[fn.file] = files[fn.file] or {}
      files[fn.file][line] = (files[fn.file][line] or 0) + cost
    end
  end
  return files
end

-- Invariants

local function reachable_from(fn)
  local seen, queue = {}, { fn }
  for _, caller in ipairs(queue) do
    for _, edge in ipairs(caller.out) do
      if not seen[edge.callee] then seen[edge.callee] = append(queue, edge.callee) end
    end
  end
  return seen
end

-- Raises unless the profile has the properties that every traced profile must have.
function Profile:check()
  local identities, cyclic = {}, {}
  local root
  for _, node in ipairs(self.nodes) do root = node.name == "(root)" and node or root end
  local from_root = reachable_from(root)
  for _, fn in ipairs(self.nodes) do
    -- KCachegrind tells functions apart by name and base name of the file.
    local identity = fn.name .. " in " .. fn.file:match "[^/]*$"
    assert(not identities[identity], "a viewer would merge two of " .. identity)
    identities[identity] = true
    local stands_alone = fn == root or fn.name == "(dropped)" and #fn.into == 0 -- only in stacks
    assert(stands_alone ~= (from_root[fn] ~= nil), identity .. " is not below (root)")
    cyclic[fn] = reachable_from(fn)[fn]
    for _, edge in ipairs(fn.into) do assert(edge.calls > 0, "calls=0 into " .. fn.name) end
  end
  for _, event in ipairs(self.events) do
    local total, own = self.totals[event], 0
    for _, fn in ipairs(self.nodes) do
      local into, out = sum(fn.into, event), sum(fn.out, event)
      own = own + fn.self[event]
      assert(into <= total, "the calls of " .. fn.name .. " pass 100%")
      if fn == root then
        t.equal({ fn.self[event], out }, { 0, total }, "own cost and cost out of (root)")
      elseif cyclic[fn] then
        assert(fn.self[event] <= into, fn.name .. " costs more than its calls do")
      else
        t.equal(into, fn.self[event] + out, "cost into " .. fn.name)
      end
    end
    t.equal(own, total, "sum of own " .. event)
  end
  return self
end

return {
  parse = parse,
  -- Parses a file and checks its invariants.
  read = function(path) return parse(t.read(path)):check() end,
}
