-- Draws the view: an opaque panel in the window's top left corner.
local core = ...
local garbage = core.use "love/garbage"
local view = core.use "love/view"

local overlay = {}

local WIDTH, MARGIN, PADDING, FIGURES, CHART_HEIGHT = 520, 8, 8, 76, 40
local PANEL, EDGE = { 0.08, 0.08, 0.1 }, { 0.6, 0.6, 0.65 }
local BRIGHT, DIM = { 1, 1, 1 }, { 0.7, 0.72, 0.78 }
local GAME, WAITING, SPIKE = { 0.35, 0.7, 1 }, { 0.27, 0.28, 0.33 }, { 1, 0.45, 0.35 }
local STATUS_COLOURS = { recording = SPIKE, tracing = SPIKE, saved = { 0.45, 0.9, 0.5 } }
local TROUBLE = { 1, 0.8, 0.2 }

local font, is_broken
local layout = {} -- the lines, and what they were made from

-- LÖVE raises an error on text that is not UTF-8, and names and paths may be any bytes.
local function printable(text)
  text = text:gsub("%c", " ")
  return pcall(font.getWidth, font, text) and text or (text:gsub("[\128-\255]", "?"))
end

local function shorten(text, width)
  text = printable(text)
  if font:getWidth(text) <= width then return text end
  repeat
    text = text:gsub("[^\128-\191][\128-\191]*$", "")
  until text == "" or font:getWidth(text .. "...") <= width
  return text .. "..."
end

local function percent(part, total)
  return ("%.1f%%"):format(100 * part / total)
end

local function add_frames(add, frames)
  add { colour = DIM, text = ("Mean frame: game %.1f ms, waiting %.1f ms (vsync, GPU, sleep)")
    :format(frames.game / frames.count, frames.waiting / frames.count) }
  add { chart = frames, height = CHART_HEIGHT + PADDING }
  if not frames.budget then return end
  add { colour = DIM, text = ("%d of %d frames over the budget of %.3g ms")
    :format(frames.over, frames.count, frames.budget) }
  for _, spike in ipairs(frames.spikes) do
    add {
      colour = BRIGHT, figure = ("%.0f ms"):format(spike.time),
      text = ("frame %d: %s"):format(spike.number, spike.culprit or "..."),
      bar = spike.time / frames.spikes[1].time, bar_colour = SPIKE,
    }
  end
end

local function add_top(add, top)
  local function figure(cost)
    return top.milliseconds and ("%.2f ms"):format(cost * top.milliseconds)
      or percent(cost, top.total)
  end
  add { colour = DIM, text = (top.milliseconds and "Own time in each frame, from %.0f %s"
    or "Own share of %.0f %s"):format(top.total, top.unit) }
  for _, row in ipairs(top.rows) do
    local place = row.line > 0 and ("   %s:%d"):format(row.file, row.line) or ""
    add {
      colour = BRIGHT, figure = figure(row.self), text = row.name .. place,
      bar = row.self / top.total, bar_colour = GAME,
    }
    for _, chain in ipairs(row.chains) do
      local callers = view.callers(chain)
      if callers ~= "" then
        add { colour = DIM, figure = "", text = figure(chain[1]) .. callers }
      end
    end
  end
end

-- The end of a path says most, so a long one loses its start.
local function add_paths(add, paths, width)
  add { colour = DIM, text = not paths.is_growth and "Largest paths. Save again to see what grows."
    or paths.rows[1] and "Grown most since the last heap profile" or "No path has grown" }
  for _, row in ipairs(paths.rows) do
    local text = printable(row.path)
    while font:getWidth(text) > width - FIGURES and text:find ";.*;" do
      text = text:gsub("^[^;]*;[^;]*;", "...;")
    end
    add {
      colour = BRIGHT, figure = view.size(row.bytes, paths.is_growth), text = text,
      bar = row.bytes / paths.rows[1].bytes, bar_colour = paths.is_growth and SPIKE or GAME,
    }
  end
end

local function add_memory(add, reading)
  add { colour = DIM, text = ("Lua heap: %s; garbage made in each frame: %s")
    :format(view.size(1024 * collectgarbage "count"), view.size(reading.per_frame)) }
  add { colour = DIM, text = ("Textures: %s, which are outside Lua's heap")
    :format(view.size(love.graphics.getStats().texturememory)) }
end

