-- Conway's Game of Life, to try the profiler on: lua-callgrind run life.lua
local Grid = {}
Grid.__index = Grid

function Grid.new(width, height)
  return setmetatable({ width = width, height = height, cells = {} }, Grid)
end

-- The edges wrap around.
function Grid:index(x, y)
  return y % self.height * self.width + x % self.width + 1
end

function Grid:neighbours(x, y)
  local count = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      if (dx ~= 0 or dy ~= 0) and self.cells[self:index(x + dx, y + dy)] then
        count = count + 1
      end
    end
  end
  return count
end

function Grid:step()
  local cells = {}
  for y = 0, self.height - 1 do
    for x = 0, self.width - 1 do
      local at, count = self:index(x, y), self:neighbours(x, y)
      cells[at] = count == 3 or count == 2 and self.cells[at] == true
    end
  end
  self.cells = cells
end

local function show(grid)
  for y = 0, grid.height - 1 do
    local row = {}
    for x = 0, grid.width - 1 do
      row[x + 1] = grid.cells[grid:index(x, y)] and "#" or "."
    end
    print(table.concat(row))
  end
end

local grid = Grid.new(40, 12)
for _, cell in ipairs { { 20, 5 }, { 21, 5 }, { 19, 6 }, { 20, 6 }, { 20, 7 } } do
  grid.cells[grid:index(cell[1], cell[2])] = true
end

for _ = 1, 30 do
  grid:step()
end
show(grid)
