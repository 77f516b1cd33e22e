-- The fit type. All that it knows is one table of plain data, its state.
local background = require "dpwb.mixture.background"
local components = require "dpwb.mixture.components"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local native = require "dpwb.native.prediction"
local number_columns = require "dpwb.mixture.number_columns"
local powers = require "dpwb.mixture.powers"
local printed = require "dpwb.mixture.printed"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"
local values = require "dpwb.mixture.values"

---Tables, strings, numbers, booleans and native sequences, with no metatables and no functions.
---@class dpwb.FitState
---@field cell dpwb.Cell
---@field mixture dpwb.NativeMixture of (value - center) / scale
---@field columns string[] the plain numbers
---@field others dpwb.OtherColumn[]
---@field order string[] all the columns, as the fit lists them
---@field given? string[] the columns of the data, if they are not those
---@field unmeasured? integer[][]|false found when first needed
---@field center number[]
---@field scale number[]
---@field standardized boolean
---@field reading? dpwb.Reading
---@field names? dpwb.Label[] of the components
---@field count? number
---@field entropy? number
---@field trace? dpwb.Sequence
---@field on_edge? string[]
---@field prior? dpwb.MixturePrior
---@field fixed? dpwb.Fixed
---@field design? dpwb.Design
---@field data? dpwb.Training
---@field sizes? number[] of a loaded fit
---@field calibration? dpwb.Calibration|false made when first needed; false if it cannot be

---@class dpwb.Fit: dpwb.Cell
---@field _state dpwb.FitState
---@field columns string[]
---@field center number[]
---@field scale number[]
---@field standardized boolean
---@field reading dpwb.Reading
---@field components dpwb.Component[]
---@field noise? dpwb.Noise
---@field on_edge string[]
---@field powers? number[]
---@field transform? dpwb.Curve[]
---@field levels table<string, dpwb.Label[]>
---@field count? number
---@field labels? dpwb.Sequence
---@field posterior? dpwb.Sequence
---@field sizes? number[]
---@field entropy? number
---@field iterations? integer
---@field trace? dpwb.Sequence
---@field converged? boolean
---@field fixed? dpwb.Fixed
---@field prior? dpwb.MixturePrior
local Fit = { __name = "dpwb.Fit", __optional = { "status", "reason", "column" } }

topics.describe(Fit, {
  name = "fit",
  summary = "A mixture model: fitted to rows, loaded from a file, or made from given parameters.",
  details = "Parameters and log-likelihoods are in the data's own units. Only a fitted mixture has "
    .. "labels, posterior, iterations and trace.",
  fields = {
    { "family", "The model's family." },
    { "model", "The model's name." },
    { "groups", "The number of components, not counting the noise." },
    { "factors", "The number of factors, in a factor model." },
    {
      "components",
      "For each group: weight, mean and covariance, and where they apply name, df, loadings and "
        .. "noise, and the unmeasured columns, in which its parameters are guesses. "
        .. "A t component's covariance is its scale matrix. "
        .. "By column name it has the probabilities of categories and of heaps, and the mean and "
        .. "dispersion of counts. With covariates its weight is the average, and the intercept and "
        .. "slopes, by name, are those of its log odds against the first group. Known classes come first, "
        .. "sorted, and other groups by falling weight, or as in the fit or posterior given as `initial`.",
    },
    {
      "noise",
      "The uniform component, if there is one: its weight, volume and log_volume, and the low and "
        .. 'high ends of its box in each number column. It is "outlier" among the labels, and last in posterior and sizes.',
    },
    {
      "powers",
      "Each number column's power, if they are transformed. A component's mean is then its median "
        .. "in each column, and its covariance is that of the transformed values.",
    },
    { "transform", "The whole of each transformation: power, origin, pivot, lower and upper." },
    { "labels", "Each row's most probable component: its name if it has one, or its number." },
    { "posterior", "A matrix with the probability of each component for each row." },
    { "sizes", "The number of rows with each label, counted by their weights." },
    { "loglik", "The log-likelihood." },
    { "parameter_count", "The number of free parameters, m." },
    { "count", "The number of rows, n: the weight of those that have a value." },
    { "bic", "2 loglik - m log n. For every criterion, larger is better." },
    { "icl", "BIC plus twice the sum of the logs of each row's largest posterior." },
    { "icl_andrews", "BIC plus that sum once." },
    { "aic", "2 loglik - 2m." },
    { "sabic", "BIC with (n + 2) / 24 in place of n." },
    { "entropy", "Minus the sum of posterior times log posterior; 0 if no row is in doubt." },
    { "converged", "Whether the run met its tolerance." },
    { "iterations", "The number of iterations of the winning run." },
    { "trace", "The log-likelihood after each of them; under a prior, the objective." },
    { "fixed", "The parameters that were held, if any, as a value for that option." },
    { "prior", "The prior, if there is one, as a value for that option with no part left out." },
    {
      "starts",
      "How many independent starts were run. A restart from another optimum counts only if it won.",
    },
    { "hits", "How many of them reached this optimum." },
    {
      "is_df_held",
      "Whether the degrees of freedom were held up, to keep the likelihood bounded.",
    },
    { "on_edge", 'The ranges, of "groups" and "factors", on whose edge this fit won.' },
    {
      "columns",
      "The names of the columns, with text last, and less any that follow from the others.",
    },
    {
      "levels",
      "For each column of categories, its levels in order; for one with heaps, their values.",
    },
    { "reading", "How the cells were read from their file, as options of data.read_csv." },
    { "standardized", "Whether the model's constraints apply to z-scores." },
    { "center", "What was subtracted from each column: its mean, or 0 if not standardized." },
    { "scale", "What each column was divided by: its standard deviation, or 1." },
  },
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
print(fit.bic, fit.sizes, fit.components[1].mean)]],
})

