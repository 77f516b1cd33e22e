-- Given mixtures, and what a mixture says of new rows.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local t = require "testing"

local NaN = 0 / 0
local wine = dpwb.data.example "wine"

local function one(component)
  component.weight = 1
  return dpwb.mixture.new { components = { component } }
end

local function fraction_below(values, level)
  local count = 0
  for _, value in ipairs(values) do
    count = count + (value < level and 1 or 0)
  end
  return count / #values
end

t.test("columns are matched by name, and an absent one is named", function()
  local fit = dpwb.mixture.fit(wine:drop "Class", { model = "EEE", groups = 3, starts = 1 })
  local reversed = wine:select(dpwb.range(14, 1, -1)):with("extra", 1)
  t.equal(fit:predict(reversed).posterior, fit.posterior)
  t.fails(function()
    fit:predict(wine:drop "Hue")
  end, "prediction_test.lua:", 'no column "Hue"')
  t.fails(function()
    fit:predict(wine:with("Hue", "red"))
  end, '"Hue" holds text')
end)

t.test("a matrix gives the bits of its frame, and the same errors", function()
  local sequence = require "dpwb.native.sequence"
  local x = dpwb.data.simulate { rows = 5003, columns = 5, groups = 3 }
  x = x:with("V2", function(row)
    return math.exp(row.V2 / 4)
  end)
  local rows = {}
  for i, row in ipairs(x) do
    rows[i] = { row.V1, row.V2, row.V3, row.V4, row.V5 }
  end
  for _, options in ipairs {
    { model = "VVV", noise = true },
    { model = "VVI", transform = "power" },
    { model = "mmtfa:UUUU", factors = 1 },
  } do
    options.groups, options.starts = 3, 1
    local fit = dpwb.mixture.fit(x, options)
    t.equal(fit:predict(sequence.matrix(rows)):frame(), fit:predict(x):frame())
  end
  local fit = dpwb.mixture.fit(x, { model = "EEE", groups = 2, starts = 1 })
  rows[5003][5] = NaN
  t.equal(fit:predict(sequence.matrix(rows)).log_density, fit:predict(rows).log_density)
  rows[5003][5] = math.huge
  t.fails(function()
    fit:predict(sequence.matrix(rows))
  end, '"V5" is infinite in row 5003')
  t.fails(function()
    fit:predict(sequence.matrix { { 1, 2, 3, 4 } })
  end, "has 4 columns, but needs 5")
end)

t.test("densities neither underflow nor overflow", function()
  local origin = {}
  for j = 1, 1000 do
    origin[j] = 0
  end
  local round = dpwb.mixture.new {
    model = "VII",
    components = { { weight = 1, mean = origin, covariance = 1 } },
  }
  t.near(round:predict({ origin }).log_density, { -918.938533 }, 1e-6)
  local pair = dpwb.mixture.new {
    components = {
      { weight = 0.5, mean = -1, covariance = 1 },
      { weight = 0.5, mean = 1, covariance = 1 },
    },
  }
  t.near(pair:predict({ 1000 }).log_density, { -499002.112086 }, 1e-6)
  t.near(pair:predict({ 1000 }).posterior, { { 0, 1 } }, 1e-300)
  t.equal(pair:predict({ 1e200 }).typicality, { 0 })
end)

t.test("a fit's log density is that of the cells present, in the data's units", function()
  for _, model in ipairs { "mclust:VVV", "mclust:VVI", "teigen:UUUU", "pgmm:UUU", "mmtfa:UUUU" } do
    local options = { model = model, known = wine:column "Class" }
    options.factors = model:find "^[pm][gm]" and 2 or nil
    local fit = dpwb.mixture.fit(wine:drop "Class", options)
    for i = 1, 13 do
      local row = { table.unpack(wine:row(13 * i), 2, 14) }
      table.move({ NaN, NaN, NaN }, 1, math.min(i % 4, 14 - i), i, row)
      t.near(
        fit:predict({ row }).log_density[1],
        by_hand.loglik(fit.components, { row }),
        1e-8,
        model
      )
    end
    local overflowing = wine:take { 1 }
    for _, name in ipairs(fit.columns) do
      overflowing = overflowing:with(name, 1.7e308)
    end
    t.equal(fit:predict(overflowing).typicality, { 0 }, model)
  end
end)

