-- dp.mixture.
local Diagonal = require "dpwb.diagonal"
local Posterior = require "dpwb.dp.posterior"
local blocked = require "dpwb.dp.blocked"
local copies = require "dpwb.dp.copies"
local dependent = require "dpwb.data.dependent"
local dp_options = require "dpwb.dp.options"
local fail = require "dpwb.fail"
local findings = require "dpwb.dp.findings"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local modal = require "dpwb.dp.modal"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.dp_mixture"
local native_shards = require "dpwb.native.shards"
local note = require "dpwb.note"
local parameters = require "dpwb.dp.parameters"
local pilots = require "dpwb.dp.pilots"
local prior = require "dpwb.dp.prior"
local repeats = require "dpwb.dp.repeats"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"
local units = require "dpwb.dp.units"

-- Past either of these a default run of the sampler takes too long to be the default.
local MOST_SAMPLED_ROWS, MOST_SAMPLED_PRODUCTS = 100000, 1e8
local MOST_FACTOR_CELLS = 500000 -- likewise, for trying factors

-- The default sweeps fall as a sweep's work grows, so that a run's time stays about the same.
local FEWEST_USUAL_SWEEPS, MOST_USUAL_SWEEPS, WORK_PER_HUNDRED_SWEEPS = 300, 2000, 2e6
local ROW_OVERHEAD = 20 -- the work of drawing a row's label, in multiplications
local CHAINS, PROPOSALS = 4, 10
local FIRMNESS = 3 -- or a few rows could shrink the learned scale, and each be a cluster
local TOLERANCE_ROWS = 1e6 -- the bound grows with the rows, so its tolerance is 1 for so many
local VARIATIONAL_PASSES = 500

---A given scale makes the units immaterial, so then a column may be constant, or a row alone.
---@param data dpwb.Data
---@param request table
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

---@param rows integer
---@param columns integer
---@param options table
---@return string
local function choose_covariance(rows, columns, options)
  local is_wide = blocked.is_wide(rows, columns) and not (options.prior and options.prior.scale)
  return options.covariance or is_wide and "diagonal" or "full"
end

