-- Powers that are held where each column alone has them. The columns are bent once, so that a search
-- costs no more than a plain one, and its fits then become those of a transformed mixture.
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"

local marginal = {}

---@class dpwb.Training
---@field curves? dpwb.Curve[] that its plain numbers were bent by
---@field unbent? dpwb.Training the same rows as a transformed mixture takes them

---What BIC gains if a column by itself is one Gaussian on this curve.
---@param curve dpwb.Curve
---@param values dpwb.Sequence
---@param weights dpwb.Sequence?
---@return number gain
---@return number charge for one more parameter
function marginal.gain(curve, values, weights)
  local bent, log_slopes = native.bend_column(curve, values)
  local before, after = input.column_moments(values, weights), input.column_moments(bent, weights)
  local each = 2 * input.column_moments(log_slopes, weights).mean
    - math.log(after.variance / before.variance)
  return before.count * each - math.log(before.count), math.log(before.count)
end

---The curves, with power 1 in each that gains less than BIC charges for it.
---@param curves dpwb.Curve[]
---@param numbers dpwb.Sequence[]
---@param weights dpwb.Sequence?
---@return dpwb.Curve[]
function marginal.that_pay(curves, numbers, weights)
  local kept = {}
  for j, curve in ipairs(curves) do
    kept[j] = lists.copy_fields(curve)
    if not (marginal.gain(curve, numbers[j], weights) > 0) then kept[j].power = 1.0 end
  end
  return kept
end

---Bends a training that has yet to get its spreads.
---@param data dpwb.Training
---@param moments dpwb.Moments[] which change with the columns
---@param curves dpwb.Curve[]
---@return number log_jacobian
function marginal.bend(data, moments, curves)
  local log_jacobian = 0
  data.curves, data.columns, data.center, data.scale = curves, lists.copy(data.columns), {}, {}
  for j, curve in ipairs(curves) do
    local bent, log_slopes = native.bend_column(curve, data.columns[j])
    data.columns[j], moments[j] = bent, input.column_moments(bent, data.weights)
    data.center[j], data.scale[j] = moments[j].mean, math.sqrt(moments[j].variance)
    log_jacobian = log_jacobian
      + moments[j].count * input.column_moments(log_slopes, data.weights).mean
  end
  return log_jacobian
end

---The parameters that a training's curves add to each model's.
---@param data {curves?: dpwb.Curve[]}
---@return integer
function marginal.count(data)
  local count = 0
  for _, curve in ipairs(data.curves or {}) do
    count = count + (curve.power == 1 and 0 or 1)
  end
  return count
end

---A mixture of bent columns as one of `data.unbent`, with the curves in it.
---@param mixture dpwb.NativeMixture
---@param data dpwb.Training
---@return dpwb.NativeMixture
function marginal.unbend(mixture, data)
  local components, model, curves = parameters.unpack(mixture), lists.copy_fields(mixture), {}
  for j, curve in ipairs(data.curves) do
    curves[j] = powers.standardized(curve, data.center[j], data.scale[j])
  end
  powers.insert(components, curves)
  model.blocks = data.unbent.blocks
  return parameters.pack(model, components)
end

return marginal
