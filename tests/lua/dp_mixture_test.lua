local dpwb = require "dpwb"
local t = require "testing"

local mixture, ari, normal = dpwb.dp.mixture, dpwb.metrics.ari, dpwb.random.normal
local faithful, iris = dpwb.data.example "faithful", dpwb.data.example("iris"):drop "Class"
local QUICK = { sweeps = 300, chains = 2 }
local BOTH = { QUICK, { method = "variational" } }

local function with(options, more)
  for key, value in pairs(options) do
    more[key] = value
  end
  return more
end

-- Rows that take turns among the groups 0 .. groups - 1, with cell(group, column, row).
local function draw(rows, columns, groups, cell)
  local x, truth = {}, {}
  for i = 1, rows do
    x[i], truth[i] = {}, i % groups
    for j = 1, columns do
      x[i][j] = cell(truth[i], j, i)
    end
  end
  return x, truth
end

local function finds(x, truth, groups, least_ari, label)
  for _, options in ipairs(BOTH) do
    local posterior = mixture(x, options)
    t.equal(posterior.groups, groups, ("the count of %s by %s"):format(label, posterior.method))
    t.near(ari(posterior.labels, truth), 1, 1 - least_ari, label)
  end
end

t.test("the defaults find the known clusters of public data, on five seeds", function()
  local known =
    { wine = { 3, 0.93 }, iris = { 3, 0.9 }, crabs = { 4, 0.79 }, banknote = { 3, 0.86 } }
  for seed = 1, 5 do
    for name, figures in pairs(known) do
      local frame = dpwb.data.example(name)
      local posterior = mixture(frame:drop "Class", { seed = seed })
      t.equal({ posterior.groups, posterior.converged }, { figures[1], true }, name)
      assert(ari(posterior.labels, frame:column "Class") >= figures[2] - 0.03, name)
    end
  end
end)

t.test("seeds agree on the point estimate", function()
  local first = mixture(faithful)
  t.equal(first.groups, 2)
  t.equal(mixture(faithful, { seed = 2 }).labels, first.labels)
end)

