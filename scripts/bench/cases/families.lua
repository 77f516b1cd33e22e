local bench = require "bench"
local contest = require "contest"
local inputs = require "inputs"
local report = require "report"

local GROUPS, FACTORS = 3, 2
local PATIENCE = 8 -- seconds

-- Wide data has too few rows to choose full covariances, so it gets the diagonal models.
local FAMILIES = {
  { name = "mclust", model = "VVV", wide = "VVI" },
  { name = "teigen", model = "UUUU", wide = "UIUU" },
  { name = "pgmm", model = "UUU", wide = "UUU", factors = { FACTORS } },
  { name = "mmtfa", model = "UUUU", wide = "UUUU", factors = { FACTORS } },
}

-- teigen and mmtfa find no fit when a group has fewer rows than columns.
local SHAPES = { { 300, 6 }, { 10000, 10 }, { 600, 100, is_wide = true } }

---@param x dpwb.Frame
---@param grid bench.Grid
local function compare(x, grid)
  local work = ("%s, %s"):format(grid.models[1], inputs.shape(x))
  local result = contest.theirs(x, grid, 1, PATIENCE)
  local seconds, fit = contest.ours(x, grid, 1)
  report.add(contest.judge({ work = work, ours = seconds, against = grid.family }, fit.bic, result))
  local command_seconds, bic = contest.command(x, grid, 1)
  local row = { work = work .. ", dpwb cluster", ours = command_seconds, against = grid.family }
  report.add(contest.judge(row, bic, result))
end

---@type bench.Case
return {
  summary = "A default fit of 3 groups from each family to small, tall and wide data, on one thread.",
  run = function()
    for _, shape in ipairs(bench.size(SHAPES, { { 150, 6 } })) do
      local x = inputs.overlapping(shape[1], shape[2], GROUPS).x:standardize()
      for _, family in ipairs(FAMILIES) do
        local model = shape.is_wide and family.wide or family.model
        local grid = { family = family.name, models = { model }, groups = { GROUPS } }
        grid.factors = family.factors
        compare(x, grid)
      end
    end
  end,
}
