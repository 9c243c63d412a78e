-- Makes small Lua programs from a seed. They end, raise no error, and always run the same
-- instructions. A seed gives the same program on every VM, but for syntax that the VM lacks.
--
-- A program is a chunk that finds in package.loaded "support", and "doomed": a list of objects that
-- nothing else refers to, with their shared metatable in the field `metatable`.
-- No two of its functions begin on one line.
--
-- In the templates, $name expands to one of the rule's choices, ~ is a space or a line break, and
-- @ is a number that is unique to the expansion. The locals a, b and c mostly hold numbers.
local load = loadstring or load

local FUNCTIONS, MAX_DEPTH = 4, 3

-- A choice is a template, or a table with a template and these fields:
--   weight   relative to 1
--   needs    a chunk that compiles if the VM can run it; if not, a plain assignment stands in
--   vararg   if it uses "..."
-- At MAX_DEPTH, a rule gives way to the one that `simpler` names.
local rules = {}
local simpler = { statement = "simple", value = "atom", condition = "comparison" }

local GOTO, BITWISE, CLOSE = "goto x ::x::", "return 1 // 1 & 1", "local x <close> = nil"

rules.variable = { "a", "b", "c", "a", "b", "c", "shared" }
rules.small = { "1", "2", "3" }
rules.atom = { { "$variable", weight = 6 }, "$small", "0.5", "70000", "list[$small]", "list.n" }
rules.arithmetic = { "+", "+", "-", "*", "/", "%" }
rules.order = { "<", "<=", ">", ">=" }
rules.equality = { "==", "\1=" } -- \1 stands for a tilde
rules.object = { "O", "O", "P", "C" } -- O and P have metamethods in Lua, C has them in C
rules.slot = { "1", "2" }

rules.named = {}
for i = 1, FUNCTIONS do rules.named[i] = "f" .. i end
rules.callee = { { "$named", weight = 6 }, "leaf", "O", "$closure" }
rules.callback = { { "$named", weight = 4 }, "leaf", "$closure" }
rules.handler = { { "$named", weight = 2 }, "leaf", "type", "resumer", "failer", "$closure" }
rules.arguments = { "", "$value", "$value,~$value", "a,~b,~c,~4", { "a,~...", vararg = true } }

rules.comparison = { "$atom~$order~$atom", "$atom~$equality~$atom", "fuel % 2 == 0", "$variable" }
rules.condition = {
  { "$comparison", weight = 4 },
  "$value~$order~$value", "$condition~and~$condition", "$condition~or~$condition",
  "not~($condition)", "O~$order~P", "O~$equality~P", "C~$order~D", "C~$equality~D",
  "a~$equality~nil", "b~$equality~'text'",
}

rules.value = {
  { "$atom", weight = 8 },
  { "$value~$arithmetic~$value", weight = 4 },
  "($value)~^~2", "- $atom", "#list", "($condition~and~$value~or~$value)", "(nil~or~$value)",
  "('1'~$arithmetic~$value)", "($value~+~'0x2')", "(- '3')", "#(room() and~a~..~'-'~..~b)",
  "(O~$arithmetic~$value)", "($value~$arithmetic~$object)", "($object~^~2)", "(- $object)",
  "#$object", "$object.missing", "$object[~$atom~]", "Heir.missing",
  "(room() and~O~..~a~..~P)", "(room() and~'x'~..~'y'~..~O~..~'z'~..~1)",
  "(room() and~C~..~C~..~D~or~1)",
  { "($named($arguments)~or~1)", weight = 2 },
  "leaf($value)", "(O($arguments)~or~1)", "(list:method($arguments)~or~1)",
  "math.floor($value)", "math.floor('1')", "#string.sub(12,~1)", "math.max($value,~$value)",
  "#tostring(O)", "#{~$value,~$value,~x~=~$value,~[2.5]~=~$value,~leaf(a)~}", "#{~1,~2~}",
  "select('#',~$named($arguments))",
  { "select('#',~...)", vararg = true }, { "#{~...~}", vararg = true },
  { "((...)~or~1)", vararg = true },
  { "(fuel~//~2~&~3~|~fuel~<<~1)", needs = BITWISE },
  { "((O~&~a)~+~(1~>>~P)~+~(O~//~2)~+~(\1O))", needs = BITWISE },
}

