-- After the inner call returns from the line of `for`, the outer one goes on at that same line.
-- edge: descend -> descend 6
function descend(n)
  for _ = 1, 2 do if n == 0 then return end
    descend(n - 1)
  end
end
function body() descend(2) end
return body