local function lay_out(width, room)
  local lines, height = {}, 0
  local function add(line)
    line.height = line.height or font:getHeight() + 1
    room = room - line.height
    if room < 0 and lines[1] then return end
    line.text = line.text and shorten(line.text, width - (line.figure and FIGURES or 0))
    lines[#lines + 1], height = line, height + line.height
  end
  local _, wrapped = font:getWrap(printable(view.status.text), width - PADDING)
  for _, text in ipairs(wrapped) do
    add { colour = STATUS_COLOURS[view.status.kind] or TROUBLE, text = text }
  end
  if not view.hidden then
    if garbage.reading then add_memory(add, garbage.reading) end
    if view.status.paths then add_paths(add, view.status.paths, width) end
    if view.frames and view.frames.count > 0 then add_frames(add, view.frames) end
    if view.top and view.top.total > 0 then add_top(add, view.top) end
  end
  return lines, height, #lines == 1 and font:getWidth(lines[1].text) or width
end

-- A bar for each recent frame: the game's time, with the waiting on top.
local function draw_chart(graphics, frames, width)
  local scale = 2 * (frames.budget or 1000 / 60)
  for _, frame in ipairs(frames.recent) do scale = math.max(scale, frame.game) end
  local step, unit, base = width / frames.HISTORY, CHART_HEIGHT / scale, CHART_HEIGHT + PADDING / 2
  for at = 0, frames.HISTORY - 1 do
    local frame = frames.recent[(frames.count + at) % frames.HISTORY + 1]
    local whole = math.min(CHART_HEIGHT, (frame.game + frame.waiting) * unit)
    local own = frame.game > 0 and math.max(1, frame.game * unit) or 0
    graphics.setColor(WAITING)
    graphics.rectangle("fill", at * step, base - whole, step - 1, whole)
    graphics.setColor(frames.budget and frame.game > frames.budget and SPIKE or GAME)
    graphics.rectangle("fill", at * step, base - own, step - 1, own)
  end
  if frames.budget then
    graphics.setColor(TROUBLE)
    graphics.rectangle("fill", 0, base - frames.budget * unit, width, 1)
  end
end

local function draw_line(graphics, line, width)
  if line.chart then return draw_chart(graphics, line.chart, width) end
  if line.bar then
    graphics.setColor(line.bar_colour[1], line.bar_colour[2], line.bar_colour[3], 0.35)
    graphics.rectangle("fill", 0, 0, width * line.bar, line.height - 1)
  end
  graphics.setColor(line.colour)
  if line.figure then
    graphics.print(line.figure, FIGURES - PADDING - font:getWidth(line.figure), 0)
  end
  graphics.print(line.text, line.figure and FIGURES or 0, 0)
end

local function draw_panel(graphics)
  local canvas = graphics.getCanvas()
  graphics.reset()
  graphics.setCanvas(canvas)
  font = font or graphics.newFont(12)
  graphics.setFont(font)

  local border = 2 * (MARGIN + PADDING)
  local width = math.max(2 * FIGURES, math.min(WIDTH, graphics.getWidth() - border))
  if layout.status ~= view.status or layout.top ~= view.top or layout.hidden ~= view.hidden
    or layout.room ~= width or layout.reading ~= garbage.reading then
    layout = { status = view.status, top = view.top, hidden = view.hidden, room = width,
      reading = garbage.reading }
    layout.lines, layout.height, layout.width = lay_out(width, graphics.getHeight() - border)
  end

  local outer_width, outer_height = layout.width + 2 * PADDING, layout.height + 2 * PADDING
  graphics.setColor(EDGE)
  graphics.rectangle("fill", MARGIN - 1, MARGIN - 1, outer_width + 2, outer_height + 2)
  graphics.setColor(PANEL)
  graphics.rectangle("fill", MARGIN, MARGIN, outer_width, outer_height)
  graphics.translate(MARGIN + PADDING, MARGIN + PADDING)
  for _, line in ipairs(layout.lines) do
    draw_line(graphics, line, width)
    graphics.translate(0, line.height)
  end
end

---Raises no error. After a failure it says so once, and recordings go on without it.
function overlay.draw()
  local graphics = love.graphics
  if is_broken or not (view.status and graphics and graphics.isActive()) then return end
  if not pcall(graphics.push, "all") then return end -- the game has filled the stack
  local ok, problem = pcall(draw_panel, graphics)
  pcall(graphics.pop)
  if not ok then
    is_broken = true
    view.print("the overlay is off, as it failed: " .. tostring(problem))
  end
end

return overlay
