local bench = require "bench"
local dpwb = require "dpwb"
local peers = require "peers"
local report = require "report"

-- With 999 replicates on each side, two standard errors differ by about 3%.
local SAME_ERROR = 0.15

-- For the stopping rules.
local STATISTIC_SLACK = 0.2

---@param x dpwb.Frame
---@param replicates integer
local function standard_errors(x, replicates)
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 2 })
  local seconds, spread = bench.time_on(2, function()
    return fit:bootstrap(x, { replicates = replicates })
  end)
  local result = peers.mclust:run("errors", { x = x, replicates = replicates }, 2)
  local row = { work = "standard errors, VVV", ours = seconds, must = 5, aim = 15 }
  row.against = peers.mclust.name
  if result then
    local ratio = spread.se[1].weight / result.weight_se
    row.theirs, row.agrees = result.seconds, math.abs(ratio - 1) < SAME_ERROR
    row.answer = ("the weight's error is %.2f times theirs"):format(ratio)
  end
  report.add(row)
end

---@param x dpwb.Frame
---@param replicates integer
local function tests(x, replicates)
  local seconds, found = bench.time_on(2, function()
    return dpwb.mixture.test_groups(
      x,
      { model = "EEE", groups = { 1, 2, 3 }, replicates = replicates }
    )
  end)
  local result = peers.mclust:run("tests", { x = x, replicates = replicates }, 2)
  local row = { work = "three tests, EEE", ours = seconds, must = 3, aim = 10 }
  row.against = peers.mclust.name
  if result then
    local gain = found:summarize({ statistics = "sum" }):row(1).statistic - result.statistics
    row.theirs, row.agrees = result.seconds, gain > -STATISTIC_SLACK
    row.answer = ("the statistics' sum %+.1f"):format(gain)
  end
  report.add(row)
end

---@type bench.Case
return {
  summary = "Bootstraps of faithful, with 999 replicates each, on two threads.",
  run = function()
    local x, replicates = dpwb.data.example "faithful", bench.size(999, 9)
    standard_errors(x, replicates)
    tests(x, replicates)
  end,
}
