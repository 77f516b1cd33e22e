-- dpwb.mixture
local Grid = require "dpwb.mixture.grid"
local background = require "dpwb.mixture.background"
local checkpoint = require "dpwb.checkpoint"
local document = require "dpwb.mixture.document"
local evidence = require "dpwb.evidence"
local given = require "dpwb.mixture.given"
local ladder = require "dpwb.mixture.search.ladder"
local models = require "dpwb.mixture.models"
local modes = require "dpwb.mixture.modes"
local one_group = require "dpwb.mixture.one_group"
local sampling = require "dpwb.data.sampling"
local schema = require "dpwb.schema"
local search = require "dpwb.mixture.search"
local selection = require "dpwb.mixture.selection"
local session = require "dpwb.native.session"
local shared = require "dpwb.mixture.options"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"

require "dpwb.mixture.methods"
require "dpwb.mixture.projection"
require "dpwb.mixture.saved"
require "dpwb.mixture.stored"

---@class dpwb.mixture
local mixture = {
  new = given.new,
  load = document.load,
  select_variables = selection.run,
  test_groups = evidence.test_groups,
}

topics.describe(mixture, {
  name = "mixture",
  summary = "Finite mixtures of Gaussian and t components, for clustering and classification.",
  details = "There are 78 models in four families, all on one scale of likelihood. Missing cells "
    .. "are handled by maximum likelihood. Full covariances take up to 2,000 columns; factor "
    .. "models take any number.",
  example = 'print(dpwb.mixture.fit(dpwb.data.example "faithful", { groups = 2 }))',
})

local GRID_OPTIONS = schema.new(
  { shared.family, shared.models, shared.groups, shared.factors },
  shared.fitting,
  { checkpoint.option }
)

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.MixtureGridOptions
---@return dpwb.Grid
function mixture.grid(x, options)
  local checked = GRID_OPTIONS:check(options)
  local data = training.new(x, checked)
  local chosen = models.resolve(checked.models, checked.family, #data.names, "models")
  local journal <close> = checkpoint.of_grid(data, checked)
  checked.checkpoint, checked.finishes_few = journal, true
  return Grid.new(search.run(x, data, chosen, checked))
end

topics.describe(mixture.grid, {
  name = "mixture.grid",
  call = "(x, options)",
  summary = "Fits every combination of model, groups and factors, and ranks them.",
  details = "Varied starts race, and each cell also starts from its neighbours' optima, so a cell "
    .. "may beat a lone fit. A cell that cannot be fitted gets a reason and stops nothing.",
  options = GRID_OPTIONS,
  returns = "a grid",
  example = [[
local wine = dpwb.data.example "wine"
local grid = dpwb.mixture.grid(wine:drop "Class", { groups = dpwb.range(1, 4) })
print(grid)
print(dpwb.metrics.ari(grid:best("bic").labels, wine:column "Class"))]],
})

local FIT_OPTIONS = schema.new(
  {
    {
      "family",
      shared.FAMILY,
      '"mclust" (Gaussian; the default), "teigen" (t), "pgmm" (Gaussian factor analyzers) or '
        .. '"mmtfa" (t factor analyzers).',
    },
    { "model", schema.string, "The model's name. By default, the family's best by BIC." },
    {
      "groups",
      shared.GROUPS,
      "The number of groups. By default that of `initial` or `known`. Otherwise it is one, unless a "
        .. "test finds more; and then the best by BIC, of 1 to 9 or as many more as the data asks.",
    },
    {
      "factors",
      shared.FACTORS,
      "The number of factors, for pgmm and mmtfa. By default, BIC's pick.",
    },
  },
  shared.fitting,
  {
    {
      "on_iteration",
      schema.callback,
      "Called with each iteration of the winning run and its log-likelihood. Returning true stops it.",
    },
  }
)

---Leaves only the cells of one group, unless there is evidence of more. A sample cannot show a rare one.
---@param found dpwb.Search
local function settle_groups(found)
  ladder.climb(found)
  local best, data, seed = search.best(found), found.data, found.options.seed or session.seed()
  if not best or best.groups == 1 then return end
  local sample = sampling.draw(data.rows, background.member_weights(best._state), seed)
  if not sample.is_all and modes.is_rare_peak(best._state, best.groups) then return end
  if one_group.test(data, sample, seed).has_groups then return end
  local single = {}
  for _, cell in ipairs(found.cells) do
    if cell.groups == 1 and cell.bic then table.insert(single, cell) end
  end
  found.cells = single[1] and single or found.cells
end

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.MixtureFitOptions
---@return dpwb.Fit
function mixture.fit(x, options)
  local checked = FIT_OPTIONS:check(options)
  for _, key in ipairs { "family", "groups", "factors" } do
    checked[key] = checked[key] and { checked[key] }
  end
  local data = training.new(x, checked)
  local is_open = not (
    checked.groups
    or checked.initial
    or checked.fixed
    or checked.covariates
    or data.known
  )
  local chosen = models.resolve({ checked.model or "all" }, checked.family, #data.names, "model")
  checked.finishes_few = true
  local found = search.run(x, data, chosen, checked, is_open and settle_groups or nil)
  return Grid.new(found):best "bic"
end

topics.describe(mixture.fit, {
  name = "mixture.fit",
  call = "(x, options)",
  summary = "Fits one mixture by maximum likelihood.",
  details = "BIC picks whichever of model, groups and factors is left out. If there is no proper "
    .. "fit, the error gives the reason. Latent class analysis is `categorical`, and latent profile "
    .. 'analysis the model "EEI" or "VVI".',
  options = FIT_OPTIONS,
  returns = "a fit",
  example = [[
local wine = dpwb.data.example "wine"
local options = { family = "mmtfa", model = "UUC", groups = 3, factors = 2 }
print(dpwb.mixture.fit(wine:drop "Class", options))]],
})

local SET = schema.choice { "all", "classic" }

---@param family? "mclust"|"teigen"|"pgmm"|"mmtfa"|"all"
---@param set? "all"|"classic"
---@return string[]
function mixture.models(family, set)
  family = schema.check("the family", shared.FAMILIES.item, family == nil and "mclust" or family)
  set = schema.check("the set", SET, set == nil and "all" or set)
  local names = {}
  for i, model in ipairs(models.resolve({ set }, { family }, family == "lca" and 0 or 2, "set")) do
    names[i] = family == "all" and model.family .. ":" .. model.name or model.name
  end
  return names
end

topics.describe(mixture.models, {
  name = "mixture.models",
  call = "(family, set)",
  summary = 'The names of a family\'s models: "all" (the default) or the "classic" ones.',
  details = 'For the family "all", each name comes with its family, as in "mmtfa:UUUC".',
  returns = "a list of strings",
  example = 'print(table.concat(dpwb.mixture.models("mmtfa", "classic"), " "))',
})

return mixture
