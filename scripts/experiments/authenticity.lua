-- The food-authenticity comparison: which family of mixtures finds a food's origins unaided?
local dpwb = require "dpwb"
local report = require "report"

local authenticity = {}

---@class authenticity.Study
---@field title string
---@field data string the name of a bundled data set
---@field classes string what its classes are, as in "cultivars"
---@field groups integer[]
---@field factors integer[]

---What the criteria pick among some cells, and BIC's pick with as many groups as there are classes.
---@alias authenticity.Picks {name: string, bic: dpwb.Fit, icl: dpwb.Fit, told: dpwb.Fit}

local FAMILIES = { "mmtfa", "pgmm", "mclust" }

---A bundled data set as z-scores, its classes, and their number.
---@param name string
---@return dpwb.Frame
---@return dpwb.Sequence
---@return integer
function authenticity.load(name)
  local frame = dpwb.data.example(name)
  return frame:drop("Class"):standardize(), frame:column "Class", #frame:summarize { by = "Class" }
end

---@param name string
---@param grid dpwb.Grid
---@param classes integer
---@param model? string
---@return authenticity.Picks
local function pick(name, grid, classes, model)
  return {
    name = name,
    bic = grid:best("bic", { model = model }),
    icl = grid:best("icl", { model = model }),
    told = grid:best("bic", { model = model, groups = classes }),
  }
end

---One of the three picks of each row, as a table.
---@param rows authenticity.Picks[]
---@param key "bic"|"icl"|"told"
---@param truth dpwb.Sequence
---@param names_model boolean
---@return string
local function pick_table(rows, key, truth, names_model)
  local criterion, columns = key == "icl" and "icl" or "bic", {}
  local function add(name, field, decimals)
    local function value(row)
      local fit = row[key]
      return field == "ari" and dpwb.metrics.ari(fit.labels, truth) or fit[field]
    end
    table.insert(columns, { name, value, decimals = decimals })
  end
  if names_model then add("model", "model") end
  if key ~= "told" then add("G", "groups") end
  add("q", "factors")
  add(criterion:upper(), criterion, 1)
  add("ARI", "ari", 2)
  return report.table(rows, columns)
end

---@param rows authenticity.Picks[]
---@param label string what the rows are
---@param truth dpwb.Sequence
local function print_picks(rows, label, truth)
  local function name(row)
    return row.name
  end
  local names_model = label ~= "model"
  report.side_by_side {
    "\n" .. report.table(rows, { { label, name } }),
    "BIC picks\n" .. pick_table(rows, "bic", truth, names_model),
    "ICL picks\n" .. pick_table(rows, "icl", truth, names_model),
    ("Best at G = %d\n"):format(rows[1].told.groups)
      .. pick_table(rows, "told", truth, names_model),
  }
end

---@param lead string
---@param fit dpwb.Fit
---@param truth dpwb.Sequence
---@return string
local function cross_table(lead, fit, truth)
  local crossed = dpwb.metrics.confusion(truth, fit.labels)
  return ("%s: %s, G = %d, q = %d\n%s"):format(lead, fit.model, fit.groups, fit.factors, crossed)
end

---@param study authenticity.Study
---@param x dpwb.Frame
---@param classes integer
local function print_introduction(study, x, classes)
  local groups, factors = study.groups, study.factors
  print(("%s: %d samples, %d measurements as z-scores"):format(study.title, #x, #x:names()))
  print(("The models are not told the %d %s."):format(classes, study.classes))
  local ranges = "They try G = %d to %d groups, and q = %d to %d factors."
  print(ranges:format(groups[1], groups[#groups], factors[1], factors[#factors]))
  print "For BIC and ICL, larger is better."
  print(("ARI is 1 if the groups are the %s, and 0 for chance."):format(study.classes))
end

---@param study authenticity.Study
function authenticity.run(study)
  local x, truth, classes = authenticity.load(study.data)
  print_introduction(study, x, classes)

  local grids, methods = {}, {}
  for i, family in ipairs(FAMILIES) do
    grids[i] = dpwb.mixture.grid(x, {
      family = family,
      models = "classic",
      groups = study.groups,
      factors = family ~= "mclust" and study.factors or nil,
    })
    methods[i] = pick(family, grids[i], classes)
  end

  report.heading "The six classic mixtures of t-factor analyzers"
  local models = {}
  for i, model in ipairs(dpwb.mixture.models("mmtfa", "classic")) do
    models[i] = pick(model, grids[1], classes, model)
  end
  print_picks(models, "model", truth)
  print()
  report.side_by_side {
    cross_table("BIC's winner", methods[1].bic, truth),
    cross_table(("Best with %d groups"):format(classes), methods[1].told, truth),
  }

  report.heading "Against the other classic families"
  print "mmtfa: the six above. pgmm: eight Gaussian factor models. mclust: ten Gaussian models.\n"
  print_picks(methods, "family", truth)
end

return authenticity
