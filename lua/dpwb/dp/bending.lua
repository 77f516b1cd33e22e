-- Chooses a power of the columns for a DP mixture, by short chains on a few candidates.
local input = require "dpwb.data.input"
local native = require "dpwb.native.mixture"
local sequence = require "dpwb.native.sequence"

local bending = {}

---Rows whose plain numbers are transformed, in their own units. The curves are of the z-scores.
---@alias dpwb.dp.Bent dpwb.Training|dpwb.Data|{curves: dpwb.Curve[]?}

local POWERS = { 0.5, 0 }

-- Transformed clusters are harder to read, so a power must raise the log density by more than two
-- short chains differ, and by a clear amount for each cell.
local LEAST_GAIN, LEAST_GAIN_PER_CELL = 10, 0.05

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

---@param values dpwb.Sequence
---@param curve dpwb.Curve
---@return dpwb.Sequence
local function bend_column(values, curve)
  local bent = {}
  for i, value in ipairs(values) do
    bent[i] = value and value == value and native.bend(curve, value) or 0 / 0
  end
  return sequence.numbers(bent)
end

---@param curve dpwb.Curve?
---@param center number
---@param scale number
---@return dpwb.Curve
local function in_z_scores(curve, center, scale)
  if not curve then return { power = 1, origin = 0, pivot = 1, lower = 1, upper = 1 } end
  local own = { power = curve.power }
  for _, key in ipairs { "origin", "pivot", "lower", "upper" } do
    own[key] = (curve[key] - center) * (1 / scale)
  end
  return own
end

---@param data dpwb.Training
---@param lines table<integer, dpwb.Curve> of the columns to bend
---@param power number
---@return dpwb.dp.Bent
local function bend(data, lines, power)
  local numbers = { names = data.names, rows = data.rows, columns = {} }
  for j in ipairs(data.names) do
    if lines[j] then lines[j].power = power end
    numbers.columns[j] = lines[j] and bend_column(data.columns[j], lines[j]) or data.columns[j]
  end
  input.standardize(numbers)
  numbers.curves = {}
  for j in ipairs(data.names) do
    numbers.curves[j] = in_z_scores(lines[j], numbers.center[j], numbers.scale[j])
  end
  table.move(data.columns, #data.names + 1, #data.columns, #data.names + 1, numbers.columns)
  return numbers --[[@as dpwb.dp.Bent]]
end

---The data as it is, or with one power of all its positive columns that are not coarsely rounded.
---@param data dpwb.Training
---@param try fun(rows: dpwb.dp.Bent): number, dpwb.Sequence the log density, and the jitter's widths
---@return dpwb.dp.Bent
function bending.choose(data, try)
  ---@type dpwb.dp.Bent
  local best = data
  local lines = {}
  for j in ipairs(data.names) do
    lines[j] = line_through(data.columns[j])
  end
  if not next(lines) then return best end
  local plain, widths = try(best)
  for j, width in ipairs(widths) do
    if width > 0 then lines[j] = nil end
  end
  local highest = plain + LEAST_GAIN + LEAST_GAIN_PER_CELL * data.rows * #data.names
  for _, power in ipairs(next(lines) and POWERS or {}) do
    local bent = bend(data, lines, power)
    local density = try(bent)
    if density > highest then
      best, highest = bent, density
    end
  end
  return best
end

return bending
