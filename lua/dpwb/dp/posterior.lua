-- What dp.mixture returns.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local MixturePrediction = require "dpwb.mixture.prediction"
local blocked = require "dpwb.dp.blocked"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local given = require "dpwb.mixture.given"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.dp_mixture"
local native_prediction = require "dpwb.native.prediction"
local parameters = require "dpwb.dp.parameters"
local powers = require "dpwb.mixture.powers"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local units = require "dpwb.dp.units"

require "dpwb.mixture.methods"
require "dpwb.mixture.stored"

local MOST_PAIRED_ROWS = 10000 -- whose matrix takes 800 MB
-- The cluster counts that are printed: a line of them, none far less likely than the best.
local SHOWN_COUNTS, SHOWN_ODDS = 6, 200

---@class dpwb.Posterior
---@field method string
---@field covariance string
---@field columns string[]
---@field groups integer
---@field labels dpwb.Sequence
---@field sizes dpwb.Sequence
---@field components dpwb.Component[]
---@field factors? integer[]
---@field powers? number[]
---@field group_probabilities number[]
---@field alpha number
---@field kappa? number
---@field discount number
---@field trace dpwb.Frame
---@field converged boolean
---@field standardized boolean
---@field rounded string[]
---@field fitted_rows integer
---@field ess? number
---@field rhat? number
---@field diagnostics? table<string, {ess: number, rhat: number}>
---@field chains? integer
---@field sweeps? integer
---@field burn_in? integer
---@field iterations? integer
---@field bound? number
---@field _learns_alpha boolean
---@field _units? dpwb.dp.Units of Gaussian clusters under a prior
---@field _predictive? dpwb.dp.Predictive of those too
---@field _fit? dpwb.Fit the point estimate, without a prior
---@field _mixtures? dpwb.dp.Draw[] the draws, or the variational method's predictive mixture
---@field _places? dpwb.Sequence each row's place among those fitted, where they differ; false for none
---@field _counts_repeats_once? boolean
---@field _draws? string the sampled partitions
---@field _data? dpwb.Data kept where there are no draws, under a prior
---@field _frame? dpwb.Frame likewise, without one
local Posterior = { __name = "dpwb.Posterior" }

---The columns are looked up, as a posterior from an older checkpoint has no such field.
---@param key any
---@return any
function Posterior:__index(key)
  if key ~= "columns" then return fields.index(self, key) end
  return lists.copy(self._fit and self._fit.columns or self._units.names)
end

topics.describe(Posterior, {
  name = "posterior",
  summary = "The posterior of a Dirichlet-process mixture, from dp.mixture.",
  fields = {
    { "labels", "the point estimate: each row's cluster, numbered by falling weight" },
    { "groups", "the number of clusters in it" },
    { "sizes", "the rows in each" },
    { "columns", "the names of the columns, as in a fit" },
    {
      "components",
      "for each, its weight, mean, covariance and df, in the data's own units, as in a fit",
    },
    { "powers", "each number column's power, if they are transformed. A mean is then a median" },
    { "factors", "for each cluster, its number of factors, if the covariances have any" },
    { "group_probabilities", "[k] is the probability of k clusters, those of one row included" },
    { "alpha", "the concentration: its posterior mean if it was learned" },
    { "kappa", "that of the prior, if the sampler chose the prior" },
    { "trace", "a frame of chain, sweep, groups, alpha and log_density, after the burn-in" },
    { "ess", "the effective number of draws of the cluster count" },
    { "rhat", "the larger split R-hat of the cluster count and the log density" },
    { "diagnostics", "ess and rhat for each of groups, alpha and log_density" },
    { "converged", "false if rhat is above 1.1, or the variational bound was still rising" },
    { "rounded", "the names of the columns that were taken as coarsely rounded" },
    {
      "fitted_rows",
      "fewer than the rows if repeated ones were counted once; for the sampler with row_weights, their copies",
    },
    { "chains", "the sampler's number of chains" },
    { "sweeps", "the sweeps of each chain" },
    { "burn_in", "how many of those were discarded" },
    { "bound", "the variational method's bound, which its trace holds as log_density" },
    { "iterations", "the variational method's passes over the rows" },
  },
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 400 })
print(posterior.groups, posterior.group_probabilities[2], posterior.rhat)]],
})

---Why the result is in doubt, or nil.
---@return string?
function Posterior:_warning()
  if self.converged then return nil end
  if not self.rhat then
    return spelling.fill "the bound was still rising; raise `max_iterations`"
  end
  local who = self.chains > 1 and "the chains" or "the two halves of the chain"
  return ("%s disagree (R-hat %.2f): raise sweeps, and compare seeds"):format(who, self.rhat)
end

