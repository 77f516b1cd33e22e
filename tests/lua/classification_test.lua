-- Fits with known labels.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local t = require "testing"

local wine = dpwb.data.example "wine"

local function names_of(fit)
  local names = {}
  for g, component in ipairs(fit.components) do
    names[g] = component.name
  end
  return names
end

-- A known row counts only under its own class.
local function loglik(fit, rows, known)
  local total = 0
  for i, row in ipairs(rows) do
    local allowed = {}
    for _, component in ipairs(fit.components) do
      if not known[i] or known[i] == component.name then table.insert(allowed, component) end
    end
    total = total + by_hand.loglik(allowed, { row })
  end
  return total
end

-- Of 120 planted rows the first 72 are of one class, and the rest of the other.
local CASES = {
  ["all classes known"] = { names = { "a", "b" }, first = "b", second = "a", every = 1 },
  ["a third known"] = { names = { "a", "b" }, first = "b", second = "a", every = 3 },
  ["one class never seen"] = { names = { "b", "new 1" }, first = "b", every = 3 },
}

for name, case in pairs(CASES) do
  t.test("every model classifies, with " .. name, function()
    for _, model in ipairs(planted.models()) do
      local rows, known, truth = planted.sample(model, 120), {}, {}
      for i = 1, #rows do
        truth[i] = i <= 72 and case.first or case.second or "new 1"
        known[i] = i % case.every == 0 and truth[i] ~= "new 1" and truth[i]
      end
      local label = model.family .. ":" .. model.name
      local fit = dpwb.mixture.fit(rows, {
        model = label,
        groups = not case.second and 2 or nil,
        factors = model.loadings and 1,
        known = known,
        starts = 3,
      })
      t.equal(names_of(fit), case.names, label)
      t.near(loglik(fit, rows, known), fit.loglik, 1e-7, label)
      t.near(dpwb.metrics.accuracy(fit.labels, truth), 1, 0.07, label)
      for i, class in ipairs(known) do
        assert(not class or fit.labels[i] == class, label)
      end
    end
  end)
end

t.test("with all classes known, the estimates are the classes' own moments", function()
  local fit = dpwb.mixture.fit(
    { 1, 2, 3, 2.5, 4, 8.5, 5 },
    { model = "V", known = { 7, 7, 7, 2, 2, 2, 2 } }
  )
  t.equal(names_of(fit), { 2, 7 })
  t.near(fit.components, {
    { weight = 4 / 7, mean = { 5 }, covariance = { { 19.5 / 4 } } },
    { weight = 3 / 7, mean = { 2 }, covariance = { { 2 / 3 } } },
  }, 1e-9)
  t.equal(fit.labels, { 7, 7, 7, 2, 2, 2, 2 })
  t.equal(fit:predict({ 2 }).labels, { 7 })
end)

t.test("a blank among known labels is an unknown row, not a class", function()
  local path = t.file("blank.csv", "x,kind\n1,a\n2,a\n1.4,\n8,b\n9.5,b\n8.5, \n9,NA\n")
  local frame = dpwb.data.read_csv(path)
  for _, known in ipairs {
    frame:column "kind",
    { "a", "a", "", "b", "b", false, 0 / 0 },
    { "a", "a", nil, "b", "b" },
  } do
    local fit = dpwb.mixture.fit(frame:select "x", { model = "E", known = known })
    t.equal(fit.labels, { "a", "a", "a", "b", "b", "b", "b" })
  end
end)

t.test(
  "BIC asks for a further group, and it holds the cultivar that no row is known to be",
  function()
    local known = {}
    for i, class in ipairs(wine:column "Class") do
      known[i] = class ~= "Barbera" and i % 2 == 0 and class
    end
    local fit = dpwb.mixture.grid(wine:drop "Class", { known = known, groups = { 2, 3 } }):best()
    t.equal(names_of(fit), { "Barolo", "Grignolino", "new 1" })
    assert(dpwb.metrics.ari(fit.labels, wine:column "Class") > 0.9)
  end
)

