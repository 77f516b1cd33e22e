-- What a mixture says of new rows.
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local calibration = require "dpwb.mixture.calibration"
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local native = require "dpwb.native.prediction"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Prediction
---@field labels dpwb.Sequence
---@field posterior dpwb.Sequence
---@field log_density dpwb.Sequence
---@field typicality dpwb.Sequence
---@field names? dpwb.Label[] of the posterior's columns, if those are not the components
---@field group_of? integer[] then, the group of each component
---@field _state dpwb.FitState
---@field _rows dpwb.Distances
local Prediction = { __name = "dpwb.Prediction" }

topics.describe(Prediction, {
  name = "prediction",
  summary = "What a mixture says of each of some rows.",
  details = "A posterior only compares the components, so it is near 1 even for a row that belongs "
    .. "to none. Typicality tells such a row. It is calibrated by cross-validation when first "
    .. "read, so that about 1% of genuine new rows have less than 0.01. The uncertainty of a label "
    .. "is 1 less its posterior.",
  fields = {
    { "labels", "The most probable component: its name if it has one, or its number." },
    { "posterior", "A matrix with the probability of each component for each row." },
    { "log_density", "The log of the mixture's density, over the cells that the row has." },
    { "typicality", "The chance that a new member of the most probable group lies farther out." },
  },
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
local prediction = fit:predict { { 2, 55 }, { 2, 95 } }
print(prediction.labels, prediction.typicality)]],
})

---@param state dpwb.FitState
---@param rows table the outputs of native.assign
---@return dpwb.Prediction
function Prediction.new(state, rows)
  return setmetatable({
    labels = rows.labels,
    posterior = rows.posterior,
    log_density = rows.log_density,
    _state = state,
    _rows = rows,
  }, Prediction)
end

function Prediction:__index(key)
  if key ~= "typicality" then return fields.index(self, key) end
  local law = calibration.of(self._state)
  if not law then fail "typicality cannot be calibrated: the fit has no rows to spare" end
  self.typicality = native.typicality(self._state.mixture, law --[[@as table]], self._rows)
  return self.typicality
end

---The names and columns of a table with each row's label and posteriors.
---@param result {labels: dpwb.Sequence?, posterior: dpwb.Sequence?, _state: table?}
---@param labels? dpwb.Label[] of the posterior's columns, if the result is no mixture's
---@return string[] names
---@return dpwb.Sequence[] columns
function Prediction.label_columns(result, labels)
  local names, columns = { "label" }, { result.labels }
  labels = labels
    or rawget(result, "names")
    or background.labels(result._state --[[@as dpwb.FitState]])
  for g, posterior in ipairs(column.of_matrix(result.posterior)) do
    names[g + 1] = "posterior_" .. (labels and labels[g] or g)
    columns[g + 1] = posterior
  end
  return names, columns
end

---@return dpwb.Frame
function Prediction:frame()
  local names, columns = Prediction.label_columns(self)
  local frame = Frame.new(names, columns):with("log_density", self.log_density)
  return calibration.of(self._state) and frame:with("typicality", self.typicality) or frame
end

topics.describe_method(Prediction, {
  name = "prediction:frame",
  call = "()",
  summary = "The label, each posterior, the log density and the typicality as columns.",
  returns = "a frame",
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
fit:predict({ { 2, 55 }, { 2, 95 } }):frame():write_csv "-"]],
})

function Prediction:__tostring()
  local columns = self:frame():_text_columns { decimals = 4 }
  return ("A prediction for %s\n%s"):format(
    text.count(#self.labels, "row"),
    text.table(columns, { numbered = true })
  )
end

return Prediction
