-- Each part of the search and of its acceleration earns its place: without it, a test here fails.
--
-- One run's end turns on the last bit, which differs between CPUs. So each figure is a mean over
-- seeds, and each limit lies about midway between what is reached with the part and without it.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local t = require "testing"

local mixture, range = dpwb.mixture, dpwb.range

local function example(name)
  return function()
    return dpwb.data.example(name):numeric()
  end
end

local function normals(rows, columns, deviation)
  return t.matrix(rows, columns, function()
    return deviation * dpwb.random.normal()
  end)
end

-- Groups whose means are `apart`, all stretched along the same few factors.
local function simulated(design)
  return function()
    local means = normals(design.groups, design.columns, design.apart)
    local loadings = normals(design.factors or 0, design.columns, design.stretch)
    local scores = normals(design.rows, #loadings, 1)
    return dpwb.data.frame(t.matrix(design.rows, design.columns, function(i, j)
      local group = design.is_uneven and math.floor(math.sqrt(i - 1)) or i % design.groups
      local value = means[group + 1][j] + dpwb.random.normal()
      for k, score in ipairs(scores[i]) do
        value = value + score * loadings[k][j]
      end
      return value
    end))
  end
end

-- The sum over a grid's cells, each of which must have a score.
local function total_loglik(grid)
  local total = 0
  for _, cell in ipairs(grid.cells) do
    total = total + (cell.loglik or error(cell.reason))
  end
  return total
end

local function check_by_hand(grid, x)
  for i, cell in ipairs(grid.cells) do
    t.near(cell.loglik, by_hand.loglik(grid:fit(i).components, x), 1e-5)
  end
end

-- `best` is the best known total, from long searches. The mean over seeds may fall `short` of it.
local OPTIMA = {
  {
    "restarts from neighbours, with a group removed",
    data = example "olive",
    options = { models = "VVI", groups = range(2, 12) },
    seeds = 8,
    best = -10770.71,
    short = 50,
  },
  {
    "restarts with a group split",
    data = example "wine",
    options = { models = "VVI", groups = range(1, 9) },
    seeds = 12,
    best = -29103.43,
    short = 78,
  },
  {
    "restarts from similar models' partitions",
    data = example "crabs",
    options = { groups = 4 },
    seeds = 16,
    best = -22943.19,
    short = 10,
  },
  {
    "restarts from perturbed labels",
    data = example "wine",
    options = { models = "EEE", groups = 5 },
    seeds = 24,
    best = -3063.43,
    short = 1.5,
  },
  {
    "restarts with one group exchanged for another",
    data = example "wine",
    options = { models = "EEV", groups = 5 },
    seeds = 48,
    best = -2515.64,
    short = 65,
  },
  {
    "redrawn loadings",
    data = simulated { rows = 200, columns = 12, groups = 1, apart = 3, factors = 5, stretch = 2 },
    options = { models = "pgmm:UUU", groups = 1, factors = 1 },
    seeds = 24,
    best = -6529.51,
    short = 3,
  },
  {
    "starts on whitened columns",
    data = simulated { rows = 240, columns = 6, groups = 2, apart = 1, factors = 1, stretch = 10 },
    options = { models = "EEE", groups = 2, starts = 3 },
    seeds = 24,
    best = -2965.97,
    short = 7,
  },
  {
    "starts on half-whitened columns",
    data = simulated { rows = 160, columns = 20, groups = 3, apart = 1.5, factors = 2, stretch = 2 },
    options = { models = "EEE", groups = 3, starts = 3, max_iterations = 2 },
    seeds = 100,
    best = -5177.92,
    short = 160,
  },
  {
    "starts from Ward's tree",
    data = simulated { rows = 400, columns = 10, groups = 20, apart = 3, is_uneven = true },
    options = { models = "EII", groups = 20, starts = 6 },
    seeds = 48,
    best = -6788.49,
    short = 12,
  },
  {
    "starts from k-means on z-scores",
    data = simulated { rows = 160, columns = 60, groups = 3, apart = 1.5, factors = 1, stretch = 3 },
    options = { models = "EEI", groups = 3, starts = 1, max_iterations = 2 },
    seeds = 8,
    best = -19121.76,
    short = 70,
  },
  {
    "further rounds for the best cells",
    data = example "olive",
    options = { models = "EII", groups = 14, starts = 2 },
    seeds = 160,
    best = -1376.93,
    short = 14.1,
  },
}

for _, case in ipairs(OPTIMA) do
  t.test("the best known optimum is neared by " .. case[1], function()
    local x, mean = case.data(), 0
    for seed = 1, case.seeds do
      case.options.seed = seed
      local grid = mixture.grid(x, case.options)
      if seed == 1 then check_by_hand(grid, x) end
      mean = mean + total_loglik(grid) / case.seeds
    end
    local shortfall = case.best - mean
    assert(shortfall < case.short, ("it is missed by %.2f"):format(shortfall))
  end)
end

t.test("no model scores below one that is nested in it, even after one start", function()
  local grid = mixture.grid(example "olive"(), { groups = range(3, 6), starts = 1 })
  local chain = { "EII", "EEI", "EEE", "VEE", "VVE", "VVV" }
  for groups = 3, 6 do
    for i = 2, #chain do
      local inner = grid:fit { model = chain[i - 1], groups = groups }
      local outer = grid:fit { model = chain[i], groups = groups }
      assert(outer.loglik > inner.loglik - 0.02, chain[i] .. " is below " .. chain[i - 1])
    end
  end
end)

-- k-means gives a far row a group of its own, where a model with free variances cannot start.
t.test("a model without an optimum on the sample starts from a similar model's", function()
  local x = dpwb.data.frame(t.matrix(9000, 2, function()
    return dpwb.random.normal() / math.sqrt(math.abs(dpwb.random.normal()))
  end))
  local options, unscored = { models = { "EEE", "VVV", "VVI", "VII" }, groups = 6, starts = 1 }, 0
  for seed = 1, 12 do
    options.seed = seed
    for _, cell in ipairs(mixture.grid(x, options).cells) do
      unscored = unscored + (cell.loglik and 0 or 1)
    end
  end
  t.equal(unscored, 0, "the number of cells without a score")
end)

local function random_labels(rows, groups)
  local labels = {}
  for i = 1, rows do
    labels[i] = math.random(groups)
  end
  return labels
end

-- Single runs from random labels take at `most` so many iterations on average.
local PACES = {
  {
    "extrapolation",
    data = example "faithful",
    options = { model = "VVI", groups = 4 },
    most = 90,
  },
  {
    "stretched steps away from a saddle",
    data = example "faithful",
    options = { model = "EEE", groups = 2, tolerance = 1e-6 },
    most = 100,
  },
  {
    "stretched steps toward a Heywood case",
    data = example "wine",
    options = { model = "pgmm:UUU", groups = 1, factors = 4 },
    most = 45,
  },
  {
    "parameter expansion and opening steps",
    data = example "crabs",
    options = { model = "pgmm:UUC", groups = 1, factors = 2 },
    most = 5.5,
  },
  {
    "Newton's steps for the degrees of freedom",
    data = example "wine",
    options = { model = "teigen:UUUU", groups = 1 },
    most = 11,
  },
}

local RUNS = 40

for _, case in ipairs(PACES) do
  t.test("few iterations are needed, thanks to " .. case[1], function()
    local x, mean = case.data(), 0
    for seed = 1, RUNS do
      case.options.seed = seed
      case.options.initial = random_labels(#x, case.options.groups)
      local fit = mixture.fit(x, case.options)
      assert(fit.converged, "a run did not converge")
      mean = mean + fit.iterations / RUNS
    end
    assert(mean < case.most, ("a run takes %.2f"):format(mean))
  end)
end
