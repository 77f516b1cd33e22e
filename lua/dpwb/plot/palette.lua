-- Colours that readers with any common colour blindness can tell apart, each paired with a shape.
local palette = {}

---@class dpwb.plot.Style
---@field color string "#rrggbb"
---@field mark integer gnuplot's point type
---@field dash integer gnuplot's dash type
---@field symbol string the mark in a terminal

-- Okabe and Ito's colours, without the yellow, which is too pale for a line on white.
local COLORS = { "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000" }
local MARKS = { 7, 9, 5, 13, 11, 1, 2 }
local SYMBOLS = "ox+*#%&ABCDEFGHJKLMNPRSTUVWZ"

palette.SQUARE, palette.CIRCLE, palette.DISC = 5, 6, 7 -- gnuplot's point types
palette.COUNT = #SYMBOLS
palette.COLORS = #COLORS

---@type dpwb.plot.Style
palette.INK = { color = "#000000", mark = 6, dash = 1, symbol = "." }
---@type dpwb.plot.Style
palette.CENTER = { color = "#000000", mark = 3, dash = 1, symbol = "@" }
---@type dpwb.plot.Style
palette.RING = { color = "#000000", mark = 6, dash = 1, symbol = "@" }
---@type dpwb.plot.Style
palette.REST = { color = "#b0b0b0", mark = 7, dash = 1, symbol = "," }
---@type dpwb.plot.Style
palette.OUTLIER = { color = "#909090", mark = 2, dash = 1, symbol = "'" }
---@type dpwb.plot.Style
palette.MISSING = { color = "#808080", mark = 6, dash = 1, symbol = "?" }

---When the colours come round again, each has another mark and another dash.
---@param index integer from 1 to palette.COUNT
---@return dpwb.plot.Style
function palette.style(index)
  local round = (index - 1) // #COLORS
  return {
    color = COLORS[(index - 1) % #COLORS + 1],
    mark = MARKS[(index - 1 + round) % #MARKS + 1],
    dash = round + 1,
    symbol = SYMBOLS:sub(index, index),
  }
end

-- Scales for amounts, whose lightness runs one way, and for signed amounts, which are white at 0.
palette.AMOUNTS = { "#ffffff", "#56b4e9", "#0072b2", "#00243a" }
palette.SIGNED = { "#00456e", "#56b4e9", "#ffffff", "#eda254", "#8a3800" }
local STEPS = { "#f0c929", "#8cbf3f", "#2aa876", "#21868c", "#345d8d", "#43307a", "#1d0430" }

---@param index integer
---@param count integer at most palette.COLORS
---@return dpwb.plot.Style
function palette.step(index, count)
  local color = STEPS[math.floor(1.5 + (index - 1) * (#STEPS - 1) / math.max(count - 1, 1))]
  return { color = color, mark = MARKS[1], dash = 1, symbol = tostring(index) }
end

---A colour mixed with white, or with black if the amount is negative.
---@param color string
---@param amount number from -1 to 1
---@return string
function palette.tint(color, amount)
  local target = amount > 0 and 255 or 0
  local tinted = color:gsub("%x%x", function(digits)
    local own = tonumber(digits, 16)
    return ("%02x"):format(math.floor(own + (target - own) * math.abs(amount) + 0.5))
  end)
  return tinted
end

---@param value any
---@return boolean
function palette.is_color(value)
  return type(value) == "string" and value:find "^#%x%x%x%x%x%x$" ~= nil
end

---@param color string
---@return dpwb.plot.Style
function palette.own(color)
  return { color = color, mark = MARKS[1], dash = 1, symbol = SYMBOLS:sub(1, 1) }
end

return palette