---The cluster counts that have a probability, with it.
---@return dpwb.Frame
function Posterior:_counts()
  local counts = {}
  for count, probability in ipairs(self.group_probabilities) do
    if probability > 0 then table.insert(counts, count) end
  end
  local probabilities = lists.pick(self.group_probabilities, counts)
  return Frame.new({ "groups", "probability" }, { counts, probabilities })
end

---The likeliest cluster counts, in their own order.
---@param probabilities number[]
---@return string
local function describe_counts(probabilities)
  local sorted, parts = lists.sorted(probabilities), {}
  local least = math.max(sorted[#sorted - SHOWN_COUNTS + 1] or 0, sorted[#sorted] / SHOWN_ODDS)
  for k, probability in ipairs(probabilities) do
    if probability >= least and #parts < SHOWN_COUNTS then
      table.insert(parts, ("%d (%.3f)"):format(k, probability))
    end
  end
  return "likeliest counts: " .. table.concat(parts, ", ")
end

---@param self dpwb.Posterior
---@return string
local function describe_work(self)
  if not self.rhat then
    local passes = text.count(self.iterations, "pass", "passes")
    return ("variational: bound %s after %s"):format(text.number(self.bound), passes)
  end
  return ("%s\n%s of %s: %.0f effective draws of the count, R-hat %.3f"):format(
    describe_counts(self.group_probabilities),
    text.count(self.chains, "chain"),
    text.count(self.sweeps, "sweep"),
    self.ess,
    self.rhat
  )
end

---@param self dpwb.Posterior
---@return string?
local function describe_tails(self)
  local dfs = {}
  for g, component in ipairs(self.components) do
    dfs[g] = component.df and ("%.0f"):format(component.df)
  end
  return dfs[1] and "degrees of freedom: " .. text.list(dfs)
end

---A cluster whose cells in a column are all missing, or on a heap, has only a guess for a mean.
---@param component dpwb.Component
---@param names string[]
---@return number[]
local function measured_means(component, names)
  local means = lists.copy(component.mean)
  for j in ipairs(means) do
    if lists.position(component.unmeasured or {}, names[j]) then means[j] = 0 / 0 end
  end
  return means
end

function Posterior:__tostring()
  local names = self.columns
  local lines = {
    ("%s mixture: %s in %s and %s, %s"):format(
      self.discount > 0 and "Pitman-Yor" or "Dirichlet-process",
      text.count(self.groups, "cluster"),
      text.count(#self.labels, "row"),
      text.count(#names, "column"),
      self.standardized and "standardized" or "not standardized"
    ),
    ("%s covariances; %s%s"):format(
      self.covariance,
      self._learns_alpha and "learned " or "",
      parameters.describe(self.alpha, self.discount)
    ),
    describe_work(self),
  }
  lines[#lines + 1] = describe_tails(self)
  if self.factors then table.insert(lines, "factors: " .. text.list(self.factors)) end
  if self.powers then table.insert(lines, powers.line(self._fit._state)) end
  if #self.rounded > 0 then table.insert(lines, "taken as rounded: " .. text.list(self.rounded)) end
  if self._counts_repeats_once then
    table.insert(lines, "repeats counted once: " .. text.count(self.fitted_rows, "distinct row"))
  end
  if not self.converged then table.insert(lines, "Warning: " .. self:_warning()) end
  lines[#lines + 1] = units.cluster_table({ names = names }, self.sizes, function(g)
    return measured_means(self.components[g], names)
  end)
  return table.concat(lines, "\n")
end

---Those of the fitted rows, by the variational method.
---@param self dpwb.Posterior
---@return dpwb.Sequence
local function memberships_of(self)
  if not self._fit then return select(2, native.memberships(self._data, self._predictive)) end
  local state = self._fit._state
  local rows = Fit.rows_for(state, self._frame)
  return native_prediction.assign(rows, state.mixture, { posterior = true }).posterior
end

---@param rows? dpwb.Sequence
---@return dpwb.Sequence
function Posterior:coclustering(rows)
  local count = #self.labels
  local chosen = rows
    and schema.check("the rows", schema.list(schema.integer { least = 1, most = count }), rows)
  if (chosen and #chosen or count) > MOST_PAIRED_ROWS then
    local limit = text.count(MOST_PAIRED_ROWS, "row")
    fail("co-clustering takes at most %s; pass a list of those to compare", limit)
  end
  local fitted = {}
  for i = 1, chosen and #chosen or count do
    local row = chosen and chosen[i] or i
    fitted[i] = not self._places and row or self._places[row]
    if not fitted[i] then fail("row %d has the weight 0, so the chains did not cluster it", row) end
  end
  if self._draws then
    return native.coclustering_from_draws(self._draws, self.fitted_rows, fitted)
  end
  return native.coclustering_from_memberships(memberships_of(self), fitted)
end

topics.describe_method(Posterior, {
  name = "posterior:coclustering",
  call = "(rows)",
  summary = "The probability that two rows are in one cluster, for each pair.",
  details = "It takes all the rows, or those in the list `rows`: at most 10,000.",
  returns = "a matrix",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 400 })
print(posterior:coclustering { 1, 2, 3, 24 })]],
})

---@class dpwb.PosteriorPrediction
---@field labels dpwb.Sequence
---@field posterior dpwb.Sequence
---@field log_density dpwb.Sequence
local Prediction = { __name = "dpwb.PosteriorPrediction", __index = fields.index }

---@return dpwb.Frame
function Prediction:frame()
  local names, columns = MixturePrediction.label_columns(self, {})
  return Frame.new(names, columns):with("log_density", self.log_density)
end

function Prediction:__tostring()
  local certainty = {}
  for i, label in ipairs(self.labels) do
    certainty[i] = self.posterior[i][label]
  end
  return text.table({
    { name = "label", values = self.labels },
    { name = "probability", values = certainty, decimals = 3 },
    { name = "log_density", values = self.log_density },
  }, { numbered = true })
end

topics.describe(Prediction, {
  name = "posterior_prediction",
  summary = "What posterior:predict says of new rows.",
  fields = {
    { "labels", "each row's most probable cluster of the point estimate" },
    { "posterior", "a matrix of the probabilities of those clusters, given that it joins one" },
    { "log_density", "the log posterior predictive density, which allows for a new cluster" },
  },
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 400 })
print(math.exp(posterior:predict({ 4.3, 80 }).log_density[1]))]],
})

