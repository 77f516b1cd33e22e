-- dpwb.classify, on data whose right answers follow from how they were drawn.
local cases = require "classify_cases"
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"

local normal, share, alternating = cases.normal, cases.share, cases.alternating
local two_classes, peak, spectra = cases.two_classes, cases.peak, cases.spectra
local nothing, small_band, with_categories = cases.nothing, cases.small_band, cases.with_categories
local NAN = 0 / 0

local function within(value, low, high)
  assert(value >= low and value <= high, ("%g is not from %g to %g"):format(value, low, high))
end

local function accuracy(rule, x, classes)
  return dpwb.metrics.accuracy(rule:predict(x).labels, classes)
end

t.test("it nears the Bayes rate, reports it, and its posteriors are the true ones", function()
  dpwb.seed(1)
  local rule = dpwb.classify(two_classes(600, 4, 2))
  local bayes = 0.8413 -- the normal distribution at half the gap
  within(accuracy(rule, two_classes(4000, 4, 2)), bayes - 0.025, bayes + 0.02)
  within(bayes, rule.validation.lower, rule.validation.upper)
  for _, place in ipairs { 0, 1, 2 } do
    local expected = 1 / (1 + math.exp(2 - 2 * place))
    t.near(rule:predict({ place, 0, 0, 0 }).posterior[1][2], expected, 0.07)
  end
end)

t.test("a model that counts its evidence eight times is tempered to the true posterior", function()
  dpwb.seed(28)
  local x, classes = two_classes(600, 1, 2)
  for _, row in ipairs(x) do
    for j = 2, 8 do
      row[j] = row[1] + 0.01 * normal()
    end
  end
  local rule = dpwb.classify(x, classes, { models = "EEI" })
  within(rule.models:row(1).temperature, 6, 11)
  t.near(rule:predict({ 2, 2, 2, 2, 2, 2, 2, 2 }).posterior[1][2], 1 / (1 + math.exp(-2)), 0.05)
end)

t.test("on noise, the best of many candidates is not taken for skill", function()
  dpwb.seed(2)
  local reported, flattering, claims, runs = 0, 0, 0, 30
  for _ = 1, runs do
    local rule = dpwb.classify(two_classes(30, 12, 0))
    local validation = rule.validation
    reported = reported + validation.accuracy / runs
    flattering = flattering + validation.candidates:row(1).accuracy / runs
    claims = claims + (validation.beats_chance and 1 or 0)
    if not validation.beats_chance then t.contains(tostring(rule), "no better than chance") end
  end
  within(reported, 0.43, 0.55)
  within(flattering - reported, 0.02, 0.5)
  within(claims, 0, 3)
end)

t.test("on noise, no posterior is sure", function()
  dpwb.seed(3)
  local rule = dpwb.classify(two_classes(60, 80, 0))
  local sure = share(rule:predict((two_classes(500, 80, 0))).posterior, function(row)
    return math.max(row[1], row[2]) > 0.9
  end)
  within(sure, 0, 0.05)
end)

t.test("replicates do not vouch for each other, wherever they stand", function()
  dpwb.seed(4)
  local samples = t.matrix(40, 30, normal)
  local sample = lists.generate(160, function(i)
    return (i - 1) % 40 + 1
  end)
  local x = t.matrix(160, 30, function(i, j)
    return samples[sample[i]][j] + 0.01 * normal()
  end)
  within(dpwb.classify(x, alternating(160)).validation.accuracy, 0.9, 1)
  local honest = dpwb.classify(x, alternating(160), { sample = sample }).validation
  t.equal({ honest.rows, honest.samples, honest.beats_chance }, { 160, 40, false })
end)

