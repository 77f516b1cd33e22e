local bench = require "bench"
local contest = require "contest"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"

local GROUPS = 8
local SLACK = 0.5 -- dpwb's tolerance on this many rows

---@type bench.Case
return {
  summary = "A whole default VVV fit of 8 groups, with labels, on two threads each.",
  run = function()
    for _, kind in ipairs { "overlapping", "separated" } do
      local x = inputs[kind](bench.size(1000000, 1000), 10, GROUPS).x
      local grid = { family = "mclust", models = { "VVV" }, groups = { GROUPS } }
      local seconds, fit = contest.ours(x, grid, 2)
      local result = peers.scikit_learn:run("fit", { x = x, groups = GROUPS }, 2)
      report.add {
        work = ("%s, %s groups"):format(inputs.shape(x), kind),
        ours = seconds,
        against = peers.scikit_learn.name,
        theirs = result and result.seconds,
        must = 5,
        aim = 15,
        agrees = result and fit.loglik >= result.loglik - SLACK,
        answer = result and ("log-likelihood %+.1f"):format(fit.loglik - result.loglik),
      }
    end
  end,
}
