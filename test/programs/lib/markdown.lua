-- Reads as much of a Markdown page as the tests of the manual need.
local markdown = {}

-- The anchor that GitHub gives a heading.
local function slug(heading)
  local text = heading:gsub("%[(.-)%]%b()", "%1"):gsub("Ö", "ö"):lower()
  return (text:gsub("[^%w\128-\255 _-]", ""):gsub(" ", "-"))
end

-- Returns `blocks`, a list of { line, text } for the fenced blocks; `links`, a list of the targets
-- of links and images; and `anchors`, a set.
function markdown.parse(source)
  local page, prose = { blocks = {}, links = {}, anchors = {} }, {}
  local number, block, closing = 0, nil, nil
  for line in source:gmatch "([^\n]*)\n?" do
    number = number + 1
    local fence = line:match "^[ >]*(```+)" or line:match "^[ >]*(~~~+)"
    if block and fence == closing then
      block = nil
    elseif block then
      block.text = block.text .. line .. "\n"
    elseif fence then
      block, closing = { line = number, text = "" }, fence
      table.insert(page.blocks, block)
    else
      table.insert(prose, line)
      local heading = line:match "^#+ +(.-) *$"
      if heading then
        local anchor, repeats = slug(heading), 0
        while page.anchors[anchor] do
          repeats = repeats + 1
          anchor = slug(heading) .. "-" .. repeats
        end
        page.anchors[anchor] = true
      end
    end
  end
  if block then error("the block at line " .. block.line .. " has no end") end
  for target in table.concat(prose, "\n"):gsub("`[^`]*`", ""):gmatch "%]%((.-)%)" do
    table.insert(page.links, target)
  end
  return page
end

return markdown