---@param data dpwb.Data
---@param options table
---@param request table the prior, to which it adds
---@return table request
local function native_options(data, options, request)
  for key, value in pairs(options) do
    request[key] = value
  end
  request.covariance = choose_covariance(data.rows, #data.names, options)
  request.learns_alpha = not options.alpha
  request.is_dense = request.covariance == "full"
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
---@param request table
---@return integer
local function usual_sweeps(data, request)
  local columns = #data.names
  local work = data.rows
    * (ROW_OVERHEAD + columns * (request.is_dense and columns / 4 or request.rank or 1))
  local affordable = math.floor(WORK_PER_HUNDRED_SWEEPS / work) * 100
  return math.max(FEWEST_USUAL_SWEEPS, math.min(MOST_USUAL_SWEEPS, affordable))
end

---@param data dpwb.Data
---@param request table
local function plan_sweeps(data, request)
  local usual = usual_sweeps(data, request)
  request.sweeps = request.sweeps or (request.burn_in or usual // 4) + usual * 3 // 4
  request.burn_in = request.burn_in or request.sweeps // 4
  request.chains = request.chains or CHAINS
  request.proposals = request.proposals or PROPOSALS
  if request.burn_in >= request.sweeps then
    fail("`burn_in` must be below the %s that include it", text.count(request.sweeps, "sweep"))
  end
end

---Each method returns the native result and the posterior's fields that are its own.
---@type table<string, fun(data: dpwb.Data, request: table): table, table>
local METHODS = {}

function METHODS.gibbs(data, request)
  plan_sweeps(data, request)
  local found = require_fit(data, native.sample(data, request))
  return found, findings.of_sampler(found, request)
end

---@param rows integer
---@param request table
local function plan_passes(rows, request)
  request.tolerance = request.tolerance or rows / TOLERANCE_ROWS
  request.max_iterations = request.max_iterations or VARIATIONAL_PASSES
end

function METHODS.variational(data, request)
  plan_passes(data.rows, request)
  local found = require_fit(data, native.approximate(data, request))
  local result = findings.of_ascent(found)
  result._data = data
  return found, result
end

---Gaussian clusters of complete numbers.
---@param frame dpwb.Frame
---@param options table
---@return dpwb.Posterior
local function fit_gaussians(frame, options)
  local data = input.numeric(frame)
  input.require_complete(data, "dp.mixture with a prior")
  local request = prior.check(options.prior, #data.names) --[[@as table]]
  choose_units(data, request)
  local found, result = METHODS[options.method](data, native_options(data, options, request))
  findings.add_common(result, found, data, request)
  result.components = found.components
  result._units = units.of(data)
  result._predictive =
    { is_dense = request.is_dense, membership = found.membership, density = found.density }
  for _, component in ipairs(request.is_dense and {} or result.components) do
    component.covariance = Diagonal.new(component.covariance)
  end
  return result
end

---@param data dpwb.Training
---@param options table
---@param covariance string
---@return table request with the `model` of a cluster
local function blocked_request(data, options, covariance)
  local request = native_options(data, options, {})
  request.covariance, request.is_dense = covariance, covariance == "full"
  request.has_tails = blocked.has_tails(options, covariance)
  request.rank = covariance == "factor" and math.min(native.MOST_FACTORS, #data.names // 2) or nil
  request.model = blocked.model(data, covariance, request.has_tails)
  request.firmness = request.is_dense and FIRMNESS or nil
  plan_sweeps(data, request)
  return request
end

---@param call function of the native module
---@param data dpwb.Training
---@return dpwb.dp.Call
local function on_rows(call, data)
  return function(rows, request)
    local model = models.native(request.model, data.blocks, 1, request.rank)
    return require_fit(data, call(rows, request, model))
  end
end

---In wide data a factor can stand for clusters that differ only in their means, and no chain leaves
---that state. The variational search splits such a cluster, so the chains start from its partition.
---@param data dpwb.Training
---@param options table
---@return dpwb.Sequence? labels unless it finds one cluster
local function wide_start(data, options)
  local request = modal.request(data, options)
  request.may_drop_factors, request.is_pilot = false, true
  plan_passes(data.rows, request)
  local found = modal.search(data, data, request, on_rows(native.approximate_modal, data))
  return #lists.distinct(found.labels) > 1 and found.labels or nil
end

---On wide data, factors are the default if they leave several clusters.
---@param data dpwb.Training
---@param options table
---@return table request
local function choose_request(data, options)
  local is_wide = blocked.is_wide(data.rows, #data.names)
  local is_affordable = data.rows * #data.names <= MOST_FACTOR_CELLS
  local tries_factors = options.covariance == "factor" or not options.covariance and is_affordable
  local start = is_wide and tries_factors and wide_start(data, options) or nil
  local covariance = start and "factor" or choose_covariance(data.rows, #data.names, options)
  local request = blocked_request(data, options, covariance)
  request.start = start
  return request
end

---@param frame dpwb.Frame
---@param options table
---@return dpwb.Posterior
local function fit_blocked(frame, options)
  local data = blocked.read(frame, options)
  local request = choose_request(data, options)
  local chosen = pilots.choose(data, request, on_rows(native.run_pilots, data))
  request.kappa, request.start = chosen.kappa, chosen.labels or request.start
  local found = on_rows(native.sample_blocked, data)(chosen.rows, request)
  local result = findings.of_sampler(found, request)
  findings.add_common(result, found, data, request)
  result._fit = blocked.fit(data, chosen.rows, request.model, found.mixture)
  result._mixtures, result.kappa = found.mixtures, chosen.kappa
  findings.add_of_fit(result)
  return result
end

---@param frame dpwb.Frame
---@param options table
---@return dpwb.Posterior
local function fit_copies(frame, options)
  local made, own = copies.make(frame, options, MOST_SAMPLED_ROWS), lists.copy_fields(options)
  own.row_weights, own.copy_weights = nil, made.weights
  local result = setmetatable(fit_blocked(frame:take(made.rows), own), Posterior)
  copies.put_back(result, frame, made.rows)
  return result
end

---@param frame dpwb.Frame
---@param options table
---@return dpwb.Posterior
local function fit_modal(frame, options)
  local data = blocked.read(frame, options)
  local request = modal.request(data, options)
  plan_passes(data.rows, request)
  local search = on_rows(native.approximate_modal, data)
  local rows = modal.choose_powers(data, request, search)
  local found = modal.search(data, rows, request, search)
  local result = findings.of_ascent(found)
  if request.rank and not found.mixture.factors then request.covariance = "full" end
  findings.add_common(result, found, data, request)
  local model = blocked.model(data, request.covariance, found.has_tails)
  result._fit = blocked.fit(data, rows, model, found.mixture)
  result._mixtures, result._frame = { found.predictive }, frame
  findings.add_of_fit(result)
  return result
end

---Whether the variational method is the default. Only it takes ranks.
---@param frame dpwb.Frame
---@param options table
---@return boolean
local function is_large(frame, options)
  if native_shards.is_distributed(frame._columns) then return true end
  local rows, columns = math.max(#frame, options.total_weight or 0), #frame._names
  if rows > MOST_SAMPLED_ROWS then return true end
  if choose_covariance(rows, columns, options) == "full" then
    return rows * columns ^ 2 > MOST_SAMPLED_PRODUCTS
  end
  local takes_factors = not options.prior and options.covariance ~= "diagonal"
  return takes_factors and rows * columns > MOST_FACTOR_CELLS
end

---@param x any
---@param options? dpwb.DpMixtureOptions
---@return dpwb.Posterior
local function mixture(x, options)
  local checked = dp_options.ALL:check(options)
  parameters.check(checked)
  local frame = input.frame(x)
  if
    checked.row_weights
    and not checked.prior
    and not native_shards.is_distributed(frame._columns)
  then
    checked.row_weights, checked.total_weight =
      training.checked_weights(checked.row_weights, #frame)
  end
  local counts_every_row = checked.row_weights or checked.prior and checked.prior.scale
  local originals = not counts_every_row and repeats.find(frame)
  if originals then frame = repeats.leave_out(frame, originals) end
  checked.method = dp_options.method(checked, is_large(frame, checked))
  local fit = checked.prior and fit_gaussians
    or checked.method == "gibbs" and (checked.total_weight and fit_copies or fit_blocked)
    or fit_modal
  local result = setmetatable(fit(frame, checked), Posterior)
  if originals then repeats.put_back(result, originals) end
  if not result.converged then note("dp.mixture: %s", result:_warning()) end
  return result
end

topics.describe(mixture, {
  name = "dp.mixture",
  call = "(x, options)",
  summary = "Fits a Dirichlet-process or Pitman-Yor mixture.",
  details = "The default prior learns the clusters' common covariance and the concentration from the "
    .. "data, so units do not matter. Each cluster learns its tails, and cells may be missing. "
    .. "The labels minimise the expected variation of information.",
  options = dp_options.ALL,
  returns = "a posterior",
  example = [[
local wine = dpwb.data.example "wine"
local posterior = dpwb.dp.mixture(wine:drop "Class")
print(posterior)
print(dpwb.metrics.ari(posterior.labels, wine:column "Class"))]],
})

return mixture
