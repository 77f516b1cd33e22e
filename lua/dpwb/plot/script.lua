-- Writes the gnuplot script that draws a figure.
local gnuplot = require "dpwb.plot.gnuplot"
local layout = require "dpwb.plot.layout"
local palette = require "dpwb.plot.palette"

local FRAME_COLOR, NOTE_COLOR = "#404040", "#505050"
local MOST_VECTOR_CELLS = 2500
local MOST_OUTLINED_BARS = 150
local SHADES = " .:*#"
local SIGNED_SHADES = "=- +#"

---@class dpwb.plot.Script
---@field figure dpwb.plot.Figure
---@field medium dpwb.plot.Medium
---@field lines string[]
local Script = {}
Script.__index = Script

---@param format string
---@param ... any
function Script:add(format, ...)
  table.insert(self.lines, format:format(...))
end

---Shares of the page, from its lower left corner. A terminal's count from the first cell's middle.
---@param x number
---@param y number
---@return number
---@return number
function Script:screen(x, y)
  local width, height = self.medium.width, self.medium.height
  if not self.medium.is_terminal then return x / width, 1 - y / height end
  return (x // 1 + 0.01) / (width - 1), (height - 1 - y // 1 + 0.01) / (height - 1)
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
  if self.medium.is_terminal then return "pt " .. gnuplot.quote(style.symbol) end
  local is_round = style.mark == 6 or style.mark == 7
  local for_shape = is_round and 1 or style.mark == palette.SQUARE and 0.9 or 1.15
  return ("pt %d ps %.3f"):format(style.mark, self.medium.point_size * for_shape * (size or 1))
end

---@param style dpwb.plot.Style
---@param size? number
---@return string
function Script:stroke(style, size)
  if self.medium.is_terminal then return "lt 0 lc " .. self:color(style.color) end
  return ("lc %s dt %d lw %g"):format(self:color(style.color), style.dash, 1.5 * (size or 1))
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
  local style, reach = key.entry.style, 0.8 * self.medium.line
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
    self:add(format, self:at(key.x, key.y), self:mark(style, 1.15), self:color(style.color))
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
---@alias dpwb.plot.Clause {[1]: string, rows: string[], is_behind: boolean?}

---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@return string[]
local function data_rows(panel, layer)
  local rows = {}
  for i, x in ipairs(layer.x) do
    local u, v = panel.x:share(x), panel.y:share(layer.y[i])
    local color = layer.colors and " 0x" .. layer.colors[i]:sub(2) or ""
    rows[i] = math.abs(u + v) < math.huge and ("%.5f %.5f%s"):format(u, v, color) or ""
  end
  return rows
end

---@type table<string, fun(self: dpwb.plot.Script, panel: dpwb.plot.Panel, layer: dpwb.plot.Layer, box: dpwb.plot.Box): dpwb.plot.Clause[]>
local KINDS = {}

function KINDS.points(self, panel, layer)
  local color = layer.colors and "rgb variable" or self:color(layer.style.color)
  local clause = ("using 1:2%s with points %s %s %s"):format(
    layer.colors and ":3" or "",
    self:mark(layer.style, layer.size),
    self.medium.is_terminal and "tc" or "lc",
    color
  )
  return { { clause, rows = data_rows(panel, layer) } }
end

function KINDS.line(self, panel, layer, box)
  local clause = "using 1:2 with lines " .. self:stroke(layer.style, layer.size)
  local clauses =
    { { clause, rows = data_rows(panel, layer), is_behind = self.medium.is_terminal } }
  if self.medium.is_terminal and layer.style.symbol ~= palette.INK.symbol then
    clauses[2] = KINDS.points(self, panel, layer, box)[1]
  end
  return clauses
end

---In a terminal a bar is the cells that it covers.
---@param panel dpwb.plot.Panel
---@param layer dpwb.plot.Layer
---@param box dpwb.plot.Box
---@return dpwb.plot.Layer
local function bar_cells(panel, layer, box)
  local cells = { x = {}, y = {}, colors = layer.colors and {}, style = {} }
  local columns, rows = box.right - box.left, box.bottom - box.top
  local width = math.max(math.floor(layer.size * columns), 1)
  cells.style.color, cells.style.symbol = layer.style.color, layer.style.symbol:gsub("o", "#")
  for i, x in ipairs(layer.x) do
    local steps =
      math.ceil(math.min(math.abs(panel.y:share(layer.y[i]) - panel.y:share(0)), 9) * rows)
    for k = 0, width * steps - 1 do
      local shift = (k % width - (width - 1) / 2) / columns * (panel.x.high - panel.x.low)
      table.insert(cells.x, x + shift)
      table.insert(cells.y, layer.y[i] * (k // width + 1) / steps)
      if layer.colors then table.insert(cells.colors, layer.colors[i]) end
    end
  end
  return cells
end

function KINDS.bars(self, panel, layer, box)
  if self.medium.is_terminal then
    return KINDS.points(self, panel, bar_cells(panel, layer, box), box)
  end
  -- An outline keeps a pale bar visible, but would be all there is of a thin one.
  local outline = layer.size * MOST_OUTLINED_BARS > 1 and "border lc " .. self:color(FRAME_COLOR)
    or "border"
  local clause = ("using 1:2:($1-%.5f):($1+%.5f):(%.5f):2%s with boxxyerror fs solid 1 %s lw 0.6 lc %s"):format(
    layer.size / 2,
    layer.size / 2,
    panel.y:share(0),
    layer.colors and ":3" or "",
    outline,
    layer.colors and "rgb variable" or self:color(layer.style.color)
  )
  return { { clause, rows = data_rows(panel, layer) } }
end

---In a terminal an image is a shade for each cell inside the frame.
---@param self dpwb.plot.Script
---@param cells number[][]
---@param box dpwb.plot.Box
---@return dpwb.plot.Clause[]
local function shaded(self, cells, box)
  local scale, clauses = self.figure.scale.axis, {}
  local shades = scale.low < 0 and SIGNED_SHADES or SHADES
  for k = 1, #shades do
    clauses[k] = { "using 1:2 with points pt " .. gnuplot.quote(shades:sub(k, k)), rows = {} }
  end
  local columns, rows = box.right - box.left, box.bottom - box.top
  for v = 1, rows - 1 do
    for u = 1, columns - 1 do
      local row = cells[math.ceil(v / rows * #cells)]
      local share = scale:share(row[math.ceil(u / columns * #row)])
      local k = math.max(math.min(math.floor(share * #shades) + 1, #shades), 1)
      table.insert(clauses[k].rows, ("%.5f %.5f"):format((u + 0.01) / columns, (v + 0.01) / rows))
    end
  end
  return clauses
end

function KINDS.image(self, _, layer, box)
  local cells, scale, rows = layer.cells or {}, self.figure.scale.axis, {}
  if self.medium.is_terminal then return shaded(self, cells, box) end
  local width, height = 1 / #cells[1], 1 / #cells
  for v, row in ipairs(cells) do
    for u, value in ipairs(row) do
      table.insert(
        rows,
        ("%.6f %.6f %.3f"):format((u - 0.5) * width, (v - 0.5) * height, scale:share(value))
      )
    end
  end
  -- Viewers blur the cells of a small bitmap, and gnuplot makes none of a single row or column.
  if #rows > MOST_VECTOR_CELLS and #cells > 1 and #cells[1] > 50 then
    return { { "using 1:2:3 with image", rows = rows } }
  end
  local clause = "using 1:2:(%.6f):(%.6f):3 with boxxyerror fs solid 1 border lw 0.5 lc palette"
  return { { clause:format(width / 2, height / 2), rows = rows } }
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
function Script:panel(panel, box)
  local left, top = self:screen(box.left, box.top)
  local right, bottom = self:screen(box.right, box.bottom)
  for _, margin in ipairs { { "l", left }, { "r", right }, { "t", top }, { "b", bottom } } do
    self:add("set %smargin at screen %.5f", margin[1], margin[2])
  end
  local commands, data = { "-1 with dots" }, {}
  for _, layer in ipairs(panel.layers) do
    for _, clause in ipairs(KINDS[layer.kind](self, panel, layer, box)) do
      if clause.rows[1] then
        local place = clause.is_behind and 1 or #data + 1
        table.insert(commands, place + 1, "'-' " .. clause[1])
        table.insert(data, place, table.concat(clause.rows, "\n") .. "\ne\n")
      end
    end
  end
  self:add(
    "plot %s\n%sunset label; unset arrow; unset colorbox",
    table.concat(commands, ", "),
    table.concat(data)
  )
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
  local self = setmetatable({ figure = figure, medium = medium, lines = {} }, Script)
  local page = layout.page(figure, medium)
  self:add("set encoding utf8; set terminal %s", medium.terminal)
  self:add "set multiplot; unset key; set xrange [0:1]; set yrange [0:1]; set samples 2; set clip two"
  if not medium.is_terminal then
    self:add("set border front lc %s lw 0.8", self:color(FRAME_COLOR))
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
  return table.concat(self.lines, "\n")
end

return script
