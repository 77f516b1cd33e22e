-- Parameters that are held at given values.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local summit = require "summit"
local t = require "testing"

local mixture, P = dpwb.mixture, planted.COLUMNS
local iris = dpwb.data.example "iris"
local flowers = iris:drop "Class"

-- Fits the rows, and checks the result against the likelihood by hand.
local function check_held(model, fixed, saved)
  local rows, labels, weights = summit.hard_problem(model)
  local options = { initial = labels, row_weights = weights, max_iterations = 1 }
  local free_count = summit.fit(model, rows, options).parameter_count
  options = { initial = labels, row_weights = weights, fixed = fixed, tolerance = 1e-10 }
  local fit = summit.fit(model, rows, options)
  local function loglik(components)
    return by_hand.loglik(components, rows, weights)
  end
  t.near(fit.loglik, loglik(fit.components), 1e-6, "loglik")
  summit.check(model, fit, fixed, loglik)
  t.equal(free_count - fit.parameter_count, saved, "the parameters saved")
  for name, value in pairs(fixed) do
    for g, own in ipairs(fit.components) do
      local given = type(value) == "number" and value or value[g]
      if given then t.equal(own[name], given, name) end
    end
  end
  -- At the very top of a Heywood case, rounding moves any fit's likelihood by 1e-8.
  options.tolerance, options.max_iterations = 0, 15
  for _, accelerate in ipairs { true, false } do
    options.accelerate = accelerate
    summit.check_rising(summit.fit(model, rows, options).trace)
  end
end

local COPIES = { shared = 1, free = 2 }

summit.for_every_model("with weights, a mean and df held, the rest is a maximum", function(model)
  local fixed = { weight = { 0.2, 0.8 }, mean = { false, { 4.1, -3, 6.7, 3, 4 } } }
  fixed.df = model.df and 3.3
  check_held(model, fixed, 1 + P + (COPIES[model.df] or 0))
end)

-- A variance of the model's form, and how many numbers it has; nil if its parts are at odds.
local function spread_for(model)
  for _, part in ipairs { model.shape, model.axes } do
    if part ~= "none" and part ~= model.volume then return nil end
  end
  local is_dense, is_round = model.axes and model.axes ~= "none", model.shape == "none"
  local matrix = t.matrix(P, P, function(i, j)
    return i == j and (is_round and 2.3 or 1.1 + i / 3) or is_dense and 0.3 or 0
  end)
  return matrix, is_dense and P * (P + 1) // 2 or is_round and 1 or P
end

summit.for_every_model("so too with a covariance or noise held, if it can be", function(model)
  local matrix, size = spread_for(model)
  local name = model.loadings and "noise" or "covariance"
  if not matrix then
    t.fails(function()
      summit.fit(model, (planted.sample(model, 50)), { fixed = { [name] = 1 } })
    end, "share only a part of")
    return
  end
  local diagonal = {}
  for j = 1, P do
    diagonal[j] = matrix[j][j]
  end
  local value = model.loadings and diagonal or matrix
  check_held(model, { [name] = { value, model.volume == "shared" and value } }, size)
end)

summit.for_every_model("so too with loadings held", function(model)
  local loadings = { { -2.1 }, { -1 }, { 1.3 }, { -1 }, { -0.7 } }
  local fixed = { loadings = { loadings, model.loadings == "shared" and loadings } }
  if model.loadings then check_held(model, fixed, P) end
end)

t.test("variances are about the held means, and pooled by rows rather than by weights", function()
  local x, known = { { 1 }, { 2 }, { 3 }, { 10 }, { 14 }, { 18 } }, { 1, 1, 1, 2, 2, 2 }
  local fixed = { mean = { 0, 15 }, weight = { 0.9, 0.1 } }
  local own = mixture.fit(x, { model = "V", known = known, fixed = fixed }).components
  t.near({ own[1].covariance[1][1], own[2].covariance[1][1] }, { 14 / 3, 35 / 3 }, 1e-9)
  local fit = mixture.fit(x, { model = "E", known = known, fixed = fixed })
  t.near(fit.components[1].covariance[1][1], 49 / 6, 1e-9)
  t.equal(fit.parameter_count, 1)
  local prior = { rows = 2, variance = 5, step = 0 }
  fit = mixture.fit(x, { model = "E", known = known, fixed = fixed, prior = prior })
  t.near(fit.components[1].covariance[1][1], 69 / 10, 1e-9)
end)