t.test("one blob is one cluster, and clear groups are found, on awkward data too", function()
  local function noise()
    return normal()
  end
  -- stylua: ignore
  for _, case in ipairs {
    { "a round blob", 200, 2, 1, noise },
    { "a blob in 13 columns", 200, 13, 1, noise },
    { "a blob in 50 columns", 120, 50, 1, noise },
    { "wide noise", 20, 50, 1, noise },
    { "one column", 200, 1, 2, function(g) return normal(1000 + 1000 * g, 50) end },
    { "unequal variances", 240, 2, 3, function(g) return 10 ^ g * normal(10, 1) end },
    { "a vast gap", 100, 2, 2, function(g) return normal(1e5 * g, 1) end },
    { "wide groups", 40, 200, 2, function(g, j) return normal(j <= 40 and 4 * g or 0, 1) end },
    { "subtle wide groups", 60, 600, 3, function(g, j) return normal(j <= 120 and 2 * g or 0, 1) end },
    { "scores from 1 to 5", 300, 4, 1, function() return math.max(1, math.min(5, normal(3.5, 1) // 1)) end },
    { "whole numbers", 400, 1, 2, function(g) return normal(30 * g, 3) // 1 end },
    { "two rows, repeated", 100, 2, 2, function(g, j) return g * j end },
    { "copies of a far row", 60, 2, 2, function(g) return g == 0 and 10 or normal() end },
  } do
    local x, truth = draw(table.unpack(case, 2))
    finds(x, truth, case[4], 0.99, case[1])
  end
end)

t.test("a wild row is a cluster of its own, and leaves the others as they were", function()
  local x, truth = draw(200, 2, 2, function(g, _, i)
    return i == 1 and 1e6 or normal(10 * g, 1)
  end)
  truth[1] = 2
  finds(x, truth, 3, 1, "a wild row")
end)

t.test("so is a row that is wild in many columns, which makes matrices nearly singular", function()
  for _, columns in ipairs { 3, 4, 8 } do
    local x, truth = draw(200, columns, 2, function(g, j, i)
      return i == 1 and 1e6 or normal(j == 1 and 4 * g or 0, 0.3)
    end)
    truth[1] = 2
    finds(x, truth, 3, 1, ("a wild row of %d columns"):format(columns))
  end
end)

t.test("a total is left out, and changes no cluster", function()
  local x = iris:with("total", function(row)
    return row[1] + row[2]
  end)
  t.equal(mixture(x, QUICK).labels, mixture(iris, QUICK).labels)
end)

t.test("rows that were written three times count once", function()
  local once, thrice = mixture(iris, QUICK), mixture(iris:append(iris):append(iris), QUICK)
  t.equal({ thrice.groups, #thrice.labels, thrice.fitted_rows }, { once.groups, 450, 149 })
  t.equal(thrice:coclustering({ 75, 225 })[1][2], 1)
end)

t.test("ties that rounding explains all count", function()
  local posterior = mixture(faithful:select "eruptions", QUICK) -- seconds, written as minutes
  t.equal(posterior.fitted_rows, 272)
  local column = dpwb.data.frame(normal { count = 100 })
  t.equal(mixture(column:append(column):append(column), QUICK).fitted_rows, 100)
end)

t.test("units change no label, and move the density by their logarithm", function()
  local scaled = iris:with(iris:names()[1], function(row)
    return row[1] * 1e-9
  end)
  local plain, other = mixture(iris, QUICK), mixture(scaled, QUICK)
  t.equal(other.labels, plain.labels)
  local expected = plain:predict(iris).log_density[1] + math.log(1e9)
  t.near(other:predict(scaled).log_density[1], expected, 0.1)
end)

t.test("the predictive density is the prior's under a vast alpha, and integrates to 1", function()
  local prior = { mean = 0, kappa = 2, df = 2, scale = 1 }
  local posterior = mixture({ { 3, 4 } }, with(QUICK, { alpha = 1e12, prior = prior }))
  t.near(math.exp(posterior:predict({ 0, 0 }).log_density[1]), 1 / (3 * math.pi), 1e-10)
  for _, options in ipairs(BOTH) do
    local fit, sum = mixture(faithful:select "eruptions", options), 0
    for _, log_density in ipairs(fit:predict(dpwb.range(-40, 45, 0.05)).log_density) do
      sum = sum + 0.05 * math.exp(log_density)
    end
    t.near(sum, 1, 1e-3)
  end
end)

t.test("the summaries of two rows are those of the exact posterior", function()
  -- Alone, 0 and 1 are t(2) with squared scale 1. After 0, 1 is t(3) with squared scale 1 / 2.
  local apart, joined = 3 ^ -1.5, 2 / (math.pi * math.sqrt(1.5)) * (1 + 1 / 1.5) ^ -2
  local together = 0.75 * joined / (0.75 * joined + 1.25 * apart)
  local posterior = mixture({ 0, 1 }, {
    alpha = 1,
    discount = 0.25,
    prior = { mean = 0, kappa = 1, df = 2, scale = 1 },
    sweeps = 10000,
  })
  t.near(posterior.group_probabilities, { together, 1 - together }, 0.01)
  t.near(posterior:coclustering(), { { 1, together }, { together, 1 } }, 0.01)
  t.equal({ posterior.labels, #posterior.trace }, { { 1, 2 }, 4 * 7500 })
end)

t.test("extreme alphas give finite results", function()
  for _, alpha in ipairs { 1e-5, 1e6 } do
    for _, options in ipairs { { sweeps = 40, chains = 1 }, { method = "variational" } } do
      local few = iris:take(dpwb.range(1, 150, 4))
      local posterior = mixture(few, with(options, { alpha = alpha }))
      assert(math.abs(posterior:predict(few).log_density[1]) < 100)
      assert(math.abs(posterior.trace:column("log_density")[1]) < 1e5)
    end
  end
end)

t.test("chains that disagree are reported", function()
  local olive = dpwb.data.example("olive"):numeric()
  local posterior = mixture(olive, { sweeps = 20, burn_in = 0, proposals = 1, prior = {} })
  assert(posterior.rhat > 1.1 and not posterior.converged)
  t.contains(posterior, "the chains disagree")
end)

t.test("the variational method finds the count and the parameters, and its bound rises", function()
  for _, shape in ipairs { { 6, 1 }, { 10, 8 }, { 8, 40 } } do
    local x, truth = dpwb.data.simulate { rows = 20000, columns = shape[1], groups = shape[2] }
    for _, covariance in ipairs { "full", "diagonal" } do
      local posterior = mixture(x, { method = "variational", covariance = covariance })
      t.equal({ posterior.groups, posterior.converged }, { shape[2], true })
      t.near(ari(posterior.labels, truth), 1, 0.01)
      t.near(posterior.components[1].covariance[2][2], 1, 0.2)
      local bounds = posterior.trace:column "log_density"
      for i = 2, #bounds do
        assert(bounds[i] >= bounds[i - 1] - 1e-6)
      end
    end
  end
end)

t.test("the variational method parts groups that only many rows tell apart", function()
  -- They have one mean, and differ only in the sign of a correlation.
  local x = dpwb.data.simulate({ rows = 40000, columns = 6, groups = 1 }):standardize()
  local first, second, mixed = x:column(1), x:column(2), {}
  for i = 1, #x do
    mixed[i] = second[i] + (i % 2 - 0.5) * 1.2 * first[i]
  end
  local posterior = mixture(x:with(x:names()[2], mixed), { method = "variational" })
  t.equal(posterior.groups, 2)
  t.near(math.abs(posterior.components[1].covariance[1][2]), 0.6, 0.06)
end)

t.test("the variational method finds a cluster too rare for its sample", function()
  local x = dpwb.data.simulate { rows = 120000, columns = 3, groups = 1 }
  local rare = draw(6, 3, 1, function()
    return normal(40, 1)
  end)
  local posterior = mixture(x:append(dpwb.data.frame(rare, x:names())))
  t.equal({ posterior.method, posterior.sizes }, { "variational", { 120000, 6 } })
  t.near(posterior:coclustering({ 1, 120001, 120002 })[2], { 0, 1, 1 }, 1e-9)
end)

t.test("results have the same bits on any number of threads", function()
  local x, threads = dpwb.data.simulate { rows = 7000, columns = 3, groups = 6 }, dpwb.threads()
  local function results(count)
    dpwb.threads(count)
    local all = {}
    for _, options in ipairs { { sweeps = 16, chains = 3 }, { method = "variational" } } do
      local posterior = mixture(x, options)
      table.insert(all, { posterior.labels, posterior.trace:column "log_density" })
      table.insert(all, posterior:predict(x:take { 1, 2 }).log_density)
    end
    for _, options in ipairs {
      { lambda = 15 },
      { lambda = 6, metric = "manhattan" },
      { lambda = 300, metric = "euclidean", method = "search" },
    } do
      local fit = dpwb.dp.means(x, options)
      table.insert(all, { fit.labels, fit.centers, fit.objective })
    end
    dpwb.threads(threads)
    return all
  end
  t.equal(results(3), results(1))
end)

t.test("Ctrl-C stops each kind of long work", function()
  for _, call in ipairs {
    "mixture(x, { sweeps = 1000000 })",
    "mixture(x, { method = 'variational', prior = {}, tolerance = 0, max_iterations = 1e8 })",
    "mixture(dpwb.data.simulate { rows = 2000, columns = 2000, groups = 40 })",
    "means(x, { lambda = 1, method = 'search', starts = 10000 })",
  } do
    local source = [[
      local dpwb = require "dpwb"
      local x = dpwb.data.simulate { rows = 3000, columns = 3, groups = 4 }
      io.popen "sleep 0.2; kill -INT $PPID"
      dpwb.dp.]] .. call
    local command = "timeout -s KILL 60 $DPWB run --quiet %s 2>&1"
    t.equal({ t.shell(command:format(t.file("long.lua", source))) }, { "dpwb: interrupted\n", 130 })
  end
end)

t.test("bad input is refused by its cause", function()
  local wild = faithful:append(dpwb.data.frame({ { 1e30, 1e30 } }, faithful:names()))
  for _, case in ipairs {
    {
      dpwb.data.example("penguins"):numeric(),
      { prior = {} },
      "cannot take missing cells",
      "row 4",
    },
    { dpwb.data.example "iris", {}, 'column "Class" holds text' },
    { iris:with("same", 1), {}, 'column "same" is constant' },
    { wild, {}, 'column "eruptions" holds 1e+30' },
    { { 1 }, {}, "needs two rows" },
    { iris, { sweeps = 10, burn_in = 10 }, '"burn_in" must be below' },
    { iris, { method = "variational", chains = 2 }, 'needs method = "gibbs"' },
    { iris, { alpha = 0 }, '"alpha" must be above 0' },
    { { 1e-170, 3e-170, 4e-170 }, {}, "too small to square" },
    { iris, { prior = { kapa = 1 } }, '"kappa"' },
    { iris, { prior = { df = 3 } }, "df must be above 3" },
    { iris, { prior = { mean = { 1, 2 } } }, "has 2 numbers, but the data has 4 columns" },
    { faithful, { prior = { scale = { { 1, 2 }, { 2, 1 } } } }, "not positive definite" },
    { faithful, { prior = { scale = { { 1, 0.5 }, { 0, 1 } } } }, "not symmetric" },
  } do
    t.fails(function()
      mixture(case[1], case[2])
    end, "dp_mixture_test.lua:", table.unpack(case, 3))
  end
end)

t.test("a method that is called with a dot says so", function()
  local posterior, means = mixture(faithful, QUICK), dpwb.dp.means(faithful, { lambda = 100 })
  for _, method in ipairs { posterior.predict, posterior.coclustering, means.predict } do
    t.fails(function()
      method(faithful)
    end, "call it with a colon")
  end
end)

t.test("a diagonal covariance of many columns reads as a matrix, and is not held as one", function()
  local serialize, columns = require "dpwb.serialize", 2000
  local x = dpwb.data.simulate { rows = 20, columns = columns, groups = 1 }
  local variance = x:summarize({ columns = 7, statistics = "sd" }):row(1)[2] ^ 2
  for _, result in ipairs {
    mixture(x, { sweeps = 4, chains = 1 }),
    dpwb.mixture.fit(x, { model = "VVI", groups = 1 }),
  } do
    local bytes = serialize.pack(result.components[1])
    local covariance = serialize.unpack(bytes).covariance
    t.equal({ #covariance, #covariance[7], covariance[7][6] }, { columns, columns, 0 })
    t.near(math.log(covariance[7][7] / variance), 0, 1.5)
    assert(#bytes < 100 * columns)
  end
end)

t.test("a prediction becomes a frame, as a finite mixture's does", function()
  local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 200 })
  local prediction = posterior:predict { { 2, 55 }, { 3, 67 } }
  local frame = prediction:frame()
  t.equal(frame:names(), { "label", "posterior_1", "posterior_2", "log_density" })
  t.equal(frame:column "log_density", prediction.log_density)
  t.equal(frame:row(2).posterior_2, prediction.posterior[2][2])
end)
