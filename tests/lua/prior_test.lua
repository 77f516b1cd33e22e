-- Maximum a posteriori fits.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local summit = require "summit"
local t = require "testing"

local mixture, P = dpwb.mixture, planted.COLUMNS
local iris = dpwb.data.example "iris"
local flowers = iris:drop "Class"

-- The trace of the component's precision times a diagonal.
local function trace_with(component, diagonal)
  local sum = 0
  for j, variance in ipairs(diagonal) do
    local axis = t.matrix(1, #diagonal, function(_, k)
      return k == j and 1 or 0
    end)[1]
    sum = sum + variance * select(2, by_hand.log_det(component.covariance, axis))
  end
  return sum
end

local function column_means(rows, row_weights)
  local means = {}
  for j = 1, #rows[1] do
    local sum, count = 0, 0
    for i, row in ipairs(rows) do
      local weight = row[j] == row[j] and (row_weights and row_weights[i] or 1)
      if weight then
        sum, count = sum + weight * row[j], count + weight
      end
    end
    means[j] = sum / count
  end
  return means
end

-- As docs/methods.md gives it.
local function objective(components, prior, rows, row_weights)
  local center, tilted, cost = column_means(rows, row_weights), {}, 0
  for g, own in ipairs(components) do
    local blur, offset, at_mode = {}, {}, 0
    for j, variance in ipairs(prior.variance) do
      blur[j], offset[j] = prior.step[j] ^ 2 / (2 * math.pi), own.mean[j] - center[j]
      at_mode = at_mode + math.log(variance) + 1
    end
    local log_det, distance = by_hand.log_det(own.covariance, offset)
    cost = cost + prior.rows * (log_det + trace_with(own, prior.variance) - at_mode)
    cost = cost + prior.shrinkage * distance
    local weight = own.weight * math.exp(-trace_with(own, blur) / 2)
    tilted[g] = { weight = weight, mean = own.mean, covariance = own.covariance, df = own.df }
  end
  return by_hand.loglik(tilted, rows, row_weights) - cost / 2
end

local STRONG = { rows = 9, shrinkage = 2, variance = { 1, 3, 0.5, 2, 1 }, step = { 0, 1, 0, 0, 2 } }

summit.for_every_model("the objective never falls, and is the one on paper", function(model)
  local rows, labels, weights = summit.hard_problem(model)
  for _, accelerate in ipairs { true, false } do
    local fit = summit.fit(model, rows, {
      prior = STRONG,
      initial = labels,
      row_weights = weights,
      accelerate = accelerate,
      tolerance = 0,
      max_iterations = 20,
    })
    summit.check_rising(fit.trace)
    t.near(fit.trace[20], objective(fit.components, STRONG, rows, weights), 1e-6, "objective")
    t.near(fit.loglik, by_hand.loglik(fit.components, rows, weights), 1e-6, "loglik")
  end
end)

summit.for_every_model("no small move that the model allows raises the objective", function(model)
  local rows, labels, weights = summit.hard_problem(model)
  local options = { prior = STRONG, initial = labels, row_weights = weights, tolerance = 1e-10 }
  summit.check(model, summit.fit(model, rows, options), {}, function(components)
    return objective(components, STRONG, rows, weights)
  end)
end)

summit.for_every_model("a large sample gives back its parameters", function(model)
  local rows, truth = planted.sample(model, 5000)
  local fit = summit.fit(model, rows, { prior = true, starts = 1 })
  for g, expected in ipairs(truth) do
    local found, covariance = fit.components[g], expected.covariance
    t.near(found.weight, expected.weight, 0.02, "weight")
    for j = 1, P do
      t.near(found.mean[j], expected.mean[j], 0.11 * math.sqrt(covariance[j][j]), "mean")
      t.near(found.covariance[j][j], covariance[j][j], 0.17 * covariance[j][j], "variance")
    end
  end
end)