rules.fault = {
  "error('raised')", "error({})", "assert(a~==~nil)", "nofn($arguments)", "list:absent()",
  "a~=~b~+~1~+~{}~+~c", "a~=~b~+~nofn.x~+~c", "a~=~b~*~2 nofn.x~=~a b~=~1", "a~=~#nofn",
  "keep = {} room() a~=~b~..~keep~..~c", "a~=~1~+~'text'~+~c", "a~=~b~<~{}",
  "a~=~1 list[nofn]~=~a b~=~2",
  "for _ = 1,~{} do a = 1 end", "for _ in~nofn do a = 1 end", "math.floor({})",
  "a~=~b~+~Broken.x~+~c", "a~=~b~+~(Broken~+~1)~+~c", "a~=~b~+~(Broken~-~1)~+~c",
  { "a~=~b~+~1~//~0~+~c", needs = BITWISE }, { "local _ <close>~=~1", needs = CLOSE },
}

rules.exit = {
  "return", "return~$value", "return~$value,~$value", { "return~$named($arguments)", weight = 4 },
  "return~O($arguments)", "return~leaf(a)", "return~math.floor(a)", "return~math.floor('1')",
  "return~tostring(O)", "return~C(a)", "return~pcall($callee,~a)", "return~nofn($arguments)",
  "return~error('raised')", "return~coroutine.yield(a)", "return~table.remove({~1,~2~},~1)",
  "return~coroutine.resume(thread($slot,~$named))", { "return~...", vararg = true },
}

rules.simple = {
  { "$variable~=~$value", weight = 4 },
  "a,~b~=~b,~$value", "list[$small]~=~$value", "$object.field~=~$value", "local c~=~$value",
  "local _,~_,~_", "$named($arguments)",
}

rules.block = { "$statement", "$statement\n$statement", "$statement~$statement\n$simple" }

rules.statement = {
  { "$simple", weight = 14 },
  { "if~$condition~then~$block~end", weight = 2 },
  "if~$condition~then~$block~else~$block~end",
  "if~$condition~then~$simple~elseif~$condition~then~$block~else~$simple~end",
  { "if~$condition~then~$exit~end", weight = 4 },
  { "if~$condition~then~$fault~end", weight = 4 },

  "for i = 1,~fuel % 3~do~a = i~$block~end", "for _ =~2,~1,~-0.5~do~$simple~end",
  "for _ = '1',~2~do~end", "for _ = 1, 3 do~$simple~if~$condition~then~break~end~end",
  "for _, b in~ipairs({~1,~2~})~do~$block~end", "for a in~pairs({~1,~2~})~do!a~$block~end",
  "for a, b, _ in~next,~{~1,~2~}~do!a~$simple~end", "for a in~upto,~2,~0~do!a~$block~end",
  -- LuaJIT rewrites a loop over "next" when it first meets another iterator.
  "for i = 1, 3 do local next = i == 2 and stop or next~for a in~next,~{ 1 }~do!a~$simple~end~end",
  "for a in~coroutine.wrap(producer)~do!a~$simple~end",
  "do local i = 0~while~i < 2~do~i = i + 1~$block~end~end",
  "do local i = 0~while true do~i = i + 1~if i > 2~or~$condition~then break end~$simple~end~end",
  "do local i = 0~repeat~i = i + 1~$block~until~i > 1~or~$condition~end",
  "do local i = 0~repeat local x = i + 1~i = x~keep = \nfunction() return x end~until~x > 1~end",
  "for i = 1, 2 do!i~keep = \nfunction() i = i + 1 return i end~a = keep()~end",
  { "do local i = 0~::again@::~i = i + 1~do~$block~end~if i < 2 then~goto again@~end~end",
    needs = GOTO },
  { "for _ = 1, 2 do~if~$condition~then~goto skip@~end~do~$block~end~::skip@::~end",
    needs = GOTO },

  "do local g =~$closure~g(a)~g(b)~end",
  "a = table.remove({~1,~2,~3~},~1)",
  "setmetatable(setmetatable({},~{}),~{})",
  { "do local _ <close> =~O~$block~end", needs = CLOSE, weight = 2 },
  { "do local _ <close> =~C~local _ <close> =~P~$simple~$fault~end", needs = CLOSE },
  { "for _ in~upto,~2,~0,~O~do~$block~end", needs = CLOSE },

  { "pcall($callee,~$value)", weight = 3 },
  "pcall(\nfunction()~$plain_simple~$plain_fault~end)", "pcall(pcall,~$callee)", "pcall(nofn)",
  { "xpcall($callback,~$handler)", weight = 2 },
  "xpcall(\nfunction()~$plain_simple~$plain_fault~end,~$handler)",
  "xpcall(\nfunction()~return~nofn()~end,~$handler)",
  { "support.pcall_each($callee,~$callee,~$named)", weight = 2 },
  "support.pcall_each(\nfunction()~$plain_fault~end,~$callee)",
  "support.pcall_each(\nfunction()~$plain_exit~end,~$callee)",
  "table.sort({~3,~1,~2~},~\nfunction(x, y)~$plain_simple~return~x < y~end)",
  "string.gsub('12',~'.',~$callback)", "string.gsub('ab',~'.',~string.upper)",
  "string.gsub('ab',~'.',~O)",

  { "coroutine.resume(thread($slot,~$callback),~$value)", weight = 4 },
  { "if in_coroutine() then~coroutine.yield($value)~end", weight = 5 },
  "pcall(coroutine.yield)", "coroutine.wrap($callback)($arguments)",
  "pcall(wrapped($slot,~$named),~a)", "coroutine.resume(coroutine.create(pcall_body),~$named)",
  "support.resume_each(coroutine.create($named),~coroutine.create($callback))",
  "do local co = thread($slot,~$named)~if suspended(co) then~support.resume_each(co)~end~end",
  "threads[$slot]~=~nil",
  { "do local co = thread($slot,~$named)~if suspended(co) then~coroutine.close(co)~end~end",
    needs = CLOSE },

  -- A restart makes the next allocation collect, in the middle of whatever runs then.
  "litter()~collectgarbage('restart')~a = a + 1~keep =~{}~b = b + 1",
  { "litter()~collectgarbage()", weight = 0.5 },
  { "collectgarbage('stop')~doomed[$slot] = nil~collectgarbage()~collectgarbage('restart')",
    weight = 0.5 },
}

