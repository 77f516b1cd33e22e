-- fit:bootstrap and fit:frame.
local cases = require "evidence_cases"
local dpwb = require "dpwb"
local t = require "testing"
local mixture = dpwb.mixture

local METHODS = { "resample", "weights", "parametric" }
local faithful = dpwb.data.example "faithful"

local function near_ratio(found, expected, tolerance, label)
  t.near(found / expected, 1, tolerance, label)
end

local function moment(values, power)
  local mean, sum = 0, 0
  for _, value in ipairs(values) do
    mean = mean + value / #values
  end
  for _, value in ipairs(values) do
    sum = sum + (value - mean) ^ power / #values
  end
  return sum
end

t.test("one group has the textbook errors and intervals, by every method", function()
  local fit, waiting =
    mixture.fit(faithful, { model = "VVV", groups = 1 }), faithful:column "waiting"
  local error_of_mean = math.sqrt(moment(waiting, 2) / #waiting)
  for _, method in ipairs(METHODS) do
    local spread = fit:bootstrap(faithful, { method = method, replicates = 4000, level = 0.9 })
    local fourth = method == "parametric" and 3 * moment(waiting, 2) ^ 2 or moment(waiting, 4)
    local error_of_variance = math.sqrt((fourth - moment(waiting, 2) ^ 2) / #waiting)
    near_ratio(spread.se[1].mean[2], error_of_mean, 0.04, method)
    near_ratio(spread.se[1].covariance[2][2], error_of_variance, 0.04, method)
    local length = spread.upper[1].mean[2] - spread.lower[1].mean[2]
    near_ratio(length, 2 * 1.645 * error_of_mean, 0.05, method)
    t.equal({ spread.se[1].weight, spread.lower[1].weight, spread.failed }, { 0, 1, 0 })
  end
end)

t.test("spheres of z-scores have each column's own error of its variance", function()
  local x = cases.numbers
  local se = mixture.fit(x, { model = "EII", groups = 1 }):bootstrap(x).se[1]
  for j, name in ipairs(x:names()) do
    local cells = x:column(name)
    near_ratio(se.covariance[j][j], math.sqrt((moment(cells, 4) - moment(cells, 2) ^ 2) / #x), 0.1)
  end
end)

t.test("categories and counts have binomial errors, in their means too", function()
  local x = dpwb.data.frame { grade = { 2, 5, 2, 5 }, visits = { 0, 1, 3, 9 } }
  for _, scale in ipairs { 1, 1e10 } do
    local weights = { 300 * scale, 100 * scale, 400 * scale, 200 * scale }
    local fit = mixture.fit(x, { groups = 1, counts = "visits", row_weights = weights })
    local se, binomial = fit:bootstrap().se[1], math.sqrt(0.7 * 0.3 / (1000 * scale))
    near_ratio(se.probabilities.grade[5], binomial, 0.08)
    near_ratio(se.mean[1], 3 * binomial, 0.08)
    near_ratio(se.counts.visits.mean, math.sqrt((19.9 - 3.1 ^ 2) / (1000 * scale)), 0.08)
    t.equal(se.mean[2], se.counts.visits.mean)
  end
end)

t.test("a row of weight 2 is two rows, in any order", function()
  local weights, doubled = {}, {}
  for i = #faithful, 1, -1 do
    weights[i] = 1 + i % 2
    table.insert(doubled, i)
    if i % 2 == 1 then table.insert(doubled, i) end
  end
  local a = mixture.fit(faithful, { model = "EEE", groups = 2, row_weights = weights })
  local b = mixture.fit(faithful:take(doubled), { model = "EEE", groups = 2 })
  t.near(a:bootstrap():frame():column "se", b:bootstrap():frame():column "se", 1e-6)
end)

for _, case in ipairs(cases.all) do
  local name, x, options = table.unpack(case)
  t.test(name .. ": the methods agree, and a loaded fit gives the same", function()
    local fit = mixture.fit(x, cases.with(options, { groups = 2 }))
    local weight, path = fit.components[1].weight, t.file "fit.json"
    local frames = {}
    for _, method in ipairs(METHODS) do
      local spread = fit:bootstrap(x, { method = method, replicates = 100 })
      -- The groups are nearly apart, so their weights are nearly binomial.
      near_ratio(spread.se[1].weight, math.sqrt(weight * (1 - weight) / fit.count), 0.45, method)
      t.contains(spread, "weight", "100 ")
      frames[method] = spread:frame()
    end
    for i = 1, #frames.resample do
      local own, drawn = frames.resample:row(i), frames.parametric:row(i)
      local label = ("%s of %s"):format(own.parameter, own.column)
      assert(own.lower - 1e-6 <= own.estimate and own.estimate <= own.upper + 1e-6, label)
      -- The spheres do not suit the data, and only then do the methods differ.
      if own.parameter == "mean" and name ~= "spheres" then
        near_ratio(own.se, drawn.se, 0.45, label)
      end
    end
    fit:save(path)
    local again = { replicates = 100, row_weights = options.row_weights, known = options.known }
    again.covariates = options.covariates
    t.near(
      mixture.load(path):bootstrap(x, again):frame():column "se",
      frames.resample:column "se",
      1e-6
    )
  end)
end

t.test("a held value has no error", function()
  local fixed = { mean = { { 2, 55 }, false } }
  local spread = mixture.fit(faithful, { model = "VVV", groups = 2, fixed = fixed }):bootstrap()
  t.equal(spread.se[1].mean, { 0, 0 })
  t.near(spread.upper[1].mean, { 2, 55 }, 1e-12)
  assert(spread.se[2].mean[1] > 0.01)
end)

t.test("a probability of 0 can rise in a replicate", function()
  local x = dpwb.data.frame {
    a = { "no", "no", "no", "no", "yes", "yes", "yes", "yes" },
    b = { "no", "no", "yes", "yes", "no", "no", "yes", "yes" },
    c = { "no", "yes", "no", "yes", "no", "yes", "no", "yes" },
  }
  local function class(weight, a, other)
    local function item(yes)
      return { no = 1 - yes, yes = yes }
    end
    return { weight = weight, probabilities = { a = item(a), b = item(other), c = item(other) } }
  end
  local start = mixture.new { components = { class(0.5, 0, 0.25), class(0.5, 0.75, 0.75) } }
  local options = { categorical = "all", row_weights = { 74, 30, 30, 26, 6, 18, 18, 54 } }
  local fit = mixture.fit(x, cases.with(options, { initial = start }))
  t.equal(fit.components[1].probabilities.a.yes, 0)
  assert(fit:bootstrap().upper[1].probabilities.a.yes > 0.02)
end)

t.test("replicates in which a small group has too few rows are counted and reported", function()
  local far = dpwb.data.frame { eruptions = { 9, 11, 10, 12 }, waiting = { 20, 24, 39, 31 } }
  local fit = mixture.fit(faithful:append(far), { model = "VVV", groups = 3 })
  t.equal(fit.sizes[3], 4)
  local spread, counted = fit:bootstrap(), 0
  for _, count in pairs(spread.failures) do
    counted = counted + count
  end
  -- Each row is drawn with chance 0.632, and at least three of the four with 0.53.
  t.near(spread.failed / 999, 0.47, 0.07)
  t.equal(counted, spread.failed)
  t.contains(spread, spread.failed .. " replicates are left out")
  assert(fit:bootstrap(nil, { method = "weights" }).failed < spread.failed / 2)
end)

t.test("the seed decides, and the number of threads does not", function()
  local fit = mixture.fit(cases.numbers, { model = "pgmm:UUU", factors = 1, groups = 2 })
  local function errors(threads, seed)
    dpwb.threads(threads)
    return fit:bootstrap(nil, { replicates = 50, seed = seed }):frame():column "se"
  end
  t.equal(errors(1, 5), errors(3, 5))
  assert(errors(1, 5)[1] ~= errors(1, 6)[1])
end)

t.test("other rows, and a mixture that has none, are refused", function()
  local fit, path = mixture.fit(faithful, { model = "EEE", groups = 2 }), t.file "fit.json"
  fit:save(path)
  for message, call in pairs {
    ["not the rows that the mixture was fitted to"] = function()
      fit:bootstrap(faithful:take(dpwb.range(1, 200)))
    end,
    ["a loaded fit has no rows"] = function()
      mixture.load(path):bootstrap()
    end,
    ["was given, and not fitted"] = function()
      mixture.new({ components = fit.components }):bootstrap(faithful)
    end,
  } do
    t.fails(call, message)
  end
end)

t.test("fit:frame has a row for each parameter", function()
  local fit = mixture.fit(faithful, { model = "VVV", groups = 2 })
  local frame, second = fit:frame(), fit.components[2]
  t.equal(#frame, fit.parameter_count + 1)
  cases.has(
    frame:row(9),
    { group = 2, parameter = "mean", column = "waiting", estimate = second.mean[2] }
  )
  cases.has(frame:row(12), { parameter = "covariance", detail = "waiting" })
  t.equal(frame:row(12).estimate, second.covariance[1][2])
  local noisy =
    mixture.fit(faithful, { model = "EEI", groups = 1, noise = true, transform = "power" })
  cases.has(noisy:frame():row(6), { group = "outlier", estimate = noisy.noise.weight })
  cases.has(
    noisy:frame():row(8),
    { parameter = "power", column = "waiting", estimate = noisy.powers[2] }
  )
end)