topics.describe_method(Prediction, {
  name = "posterior_prediction:frame",
  call = "()",
  summary = "The label, each posterior and the log density as columns.",
  returns = "a frame",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 400 })
posterior:predict({ { 2, 55 }, { 3, 67 } }):frame():write_csv "-"]],
})

---@param self dpwb.Posterior
---@param x any
---@return dpwb.PosteriorPrediction
local function predict_by_draws(self, x)
  local fit = assert(self._fit)
  local rows = Fit.rows_for(fit._state, x)
  local average = self._mixtures[1] and blocked.average(fit, self._mixtures) or fit
  local own =
    native_prediction.assign(rows, fit._state.mixture, { labels = true, posterior = true })
  local pooled = native_prediction.assign(rows, average._state.mixture, { log_density = true })
  local prediction =
    { labels = own.labels, posterior = own.posterior, log_density = pooled.log_density }
  return setmetatable(prediction, Prediction)
end

---@param x any
---@return dpwb.PosteriorPrediction
function Posterior:predict(x)
  if self._fit then return predict_by_draws(self, x) end
  local data = units.apply(self._units, x)
  input.require_complete(data, "predict")
  local prediction = { log_density = native.log_density(data, self._predictive) }
  prediction.labels, prediction.posterior = native.memberships(data, self._predictive)
  return setmetatable(prediction, Prediction)
end

topics.describe_method(Posterior, {
  name = "posterior:predict",
  call = "(x)",
  summary = "Labels new rows and gives their predictive density. Columns are matched by name.",
  returns = "a posterior_prediction",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 400 })
print(posterior:predict { { 2, 55 }, { 3, 67 }, { 4.5, 80 } })]],
})

---@return dpwb.Fit
function Posterior:fit()
  return self._fit or given.new { components = self.components, columns = self._units.names }
end

topics.describe_method(Posterior, {
  name = "posterior:fit",
  call = "()",
  summary = "The point estimate as a finite mixture, to impute, draw rows or judge typicality with.",
  details = "Its parameters are taken as exact, as by mixture.new.",
  returns = "a fit",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 100 })
print(posterior:fit():impute { { 2, 0 / 0 } })]],
})

---@param path string
function Posterior:save(path)
  self:fit():save(path)
end

topics.describe_method(Posterior, {
  name = "posterior:save",
  call = "(path)",
  summary = "Writes the point estimate as a saved model, which mixture.load and `dpwb predict` read.",
  example = [[
local path = os.tmpname()
dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 100 }):save(path)
print(dpwb.mixture.load(path))
os.remove(path)]],
})

---@return boolean
function Posterior:_has_draws()
  return self._fit ~= nil and self.method == "gibbs"
end

---@return dpwb.Fit[]
function Posterior:draws()
  if not self:_has_draws() then
    fail 'draws of the mixture need `method = "gibbs"`, and no `prior`'
  end
  local fits = {}
  for d, draw in ipairs(self._mixtures) do
    fits[d] = blocked.average(self._fit, { draw })
  end
  return fits
end

topics.describe_method(Posterior, {
  name = "posterior:draws",
  call = "()",
  summary = "Up to 200 draws of the whole mixture, evenly spaced along the chains.",
  details = "The last component of each stands for the clusters that have no row yet. The others "
    .. "are in no order, and do not match from one draw to the next.",
  returns = "a list of fits",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 100 })
print(posterior:draws()[1]:predict({ 4.3, 80 }).log_density[1])]],
})

return Posterior