-- Whatever can call itself burns fuel, so every program ends.
local GUARD = "fuel = fuel - 1~if fuel < 0 then~return 1~end\n"
rules.body = { GUARD .. "local a, b, c =~tonumber(x) or 1,~fuel,~2\n$block\n$block\n$ending" }
rules.short_body = { GUARD .. "$statement\n$ending" }
rules.ending = {
  "return~a", "return~$value", { "$exit", weight = 2 }, "",
  "return $named(a)\n+ 1", -- A recursive call returns from the line on which its caller goes on.
}
rules.closure = { "\nfunction()~$plain_short_body~end", "\nfunction(...)~$vararg_short_body~end" }
rules.definition = { "(x)\n$plain_body\nend", "(x, ...)\n$vararg_body\nend" }
rules.shallow = { "leaf", "one", "forward" }
rules.registers = { ("_, "):rep(29) .. "_" }
rules.metamethod = {
  { "leaf", weight = 6 }, { "one", weight = 3 }, { "forward", weight = 2 }, "$named",
}

-- The finalizer of `litter` may run at any time, so it has no effect that the program could see.
-- On LuaJIT, catching an error has one: a message handler that then fails is called again.
-- Debian's Lua 5.4.4 uses freed memory if the stack moves during __concat, so `room` grows it.
local PROGRAM = [[
local support, doomed = package.loaded.support, package.loaded.doomed
local fuel, shared, keep, list, threads, wraps = 0, 1, nil, { 1, 2, 3, n = 3 }, {}, {}
local O, P, C, D, Heir, Broken, f1, f2, f3, f4
local function one() return 1 end
local function leaf(x)~local y = fuel~*~2~return y~+~1~end
local function stop() end
local function room()
  local $registers
  local $registers
  local $registers
  return true
end
local function forward(...)~return~leaf(...)~end
local function upto(last, i)~if i < last then~return i + 1~end~end
local function producer()~coroutine.yield(1)~coroutine.yield(2)~end
local function pcall_body(f)~pcall(f)~return~pcall(f)~end
local function suspended(co) return coroutine.status(co) == "suspended" end
local function in_coroutine() local co, main = coroutine.running() return co and not main end
local function thread(slot, f)
  local co = threads[slot]
  if not co or coroutine.status(co) == "dead" then co = coroutine.create(f) end
  threads[slot] = co
  return co
end
local function wrapped(slot, f)
  if not wraps[slot] or fuel % 4 == 0 then wraps[slot] = coroutine.wrap(f) end
  return wraps[slot]
end
local function resumer()~coroutine.resume(thread(1, f1))~return 1~end
local function failer()~fuel = fuel - 1~if fuel % 3 > 0 then~return 1~+~{}~end~end
local function finalizer()
  for _ = 1, 3 do one() end
  if not jit then pcall(error) end
end
local function litter()
  if newproxy then getmetatable(newproxy(true)).__gc = finalizer
  else setmetatable({}, { __gc = finalizer }) end
end
function doomed.metatable.__gc() coroutine.wrap(producer)() end
function f1$definition
function f2$definition
function f3$definition
function f4$definition
list.method = $named
local lua = {
  __add = $metamethod, __sub = $metamethod, __mul = $metamethod, __div = $metamethod,
  __mod = $metamethod, __pow = $metamethod, __unm = $metamethod, __len = $metamethod,
  __idiv = $metamethod, __band = $metamethod, __shr = $metamethod, __bnot = $metamethod,
  __eq = $metamethod, __lt = $metamethod, __le = $metamethod,
  __concat = _VERSION == "Lua 5.4" and $shallow or $metamethod,
  __index = $metamethod, __newindex = $metamethod, __call = $metamethod, __close = $metamethod,
  __tostring = function()~return~"O"~end,
}
local zero = support.zero
local native = {
  __add = zero, __sub = zero, __mul = zero, __div = zero, __mod = zero, __pow = zero,
  __unm = zero, __len = zero, __index = zero, __concat = rawequal, __newindex = rawequal,
  __eq = rawequal, __lt = rawequal, __le = zero, __call = zero, __close = type,
}
O, P = setmetatable({}, lua), setmetatable({}, lua)
C, D = setmetatable({}, native), setmetatable({}, native)
Heir = setmetatable({}, { __index = O })
Broken = setmetatable({}, { __index = error, __add = math.floor, __sub = 1 })
fuel = 5 pcall(f1, 1)
fuel = 5 support.pcall_each(f2, f1)
fuel = 5 xpcall(f3, $named)
fuel = 5 coroutine.resume(thread(1, f4))
fuel = 5 coroutine.resume(thread(1, f2))
]]

