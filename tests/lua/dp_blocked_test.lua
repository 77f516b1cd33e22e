-- What dp.mixture takes beyond Gaussian clusters of complete numbers.
local dpwb = require "dpwb"
local t = require "testing"

local ari, normal = dpwb.metrics.ari, dpwb.random.normal
local faithful = dpwb.data.example "faithful"

local function mixture(x, options)
  options = options or {}
  options.sweeps, options.chains = options.sweeps or 300, 2
  return dpwb.dp.mixture(x, options)
end

-- Rows that take turns among the groups 0 .. groups - 1.
local function draw(count, groups, row)
  local x, truth = {}, {}
  for i = 1, count do
    truth[i] = i % groups
    x[i] = row(truth[i], i)
  end
  return dpwb.data.frame(x), truth
end

local function mean_of(values)
  local sum = 0
  for _, value in ipairs(values) do
    sum = sum + value
  end
  return sum / #values
end

t.test("each cluster learns its own tails", function()
  local x, truth = draw(1200, 2, function(g)
    local stretch = g == 0 and 1 or math.sqrt(2 / (normal() ^ 2 + normal() ^ 2))
    return { 30 * g + stretch * normal(), stretch * normal(), stretch * normal() }
  end)
  local posterior = mixture(x)
  t.near(ari(posterior.labels, truth), 1, 0.03)
  local heavy, light = posterior.labels[1], posterior.labels[2]
  t.near(posterior.components[heavy].df, 2, 0.5)
  t.near(posterior.components[heavy].covariance[2][2], 1, 0.25)
  assert(posterior.components[light].df > 30)
  assert(ari(mixture(x, { tails = false }).labels, truth) < 0.9)
end)

t.test("log-normal groups come back whole, at their medians", function()
  local x, truth = draw(600, 2, function(g)
    return { math.exp(normal(6 * g, 1)), 1000 * math.exp(normal()) }
  end)
  local posterior = mixture(x)
  t.equal({ posterior.groups, posterior.powers }, { 2, { 0, 0 } })
  t.near(ari(posterior.labels, truth), 1, 0.03)
  t.near(math.log(posterior.components[posterior.labels[1]].mean[1]), 6, 0.2)
  local expected = math.log(0.5 / (2 * math.pi) / 1000) -- at the first group's median
  t.near(posterior:predict({ 1, 1000 }).log_density[1], expected, 0.2)
  t.equal(mixture(x, { transform = "none", sweeps = 20 }).powers, nil)
  t.equal(mixture(faithful).powers, nil)
end)

t.test("cells that are missing at random bias nothing", function()
  for _, covariance in ipairs { "full", "diagonal" } do
    local slope = covariance == "full" and 2 or 0
    local x, truth = draw(800, 2, function(g)
      local first = normal()
      return { first + 10 * g, first > 0 and 0 / 0 or slope * first + normal() }
    end)
    local posterior = mixture(x, { covariance = covariance, tails = true })
    t.near(ari(posterior.labels, truth), 1, 0.02)
    t.near(posterior.components[1].mean[2], 0, 0.4) -- the cells that are present average -1.6
    t.near(posterior.components[1].covariance[2][2] / (1 + slope ^ 2), 1, 0.35)
    t.equal(posterior:predict({ { 10, 0 / 0 } }).labels[1], posterior.labels[1])
  end
end)

t.test("categories part groups that the numbers do not", function()
  local x, truth = draw(200, 2, function()
    return { normal() }
  end)
  local names = { "a", "b", "c", "d", "e" }
  for _, name in ipairs(names) do
    local cells = {}
    for i, g in ipairs(truth) do
      cells[i] = (g == 0) == (math.random() < 0.95) and "yes" or "no"
    end
    x = x:with(name, cells)
  end
  local posterior = mixture(x, { categorical = names })
  t.near(ari(posterior.labels, truth), 1, 0.1)
  t.near(posterior.components[posterior.labels[2]].probabilities.a.yes, 0.95, 0.08)
  t.contains(posterior, "6 columns")
end)

t.test("a heap is an event, and no cluster", function()
  local x = draw(400, 1, function(_, i)
    return { normal(), i % 4 == 0 and 0.5 or normal() }
  end)
  local posterior = mixture(x)
  t.equal(posterior.groups, 1)
  t.near(posterior.components[1].heaps.V2[0.5], 0.25, 0.01)
  assert(mixture(x, { heaps = false }).groups > 1)
end)

