-- Contours of a fit's density in two columns, each around the smallest region that holds so much of it.
local background = require "dpwb.mixture.background"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local margins = require "dpwb.plot.margins"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"

local contours = {}

local LEVELS =
  { { share = 0.5, size = 1.1 }, { share = 0.8, size = 0.7 }, { share = 0.95, size = 0.4 } }
contours.NOTE = "Contours hold 50%, 80% and 95% of the fitted groups."

local HALF_OF_POINTS = 45 -- along each axis; the contours of fewer show corners
local LEAST_DENSITY = 1e-300 -- which has a logarithm

---@alias dpwb.plot.Surface {x: number[], y: number[], heights: number[]} with x running fastest

---@param fit any
function contours.check(fit)
  if not margins.FIT.accept(fit) then
    fail "`contours` needs a `fit`: a mixture, or a result of cluster"
  end
end

---@param fit dpwb.Fit|dpwb.Clusters
---@param panel dpwb.plot.Panel
---@return dpwb.plot.Surface
local function surface_of(fit, panel)
  local x = margins.points(fit, panel.x.label, panel.x, HALF_OF_POINTS)
  local y = margins.points(fit, panel.y.label, panel.y, HALF_OF_POINTS)
  local across, up = {}, {}
  for _, value in ipairs(y) do
    lists.extend(across, x)
    lists.extend(up, lists.filled(#x, value))
  end
  local parts = margins.at(fit, { [panel.x.label] = across, [panel.y.label] = up })
  return { x = x, y = y, heights = margins.sum(parts, background.LABEL) }
end

---@param points number[]
---@param k integer
---@return number
local function width_at(points, k)
  local before, after = math.max(k - 1, 1), math.min(k + 1, #points)
  return (points[after] - points[before]) / (after - before)
end

---The height above which lies each level's share of the mass.
---@param surface dpwb.plot.Surface
---@return number[]
local function thresholds(surface)
  local order, masses, total = lists.sort_by(lists.up_to(#surface.heights), surface.heights), {}, 0
  for k, height in ipairs(surface.heights) do
    local i, j = (k - 1) % #surface.x + 1, (k - 1) // #surface.x + 1
    masses[k] = height * width_at(surface.x, i) * width_at(surface.y, j)
    total = total + masses[k]
  end
  local found, below = {}, 0
  for _, k in ipairs(order) do
    for l, level in ipairs(LEVELS) do
      if below <= (1 - level.share) * total then found[l] = surface.heights[k] end
    end
    below = below + masses[k]
  end
  return found
end

-- The corners of a cell in turn, and the first again.
local CORNERS = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 }, { 0, 0 } }

---Marching squares: the pieces of a contour that cross one cell. Logarithms are nearer to straight.
---@param layer dpwb.plot.Layer
---@param surface dpwb.plot.Surface
---@param cell integer[]
---@param threshold number
local function cross_cell(layer, surface, cell, threshold)
  local x, y, height
  for _, corner in ipairs(CORNERS) do
    local i, j = cell[1] + corner[1], cell[2] + corner[2]
    local own = math.max(surface.heights[(j - 1) * #surface.x + i], LEAST_DENSITY)
    if height and (height < threshold) ~= (own < threshold) then
      local part = math.log(threshold / height) / math.log(own / height)
      table.insert(layer.x, x + part * (surface.x[i] - x))
      table.insert(layer.y, y + part * (surface.y[j] - y))
      if #layer.x % 3 == 2 then
        table.insert(layer.x, 0 / 0)
        table.insert(layer.y, 0 / 0)
      end
    end
    x, y, height = surface.x[i], surface.y[j], own
  end
end

---None over categories, or over a column that the fit lacks.
---@param fit dpwb.Fit|dpwb.Clusters
---@param panel dpwb.plot.Panel whose axes are named for the columns
---@return dpwb.plot.Layer[]
function contours.layers(fit, panel)
  local layers, others = {}, results.clustering(fit).others
  for _, name in ipairs { panel.x.label, panel.y.label } do
    if not margins.has(fit, name) or (others[name] or {}).kind == "categorical" then
      return layers
    end
  end
  if panel.x.label == panel.y.label then return layers end
  local surface = surface_of(fit, panel)
  for l, threshold in ipairs(thresholds(surface)) do
    layers[l] = { kind = "line", x = {}, y = {}, style = palette.INK, size = LEVELS[l].size }
    for j = 1, #surface.y - 1 do
      for i = 1, #surface.x - 1 do
        cross_cell(layers[l], surface, { i, j }, threshold)
      end
    end
  end
  return layers
end

return contours