-- Seven distant groups, each with its own size and spread.
local function seven_groups()
  local truth = {}
  for g, place in ipairs { 3, 6, 1, 7, 4, 2, 5 } do
    local variance = 1.7 ^ ((3 * g) % 7 - 3)
    truth[g] = { weight = (place + 1) / 35, mean = { 30 * (g % 3), 30 * (g // 3) } }
    truth[g].covariance = { { variance, 0 }, { 0, variance } }
  end
  return mixture.new({ components = truth }):sample(2800), truth
end

t.test("the search finds which group has which held value", function()
  dpwb.seed(1)
  local x, truth = seven_groups()
  for _, name in ipairs { "weight", "mean", "covariance" } do
    local given = {}
    for g, own in ipairs(truth) do
      given[g] = own[name]
    end
    local fit = mixture.fit(x, { model = "VVV", fixed = { [name] = given } })
    for g, own in ipairs(fit.components) do
      t.near(own.mean, truth[g].mean, 0.8, ("with %s held, mean %d"):format(name, g))
    end
  end
end)

t.test("it also finds which group has the heavy tails", function()
  dpwb.seed(2)
  local heavy = { weight = 0.4, mean = { 0, 0 }, covariance = 1, df = 3 }
  local light = { weight = 0.6, mean = { 20, 0 }, covariance = 1, df = 500 }
  local x = mixture.new({ components = { heavy, light } }):sample(600)
  for _, df in ipairs { { 3, 500 }, { 500, 3 } } do
    local fit = mixture.fit(x, { model = "teigen:UUUU", fixed = { df = df }, starts = 1 })
    t.near(fit.components[df[1] == 3 and 1 or 2].mean, { 0, 0 }, 0.4)
  end
end)

t.test("a collapse under held heavy tails is refused, though a prior stops it short", function()
  dpwb.seed(5)
  local rows = t.matrix(20, 200, function()
    return dpwb.random.normal()
  end)
  local options = { model = "mmtfa:UUIU", groups = 1, factors = 2, prior = true }
  options.fixed = { df = 2 }
  t.fails(function()
    mixture.fit(rows, options)
  end, "degenerate")
end)

t.test("a grid holds the first group, and says which cells cannot", function()
  local setosa = { 5, 3.4, 1.5, 0.25 }
  local grid = mixture.grid(flowers, {
    models = { "VVV", "teigen:UUUU" },
    groups = { 2, 3, 4 },
    fixed = { mean = { setosa }, df = 30 },
  })
  for i, cell in ipairs(grid.cells) do
    if cell.family == "mclust" then
      t.contains(cell.reason, 'no parameter "df"')
    else
      local own = grid:fit(i).components
      t.equal(own[1].mean, setosa)
      assert(own[2].weight >= own[#own].weight)
    end
  end
  t.contains(grid:best(), "held at given values: mean, df")
end)

t.test("the labels of `initial` go to the groups in their sorted order", function()
  local labels = {}
  for i = 1, 150 do
    labels[i] = i <= 50 and 2 or 1
  end
  local fixed = { weight = { 0.1, 0.9 } }
  local fit = mixture.fit(flowers, { model = "VVV", initial = labels, fixed = fixed })
  t.equal(fit.sizes, { 100, 50 })
end)

t.test("a group with a held covariance needs no rows for it", function()
  local x = { { 0, 0 }, { 1, 0 }, { 10, 11 } }
  local fit = mixture.fit(x, { model = "VVV", groups = 2, fixed = { covariance = 1 } })
  t.near(fit.components[2].mean, { 10, 11 }, 1e-9)
end)

t.test("typicality holds the same values, also from a file or a checkpoint", function()
  dpwb.seed(3)
  local rows = t.matrix(4, 6, function()
    return dpwb.random.normal()
  end)
  local fixed = { mean = { { 0.1, 0, 0, 0, 0, 0 } }, covariance = 1.1, weight = "equal" }
  local function fitted()
    return mixture.fit(rows, { model = "VVV", fixed = fixed })
  end
  local fit, path = fitted(), t.file "fixed.json"
  t.equal(fit.parameter_count, 0)
  local typicality = fit:predict(rows).typicality
  assert(typicality[1] > 0 and typicality[1] <= 1)
  fit:save(path)
  local options = { checkpoint = t.file "fixed.checkpoint" }
  dpwb.map({ 1 }, fitted, options)
  for _, kept in ipairs { mixture.load(path), dpwb.map({ 1 }, fitted, options)[1] } do
    t.equal(kept.fixed, fit.fixed)
    t.equal(kept.parameter_count, 0)
    t.equal(kept.components[1].mean, fixed.mean[1])
    t.equal(kept:predict(rows).typicality, typicality)
  end
end)

t.test("held weights divide what the noise leaves, also beside powers and a prior", function()
  dpwb.seed(4)
  local rows = t.matrix(220, 2, function(i)
    return i > 200 and 60 * math.random() or (i > 50 and 30 or 10) + dpwb.random.normal()
  end)
  local options = { model = "VVV", noise = true, transform = "power", prior = true }
  options.fixed = { weight = { 0.25, 0.75 } }
  local fit = mixture.fit(rows, options)
  summit.check_rising(fit.trace)
  t.near(fit.sizes, { 50, 150, 20 }, 3)
  t.near(fit.components[1].weight, 0.25 * (1 - fit.noise.weight), 1e-12)
  options.fixed = { mean = { { 10, 10 } } }
  t.fails(function()
    mixture.fit(rows, options)
  end, 'cannot hold "mean" with')
end)

t.test("a test of known accuracy gives the prevalence", function()
  local x = t.matrix(100, 1, function(i)
    return i <= 34 and 1 or 0
  end)
  local ill, well = { V1 = { [1] = 0.9, [0] = 0.1 } }, { V1 = { [1] = 0.2, [0] = 0.8 } }
  local fit = mixture.fit(x, { fixed = { probabilities = { ill, well } }, tolerance = 1e-12 })
  t.near(fit.components[1].weight, (0.34 - 0.2) / (0.9 - 0.2), 1e-5)
  t.equal(fit.parameter_count, 1)
  local path = t.file "prevalence.json"
  fit:save(path)
  t.equal(mixture.load(path).components[1].probabilities.V1[0], 0.1)
  t.equal(mixture.load(path).fixed, fit.fixed)
  for message, given in pairs {
    ["no column of categories"] = { V2 = ill.V1 },
    ["which no row has"] = { V1 = { yes = 1 } },
    ["sum to 0.9"] = { V1 = { 0.9 } },
  } do
    t.fails(function()
      mixture.fit(x, { fixed = { probabilities = { given } } })
    end, message)
  end
end)

t.test("one column's probabilities may be held beside free ones and numbers", function()
  local x = iris:with("wide", function(row)
    return row["Sepal.Width"] > 3 and 1 or 0
  end)
  local options = { model = "VVI", groups = 3, categorical = "Class" }
  local free = mixture.fit(x, options)
  options.fixed = { probabilities = { [3] = { Class = { setosa = 1 } } } }
  local fit = mixture.fit(x, options)
  t.equal(fit.parameter_count, free.parameter_count - 2)
  t.near(fit.components[3].probabilities.wide[1], 42 / 50, 1e-6)
end)

t.test("what cannot be held gets a clear error", function()
  local x = dpwb.data.example "faithful"
  local unit, tilted = { { 1, 0 }, { 0, 1 } }, { { 1, 0.5 }, { 0.5, 1 } }
  for _, case in ipairs {
    { "VVV", { means = {} }, 'did you mean "mean"' },
    { "VVV", { mean = { 1, 2 } }, "put one value in braces" },
    { "VVV", { covariance = tilted }, "put one value in braces" },
    { "VVV", { mean = { { 1, 2, 3 } } }, "must have 2 numbers, not 3" },
    { "VVV", { mean = { setosa = { 1, 2 } } }, "by their numbers" },
    { "VVV", { mean = { [3] = { 1, 2 } } }, '"mean" lists 3 groups' },
    { "VVV", { weight = { 1 } }, '"weight" lists 1 group' },
    { "VVV", { weight = { 0.5, 0.6 } }, "sum to 1.1" },
    { "VVV", { weight = { false, 0.6 } }, "leaves group 1 free" },
    { "VVV", { weight = "same" }, '"equal"' },
    { "VVV", { covariance = { { { 1, 2 }, { 2, 1 } } } }, "not positive definite" },
    { "VVV", { covariance = { { { 1, 0.5 }, { 0, 1 } } } }, "not symmetric" },
    { "VVV", { noise = 1 }, 'no parameter "noise"' },
    { "VVI", { covariance = { tilted } }, "diagonal" },
    { "VII", { covariance = { unit } }, "one variance for all columns" },
    { "EEE", { covariance = { unit, tilted } }, "the values differ" },
    { "teigen:UUUC", { df = { 3, 4 } }, "the values differ" },
    { "teigen:UUUC", { df = 0 }, '"df" of' },
  } do
    t.fails(function()
      mixture.fit(x, { model = case[1], groups = 2, fixed = case[2] })
    end, case[3])
  end
end)