t.test("known groups have the closed form, with own and with shared variances", function()
  local x, known = { { 1 }, { 3 }, { 10 }, { 14 }, { 18 } }, { 1, 1, 2, 2, 2 }
  local options = { model = "V", known = known, prior = { rows = 2, variance = 5, step = 0 } }
  local own = mixture.fit(x, options).components
  t.near({ own[1].covariance[1][1], own[2].covariance[1][1] }, { 12 / 4, 42 / 5 }, 1e-9)
  t.near({ own[1].mean[1], own[2].mean[1], own[1].weight }, { 2, 14, 0.4 }, 1e-9)
  options.model = "E"
  t.near(mixture.fit(x, options).components[1].covariance[1][1], 54 / 9, 1e-9)
end)

-- mclust 6.1.3: me(x, "VVV", unmap(class), prior = priorControl(shrinkage = 0.5, mean = colMeans(x),
-- dof = 6, scale = 12 * diag(c(0.2, 0.1, 0.3, 0.05))), control = emControl(tol = 1e-14))
t.test("VVV agrees with mclust", function()
  local prior = { rows = 6 + 4 + 2, variance = { 0.2, 0.1, 0.3, 0.05 }, shrinkage = 0.5 }
  local options = { model = "VVV", initial = iris:column "Class", prior = prior, tolerance = 1e-12 }
  local fit = mixture.fit(flowers, options)
  local last = fit.components[3]
  t.near(fit.loglik, -227.47938564, 1e-4)
  t.near(last.weight, 0.314744953, 1e-6)
  t.near(last.mean, { 5.926637041, 2.766180759, 4.232392938, 1.308933544 }, 1e-6)
  t.near(last.covariance[3], { 0.148775785, 0.064051222, 0.238632218, 0.054396143 }, 1e-6)
end)

local function blobs(centers, size)
  local labels = {}
  local rows = t.matrix(#centers * size, 8, function(i)
    labels[i] = (i - 1) // size + 1
    return centers[labels[i]] + dpwb.random.normal()
  end)
  return rows, labels
end

t.test("groups with fewer rows than columns get a fit", function()
  dpwb.seed(1)
  local rows, labels = blobs({ 0, 9, 18 }, 5)
  t.fails(function()
    mixture.fit(rows, { model = "VVV", groups = 3 })
  end, "needs at least")
  for _, model in ipairs { "VVV", "EVE", "teigen:UUUU", "pgmm:UUU", "mmtfa:UUUU" } do
    local factors = model:find "m" and 3 or nil
    local options = { model = model, factors = factors, initial = labels, prior = true }
    t.equal(dpwb.metrics.ari(mixture.fit(rows, options).labels, labels), 1, model)
  end
  t.equal(dpwb.metrics.ari(mixture.fit(rows, { prior = true }).labels, labels), 1)
end)

t.test("the default does not merge two clear groups beside a distant one", function()
  dpwb.seed(2)
  local rows, labels = blobs({ 0, 5, 1000 }, 30)
  t.equal(dpwb.metrics.ari(mixture.fit(rows, { prior = true }).labels, labels), 1)
end)

