-- A column's linear regression on the best subset of other columns.
local lists = require "dpwb.lists"
local native = require "dpwb.native.column"
local parameters = require "dpwb.mixture.parameters"

-- A residual below this fraction of a column's variance is rounding.
local EXACT = 1e-12
-- A predictor that the others leave less of is too near to rounding to divide by.
local LEAST_PIVOT = 100 * EXACT
-- With nearly as many predictors as rows, any column could be fitted exactly.
local ROWS_PER_PREDICTOR = 3
-- A smaller gain in BIC may be rounding, on which the steps could cycle.
local LEAST_GAIN = 1e-9

---@class dpwb.Regressions
---@field data dpwb.Training
---@field count number the weight of the rows
---@field sums table<integer, dpwb.Sequence> of products, for the columns that have been predictors
local Regressions = {}
Regressions.__index = Regressions
Regressions.ROWS_PER_PREDICTOR = ROWS_PER_PREDICTOR

---@param data dpwb.Training
---@param count number
---@return dpwb.Regressions
function Regressions.new(data, count)
  return setmetatable({ data = data, count = count, sums = {} }, Regressions)
end

---A column's sum of squares about its mean, in the engine's units.
---@param column integer
---@return number
function Regressions:squares(column)
  return (self.count - 1) * self.data.variances[column] / self.data.scale[column] ^ 2
end

---The correlations among complete predictors and then, last, the response.
---@param response integer
---@param predictors integer[]
---@return number[][]
function Regressions:correlations(response, predictors)
  local last, matrix, norms = #predictors + 1, {}, {}
  for i = 1, last do
    matrix[i] = { [i] = 1.0 }
    norms[i] = math.sqrt(self:squares(predictors[i] or response))
  end
  for i, column in ipairs(predictors) do
    self.sums[column] = self.sums[column] or native.products(self.data, column, self.data.weights)
    for j = i + 1, last do
      matrix[i][j] = self.sums[column][predictors[j] or response] / (norms[i] * norms[j])
      matrix[j][i] = matrix[i][j]
    end
  end
  return matrix
end

---The sweep operator (Goodnight 1979): takes predictor k into the regression, or out again.
---docs/methods.md: Variable selection.
---@param matrix number[][]
---@param k integer
local function sweep(matrix, k)
  local own, pivot = matrix[k], matrix[k][k]
  own[k] = 1.0
  for j = 1, #matrix do
    own[j] = own[j] / pivot
  end
  for i, row in ipairs(matrix) do
    local factor = row[k]
    if i ~= k then
      row[k] = 0.0
      for j = 1, #matrix do
        row[j] = row[j] - factor * own[j]
      end
    end
  end
end

---@class dpwb.Sweep
---@field matrix number[][] the correlations, swept
---@field is_in table<integer, boolean>
---@field gain number in BIC over a regression on nothing
---@field unexplained number fraction of the variance

---Adds or removes whichever predictor gains most, until none gains.
---@param matrix number[][] correlations, which are swept
---@param count number
---@param starts_full boolean
---@return dpwb.Sweep
local function stepwise(matrix, count, starts_full)
  local last, is_in, size = #matrix, {}, 0
  local function gain(residual, predictors)
    return -count * math.log(math.max(residual, EXACT)) - predictors * math.log(count)
  end
  local function may_toggle(k)
    return is_in[k] or (matrix[k][k] > LEAST_PIVOT and size + 1 <= count / ROWS_PER_PREDICTOR)
  end
  local function toggle(k)
    sweep(matrix, k)
    size = size + (is_in[k] and -1 or 1)
    is_in[k] = not is_in[k]
  end
  if starts_full then
    for k = 1, last - 1 do
      if may_toggle(k) then toggle(k) end
    end
  end
  local best = gain(matrix[last][last], size)
  repeat
    local choice
    for k = 1, last - 1 do
      local residual = matrix[last][last] - matrix[last][k] * matrix[k][last] / matrix[k][k]
      local own = may_toggle(k) and gain(residual, size + (is_in[k] and -1 or 1))
      if own and own > best + LEAST_GAIN then
        best, choice = own, k
      end
    end
    if choice then toggle(choice) end
  until not choice
  return { matrix = matrix, is_in = is_in, gain = best, unexplained = matrix[last][last] }
end

---The better of the searches from no predictor and from all.
---@param correlations number[][]
---@param count number
---@return dpwb.Sweep
---@return boolean is_exact
local function search(correlations, count)
  local predictors, all = #correlations - 1, lists.up_to(#correlations)
  local best = stepwise(parameters.pick_covariance(correlations, all), count, false)
  local other = best
  if predictors > 1 and predictors <= count / ROWS_PER_PREDICTOR then
    other = stepwise(correlations, count, true)
  end
  local is_exact = math.min(best.unexplained, other.unexplained) < EXACT
  return other.gain > best.gain and other or best, is_exact
end

---The BIC, in the data's units, of the best regression found, and whether it is exact.
---docs/methods.md: Variable selection.
---@param response integer
---@param predictors integer[]
---@return number
---@return boolean
function Regressions:bic(response, predictors)
  local count = self.count
  local best, is_exact = search(self:correlations(response, predictors), count)
  local variance = self.data.variances[response] * (count - 1) / count
  local alone = -count * (math.log(2 * math.pi * variance) + 1) - 2 * math.log(count)
  return alone + best.gain, is_exact
end

---@class dpwb.Line
---@field intercept? number
---@field slopes number[] 0 for a column that is no predictor
---@field predictors integer how many are
---@field variance number of the residuals

---The best regression found of a covariance's last column on its others.
---@param covariance number[][]
---@param count number of the response's cells
---@return dpwb.Line
function Regressions.best_line(covariance, count)
  local last, correlations = #covariance, {}
  for i, row in ipairs(covariance) do
    correlations[i] = {}
    for j, value in ipairs(row) do
      correlations[i][j] = value / math.sqrt(row[i] * covariance[j][j])
    end
  end
  local best, variance = search(correlations, count), covariance[last][last]
  local line =
    { slopes = {}, predictors = 0, variance = variance * math.max(best.unexplained, EXACT) }
  for k = 1, last - 1 do
    local slope = best.matrix[k][last] * math.sqrt(variance / covariance[k][k])
    line.slopes[k] = best.is_in[k] and slope or 0.0
    if best.is_in[k] then line.predictors = line.predictors + 1 end
  end
  return line
end

return Regressions
