-- transform = "power".
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local summit = require "summit"
local t = require "testing"

local mixture, P = dpwb.mixture, planted.COLUMNS
local MISSING = 0 / 0

local function mapped(rows, change)
  return t.matrix(#rows, #rows[1], function(i, j)
    return change(rows[i][j], j)
  end)
end

local function fit_power(rows, options)
  options.transform = "power"
  options.model = options.model or "VVV"
  return mixture.fit(rows, options)
end

-- The formula of docs/methods.md within a curve's range: the value, and the log of the slope.
local function box_cox(curve, x)
  local reach, power = curve.pivot - curve.origin, curve.power
  local log_u = math.log((x - curve.origin) / reach)
  local rise = power == 0 and log_u or (math.exp(power * log_u) - 1) / power
  return curve.pivot + reach * rise, (power - 1) * log_u
end

-- `changes` are added to the powers.
local function loglik_by_hand(fit, rows, weights, changes)
  local curves, components, log_jacobian = {}, {}, 0
  for j, curve in ipairs(fit.transform) do
    local power = curve.power + (changes and changes[j] or 0)
    curves[j] = { power = power, origin = curve.origin, pivot = curve.pivot }
  end
  for g, own in ipairs(fit.components) do
    components[g] = { weight = own.weight, df = own.df, covariance = own.covariance, mean = {} }
    for j, median in ipairs(own.mean) do
      components[g].mean[j] = box_cox(fit.transform[j], median)
    end
  end
  local bent = t.matrix(#rows, #curves, function(i, j)
    if rows[i][j] ~= rows[i][j] then return MISSING end
    local value, log_slope = box_cox(curves[j], rows[i][j])
    log_jacobian = log_jacobian + (weights and weights[i] or 1) * log_slope
    return value
  end)
  return by_hand.loglik(components, bent, weights) + log_jacobian
end

local function slope_in_power(fit, rows, weights, j)
  local step = 1e-5
  local up = loglik_by_hand(fit, rows, weights, { [j] = step })
  return (up - loglik_by_hand(fit, rows, weights, { [j] = -step })) / (2 * step)
end

-- A factor model's distance is a difference of terms as large as a variance over its noise.
local function rounding_of(fit)
  local largest = 1
  for _, own in ipairs(fit.components) do
    for j, noise in ipairs(own.noise or {}) do
      largest = math.max(largest, own.covariance[j][j] / noise)
    end
  end
  return 1e-9 + fit.count * largest * 2 ^ -52
end

-- Two columns that are positive, one that is negative, and two of either sign.
local function skew(value, j)
  local grown = math.exp(value / 8)
  return ({ grown, 3 * grown, -grown, grown - 1.2, 0.9 - grown })[j]
end

-- Three groups whose logarithms are Gaussian and far apart.
local function log_normal(count, deviation)
  dpwb.seed(1)
  local means, labels = { { 0, 0, 0 }, { 6, 0, 5 }, { 0, 7, 9 } }, {}
  local noise = dpwb.random.normal { count = 3 * count }
  local rows = t.matrix(count, 3, function(i, j)
    labels[i] = i % 3 + 1
    return math.exp(deviation * (means[labels[i]][j] + noise[3 * i - 3 + j]))
  end)
  return rows, labels
end

summit.for_every_model("each model climbs to a maximum of the likelihood by hand", function(model)
  local rows, labels, weights = summit.hard_problem(model)
  rows = mapped(rows, skew)
  local options = { transform = "power", initial = labels, row_weights = weights }
  options.tolerance = 1e-7
  options.max_iterations = 5000
  local fit = summit.fit(model, rows, options)
  summit.check_rising(fit.trace, rounding_of(fit))
  t.near(fit.loglik, loglik_by_hand(fit, rows, weights), 1e-6)
  for j, power in ipairs(fit.powers) do
    if math.abs(power) < 3 then t.near(slope_in_power(fit, rows, weights, j), 0, 0.02, "slope") end
  end
end)

