-- The option `covariates`, and fit:relate.
local cases = require "evidence_cases"
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"
local mixture = dpwb.mixture

local function logistic(odds)
  return 1 / (1 + math.exp(-odds))
end

-- Two groups that overlap. The second has log odds -3 + 0.05 age, and the outcome's mean 1.
local ROWS = 4000
dpwb.seed(11)
local age = dpwb.random.normal(50, 20, { count = ROWS })
local groups = lists.generate(ROWS, function(i)
  return math.random() < logistic(-3 + 0.05 * age[i]) and 2 or 1
end)
local function shifted(by)
  return lists.generate(ROWS, function(i)
    return dpwb.random.normal(by * (groups[i] - 1), 1)
  end)
end
local x = dpwb.data.frame { u = shifted(1.6), v = shifted(1.6) }
local ages, outcome = dpwb.data.frame { age = age }, shifted(1)
local fit = mixture.fit(x, { model = "EEI", groups = 2, covariates = ages })

local function gaussian(own, row)
  local density = 1
  for j = 1, 2 do
    local variance = own.covariance[j][j]
    density = density
      * math.exp(-(row[j] - own.mean[j]) ^ 2 / variance / 2)
      / math.sqrt(2 * math.pi * variance)
  end
  return density
end

t.test("the likelihood and the posteriors are those of the reported logit", function()
  local first, second = table.unpack(fit.components)
  local loglik, average, score = 0, 0, 0
  local predicted = fit:predict(x, { covariates = ages }).posterior
  for i = 1, ROWS do
    local chance, row = logistic(second.intercept + second.slopes.age * age[i]), x:row(i)
    local a, b = (1 - chance) * gaussian(first, row), chance * gaussian(second, row)
    loglik, average = loglik + math.log(a + b), average + chance / ROWS
    score = score + (b / (a + b) - chance) * (age[i] - 50) / 20 / ROWS
    t.near({ fit.posterior[i][2], predicted[i][2] }, { b / (a + b), b / (a + b) }, 1e-9)
  end
  t.near({ fit.loglik, fit.parameter_count }, { loglik, 8 }, 1e-6)
  t.near({ second.weight, score }, { average, 0 }, 1e-3)
  t.equal({ first.intercept, first.slopes.age }, { 0, 0 })
  t.near(second.slopes.age, 0.05, 0.008)
  t.contains(fit, "Log odds against group 1", "age")
end)

t.test(
  "known classes and a text covariate give the table's log odds, with Woolf's errors",
  function()
    local counts = { 120, 60, 40, 50, 90, 140 } -- of three classes at each of two sites
    local classes, sites = {}, {}
    for k, count in ipairs(counts) do
      for _ = 1, count do
        table.insert(classes, (k - 1) % 3 + 1)
        table.insert(sites, k > 3 and "b" or "a")
      end
    end
    local options =
      { model = "EEI", known = classes, covariates = dpwb.data.frame { site = sites } }
    local known = mixture.fit(x:take(dpwb.range(1, 500)), options)
    local se = known:bootstrap().se
    for g = 2, 3 do
      local own, ratio = known.components[g], counts[3 + g] / counts[4] / (counts[g] / counts[1])
      t.near(
        { own.intercept, own.slopes["site = b"] },
        { math.log(counts[g] / counts[1]), math.log(ratio) },
        1e-3
      )
      local woolf = math.sqrt(1 / counts[1] + 1 / counts[g] + 1 / counts[4] + 1 / counts[3 + g])
      t.near(se[g].slopes["site = b"] / woolf, 1, 0.1)
    end
  end
)

