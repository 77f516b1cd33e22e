-- fit:bootstrap: standard errors and intervals of a fit's parameters.
local Diagonal = require "dpwb.diagonal"
local by_name = require "dpwb.mixture.by_name"
local cells = require "dpwb.mixture.cells"
local coding = require "dpwb.mixture.coding"
local covariates = require "dpwb.evidence.covariates"
local estimates = require "dpwb.evidence.estimates"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local native = require "dpwb.native.evidence"
local number_columns = require "dpwb.mixture.number_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local rows = require "dpwb.evidence.rows"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

---@class dpwb.Bootstrap
---@field se dpwb.Estimates
---@field lower dpwb.Estimates
---@field upper dpwb.Estimates
---@field level number
---@field method string
---@field replicates integer
---@field failed integer
---@field failures table<string, integer>
---@field _fit dpwb.Fit
local Bootstrap = { __name = "dpwb.Bootstrap", __index = fields.index }

topics.describe(Bootstrap, {
  name = "bootstrap",
  summary = "The uncertainty of a fit's parameters: standard errors and confidence intervals.",
  fields = {
    {
      "se",
      "The standard errors, shaped like fit.components. Where the fit has them, se.noise.weight and "
        .. "se.powers hold those of its noise and powers.",
    },
    { "lower", "The lower ends of the intervals, in the same shape." },
    { "upper", "Their upper ends." },
    { "level", "The chance with which an interval should cover." },
    { "method", "How the replicates were made." },
    { "replicates", "How many were made." },
    { "failed", "How many of those had no proper fit, and are left out." },
    { "failures", "That count for each reason." },
  },
  example = [[
local x = dpwb.data.example "faithful"
local spread = dpwb.mixture.fit(x, { model = "VVV", groups = 2 }):bootstrap(x)
print(spread.se[1].mean, spread.lower[1].weight, spread.upper[1].weight)]],
})

---The number that each of the engine's levels stands for; 0 where it is none.
---@param others dpwb.OtherColumn[]
---@return dpwb.Sequence
local function level_values(others)
  local values = {}
  for _, other in ipairs(others) do
    local are_numbers = other.kind == "categorical" and not coding.is_text(other)
    lists.extend(values, are_numbers and other.levels or lists.filled(coding.level_count(other), 0))
  end
  return sequence.numbers(values)
end

---Reads on through native numbers, so many at a time.
---@param numbers dpwb.Sequence
---@return fun(count: integer): number[]
local function reader(numbers)
  local done = 0
  return function(count)
    done = done + count
    return table.move(numbers, done - count + 1, done, 1, {})
  end
end

---Gives the columns that are not plain numbers the entries that the engine has worked out for them.
---@param own dpwb.Component
---@param moments number[] a mean and a variance for each of the others
---@param state dpwb.FitState
local function add_other_columns(own, moments, state)
  local sources = number_columns.of(state)
  by_name.name_parameters(own, state.others)
  if own.noise and own.covariance then
    own.noise = number_columns.widened(own.noise, sources, function()
      return 0.0
    end)
  end
  number_columns.widen(own, sources)
  for j, source in ipairs(sources) do
    local k = lists.position(state.others, source)
    if k then own.mean[j] = moments[2 * k - 1] end
    if k and own.noise then own.noise[j] = moments[2 * k] end
    if k and own.covariance then own.covariance[j][j] = moments[2 * k] end
  end
end

---@param own dpwb.Component
---@param fitted dpwb.Component
---@param has_factors boolean
local function dress(own, fitted, has_factors)
  if own.noise and not has_factors then
    local is_wide = #own.noise > estimates.MOST_COVARIANCE_COLUMNS
    own.covariance = is_wide and Diagonal.new(own.noise) or parameters.covariance(own.noise)
    own.noise = nil
  end
  own.name, own.unmeasured = fitted.name, fitted.unmeasured
  for _, key in ipairs { "mean", "covariance", "noise", "loadings" } do
    if own[key] and not getmetatable(own[key]) then setmetatable(own[key], text.LIST) end
  end
end

---Takes what the groups have in common out of the engine's components, and puts it beside them.
---@param components table
---@param state dpwb.FitState
local function move_common(components, state)
  local curves = powers.extract(components)
  components.noise = components.background and { weight = components.background.background_weight }
  components.background = nil
  if not curves then return end
  components.powers = setmetatable({}, text.LIST)
  for j, source in ipairs(number_columns.of(state)) do
    components.powers[j] = curves[source] and curves[source].power or 0.0
  end