summit.for_every_model("textbook EM never falls, and learns the powers too", function(model)
  local rows, labels, weights = summit.hard_problem(model)
  local options = { transform = "power", initial = labels, row_weights = weights }
  options.accelerate, options.max_iterations = false, 30
  local fit = summit.fit(model, mapped(rows, skew), options)
  summit.check_rising(fit.trace)
  assert(fit.powers[1] ~= 0 and fit.powers[1] ~= 1)
end)

summit.for_every_model("a large sample gives back its powers and groups", function(model)
  local rows, truth = planted.sample(model, 10000)
  local powers, labels = { 0, 0.25, -0.25, 0, 0.1 }, {}
  -- Each column's geometric mean is about 1, where the curves have the same slope.
  local function unbent(value, j)
    local rise = (value - 0.4 * truth[2].mean[j]) / 12
    return powers[j] == 0 and math.exp(rise) or (1 + powers[j] * rise) ^ (1 / powers[j])
  end
  for i = 1, #rows do
    labels[i] = i <= 6000 and 1 or 2
  end
  local fit = summit.fit(model, mapped(rows, unbent), { transform = "power", initial = labels })
  for j, power in ipairs(fit.powers) do
    -- A Gaussian row's information on a power is 1.5 times the variance of its logarithm.
    local squares = 6000 * truth[1].covariance[j][j] + 4000 * truth[2].covariance[j][j]
    t.near(power, powers[j], 4 * 12 / math.sqrt(1.5 * squares), "a power")
  end
  for g, own in ipairs(fit.components) do
    t.near(own.weight, truth[g].weight, 0.02)
    t.near(own.mean, mapped({ truth[g].mean }, unbent)[1], 0.015, "medians")
    for j = 1, P do
      t.near(own.covariance[j][j] * 12 ^ 2 / truth[g].covariance[j][j], 1, 0.2, "variance")
    end
  end
end)

t.test(
  "log-normal groups come back whole, however skewed, in any units and of either sign",
  function()
    for _, deviation in ipairs { 0.3, 1, 2 } do
      local rows, labels = log_normal(600, deviation)
      local fit = mixture.fit(rows, { transform = "power" })
      t.equal(fit.groups, 3)
      assert(dpwb.metrics.ari(fit.labels, labels) > 0.99)
      t.near(fit.powers, { 0, 0, 0 }, 0.04 / deviation)
      local rescaled = mapped(rows, function(value, j)
        return value * ({ 1e-9, -1e9, 1 })[j]
      end)
      local other = fit_power(rescaled, { model = fit.model, groups = 3 })
      t.near(other.powers, fit.powers, 1e-3)
      t.near(other.loglik, fit.loglik, 0.01)
    end
  end
)

t.test("BIC pays for the powers, and prefers them only for skewed groups", function()
  local rows, labels = log_normal(600, 0.5)
  local logs = mapped(rows, function(value)
    return math.log(value)
  end)
  for x, is_skewed in pairs { [rows] = true, [logs] = false } do
    local plain = mixture.fit(x, { model = "VVV", initial = labels })
    local powered = fit_power(x, { initial = plain })
    t.equal(powered.parameter_count, plain.parameter_count + 3)
    assert(powered.trace[1] >= plain.loglik - 1e-6, "a plain start is exact")
    t.equal(powered.bic > plain.bic, is_skewed)
    t.equal(plain.powers, nil)
    t.near(mixture.fit(x, { model = "VVV", initial = powered }).loglik, plain.loglik, 0.02)
    t.near(fit_power(x, { initial = powered }).loglik, powered.loglik, 0.02)
  end
end)

t.test("the density sums to 1 on the whole line, and draws follow it", function()
  for _, power in ipairs { -1, 0, 0.5, 2 } do
    local given = mixture.new {
      components = { { weight = 1, mean = { 1.2 }, covariance = 0.5 } },
      transform = { { power = power, lower = 0.5, upper = 2 } },
    }
    local step, total, below = 0.001, 0, 0
    local points = t.matrix(14000, 1, function(i)
      return -6 + (i - 0.5) * step
    end)
    for i, log_density in ipairs(given:predict(points).log_density) do
      total = total + step * math.exp(log_density)
      if points[i][1] < 0.4 then below = total end
    end
    t.near(total, 1, 1e-4)
    local under_edge, under_median = 0, 0
    for _, value in ipairs(given:sample(20000, { seed = 1 }):column "V1") do
      under_edge = under_edge + (value < 0.4 and 1 or 0) / 20000
      under_median = under_median + (value < 1.2 and 1 or 0) / 20000
    end
    t.near({ under_edge, under_median }, { below, 0.5 }, 0.012)
  end
end)

