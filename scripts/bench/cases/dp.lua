local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"

local TIMED_SWEEPS = 20

---@param x dpwb.Frame
---@return number seconds
---@return dpwb.Posterior
local function sample(x)
  return bench.time(function()
    return dpwb.dp.mixture(x, { prior = {}, sweeps = bench.size(nil, 40) })
  end)
end

local function sweeps_on_wine()
  local x = dpwb.data.example("wine"):drop("Class"):standardize()
  local seconds, posterior = sample(x)
  local theirs = peers.bnpmix:run("sample", { x = x, sampler = "MAR", sweeps = 1000 })
  report.add {
    work = "sweeps, wine",
    ours = posterior.chains * posterior.sweeps / seconds,
    against = "BNPmix MAR",
    theirs = theirs and 1000 / theirs.seconds,
    unit = "/s",
    kind = "rate",
    must = 10,
  }
end

local function draws_on_faithful()
  local x = dpwb.data.example("faithful"):standardize()
  local seconds, posterior = sample(x)
  local row = {
    work = "effective draws of k, faithful",
    ours = posterior.ess / seconds,
    against = "BNPmix",
    unit = "/s",
    kind = "rate",
    must = 5,
  }
  for _, sampler in ipairs { "MAR", "ICS", "SLI" } do
    local job = { x = x, sampler = sampler, sweeps = posterior.chains * posterior.sweeps }
    local theirs = peers.bnpmix:run("sample", job)
    if theirs and theirs.ess / theirs.seconds > (row.theirs or 0) then
      row.against, row.theirs = "BNPmix " .. sampler, theirs.ess / theirs.seconds
    end
  end
  report.add(row)
end

local function factor_sweeps_on_olive()
  local x = inputs.bundled "olive"
  local options = { covariance = "factor", tails = false, transform = "none", continuous = "all" }
  options.sweeps = bench.size(nil, 20)
  local seconds, posterior = bench.time(function()
    return dpwb.dp.mixture(x, options)
  end)
  local sweeps = bench.size(1000, 40) -- beside which IMIFA's start takes 1%
  local theirs = peers.imifa:run("sample", { x = x, sweeps = sweeps })
  report.add {
    work = "sweeps with factors, olive",
    ours = posterior.chains * posterior.sweeps / seconds,
    against = "IMIFA",
    theirs = theirs and sweeps / theirs.seconds,
    unit = "/s",
    kind = "rate",
    must = 20,
  }
end

---@param kind "separated"|"overlapping"
local function variational(kind)
  local data = inputs[kind](bench.size(100000, 3000), 10, 8)
  local seconds, posterior = bench.time(function()
    return dpwb.dp.mixture(data.x, { method = "variational" })
  end)
  local ari = dpwb.metrics.ari(posterior.labels, data.labels)
  local theirs = peers.scikit_learn:run("variational", { x = data.x, labels = data.labels })
  report.add {
    work = ("variational, %s, %s"):format(inputs.shape(data.x), kind),
    ours = seconds,
    against = "scikit-learn",
    theirs = theirs and theirs.seconds,
    must = 10,
    agrees = theirs and ari >= theirs.ari - 0.001,
    answer = theirs and ("ARI %.3f, %.3f"):format(ari, theirs.ari),
  }
end

---@param data bench.Sample
---@param change fun(value: number): number
---@return bench.Sample
local function changed(data, change)
  return { x = inputs.changed(data.x, change), labels = data.labels, groups = data.groups }
end

