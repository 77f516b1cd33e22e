-- The methods of a fit that apply it to rows, or draw rows from it.
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local add_report = require "dpwb.report.method"
local background = require "dpwb.mixture.background"
local cells = require "dpwb.mixture.cells"
local coding = require "dpwb.mixture.coding"
local column = require "dpwb.native.column"
local covariates = require "dpwb.evidence.covariates"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.prediction"
local note = require "dpwb.note"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local unmeasured = require "dpwb.mixture.unmeasured"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

---@param state dpwb.FitState
---@param x any
---@return dpwb.Data
local function encoded_rows(state, x)
  local frame = input.select(x, state.order, state.given)
  local data = state.columns[1] and input.numeric(frame:select(state.columns))
    or { names = {}, columns = {}, rows = #frame }
  local encoded, unseen = coding.encode(data, frame, state.others)
  lists.extend(data.columns, encoded)
  for name, count in pairs(unseen) do
    local message = "Column %q: %s a category that the fit has not seen, which counts as missing."
    note(message, text.clean(name), text.count(count, "cell holds", "cells hold"))
  end
  data.center, data.scale = state.center, state.scale
  return data
end

---The fit's columns of x. A mixture whose columns were never named takes a frame's in order.
---@param state dpwb.FitState
---@param x any
---@return dpwb.Data
local function cells_for(state, x)
  if state.others[1] then return encoded_rows(state, x) end
  local is_by_position = input.is_by_position(x, state.columns)
  local data = is_by_position and input.numeric(x) or input.matching(x, state.columns, state.given)
  data.center, data.scale = state.center, state.scale
  return data
end

---@param state dpwb.FitState
---@param x any
---@param given? dpwb.Frame the covariates
---@return dpwb.Data
function Fit.rows_for(state, x, given)
  local data = cells_for(state, x) --[[@as dpwb.Training]]
  data.covariates = covariates.of_rows(state, data.rows, given, x)
  return data
end

---@param state dpwb.FitState
---@param data dpwb.Data|dpwb.MatrixRows as Fit.rows_for or matrix_rows gives it
---@return dpwb.Prediction
function Fit.predict_rows(state, data)
  local wanted = { labels = true, posterior = true, log_density = true }
  wanted.names, wanted.nearest = background.labels(state), background.is_in(state)
  wanted.distances, wanted.dimensions = true, true
  wanted.unmeasured = unmeasured.of(state)
  return Prediction.new(state, native.assign(data, state.mixture, wanted))
end

local PREDICT_OPTIONS = schema.new {
  { "covariates", covariates.KIND, "The rows' covariates, if the fit has some and x lacks them." },
}

---The columns beside its own that `predict` reads from a frame. Each kind of saved model has this.
---@return dpwb.Covariate[]
function Fit:_covariates()
  return self._state.design and covariates.kinds(self._state.design) or {}
end

---A matrix as it is, if no column of it needs a look of its own.
---@param state dpwb.FitState
---@param x any
---@return dpwb.MatrixRows?
local function matrix_rows(state, x)
  if state.others[1] or state.design or unmeasured.of(state) then return nil end
  if column.finite_width(x) ~= #state.columns then return nil end
  local center, scale = sequence.numbers(state.center), sequence.numbers(state.scale)
  return { matrix = x, center = center, scale = scale }
end

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.FitPredictOptions
---@return dpwb.Prediction
function Fit:predict(x, options)
  local state, given = self._state, PREDICT_OPTIONS:check(options).covariates
  local data = not given and matrix_rows(state, x) or Fit.rows_for(state, x, given)
  return Fit.predict_rows(state, data)
end

topics.describe_method(Fit, {
  name = "fit:predict",
  call = "(x, options)",
  summary = "Assigns rows to the components, and tells how typical of them they are.",
  details = "A frame's columns are matched by name, and further ones are ignored; a matrix is "
    .. "matched by position. Values are in the data's own units, and cells may be missing.",
  options = PREDICT_OPTIONS,
  returns = "a prediction",
  example = [[
local wine = dpwb.data.example "wine"
local fit = dpwb.mixture.fit(wine:drop "Class", { model = "EEE", known = wine:column "Class" })
print(fit:predict(wine:take { 1, 100, 178 }))]],
})

---@param state dpwb.FitState
---@param encoded dpwb.Sequence[] the engine's columns
---@return dpwb.Frame
local function decoded_frame(state, encoded)
  local decoded = coding.decode(state.columns, state.others, encoded)
  return Frame.new(state.order, lists.pick(decoded, state.order))
end

---@param x dpwb.Frame|dpwb.Sequence
---@return dpwb.Frame
function Fit:impute(x)
  local state = self._state
  local data = Fit.rows_for(state, x)
  local wanted = { imputed = true, labels = true, unmeasured = unmeasured.of(state) }
  local imputed = native.assign(data, state.mixture, wanted).imputed
  if not Frame.is(x) then return decoded_frame(state, imputed) end
  local values, filled = lists.copy(x._columns), coding.decode(data.names, state.others, imputed)
  for j, name in ipairs(coding.names(data.names, state.others)) do
    if column.missing(data.columns[j]) > 0 then values[x._positions[name]] = filled[name] end
  end
  return x:_derive(x._names, values, #x)
end

topics.describe_method(Fit, {
  name = "fit:impute",
  call = "(x)",
  summary = "Fills each missing cell of the fit's columns with its expectation given the row, or "
    .. "its likeliest category.",
  details = "Other cells and columns stay as they are, and so does a cell in a column that the "
    .. "row's group never had. Filled cells vary less than real ones, so "
    .. "fit to the data with its gaps, not to this.",
  returns = "a frame",
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
print(fit:impute { { 2, 0 / 0 }, { 0 / 0, 85 } })]],
})

