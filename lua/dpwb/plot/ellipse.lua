-- The region that holds a given fraction of a component, in two of its columns.
local powers = require "dpwb.mixture.powers"
local results = require "dpwb.plot.results"

local CORNERS = 72 -- one every 5 degrees looks smooth

---The squared Mahalanobis distance has the law χ²(2), or 2 F(2, df) for a t component.
---@param level number
---@param df number?
---@return number
local function radius(level, df)
  return math.sqrt(df and df * ((1 - level) ^ (-2 / df) - 1) or -2 * math.log(1 - level))
end

---The outline, or nothing if the component has no covariance.
---@param component dpwb.Component
---@param i integer
---@param j integer
---@param level number
---@param curves? dpwb.Curve[] which bend it
---@return number[]? x
---@return number[]? y
local function ellipse(component, i, j, level, curves)
  local x_variance = results.covariance(component, i, i)
  if not x_variance then return end
  local x_sd = math.sqrt(x_variance)
  local along = results.covariance(component, i, j) / x_sd
  local across = math.sqrt(math.max(results.covariance(component, j, j) - along ^ 2, 0))
  local size = radius(level, component.df)
  local x = {}
  local y = {}
  for k = 0, CORNERS do
    local angle = 2 * math.pi * k / CORNERS
    local u, v = size * math.cos(angle), size * math.sin(angle)
    x[k + 1] = powers.moved(component.mean[i], x_sd * u, curves and curves[i])
    y[k + 1] = powers.moved(component.mean[j], along * u + across * v, curves and curves[j])
  end
  return x, y
end

return ellipse
