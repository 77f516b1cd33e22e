-- The rival of clustering on a column: its linear regression on the best subset of other columns.
local lists = require "dpwb.lists"
local native = require "dpwb.native.column"

-- A residual below this fraction of a column's variance is rounding.
local EXACT = 1e-12
-- A predictor that the others leave less of is too near to rounding to divide by.
local LEAST_PIVOT = 100 * EXACT
-- With nearly as many predictors as rows, any column could be fitted exactly.
local ROWS_PER_PREDICTOR = 3
-- A smaller gain in BIC may be rounding, on which the steps could cycle.
local LEAST_GAIN = 1e-9
-- The columns before it that a column is regressed on, since the cost grows with their cube.
local MOST_EARLIER = 20

---@class dpwb.Regressions
---@field data dpwb.Training
---@field count number the weight of the rows
---@field sums table<integer, dpwb.Sequence> of products, for the columns that have been predictors
local Regressions = {}
Regressions.__index = Regressions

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

---The correlations among the predictors and then, last, the response.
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

---Adds or removes whichever predictor gains most, until none gains.
---@param matrix number[][] correlations, which are swept
---@param count number
---@param starts_full boolean
---@return number gain in BIC over a regression on nothing
---@return number unexplained fraction of the variance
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
  return best, matrix[last][last]
end

---The BIC, in the data's units, of the best regression found, and whether it is exact.
---docs/methods.md: Variable selection.
---@param response integer
---@param predictors integer[]
---@return number
---@return boolean
function Regressions:bic(response, predictors)
  local count = self.count
  local gain, unexplained = stepwise(self:correlations(response, predictors), count, false)
  if #predictors > 1 and #predictors <= count / ROWS_PER_PREDICTOR then
    local other, rest = stepwise(self:correlations(response, predictors), count, true)
    gain = math.max(gain, other)
    unexplained = math.min(unexplained, rest)
  end
  local variance = self.data.variances[response] * (count - 1) / count
  local alone = -count * (math.log(2 * math.pi * variance) + 1) - 2 * math.log(count)
  return alone + gain, unexplained < EXACT
end

---The BIC of several columns, each regressed on the given ones and on the few before it.
---@param responses integer[]
---@param given integer[]
---@return number
function Regressions:joint_bic(responses, given)
  local total = 0
  for i, response in ipairs(responses) do
    local predictors = lists.copy(given)
    table.move(responses, math.max(i - MOST_EARLIER, 1), i - 1, #predictors + 1, predictors)
    total = total + self:bic(response, predictors)
  end
  return total
end

return Regressions
