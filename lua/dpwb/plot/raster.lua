-- Turns a layer into characters for the cells of a terminal.
local palette = require "dpwb.plot.palette"

local raster = {}

---A character at a fraction of a panel's width and height.
---@alias dpwb.plot.Glyph {u: number, v: number, symbol: string, color: string?}

---@class dpwb.plot.Canvas
---@field panel dpwb.plot.Panel
---@field columns number steps from the left of the frame to its right
---@field rows number
---@field scale? dpwb.plot.Axis
---@field cells table<number, dpwb.plot.Glyph>

local SHADES, SIGNED_SHADES = " .:*#", "=- +#"
local LINE, BAR = ".", "#"
local MOST_STEPS = 10000 -- along a segment, which may end far outside the panel

---@param canvas dpwb.plot.Canvas
---@param u number
---@param v number
---@param symbol string
---@param color string?
local function put(canvas, u, v, symbol, color)
  if not (u >= 0 and u <= 1 and v >= 0 and v <= 1) then return end
  local column = math.max(math.min(math.floor(u * canvas.columns + 0.5), canvas.columns - 1), 1)
  local row = math.max(math.min(math.floor(v * canvas.rows + 0.5), canvas.rows - 1), 1)
  local key = row * canvas.columns + column
  if symbol == LINE and canvas.cells[key] then return end
  canvas.cells[key] =
    { u = column / canvas.columns, v = row / canvas.rows, symbol = symbol, color = color }
end

---@param canvas dpwb.plot.Canvas
---@param layer dpwb.plot.Layer
---@param i integer
---@return number u
---@return number v
---@return string color
local function point(canvas, layer, i)
  local color = layer.colors and layer.colors[i] or layer.style.color
  return canvas.panel.x:fraction(layer.x[i]), canvas.panel.y:fraction(layer.y[i]), color
end

---@type table<string, fun(canvas: dpwb.plot.Canvas, layer: dpwb.plot.Layer)>
local KINDS = {}

function KINDS.points(canvas, layer)
  for i = 1, #layer.x do
    local u, v, color = point(canvas, layer, i)
    put(canvas, u, v, layer.style.symbol, color)
  end
end

function KINDS.line(canvas, layer)
  for i = 2, #layer.x do
    local from_u, from_v = point(canvas, layer, i - 1)
    local u, v, color = point(canvas, layer, i)
    local length = math.abs(u - from_u) * canvas.columns + math.abs(v - from_v) * canvas.rows
    local steps = length < math.huge and math.ceil(math.min(length, MOST_STEPS)) or 0
    for k = 1, steps do
      put(canvas, from_u + (u - from_u) * k / steps, from_v + (v - from_v) * k / steps, LINE, color)
    end
  end
  KINDS.points(canvas, layer)
end

---@param canvas dpwb.plot.Canvas
---@param layer dpwb.plot.Layer
---@param i integer
---@param symbol string
local function put_bar(canvas, layer, i, symbol)
  local u, v, color = point(canvas, layer, i)
  local base = canvas.panel.y:fraction(0)
  if v == base then return end
  local width = math.max(math.floor(layer.size * canvas.columns), 1)
  local before = math.floor(u * canvas.columns - width / 2)
  local bottom = math.min(base, v)
  local top = math.max(base, v) + 0.5 / canvas.rows
  for row = 0, canvas.rows do
    local height = row / canvas.rows
    if height >= bottom and height <= top then
      for k = 1, width do
        put(canvas, (before + k) / canvas.columns, height, symbol, color)
      end
    end
  end
end

function KINDS.bars(canvas, layer)
  local symbol = layer.style.symbol == palette.style(1).symbol and BAR or layer.style.symbol
  for i = 1, #layer.x do
    put_bar(canvas, layer, i, symbol)
  end
end

function KINDS.strips(canvas, layer)
  for i, from in ipairs(layer.from) do
    local u, v, color = point(canvas, layer, i)
    local first = math.floor(canvas.panel.x:fraction(from) * canvas.columns + 0.5) + 1
    for column = first, u * canvas.columns + 0.5 do
      put(canvas, column / canvas.columns, v, layer.style.symbol, color)
    end
  end
end

---@param scale dpwb.plot.Axis
---@return string
local function shades_of(scale)
  return scale.low < 0 and SIGNED_SHADES or SHADES
end

function KINDS.image(canvas, layer)
  local cells, scale = layer.cells or {}, canvas.scale --[[@as dpwb.plot.Axis]]
  local shades = shades_of(scale)
  for v = 1, canvas.rows - 1 do
    for u = 1, canvas.columns - 1 do
      local row = cells[math.ceil((v - 0.5) / (canvas.rows - 1) * #cells)]
      local fraction = scale:fraction(row[math.ceil((u - 0.5) / (canvas.columns - 1) * #row)])
      local k = math.max(math.min(math.floor(fraction * #shades) + 1, #shades), 1)
      put(canvas, u / canvas.columns, v / canvas.rows, shades:sub(k, k))
    end
  end
end

---At most one glyph for each cell inside the frame.
---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@param scale? dpwb.plot.Axis of images
---@return dpwb.plot.Glyph[]
function raster.glyphs(panel, box, scale)
  local canvas = { panel = panel, scale = scale, cells = {} }
  canvas.columns, canvas.rows = box.right - box.left, box.bottom - box.top
  for _, layer in ipairs(panel.layers) do
    KINDS[layer.kind](canvas, layer)
  end
  local glyphs = {}
  for key = 1, canvas.rows * canvas.columns do
    glyphs[#glyphs + 1] = canvas.cells[key]
  end
  return glyphs
end

---What stands for an image's colour bar.
---@param scale dpwb.plot.Axis
---@return string
function raster.describe_scale(scale)
  return ("Shades [%s] run from %.2g to %.2g: %s."):format(
    shades_of(scale),
    scale.low,
    scale.high,
    scale.label
  )
end

return raster
