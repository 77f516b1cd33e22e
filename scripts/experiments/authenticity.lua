-- The food-authenticity comparison: which family of mixtures finds a food's origins unaided?
local dpwb = require "dpwb"
local read_flags = require "figures"
local report = require "report"
local starts = require("dpwb.mixture.options").starts

local authenticity = {}

---@class authenticity.Study
---@field title string
---@field data string the name of a bundled data set
---@field classes string what its classes are, as in "cultivars"
---@field groups integer[]
---@field factors integer[]

---@class authenticity.Pick
---@field fit dpwb.Fit
---@field model string
---@field groups integer
---@field factors? integer
---@field score number
---@field ari number

---What the criteria pick among some cells, and BIC's pick with as many groups as there are classes.
---@class authenticity.Row
---@field name string
---@field bic authenticity.Pick
---@field icl authenticity.Pick
---@field told authenticity.Pick

---@alias authenticity.Data {x: dpwb.Frame, truth: dpwb.Sequence, classes: integer}

local FAMILIES = { "mmtfa", "pgmm", "mclust" }
local DP_SWEEPS = 800 -- enough for a full burn-in

---A bundled data set as z-scores, with its true classes and their number.
---@param name string
---@return authenticity.Data
function authenticity.load(name)
  local frame = dpwb.data.example(name)
  return {
    x = frame:drop("Class"):standardize(),
    truth = frame:column "Class",
    classes = #frame:summarize { by = "Class" },
  }
end

---@param name string
---@param grid dpwb.Grid
---@param data authenticity.Data
---@param model? string to narrow the grid
---@param offset? number the score of the columns that the grid leaves out
---@return authenticity.Row
local function row_of(name, grid, data, model, offset)
  local function pick(criterion, groups)
    local fit = grid:best(criterion, { model = model, groups = groups })
    return {
      fit = fit,
      model = fit.model,
      groups = fit.groups,
      factors = fit.factors,
      score = fit[criterion] + (offset or 0),
      ari = dpwb.metrics.ari(fit.labels, data.truth),
    }
  end
  return { name = name, bic = pick "bic", icl = pick "icl", told = pick("bic", data.classes) }
end

---One of the three picks of each row, as a table.
---@param rows authenticity.Row[]
---@param key "bic"|"icl"|"told"
---@param names_model boolean
---@return string
local function pick_table(rows, key, names_model)
  local picks = {}
  for i, row in ipairs(rows) do
    picks[i] = row[key]
  end
  local columns = {
    { "q", "factors" },
    { key == "icl" and "ICL" or "BIC", "score", decimals = 1 },
    { "ARI", "ari", decimals = 2 },
  }
  if key ~= "told" then table.insert(columns, 1, { "G", "groups" }) end
  if names_model then table.insert(columns, 1, { "model", "model" }) end
  return report.table(picks, columns)
end

---@param rows authenticity.Row[]
---@param label "model"|"method"
local function print_rows(rows, label)
  local names_model = label ~= "model"
  report.side_by_side {
    "\n" .. report.table(rows, { { label, "name" } }),
    "BIC picks\n" .. pick_table(rows, "bic", names_model),
    "ICL picks\n" .. pick_table(rows, "icl", names_model),
    ("Best at G = %d\n"):format(rows[1].told.groups) .. pick_table(rows, "told", names_model),
  }
end

---@param pick authenticity.Pick
---@return string
local function title_of(pick)
  local factors = pick.factors and ", q = " .. pick.factors or ""
  return ("%s, G = %d%s"):format(pick.model, pick.groups, factors)
end

