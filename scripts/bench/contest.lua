-- A default search of one grid, by dpwb and by the R package that its family is named after.
local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local peers = require "peers"
local shell = require "shell"

local contest = {}

local BIC_SLACK = 0.2 -- for the stopping rules

-- R's mmtfa knows the classic six only by their four-letter names.
contest.CLASSIC_SIX = { "CUIC", "CUIU", "UUIC", "UUIU", "UUUC", "UUUU" }

---@class bench.Grid options for mixture.grid
---@field family string
---@field models? string[]
---@field groups integer[]
---@field factors? integer[]
---@field categorical? string[]

---@param x dpwb.Frame
---@param grid bench.Grid
---@param threads integer
---@return number seconds
---@return dpwb.Fit winner
function contest.ours(x, grid, threads)
  return bench.time_on(threads, function()
    local winner = dpwb.mixture.grid(x, grid --[[@as table]]):best "bic"
    return winner.labels and winner
  end)
end

---The whole process of `dpwb cluster`, from a CSV file to one with labels.
---@param x dpwb.Frame
---@param grid bench.Grid|{} which is empty for the plain command
---@param threads integer
---@return number seconds
---@return number bic the best
function contest.command(x, grid, threads)
  local scores = bench.scratch .. "scores.csv"
  local words = bench.command(
    "cluster",
    threads,
    inputs.csv(x),
    "--table",
    scores,
    "--output",
    bench.scratch .. "labels.csv"
  )
  for name, value in pairs(grid) do
    words = shell.join(
      words,
      { "--" .. name, type(value) == "table" and table.concat(value, ",") or value }
    )
  end
  local seconds = bench.time(function()
    shell.run(words)
  end)
  local best = -math.huge
  for _, bic in ipairs(dpwb.data.read_csv(scores):column "bic") do
    if bic > best then best = bic end
  end
  return seconds, best
end

---@param x dpwb.Frame z-scores, so that both sides' constraints mean the same
---@param grid bench.Grid
---@param threads integer
---@param patience? number as for Peer:run
---@return table? result
function contest.theirs(x, grid, threads, patience)
  return peers[grid.family]:run("grid", {
    x = x,
    models = table.concat(grid.models or dpwb.mixture.models(grid.family), ","),
    groups = table.concat(grid.groups, ","),
    factors = table.concat(grid.factors or { 0 }, ","),
  }, threads, patience)
end

---Completes a row. The answers agree if dpwb's best BIC is at least the peer's.
---@param row bench.Row
---@param bic number
---@param result table? of contest.theirs
---@return bench.Row
function contest.judge(row, bic, result)
  if not result then return row end
  row.theirs = result.seconds
  if result.is_stopped then
    row.answer = "the peer was stopped: the ratio is a lower bound"
  elseif type(result.bic) ~= "number" then
    row.theirs, row.answer = nil, "the peer found no fit"
  else
    row.agrees, row.answer = bic >= result.bic - BIC_SLACK, ("BIC %+.1f"):format(bic - result.bic)
  end
  return row
end

return contest
