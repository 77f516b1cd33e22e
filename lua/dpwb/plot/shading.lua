-- Shades the points of a crowded panel by how many rows lie around them.
local palette = require "dpwb.plot.palette"

local MOST_COUNTED = 40000 -- rows; evenly spaced ones give the density well enough
local CELLS = 40 -- along each side of a figure with one panel
-- From the sparsest to the densest. The palest must still show a lone outlier.
local TINTS = { 0.55, 0.4, 0.22, 0, -0.22, -0.45 }

---@param axis dpwb.plot.Axis
---@param range number[]?
---@param cells integer
---@return fun(value: number): number its place, in cells
local function placer(axis, range, cells)
  local own = range and axis:copy() or axis
  own:adjust(nil, range)
  return function(value)
    return own:fraction(value) * cells
  end
end

---A row counts for the four nearest corners of a grid, and a density is read from the same four.
---@param u number
---@param v number
---@param cells integer
---@param counts table<number, number>
---@param added number
---@return number
local function blend(u, v, cells, counts, added)
  if not (u >= 0 and u <= cells and v >= 0 and v <= cells) then return 0 end
  local sum = 0
  for across = 0, 1 do
    for up = 0, 1 do
      local key = (u // 1 + across) * (cells + 2) + v // 1 + up
      local share = math.abs(1 - across - u % 1) * math.abs(1 - up - v % 1)
      counts[key] = (counts[key] or 0) + added * share
      sum = sum + counts[key] * share
    end
  end
  return sum
end

---Points of one shade come together, which keeps a drawing small, and the darkest lie on top.
---@param layer dpwb.plot.Layer
---@param densities number[]
---@param greatest number
local function shade(layer, densities, greatest)
  local x, y = layer.x, layer.y
  layer.x, layer.y, layer.colors = {}, {}, {}
  for step, tint in ipairs(TINTS) do
    local color = palette.tint(layer.style.color, tint)
    for i, density in ipairs(densities) do
      if math.max(math.ceil(math.sqrt(density / greatest) * #TINTS), 1) == step then
        table.insert(layer.x, x[i])
        table.insert(layer.y, y[i])
        table.insert(layer.colors, color)
      end
    end
  end
end

---@param panel dpwb.plot.Panel with its layers of points
---@param points {x: dpwb.Sequence, y: dpwb.Sequence, groups: dpwb.plot.Groups}
---@param side integer how many panels the figure is wide
---@param options table
local function shading(panel, points, side, options)
  local cells, counts = math.ceil(CELLS / math.sqrt(side)), {}
  local across = placer(panel.x, options.x_range, cells)
  local up = placer(panel.y, options.y_range, cells)
  for i = 1, #points.x, #points.x * side // MOST_COUNTED + 1 do
    blend(across(points.x[i]), up(points.y[i]), cells, counts, 1)
  end
  local densities, greatest = {}, 1
  for k, layer in ipairs(panel.layers) do
    densities[k] = {}
    for i, x in ipairs(layer.x) do
      densities[k][i] = blend(across(x), up(layer.y[i]), cells, counts, 0)
      greatest = math.max(greatest, densities[k][i])
    end
  end
  for k, layer in ipairs(panel.layers) do
    shade(layer, densities[k], greatest)
  end
end

return shading
