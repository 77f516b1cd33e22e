-- Writes the gnuplot script that draws a figure.
local gnuplot = require "dpwb.plot.gnuplot"
local layout = require "dpwb.plot.layout"
local palette = require "dpwb.plot.palette"
local raster = require "dpwb.plot.raster"

local FRAME_COLOR, NOTE_COLOR = "#404040", "#505050"
local MOST_VECTOR_CELLS = 50 -- along the shorter side of an image
local MOST_OUTLINED_BARS = 150
local LINE_WIDTH = 1.5 -- gnuplot's, for a line of the usual size
-- The sizes at which these marks look as large as one another.
local SHAPE_SIZES = { [palette.CIRCLE] = 1, [palette.DISC] = 1, [palette.SQUARE] = 0.9 }
local KEY_SIZE = 1.15 -- of the marks in a legend
-- gnuplot rounds a terminal's places down, so they are nudged into their cells.
local CELL_NUDGE, PANEL_NUDGE = 0.01, 1e-4

---@class dpwb.plot.Script
---@field figure dpwb.plot.Figure
---@field medium dpwb.plot.Medium
---@field lines string[]
---@field blocks string[] of data, which come first
local Script = {}
Script.__index = Script

---@param format string
---@param ... any
function Script:add(format, ...)
  table.insert(self.lines, format:format(...))
end

