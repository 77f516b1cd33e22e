-- dpwb.classify, on data whose right answers follow from how they were drawn.
local dpwb = require "dpwb"
local t = require "testing"

local NAN = 0 / 0

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

local function list(count, item)
  local items = {}
  for i = 1, count do
    items[i] = item(i)
  end
  return items
end

local function share(values, test)
  local count = 0
  for i, value in ipairs(values) do
    if test(value, i) then count = count + 1 end
  end
  return count / #values
end

local function within(value, low, high)
  assert(value >= low and value <= high, ("%g is not from %g to %g"):format(value, low, high))
end

local function alternating(rows)
  return list(rows, function(i)
    return i % 2 == 1 and "a" or "b"
  end)
end

-- Unit Gaussians, of which class b is moved along the first column.
local function two_classes(rows, columns, gap)
  local x = t.matrix(rows, columns, function(i, j)
    return normal() + (j == 1 and i % 2 == 0 and gap or 0)
  end)
  return x, alternating(rows)
end

local function accuracy(rule, x, classes)
  return dpwb.metrics.accuracy(rule:predict(x).labels, classes)
end

local function peak(j, place, width)
  return math.exp(-((j - place) / width) ^ 2)
end

-- Spectra at 1,002 to 1,200 nm, each with its own gain and offset. extra(i, j) is added first.
local function spectra(rows, extra)
  local own = t.matrix(rows, 4, normal)
  local matrix = t.matrix(rows, 100, function(i, j)
    local body = peak(j, 30, 12) + (0.6 + 0.03 * own[i][1]) * peak(j, 70, 15) + extra(i, j)
    return math.exp(0.3 * own[i][2]) * (body + 0.002 * normal()) + own[i][3]
  end)
  local names = list(100, function(j)
    return tostring(1000 + 2 * j)
  end)
  return require("dpwb.data.frame").new(names, dpwb.data.frame(matrix)._columns)
end

local function nothing()
  return 0
end

