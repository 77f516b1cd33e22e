-- A panel of lines, each cut down to the corners that would show.
local Axis = require "dpwb.plot.axis"

local curves = {}

---@class dpwb.plot.Curve
---@field x dpwb.Sequence in rising or falling order
---@field y dpwb.Sequence
---@field style dpwb.plot.Style
---@field name? string

local STRIPS = 1500 -- across a plot: about one for each dot of a PNG
local MOST_MARKED = 30 -- points of a line; the marks of more would hide it
local MOST_BOLD = 400 -- points of a line; a longer one is drawn thinner

---@param value number?
---@return boolean
local function is_finite(value)
  return value ~= nil and math.abs(value) < math.huge
end

---The positions of the first, lowest, highest and last point in each narrow strip of the plot. A
---strip with gaps alone keeps one of them, which breaks the line.
---@param curve dpwb.plot.Curve
---@param axis dpwb.plot.Axis
---@return integer[]
local function corners(curve, axis)
  local x = curve.x
  local y = curve.y
  local kept = {}
  local i = 1
  while i <= #x do
    local start = axis:fraction(x[i])
    local least = math.huge
    local most = -math.huge
    local first, lowest, highest, last
    repeat
      local value = y[i]
      if is_finite(value) then
        first, last = first or i, i
        if value < least then
          lowest, least = i, value
        end
        if value > most then
          highest, most = i, value
        end
      end
      i = i + 1
    until i > #x or not (math.abs(axis:fraction(x[i]) - start) < 1 / STRIPS)
    local strip = first and { first, math.min(lowest, highest), math.max(lowest, highest), last }
    for _, position in ipairs(strip or { i - 1 }) do
      if position ~= kept[#kept] then table.insert(kept, position) end
    end
  end
  return kept
end

---A curve's line, and marks: on all its points if they are few, or else on those between two gaps.
---@param curve dpwb.plot.Curve
---@param panel dpwb.plot.Panel
---@param is_marked boolean
local function add_layers(curve, panel, is_marked)
  local line =
    { kind = "line", x = {}, y = {}, style = curve.style, size = #curve.x > MOST_BOLD and 0.5 or 1 }
  local marks =
    { kind = "points", x = {}, y = {}, style = curve.style, size = is_marked and 1.1 or 0.5 }
  for k, i in ipairs(corners(curve, panel.x)) do
    line.x[k], line.y[k] = curve.x[i], curve.y[i]
  end
  for k, y in ipairs(line.y) do
    if is_marked or not (is_finite(line.y[k - 1]) or is_finite(line.y[k + 1])) then
      table.insert(marks.x, line.x[k])
      table.insert(marks.y, y)
    end
  end
  table.insert(panel.layers, line)
  table.insert(panel.layers, marks)
end

---Earlier curves lie on top.
---@param list dpwb.plot.Curve[]
---@param axes {x: dpwb.plot.Axis?, x_label: string?, y_label: string?, log: string?, x_range: number[]?}
---@return dpwb.plot.Panel
---@return dpwb.plot.Entry[] legend of those that have a name
function curves.panel(list, axes)
  local xs = {}
  local ys = {}
  local legend = {}
  local is_marked = true
  local log = axes.log or ""
  for k, curve in ipairs(list) do
    xs[k] = curve.x
    ys[k] = curve.y
    is_marked = is_marked and #curve.x <= MOST_MARKED
  end
  local panel = {
    x = axes.x or Axis.around(axes.x_label, xs, log:find "x" ~= nil),
    y = Axis.around(axes.y_label, ys, log:find "y" ~= nil),
    layers = {},
  }
  panel.x:adjust(nil, axes.x_range)
  for k = #list, 1, -1 do
    add_layers(list[k], panel, is_marked)
  end
  for _, curve in ipairs(list) do
    local entry = { name = curve.name, style = curve.style, has_line = true, has_mark = is_marked }
    if curve.name then table.insert(legend, entry) end
  end
  return panel, legend
end

return curves
