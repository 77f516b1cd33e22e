local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local inputs = require "inputs"
local report = require "report"

local PATIENCE = 150 -- seconds

---@param kind "overlapping"|"separated"
---@param rows integer
---@param must? number
---@param aim? number
local function compare(kind, rows, must, aim)
  local x = inputs[kind](rows, 10, 4).x:standardize()
  local grid = { family = "mclust", groups = dpwb.range(1, bench.size(9, 2)) }
  local seconds, bic = contest.command(x, grid, 2)
  local work = ("%s, 4 %s groups"):format(inputs.shape(x), kind)
  local row = { work = work, ours = seconds, against = "mclust", must = must, aim = aim }
  report.add(contest.judge(row, bic, contest.theirs(x, grid, 2, PATIENCE)))
end

---@type bench.Case
return {
  summary = "dpwb cluster, from file to file, against Mclust: 14 models and G ≤ 9, on two threads.",
  run = function()
    local rows = bench.size(100000, 400)
    compare("overlapping", bench.size(2000, 200))
    compare("overlapping", rows, 10, 50)
    if bench.options.long then compare("separated", rows, 10, 50) end
  end,
}
