-- :help reads only files on 'runtimepath', so the embedded page is written to one.
local core = ...

local help = {}

local root

local function update(path, content)
  local file = io.open(path, "rb")
  local present = file and file:read "*a"
  if file then file:close() end
  if present == content then return end
  file = assert(io.open(path, "wb"))
  local written, problem = file:write(content)
  assert(file:close())
  assert(written, problem)
end

local function write_to(folder)
  local page, tags = core.text "neovim/callgrind.txt", {}
  for tag in page:gmatch "%*([%w:.()-]+)%*" do
    tags[#tags + 1] = ("%s\tcallgrind.txt\t/*%s*\n"):format(tag, tag)
  end
  table.sort(tags)
  vim.fn.mkdir(folder .. "/doc", "p")
  update(folder .. "/doc/callgrind.txt", page)
  update(folder .. "/doc/tags", table.concat(tags))
  root = folder:gsub(",", "\\,")
end

function help.add_to_runtimepath()
  if root and not vim.o.runtimepath:find(root, 1, true) then
    vim.o.runtimepath = vim.o.runtimepath .. "," .. root
  end
end

---Never fails: an editor must start even where nothing can be written.
function help.install()
  if not pcall(write_to, vim.fn.stdpath "cache" .. "/callgrind/help") then
    pcall(write_to, vim.fn.tempname())
  end
  help.add_to_runtimepath()
end

return help