t.test("the likelihood never falls, in any family, nor is below that without covariates", function()
  for _, model in ipairs { "VVV", "teigen:CIUU", "pgmm:CCU", "mmtfa:UUUU" } do
    local options = {
      model = model,
      groups = 3,
      factors = model:find "gmm" and 1 or model:find "mmtfa" and 1 or nil,
    }
    local plain = mixture.fit(cases.numbers, options)
    for _, accelerate in ipairs { true, false } do
      local more = { covariates = cases.covariates, initial = plain, accelerate = accelerate }
      local own = mixture.fit(cases.numbers, cases.with(options, more))
      for i = 2, #own.trace do
        assert(own.trace[i] >= own.trace[i - 1] - 1e-9, model)
      end
      assert(own.loglik > plain.loglik + 5)
      t.equal(own.parameter_count, plain.parameter_count + 2 * 4)
    end
  end
end)

t.test("rows that lack a covariate have odds of their own, and do not move the slopes", function()
  local holed = ages:with("age", function(row, i)
    return i > 3000 and 0 / 0 or row.age
  end)
  local all = mixture.fit(x, { model = "EEI", known = groups, covariates = holed }).components[2]
  local kept = dpwb.range(1, 3000)
  local options =
    { model = "EEI", known = table.move(groups, 1, 3000, 1, {}), covariates = ages:take(kept) }
  t.near(all.slopes.age, mixture.fit(x:take(kept), options).components[2].slopes.age, 1e-4)
  assert(all.slopes["(missing)"])
end)

t.test("one row that lacks a covariate rules no group out for the next", function()
  local holed = ages:with("age", function(row, i)
    return i == 1 and 0 / 0 or row.age
  end)
  local own = mixture.fit(x, { model = "EEI", known = groups, covariates = holed })
  local between = dpwb.data.frame { u = { 0.8 }, v = { 0.8 }, age = { 0 / 0 } }
  t.near(own:predict(between).posterior[1][1], 0.5, 0.4)
end)

t.test("a covariate that separates the groups gives a fit", function()
  local sure = dpwb.data.frame { group = groups }
  local separated = mixture.fit(x, { model = "EEI", groups = 2, covariates = sure })
  t.equal(dpwb.metrics.ari(separated.labels, groups), 1)
  assert(separated.converged)
  t.contains(separated, '"group" all but separates')
  assert(not tostring(fit):find "separates")
end)

t.test("a saved model and a checkpoint predict the same, with covariates found by name", function()
  local path, new = t.file "fit.json", x:with("age", age):take { 1, 2, 3 }
  fit:save(path)
  local expected = fit:predict(new)
  t.equal(expected.posterior[2], fit.posterior[2])
  local loaded = mixture.load(path)
  t.equal(loaded:predict(new).posterior, expected.posterior)
  t.equal(loaded.components[2].slopes, fit.components[2].slopes)
  local serialize = require "dpwb.serialize"
  local restored =
    getmetatable(fit).__restore(serialize.unpack(serialize.pack(getmetatable(fit).__store(fit))))
  t.equal(restored.posterior[2], fit.posterior[2])
  new:write_csv(t.file "new.csv")
  local output = t.shell(("$DPWB predict %s %s 2>&1"):format(path, t.file "new.csv"))
  t.contains(output, ("%.4f"):format(fit.posterior[2][2]):sub(1, -2))
end)

t.test("without its covariates a row gets the average weights", function()
  local first, second = table.unpack(fit.components)
  local a, b = first.weight * gaussian(first, { 1, 1 }), second.weight * gaussian(second, { 1, 1 })
  t.near(fit:predict({ { 1, 1 } }).posterior[1][2], b / (a + b), 1e-9)
  local unknown = dpwb.data.frame { u = { 1 }, v = { 1 }, age = { 0 / 0 } }
  t.near(fit:predict(unknown).posterior[1][2], b / (a + b), 1e-9)
end)

t.test("draws follow the covariates", function()
  local old = dpwb.data.frame { age = lists.generate(ROWS, function()
    return 90
  end) }
  local second, count = fit.components[2], 0
  for _, label in ipairs(select(2, fit:sample(ROWS, { covariates = old }))) do
    count = count + label - 1
  end
  t.near(count / ROWS, logistic(second.intercept + 90 * second.slopes.age), 0.025)
end)