---@param list any[]
---@return any[]
local function printable_copy(list)
  return setmetatable(lists.copy(list), text.LIST)
end

---The fields that are computed when they are first read.
---@type table<string, fun(state: dpwb.FitState): any>
local LAZY = {}
Fit.__cached = LAZY

LAZY.components = components.of
LAZY.noise = background.describe
LAZY.transform = powers.curves

function LAZY.powers(state)
  local curves = powers.curves(state)
  return curves and powers.list(curves)
end

function LAZY.levels(state)
  local levels = {}
  for _, other in ipairs(state.others) do
    levels[other.name] = other.levels and printable_copy(other.levels)
  end
  return levels
end

function LAZY.reading(state)
  return require("dpwb.data.csv").READING:check(state.reading)
end

function LAZY.labels(state)
  local wanted = { labels = true, names = background.labels(state) }
  return state.data and native.assign(state.data, state.mixture, wanted).labels
end

function LAZY.posterior(state)
  return state.data and native.assign(state.data, state.mixture, { posterior = true }).posterior
end

function LAZY.sizes(state)
  local counted = state.data and native.assign(state.data, state.mixture, { sizes = true }) or state
  if not counted.sizes then return nil end
  local sizes = printable_copy(counted.sizes)
  for g, size in ipairs(sizes) do
    sizes[g] = math.tointeger(size) or size
  end
  return sizes
end

function Fit:__index(key)
  if not LAZY[key] then return fields.index(self, key) end
  self[key] = LAZY[key](self._state)
  return rawget(self, key)
end

---@param value any
---@return boolean
function Fit.is(value)
  return getmetatable(value) == Fit
end

---The centres or the scales of all number columns. Only a standardized plain number has its own.
---@param state dpwb.FitState
---@param plain number[]
---@param neutral number
---@return number[]
local function public_units(state, plain, neutral)
  local own = state.standardized and plain or {}
  local wide = number_columns.widened(own, number_columns.of(state), function()
    return neutral
  end)
  return setmetatable(wide, text.LIST)
end

---@param state dpwb.FitState
---@return dpwb.Fit
function Fit.from_state(state)
  local fit = {
    _state = state,
    columns = printable_copy(state.order),
    center = public_units(state, state.center, 0.0),
    scale = public_units(state, state.scale, 1.0),
    standardized = state.standardized,
    on_edge = printable_copy(state.on_edge or {}),
    count = state.count and (math.tointeger(state.count) or state.count),
    entropy = state.entropy,
    trace = state.trace,
    prior = values.copy(state.prior),
    fixed = values.copy(state.fixed),
    iterations = state.trace and #state.trace,
    converged = state.cell.status and state.cell.status == "ok",
  }
  for key, value in pairs(state.cell) do
    fit[key] = value
  end
  return setmetatable(fit, Fit)
end

---@param cell dpwb.Cell
---@param estimate dpwb.Estimate
---@param data dpwb.Training
---@param on_edge? string[]
---@return dpwb.Fit
function Fit.new(cell, estimate, data, on_edge)
  return Fit.from_state {
    cell = cell,
    mixture = estimate.mixture,
    columns = data.names,
    others = data.others,
    order = data.order,
    given = data.given,
    center = data.center,
    scale = data.scale,
    standardized = data.standardized,
    reading = data.reading,
    names = training.component_names(data, cell.groups),
    count = estimate.count,
    entropy = estimate.entropy,
    trace = estimate.trace,
    on_edge = on_edge,
    prior = data.prior,
    fixed = data.fixed,
    design = data.design,
    data = data,
  }
end

Fit.__tostring = printed.fit
Fit.cautions = printed.cautions
Fit.describe_data = printed.data

return Fit