t.test("the default depends on no unit, seed or order of the columns", function()
  local moved = t.matrix(#flowers, 4, function(i, j)
    return 100 ^ j * flowers:row(i)[5 - j] + 7
  end)
  local a = mixture.fit(flowers, { model = "VEV", groups = 3, prior = true, seed = 1 })
  local b = mixture.fit(moved, { model = "VEV", groups = 3, prior = true, seed = 2 })
  for j = 1, 4 do
    t.near(b.prior.variance[j] / 100 ^ (2 * j) / a.prior.variance[5 - j], 1, 0.02)
  end
  t.near(b.loglik + #flowers * 10 * math.log(100), a.loglik, 0.02)
end)

local function ratings(count, columns, mean_of, deviation)
  return t.matrix(count, columns, function(i)
    return math.max(1, math.min(5, (mean_of(i) + deviation * dpwb.random.normal() + 0.5) // 1))
  end)
end

t.test("on rating scales no group wins by sitting on one value", function()
  dpwb.seed(3)
  local rows = ratings(1000, 3, function()
    return 3.6
  end, 1)
  local fit = mixture.fit(rows, { prior = true })
  t.near(fit.prior.step, { 1, 1, 1 }, 1e-9)
  t.equal(fit.groups, 1)
  t.contains(fit, "maximum a posteriori", "3 rating scales")
end)

t.test("a group that does give one answer gets a fit, and no more than certainty", function()
  dpwb.seed(4)
  local rows = ratings(400, 4, function(i)
    return i <= 300 and 9 or 2
  end, 0.7)
  t.fails(function()
    mixture.fit(rows, { model = "VVI", groups = 2 })
  end, "degenerate")
  local fit = mixture.fit(rows, { model = "VVI", groups = 2, prior = true })
  t.equal(fit.sizes, { 300, 100 })
  local log_chance = by_hand.log_density(fit.components[1], { 5, 5, 5, 5 })
  assert(log_chance < 1e-9 and log_chance > -0.1, log_chance)
end)

t.test("typicality, files and checkpoints keep the prior", function()
  dpwb.seed(5)
  local rows, labels = blobs({ 0, 9 }, 7)
  local function fitted()
    return mixture.fit(rows, { model = "VVV", known = labels, prior = true })
  end
  local fit, path = fitted(), t.file "prior.json"
  local typicality = fit:predict(rows).typicality
  assert(typicality[1] > 0 and typicality[1] <= 1)
  fit:save(path)
  t.equal(mixture.load(path).prior, fit.prior)
  t.equal(mixture.load(path):predict(rows).typicality, typicality)
  local options = { checkpoint = t.file "prior.checkpoint" }
  for _ = 1, 2 do
    local kept = dpwb.map({ 1 }, fitted, options)[1]
    t.equal(kept.prior, fit.prior)
    t.equal(kept:predict(rows).typicality, typicality)
  end
end)

t.test("categories get a Dirichlet prior, with its closed form and objective", function()
  local x = { { 1 }, { 1 }, { 1 }, { 2 }, { 3 }, { 3 }, { 1 } }
  local options = { categorical = "all", known = { 1, 1, 1, 2, 2, 2, 2 }, prior = { rows = 1.5 } }
  local fit, log_prior = mixture.fit(x, options), 0
  local expected = { { 3.5 / 4.5, 0.5 / 4.5, 0.5 / 4.5 }, { 1.5 / 5.5, 1.5 / 5.5, 2.5 / 5.5 } }
  for g, probabilities in ipairs(expected) do
    t.near(fit.components[g].probabilities.V1, probabilities, 1e-6)
    for _, probability in ipairs(probabilities) do
      log_prior = log_prior + 0.5 * math.log(3 * probability)
    end
  end
  t.near(fit.trace[#fit.trace] - fit.loglik, log_prior, 1e-6)
end)

t.test("with categories, counts and heaps too, the objective never falls", function()
  dpwb.seed(6)
  local rows = t.matrix(120, 4, function(i, j)
    local value = 4 * (i % 2) + dpwb.random.normal()
    return ({ value, math.random(2 + i % 2), math.random(0, 3 + 6 * (i % 2)), math.max(value, 0) })[j]
  end)
  local options = { model = "VVV", groups = 2, prior = true, tolerance = 0, max_iterations = 15 }
  options.categorical, options.counts, options.heaps = "V2", "V3", true
  for _, accelerate in ipairs { true, false } do
    options.accelerate = accelerate
    local fit = mixture.fit(rows, options)
    summit.check_rising(fit.trace)
    t.equal(fit.sizes, { 60, 60 })
    for _, own in ipairs(fit.components) do
      assert(own.probabilities.V2[3] > 0.004 and own.heaps.V4[0] > 0.004)
    end
  end
end)

t.test("a bad prior gets a clear error", function()
  for message, prior in pairs {
    ['did you mean "rows"'] = { row = 1 },
    ['"rows" of'] = { rows = 0 },
    ["must have 4 numbers, not 2"] = { variance = { 1, 2 } },
    ["above 0"] = { variance = 0 },
    ["true or false or a table"] = "weak",
  } do
    t.fails(function()
      mixture.fit(flowers, { prior = prior })
    end, message)
  end
end)