t.test("covariates that cannot be used are refused by name", function()
  for message, options in pairs {
    ["`covariates` has 2 rows"] = { covariates = ages:take { 1, 2 } },
    ['"age" is constant'] = {
      covariates = dpwb.data.frame {
        age = lists.generate(ROWS, function()
          return 1
        end),
      },
    },
    ["cannot hold the weights"] = { covariates = ages, fixed = { weight = "equal" } },
  } do
    t.fails(function()
      mixture.fit(x, cases.with(options, { model = "EEI", groups = 2 }))
    end, (message:gsub("`covariates`", "")))
  end
end)

local plain = mixture.fit(x, { model = "EEI", groups = 2 })

t.test("relate removes the bias of plain labels", function()
  local others = dpwb.data.frame { outcome = outcome }
  local by_label = others:with("label", plain.labels):summarize({ by = "label" }):column "outcome"
  assert(by_label[2] - by_label[1] < 0.82)
  local relation = plain:relate(x, others, { replicates = 200 })
  t.near(relation.means:column "estimate", { 0, 1 }, 0.07)
  t.near(relation.means:column "se", { 0.027, 0.035 }, 0.012)
  assert(relation.tests:row(1).p_value < 1e-10)
  t.contains(relation, "outcome", "adjusted for wrong assignments")
end)

t.test("with known classes it gives their means and proportions, and Welch's statistic", function()
  local known = mixture.fit(x, { model = "EEI", known = groups, covariates = ages })
  local others = dpwb.data.frame {
    holed = lists.generate(ROWS, function(i)
      return i % 2 == 0 and 0 / 0 or outcome[i]
    end),
    kind = lists.generate(ROWS, function(i)
      return i % 3
    end),
  }
  local relation = known:relate(x, others, { categorical = "kind" })
  local summary = others
    :with("g", groups)
    :filter(function(row)
      return row.holed == row.holed
    end)
    :summarize { by = "g", columns = "holed", statistics = { "mean", "sd" } }
  local a, b = summary:row(1), summary:row(2)
  t.near(
    { relation.means:row(1).estimate, relation.means:row(2).estimate },
    { a.holed_mean, b.holed_mean },
    1e-9
  )
  local welch = (a.holed_mean - b.holed_mean) ^ 2
    / (a.holed_sd ^ 2 / a.count + b.holed_sd ^ 2 / b.count)
  t.near(relation.tests:row(1).statistic / welch, 1, 0.2)
  cases.has(relation.means:row(5), { column = "kind", level = "1", group = 1 })
  t.near(relation.means:row(5).estimate, 1 / 3, 0.03)
  local kind = relation.tests:row(2)
  t.near({ kind.df, kind.p_value }, { 2, math.exp(-kind.statistic / 2) }, 0.01)
end)

for _, case in ipairs(cases.all) do
  local name, data, options = table.unpack(case)
  t.test(name .. ": relate finds the true groups", function()
    local own = mixture.fit(data, cases.with(options, { groups = 2 }))
    local relation = own:relate(data, dpwb.data.frame { truth = cases.labels }, { replicates = 20 })
    t.near(relation.means:column "estimate", { 1, 2 }, 0.06)
  end)
end

t.test("relate refuses the fit's own columns, and has no mean where a group has no cell", function()
  t.fails(function()
    plain:relate(x, "u")
  end, 'column "u" is part of the fit')
  local known = mixture.fit(x, { model = "EEI", known = groups })
  local only_first = lists.generate(ROWS, function(i)
    return groups[i] == 1 and 3 or 0 / 0
  end)
  local relation = known:relate(x, dpwb.data.frame { y = only_first }, { replicates = 9 })
  t.near(relation.means:column "estimate", { 3, 0 / 0 }, 1e-9)
  t.equal(relation.tests:row(1).p_value, 0 / 0)
end)