---Fractions of the page, from its lower left corner. A terminal's count from the first cell's middle.
---@param x number
---@param y number
---@return number
---@return number
function Script:screen(x, y)
  local width, height = self.medium.width, self.medium.height
  if not self.medium.is_terminal then return x / width, 1 - y / height end
  return (x // 1 + CELL_NUDGE) / (width - 1), (height - 1 - y // 1 + CELL_NUDGE) / (height - 1)
end

---@param x number
---@param y number
---@return string
function Script:at(x, y)
  return ("screen %.5f,%.5f"):format(self:screen(x, y))
end

---@param color string
---@return string
function Script:color(color)
  -- Black would vanish on a dark terminal.
  if self.medium.is_terminal and color == palette.INK.color then color = "#909090" end
  return ("rgb '%s'"):format(color)
end

---@param style dpwb.plot.Style
---@param size? number
---@return string
function Script:mark(style, size)
  local for_shape = SHAPE_SIZES[style.mark] or self.medium.pointed_size
  return ("pt %d ps %.3f"):format(style.mark, self.medium.point_size * for_shape * (size or 1))
end

---@param style dpwb.plot.Style
---@param size? number
---@return string
function Script:stroke(style, size)
  return ("lc %s dt %d lw %g"):format(self:color(style.color), style.dash, LINE_WIDTH * (size or 1))
end

---@param words dpwb.plot.Words
function Script:words(words)
  local extra = words.turn and (" rotate by %d"):format(words.turn) or ""
  if words.role and not self.medium.is_terminal then
    extra = words.role == "title" and " font ',16'" or " font ',12' tc " .. self:color(NOTE_COLOR)
  end
  local x = words.x
  if self.medium.is_terminal and words.align ~= "left" then
    local width = self.medium.measure(words[1])
    x = x - (words.align == "right" and width - 1 or width // 2)
    x = math.max(math.min(x, self.medium.width - width), 0)
  end
  local align = self.medium.is_terminal and "left" or words.align
  self:add(
    "set label %s at %s %s%s front",
    gnuplot.quote(words[1]),
    self:at(x, words.y),
    align,
    extra
  )
end

---@param key {entry: dpwb.plot.Entry, x: number, y: number}
function Script:key(key)
  local style = key.entry.style
  local reach = 0.8 * self.medium.line
  if self.medium.is_terminal then
    local symbol = gnuplot.quote(style.symbol)
    return self:add(
      "set label %s at %s tc %s",
      symbol,
      self:at(key.x, key.y),
      self:color(style.color)
    )
  end
  if key.entry.has_line then
    local from, to = self:at(key.x - reach, key.y), self:at(key.x + reach, key.y)
    self:add("set arrow from %s to %s nohead %s", from, to, self:stroke(style))
  end
  if key.entry.has_mark ~= false then
    local format = "set label '' at %s point %s lc %s front"
    self:add(format, self:at(key.x, key.y), self:mark(style, KEY_SIZE), self:color(style.color))
  end
end

---@param name string of gnuplot's axis
---@param ticks dpwb.plot.Tick[]
---@param is_labelled? boolean
function Script:ticks(name, ticks, is_labelled)
  local items = {}
  for i, tick in ipairs(ticks) do
    items[i] = ("'%s' %.5f"):format(is_labelled and tick.label or "", tick.at)
  end
  if #items == 0 then return self:add("unset %stics", name) end
  local side = self.medium.is_terminal and "in scale 0" or "out scale 0.5"
  self:add("set %stics nomirror %s (%s)", name, side, table.concat(items, ","))
end

---One clause of a plot command, with its rows of data.
---@alias dpwb.plot.Clause {[1]: string, rows: string[]}

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return string[]
local function data_rows(panel, layer)
  local rows = {}
  for i, x in ipairs(layer.x) do
    local u, v = panel.x:fraction(x), panel.y:fraction(layer.y[i])
    local color = layer.colors and " 0x" .. layer.colors[i]:sub(2) or ""
    rows[i] = math.abs(u + v) < math.huge and ("%.5f %.5f%s"):format(u, v, color) or ""
  end
  return rows
end

---@param layer dpwb.plot.Layer
---@return string column of the data that holds the colours, if there is one
---@return string color
function Script:layer_color(layer)
  if layer.colors then return ":3", "rgb variable" end
  return "", self:color(layer.style.color)
end

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return dpwb.plot.Clause
function Script:points(panel, layer)
  local column, color = self:layer_color(layer)
  local mark = self:mark(layer.style, layer.size)
  return {
    ("using 1:2%s with points %s lc %s"):format(column, mark, color),
    rows = data_rows(panel, layer),
  }
end

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return dpwb.plot.Clause
function Script:line(panel, layer)
  return {
    "using 1:2 with lines " .. self:stroke(layer.style, layer.size),
    rows = data_rows(panel, layer),
  }
end

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return dpwb.plot.Clause
function Script:bars(panel, layer)
  local column, color = self:layer_color(layer)
  local edges = ("($1-%.5f):($1+%.5f):(%.5f):2"):format(
    layer.size / 2,
    layer.size / 2,
    panel.y:fraction(0)
  )
  -- An outline keeps a pale bar visible, but would be all there is of a thin one.
  local outline = layer.size * MOST_OUTLINED_BARS > 1 and "lc " .. self:color(FRAME_COLOR) or ""
  local format = "using 1:2:%s%s with boxxyerror fs solid 1 border %s lw 0.6 lc %s"
  return { format:format(edges, column, outline, color), rows = data_rows(panel, layer) }
end

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return dpwb.plot.Clause
function Script:strips(panel, layer)
  local rows = data_rows(panel, layer)
  for i, from in ipairs(layer.from) do
    rows[i] = ("%s %.5f"):format(rows[i], panel.x:fraction(from))
  end
  local format = "using 1:2:3:1:($2-%.5f):($2+%.5f) with boxxyerror fs solid 1 noborder lc %s"
  local half = layer.size / 2
  return { format:format(half, half, self:color(layer.style.color)), rows = rows }
end

---@param _ dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return dpwb.plot.Clause
function Script:image(_, layer)
  local cells = layer.cells or {}
  local scale = self.figure.scale.axis
  local rows = {}
  local width, height = 1 / #cells[1], 1 / #cells
  for v, row in ipairs(cells) do
    for u, value in ipairs(row) do
      table.insert(
        rows,
        ("%.6f %.6f %.3f"):format((u - 0.5) * width, (v - 0.5) * height, scale:fraction(value))
      )
    end
  end
  -- Viewers blur the cells of a coarse bitmap.
  if math.min(#cells, #cells[1]) > MOST_VECTOR_CELLS then
    return { "using 1:2:3 with image", rows = rows }
  end
  local clause = "using 1:2:(%.6f):(%.6f):3 with boxxyerror fs solid 1 border lw 0.5 lc palette"
  return { clause:format(width / 2, height / 2), rows = rows }
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@return dpwb.plot.Clause[]
function Script:clauses(panel, box)
  local clauses, by_style = {}, {}
  if not self.medium.is_terminal then
    for k, layer in ipairs(panel.layers) do
      clauses[k] = self[layer.kind](self, panel, layer)
    end
    return clauses
  end
  for _, glyph in ipairs(raster.glyphs(panel, box, self.figure.scale and self.figure.scale.axis)) do
    local color = self:color(glyph.color or palette.INK.color)
    local style = ("using 1:2 with points pt %s tc %s"):format(gnuplot.quote(glyph.symbol), color)
    if not by_style[style] then
      by_style[style] = { style, rows = {} }
      table.insert(clauses, by_style[style])
    end
    table.insert(
      by_style[style].rows,
      ("%.5f %.5f"):format(glyph.u + PANEL_NUDGE, glyph.v + PANEL_NUDGE)
    )
  end
  return clauses
end

---@param panel dpwb.plot.Panel
function Script:tags(panel)
  local format = "set label %s at graph %.5f,%.5f center boxed font ',11' front"
  for _, tag in ipairs(panel.tags or {}) do
    self:add(format, gnuplot.quote(tag.name), panel.x:fraction(tag.x), panel.y:fraction(tag.y))
  end
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
function Script:panel(panel, box)
  local left, top = self:screen(box.left, box.top)
  local right, bottom = self:screen(box.right, box.bottom)
  for _, margin in ipairs { { "l", left }, { "r", right }, { "t", top }, { "b", bottom } } do
    self:add("set %smargin at screen %.5f", margin[1], margin[2])
  end
  local commands = { "-1 with dots" } -- off the panel, so that an empty one still has its frame
  for _, clause in ipairs(self:clauses(panel, box)) do
    if clause.rows[1] then
      local name = "$data" .. #self.blocks
      table.insert(commands, name .. " " .. clause[1])
      table.insert(
        self.blocks,
        ("%s << END\n%s\nEND\n"):format(name, table.concat(clause.rows, "\n"))
      )
    end
  end
  if not self.medium.is_terminal then self:tags(panel) end
  self:add("plot %s\nunset label; unset arrow; unset colorbox", table.concat(commands, ", "))
end

---@param placed {box: dpwb.plot.Box, ticks: dpwb.plot.Tick[]}
function Script:scale(placed)
  local stops, box = {}, placed.box
  for i, color in ipairs(self.figure.scale.colors) do
    stops[i] = ("%d '%s'"):format(i, color)
  end
  self:add("set palette defined (%s); set cbrange [0:1]", table.concat(stops, ","))
  local width, height = box.right - box.left, box.bottom - box.top
  local format = "set colorbox user origin %s size screen %.5f,%.5f"
  self:add(
    format,
    self:at(box.left, box.bottom),
    width / self.medium.width,
    height / self.medium.height
  )
  self:ticks("cb", placed.ticks, true)
end

---@param figure dpwb.plot.Figure
---@param medium dpwb.plot.Medium
---@return string
local function script(figure, medium)
  local self = setmetatable({ figure = figure, medium = medium, lines = {}, blocks = {} }, Script)
  local page = layout.page(figure, medium)
  self:add("set encoding utf8; set terminal %s", medium.terminal)
  self:add "set multiplot; unset key; set xrange [0:1]; set yrange [0:1]; set samples 2; set clip two"
  if not medium.is_terminal then
    self:add("set border front lc %s lw 0.8", self:color(FRAME_COLOR))
    self:add "set style textbox opaque noborder margins 0.3,0.3"
  end
  if page.scale then self:scale(page.scale) end
  for _, words in ipairs(page.words) do
    if words[1] ~= "" then self:words(words) end
  end
  for _, key in ipairs(page.keys) do
    self:key(key)
  end
  for i, panel in ipairs(figure.panels) do
    self:ticks("x", page.x_ticks[panel.column or 1])
    self:ticks("y", page.y_ticks[panel.row or 1])
    self:panel(panel, page.boxes[i])
  end
  self:add "unset multiplot\n"
  return table.concat(self.blocks) .. table.concat(self.lines, "\n")
end

return script
