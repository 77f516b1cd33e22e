local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local inputs = require "inputs"
local report = require "report"

local PATIENCE = 200 -- seconds

---@type bench.Case
return {
  summary = "dpwb cluster, from file to file, against Mclust: 14 models and G ≤ 9, on two threads.",
  run = function()
    for _, kind in ipairs { "overlapping", bench.options.long and "separated" or nil } do
      local x = inputs[kind](bench.size(100000, 200), 10, 4).x:standardize()
      local grid = { family = "mclust", groups = dpwb.range(1, bench.size(9, 2)) }
      local seconds, bic = contest.command(x, grid, 2)
      local work = ("%s, 4 %s groups"):format(inputs.shape(x), kind)
      local row = { work = work, ours = seconds, against = "mclust", must = 10, aim = 50 }
      report.add(contest.judge(row, bic, contest.theirs(x, grid, 2, PATIENCE)))
    end
  end,
}
