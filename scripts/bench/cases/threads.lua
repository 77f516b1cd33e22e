local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local inputs = require "inputs"
local report = require "report"

---@param work string
---@param x dpwb.Frame
---@param grid bench.Grid
local function compare(work, x, grid)
  local one, two = bench.alternate(function(threads)
    local seconds, fit = contest.ours(x, grid, threads)
    return { seconds = seconds, loglik = fit.loglik }
  end)
  report.speedup(work, "one thread", one, two, 1.95)
end

---@type bench.Case
return {
  summary = "Two threads against one.",
  run = function()
    local x = inputs.overlapping(bench.size(1000000, 4000), 10, 8).x
    local large = { family = "mclust", models = { "VVV" }, groups = { bench.size(8, 2) } }
    compare("default VVV fit, " .. inputs.shape(x), x, large)
    local groups = dpwb.range(1, bench.size(9, 2))
    compare("mclust grid, wine", inputs.bundled "wine", { family = "mclust", groups = groups })
  end,
}