t.test("a value outside the training range has a density, a label and no typicality", function()
  local rows, labels = log_normal(600, 0.5)
  local fit = fit_power(rows, { model = "EEE", known = labels })
  local found = fit:predict { { 1, 1, 1 }, { -1, 1, 1 }, { 0, 1, 1 }, { 1, 1e30, 90 } }
  t.equal({ found.labels[1], found.labels[2], found.labels[3] }, { 1, 1, 1 })
  assert(found.typicality[1] > 0.5)
  for i = 2, 4 do
    assert(found.log_density[i] > -math.huge and found.typicality[i] < 0.001)
  end
end)

t.test("a gap is filled with its median given the row", function()
  local given = mixture.new {
    components = { { weight = 1, mean = { 1, 1 }, covariance = { { 1, 0.5 }, { 0.5, 1 } } } },
    transform = { { power = 0 }, { power = 0 } },
  }
  t.near(given:impute({ { 16, MISSING } }):row(1), { 16, 4 }, 1e-12)
end)

t.test("a weight counts as so many rows, and 0 as none", function()
  local rows = mapped(log_normal(90, 0.5), function(value, j)
    return j == 1 and value - 2 or value
  end)
  rows[3] = { -50, -50, 1e6 }
  local weights, repeated = {}, {}
  for i, row in ipairs(rows) do
    weights[i] = i % 3 == 0 and i % 2 == 1 and 0 or 1 + i % 2
    for _ = 1, weights[i] do
      table.insert(repeated, row)
    end
  end
  local weighted = fit_power(rows, { groups = 3, row_weights = weights, tolerance = 1e-9 })
  local plain = fit_power(repeated, { groups = 3, tolerance = 1e-9 })
  t.near(weighted.loglik, plain.loglik, 1e-6)
  t.near(weighted.powers, plain.powers, 1e-4)
end)

t.test("no power makes a spike of tied values", function()
  for _, floor in ipairs { 0, 0.001 } do
    dpwb.seed(2)
    local noise = dpwb.random.normal { count = 800 }
    local rows = t.matrix(400, 2, function(i, j)
      if j == 2 then return noise[400 + i] end
      return i <= 120 and floor or math.floor(math.exp(1.5 + noise[i] / 2)) + 1
    end)
    local grid = mixture.grid(rows, { transform = "power", groups = { 1, 2, 3 } })
    for i, cell in ipairs(grid.cells) do
      local row = { { floor, MISSING } }
      local density = cell.loglik and cell.groups > 1 and grid:fit(i):predict(row).log_density[1]
      -- The values are whole numbers, so a component as narrow as their rounding has this peak.
      local most = math.log(math.sqrt(12 / (2 * math.pi)))
      assert(not density or density < most, ("%s %d"):format(cell.model, cell.groups))
    end
  end
end)

t.test("files, checkpoints and mixture.new keep the transformation", function()
  local wine = dpwb.data.example("wine"):drop "Class"
  local function fitted()
    return fit_power(wine, { model = "mmtfa:CUUC", groups = 3, factors = 2, seed = 1 })
  end
  local fit, path = fitted(), t.file "power.json"
  local expected = fit:predict(wine)
  fit:save(path)
  local options = { checkpoint = t.file "power.checkpoint" }
  dpwb.map({ 1 }, fitted, options)
  for _, kept in ipairs { mixture.load(path), dpwb.map({ 1 }, fitted, options)[1] } do
    t.equal(kept.transform, fit.transform)
    t.equal(kept:predict(wine).log_density, expected.log_density)
    t.equal(kept:predict(wine).typicality, expected.typicality)
    t.equal(kept:scores(wine):row(5), fit:scores(wine):row(5))
    t.contains(tostring(kept), ("powers: Alcohol %.2f"):format(fit.powers[1]))
  end
  local remade =
    mixture.new { components = fit.components, transform = fit.transform, columns = fit.columns }
  t.near(remade:predict(wine).log_density, expected.log_density, 1e-8)
end)

