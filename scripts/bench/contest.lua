-- A default search of one grid, by dpwb and by the R package that its family is named after.
local bench = require "bench"
local dpwb = require "dpwb"
local peers = require "peers"

local contest = {}

local BIC_SLACK = 0.2 -- for the stopping rules

-- R's mmtfa knows the classic six only by their four-letter names.
contest.CLASSIC_SIX = { "CUIC", "CUIU", "UUIC", "UUIU", "UUUC", "UUUU" }

---@class bench.Grid options for mixture.grid
---@field family string
---@field models? string[]
---@field groups integer[]
---@field factors? integer[]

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

---@param x dpwb.Frame z-scores, so that both sides' constraints mean the same
---@param grid bench.Grid
---@param threads integer
---@return {seconds: number, bic: number}?
function contest.theirs(x, grid, threads)
  return peers[grid.family]:run("grid", {
    x = x,
    models = table.concat(grid.models or dpwb.mixture.models(grid.family), ","),
    groups = table.concat(grid.groups, ","),
    factors = table.concat(grid.factors or { 0 }, ","),
  }, threads)
end

---Completes a row. The answers agree if dpwb's best BIC is at least the peer's.
---@param row bench.Row
---@param bic number
---@param result {seconds: number, bic: number}?
---@return bench.Row
function contest.judge(row, bic, result)
  if not result then return row end
  row.theirs, row.agrees = result.seconds, bic >= result.bic - BIC_SLACK
  row.answer = ("BIC %+.1f"):format(bic - result.bic)
  return row
end

return contest
