-- A fit's density in one or two of its columns: that of rows whose other cells are missing. So it
-- allows for powers, tails, noise, categories, counts and heaps just as the likelihood does.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local lists = require "dpwb.lists"
local powers = require "dpwb.mixture.powers"
local results = require "dpwb.plot.results"
local sequence = require "dpwb.native.sequence"

require "dpwb.mixture.methods"

local margins = {}

margins.FIT = results.kind("a fit, or a result of cluster", "dpwb.Fit", "dpwb.Clusters")

local REACH, STEPS_PER_SPREAD = 4, 8 -- how far around a component points are set, and how closely

---@class dpwb.plot.Margin
---@field name dpwb.Label of a group, or "outlier"
---@field y number[] its weight times its density

---@param result dpwb.Fit|dpwb.Clusters
---@param name string
---@return boolean
function margins.has(result, name)
  local clustering = results.clustering(result)
  return not clustering.inputs and lists.position(clustering.columns, name) ~= nil
end

---@param fit dpwb.Fit
---@param given table<string, dpwb.Sequence>
---@return dpwb.Prediction
local function predict(fit, given)
  local gaps, columns = sequence.numbers(lists.filled(#select(2, next(given)), 0 / 0)), {}
  for j, name in ipairs(fit.columns) do
    columns[j] = given[name] or gaps
  end
  -- Without covariates the groups have their average weights.
  local state = setmetatable({ design = false }, { __index = fit._state })
  return Fit.predict_rows(state, Fit.rows_for(state, Frame.new(lists.copy(fit.columns), columns)))
end

---@param fit dpwb.Fit
---@param given table<string, dpwb.Sequence> the points, by column
---@return dpwb.Sequence
function margins.log_densities(fit, given)
  return predict(fit, given).log_density
end

---@param result dpwb.Fit|dpwb.Clusters
---@param given table<string, dpwb.Sequence> the points, by column
---@return dpwb.plot.Margin[]
function margins.at(result, given)
  local found, parts, part_of = predict(results.part(result, "fit"), given), {}, {}
  local components = results.clustering(result).components
  local posteriors = lists.copy(found.posterior)
  for k = 1, #posteriors[1] do
    local name = components[k] and (components[k].name or k) or background.LABEL
    part_of[name] = part_of[name] or { name = name, y = {} }
    local y = part_of[name].y
    for i, posterior in ipairs(posteriors) do
      y[i] = (y[i] or 0) + posterior[k] * math.exp(found.log_density[i])
    end
    parts[k] = part_of[name]
  end
  return lists.distinct(parts)
end

---@param parts dpwb.plot.Margin[]
---@param without? dpwb.Label
---@return number[]
function margins.sum(parts, without)
  local sum = lists.filled(#parts[1].y, 0)
  for _, part in ipairs(parts) do
    if part.name ~= without then
      for i, value in ipairs(part.y) do
        sum[i] = sum[i] + value
      end
    end
  end
  return sum
end

---@param clustering dpwb.plot.Clustering
---@param j integer
---@return number[] rising
local function around_components(clustering, j)
  local points, curve = {}, clustering.transform and clustering.transform[j]
  for _, own in ipairs(clustering.components) do
    local spread = math.sqrt(assert(results.covariance(own, j, j)))
    for step = -REACH * STEPS_PER_SPREAD, REACH * STEPS_PER_SPREAD do
      table.insert(points, powers.moved(own.mean[j], spread * step / STEPS_PER_SPREAD, curve))
    end
  end
  return lists.sorted(points)
end

---Rising values at which a number column has a density: half of them evenly along the axis, and half
---around the components, however narrow or far off those are.
---@param result dpwb.Fit|dpwb.Clusters
---@param name string
---@param axis dpwb.plot.Axis
---@param half integer
---@return number[]
function margins.points(result, name, axis, half)
  local clustering, points = results.clustering(result), {}
  local near = around_components(clustering, assert(lists.position(clustering.columns, name)))
  local other = clustering.others[name] or {}
  for k = 0, half do
    local even = axis.low * (1 - k / half) + axis.high * k / half
    for _, value in ipairs { even, near[1 + k * (#near - 1) // half] } do
      if other.kind == "counts" then value = math.max((value + 0.5) // 1, 0) end
      local is_proper = math.abs(value) < math.huge
      if is_proper and not lists.position(other.levels or {}, value) then
        table.insert(points, value)
      end
    end
  end
  return lists.sorted(lists.distinct(points))
end

return margins
