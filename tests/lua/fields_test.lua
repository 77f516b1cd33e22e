-- The fields of results: a misspelt one is an error, and a changed one cannot harm the program.
local dpwb = require "dpwb"
local testing = require "testing"
local test, equal, fails = testing.test, testing.equal, testing.fails

local x = dpwb.data.example("faithful"):take(dpwb.range(1, 60))

local function read(object, key)
  return function()
    return object[key]
  end
end

test("a misspelt field of any result is an error that names the right one", function()
  local grid = dpwb.mixture.grid(x, { models = "VVV", groups = 2 })
  local fit, means = grid:best(), dpwb.dp.means(x, { groups_hint = 2 })
  local posterior = dpwb.dp.mixture(x, { method = "variational" })
  for _, case in ipairs {
    { fit, "BIC", "bic" },
    { fit, "classification", "labels" },
    { fit, "predcit", "predict" },
    { fit.components[1], "means", "mean" },
    { fit:predict(x), "typicallity", "typicality" },
    { grid, "cell", "cells" },
    { grid.cells[1], "BIC", "bic" },
    { means, "centres", "centers" },
    { means:predict(x), "distance", "distances" },
    { posterior, "Rhat", "rhat" },
    { posterior:predict(x), "label", "labels" },
    { dpwb.process.crp(5), "size", "sizes" },
    { dpwb.process.polya_urn(5), "count", "counts" },
    { dpwb.process.stick_breaking(5), "weight", "weights" },
    { dpwb.metrics.confusion({ 1 }, { 1 }), "count", "counts" },
    { dpwb.mixture.select_variables(x, { groups = 2, models = "EII" }), "BIC", "bic" },
  } do
    fails(read(case[1], case[2]), "fields_test.lua", case[2], ('did you mean "%s"'):format(case[3]))
  end
  fails(read(means, "quokka"), "this dp_means has no field", "it has centers, columns")
end)

test("a field that does not apply is nil", function()
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 2 })
  equal(fit.factors, nil)
  equal(fit.components[1].df, nil)
  local unscored = dpwb.mixture.grid(x, { models = "VVV", groups = { 1, 50 } }).cells[2]
  equal(unscored.bic, nil)
  equal(unscored.factors, nil)
  equal(dpwb.dp.mixture(x, { method = "variational" }).chains, nil)
  equal(dpwb.process.stick_breaking(5).atoms, nil)
  equal(dpwb.metrics.confusion({ 1 }, { 1 })[2], nil)
end)

local wide = dpwb.data.example("iris"):drop "Class"

local function sampled(rows)
  return dpwb.dp.mixture(rows or x, { prior = {}, sweeps = 8, chains = 1 })
end

local function approximated()
  return dpwb.dp.mixture(x, { method = "variational" })
end

local function centred(rows)
  return dpwb.dp.means(rows or x, { groups_hint = 2 })
end

local function changed(object, key, value)
  object[key] = value
  return object
end

test("a result whose parts no longer match is refused", function()
  local longer = dpwb.random.normal { count = 100 }
  local ragged = dpwb.dp.mixture(x, { method = "variational", prior = {} })
  ragged._data.columns[2] = longer
  for _, case in ipairs {
    { changed(sampled(), "fitted_rows", 0), "coclustering", "fitted_rows does not match" },
    { changed(sampled(), "fitted_rows", 30), "coclustering", "no such row" },
    { changed(sampled(), "labels", longer), "coclustering", "no such row" },
    { changed(approximated(), "labels", longer), "coclustering", "no such row" },
    { ragged, "coclustering", "differ in length" },
    { changed(sampled(), "_predictive", {}), "predict", "clusters do not match" },
    { changed(centred(), "_centers", centred(wide).centers), "predict", "centres do not match" },
  } do
    fails(function()
      case[1][case[2]](case[1], case[2] == "predict" and x or nil)
    end, case[3])
  end
end)

-- Calls visit(holder, key) for the first two items and every named field, at any depth.
local function each_field(holder, visit, seen)
  seen[holder] = true
  local keys = {}
  for key in next, holder do
    if type(key) == "string" or key <= 2 then table.insert(keys, key) end
  end
  for _, key in ipairs(keys) do
    local value = rawget(holder, key)
    visit(holder, key)
    if type(value) == "table" and not seen[value] then each_field(value, visit, seen) end
  end
