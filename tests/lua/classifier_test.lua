-- A classifier in files, checkpoints and plots.
local cases = require "classify_cases"
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"

local normal, share, alternating = cases.normal, cases.share, cases.alternating
local two_classes, peak, spectra = cases.two_classes, cases.peak, cases.spectra
local nothing, small_band, with_categories = cases.nothing, cases.small_band, cases.with_categories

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
    { spectral, lists.generate(30, nothing) },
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
    local found =
      dpwb.classify(make(40), lists.generate(40, nothing)):predict(make(60), { level = 0.4 })
    local inside, outside = require("dpwb.classify.geometry").distances(found)
    for i, typicality in ipairs(found.typicality) do
      assert(inside[i] >= 0 and outside[i] >= -1e-9)
      t.equal(inside[i] + outside[i] > 1, typicality < 0.4)
    end
  end
end)

t.test("the discriminant direction is Fisher's, and not that of most variance", function()
  dpwb.seed(26)
  local x = lists.generate(200, function(i)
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
