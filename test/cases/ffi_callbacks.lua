-- An FFI call is a C function, and the caller of its callbacks.
-- vms: luajit
-- edge: compare -> leaf 3
-- edge: body -> compare 0
-- edge: body -> after 3
local ffi = require "ffi"
ffi.cdef "void *bsearch(void *, void *, size_t, size_t, int (*)(const void *, const void *));"
function leaf() end
function compare()
  leaf()
  return 0
end
function after() end
function body()
  for _ = 1, 3 do
    local one = ffi.new "int[1]"
    ffi.C.bsearch(one, one, 1, 4, compare)
    after()
  end
end
return body
