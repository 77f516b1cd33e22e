local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local inputs = require "inputs"
local lists = require "dpwb.lists"
local peers = require "peers"
local report = require "report"

-- Of the sizes of an opinion poll and of a clinical study. `most` is the grid's most groups.
local GRIDS = {
  { rows = 1300, numbers = 0, items = 12, levels = 4, groups = 4, most = 6, peer = peers.polca },
  { rows = 270, numbers = 5, items = 7, levels = 3, groups = 3, most = 9, peer = peers.varsellcm },
}
local ITERATION = { rows = 1000000, numbers = 0, items = 20, levels = 4, groups = 8 }

-- Of the Dirichlet law of a group's probabilities. At this the groups overlap, as in real surveys.
local CONCENTRATION = 2

---@param shape table
---@param names string[] of the categories
---@return table
local function draw_component(shape, names)
  local component = { weight = 1 / shape.groups, probabilities = {} }
  for _, name in ipairs(names) do
    local alphas = lists.filled(shape.levels, CONCENTRATION)
    component.probabilities[name] = lists.copy(dpwb.random.dirichlet(alphas))
  end
  if shape.numbers > 0 then
    component.mean = dpwb.random.normal { count = shape.numbers }
    component.covariance = 1
  end
  return component
end

---Groups within which all columns are independent. The categories are codes from 1.
---@param shape table
---@param rows integer
---@return dpwb.Frame
---@return string[] names of the categories
---@return dpwb.Sequence labels
local function draw(shape, rows)
  local names, components = {}, {}
  for j = 1, shape.items do
    names[j] = "item" .. j
  end
  for g = 1, shape.groups do
    components[g] = draw_component(shape, names)
  end
  local x, labels = dpwb.mixture.new({ components = components }):sample(rows)
  return x, names, labels
end

---@param shape table
local function compare_grid(shape)
  local x, names = draw(shape, shape.rows)
  local groups = dpwb.range(1, bench.size(shape.most, 2))
  local grid = { family = "mclust", models = { "VVI" }, groups = groups, categorical = names }
  local seconds, winner = contest.ours(x, grid, 1)
  local job = { x = x, models = "VVI", groups = table.concat(groups, ","), factors = 0 }
  local row = {
    work = ("%s, %d categorical, G ≤ %d"):format(inputs.shape(x), #names, #groups),
    ours = seconds,
    against = shape.peer.name,
    must = 30,
  }
  report.add(contest.judge(row, winner.bic, shape.peer:run("grid", job)))
end

local function compare_iteration()
  local rows = bench.size(ITERATION.rows, 4000)
  local x, names, labels = draw(ITERATION, rows)
  local numbers = inputs.overlapping(rows, ITERATION.items, ITERATION.groups)
  report.add {
    work = ("an iteration, %s categorical, G = %d"):format(inputs.shape(x), ITERATION.groups),
    ours = bench.iteration(x, { categorical = names, initial = labels }),
    against = "mclust:VVI",
    theirs = bench.iteration(numbers.x, { model = "VVI", initial = numbers.labels }),
    kind = "cost",
    must = 1,
  }
end

---@type bench.Case
return {
  summary = "Grids of latent classes and of a mixed table, and one iteration, on one thread.",
  run = function()
    for _, shape in ipairs(GRIDS) do
      compare_grid(shape)
    end
    compare_iteration()
  end,
}
