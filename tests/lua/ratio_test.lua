-- mixture.test_groups and grid:table.
local cases = require "evidence_cases"
local dpwb = require "dpwb"
local t = require "testing"
local mixture = dpwb.mixture

local faithful = dpwb.data.example "faithful"
local ONE = mixture.new { components = { { weight = 1, mean = { 0, 0 }, covariance = 1 } } }

t.test("faithful has mclust's statistics, and a clear answer stops early", function()
  local tests = mixture.test_groups(faithful, { model = "EEE", groups = { 2, 1 } })
  t.equal(tests:column "groups", { 1, 2 })
  t.near(tests:column "statistic", { 299.220, 27.721 }, 0.05) -- mclustBootstrapLRT of mclust 6.1.3
  cases.has(tests:row(1), { p_value = 1 / 200, replicates = 199, failed = 0 })
  local all = mixture.test_groups(faithful, { model = "EEE", groups = 1, replicates = 249 })
  cases.has(all:row(1), { p_value = 1 / 250, replicates = 249 })
end)

t.test("without groups it goes on until a test does not reject, and stops that at 50", function()
  local tests = mixture.test_groups(ONE:sample(60, { seed = 2 }), { model = "EII" })
  t.equal(#tests, 1)
  t.equal(tests:row(1).p_value, 50 / tests:row(1).replicates)
  local picked = mixture.test_groups(cases.numbers, { replicates = 19, groups = 1 }):row(1).model
  t.equal(picked, mixture.grid(cases.numbers, { groups = { 1, 2 } }):best().model)
end)

-- The mean p-value of true nulls, which is 0.55 with nine replicates. Its error is 0.03.
local function mean_p_value(options, change)
  local sum = 0
  for seed = 1, 100 do
    local x = change(ONE:sample(50, { seed = seed }))
    local own = cases.with(options, { groups = 1, replicates = 9, seed = seed, starts = 3 })
    sum = sum + mixture.test_groups(x, own):row(1).p_value
  end
  return sum / 100
end

t.test("true nulls get uniform p-values, also if they are rounded or have gaps", function()
  local function rounded(x)
    return x:with("V1", function(row)
      return math.floor(0.7 * row.V1)
    end)
  end
  local function gapped(x)
    return x:with("V1", function(row, i)
      return i > 10 and 0 / 0 or row.V1
    end)
  end
  t.near(mean_p_value({ model = "EEI", continuous = "all" }, rounded), 0.55, 0.09)
  t.near(mean_p_value({ model = "EEE" }, gapped), 0.55, 0.09)
end)

for _, case in ipairs(cases.all) do
  local name, x, options = table.unpack(case)
  t.test(name .. ": the statistic is the grid's, and one group is rejected", function()
    local groups = options.known and 2 or 1
    local test =
      mixture.test_groups(x, cases.with(options, { groups = groups, replicates = 9 })):row(1)
    local pair = cases.with(options, { groups = { groups, groups + 1 }, models = options.model })
    pair.model = nil
    local cells = mixture.grid(x, pair).cells
    t.near(test.statistic, 2 * (cells[2].loglik - cells[1].loglik), 1e-6)
    assert(test.failed <= 2)
    t.equal(test.p_value == 1 / (10 - test.failed), not options.known)
  end)
end

t.test("a test that cannot be made gives the reason", function()
  local x = dpwb.data.frame { a = { 0, 1, 0, 1, 1 }, b = { 0, 0, 1, 1, 1 } }
  local test = mixture.test_groups(x):row(1)
  assert(test.p_value ~= test.p_value)
  t.contains(test.reason, "with 2 groups has no fit", "cross table")
  t.fails(function()
    mixture.test_groups(faithful, { groups = 1, model = "EEE", known = faithful:column "waiting" })
  end, "known classes")
end)

t.test("the number of threads changes nothing", function()
  local function p_value(threads)
    dpwb.threads(threads)
    return mixture
      .test_groups(faithful, { model = "EEE", groups = 3, replicates = 70 })
      :row(1).p_value
  end
  t.equal(p_value(1), p_value(3))
end)

t.test("the table's figures follow from the posteriors", function()
  local grid = mixture.grid(faithful, { models = { "EEI", "VVI" }, groups = { 1, 3 } })
  local lines = grid:table { replicates = 19 }
  t.equal(lines:column "model", { "EEI", "EEI", "VVI", "VVI" })
  local line, fit = lines:row(2), grid:fit { model = "EEI", groups = 3 }
  local entropy, averages = 0, { 0, 0, 0 }
  for i, label in ipairs(fit.labels) do
    averages[label] = averages[label] + fit.posterior[i][label] / fit.sizes[label]
    for _, z in ipairs(fit.posterior[i]) do
      entropy = entropy - (z > 0 and z * math.log(z) or 0)
    end
  end
  cases.has(line, {
    loglik = fit.loglik,
    parameter_count = 10,
    bic = 2 * fit.loglik - 10 * math.log(272),
    relative_entropy = 1 - entropy / (272 * math.log(3)),
    smallest = math.min(table.unpack(fit.sizes)) / 272,
    posterior_min = math.min(table.unpack(averages)),
    posterior_max = math.max(table.unpack(averages)),
    p_value = mixture
      .test_groups(faithful, { model = "EEI", groups = 2, replicates = 19 })
      :row(1).p_value,
  }, 1e-9)
  cases.has(lines:row(1), { relative_entropy = 1, p_value = 0 / 0 })
end)

t.test("the table searches every cell again, and the grid keeps what it finds", function()
  local wine = dpwb.data.example("wine"):drop "Class"
  local grid =
    mixture.grid(wine, { models = { "EEI", "VVI" }, groups = dpwb.range(1, 7), starts = 1 })
  local before, gains = grid:frame():column "loglik", 0
  local lines = grid:table { test = false }
  for i, cell in ipairs(grid.cells) do
    local alone = mixture.fit(wine, { model = cell.model, groups = cell.groups })
    assert(cell.loglik >= math.max(before[i], alone.loglik - 0.02))
    gains = gains + (cell.loglik > before[i] + 1 and 1 or 0)
  end
  assert(gains >= 4)
  local last = grid:fit { model = "VVI", groups = 7 }
  t.equal(lines:row(14).loglik, last.loglik)
  local densities = dpwb.data.frame { sum = last:predict(wine).log_density }
  t.near(densities:summarize({ statistics = "sum" }):row(1).sum, last.loglik, 1e-6)
end)