end

---@param fit dpwb.Fit
---@param numbers dpwb.Sequence as src/mixture/evidence/estimates.h lays them out
---@param has_covariances boolean
---@return dpwb.Estimates
local function as_components(fit, numbers, has_covariances)
  local state, read, moments = fit._state, reader(numbers), {}
  local values = sequence.numbers(read(#state.mixture.values))
  local components = parameters.unpack(parameters.mixture(state.mixture, values))
  move_common(components, state)
  for g = 1, fit.groups do
    moments[g] = read(2 * #state.others)
  end
  if has_covariances then
    for _, own in ipairs(components) do
      own.covariance = {}
      for j = 1, #state.columns do
        own.covariance[j] = read(#state.columns)
      end
    end
  end
  covariates.name_slopes(components, state.design)
  for g, own in ipairs(components) do
    if state.others[1] then add_other_columns(own, moments[g], state) end
    dress(own, fit.components[g], fit.factors ~= nil)
  end
  return components --[[@as dpwb.Estimates]]
end

local OPTIONS = schema.new({
  { "replicates", rows.REPLICATES, "How many are refitted.", default = 999 },
  {
    "method",
    schema.choice { "resample", "weights", "parametric" },
    'A replicate draws rows with replacement; or gives all rows random "weights", which keeps small '
      .. 'groups from vanishing; or is "parametric", with new rows from the fit.',
    default = "resample",
  },
}, rows.options)

---@param x? dpwb.Frame|dpwb.Sequence
---@param options? dpwb.FitBootstrapOptions
---@return dpwb.Bootstrap
function Fit:bootstrap(x, options)
  local checked = OPTIONS:check(options)
  local data = rows.of_fit(self, x, checked)
  if checked.method == "parametric" then rows.check_drawable(self.count) end
  checked.level_values = level_values(data.others)
  checked.has_covariances = self.factors ~= nil
    and #self.components[1].mean <= estimates.MOST_COVARIANCE_COLUMNS
  local spread = rows.refit(native.bootstrap, self, data, checked)
  local result = { level = checked.level, method = checked.method, replicates = checked.replicates }
  result.failed, result.failures = rows.failures(spread, checked.replicates)
  for _, key in ipairs { "se", "lower", "upper" } do
    result[key] = as_components(self, spread[key], checked.has_covariances)
  end
  if self.powers then
    for j, source in ipairs(number_columns.of(self._state)) do
      if not math.type(source) then
        result.lower.powers[j], result.upper.powers[j] = 1.0, 1.0
      end
    end
  end
  result._fit = self
  return setmetatable(result, Bootstrap)
end

topics.describe_method(Fit, {
  name = "fit:bootstrap",
  call = "(x, options)",
  summary = "Standard errors and confidence intervals of all parameters, from refits of replicates.",
  details = "x is the data that the mixture was fitted to, and only a loaded fit needs it. Each refit "
    .. "starts from this fit, and its groups and factors are matched with this one's. So the "
    .. "uncertainty is that of the parameters, given the model and the number of groups.",
  options = OPTIONS,
  returns = "a bootstrap",
  example = [[
local x = dpwb.data.example "faithful"
print(dpwb.mixture.fit(x, { model = "VVV", groups = 2 }):bootstrap(x))]],
})

---@return dpwb.Frame
function Bootstrap:frame()
  local further = { { "se", self.se }, { "lower", self.lower }, { "upper", self.upper } }
  return estimates.frame(self._fit, further)
end

topics.describe_method(Bootstrap, {
  name = "bootstrap:frame",
  call = "()",
  summary = "The table of fit:frame, with the columns se, lower and upper.",
  returns = "a frame",
  example = [[
local x = dpwb.data.example "faithful"
dpwb.mixture.fit(x, { model = "VVI", groups = 2 }):bootstrap(x):frame():write_csv "-"]],
})

local METHOD_WORDS = {
  resample = "resampled",
  weights = "reweighted",
  parametric = "simulated",
}

function Bootstrap:__tostring()
  local heading = ("%s: standard errors and %g%% intervals from %s"):format(
    cells.title(self._fit),
    100 * self.level,
    text.count(self.replicates, METHOD_WORDS[self.method] .. " replicate")
  )
  local lines = { text.wrap(heading, text.width), estimates.show(self:frame()) }
  lists.extend(lines, covariates.cautions(self._fit))
  return table.concat(lists.extend(lines, rows.failure_lines(self)), "\n")
end

return Bootstrap
