-- dp.mixture.
local Diagonal = require "dpwb.diagonal"
local Frame = require "dpwb.data.frame"
local Posterior = require "dpwb.dp.posterior"
local dependent = require "dpwb.data.dependent"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local native = require "dpwb.native.dp_mixture"
local native_shards = require "dpwb.native.shards"
local note = require "dpwb.note"
local parameters = require "dpwb.dp.parameters"
local prior = require "dpwb.dp.prior"
local repeats = require "dpwb.dp.repeats"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local units = require "dpwb.dp.units"

-- Past either of these a default run of the sampler takes too long to be the default.
local MOST_SAMPLED_ROWS, MOST_SAMPLED_PRODUCTS = 100000, 1e8
local HIGHEST_RHAT = 1.1 -- the customary limit
local MOST_SWEEPS = 100000000 -- so that C's int holds them

-- The default sweeps fall as a sweep's work grows, so that a run's time stays about the same.
local FEWEST_USUAL_SWEEPS, MOST_USUAL_SWEEPS, WORK_PER_HUNDRED_SWEEPS = 300, 2000, 2e6
local ROW_OVERHEAD = 20 -- the work of drawing a row's label, in multiplications
local CHAINS, PROPOSALS = 4, 10
local TOLERANCE_ROWS = 1e6 -- the bound grows with the rows, so its tolerance is 1 for so many
local VARIATIONAL_PASSES = 500

---@type dpwb.Option[]
local MODEL_OPTIONS = {
  { "alpha", parameters.alpha, "Fixes the concentration. Unless given it is learned." },
  parameters.discount,
  {
    "prior",
    schema.table,
    "Fixes any of the base measure's {mean, kappa, df, scale}, in the data's units: a covariance "
      .. "is inverse Wishart(df, scale), and its mean is N(mean, covariance / kappa).",
  },
  {
    "covariance",
    schema.choice { "full", "diagonal" },
    '"full" unless given, or unless there are under two rows a column and no scale is given.',
  },
  {
    "method",
    schema.choice { "gibbs", "variational" },
    '"gibbs" samples the posterior, and is the default up to 100,000 rows and, with full '
      .. 'covariances, to rows x columns^2 = 10^8. "variational" approximates it around one mode, '
      .. "far faster.",
  },
  schema.seed,
}

---@type table<string, dpwb.Option[]>
local METHOD_OPTIONS = {
  gibbs = {
    {
      "sweeps",
      schema.integer { least = 1, most = MOST_SWEEPS },
      "Of each chain, with its burn-in. 2,000 unless given, and down to 300 for large data.",
    },
    {
      "burn_in",
      schema.integer { least = 0, most = MOST_SWEEPS },
      "The first sweeps, which are discarded. A quarter of them unless given.",
    },
    {
      "chains",
      schema.integer { least = 1, most = 1000 },
      "They run in parallel. 4 unless given.",
    },
    {
      "proposals",
      schema.integer { least = 0, most = 100000 },
      "The split-merge proposals in each sweep. 10 unless given.",
    },
  },
  variational = {
    {
      "tolerance",
      schema.number { least = 0 },
      "Variational passes stop once one raises the bound by less. rows / 10^6 unless given.",
    },
    {
      "max_iterations",
      schema.integer { least = 1, most = MOST_SWEEPS },
      "The most variational passes between two moves. 500 unless given.",
    },
  },
}

local OPTIONS = schema.new(MODEL_OPTIONS, METHOD_OPTIONS.gibbs, METHOD_OPTIONS.variational)

---The method that was named, or whose options were given, or that suits the rows.
---@param options table
---@param is_large boolean
---@return string
local function choose_method(options, is_large)
  local method = options.method
  for _, owner in ipairs { "gibbs", "variational" } do
    for _, option in ipairs(METHOD_OPTIONS[owner]) do
      if options[option[1]] then
        method = method or owner
        if method ~= owner then
          fail('%s needs `method = "%s"`', spelling.option(option[1]), owner)
        end
      end
    end
  end
  return method or is_large and "variational" or "gibbs"