t.test("neighbouring replicates are held out together without being named", function()
  dpwb.seed(5)
  local samples = t.matrix(40, 30, normal)
  local x = t.matrix(120, 30, function(i, j)
    return samples[(i + 2) // 3][j] + 0.01 * normal()
  end)
  local classes = lists.generate(120, function(i)
    return (i + 2) // 3 % 2
  end)
  within(dpwb.classify(x, classes).validation.accuracy, 0.2, 0.75)
end)

t.test("the validation counts a mislabelled row, by the textbook's formulas", function()
  dpwb.seed(6)
  local x, classes = two_classes(40, 2, 30)
  classes[7] = "b"
  local validation = dpwb.classify(x, classes).validation
  t.equal(validation.confusion.counts, { { 19, 0 }, { 1, 20 } })
  t.equal(validation.wrong:select("row", "class", "label"), { { 7, "b", "a" } })
  t.near(
    validation.classes:select("sensitivity", "specificity"),
    { { 1, 20 / 21 }, { 20 / 21, 1 } },
    1e-15
  )
  -- The ends p solve (39 / 40 - p)^2 = 1.96^2 p (1 - p) / 40.
  t.near({ validation.lower, validation.upper }, { 0.87119, 0.99557 }, 1e-5)
end)

t.test("a class of two lumps gets two components", function()
  dpwb.seed(7)
  local function stripes(rows)
    return t.matrix(rows, 2, function(i, j)
      return normal() + (j == 1 and 8 * (i % 4) or 0)
    end),
      alternating(rows)
  end
  local x, classes = stripes(120)
  within(accuracy(dpwb.classify(x, classes), stripes(400)), 0.99, 1)
  within(accuracy(dpwb.classify(x, classes, { components = 1 }), stripes(400)), 0, 0.8)
end)

t.test("unlabelled rows help, and get labels", function()
  dpwb.seed(8)
  local gain = 0
  for _ = 1, 5 do
    local x, classes = two_classes(400, 50, 4)
    local few = table.move(classes, 1, 16, 1, {})
    local alone = dpwb.classify(table.move(x, 1, 16, 1, {}), few)
    local helped = dpwb.classify(
      x,
      lists.generate(400, function(i)
        return few[i] or false
      end)
    )
    gain = gain + (dpwb.metrics.accuracy(helped.labels, classes) - accuracy(alone, x, classes)) / 5
  end
  within(gain, 0.02, 1)
end)

t.test("a class that no row is known to have is found, and only if it is there", function()
  dpwb.seed(9)
  local x, classes = two_classes(120, 3, 8)
  for i = 81, 120 do
    classes[i] = false
  end
  t.equal(dpwb.classify(x, classes, { groups = { 2, 3 } }).classes, { "a", "b" })
  for i = 91, 120 do
    x[i] = { normal(), 12 + normal(), normal() }
  end
  local rule = dpwb.classify(x, classes, { groups = { 2, 3 } })
  t.equal({ rule.labels[81], rule.labels[82], rule.labels[120] }, { "a", "b", "new 1" })
  t.equal(rule:predict({ 0, 12, 0 }).verdicts, { "new 1" })
  t.equal(rule.validation.unvalidated, { "new 1" })
end)

t.test("spectra are freed of their scatter, by default or as asked", function()
  dpwb.seed(10)
  local x, new = spectra(40, small_band), spectra(200, small_band)
  local rule = dpwb.classify(x, alternating(40))
  within(accuracy(rule, new, alternating(200)), 0.97, 1)
  t.contains(rule.models:row(#rule.models).preprocess, "snv")
  local blind = dpwb.classify(x, alternating(40), { preprocess = "range:1002:1060,msc" })
  within(accuracy(blind, new, alternating(200)), 0.35, 0.65)
end)

t.test("one class keeps its rate for whole new samples", function()
  dpwb.seed(11)
  local function replicated(count)
    local own = t.matrix(count, 50, normal)
    local sizes = lists.generate(count, function()
      return math.exp(0.3 * normal())
    end)
    return t.matrix(2 * count, 50, function(i, j)
      local sample = (i - 1) % count + 1
      return sizes[sample] * own[sample][j] + 0.1 * normal()
    end),
      lists.generate(2 * count, function(i)
        return (i - 1) % count
      end)
  end
  local rare, rarer, runs = 0, 0, 40
  for _ = 1, runs do
    local x, sample = replicated(10)
    local rule = dpwb.classify(x, lists.generate(20, nothing), { sample = sample })
    local typicality = rule:predict((replicated(50))).typicality
    rare = rare + share(typicality, function(value)
      return value < 0.1
    end) / runs
    rarer = rarer + share(typicality, function(value)
      return value < 0.01
    end) / runs
  end
  within(rare, 0.05, 0.13)
  within(rarer, 0, 0.02)
end)

t.test("an adulterated spectrum is rejected, and its band is named", function()
  dpwb.seed(12)
  local rule = dpwb.classify(spectra(40, nothing), lists.generate(40, nothing))
  local found = rule:predict(spectra(100, function(i, j)
    return i == 2 and 0.05 * peak(j, 50.5, 1) or 0
  end))
  t.equal(found.verdicts[2], "none of these")
  local from, to = found.off[2]:match "^(%d+)%.%.(%d+)$"
  within(tonumber(from), 1086, 1100)
  within(tonumber(to), 1102, 1116)
  within(
    share(found.off, function(off)
      return off
    end),
    0.01,
    0.08
  )
end)

t.test("a cell that is off only given the others is named, despite a wild training row", function()
  dpwb.seed(13)
  local x = lists.generate(80, function()
    local size = normal()
    return lists.generate(5, function()
      return size + 0.1 * normal()
    end)
  end)
  x[9][1] = 40
  local found =
    dpwb.classify(x, lists.generate(80, nothing)):predict { { 1, 1, 1, 1, 1 }, { 1, 1, -1, 1, 1 } }
  t.equal(found.off, { false, "V3" })
end)

t.test("missing cells, empty rows and a column that a class never had", function()
  dpwb.seed(14)
  local x, classes = two_classes(120, 3, 8)
  for i, row in ipairs(x) do
    row[2] = i % 5 == 0 and NAN or row[2]
    row[3] = classes[i] == "b" and NAN or row[3]
  end
  x[1] = { NAN, NAN, NAN }
  local found =
    dpwb.classify(x, classes):predict { { 0, NAN, 0 }, { 8, 0, 50 }, { 0, 0, 50 }, x[1] }
  t.equal(found.verdicts, { "a", "b", "none of these", "no data" })
  t.near(found.posterior[4], { 59 / 119, 60 / 119 }, 1e-12)
end)

t.test("spectra with gaps are classified", function()
  dpwb.seed(15)
  local function gappy(i, j)
    return math.random() < 0.03 and NAN or 2 * small_band(i, j)
  end
  local rule = dpwb.classify(spectra(40, gappy), alternating(40))
  within(accuracy(rule, spectra(100, gappy), alternating(100)), 0.9, 1)
end)

t.test("weights set the classes' shares, and a weight of 0 leaves a row out", function()
  dpwb.seed(16)
  local x, classes = two_classes(40, 2, 8)
  local weights = lists.generate(40, function(i)
    return i % 2 == 1 and 3 or 1
  end)
  x[2], weights[2] = { 1e6, 1e6 }, 0
  local rule = dpwb.classify(x, classes, { row_weights = weights })
  t.equal(rule.validation.confusion.counts, { { 60, 0 }, { 0, 19 } })
  t.near(rule:predict({ NAN, NAN }).posterior[1], { 60 / 79, 19 / 79 }, 1e-12)
end)

t.test("a category that was true or false is found in another case, and as 1 or 0", function()
  local classes = lists.generate(60, function(i)
    return i % 2 + 1
  end)
  local answers = lists.generate(60, function(i)
    return (i % 2 == 0) == (i > 4) and "True" or "False"
  end)
  local rule =
    dpwb.classify(dpwb.data.frame { a = lists.generate(60, normal), answer = answers }, classes)
  for _, other in ipairs { { "TRUE", "FALSE" }, { 1, 0 } } do
    local labels = rule:predict(dpwb.data.frame { a = { 0, 0 }, answer = other }).labels
    t.equal({ labels[1], labels[2] }, { 1, 2 })
  end
end)

t.test("text is categories, and a level that was never seen is off", function()
  dpwb.seed(17)
  local new = dpwb.data.frame { size = { 0, 0, 0 }, colour = { "red", "blue", "pink" } }
  local found = dpwb.classify(with_categories()):predict(new)
  t.equal(found.verdicts, { "a", "b", "none of these" })
  t.equal(found.off[3], "colour")
end)

t.test("a class of one row is kept, and is said to be untested", function()
  dpwb.seed(18)
  local x, classes = two_classes(41, 2, 8)
  x[41], classes[41] = { 0, 20 }, "c"
  local rule = dpwb.classify(x, classes)
  t.equal({ rule.validation.rows, rule.validation.accuracy }, { 40, 1 })
  t.equal(rule:predict({ 0, 20 }).labels, { "c" })
  t.contains(tostring(rule), "Not validated, for want of two samples of known class: c")
  classes = lists.generate(41, function(i)
    return i == 41 and "c" or "a"
  end)
  rule = dpwb.classify(x, classes)
  t.equal({ rule.validation.accuracy, rule:predict({ 0, 20 }).labels[1] }, { nil, "c" })
end)

t.test("one column, constant columns and extreme units are no obstacle", function()
  dpwb.seed(19)
  for _, row_of in ipairs {
    function(value)
      return { value }
    end,
    function(value)
      return { value, 7, 2 * value }
    end,
    function(value)
      return { 1e-60 * value, 1e60 * normal() }
    end,
    function(value)
      return { 1e9 + value, normal() }
    end,
  } do
    local x = lists.generate(40, function(i)
      return row_of(normal() + 12 * (i % 2))
    end)
    t.equal(dpwb.classify(x, alternating(40)).validation.accuracy, 1)
  end
end)

t.test("named models are the only candidates", function()
  dpwb.seed(20)
  local x, classes = two_classes(60, 6, 4)
  local rule = dpwb.classify(x, classes, { models = { "EEE", "pgmm:CCU" }, factors = 1 })
  local tried =
    require("dpwb.lists").distinct(rule.validation.candidates:sort("model"):column "model")
  t.equal(tried, { "mclust EEE", "pgmm CCU, 1 factor" })
  t.fails(function()
    dpwb.classify(spectra(12, nothing), alternating(12), { models = "VVV" })
  end, "none of the models can be fitted")
end)

t.test("too few samples, and a batch on another grid, are refused", function()
  dpwb.seed(21)
  local x = spectra(12, small_band)
  t.fails(function()
    dpwb.classify(x, alternating(12), { sample = { 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4 } })
  end, "too few samples to validate", "there are 4")
  t.fails(function()
    dpwb.classify(x, { "a", "b" })
  end, "has 2 items, but the data has 12 rows")
  t.fails(function()
    dpwb.classify(x, alternating(12)):predict(x:drop("1002", "1200"))
  end, "another grid: 98 columns from 1004 to 1198")
end)

t.test("the folds of many rows pass over the validated ones alone", function()
  local fitting = require "dpwb.classify.fitting"
  local count = 60000
  local classes = lists.generate(count, function(i)
    return i % 7 < 3 and "a" or "b"
  end)
  local x = lists.generate(count, function(i)
    return normal() + (classes[i] == "a" and 2 or 0)
  end)
  local fitter, sizes = fitting.fitter, {}
  function fitting.fitter(study, view, weights)
    table.insert(sizes, view.data.rows)
    return fitter(study, view, weights)
  end
  local rule = dpwb.classify(x, classes)
  fitting.fitter = fitter
  t.near({ sizes[1], sizes[#sizes] }, { count / 3, count }, 2)
  -- The Bayes boundary is at 1 + log(4 / 3) / 2, and errs on 3/7 of 0.196 and 4/7 of 0.126.
  t.near(rule.validation.accuracy, 0.844, 0.01)
  t.equal(rule.posterior[count], { 0, 1 })
end)