t.test("an outline holds its share of a bent component", function()
  local given = mixture.new {
    components = { { weight = 1, mean = { 2, 3 }, covariance = 1 } },
    transform = { { power = 0 }, { power = 0 } },
  }
  local xs, ys = require "dpwb.plot.ellipse"(given.components[1], 1, 2, 0.9, given.transform)
  for k, x in ipairs(xs) do
    t.near(given:predict({ { x, ys[k] } }).typicality[1], 0.1, 1e-9)
  end
end)

t.test("one thread and two give the same bits", function()
  local rows, threads, found = log_normal(9000, 0.5), dpwb.threads(), {}
  for count = 1, 2 do
    dpwb.threads(count)
    found[count] = fit_power(rows, { groups = 3, seed = 1 }).transform
  end
  dpwb.threads(threads)
  t.equal(found[1], found[2])
end)

t.test("wild rows go to the noise, and leave the powers alone", function()
  local rows, labels = log_normal(600, 0.5)
  local clean = fit_power(rows, { groups = 3 })
  for i = 1, 6 do
    table.insert(rows, { 300 + 40 * i, 500 - 70 * i, 0.01 * i })
  end
  local fit = fit_power(rows, { groups = 3, noise = true })
  t.near(fit.powers, clean.powers, 0.01)
  t.equal(fit.labels[603], "outlier")
  assert(dpwb.metrics.ari(table.move(fit.labels, 1, 600, 1, {}), labels) > 0.98)
end)

t.test("beside codes, counts and a heap, the powers stay under their columns", function()
  local rows, labels = log_normal(900, 0.5)
  local columns = t.matrix(5, #rows, function(j, i)
    local is_zero = i % 5 == 0
    return ({ i % 2, rows[i][1], labels[i] + i % 4, is_zero and 0 or rows[i][2], rows[i][3] })[j]
  end)
  local x = dpwb.data.frame {
    V1 = columns[1],
    V2 = columns[2],
    V3 = columns[3],
    V4 = columns[4],
    V5 = columns[5],
  }
  local fit = fit_power(x, { model = "EEI", groups = 3, counts = "V3", heaps = true })
  assert(dpwb.metrics.ari(fit.labels, labels) > 0.99)
  t.near(fit.powers, { 1, 0, 1, 0, 0 }, 0.08)
  t.equal(fit.transform[4].origin, 0)
  t.contains(tostring(fit), ("V2 %.2f, V4 %.2f"):format(fit.powers[2], fit.powers[4]), "medians")
  local path = t.file "mixed.json"
  fit:save(path)
  t.equal(mixture.load(path):predict(x).log_density, fit:predict(x).log_density)
end)

t.test("under a prior the powers reach the maximum, and rating scales keep power 1", function()
  local rows, labels = log_normal(60, 0.5)
  local prior = { rows = 3, shrinkage = 0.5, step = 0 }
  local fit = fit_power(rows, { initial = labels, prior = prior, tolerance = 1e-10 })
  for j = 1, 3 do
    t.near(slope_in_power(fit, rows, nil, j), 0, 0.02, "slope")
  end
  prior.step = { 0, 1, 0 }
  local rated = fit_power(rows, { initial = labels, prior = prior })
  t.equal({ rated.powers[2], rated.parameter_count }, { 1, fit.parameter_count - 1 })
end)

t.test("a bad transformation gets a clear error", function()
  local function given(transform)
    return function()
      mixture.new {
        components = { { weight = 1, mean = { 1 }, covariance = 1 } },
        transform = transform,
      }
    end
  end
  t.fails(given { { power = 0 }, { power = 1 } }, "has 2 items")
  t.fails(given { { power = 0, lower = -1 } }, "origin outside")
  t.fails(given { { power = 9 } }, "power")
end)