end

---A given scale makes the units immaterial, so then a column may be constant, or a row alone.
---@param data dpwb.Data
---@param scale dpwb.Sequence?
local function choose_units(data, request)
  local scale = request.scale
  if not scale then
    if data.rows < 2 then fail "dp.mixture needs two rows, or a prior with a scale" end
    local standardize = request.mean and input.standardize or dependent.standardize
    standardize(data)
    return
  end
  local moments = input.moments(data)
  data.center, data.scale = {}, {}
  for j, own in ipairs(moments) do
    local variance = scale[(j - 1) * #data.names + j]
    if variance <= 0 then fail "the prior's scale is not positive definite" end
    data.center[j], data.scale[j] = own.mean, math.sqrt(variance)
  end
end

---@param data dpwb.Data
---@param options table
---@return table
local function native_options(data, options)
  local request = prior.check(options.prior, #data.names) --[[@as table]]
  choose_units(data, request)
  local is_wide = data.rows < 2 * #data.names and not request.scale
  options.covariance = options.covariance or is_wide and "diagonal" or "full"
  for key, value in pairs(options) do
    request[key] = value
  end
  request.learns_alpha = not options.alpha
  request.is_dense = options.covariance == "full"
  return request
end

---@param data dpwb.Data
---@param found table
---@return table found
local function require_fit(data, found)
  local wild = data.names[found.wild_column]
  if wild then
    fail(
      "column %q holds %.15g, so far from most of its cells that rounding would swamp "
        .. "them; leave such rows out, or take logarithms",
      wild,
      found.wild_value
    )
  end
  return found
end

---The default sweeps of a chain, in whole hundreds.
---@param data dpwb.Data
---@param is_dense boolean
---@return integer
local function usual_sweeps(data, is_dense)
  local columns = #data.names
  local work = data.rows * (ROW_OVERHEAD + columns * (is_dense and columns / 4 or 1))
  local affordable = math.floor(WORK_PER_HUNDRED_SWEEPS / work) * 100
  return math.max(FEWEST_USUAL_SWEEPS, math.min(MOST_USUAL_SWEEPS, affordable))
end

---Each method returns the native result and the posterior's fields that are its own.
---@type table<string, fun(data: dpwb.Data, request: table): table, table>
local METHODS = {}

function METHODS.gibbs(data, request)
  local usual = usual_sweeps(data, request.is_dense)
  request.sweeps = request.sweeps or (request.burn_in or usual // 4) + usual * 3 // 4
  request.burn_in = request.burn_in or request.sweeps // 4
  request.chains = request.chains or CHAINS
  request.proposals = request.proposals or PROPOSALS
  if request.burn_in >= request.sweeps then
    fail("`burn_in` must be below the %s that include it", text.count(request.sweeps, "sweep"))
  end
  local found = require_fit(data, native.sample(data, request))
  local diagnostics = found.diagnostics
  local rhat = math.max(diagnostics.groups.rhat, diagnostics.log_density.rhat)
  return found,
    {
      chains = request.chains,
      sweeps = request.sweeps,
      burn_in = request.burn_in,
      diagnostics = diagnostics,
      ess = diagnostics.groups.ess,
      rhat = rhat,
      converged = rhat <= HIGHEST_RHAT,
      _draws = found.draws,
    }
end

function METHODS.variational(data, request)
  request.tolerance = request.tolerance or data.rows / TOLERANCE_ROWS
  request.max_iterations = request.max_iterations or VARIATIONAL_PASSES
  local found = require_fit(data, native.approximate(data, request))
  local bounds = found.traces.log_density
  return found,
    {
      iterations = found.iterations,
      bound = bounds[#bounds],
      converged = found.converged,
      _data = data,
    }
end

---@param result dpwb.Posterior
---@param traces table<string, dpwb.Sequence>
---@return dpwb.Frame
local function trace_frame(result, traces)
  local each, chains, sweeps = #traces.groups // (result.chains or 1), {}, {}
  for i = 1, #traces.groups do
    chains[i] = (i - 1) // each + 1
    sweeps[i] = (result.burn_in or 0) + (i - 1) % each + 1
  end
  local names = { "chain", "sweep", "groups", "alpha", "log_density" }
  return Frame.new(names, { chains, sweeps, traces.groups, traces.alpha, traces.log_density })
end

---The posterior of the cluster count and the mean of alpha. An ascent has its last step alone.
---@param result dpwb.Posterior
---@param traces table<string, dpwb.Sequence>
---@return number[]
---@return number
local function summarize_traces(result, traces)
  local last = #traces.groups
  local draws, probabilities, alpha = result.chains and last or 1, {}, 0
  for i = last - draws + 1, last do
    local k = result.chains and traces.groups[i] or result.groups
    for missing = #probabilities + 1, k do
      probabilities[missing] = 0
    end
    probabilities[k] = probabilities[k] + 1
    alpha = alpha + traces.alpha[i]
  end
  for k, count in ipairs(probabilities) do
    probabilities[k] = count / draws
  end
  return probabilities, alpha / draws
end

---Adds the fields that both methods have.
---@param result table
---@param found table the native result
---@param data dpwb.Data
---@param request table
local function add_common_fields(result, found, data, request)
  result.covariance = request.covariance
  result.discount = request.discount
  result.standardized = not request.scale
  result.fitted_rows = data.rows
  result.labels = found.labels
  result.sizes = found.sizes
  result.groups = #found.sizes
  result.components = found.components
  result.trace = trace_frame(result, found.traces)
  result.group_probabilities, result.alpha = summarize_traces(result, found.traces)
  result.alpha = request.alpha or result.alpha
  result._units = units.of(data)
  result._learns_alpha = request.learns_alpha
  result._predictive =
    { is_dense = request.is_dense, membership = found.membership, density = found.density }
end

---@param data dpwb.Data
---@param widths dpwb.Sequence over which each column was jittered
---@return string[]
local function jittered_columns(data, widths)
  local names = {}
  for j, width in ipairs(widths) do
    if width > 0 then table.insert(names, data.names[j]) end
  end
  return names
end

---@param data dpwb.Data
---@param options table
---@return dpwb.Posterior
local function fit(data, options)
  local request = native_options(data, options)
  local is_large = native_shards.is_distributed(data.columns)
    or data.rows > MOST_SAMPLED_ROWS
    or request.is_dense and data.rows * (#data.names) ^ 2 > MOST_SAMPLED_PRODUCTS
  local method = choose_method(options, is_large)
  local found, result = METHODS[method](data, request)
  result.method = method
  result.rounded = jittered_columns(data, found.widths)
  add_common_fields(result, found, data, request)
  if not request.is_dense then
    for _, component in ipairs(result.components) do
      component.covariance = Diagonal.new(component.covariance)
    end
  end
  return setmetatable(result, Posterior)
end

---@param x any
---@param options? dpwb.DpMixtureOptions
---@return dpwb.Posterior
local function mixture(x, options)
  local checked = OPTIONS:check(options)
  parameters.check(checked)
  local data = input.numeric(x)
  input.require_complete(data, "dp.mixture")
  local has_scale = checked.prior and checked.prior.scale
  local originals = not has_scale and repeats.find(data)
  local result = fit(originals and repeats.leave_out(data, originals) or data, checked)
  if originals then repeats.put_back(result, originals) end
  if not result.converged then note("dp.mixture: %s", result:_warning()) end
  return result
end

topics.describe(mixture, {
  name = "dp.mixture",
  call = "(x, options)",
  summary = "Fits a Dirichlet-process or Pitman-Yor mixture of Gaussians.",
  details = "The default prior learns the clusters' common covariance and the concentration from the "
    .. "data, so units do not matter. The labels minimise the expected variation of information.",
  options = OPTIONS,
  returns = "a posterior",
  example = [[
local wine = dpwb.data.example "wine"
local posterior = dpwb.dp.mixture(wine:drop "Class")
print(posterior)
print(dpwb.metrics.ari(posterior.labels, wine:column "Class"))]],
})

return mixture
