-- The fields of a posterior, from what the native methods have found.
local Frame = require "dpwb.data.frame"
local blocked = require "dpwb.dp.blocked"

local findings = {}

local HIGHEST_RHAT = 1.1 -- the customary limit

---@param found table
---@param request table
---@return table
function findings.of_sampler(found, request)
  local diagnostics = found.diagnostics
  local rhat = math.max(diagnostics.groups.rhat, diagnostics.log_density.rhat)
  return {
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

---@param found table
---@return table
function findings.of_ascent(found)
  local bounds = found.traces.log_density
  return { iterations = found.iterations, bound = bounds[#bounds], converged = found.converged }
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

---Adds the fields that both methods have.
---@param result table
---@param found table the native result
---@param data dpwb.Data
---@param request table
function findings.add_common(result, found, data, request)
  result.method = request.method
  result.covariance = request.covariance
  result.discount = request.discount
  result.standardized = not request.scale
  result.fitted_rows = data.rows
  result.labels = found.labels
  result.sizes = found.sizes
  result.groups = #found.sizes
  result.rounded = jittered_columns(data, found.widths)
  result.trace = trace_frame(result, found.traces)
  result.group_probabilities, result.alpha = summarize_traces(result, found.traces)
  result.alpha = request.alpha or result.alpha
  result._learns_alpha = request.learns_alpha
end

---Adds the fields that are read off the point estimate.
---@param result table
function findings.add_of_fit(result)
  result.components, result.powers = result._fit.components, result._fit.powers
  if result.covariance ~= "factor" then return end
  result.factors = {}
  for g, component in ipairs(result.components) do
    result.factors[g] = #blocked.used_factors(component.loadings)
  end
end

return findings