t.test("a class of one row takes the largest's covariance, and the others keep theirs", function()
  local x, known = wine:drop "Class", { table.unpack(wine:column "Class") }
  known[1] = "Odd"
  local rest = dpwb.range(2, #x)
  for _, model in ipairs { "VVV", "VVI", "teigen:UUUU", "pgmm:UUU" } do
    local options = { model = model, factors = model == "pgmm:UUU" and 2 or nil, known = known }
    local fit = dpwb.mixture.fit(x, options)
    t.equal(names_of(fit), { "Barbera", "Barolo", "Grignolino", "Odd" })
    t.near(fit.components[4].covariance, fit.components[3].covariance, 1e-9)
    t.near(fit.components[4].mean, x:row(1), 1e-6)
    options.known = wine:take(rest):column "Class"
    local without = dpwb.mixture.fit(x:take(rest), options)
    t.near(fit.components[1].covariance[1], without.components[1].covariance[1], 0.05)
    local added = model == "teigen:UUUU" and 15 or 14 -- a weight, a mean and perhaps df
    t.equal(fit.parameter_count, without.parameter_count + added)
    t.equal(#fit:predict(wine).typicality, 178)
  end
end)

-- Class b never had column 3, where a has values near 100 and c near 110.
local function with_unmeasured_column()
  local known = {}
  local x = t.matrix(300, 3, function(i, j)
    known[i] = ({ "a", "b", "c" })[i % 3 + 1]
    if j < 3 then return dpwb.random.normal() + (known[i] == "b" and 3 or 0) end
    return known[i] == "b" and 0 / 0 or dpwb.random.normal() + (known[i] == "a" and 100 or 110)
  end)
  return dpwb.mixture.fit(x, { model = "VVV", known = known })
end

t.test("a cell does not count for a class that never had its column, saved or not", function()
  local fit, path = with_unmeasured_column(), t.file "unmeasured.json"
  fit:save(path)
  for _, model in ipairs { fit, dpwb.mixture.load(path) } do
    t.equal(model.components[2].unmeasured, { "V3" })
    local with = model:predict { { 3, 3, 20 }, { 1.4, 1.6, 110 } }
    local without = model:predict { { 3, 3, 0 / 0 }, { 1.4, 1.6, 0 / 0 } }
    t.equal(with.labels[1], "b")
    t.near(with.typicality[1], without.typicality[1], 1e-12)
    local b = without.posterior[2][2]
    assert(b > 0.05 and b < 0.95)
    t.near(with.posterior[2], { 0, b, 1 - b }, 1e-9, "the cell still tells a from c")
    t.equal(model:impute({ { 3, 3, 0 / 0 } }):row(1)[3], 0 / 0)
    local drawn, labels = model:sample(30)
    for i, cell in ipairs(drawn:column(3)) do
      t.equal(cell ~= cell, labels[i] == "b")
    end
  end
end)

t.test("rows of known class are not scored as predictions", function()
  local truth, half = wine:column "Class", {}
  for i, class in ipairs(truth) do
    half[i] = i % 2 == 0 and class
  end
  local x = wine:select { "Ash", "Magnesium" }
  local told = dpwb.mixture.grid(x, { models = "EEE", known = truth }):frame { truth = truth }
  assert(told:column("ari")[1] ~= 1)
  local grid, odd = dpwb.mixture.grid(x, { models = "EEE", known = half }), dpwb.range(1, #x, 2)
  local both = wine:with("found", grid:best().labels):take(odd)
  local wanted = dpwb.metrics.ari(both:column "found", both:column "Class")
  t.near(grid:frame({ truth = truth }):column("ari")[1], wanted, 1e-12)
end)

t.test("wrong labels or too few groups are named", function()
  t.fails(function()
    dpwb.mixture.fit(wine:drop "Class", { known = wine:column "Class", groups = 2 })
  end, "at least the 3 known classes")
  t.fails(function()
    dpwb.mixture.fit(wine:drop "Class", { known = { "a", "b" } })
  end, 'option "known" has 2 items')
end)

t.test("classes that are numbers and strings together make a text column", function()
  local x = { 1, 2, 3, 11, 12, 13 }
  local fit = dpwb.mixture.fit(x, { model = "E", known = { 7, 7, 7, "other", "other", "other" } })
  local prediction = fit:predict { 2, 12 }
  t.equal(prediction.labels, { 7, "other" })
  t.equal(prediction:frame():column "label", { "7", "other" })
end)
