-- dp.means and dp.means_path.
local DpMeans = require "dpwb.dp.means_result"
local Frame = require "dpwb.data.frame"
local fail = require "dpwb.fail"
local finite = require "dpwb.mixture.options"
local input = require "dpwb.data.input"
local metrics = require "dpwb.metrics"
local native = require "dpwb.native.dp_means"
local note = require "dpwb.note"
local progress = require "dpwb.progress"
local schema = require "dpwb.schema"
local shards = require "dpwb.native.shards"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"
local units = require "dpwb.dp.units"

require "dpwb.dp.means_saved"

local means = {}

local LAMBDA = schema.number { above = 0 }
local COUNT = schema.integer { least = 1, most = 1000000000 }
local MOST_DISTANCES = 10000000000 -- in one sweep, unless max_groups allows more
local PATH_LENGTH, PATH_MOST_GROUPS = 20, 30 -- of the default path: a table that fits a screen

-- The searches from one fit. Many rows leave fewer poor optima, and cost more.
local STARTS, LARGE_STARTS, LARGE_ROWS = 4, 2, 20000

-- A mean whose square is this many variances would cost a distance half of its digits.
local FAR_OFFSET = 1e8
-- Below this, squared distances lose their digits on the way to 0.
local LEAST_VARIANCE = 1e-300

-- How lambda moves while the hinted count lies to one side of all that were tried.
local RAISE, LOWER = 1.25, 0.8
-- The most further fits on the way to a hint. A search's first guess is near, and each is costly.
local BISECTIONS = { sequential = 12, search = 4 }

-- What tells stray rows from a rare cluster; see look_past_strays.
local STRAYS = {
  size_ratio = 10, -- a cluster this much smaller than an even part of the rows may be strays
  width_ratio = 8, -- a bulk whose mean distance is over lambda / this reaches nearly to them
  steps = 4,
  step = 0.95, -- of lambda
  cost = 0.75, -- a real division of the bulk leaves less than this fraction of the cost
}

---@type dpwb.Option[]
local SHARED_OPTIONS = {
  {
    "metric",
    DpMeans.METRIC,
    "The distance. The centres are then means, geometric medians or medians.",
    default = "squared",
  },
  {
    "method",
    DpMeans.METHOD,
    "Kulis and Jordan's algorithm, or a search that goes on from it to a lower objective, which "
      .. "has more clusters as rows are added.",
    default = "sequential",
  },
  {
    "standardize",
    schema.boolean,
    "Whether distances are those of z-scores. False if lambda is given, and true otherwise.",
  },
  {
    "tolerance",
    schema.number { least = 0 },
    "Stop once a sweep lowers the objective by less. With 0, stop when no label changes.",
    default = 0,
  },
  { "max_iterations", COUNT, "The most sweeps over the rows.", default = 1000 },
  { "max_groups", COUNT, "More clusters than this are an error. 10^10 / rows unless given." },
  {
    "starts",
    schema.integer { least = 1, most = 10000 },
    'The searches of method "search": 4, or 2 from 20,000 rows on, unless given.',
  },
  finite.row_weights,
  schema.seed,
}

---Distances in the data's own units must be numbers that a double can square. A column that lies
---far from 0 moves to its mean. Others stay, so that exact ties stay exact.
---@param data dpwb.dp.MeansRows
---@param metric string
local function keep_units(data, metric)
  local moments, largest = input.moments(data, data.weights), 0
  data.center = {}
  for j, own in ipairs(moments) do
    if own.count == 0 then
      fail("column %q has no values; %s", data.names[j], spelling.leave_out(data.names[j]))
    end
    if own.count > 1 and not (own.variance < math.huge) then
      fail("column %q is too large to square; rescale it, or standardize", data.names[j])
    end
    data.center[j] = own.mean ^ 2 > FAR_OFFSET * own.variance and own.mean or 0
    largest = math.max(largest, own.variance)
  end
  if metric == "manhattan" or largest >= LEAST_VARIANCE then return end
  if native.farthest_distance(data, { metric = "manhattan" }, 1) > 0 then
    fail "the rows' differences are too small to square; rescale them, or standardize"
  end
end

