local by_hand = require "by_hand"
local dpwb = require "dpwb"
local json = require "dpwb.native.json"
local planted = require "planted"
local t = require "testing"

local CLASSES = "tests/saved/version-1-classes.json"

local function load_text(contents)
  return dpwb.mixture.load(t.file("model.json", contents))
end

local function check_round_trip(fit, x, label)
  local path = t.file "fit.json"
  fit:save(path)
  local loaded, contents = dpwb.mixture.load(path), t.read(path)
  for key in
    ("family model groups factors loglik bic icl parameter_count count sizes columns center scale standardized components"):gmatch "%S+"
  do
    t.equal(loaded[key], fit[key], label .. " " .. key)
  end
  for _, key in ipairs { "labels", "posterior", "log_density", "typicality" } do
    t.equal(loaded:predict(x)[key], fit:predict(x)[key], label .. " " .. key)
  end
  t.equal(loaded:sample(3, { seed = 1 }), fit:sample(3, { seed = 1 }), label)
  loaded:save(path)
  t.equal(t.read(path), contents, label)
end

t.test("every model comes back to the last bit, in any units and under any names", function()
  local names = { "=1+1", 'it\'s "x"', "µg/\u{1F9EA}", "a\nb", "1100" }
  for _, model in ipairs(planted.models()) do
    local rows, known = planted.sample(model, 80), {}
    local unit, shift = 10.0 ^ math.random(-100, 100), math.random(0, 1000)
    local classes = ({ { 7, 2.5 }, { "é", "NA" } })[math.random(3)]
    for i, row in ipairs(rows) do
      for j, value in ipairs(row) do
        row[j] = math.random(30) > 1 and unit * (value + shift) or 0 / 0
      end
      known[i] = classes and i % 2 == 0 and classes[i <= 48 and 1 or 2]
    end
    local x, name = dpwb.data.frame(rows, names), model.family .. ":" .. model.name
    local fit = dpwb.mixture.fit(x, {
      model = name,
      groups = classes and 2 or math.random(2),
      factors = model.loadings and math.random(2),
      known = classes and known,
      standardize = math.random(2) == 1,
      starts = 1,
      max_iterations = 20,
    })
    check_round_trip(fit, x, name)
  end
end)

t.test("so do fits of one column, and given mixtures", function()
  local waiting = dpwb.data.example("faithful"):select "waiting"
  for _, model in ipairs { "E", "V", "mclust:VVV", "teigen:UIIU", "teigen:CCCC" } do
    check_round_trip(dpwb.mixture.fit(waiting, { model = model, groups = 2 }), waiting, model)
  end
  local given = dpwb.mixture.new { components = { { weight = 1, mean = 70, covariance = 0.1 } } }
  check_round_trip(given, waiting, "given")
end)

-- The components in the data's units, from a document as docs/saved-models.md describes it.
local function components_of(document)
  for _, component in ipairs(document.components) do
    local given, loadings, covariance = component.covariance, component.loadings, {}
    for i, scale in ipairs(document.scale) do
      component.mean[i], covariance[i] = document.center[i] + scale * component.mean[i], {}
      for j, other in ipairs(document.scale) do
        local own = (component.noise or given)[i]
        own = type(own) == "table" and own[j] or i == j and own or 0
        covariance[i][j] = scale
          * other
          * (own + (loadings and loadings[i][1] * loadings[j][1] or 0))
      end
    end
    component.covariance = covariance
  end
  return document.components
end

-- These files must stay as they are: users hold others like them.
t.test("files of version 1 are read as the format says", function()
  for name, x in pairs {
    classes = dpwb.data.example("iris"):select { 2, 3, 4 },
    factors = dpwb.data.example("crabs"):drop "Class",
    given = dpwb.data.frame({ { 1, 2 }, { 3, -1 } }, { "x", "y" }),
  } do
    local path = ("tests/saved/version-1-%s.json"):format(name)
    local components, found =
      components_of(json.decode(t.read(path))), dpwb.mixture.load(path):predict(x)
    for i, row in ipairs(x) do
      t.near(found.log_density[i], by_hand.loglik(components, { row }), 1e-9, name)
    end
  end
  local found = dpwb.mixture.load(CLASSES):predict(dpwb.data.example("iris"):take { 1, 60, 110 })
  t.equal(found.labels, { "setosa", "versicolor", "virginica" })
  t.near(
    dpwb.mixture.load("tests/saved/version-1-given.json"):predict({ { -2, 0 } }).typicality,
    { math.exp(-2) },
    1e-12
  )
end)

