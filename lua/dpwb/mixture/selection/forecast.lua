-- Regression where cells are missing. A Gaussian mixture of the predictors says what a missing one
-- may be. With a linear response beside them it is a Gaussian mixture still, so the engine gives the
-- exact likelihood of the cells that are there.
local Regressions = require "dpwb.mixture.selection.regression"
local Subset = require "dpwb.mixture.selection.subset"
local coding = require "dpwb.mixture.coding"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.prediction"
local parameters = require "dpwb.mixture.parameters"

---@class dpwb.Forecast
---@field candidates dpwb.Candidates
---@field columns integer[] the plain numbers
---@field components dpwb.Component[] in the engine's units for all the candidates
---@field given? dpwb.Subset whose categories and counts also tell a row's component
local Forecast = {}
Forecast.__index = Forecast

---A cell's components in the units of all the candidates, each with a full covariance.
---@param subset dpwb.Subset
---@param cell dpwb.Cell
---@return dpwb.Component[]
local function components_of(subset, cell)
  local all = subset.candidates.data
  local positions = subset.candidates:plain_positions(subset.columns)
  local units =
    { center = lists.pick(all.center, positions), scale = lists.pick(all.scale, positions) }
  local components = parameters.convert(subset.estimates[cell].mixture, subset.data, units)
  for _, own in ipairs(components) do
    own.mean = own.mean or {}
    own.covariance = own.covariance or parameters.covariance(own.noise or {})
  end
  return components
end

---@param candidates dpwb.Candidates
---@param given dpwb.Subset? with a mixture
---@return dpwb.Forecast
function Forecast.new(candidates, given)
  return setmetatable({
    candidates = candidates,
    columns = given and candidates:plain(given.columns) or {},
    components = given and components_of(given, given.best)
      or { { weight = 1, mean = {}, covariance = {} } },
    given = given,
  }, Forecast)
end

---A forecast of other columns, whose components have the mean and covariance that `change` gives.
---@param self dpwb.Forecast
---@param columns integer[]
---@param change fun(own: dpwb.Component): number[], number[][]
---@return dpwb.Forecast
local function derive(self, columns, change)
  local derived =
    { candidates = self.candidates, given = self.given, columns = columns, components = {} }
  for g, own in ipairs(self.components) do
    local mean, covariance = change(own)
    derived.components[g] = setmetatable(
      { mean = mean, covariance = covariance },
      { __index = own }
    )
  end
  return setmetatable(derived, Forecast)
end

---@param column integer
---@return dpwb.Forecast
function Forecast:without(column)
  local kept = lists.up_to(#self.columns)
  table.remove(kept, lists.position(self.columns, column))
  return derive(self, lists.pick(self.columns, kept), function(own)
    return lists.pick(own.mean, kept), parameters.pick_covariance(own.covariance, kept)
  end)
end

---@param self dpwb.Forecast
---@return number
local function loglik(self)
  local all, given = self.candidates.data, self.given and self.given.data
  local positions, others =
    self.candidates:plain_positions(self.columns), given and given.others or {}
  if #positions + #others == 0 then return 0 end
  local rows = {
    columns = lists.pick(all.columns, positions),
    center = lists.pick(all.center, positions),
    scale = lists.pick(all.scale, positions),
  }
  if given then
    table.move(given.columns, #given.names + 1, #given.columns, #positions + 1, rows.columns)
  end
  for _, own in ipairs(self.components) do
    own.noise = own.covariance[1] -- which the engine reads in place of a covariance of one column
  end
  local blocks = coding.blocks(#positions, others)
  local model = models.native(Subset.freest_model(#positions), blocks, #self.components)
  local found = native.assign(rows, parameters.pack(model, self.components), { log_density = true })
  local moments =
    input.moments({ columns = { found.log_density }, rows = all.rows }, all.weights)[1]
  return moments.count * moments.mean
end

---Estimates of the columns' mean and covariance. Gaps on few rows take maximum likelihood near a
---singular one, and a prior blurs a close fit, so both are tried.
---@param candidates dpwb.Candidates
---@param columns integer[]
---@return dpwb.Component[]
local function joint_moments(candidates, columns)
  local estimates = {}
  local has_rows = candidates.count >= Regressions.ROWS_PER_PREDICTOR * #columns
  for _, prior in ipairs(has_rows and { false, true } or { true }) do
    local subset = Subset.new(candidates, columns, prior)
    local cell = subset:fit_one_group()
    if cell then table.insert(estimates, components_of(subset, cell)[1]) end
  end
  return estimates
end

---@param a number[]
---@param b number[] no shorter
---@return number
local function dot(a, b)
  local sum = 0.0
  for k, value in ipairs(a) do
    sum = sum + value * b[k]
  end
  return sum
end

---A component's mean and covariance with the response as a further column.
---@param own dpwb.Component
---@param line dpwb.Line
---@return number[]
---@return number[][]
local function with_response(own, line)
  local last, covariance, products = #own.mean + 1, {}, {}
  for k, row in ipairs(own.covariance) do
    products[k] = dot(line.slopes, row)
    covariance[k] = lists.extend(lists.copy(row), { products[k] })
  end
  products[last] = dot(line.slopes, products) + line.variance
  covariance[last] = products
  local mean = lists.copy(own.mean)
  mean[last] = line.intercept + dot(line.slopes, own.mean)
  return mean, covariance
end

---The regressions that are worth trying, of which the first is on nothing.
---@param self dpwb.Forecast
---@param columns integer[] its own, and then the response
---@return dpwb.Line[]
local function lines_for(self, columns)
  local data, j = self.candidates.data, self.candidates.positions[columns[#columns]]
  local own = input.moments({ columns = { data.columns[j] }, rows = data.rows }, data.weights)[1]
  local variance = own.variance * (own.count - 1) / own.count / data.scale[j] ^ 2
  local slopes = lists.filled(#self.columns, 0.0)
  local lines = { { intercept = 0.0, slopes = slopes, predictors = 0, variance = variance } }
  for _, overall in ipairs(self.columns[1] and joint_moments(self.candidates, columns) or {}) do
    local line = Regressions.best_line(overall.covariance, own.count)
    line.intercept = overall.mean[#columns] - dot(line.slopes, overall.mean)
    if line.predictors > 0 then table.insert(lines, line) end
  end
  return lines
end

---The BIC of a plain number's cells given the others of their rows, and the forecast that has it.
---docs/methods.md: Variable selection.
---@param column integer
---@return number
---@return dpwb.Forecast
function Forecast:regress(column)
  local columns, before = lists.extend(lists.copy(self.columns), { column }), loglik(self)
  local best, best_bic = self, -math.huge
  for _, line in ipairs(lines_for(self, columns)) do
    local extended = derive(self, columns, function(own)
      return with_response(own, line)
    end)
    local charge = (line.predictors + 2) * math.log(self.candidates.count)
    local bic = 2 * (loglik(extended) - before) - charge
    if bic > best_bic then
      best, best_bic = extended, bic
    end
  end
  return best_bic, best
end

return Forecast