for _, choices in pairs(rules) do
  choices.total = 0
  for i, choice in ipairs(choices) do
    choice = type(choice) == "table" and choice or { choice }
    choice.weight = choice.weight or 1
    choice.lacking = choice.needs and not load(choice.needs)
    choices[i], choices.total = choice, choices.total + choice.weight
  end
end

-- Returns the source text of the program for a seed, which is a positive integer.
return function(seed)
  local state, depth, expansions, vararg = seed % 2147483646 + 1, 0, 0, false

  -- In [0, 1). The products are exact in a double.
  local function random()
    state = state * 48271 % 2147483647
    return state / 2147483647
  end
  for _ = 1, 3 do random() end

  local function choose(choices)
    local left = random() * choices.total
    for _, choice in ipairs(choices) do
      left = left - choice.weight
      if left < 0 and (vararg or not choice.vararg) then return choice end
    end
    return choices[1]
  end

  -- "$plain_name" and "$vararg_name" are "$name" in a function of that kind.
  local function expand(name)
    local outer_depth, outer_vararg = depth, vararg
    if not rules[name] then
      local kind
      kind, name = name:match "^(%a+)_(.*)$"
      vararg = kind == "vararg"
    end
    if simpler[name] then
      depth = depth + 1
      if depth >= MAX_DEPTH then name = simpler[name] end
    end
    local choice = choose(rules[name])
    local text = choice[1]
    if choice.needs then
      expansions = expansions + 1
      text = text:gsub("@", expansions)
    end
    text = text:gsub("%$([%a_]+)", expand)
    depth, vararg = outer_depth, outer_vararg
    if choice.lacking then return name == "value" and "1" or "a = 1" end
    return text
  end

  local text = PROGRAM:gsub("%$([%a_]+)", expand)
  text = text:gsub("~", function() return random() < 0.4 and "\n" or " " end)
  -- Where a loop's variable is a constant, "!a" gives the body a copy to assign to.
  text = text:gsub("!(%a)", load "for i = 1, 2 do i = 1 end" and "" or " local %1 = %1;")
  return (text:gsub("\1", "~"))
end
