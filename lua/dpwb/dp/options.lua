-- The options of dp.mixture, and the method that they ask for.
local fail = require "dpwb.fail"
local finite = require "dpwb.mixture.options"
local parameters = require "dpwb.dp.parameters"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"

local dp_options = {}

local MOST_SWEEPS = 100000000 -- so that C's int holds them
local NAMES = schema.list(schema.string)

---@type dpwb.Option[]
local MODEL_OPTIONS = {
  { "alpha", parameters.alpha, "Fixes the concentration. Unless given it is learned." },
  parameters.discount,
  {
    "prior",
    schema.table,
    "Fixes any of the base measure's {mean, kappa, df, scale}, in the data's units: a covariance "
      .. "is inverse Wishart(df, scale), and its mean is N(mean, covariance / kappa). "
      .. "With any prior, even {}, the clusters are Gaussian and the columns plain numbers.",
  },
  {
    "covariance",
    schema.choice { "full", "diagonal", "factor" },
    '"full" unless given, or unless there are under two rows a column and no scale is given. '
      .. 'Then it is "factor" if factors are affordable and leave several clusters, or else "diagonal". '
      .. 'The variational method takes "factor" in many columns, unless "full" raises its bound.',
  },
  {
    "method",
    schema.choice { "gibbs", "variational" },
    '"gibbs" samples the posterior, and is the default up to 100,000 rows and, with full '
      .. 'covariances, to rows x columns^2 = 10^8, or with factors to 500,000 cells. "variational" '
      .. "approximates it around one mode, far faster.",
  },
  schema.seed,
}

---@type table<string, dpwb.Option[]>
local METHOD_OPTIONS = {
  gibbs = {
    {
      "sweeps",
      schema.integer { least = 1, most = MOST_SWEEPS },
      "Of each chain, with its burn-in. 2,000 unless given, and down to 300 for large data.",
    },
    {
      "burn_in",
      schema.integer { least = 0, most = MOST_SWEEPS },
      "The first sweeps, which are discarded. A quarter of them unless given.",
    },
    {
      "chains",
      schema.integer { least = 1, most = 1000 },
      "They run in parallel. 4 unless given.",
    },
    {
      "proposals",
      schema.integer { least = 0, most = 100000 },
      "The split-merge proposals in each sweep. 10 unless given.",
    },
  },
  variational = {
    {
      "tolerance",
      schema.number { least = 0 },
      "Variational passes stop once one raises the bound by less. rows / 10^6 unless given.",
    },
    {
      "max_iterations",
      schema.integer { least = 1, most = MOST_SWEEPS },
      "The most variational passes between two moves. 500 unless given.",
    },
  },
}

---Those which a prior rules out.
---@type dpwb.Option[]
local BLOCKED_OPTIONS = {
  {
    "tails",
    schema.boolean,
    "Each cluster learns how heavy its tails are. True unless given, or the covariances are diagonal.",
  },
  {
    "transform",
    schema.choice { "power", "none" },
    'Unless "none", each positive column may take a power, such as a logarithm.',
  },
  {
    "categorical",
    NAMES,
    "The columns, of text or codes, that are unordered categories. A number column of two values is one by default.",
  },
  { "continuous", NAMES, 'The columns that are plain numbers, whatever they look like; or "all".' },
  {
    "heaps",
    schema.boolean,
    "A value that far too many cells hold is an event of its own, unless this is false.",
  },
  finite.row_weights,
}

dp_options.ALL =
  schema.new(MODEL_OPTIONS, BLOCKED_OPTIONS, METHOD_OPTIONS.gibbs, METHOD_OPTIONS.variational)

---@param options table
---@param list dpwb.Option[]
---@return string?
local function first_given(options, list)
  for _, option in ipairs(list) do
    if options[option[1]] ~= nil then return spelling.option(option[1]) end
  end
end

---The method that was named, or whose options were given, or that suits the rows.
---@param options table
---@param is_large boolean
---@return string
function dp_options.method(options, is_large)
  local method, extra = options.method, first_given(options, BLOCKED_OPTIONS)
  extra = extra or options.covariance == "factor" and spelling.fill '`covariance = "factor"`' or nil
  if extra and options.prior then fail("%s cannot be given with `prior`", extra) end
  for _, owner in ipairs { "gibbs", "variational" } do
    local given = first_given(options, METHOD_OPTIONS[owner])
    method = method or given and owner or nil
    if given and method ~= owner then fail('%s needs `method = "%s"`', given, owner) end
  end
  return method or is_large and "variational" or "gibbs"
end

return dp_options