t.test("with known parameters, typicality is the chi-square or the F tail", function()
  local rows = { { 0, 0 }, { 2, 0 }, { 2, 6 }, { NaN, 3.92 } }
  -- Over two cells the tails at squared distance d are exp(-d / 2) and (1 + d / df)^(-df / 2).
  local gaussian = one { mean = { 0, 0 }, covariance = { 1, 4 } }
  t.near(gaussian:predict(rows).typicality, { 1, math.exp(-2), math.exp(-6.5), 0.0499958 }, 1e-7)
  local heavy = one { mean = { 0, 0 }, covariance = { 1, 4 }, df = 4 }
  t.near(heavy:predict({ rows[2], rows[3] }).typicality, { 2 ^ -2, 4.25 ^ -2 }, 1e-12)
end)

local function held_out_typicality(frame, folds, options)
  local all = {}
  for k = 0, folds - 1 do
    local function part(is_held_out)
      return frame:filter(function(_, i)
        return (i % folds == k) == is_held_out
      end)
    end
    options.known = part(false):column "Class"
    local found = dpwb.mixture.fit(part(false):drop "Class", options):predict(part(true)).typicality
    table.move(found, 1, #found, #all + 1, all)
  end
  return all
end

-- The bounds are about three binomial standard deviations for so many rows.
local function check_calibrated(values, label)
  t.near(fraction_below(values, 0.01), 0.01, 0.023, label)
  t.near(fraction_below(values, 0.1), 0.1, 0.07, label)
  t.near(fraction_below(values, 0.5), 0.5, 0.12, label)
end

t.test("genuine held-out wines are rejected at about the stated rate", function()
  check_calibrated(held_out_typicality(wine, 10, { model = "VVV" }), "VVV")
  check_calibrated(held_out_typicality(wine, 5, { model = "EEE" }), "EEE")
  check_calibrated(held_out_typicality(wine, 5, { model = "mmtfa:UUU", factors = 2 }), "t factors")
end)

t.test("so are genuine held-out spectra", function()
  local options = { model = "pgmm:CCU", factors = 10, starts = 1 }
  check_calibrated(held_out_typicality(dpwb.data.example "mayonnaise", 5, options))
end)

t.test(
  "typicality is calibrated for many rows too, even where the model's tails are wrong",
  function()
    local truth = one { mean = { 0, 0, 0 }, covariance = 1, df = 5 }
    local fit = dpwb.mixture.fit(truth:sample(20000), { model = "VVV", groups = 1 })
    local typicality = fit:predict((truth:sample(20000))).typicality
    t.near(
      { fraction_below(typicality, 0.01), fraction_below(typicality, 0.05) / 2 },
      { 0.01, 0.025 },
      0.004
    )
  end
)

t.test("a cultivar that the model never saw is mostly atypical", function()
  local seen, unseen = wine:take(dpwb.range(1, 130)), wine:take(dpwb.range(131, 178))
  local fit = dpwb.mixture.fit(seen:drop "Class", { known = seen:column "Class" })
  assert(fraction_below(fit:predict(unseen).typicality, 0.01) > 0.5)
end)

t.test("scores and imputed cells are conditional expectations", function()
  -- With loadings l and noise 1, the score is l'r / (1 + l'l) over the cells present.
  local fit = one { mean = { 1, 1, 1 }, loadings = { { 1 }, { 2 }, { 2 } }, noise = 1 }
  local rows = { { 2, 3, 6 }, { 2, 3, NaN }, { NaN, NaN, NaN } }
  t.near(fit:scores(rows):column "factor1", { 15 / 10, 5 / 6, 0 }, 1e-12)
  t.near(fit:impute(rows):column(3), { 6, 1 + 2 * 5 / 6, 1 }, 1e-12)
  local two = one {
    mean = { 0, 0, 0, 0, 0 },
    loadings = { { 1, 0 }, { 1, 1 }, { 0, 1 }, { 0, 0 }, { 0, 0 } },
    noise = 1,
  }
  -- (I + L'L)^-1 is {{3, -1}, {-1, 3}} / 8, and L'r is {3, 5}.
  t.near(two:scores({ { 1, 2, 3, 4, 5 } }):row(1), { 0.5, 1.5 }, 1e-12)
  local pair = dpwb.mixture.new {
    components = {
      { weight = 0.25, mean = { -1, 0 }, covariance = 1 },
      { weight = 0.75, mean = { 1, 8 }, covariance = 1 },
    },
  }
  t.near(pair:impute({ { 0, NaN } }):row(1), { 0, 6 }, 1e-12)
  t.fails(function()
    pair:scores { { 0, 0 } }
  end, "has no factors")
end)

t.test("drawn rows have the mixture's weights, means, covariances and tails", function()
  local covariance = { { 2, 2, -1 }, { 2, 5, -2 }, { -1, -2, 2 } }
  for _, parts in ipairs {
    { covariance = covariance },
    { covariance = covariance, df = 12 },
    { loadings = { { 1 }, { 2 }, { -1 } }, noise = 1 },
  } do
    local components = {
      { weight = 0.7, mean = { 1, 2, 3 }, name = "a" },
      { weight = 0.3, mean = { 0, 0, 0 }, name = "b" },
    }
    for key, value in pairs(parts) do
      components[1][key], components[2][key] = value, value
    end
    local x, labels = dpwb.mixture.new({ components = components }):sample(40000)
    local first = dpwb.mixture.fit(x, { model = "VVV", known = labels }).components[1]
    t.near(first.weight, 0.7, 0.01)
    t.near(first.mean, { 1, 2, 3 }, 0.05)
    for i, row in ipairs(parts) do
      for j, value in ipairs(row) do
        t.near(first.covariance[i][j] / (parts.df and 12 / 10 or 1), value, 0.15)
      end
    end
  end
end)

t.test(
  "draws are in the data's units, continue the run's stream, and repeat with a seed",
  function()
    local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
    local drawn = dpwb.mixture.fit(fit:sample(20000):column "waiting", { groups = 1 }).components[1]
    t.near({ drawn.mean[1], math.sqrt(drawn.covariance[1][1]) }, { 70.897, 13.570 }, 0.3)
    assert(fit:sample(1):row(1)[1] ~= fit:sample(1):row(1)[1])
    t.equal(fit:sample(5, { seed = 3 }), (fit:sample(5, { seed = 3 })))
  end
)

t.test("wrong parameters are named", function()
  for component, message in pairs {
    [{ mean = { 0, 0 }, covariance = { { 1, 2 }, { 2, 1 } } }] = "not positive definite",
    [{ mean = { 0, 0 }, covariance = { { 1, 0 }, { 0.5, 1 } } }] = "not symmetric",
    [{ mean = { 0, 0 }, covariance = { 1, 1, 1 } }] = "must have 2 numbers",
    [{ mean = { 0, NaN }, covariance = 1 }] = 'item 2 of "mean"',
    [{ mean = 0, covarience = 1 }] = 'did you mean "covariance"',
    [{ mean = 0, covariance = 1, df = 0 }] = '"df" of component 1',
  } do
    t.fails(function()
      one(component)
    end, message)
  end
  t.fails(function()
    dpwb.mixture.new { components = { { weight = 0.5, mean = 0, covariance = 1 } } }
  end, "sum to 0.5")
end)

t.test("labels that mix numbers and text are written as they are", function()
  local model = dpwb.mixture.new {
    components = {
      { weight = 0.5, mean = { 0 }, covariance = 1, name = "a" },
      { weight = 0.5, mean = { 4 }, covariance = 1, name = 2 },
    },
  }
  model:predict({ 0, 4 }):frame():select("label"):write_csv(t.file "mixed.csv")
  t.equal(dpwb.data.read_csv(t.file "mixed.csv"):column "label", { "a", "2" })
end)
