-- A map with every kind of result that dpwb 0.1.0 could keep in a checkpoint. README.md tells how
-- 0.1.0 ran it.
local dpwb = require "dpwb"
local mixture = dpwb.mixture

local flowers = dpwb.data.example("iris"):take(dpwb.range(1, 150, 3))
local x, species = flowers:drop "Class", flowers:column "Class"
local some = x:take { 1, 20, 40 }
local gaps = x:with("Petal.Width", function(row, i)
  return i % 7 == 0 and 0 / 0 or row["Petal.Width"]
end)
-- A checkpoint refers to the frames that a function reaches, so one is reached as a global.
-- luacheck: read globals ERUPTIONS
_G.ERUPTIONS = dpwb.data.example("faithful"):take(dpwb.range(1, 60))

local function pick(value, names)
  local found = {}
  for name in names:gmatch "%S+" do
    found[name] = value[name]
  end
  return found
end

local function each(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

local function of_frame(frame)
  local names = frame:names()
  return each(#names, function(j)
    return { names[j], frame:column(j) }
  end)
end

local function of_component(component)
  return pick(component, "name weight mean covariance df loadings noise")
end

local function of_prediction(prediction)
  return pick(prediction, "labels posterior log_density")
end

local function of_model(fit, rows)
  local found = pick(fit, "family model groups factors parameter_count columns center scale")
  found.components = each(fit.groups, function(g)
    return of_component(fit.components[g])
  end)
  found.predicted = of_prediction(fit:predict(rows or some))
  found.scores = fit.factors and of_frame(fit:scores(some))
  return found
end

local function of_fit(fit, rows)
  return {
    of_model(fit, rows),
    pick(
      fit,
      "labels posterior sizes loglik count bic icl icl_andrews aic sabic entropy converged"
    ),
    pick(fit, "iterations trace starts hits is_df_held on_edge standardized"),
    rawget(fit, "note") or false,
    of_frame(fit:impute(rows or gaps:take { 7, 14 })),
  }
end

local function of_grid(grid)
  local cells = each(#grid.cells, function(i)
    return pick(grid.cells[i], "family model groups status reason loglik bic starts hits")
  end)
  return { cells, pick(grid, "columns standardized"), of_fit(grid:best "icl"), #grid:frame() }
end

local function of_posterior(posterior)
  return {
    pick(posterior, "labels groups sizes group_probabilities alpha ess rhat converged bound"),
    pick(posterior.components[1], "weight mean covariance"),
    of_frame(posterior.trace),
    of_prediction(posterior:predict(some)),
    posterior:coclustering { 1, 2, 30 },
  }
end

local function fields(names)
  return function(value)
    return pick(value, names)
  end
end

local function fit(options, data)
  options.groups = options.groups or not options.known and 2 or nil
  return mixture.fit(data or x, options)
end

local function calibrated()
  local found = fit { model = "EEE" }
  assert(found:predict(some).typicality)
  return found
end

local function typicality(found)
  return found:predict(some).typicality
end

-- Each has a name, a function that makes the value, and one that says what users see of it.
-- stylua: ignore
local KINDS = {
  { "plain values", function() return { 0.1, 1 << 62, "text", false, { a = { 1 } } } end,
    function(value) return value end },
  { "frame", function() return flowers:take { 1, 30 } end, of_frame },
  { "columns of an outer frame", function() return flowers:select { "Class", "Sepal.Width" } end,
    of_frame },
  { "standardized frame", function() return gaps:standardize() end,
    function(frame) return { of_frame(frame), of_frame(some:standardize { like = frame }) } end },
  { "labels and a matrix", function() return pick(fit { model = "EEE" }, "labels posterior") end,
    fields "labels posterior" },
  { "random draws", function() return dpwb.random.normal(0, 1, { count = 3 }) end,
    function(draws) return draws end },
  { "mclust", function() return fit { model = "VVV" } end, of_fit },
  { "diagonal", function() return fit { model = "VEI", standardize = false } end, of_fit },
  { "teigen", function() return fit { family = "teigen", model = "UUUU" } end, of_fit },
  { "pgmm", function() return fit { family = "pgmm", model = "CUU", factors = 1 } end, of_fit },
  { "mmtfa", function() return fit { family = "mmtfa", model = "UCCC", factors = 1 } end, of_fit },
  { "missing cells", function() return fit({ model = "EEE" }, gaps) end, of_fit },
  { "known classes and a new one", function()
    local known = each(#x, function(i) return i % 2 == 0 and i < 33 and species[i] end)
    return fit({ model = "EEE", groups = 3, known = known }, gaps)
  end, of_fit },
  { "numbered classes", function()
    return fit { model = "EII", known = each(#x, function(i) return i % 2 == 0 and 30 or 4 end) }
  end, of_fit },
  { "weights", function()
    return fit { model = "EEE", row_weights = each(#x, function(i) return i % 3 / 2 end) }
  end, of_fit },
  { "one column of a global", function() return fit({ model = "V" }, ERUPTIONS:select "waiting") end,
    function(found) return of_fit(found, { 50, 80 }) end },
  { "unconverged, with a field of the script's", function()
    local found = fit { model = "VVV", groups = 3, max_iterations = 2 }
    found.note = "mine"
    return found
  end, of_fit },
  { "calibrated", calibrated, typicality },
  { "given", function()
    local components = { { weight = 1, mean = { 5, 3, 4, 1 }, covariance = 2, df = 5 } }
    return mixture.new { components = components, columns = x:names() }
  end, function(found) return { of_model(found), typicality(found) } end },
  { "loaded", function()
    local path = os.tmpname()
    fit({ model = "EEE" }):save(path)
    local loaded = mixture.load(path)
    os.remove(path)
    return loaded
  end, function(found) return { of_model(found), found.sizes, found.bic, typicality(found) } end },
  { "component", function() return fit({ model = "VVV" }).components[2] end, of_component },
  { "prediction", function() return calibrated():predict(gaps:take { 7, 30 }) end,
    function(prediction) return { of_prediction(prediction), prediction.typicality } end },
  { "grid", function()
    return mixture.grid(x, { models = { "EII", "VVV" }, groups = { 1, 2, 12 } })
  end, of_grid },
  { "selection", function()
    return mixture.select_variables(x, { models = "EEE", groups = { 1, 2 } })
  end, function(chosen)
    return { pick(chosen, "variables left_out bic"), of_frame(chosen.steps), chosen.fit.labels,
      chosen.grid:best().bic }
  end },
  { "dp.means", function() return dpwb.dp.means(x, { lambda = 4 }) end, function(found)
    return { pick(found, "groups labels sizes centers cost objective lambda converged"),
      pick(found:predict(some), "labels distances") }
  end },
  { "dp.means prediction", function() return dpwb.dp.means(x, { lambda = 4 }):predict(some) end,
    fields "labels distances" },
  { "Gibbs", function() return dpwb.dp.mixture(x, { sweeps = 20, chains = 1 }) end, of_posterior },
  { "variational", function()
    return dpwb.dp.mixture(x, { method = "variational", covariance = "diagonal" })
  end, of_posterior },
  { "posterior prediction", function()
    return dpwb.dp.mixture(x, { method = "variational" }):predict(some)
  end, of_prediction },
  { "restaurant", function() return dpwb.process.crp(10) end, fields "labels sizes" },
  { "urn", function() return dpwb.process.polya_urn(10) end, fields "values labels" },
  { "stick", function() return dpwb.process.stick_breaking(4) end, fields "weights" },
  { "confusion", function() return dpwb.metrics.confusion(fit({ model = "EEE" }).labels, species) end,
    function(confusion) return of_frame(confusion:frame()) end },
}

local study = { KINDS = KINDS, made = 0 }

-- The values of all kinds. 0.1.0 sees only the frames that this function itself names.
function study.run(options)
  return dpwb.map(dpwb.range(1, #KINDS), function(i)
    assert(x and flowers and gaps and ERUPTIONS)
    study.made = study.made + 1
    return KINDS[i][2]()
  end, options)
end

-- A map whose items are frames, to whose columns its results refer.
function study.run_on_frames(options)
  return dpwb.map({ x, gaps }, function(frame)
    study.made = study.made + 1
    return frame:select "Petal.Width"
  end, options)
end

return study
