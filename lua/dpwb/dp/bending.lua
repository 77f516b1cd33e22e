-- The powers of the columns that a DP mixture tries.
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"
local powers = require "dpwb.mixture.powers"

local bending = {}

---Rows whose plain numbers are transformed, in their own units. The curves are of the z-scores.
---@alias dpwb.dp.Bent dpwb.Training|dpwb.Data|{curves: dpwb.Curve[]?, log_jacobian: number?}

local POWERS = { -1, -0.5, 0, 0.5, 2 } -- Tukey's ladder

---The straight line through a column's geometric mean, over its range; nil unless it is positive.
---At that pivot every power's log slopes sum to 0, so densities need no correction.
---@param values dpwb.Sequence
---@return dpwb.Curve?
local function line_through(values)
  local lower, upper, log_sum, count = math.huge, 0, 0, 0
  for _, value in ipairs(values) do
    if value and value == value then
      if value <= 0 then return nil end
      lower, upper = math.min(lower, value), math.max(upper, value)
      log_sum, count = log_sum + math.log(value), count + 1
    end
  end
  local pivot = math.min(math.max(math.exp(log_sum / count), lower), upper)
  return { power = 1, origin = 0, pivot = pivot, lower = lower, upper = upper }
end

---The lines of the columns that can take a power: those that are positive and not coarsely rounded.
---@param data dpwb.Training
---@param widths dpwb.Sequence of the rounding steps
---@return table<integer, dpwb.Curve>
function bending.lines(data, widths)
  local lines = {}
  for j in ipairs(data.names) do
    lines[j] = widths[j] == 0 and line_through(data.columns[j]) or nil
  end
  return lines
end

---@param line dpwb.Curve
---@param power number
---@return dpwb.Curve
local function with_power(line, power)
  local curve = lists.copy_fields(line)
  curve.power = power
  return curve
end

---@param lines table<integer, dpwb.Curve>
---@return table<integer, dpwb.Curve>
function bending.logarithms(lines)
  local curves = {}
  for j, line in pairs(lines) do
    curves[j] = with_power(line, 0)
  end
  return curves
end

---Twice the log-likelihood of a Gaussian for each cluster, but for a constant. Each variance counts
---the pooled one as a further row, so that equal cells leave it finite.
---@param values dpwb.Sequence
---@param labels dpwb.Sequence
---@return number
local function fit_within(values, labels)
  local clusters, count, pooled, total = {}, 0, 0, 0
  for i, value in ipairs(values) do
    if value == value then
      local label = labels[i]
      local own = clusters[label] or { count = 0, mean = 0, squares = 0 }
      local gap = value - own.mean
      clusters[label], own.count, count = own, own.count + 1, count + 1
      own.mean = own.mean + gap / own.count
      own.squares = own.squares + gap * (value - own.mean)
    end
  end
  for _, own in pairs(clusters) do
    pooled = pooled + own.squares / count
  end
  for _, own in pairs(clusters) do
    total = total - own.count * math.log((own.squares + pooled) / (own.count + 1))
  end
  return total
end

---For each column, the power under which these clusters are most like Gaussians, if BIC prefers it.
---@param data dpwb.Training
---@param lines table<integer, dpwb.Curve>
---@param labels dpwb.Sequence
---@return table<integer, dpwb.Curve>
function bending.each_own(data, lines, labels)
  local curves = {}
  for j, line in pairs(lines) do
    local highest = fit_within(data.columns[j], labels) + math.log(data.rows)
    for _, power in ipairs(POWERS) do
      local curve = with_power(line, power)
      local fit = fit_within(native.bend_column(curve, data.columns[j]), labels)
      if fit > highest then
        curves[j], highest = curve, fit
      end
    end
  end
  return curves
end

local STRAIGHT = { power = 1, origin = 0, pivot = 1, lower = 1, upper = 1 }

---@param data dpwb.Training
---@param curves table<integer, dpwb.Curve> of the columns to bend
---@return dpwb.dp.Bent
function bending.apply(data, curves)
  local numbers = { names = data.names, rows = data.rows, columns = {}, curves = {} }
  numbers.log_jacobian = 0
  for j in ipairs(data.names) do
    numbers.columns[j] = data.columns[j]
    if curves[j] then
      local bent, log_slopes = native.bend_column(curves[j], data.columns[j])
      local slopes = input.column_moments(log_slopes, data.weights)
      numbers.columns[j] = bent
      numbers.log_jacobian = numbers.log_jacobian + slopes.count * slopes.mean
    end
  end
  input.standardize(numbers, data.weights)
  for j in ipairs(data.names) do
    local center, scale = numbers.center[j], numbers.scale[j]
    numbers.curves[j] = curves[j] and powers.standardized(curves[j], center, scale) or STRAIGHT
  end
  table.move(data.columns, #data.names + 1, #data.columns, #data.names + 1, numbers.columns)
  return numbers --[[@as dpwb.dp.Bent]]
end

return bending