---Reads the data, and fills in the options that depend on it.
---@param x any
---@param options table
---@param has_lambda boolean
---@return dpwb.dp.MeansRows
local function prepare(x, options, has_lambda)
  local data = input.numeric(x) --[[@as dpwb.dp.MeansRows]]
  data.has_gaps, data.count = input.has_gaps(data), data.rows
  if options.row_weights then
    data.weights, data.count = training.checked_weights(options.row_weights, data.rows)
  end
  if options.standardize == nil then options.standardize = not has_lambda end
  if options.standardize then
    input.standardize(data, data.weights)
  else
    keep_units(data, options.metric)
  end
  options.max_groups = options.max_groups or math.min(MOST_DISTANCES // data.rows, data.rows * 2)
  if options.method == "search" then
    options.starts = options.starts or data.rows < LARGE_ROWS and STARTS or LARGE_STARTS
  elseif options.starts then
    fail '`starts` needs `method = "search"`'
  end
  return data
end

---@param data dpwb.dp.MeansRows
---@param options table
---@param lambda number
---@return dpwb.DpMeans
local function fit_at(data, options, lambda)
  options.lambda = lambda
  -- A search advances this bar. The sweeps' number is not known, so they show the time so far.
  local _ <close> = progress(options.method == "search" and "DP-means search" or "DP-means", 1)
  local fit = native.fit(data, options)
  fit.lambda = lambda
  fit.metric = options.metric
  fit.method = options.method
  fit.standardized = options.standardize
  return DpMeans.new(fit, units.of(data))
end

---For each method, a lambda at which it should find about this many clusters, or 0.
---@type table<string, fun(data: dpwb.Data, options: table, groups: integer): number>
local FIRST_GUESS = { sequential = native.farthest_distance }

function FIRST_GUESS.search(data, options, groups)
  local costs = native.least_costs(data, options, math.max(groups - 1, 1), groups + 1)
  local next_drop = costs[groups] - costs[groups + 1]
  if groups == 1 then return 2 * next_drop end
  local drop = costs[groups - 1] - costs[groups]
  return next_drop > 0 and math.sqrt(drop * next_drop) or drop / 2
end

---@param data dpwb.dp.MeansRows
---@param options table
---@param groups integer
---@return number
local function guess_lambda(data, options, groups)
  local lambda = FIRST_GUESS[options.method](data, options, groups)
  if lambda == 0 then lambda = native.farthest_distance(data, options, groups) / 2 end
  return lambda > 0 and lambda or 1
end

---The clusters that are too large to be stray rows.
---@param data dpwb.dp.MeansRows
---@param fit dpwb.DpMeans
---@param hint integer
---@return integer
local function count_sizable(data, fit, hint)
  local count = 0
  for _, size in ipairs(fit.sizes) do
    if STRAYS.size_ratio * hint * size >= data.count then count = count + 1 end
  end
  return count
end

---A few stray rows can use up the hint while the bulk stays whole. Unlike a rare cluster, they are
---barely outside it, so a slightly lower lambda then divides it and saves much.
---@param data dpwb.dp.MeansRows
---@param options table
---@param fit dpwb.DpMeans
---@return dpwb.DpMeans
local function look_past_strays(data, options, fit)
  local hint = options.groups_hint
  local sizable = count_sizable(data, fit, hint)
  local is_bulk_wide = STRAYS.width_ratio * fit.cost / data.count > fit.lambda
  if sizable >= math.min(hint, fit.groups) or not is_bulk_wide then return fit end
  for step = 1, STRAYS.steps do
    local lower = fit_at(data, options, fit.lambda * STRAYS.step ^ step)
    local found = count_sizable(data, lower, hint)
    if found > sizable and found <= hint and lower.cost < STRAYS.cost * fit.cost then
      return lower
    end
  end
  return fit
end

---The fit nearest to the hint: at the first guess, or else by bisection on the logarithm of lambda.
---docs/dirichlet-methods.md: DP-means.
---@param data dpwb.dp.MeansRows
---@param options table
---@return dpwb.DpMeans
local function fit_near_hint(data, options)
  local hint = options.groups_hint
  if hint > data.rows then
    fail("`groups_hint` is %d, but the data has %s", hint, text.count(data.rows, "row"))
  end
  local fit = fit_at(data, options, guess_lambda(data, options, hint))
  local best, too_low, too_high = fit, nil, nil
  for _ = 1, BISECTIONS[options.method] do
    if fit.groups == hint or fit.groups < hint and fit.cost == 0 then break end
    if fit.groups > hint then
      too_low = fit.lambda
    else
      too_high = fit.lambda
    end
    local lambda = too_low and too_high and too_low * math.sqrt(too_high / too_low)
    fit = fit_at(data, options, lambda or fit.lambda * (too_low and RAISE or LOWER))
    if math.abs(fit.groups - hint) < math.abs(best.groups - hint) then best = fit end
  end
  return options.method == "sequential" and look_past_strays(data, options, best) or best
end

---@param data dpwb.dp.MeansRows
---@param options table
---@return integer
local function count_groups(data, options)
  local passed = { columns = data.names, row_weights = options.row_weights, seed = options.seed }
  return require "dpwb.cluster"(Frame.new(data.names, data.columns), passed).groups
end

local OPTIONS = schema.new({
  { "lambda", LAMBDA, "The price of a cluster: a row farther than this from all opens one." },
  {
    "groups_hint",
    COUNT,
    "In place of lambda: choose it to give about this many clusters. Without either, as many as dpwb.cluster finds, by a search.",
  },
}, SHARED_OPTIONS)

---@param x any
---@param options? dpwb.DpMeansOptions
---@return dpwb.DpMeans
function means.fit(x, options)
  local checked = OPTIONS:check(options)
  if checked.lambda and checked.groups_hint then fail "give `lambda` or `groups_hint`, not both" end
  -- A count that was found in the data is worth the search that gives its groups more surely.
  local is_open = not (checked.lambda or checked.groups_hint or options and options.method)
  if is_open and not shards.is_distributed(input.frame(x)._columns) then
    checked.method = "search"
  end
  local data = prepare(x, checked, checked.lambda ~= nil)
  if not checked.lambda then
    checked.groups_hint = checked.groups_hint or count_groups(data, checked)
  end
  local fit = checked.lambda and fit_at(data, checked, checked.lambda)
    or fit_near_hint(data, checked)
  if not fit.converged then
    note("dp.means has not converged after %s", text.count(fit.iterations, "sweep"))
  end
  return fit
end

topics.describe(means.fit, {
  name = "dp.means",
  call = "(x, options)",
  summary = "Clusters by DP-means: like k-means, with a price for each cluster in place of k.",
  details = "It lowers the sum of the distances to the centres, plus lambda for each centre. The "
    .. "sequential method depends on the order of the rows. A distance leaves out missing cells.",
  options = OPTIONS,
  returns = "a dp_means",
  example = 'print(dpwb.dp.means(dpwb.data.example("iris"):drop "Class", { groups_hint = 3 }))',
})

---Lambdas that fall in equal ratios, from one that gives one cluster to one that gives dozens.
---@param data dpwb.dp.MeansRows
---@param options table
---@return number[]
local function default_lambdas(data, options)
  local highest = guess_lambda(data, options, 1)
  local lowest =
    math.min(guess_lambda(data, options, math.min(data.rows, PATH_MOST_GROUPS)), highest / 2)
  local lambdas = {}
  for i = 1, PATH_LENGTH do
    lambdas[i] = highest * (lowest / highest) ^ ((i - 1) / (PATH_LENGTH - 1))
  end
  return lambdas
end

local PATH_OPTIONS = schema.new({
  { "lambdas", schema.list(LAMBDA), "Unless given, 20 that span 1 to about 30 clusters." },
  { "truth", schema.sequence, "Labels to compare with, for a column of adjusted Rand indices." },
}, SHARED_OPTIONS)

---@param x any
---@param options? dpwb.DpMeansPathOptions
---@return dpwb.Frame
function means.path(x, options)
  local checked = PATH_OPTIONS:check(options)
  local data = prepare(x, checked, checked.lambdas ~= nil)
  local names = { "lambda", "groups", "objective", "cost", "iterations", "converged" }
  if checked.truth then table.insert(names, "ari") end
  local columns, lambdas = {}, checked.lambdas or default_lambdas(data, checked)
  local bar <close> = progress("lambdas", #lambdas)
  for i, lambda in ipairs(lambdas) do
    local row = fit_at(data, checked, lambda) --[[@as table]]
    bar:step()
    row.converged = row.converged and "yes" or "no"
    row.ari = checked.truth and metrics.ari(row.labels, checked.truth)
    for j, name in ipairs(names) do
      columns[j] = columns[j] or {}
      columns[j][i] = row[name]
    end
  end
  return Frame.new(names, columns)
end

topics.describe(means.path, {
  name = "dp.means_path",
  call = "(x, options)",
  summary = "Runs dp.means at each of several lambdas.",
  details = "A cluster count that holds over a wide range of lambda is a natural one.",
  options = PATH_OPTIONS,
  returns = "a frame of lambda, groups, objective, cost, iterations, converged and perhaps ari",
  example = [[
local iris = dpwb.data.example "iris"
print(dpwb.dp.means_path(iris:drop "Class", { lambdas = { 1, 4, 16 }, truth = iris:column "Class" }))]],
})

return means