t.test("files of version 2 with every kind of column keep opening", function()
  local path = "tests/saved/version-2-latent.json"
  local density = 0
  for _, own in ipairs(json.decode(t.read(path)).components) do
    density = density + own.weight * own.probabilities[1][2] * own.probabilities[2][3]
  end
  local row = dpwb.data.frame { txt = { "green" }, code = { 30 }, visits = { false } }
  t.near(dpwb.mixture.load(path):predict(row).log_density, { math.log(density) }, 1e-12)
  local mixed = dpwb.mixture.load "tests/saved/version-2-mixed.json"
  t.equal(mixed.levels, { code = { 10, 20, 30 }, h = { 0 }, txt = { "01", "green", "red" } })
  assert(mixed.noise and mixed.powers and mixed.prior and mixed.components[1].counts.visits)
end)

local function refused(contents, ...)
  t.fails(function()
    load_text(contents)
  end, "saved_test.lua:", "model.json", ...)
end

t.test("a newer file, or another kind of file, is refused", function()
  refused(t.read(CLASSES):gsub('"version": 1', '"version": 3'), "version 3", "newer dpwb")
  refused("", "not a saved model")
  refused("x,y\n1,2\n", "not a saved model")
  refused('{"version": 1}', "not a saved model")
  refused(("["):rep(5000), "not a saved model")
  t.fails(function()
    dpwb.mixture.load "no/such.json"
  end, "cannot read no/such.json")
end)

t.test("a file that is cut short or has a digit changed is refused", function()
  local contents = t.read(CLASSES)
  for _ = 1, 50 do
    refused(contents:sub(1, math.random(#contents - 2)), "damaged")
  end
  for at in contents:gmatch "%d%.()%d" do
    local digit = (contents:sub(at, at) + 1) % 10
    refused(contents:sub(1, at - 1) .. digit .. contents:sub(at + 1), "damaged", "checksum")
  end
  t.equal(load_text((contents:gsub("\n *", "\r\n"))).bic, dpwb.mixture.load(CLASSES).bic)
end)

t.test("without a checksum, each value is still checked", function()
  for _, change in ipairs {
    { "scale", { 1, 0, 1 }, 'item 2 of "scale"' },
    { "center", { 1 }, '"center" must have 3 numbers' },
    { "columns", { "a", "a", "b" }, 'two columns are named "a"' },
    { "model", "XYZ", '"XYZ"' },
    { "components", {}, '"components"' },
    { "typicality", { tails = { 0.5, 0.2 } }, '"tails" must rise' },
    { "reading", { decimal = ";" }, '"decimal" must be' },
    { "fit", 3, '"fit" must be a table' },
  } do
    local document = json.decode(t.read(CLASSES))
    document.checksum, document[change[1]] = nil, change[2]
    refused(json.encode(document), "is damaged: ", change[3])
  end
end)

t.test("a model remembers how a script read its cells", function()
  local reading = { missing = { -999, "n.d." }, below_limit = 0.25, decimal = "." }
  local path = t.file("train.csv", "id;x\nA;1,200\nB;-999\nC;<8\nD;n.d.\nE;900\nF;1,500\n")
  local x = dpwb.data.read_csv(path, reading):drop "id"
  dpwb.mixture.fit(x:take({ 1, 3 }):append(x:take { 5, 6 }), { groups = 1 }):save(t.file "m.json")
  local loaded = dpwb.mixture.load(t.file "m.json")
  t.equal(loaded.reading, reading)
  local batch =
    dpwb.data.read_csv(t.file("new.csv", "x;y\n3,010;1\n-999.0;1\n<2;1\n"), loaded.reading)
  t.equal(batch:column "x", { 3010, 0 / 0, 0.5 })
  t.equal(next(dpwb.mixture.load(CLASSES).reading), nil)
end)

t.test("a save that fails leaves the old file", function()
  local path = t.file("old.json", "old")
  local fit =
    dpwb.mixture.new { columns = "\xff", components = { { weight = 1, mean = 0, covariance = 1 } } }
  t.fails(function()
    fit:save(path)
  end, "not UTF-8")
  t.equal(t.read(path), "old")
end)
