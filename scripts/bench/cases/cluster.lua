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

---The plain command, which is judged by the classes and not by BIC.
---@param name string of a bundled data set
local function compare_plain(name)
  local data = dpwb.data.example(name)
  local x = data:drop("Class"):standardize()
  local seconds = contest.command(x, {}, 2)
  local labels = dpwb.data.read_csv(bench.scratch .. "labels.csv"):column "label"
  local row = { work = name .. ", plain", ours = seconds, against = "mclust", must = 2, aim = 5 }
  local grid = { family = "mclust", groups = dpwb.range(1, bench.size(9, 2)) }
  local theirs = contest.theirs(x, grid, 2, PATIENCE)
  row.theirs = theirs and theirs.seconds
  row.answer = ("ARI %.2f"):format(dpwb.metrics.ari(labels, data:column "Class"))
  report.add(row)
end

---@type bench.Case
return {
  summary = "dpwb cluster, from file to file, against Mclust on two threads: plain, and as one grid.",
  run = function()
    local rows = bench.size(100000, 400)
    for _, name in ipairs(bench.size({ "wine", "banknote", "crabs", "olive" }, { "iris" })) do
      compare_plain(name)
    end
    compare("overlapping", bench.size(2000, 200))
    compare("overlapping", rows, 10, 50)
    if bench.options.long then compare("separated", rows, 10, 50) end
  end,
}