---@param study authenticity.Study
---@param data authenticity.Data
local function print_introduction(study, data)
  local groups, factors = study.groups, study.factors
  local size = "%s: %d samples of %d %s, with %d measurements as z-scores"
  print(size:format(study.title, #data.x, data.classes, study.classes, #data.x:names()))
  local ranges =
    "The models never see the %s. They try G = %d to %d groups and q = %d to %d factors."
  print(ranges:format(study.classes, groups[1], groups[#groups], factors[1], factors[#factors]))
  print(
    ("Larger BIC and ICL are better. ARI is 1 for the true %s, and 0 for chance."):format(
      study.classes
    )
  )
end

---@param grid dpwb.Grid
---@param family authenticity.Row the picks of the whole grid
---@param data authenticity.Data
local function print_classic_six(grid, family, data)
  report.heading "The six classic mixtures of t-factor analyzers"
  local rows = {}
  for i, model in ipairs(dpwb.mixture.models("mmtfa", "classic")) do
    rows[i] = row_of(model, grid, data, model)
  end
  print_rows(rows, "model")
  local function cross_table(lead, pick)
    local crossed = dpwb.metrics.confusion(data.truth, pick.fit.labels)
    return ("%s: %s\n%s"):format(lead, title_of(pick), crossed)
  end
  print()
  report.side_by_side {
    cross_table("BIC's winner", family.bic),
    cross_table(("Best at G = %d"):format(data.classes), family.told),
  }
end

---@param rows authenticity.Row[]
---@param selection dpwb.Selection
local function print_methods(rows, selection)
  report.heading "Against other families, and against choosing the columns"
  print_rows(rows, "method")
  print "\nmmtfa      the six models above"
  print "pgmm       the eight classic mixtures of Gaussian factor analyzers"
  print "mclust     the ten classic Gaussian mixtures"
  print "selection  Gaussian mixtures of the chosen columns; the scores add regressions of the rest"
  local chosen = #selection.left_out == 0 and "all columns"
    or table.concat(selection.variables, ", ")
  print("           It chose " .. chosen .. ".")

  local winner = rows[1]
  for _, row in ipairs(rows) do
    if row.bic.score > winner.bic.score then winner = row end
  end
  local verdict = "\nThe highest BIC of all is that of %s %s, with ARI %.2f."
  print(verdict:format(winner.name, title_of(winner.bic), winner.bic.ari))
  for _, range in ipairs(winner.bic.fit.on_edge) do
    print(("It is on the edge of the range of %s."):format(range))
  end
  print "BIC judges how well a model describes the measurements, so it need not rank as ARI does."
end

---@param rows authenticity.Row[]
---@param data authenticity.Data
local function print_groups(rows, data)
  report.heading "The groups that the models agree on: dpwb.cluster"
  local found = dpwb.cluster(data.x)
  local answers = {}
  for i, row in ipairs(rows) do
    answers[i] = { name = "by BIC, " .. row.name, groups = row.bic.fit.groups, ari = row.bic.ari }
  end
  local ari = dpwb.metrics.ari(data.truth, found.labels)
  table.insert(answers, { name = "dpwb.cluster", groups = found.groups, ari = ari })
  print(("%s\n\n%s\n"):format(found, dpwb.metrics.confusion(data.truth, found.labels)))
  local ari_column = { "ARI", "ari", decimals = 2 }
  print(report.table(answers, { { "answer", "name" }, { "groups", "groups" }, ari_column }))
end

---@param data authenticity.Data
local function print_dirichlet(data)
  report.heading "With no grid: one run of a Dirichlet-process mixture of t components"
  local rows = {}
  for i, covariance in ipairs { "factor", "full" } do
    local posterior = dpwb.dp.mixture(data.x, { covariance = covariance, sweeps = DP_SWEEPS })
    rows[i] = {
      name = covariance,
      groups = posterior.groups,
      ari = dpwb.metrics.ari(posterior.labels, data.truth),
      agree = posterior.converged and "yes" or "no",
      factors = table.concat(posterior.factors or {}, " "),
    }
  end
  print(report.table(rows, {
    { "covariance", "name" },
    { "G", "groups" },
    { "ARI", "ari", decimals = 2 },
    { "chains agree", "agree" },
    { "q of each", "factors" },
  }))
end

---@param study authenticity.Study
function authenticity.run(study)
  local figure, flags = read_flags { starts }
  local data = authenticity.load(study.data)
  print_introduction(study, data)
  local rows = {}
  for i, family in ipairs(FAMILIES) do
    local grid = dpwb.mixture.grid(data.x, {
      family = family,
      models = "classic",
      groups = study.groups,
      starts = flags.starts,
      factors = family ~= "mclust" and study.factors or nil,
    })
    rows[i] = row_of(family, grid, data)
    if family == "mmtfa" then print_classic_six(grid, rows[i], data) end
    figure(("%s-bic-%s"):format(study.data, family), function()
      return dpwb.plot.criteria(grid, { title = study.title .. ": " .. family })
    end)
  end

  local selection =
    dpwb.mixture.select_variables(data.x, { groups = study.groups, starts = flags.starts })
  table.insert(
    rows,
    row_of("selection", selection.grid, data, nil, selection.bic - selection.fit.bic)
  )
  print_methods(rows, selection)
  print_groups(rows, data)
  print_dirichlet(data)

  local fit, shown = rows[1].told.fit, table.move(selection.variables, 1, 4, 1, {})
  figure(study.data .. "-pairs", function()
    return dpwb.plot.pairs(data.x:select(shown), { color = data.truth, fit = fit })
  end)
  figure(study.data .. "-profiles", function()
    return dpwb.plot.profiles(fit)
  end)
end

return authenticity
