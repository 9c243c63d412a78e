-- On Lua 5.4 a generic for reaches its first call with no event, from the line of "do".
-- All three calls are on the line of "upto, 2, 0".
-- edge: body -> upto 3
function upto(last, i) return i < last and i + 1 or nil end
function body()
  for _ in upto, 2, 0
  do
    type(1)
  end
end
return body