---The default call beside Gaussian clusters of the plain rows, as a prior has them.
---@param what string
---@param plain bench.Sample
---@param data bench.Sample
---@param must number
local function variational_cost(what, plain, data, must)
  local seconds, posterior = bench.time(function()
    return dpwb.dp.mixture(data.x, { method = "variational" })
  end)
  local gaussian = bench.time(function()
    return dpwb.dp.mixture(plain.x, { method = "variational", prior = {} })
  end)
  local ari = dpwb.metrics.ari(posterior.labels, data.labels)
  report.add {
    work = ("variational, %s, %s"):format(inputs.shape(data.x), what),
    ours = seconds,
    against = "plain rows, with a prior",
    theirs = gaussian,
    kind = "cost",
    must = must,
    agrees = bench.options.quick or posterior.groups == data.groups,
    answer = ("%d clusters, ARI %.3f"):format(posterior.groups, ari),
  }
end

---Each row moves from its group's mean by a factor of its own, which makes a t of 4 degrees.
---@param data bench.Sample
---@return bench.Sample
local function with_tails(data)
  local x, stretches = data.x, {}
  for i = 1, #x do
    stretches[i] = math.sqrt(-2 / math.log((1 - math.random()) * (1 - math.random())))
  end
  for _, name in ipairs(x:names()) do
    local values, sums, counts = x:column(name), {}, {}
    for i, label in ipairs(data.labels) do
      sums[label], counts[label] = (sums[label] or 0) + values[i], (counts[label] or 0) + 1
    end
    local moved = {}
    for i, label in ipairs(data.labels) do
      local mean = sums[label] / counts[label]
      moved[i] = mean + stretches[i] * (values[i] - mean)
    end
    x = x:with(name, moved)
  end
  return { x = x, labels = data.labels, groups = data.groups }
end

local function variational_models()
  local plain = inputs.separated(bench.size(100000, 3000), 10, 8)
  variational_cost("t tails", plain, with_tails(plain), 4)
  variational_cost(
    "skewed",
    plain,
    changed(plain, function(value)
      return math.exp(value / 4)
    end),
    6
  )
  variational_cost(
    "10% missing",
    plain,
    changed(plain, function(value)
      return math.random() < 0.1 and 0 / 0 or value
    end),
    10
  )
  local wide = inputs.overlapping(bench.size(5000, 300), bench.size(200, 30), 4)
  variational_cost("factors", wide, wide, 1)
end

---@param x dpwb.Frame
---@param lambda number
---@param sweeps integer
---@return number seconds
---@return dpwb.DpMeans
local function time_means(x, lambda, sweeps)
  return bench.time(function()
    return dpwb.dp.means(x, { lambda = lambda, max_iterations = sweeps })
  end)
end

-- Once no cluster opens, a sweep is a Lloyd iteration, so both sides go on from the same centres.
local function means_pass()
  local x = inputs.overlapping(bench.size(1000000, 3000), 10, 8).x
  local lambda =
    dpwb.dp.means(x, { groups_hint = 8, standardize = false, max_iterations = 5 }).lambda
  local short, early, long, late
  local sweeps = 0
  repeat
    sweeps = sweeps + 5
    short, early = time_means(x, lambda, sweeps)
    long, late = time_means(x, lambda, sweeps + TIMED_SWEEPS)
  until early.groups == late.groups
  local passes, cost = math.max(1, late.iterations - early.iterations), 0
  for _, distance in ipairs(late:predict(x).distances) do
    cost = cost + distance
  end
  local job = { x = x, centers = dpwb.data.frame(early.centers), iterations = passes }
  local theirs = peers.scikit_learn:run("lloyd", job)
  report.add {
    work = ("DP-means pass, %s, k = %d"):format(inputs.shape(x), late.groups),
    ours = (long - short) / passes,
    against = "scikit-learn",
    theirs = theirs and theirs.seconds,
    must = 2,
    agrees = theirs and bench.is_near(cost, theirs.cost),
    answer = theirs and "cost",
  }
end

---@type bench.Case
return {
  summary = "DP mixtures and DP-means on one thread.",
  run = function()
    sweeps_on_wine()
    draws_on_faithful()
    factor_sweeps_on_olive()
    variational "separated"
    variational "overlapping"
    variational_models()
    means_pass()
  end,
}