local function small_band(i, j)
  return i % 2 == 0 and 0.01 * peak(j, 50, 3) or 0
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
  local sample = list(160, function(i)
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
  local classes = list(120, function(i)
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
      list(400, function(i)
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
    local sizes = list(count, function()
      return math.exp(0.3 * normal())
    end)
    return t.matrix(2 * count, 50, function(i, j)
      local sample = (i - 1) % count + 1
      return sizes[sample] * own[sample][j] + 0.1 * normal()
    end),
      list(2 * count, function(i)
        return (i - 1) % count
      end)
  end
  local rare, rarer, runs = 0, 0, 40
  for _ = 1, runs do
    local x, sample = replicated(10)
    local rule = dpwb.classify(x, list(20, nothing), { sample = sample })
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
  local rule = dpwb.classify(spectra(40, nothing), list(40, nothing))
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
  local x = list(80, function()
    local size = normal()
    return list(5, function()
      return size + 0.1 * normal()
    end)
  end)
  x[9][1] = 40
  local found =
    dpwb.classify(x, list(80, nothing)):predict { { 1, 1, 1, 1, 1 }, { 1, 1, -1, 1, 1 } }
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
  local weights = list(40, function(i)
    return i % 2 == 1 and 3 or 1
  end)
  x[2], weights[2] = { 1e6, 1e6 }, 0
  local rule = dpwb.classify(x, classes, { row_weights = weights })
  t.equal(rule.validation.confusion.counts, { { 60, 0 }, { 0, 19 } })
  t.near(rule:predict({ NAN, NAN }).posterior[1], { 60 / 79, 19 / 79 }, 1e-12)
end)

local function with_categories()
  local classes = alternating(60)
  local colour = list(60, function(i)
    return i % 2 == 1 and "red" or i % 4 == 0 and "green" or "blue"
  end)
  return dpwb.data.frame({ size = list(60, normal) }):with("colour", colour), classes
end

t.test("a category that was true or false is found in another case, and as 1 or 0", function()
  local classes = list(60, function(i)
    return i % 2 + 1
  end)
  local answers = list(60, function(i)
    return (i % 2 == 0) == (i > 4) and "True" or "False"
  end)
  local rule = dpwb.classify(dpwb.data.frame { a = list(60, normal), answer = answers }, classes)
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
  classes = list(41, function(i)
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
    local x = list(40, function(i)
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

local function saved_text(rule)
  rule:save(t.file "rule.json")
  return t.read(t.file "rule.json")
end

t.test("a loaded classifier says the same, to the last bit", function()
  dpwb.seed(22)
  local narrow, classes = two_classes(60, 5, 2)
  local spectral = spectra(30, small_band)
  for _, case in ipairs {
    { narrow, classes },
    { narrow, classes, { models = "mmtfa:UUUU", factors = 1 } },
    { t.matrix(60, 1, normal), classes },
    { spectral, alternating(30), { preprocess = "msc,detrend,omit:1002:1010" } },
    { spectral, list(30, nothing) },
    { with_categories() },
  } do
    local rule = dpwb.classify(table.unpack(case))
    local contents = saved_text(rule)
    local loaded = dpwb.mixture.load(t.file "rule.json")
    local options = { level = 0.5 }
    t.equal(loaded:predict(case[1], options):frame(), rule:predict(case[1], options):frame())
    t.equal({ loaded.columns, loaded.groups }, { rule.columns, rule.groups })
    t.equal(loaded.validation.lower, rule.validation.lower)
    t.equal(saved_text(loaded), contents)
  end
end)

t.test("a damaged classifier is refused by the name of the field", function()
  dpwb.seed(23)
  local json = require "dpwb.native.json"
  local contents = saved_text(dpwb.classify(spectra(12, small_band), alternating(12)))
  for message, damage in pairs {
    ['"axes"'] = function(whole)
      table.remove(whole.views[1][#whole.views[1]].axes)
    end,
    ['"view"'] = function(whole)
      whole.guard.view = 9
    end,
    ['"class_of"'] = function(whole)
      whole.members[1].class_of[1] = 2
    end,
    ['"priors"'] = function(whole)
      whole.priors = { 1 }
    end,
    ['"members"'] = function(whole)
      whole.members = {}
    end,
  } do
    local whole = json.decode(contents)
    whole.checksum = nil
    damage(whole)
    t.fails(function()
      dpwb.mixture.load(t.file("damaged.json", json.encode(whole)))
    end, "is damaged", message)
  end
end)

t.test("threads and a checkpoint change no bit, and a checkpoint knows its data", function()
  dpwb.seed(24)
  local x, classes = two_classes(300, 5, 1)
  local threads, options = dpwb.threads(), { checkpoint = t.file "rule.checkpoint" }
  dpwb.threads(1)
  local expected = saved_text(dpwb.classify(x, classes))
  dpwb.threads(3)
  t.equal(saved_text(dpwb.classify(x, classes, options)), expected)
  t.equal(saved_text(dpwb.classify(x, classes, options)), expected)
  dpwb.threads(threads)
  x[1][1] = 0
  t.fails(function()
    dpwb.classify(x, classes, options)
  end, "checkpoint", "is left as it is")
end)

t.test("a classifier and its verdicts come out of a map's checkpoint", function()
  local function study()
    return dpwb.map({ 1 }, function()
      local rule = dpwb.classify(two_classes(30, 2, 8))
      return { rule, rule:predict { 0, 30 } }
    end, { checkpoint = t.file "study.checkpoint", trust_checkpoint = true })[1]
  end
  local first, again = study(), study()
  t.equal(tostring(again[1]), tostring(first[1]))
  t.equal(again[1]:predict({ 4, 0 }):frame(), first[1]:predict({ 4, 0 }):frame())
  t.equal(again[2].off, { "V2" })
end)

t.test("in the plot of distances, the rows beyond the limit are those that are rejected", function()
  dpwb.seed(25)
  for _, make in ipairs {
    function(rows)
      return spectra(rows, nothing)
    end,
    function(rows)
      return (two_classes(rows, 4, 3))
    end,
  } do
    local found = dpwb.classify(make(40), list(40, nothing)):predict(make(60), { level = 0.4 })
    local inside, outside = require("dpwb.classify.geometry").distances(found)
    for i, typicality in ipairs(found.typicality) do
      assert(inside[i] >= 0 and outside[i] >= -1e-9)
      t.equal(inside[i] + outside[i] > 1, typicality < 0.4)
    end
  end
end)

t.test("the discriminant direction is Fisher's, and not that of most variance", function()
  dpwb.seed(26)
  local x = list(200, function(i)
    local size = 10 * normal()
    return { size + i % 2 + 0.1 * normal(), size }
  end)
  local rule = dpwb.classify(x, alternating(200))
  local data = require("dpwb.data.input").numeric(x)
  local project, names =
    require("dpwb.classify.geometry").directions(rule._state, data, alternating(200))
  t.equal({ names[1], names[2] }, { "discriminant 1", "principal component 1" })
  local scores = project(data)[1]
  t.equal(
    share(scores, function(score, i)
      return (score * scores[1] > 0) == (i % 2 == 1)
    end),
    1
  )
end)

t.test("the plots show the rows, the new ones and the limit", function()
  dpwb.seed(27)
  local x = spectra(30, small_band):with("kind", alternating(30))
  local rule = dpwb.classify(x:drop "kind", x:column "kind")
  local new = spectra(1, function(_, j)
    return peak(j, 90, 2)
  end)
  local function drawn(figure)
    figure:save(t.file "figure.svg")
    return t.read(t.file "figure.svg")
  end
  t.contains(
    drawn(dpwb.plot.spectra(x, { color = "kind", preprocess = "snv" })),
    "1100",
    "class mean"
  )
  t.contains(
    drawn(dpwb.plot.directions(rule, x, { new = new })),
    "discriminant 1",
    "new, none of these"
  )
  t.contains(drawn(dpwb.plot.distances(rule, x, { level = 0.05 })), "from the model", "0.05")
end)

t.test("the folds of many rows pass over the validated ones alone", function()
  local fitting = require "dpwb.classify.fitting"
  local count = 60000
  local classes = list(count, function(i)
    return i % 7 < 3 and "a" or "b"
  end)
  local x = list(count, function(i)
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
