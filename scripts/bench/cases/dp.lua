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
    variational "separated"
    variational "overlapping"
    means_pass()
  end,
}
