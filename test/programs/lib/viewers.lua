-- Drives callgrind_annotate and KCachegrind. Both exit as usual after a bad line, so what counts
-- is their `complaints`: a list of the lines in which they object.
local t = require "lib.harness"

local viewers = {}

local function lines_with(text, pattern)
  local found = {}
  for line in text:gmatch "[^\n]+" do
    if line:find(pattern) then found[#found + 1] = line end
  end
  return found
end

local function number(digits)
  return tonumber((digits:gsub(",", "")))
end

-- Runs callgrind_annotate with any further arguments. Returns what t.run does, and `complaints`,
-- `total`, costs["FILE:FUNCTION"] and sources[FILE][LINE'S TEXT], all for a file of one event.
function viewers.annotate(path, ...)
  t.need "callgrind_annotate"
  local command = { "callgrind_annotate", "--threshold=100", "--show-percs=no", ... }
  command[#command + 1] = path
  local result = t.run(command)
  -- Some warnings are banners of @ signs in the output.
  local banners = table.concat(lines_with(result.stdout, "^@"), "\n")
  result.complaints = lines_with(result.stderr .. "\n" .. banners, ".")
  if result.status ~= 0 then table.insert(result.complaints, "status " .. result.status) end

  result.costs, result.sources = {}, {}
  local rows
  for line in result.stdout:gmatch "[^\n]+" do
    local file = line:match "^%-%- Auto%-annotated source: (.*)$"
    local digits, text = line:match "^ *([%d,]+) +(.-) *$"
    if file then
      rows = {}
      result.sources[file:match " %+ (.*)$" or file] = rows
    elseif line:find " file:function$" then
      rows = result.costs
    elseif text and text:find "^PROGRAM TOTALS" then
      result.total = number(digits)
    elseif text and rows then
      rows[text] = (rows[text] or 0) + number(digits)
    end
  end
  return result
end

-- KCachegrind says nothing when it has loaded a file, nor when it has ignored one. So it is given
-- a copy that ends in a bad line: its complaint about that line shows that it has read the rest.
local LAST_LINE = "!end-of-profile"
local WATCH = [[
timeout 60 kcachegrind profile 2>log &
while kill -0 $! && ! grep -qsF -e "$1" log; do sleep 0.05; done
kill $!
wait
]]

-- Loads a file in KCachegrind. Returns { complaints, log }.
function viewers.kcachegrind(path)
  t.need("kcachegrind", "dbus-run-session")
  local folder = t.folder()
  t.write(folder .. "/profile", t.read(path) .. LAST_LINE .. "\n")
  local result = t.run([[
    unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
    HOME=$PWD XDG_RUNTIME_DIR=$PWD QT_QPA_PLATFORM=offscreen QT_FORCE_STDERR_LOGGING=1 \
      dbus-run-session -- sh -c ]] .. t.quote(WATCH) .. " sh " .. t.quote(LAST_LINE) .. [[; cat log
  ]], { cwd = folder })
  local complaints = lines_with(result.stdout, 'Loading ".*" *:')
  if (complaints[#complaints] or ""):find(LAST_LINE, 1, true) then
    table.remove(complaints)
  else
    table.insert(complaints, "did not read to the end: " .. result.stdout .. result.stderr)
  end
  return { complaints = complaints, log = result.stdout }
end

return viewers
