-- The variational method without a prior.
local dpwb = require "dpwb"
local t = require "testing"

local ari, normal = dpwb.metrics.ari, dpwb.random.normal

local function approximate(x, options)
  options = options or {}
  options.method = "variational"
  return dpwb.dp.mixture(x, options)
end

local list = require("dpwb.lists").generate

local function noise()
  return normal()
end

-- Rows that take turns among the groups, and those groups.
local function draw(rows, groups, row_of)
  local truth = list(rows, function(i)
    return i % groups + 1
  end)
  local x = list(rows, function(i)
    return row_of(truth[i], i)
  end)
  return dpwb.data.frame(x), truth
end

local function stretch(df)
  local squares = 0
  for _ = 1, df do
    squares = squares + normal() ^ 2
  end
  return math.sqrt(df / squares)
end

-- Group g lies 8 along column g.
local function member(g, scale)
  return list(4, function(j)
    return (j == g and 8 or 0) + (scale or 1) * normal()
  end)
end

local function vectors(count, columns, size)
  return list(count, function()
    return list(columns, function()
      return size * normal()
    end)
  end)
end

local function factor_row(mean, loadings)
  local scores = list(#loadings, noise)
  return list(#mean, function(j)
    local cell = mean[j] + normal()
    for h, score in ipairs(scores) do
      cell = cell + score * loadings[h][j]
    end
    return cell
  end)
end

local function finds(posterior, truth, groups, least_ari)
  t.equal(posterior.groups, groups)
  t.near(ari(posterior.labels, truth), 1, 1 - least_ari)
end

t.test("heavy-tailed groups are one cluster each, with tails of their own", function()
  local dfs = { 3, 6, 3 }
  local x, truth = draw(15000, 3, function(g)
    return member(g, stretch(dfs[g]))
  end)
  local posterior = approximate(x)
  finds(posterior, truth, 3, 0.95)
  for _, component in ipairs(posterior.components) do
    t.near(math.log(component.df / (component.mean[2] > 4 and 6 or 3)), 0, 0.2)
  end
  assert(approximate(x:take(dpwb.range(1, 3000)), { tails = false }).groups > 3)
end)

t.test("one population is one cluster, and has tails only if it needs them", function()
  local heavy = approximate((draw(10000, 1, function()
    return member(0, stretch(3))
  end)))
  t.equal(heavy.groups, 1)
  t.near(heavy.components[1].df, 3, 0.3)
  local x = dpwb.data.simulate { rows = 30000, columns = 5, groups = 1 }
  local light, held = approximate(x), approximate(x, { tails = true })
  t.equal({ light.groups, light.components[1].df }, { 1 })
  assert(held.groups == 1 and held.components[1].df > 100)
end)

t.test("each cluster learns its number of factors", function()
  local counts, means = { 0, 1, 3, 5 }, vectors(4, 60, 0.6)
  local loadings = list(4, function(g)
    return vectors(counts[g], 60, 1.5)
  end)
  local x, truth = draw(1200, 4, function(g)
    return factor_row(means[g], loadings[g])
  end)
  local posterior = approximate(x)
  finds(posterior, truth, 4, 0.99)
  t.equal(posterior.covariance, "factor")
  for row = 1, 4 do
    t.equal(posterior.factors[posterior.labels[row]], counts[truth[row]])
  end
end)

t.test("groups that share their factors are found among the scores, and none in one", function()
  local means, loadings = vectors(3, 150, 0.5), vectors(3, 150, 1)
  local x, truth = draw(450, 3, function(g)
    return factor_row(means[g], loadings)
  end)
  local posterior = approximate(x)
  finds(posterior, truth, 3, 0.99)
  t.equal(posterior.factors, { 3, 3, 3 })
  local variance = 1 + loadings[1][7] ^ 2 + loadings[2][7] ^ 2 + loadings[3][7] ^ 2
  t.near(math.log(posterior.components[1].covariance[7][7] / variance), 0, 0.4)
  local single = approximate((draw(450, 1, function()
    return factor_row(means[1], loadings)
  end)))
  t.equal({ single.groups, single.factors }, { 1, { 3 } })
end)

t.test("full covariances replace factors where they pay", function()
  local mean, loadings = vectors(1, 22, 0)[1], vectors(22, 22, 1)
  local x = draw(2000, 1, function()
    return factor_row(mean, loadings)
  end)
  local posterior = approximate(x)
  t.equal({ posterior.groups, posterior.covariance }, { 1, "full" })
  t.equal(approximate(x, { covariance = "factor" }).covariance, "factor")
end)

t.test("large wide data takes this method by default, missing cells or not", function()
  local x, truth = dpwb.data.simulate { rows = 150, columns = 3500, groups = 3 }
  local holed = x:with("V1", function(row, i)
    return i % 10 == 0 and 0 / 0 or row[1]
  end)
  local posterior = dpwb.dp.mixture(holed)
  t.equal({ posterior.method, posterior.factors }, { "variational", { 0, 0, 0 } })
  finds(posterior, truth, 3, 1)
end)

t.test("missing cells leave the parameters unbiased", function()
  local x, truth = draw(9000, 3, function(g)
    local row = member(g)
    row[4] = row[2] + normal()
    if row[2] - (g == 2 and 8 or 0) > 0 then row[4] = 0 / 0 end
    return row
  end)
  local posterior = approximate(x)
  finds(posterior, truth, 3, 0.99)
  for _, component in ipairs(posterior.components) do
    t.near(component.mean[4], component.mean[2], 0.15) -- those that are present lie 0.8 lower
  end
end)

t.test("a row's weight counts it so many times", function()
  local x = draw(600, 2, function(g)
    return member(g)
  end)
  local weights, repeated = {}, {}
  for i = 1, #x do
    weights[i] = i % 2 == 0 and 1 or i % 3
    table.move({ i, i }, 1, weights[i], #repeated + 1, repeated)
  end
  local weighted = approximate(x, { row_weights = weights, tolerance = 1e-8 })
  local plain = approximate(x:take(repeated), { tolerance = 1e-8 })
  t.equal({ weighted.groups, #weighted.labels }, { 2, 600 })
  t.near(weighted.bound, plain.bound, 1e-3)
  t.near(weighted.sizes, plain.sizes, 0)
  for row = 1, 2 do
    local own, other = weighted.labels[repeated[row]], plain.labels[row]
    t.near(weighted.components[own].covariance, plain.components[other].covariance, 1e-5)
  end
end)

t.test("large weights make no clusters of single rows, and a histogram's count in full", function()
  local x, truth = draw(2400, 3, function(g)
    return member(g)
  end)
  for _, weight_of in ipairs {
    function(i)
      return 1000 * (1 + i % 7)
    end,
    function(i)
      return i <= 150 and 1 or 0
    end,
  } do
    local weights = list(#x, weight_of)
    local posterior = approximate(x, { row_weights = weights })
    finds(posterior, truth, 3, 0.99)
    local total = 0
    for _, weight in ipairs(weights) do
      total = total + weight
    end
    t.equal(posterior.sizes[1] + posterior.sizes[2] + posterior.sizes[3], total)
  end
  local counts = list(50, function(i)
    return 3000 * (math.exp(-(i - 20) ^ 2 / 32) + math.exp(-(i - 30) ^ 2 / 32)) // 1
  end)
  local binned = approximate(dpwb.range(1, 50), { row_weights = counts })
  t.equal(binned.groups, 2)
  t.near(math.abs(binned.components[1].mean[1] - 25), 5, 0.1)
end)

t.test("categories tell groups apart, and a heap is no cluster", function()
  local x, truth = draw(4000, 2, function(g)
    local function answer()
      return (math.random() < 0.95) == (g == 1) and "yes" or "no"
    end
    return { math.random() < 0.3 and 0 or normal(3, 1), answer(), answer(), answer() }
  end)
  local posterior = approximate(x, { categorical = { "V2", "V3", "V4" }, transform = "none" })
  finds(posterior, truth, 2, 0.9)
  local component = posterior.components[posterior.labels[2]]
  t.near(component.probabilities.V2.yes, 0.95, 0.02)
  t.near(component.heaps.V1[0], 0.3, 0.04)
end)

t.test("each column takes the power that undoes its skew, and the bound is in its units", function()
  local x, truth = draw(9000, 3, function(g)
    local row = member(g)
    return { math.exp(row[1] / 2), math.exp(row[2] / 2), row[3] + 9, row[4] }
  end)
  local posterior = approximate(x)
  finds(posterior, truth, 3, 0.99)
  t.equal(posterior.powers, { 0, 0, 1, 1 })
  local loglik = 0
  for _, log_density in ipairs(posterior:fit():predict(x).log_density) do
    loglik = loglik + log_density
  end
  local laplace = posterior:fit().parameter_count / 2 * math.log(#x)
  t.near((loglik - posterior.bound) / laplace, 1, 0.5)
  assert(approximate(x, { transform = "none" }).groups > 3)
end)

t.test("a wild cell is named, though the sample that chooses the powers lacks it", function()
  local x = draw(9000, 1, function(_, i)
    return { i == 9000 and 1e30 or normal(), normal(9, 1) }
  end)
  t.fails(function()
    approximate(x)
  end, 'column "V1" holds 1e+30')
end)

t.test("whole numbers in many rows are not a cluster each", function()
  local x = draw(20000, 1, function()
    return { normal(0, 0.8) // 1, normal(0, 1.5) // 1 }
  end)
  t.equal(approximate(x).groups, 1)
end)

-- With one Gaussian cluster in one column, the evidence differs from the largest likelihood by
-- log(n) for two parameters, and a constant.
t.test("the bound is the likelihood less a charge that grows as Laplace's does", function()
  local charges = list(2, function(k)
    local x = dpwb.data.simulate { rows = 100 * 100 ^ (k - 1), columns = 1, groups = 1 }
    local options = { tails = false, transform = "none", alpha = 1e-9 }
    return dpwb.mixture.fit(x, { model = "V", groups = 1 }).loglik - approximate(x, options).bound
  end)
  t.near(charges[2] - charges[1], math.log(100), 0.3)
end)

-- Far apart, the memberships are certain, and only the partition's probability depends on alpha.
t.test("the bound follows the process as the partition's probability does", function()
  local x = draw(90, 3, function(g)
    return { normal(50 * g, 1) }
  end)
  local function log_partition(alpha, discount)
    local sum = math.log(alpha + discount) + math.log(alpha + 2 * discount)
    for i = 1, 89 do
      sum = sum - math.log(alpha + i) + (i < 30 and 3 * math.log(i - discount) or 0)
    end
    return sum
  end
  local function bound(alpha, discount)
    local options = { alpha = alpha, discount = discount, tails = false, transform = "none" }
    return approximate(x, options).bound
  end
  t.near(bound(2, 0.4) - bound(0.1, 0), log_partition(2, 0.4) - log_partition(0.1, 0), 1e-2)
end)

t.test("the result prints, predicts, plots and is saved like any posterior", function()
  local means, loadings = vectors(2, 30, 2), vectors(2, 30, 1)
  local x = draw(400, 2, function(g, i)
    local row = factor_row(means[g], loadings)
    row[3] = i % 7 == 0 and 0 / 0 or row[3]
    return row
  end)
  local posterior, path = approximate(x), t.file("modal.json", "")
  t.contains(posterior, "2 clusters in 400 rows", "factors: ", "variational: bound")
  t.equal(posterior:predict(x).labels, posterior.labels)
  posterior:save(path)
  t.equal(dpwb.mixture.load(path):predict(x).labels, posterior.labels)
  t.near(posterior:coclustering({ 1, 2, 3 })[1], { 1, 0, 1 }, 1e-6)
  t.contains(dpwb.plot.histogram(x:select "V1", { fit = posterior }), "V1")
  t.fails(function()
    posterior:draws()
  end, "draws of the mixture need")
end)

t.test("the predictive density sums to 1, and allows for a new cluster", function()
  local x = draw(300, 2, function(g)
    return { normal(20 * g, 1) }
  end)
  local posterior = approximate(x, { alpha = 3, tails = false, transform = "none" })
  local grid = list(2000, function(i)
    return { -70 + i / 10 }
  end)
  local total, densities = 0, posterior:predict(grid).log_density
  for _, log_density in ipairs(densities) do
    total = total + math.exp(log_density) / 10
  end
  t.near(total, 1, 1e-4)
  t.near(math.exp(densities[1000]), 3 / 303 / math.sqrt(2 * math.pi * 102), 2e-5)
end)

t.test("factors and gaps give the same bits on any number of threads", function()
  local means, loadings, threads = vectors(3, 24, 1), vectors(2, 24, 1), dpwb.threads()
  local x = draw(4500, 3, function(g, i)
    local row = factor_row(means[g], loadings)
    row[i % 24 + 1] = i % 5 == 0 and 0 / 0 or row[i % 24 + 1]
    return row
  end)
  local results = list(2, function(k)
    dpwb.threads(2 * k - 1)
    local posterior = approximate(x)
    return { posterior.labels, posterior.bound, posterior.components[1].loadings }
  end)
  dpwb.threads(threads)
  t.equal(results[2], results[1])
end)