t.test("a rounded column's moments are those of its cells, with no noise", function()
  local x = draw(400, 1, function()
    return { normal(), normal(0.5, 0.8) // 1 }
  end)
  local own = x:summarize({ columns = 2, statistics = "sd" }):row(1)[2] ^ 2
  for _, options in ipairs { { tails = false }, { prior = {} }, { method = "variational" } } do
    local posterior = dpwb.dp.mixture(x, options)
    t.equal({ posterior.groups, posterior.rounded }, { 1, { "V2" } })
    t.near(posterior.components[1].mean[2], mean_of(x:column(2)), 1e-5)
    t.near(posterior.components[1].covariance[2][2], own, 0.02) -- noise would add 1 / 12
  end
end)

t.test("the chains settle on a column of two values that is taken as numbers", function()
  local x = draw(300, 1, function()
    return { normal(), normal(), math.random(0, 1) }
  end)
  for _, options in ipairs { { prior = {} }, { continuous = "V3", heaps = false } } do
    local posterior = dpwb.dp.mixture(x, options)
    assert(posterior.converged, posterior.rhat)
  end
end)

t.test("the draws and the predictive density hold no noise from rounding", function()
  local x = draw(2000, 1, function()
    return { normal(0, 0.6) // 1 }
  end)
  local own = x:summarize({ columns = 1, statistics = "sd" }):row(1)[2] ^ 2
  local function variance_of(posterior)
    local grid, sum = dpwb.range(-4.5, 3.5, 0.05), 0
    for i, log_density in ipairs(posterior:predict(grid).log_density) do
      sum = sum + 0.05 * (grid[i] + 0.5) ^ 2 * math.exp(log_density)
    end
    return sum
  end
  t.near(variance_of(mixture(x, { heaps = false })), own - 1 / 12, 0.03) -- Sheppard's correction
  t.near(variance_of(mixture(x, { prior = {} })), own, 0.03)
end)

t.test("a column takes its own power", function()
  local x, truth = draw(600, 2, function(g)
    return { math.exp(normal(5 * g, 1)), normal(5 + 30 * g, 1), 1 / normal(5, 1) }
  end)
  local posterior = mixture(x)
  t.equal({ posterior.groups, posterior.powers[1] }, { 2, 0 })
  assert(posterior.powers[2] >= 0.5 and posterior.powers[3] < 0)
  t.near(ari(posterior.labels, truth), 1, 0.01)
end)

t.test("whole weights on a table of counts are repeated rows", function()
  local values, weights, repeated = {}, {}, {}
  for i = 1, 30 do
    values[i] = i
    weights[i] = (40 * math.exp(-(i - 8) ^ 2 / 8) + 20 * math.exp(-(i - 22) ^ 2 / 8)) // 1
    for _ = 1, weights[i] do
      table.insert(repeated, i)
    end
  end
  local weighted, plain = mixture(values, { row_weights = weights }), mixture(repeated)
  t.equal({ weighted.method, weighted.groups, #weighted.labels }, { "gibbs", 2, 30 })
  t.equal({ weighted.sizes, weighted.components }, { plain.sizes, plain.components })
  t.equal({ weighted.labels[1], weighted.labels[30] }, { 1, 2 }) -- which have no weight
  t.near(weighted:coclustering({ 8, 9, 22 })[1], { 1, 1, 0 }, 0.1)
  t.fails(function()
    weighted:coclustering { 1, 8 }
  end, "row 1 has the weight 0")
end)

t.test("heavy rows are no clusters, and weigh in the components and the draws", function()
  local weights, totals, sums = {}, { 0, 0 }, { 0, 0 }
  local x, truth = draw(300, 2, function(g, i)
    local row = { normal(10 * g, 1), normal(), i % 9 == 0 and 0 / 0 or normal() }
    weights[i] = (g == 1 and 0.3 or 4.5) * (row[2] > 0 and 3 or 1)
    totals[g + 1], sums[g + 1] = totals[g + 1] + weights[i], sums[g + 1] + weights[i] * row[2]
    return row
  end)
  for _, covariance in ipairs { "full", "factor" } do
    local posterior = mixture(x, { row_weights = weights, covariance = covariance })
    t.equal(ari(posterior.labels, truth), 1)
    t.near(posterior.sizes, totals, 1e-9)
    t.near(posterior.components[2].weight, totals[2] / (totals[1] + totals[2]), 1e-9)
    t.near(posterior.components[1].mean[2], sums[1] / totals[1], 0.03)
    local own = posterior:fit():predict({ 0, 1, 0 }).log_density[1]
    t.near(posterior:predict({ 0, 1, 0 }).log_density[1], own, 0.1)
  end
end)

t.test("three groups are found in 21 rows", function()
  local found = 0
  for _ = 1, 8 do
    local x, truth = draw(21, 3, function(g)
      return { normal(7 * g, 1), normal(7 * (g % 2), 1), normal(), normal(), normal() }
    end)
    local posterior = mixture(x)
    found = found + (ari(posterior.labels, truth) > 0.8 and posterior.kappa > 0.001 and 1 or 0)
  end
  assert(found >= 6, found .. " found")
end)

t.test("small samples keep clear groups apart, and noise together", function()
  local found, split = 0, 0
  for _ = 1, 10 do
    local x, truth = draw(60, 2, function(g)
      return { normal(4.5 * g, 1), normal(), normal(), normal() }
    end)
    found = found + (ari(mixture(x).labels, truth) > 0.8 and 1 or 0)
    local noise = draw(25, 1, function()
      return { normal(), normal(), normal(), normal() }
    end)
    split = split + (mixture(noise).groups > 1 and 1 or 0)
  end
  assert(found >= 7 and split <= 2, found .. " found, " .. split .. " split")
end)

-- Groups of which group g has g + 1 factors. Every seventh row lacks a cell.
local function factor_groups(count, columns)
  local loadings = {}
  for h = 1, 9 do
    loadings[h] = normal { count = columns } -- the last three are the means
  end
  return draw(count, 3, function(g, i)
    local row, scores = {}, normal { count = g + 1 }
    for j = 1, columns do
      row[j] = normal() + loadings[7 + g][j]
      for h = 1, g + 1 do
        row[j] = row[j] + 2 * scores[h] * loadings[g * (g + 1) // 2 + h][j]
      end
    end
    if i % 7 == 0 then row[math.random(columns)] = 0 / 0 end
    return row
  end)
end

t.test("wide groups get factors by default, each as many as it has", function()
  local x, truth = factor_groups(195, 100)
  local posterior = mixture(x, { sweeps = 60 })
  t.equal({ posterior.covariance, posterior.groups }, { "factor", 3 })
  t.near(ari(posterior.labels, truth), 1, 0.2)
  local found = {}
  for i, g in ipairs(truth) do
    found[g + 1] = (found[g + 1] or 0) + posterior.factors[posterior.labels[i]] / 65
  end
  t.near(found, { 1, 2, 3 }, 0.3)
  t.near(mean_of(posterior.components[1].noise), 1, 0.15)
  local path = t.file("factors.json", "")
  posterior:save(path)
  t.equal(dpwb.mixture.load(path):predict(x).labels, posterior:predict(x).labels)
  local own = posterior:fit():predict(x).log_density
  t.near(mean_of(posterior:predict(x).log_density), mean_of(own), 3)
end)

t.test("in wide data no factor stands for groups that differ only in their means", function()
  local x, truth = dpwb.data.simulate { rows = 120, columns = 600, groups = 6, seed = 11 }
  local posterior = dpwb.dp.mixture(x, { sweeps = 20, chains = 2 })
  t.equal(dpwb.metrics.ari(posterior.labels, truth), 1)
end)

t.test("factors part the wines", function()
  local wine = dpwb.data.example "wine"
  local posterior = mixture(wine:drop "Class", { covariance = "factor" })
  t.near(ari(posterior.labels, wine:column "Class"), 1, 0.1)
end)

t.test("a chain with factors finds more clusters than it starts from", function()
  local means = {}
  local x, truth = draw(1000, 20, function(g)
    means[g] = means[g] or normal { count = 6 }
    local row = {}
    for j, mean in ipairs(means[g]) do
      row[j] = normal(20 * mean, 1)
    end
    return row
  end)
  local posterior = mixture(x, { covariance = "factor", sweeps = 8, tails = false })
  t.near(posterior.groups, 20, 1)
  t.near(ari(posterior.labels, truth), 1, 0.1)
end)

t.test("the predictive density is the mean of the draws'", function()
  local posterior, densities = mixture(faithful), {}
  for d, fit in ipairs(posterior:draws()) do
    densities[d] = math.exp(fit:predict({ 4.3, 80 }).log_density[1])
  end
  t.equal(#densities, 200)
  t.near(math.log(mean_of(densities)), posterior:predict({ 4.3, 80 }).log_density[1], 1e-9)
  local collapsed = mixture(faithful, { prior = {} })
  t.near(math.log(mean_of(densities)), collapsed:predict({ 4.3, 80 }).log_density[1], 0.1)
end)

t.test("a saved posterior labels rows as it did", function()
  local penguins, path = dpwb.data.example "penguins", t.file("posterior.json", "")
  local skewed = draw(300, 2, function(g)
    return { math.exp(normal(6 * g, 1)) }
  end)
  for _, case in ipairs {
    { penguins, { categorical = "Class" } },
    { skewed, {} },
    { faithful, { covariance = "diagonal", tails = false } },
    { faithful, { covariance = "diagonal", prior = {} } },
  } do
    local posterior = mixture(case[1], case[2])
    posterior:save(path)
    t.equal(dpwb.mixture.load(path):predict(case[1]).labels, posterior:predict(case[1]).labels)
    local serialize = require "dpwb.serialize"
    local copy = serialize.unpack(serialize.pack(posterior))
    t.equal(copy:predict(case[1]).log_density, posterior:predict(case[1]).log_density)
  end
end)

t.test("what a prior rules out is refused", function()
  local gaps = dpwb.data.example("penguins"):numeric()
  for _, case in ipairs {
    { gaps, { prior = {} }, "with a prior cannot take missing cells" },
    { faithful, { prior = {}, tails = true }, '"tails" cannot be given with' },
    { faithful, { prior = {}, row_weights = {} }, '"row_weights" cannot be given with' },
    { faithful, { prior = {}, covariance = "factor" }, "cannot be given with" },
    { faithful:select "waiting", { covariance = "factor" }, "factors need two columns" },
    { dpwb.data.example("iris"):select "Class", { categorical = "all" }, "plain numbers" },
  } do
    t.fails(function()
      dpwb.dp.mixture(case[1], case[2])
    end, case[3])
  end
  t.fails(function()
    mixture(faithful, { prior = {} }):draws()
  end, "draws of the mixture need")
end)
