-- Times HTML pages in headless Chromium, through page.mjs.
local browser = {}

local CHECK = 'test -d node_modules && command -v "${CHROMIUM:-chromium}" >/dev/null'

-- Returns { first paint, zoom, invert } in milliseconds for each page, or says what is missing.
function browser.time_pages(paths)
  local status = os.execute(CHECK)
  if status ~= true and status ~= 0 then
    return print "needs Chromium and the npm packages: run tools/quickstart install check"
  end
  local pipe, times = assert(io.popen("node tools/bench/page.mjs " .. table.concat(paths, " "))), {}
  for i = 1, #paths do times[i] = { assert(pipe:read("*n", "*n", "*n")) } end
  pipe:close()
  return times
end

return browser
