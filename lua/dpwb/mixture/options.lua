-- The options that fits, grids and variable selection share.
local background = require "dpwb.mixture.background"
local covariates = require "dpwb.evidence.covariates"
local kinds = require "dpwb.mixture.kinds"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local schema = require "dpwb.schema"

local options = {}

options.MOST_GROUPS = 1000
options.GROUPS = schema.integer { least = 1, most = options.MOST_GROUPS }
options.FACTORS = schema.integer { least = 1, most = 1000 }
local FAMILY_NAMES = lists.extend(lists.copy(models.FAMILIES), { "lca" })
options.FAMILY = schema.choice(FAMILY_NAMES)
options.FAMILIES = schema.list(schema.choice { "all", table.unpack(FAMILY_NAMES) })

---@type dpwb.Option
options.family = {
  "family",
  options.FAMILIES,
  'The families to search: "mclust" (Gaussian; the default), "teigen" (t), "pgmm" (Gaussian '
    .. 'factor analyzers), "mmtfa" (t factor analyzers) or "all". A table without plain numbers has the '
    .. 'one family "lca".',
}

---@type dpwb.Option
options.models = {
  "models",
  schema.list(schema.string),
  'Model names, "classic" or "all". Where families share a name, write it as "mmtfa:UUC".',
  default = "all",
}

---@type dpwb.Option
options.groups = {
  "groups",
  schema.list(options.GROUPS),
  "The numbers of groups: 1 to 9 by default, or the number of known classes.",
}

---@type dpwb.Option
options.factors = {
  "factors",
  schema.list(options.FACTORS),
  "The numbers of factors, for pgmm and mmtfa. By default 1 to 3, and then more for as long as "
    .. "the most wins.",
}

---@type dpwb.Option
options.standardize = {
  "standardize",
  schema.boolean,
  "Whether the model's constraints apply to z-scores, so that units do not matter. Results are "
    .. "in the data's own units either way.",
  default = true,
}

---@type dpwb.Option
options.starts = {
  "starts",
  schema.integer { least = 1, most = 10000 },
  "The effort of the search: more starts take longer and miss fewer optima.",
  default = 10,
}

---@type dpwb.Option
options.row_weights = {
  "row_weights",
  schema.sequence,
  "A frequency for each row: 3 counts it three times, and 0 leaves it out of the fit.",
}

local START = schema.kind(
  "labels, a posterior, a fit or a function",
  "dpwb.Sequence|dpwb.Fit|function",
  function(value)
    local is_fit = schema.type_name(value) == "dpwb.Fit"
    return is_fit or schema.is_sequence(value) or type(value) == "function"
  end
)

---How each run of EM goes.
---@type dpwb.Option[]
options.running = {
  {
    "tolerance",
    schema.number { least = 0 },
    "Stops when the estimated gain in log-likelihood still to come is below this; 0 runs every "
      .. "iteration. By default 0.00001 for each distinct row, held between 0.001 and 0.5.",
  },
  {
    "max_iterations",
    schema.integer { least = 1, most = 1000000 },
    "The most iterations of one run.",
    default = 1000,
  },
  { "accelerate", schema.boolean, "false runs textbook EM or AECM.", default = true },
}

---@type dpwb.Option[]
options.fitting = {
  options.standardize,
  {
    "known",
    schema.sequence,
    "The class of each row, or a missing value where it is unknown. The components then carry "
      .. "the classes' names; further groups look for classes that no row is known to have.",
  },
  options.row_weights,
  covariates.option,
  background.option,
  {
    "transform",
    schema.choice { "none", "power" },
    '"power" learns a power of each number column with the mixture, for skewed groups. BIC '
      .. "compares the result with plain fits.",
    default = "none",
  },
  {
    "prior",
    schema.either(schema.boolean, schema.table),
    "Maximum a posteriori under a weak conjugate prior, so that small groups and rating scales get "
      .. "a fit. A table may set its rows, variance, step and shrinkage.",
  },
  {
    "fixed",
    schema.table,
    "Parameters to hold, by their names in a component and in the data's units. Each is a list with "
      .. 'a value or false for each group; for all groups, df may be a number and weight "equal".',
  },
  {
    "initial",
    START,
    "Runs once, with no search, from these labels, this posterior or this fit; or from what this "
      .. "function of the data and the number of groups returns.",
  },
  options.starts,
  schema.seed,
}
lists.extend(options.fitting, kinds.options)
lists.extend(options.fitting, options.running)

---Checked options, with some of them changed.
---@param checked table
---@param changes table
---@return table
function options.with(checked, changes)
  return setmetatable(changes, { __index = checked })
end

return options
