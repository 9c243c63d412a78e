-- A tail call to a C function sends no return at all on LuaJIT.
-- edge: body -> rounds 5
-- edge: rounds -> math.floor 5
-- edge: body -> protects 5
-- edge: protects -> pcall 5
-- edge: pcall -> formats 5
-- edge: formats -> string.format 5
-- edge: body -> after 5
function rounds(x) return math.floor(x) end
function formats(...) return string.format("%d", ...) end
function protects(x) return pcall(formats, x) end
function after() end
function body()
  for i = 1, 5 do
    protects(rounds(i + 0.5))
    after()
  end
end
return body