end

local function use(object)
  pcall(tostring, object)
  for name, argument in pairs { predict = x, coclustering = { 1, 60 }, frame = false } do
    pcall(function()
      object[name](object, argument or nil)
    end)
  end
  pcall(dpwb.plot.trace, object)
  pcall(dpwb.plot.profiles, object)
  pcall(dpwb.plot.scatter, x, { fit = object })
end

local few, many = dpwb.random.normal { count = 1 }, dpwb.random.normal { count = 240 }
local VALUES = { 0, -1, 7, 1e5, 0 / 0, "", "text", false, true, {}, few, many }
table.insert(VALUES, dpwb.random.normal { count = 0 })
table.insert(VALUES, dpwb.random.dirichlet({ 1 }, { count = 3 }))
table.insert(VALUES, dpwb.process.crp(500).labels)

-- Calls try() with each of the values in the field, and then nil, and puts its own value back.
local function with_each_value(holder, key, try)
  local own = rawget(holder, key)
  for i = 1, #VALUES + 1 do
    rawset(holder, key, VALUES[i])
    try()
  end
  rawset(holder, key, own)
end

-- A fault here ends the process, and a stray read does so under AddressSanitizer.
test("no change to any field of a result harms the program, or the result once undone", function()
  local once = x:take(dpwb.range(1, 20))
  for _, object in ipairs {
    sampled(),
    sampled(once:append(once):append(once)),
    approximated(),
    centred(),
    centred():predict(x),
    sampled():predict(x),
    dpwb.process.crp(9),
    dpwb.process.polya_urn(9),
    dpwb.process.stick_breaking(9),
    dpwb.metrics.confusion({ 1, 2 }, { 1, 2 }),
  } do
    local before = tostring(object)
    each_field(object, function(holder, key)
      with_each_value(holder, key, function()
        use(object)
      end)
    end, {})
    equal(tostring(object), before)
  end
end)

local function each_public_field(object, visit)
  local private = {}
  for key, value in next, object do
    if key:find "^_" then private[value] = true end
  end
  each_field(object, function(holder, key)
    if not private[rawget(holder, key)] then visit(holder, key) end
  end, private)
end

local flowers = wide:take(dpwb.range(31, 70))
local FACTORS = { model = "mmtfa:CCCC", groups = 2, factors = 1, starts = 1 }

-- What the engine says of some rows under a fit.
local function answers(fit)
  local prediction = fit:predict(flowers)
  local drawn = fit:sample(3, { seed = 1 })
  return { prediction.log_density, prediction.typicality, fit:scores(flowers):row(1), drawn:row(1) }
end

local function use_fit(fit, path)
  use(fit)
  pcall(fit.save, fit, path)
  pcall(fit.impute, fit, flowers)
  pcall(dpwb.plot.loadings, fit)
  pcall(dpwb.plot.scatter, flowers, { fit = fit })
  pcall(dpwb.mixture.fit, flowers, { model = "EII", initial = fit, max_iterations = 2 })
end

test("no change to a fit's or a prediction's public fields reaches the engine", function()
  local fit, path = dpwb.mixture.fit(flowers, FACTORS), testing.file "model.json"
  local expected, prediction = answers(fit), fit:predict(flowers)
  assert(fit.components and fit.labels and fit.posterior and fit.sizes and fit.reading)
  for _, object in ipairs { fit, prediction } do
    each_public_field(object, function(holder, key)
      with_each_value(holder, key, function()
        if object == fit then use_fit(fit, path) end
        use(prediction)
        equal(answers(fit), expected, key)
      end)
    end)
  end
end)

test("a grid's fits are those that it fitted, whatever a script writes in its cells", function()
  local options = { models = FACTORS.model, groups = 2, factors = 1, starts = 1 }
  local grid = dpwb.mixture.grid(flowers, options)
  local expected = answers(grid:best())
  each_public_field(grid, function(holder, key)
    with_each_value(holder, key, function()
      use(grid)
      pcall(dpwb.plot.criteria, grid)
      for name, argument in pairs { best = "bic", fit = 1 } do
        local is_found, fit = pcall(grid[name], grid, argument)
        if is_found then equal(answers(fit), expected, key) end
      end
    end)
  end)
end)