---@param x dpwb.Frame|dpwb.Sequence
---@return dpwb.Frame
function Fit:scores(x)
  local state, names = self._state, {}
  if not state.cell.factors then
    fail('%s has no factors; the families "pgmm" and "mmtfa" do', cells.title(state.cell))
  end
  for k = 1, state.cell.factors do
    names[k] = "factor" .. k
  end
  local scores = native.assign(Fit.rows_for(state, x), state.mixture, { scores = true }).scores
  return Frame.new(names, column.of_matrix(scores))
end

topics.describe_method(Fit, {
  name = "fit:scores",
  call = "(x)",
  summary = "Each row's expected factors, averaged over the components by its posterior.",
  details = "Scores place a row within its component. Fitted loadings are turned to their "
    .. "principal axes, so the first factor explains the most.",
  returns = "a frame with a column for each factor",
  example = [[
local wine = dpwb.data.example("wine"):drop "Class"
local fit = dpwb.mixture.fit(wine, { family = "pgmm", model = "CUU", groups = 3, factors = 2 })
print(fit:scores(wine))]],
})

add_report(Fit, 'dpwb.mixture.fit(iris:drop "Class", { model = "VVV", groups = 3 })')

local SAMPLE_OPTIONS = schema.new {
  { "covariates", covariates.KIND, "Those of each new row, if the fit has some." },
  schema.seed,
}
local ROWS = schema.integer { least = 0, most = 1000000000 }

---The centres or the scales of all the engine's columns.
---@param state dpwb.FitState
---@param plain number[]
---@param neutral number
---@return dpwb.Sequence
local function engine_units(state, plain, neutral)
  return sequence.numbers(lists.extend(lists.copy(plain), lists.filled(#state.others, neutral)))
end

---@param n integer
---@param options? dpwb.FitSampleOptions
---@return dpwb.Frame
---@return dpwb.Sequence labels
function Fit:sample(n, options)
  local state = self._state
  local count, checked = schema.check("the number of rows", ROWS, n), SAMPLE_OPTIONS:check(options)
  local values, labels = native.draw(state.mixture, {
    rows = count,
    seed = checked.seed,
    covariates = covariates.of_rows(state, count, checked.covariates),
    names = background.labels(state),
    center = engine_units(state, state.center, 0),
    scale = engine_units(state, state.scale, 1),
    unmeasured = unmeasured.of(state),
  })
  return decoded_frame(state, values), labels
end

topics.describe_method(Fit, {
  name = "fit:sample",
  call = "(n, options)",
  summary = "Draws n new rows from the mixture.",
  options = SAMPLE_OPTIONS,
  returns = "a frame, and the component that each row came from",
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
local x, labels = fit:sample(5)
print(x:with("group", labels))]],
})
