-- mixture.select_variables
local Grid = require "dpwb.mixture.grid"
local Regressions = require "dpwb.mixture.selection.regression"
local Selection = require "dpwb.mixture.selection.result"
local Subset = require "dpwb.mixture.selection.subset"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local models = require "dpwb.mixture.models"
local schema = require "dpwb.schema"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"
local stepwise = require "dpwb.mixture.selection.stepwise"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"

local selection = {}

-- The least difference in BIC that is strong evidence, by the usual reading.
local STRONG_EVIDENCE = 6
-- A backward search fits a number of sets that grows with the square of the columns.
local MOST_BACKWARD_COLUMNS = 100

local OPTIONS = schema.new {
  {
    "direction",
    schema.choice { "forward", "backward" },
    (
      "Whether the search starts from no columns, or from all of at most %d. Either way it both adds "
      .. "and removes."
    ):format(MOST_BACKWARD_COLUMNS),
    default = "forward",
  },
  {
    "search",
    schema.choice { "greedy", "headlong" },
    'A "greedy" step takes the best move, and a "headlong" step the first that gains.',
    default = "greedy",
  },
  {
    "threshold",
    schema.number { least = 0 },
    "How much BIC a column must gain, to be added and to stay.",
    default = 0,
  },
  {
    "family",
    schema.list(schema.choice { "mclust", "teigen" }),
    'The families to search: "mclust" (Gaussian; the default) or "teigen" (t).',
  },
  shared.models,
  {
    "groups",
    schema.list(shared.GROUPS),
    "The numbers of groups: 1 to 9 by default. Without 1, some columns are always chosen.",
  },
  shared.standardize,
  shared.row_weights,
  shared.starts,
  schema.seed,
  table.unpack(shared.running),
}

---@param options table
---@param columns integer
local function check_request(options, columns)
  for _, model in ipairs(models.resolve(options.models, options.family, columns, "models")) do
    if model.structure == "factor" then
      local name = model.family .. ":" .. model.name
      fail("`models`: %s is a factor model, which cannot be fitted to single columns", name)
    end
  end
  if options.groups and math.max(table.unpack(options.groups)) < 2 then
    fail "`groups` must include a number above 1, or no column can show clusters"
  end
  if options.direction == "backward" and columns > MOST_BACKWARD_COLUMNS then
    local advice = 'a backward search takes at most %d columns, not %d; use direction = "forward"'
    fail(advice, MOST_BACKWARD_COLUMNS, columns)
  end
end

---Twice the log of the number of sets of this size: among many, some look clustered by chance.
---@param size integer
---@param columns integer
---@return number
local function search_charge(size, columns)
  local charge = 0
  for k = 1, size do
    charge = charge + 2 * math.log((columns - k + 1) / k)
  end
  return charge
end

---What the small-sample form of BIC charges beyond BIC.
---@param parameters integer
---@param rows number
---@param columns integer
---@return number
local function small_sample_charge(parameters, rows, columns)
  local spare = math.max(rows * columns - parameters - 1, 1)
  return parameters * math.log(rows) * (parameters + 1) / spare
end

---Whether some mixture of the columns beats one group by more than the search could by chance.
---docs/methods.md: Variable selection.
---@param subset dpwb.Subset
---@param regressions dpwb.Regressions
---@return boolean
local function shows_clusters(subset, regressions)
  if not subset.best then return false end
  if subset.cells[1].groups > 1 then return true end
  local size, count = #subset.columns, regressions.count
  local one_group = regressions:joint_bic(subset.columns, {})
  local clustered = -math.huge
  for _, cell in ipairs(subset.cells) do
    local bic = cell.bic and subset:charged_bic(cell) or -math.huge
    if cell.groups == 1 then
      one_group = math.max(one_group, bic)
    else
      clustered = math.max(clustered, bic - small_sample_charge(cell.parameter_count, count, size))
    end
  end
  return clustered - search_charge(size, #regressions.data.names) > one_group + STRONG_EVIDENCE
end

---The last set on the path that shows clusters under a full search. On few rows, a walk may go on
---from real clusters into a mixture that fits mere chance.
---@param path dpwb.Subset[]
---@param frame dpwb.Frame
---@param regressions dpwb.Regressions
---@param options table
---@return dpwb.Subset?
local function last_clustered(path, frame, regressions, options)
  for i = #path, 1, -1 do
    if i == #path or shows_clusters(path[i], regressions) then
      local final = Subset.new(frame, path[i].columns, options)
      final:search(options)
      final:start_from(path[i], options)
      if shows_clusters(final, regressions) then return final end
    end
  end
end

---The answer if there are no clusters. The diagonal model is there because it fits any data.
---@param data dpwb.Training
---@param options table
---@return dpwb.Grid
local function fit_one_group(data, options)
  local names = { "mclust:EEI", table.unpack(options.models) }
  local chosen = models.resolve(names, options.family, #data.names, "models")
  return Grid.new(search.run(nil, data, chosen, shared.with(options, { groups = { 1 } })))
end

---@param chosen integer[]
---@param columns integer
---@return integer[]
local function complement(chosen, columns)
  local is_chosen, others = {}, {}
  for _, column in ipairs(chosen) do
    is_chosen[column] = true
  end
  for column = 1, columns do
    if not is_chosen[column] then table.insert(others, column) end
  end
  return others
end

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.MixtureSelectVariablesOptions
---@return dpwb.Selection
function selection.run(x, options)
  local checked, frame = OPTIONS:check(options), input.frame(x)
  input.require_complete(input.numeric(frame), "select_variables")
  checked.continuous = { "all" }
  local data = training.new(frame, checked)
  check_request(checked, #data.names)
  frame, checked = frame:select(data.names), shared.with(checked, { keeps_columns = true })

  local one_group = fit_one_group(data, checked)
  local regressions = Regressions.new(data, one_group:best().count)
  local path, steps = stepwise.run(frame, regressions, checked)
  if #path == 0 then
    local tried = checked.direction == "forward" and "any one column" or "all columns"
    fail("no mixture of two groups or more fits %s; mixture.grid gives the reasons", tried)
  end

  local final = last_clustered(path, frame, regressions, checked)
  local found = { chosen = {}, steps = steps, grid = one_group, rest_bic = 0 }
  if final then
    found.chosen, found.grid = final.columns, Grid.new(final)
    found.rest_bic = regressions:joint_bic(complement(final.columns, #data.names), final.columns)
    found.is_undone = final.columns ~= path[#path].columns
  end
  found.others = complement(found.chosen, #data.names)
  return Selection.new(found, data.names, checked)
end

topics.describe(selection.run, {
  name = "mixture.select_variables",
  call = "(x, options)",
  summary = "Chooses the columns that carry the clusters, by the method of Raftery and Dean.",
  details = "A column is kept if clustering on it scores a higher BIC than regressing it on the "
    .. "other chosen columns. On data without clusters none is chosen. No cell may be missing.",
  options = OPTIONS,
  returns = "a selection",
  example = [[
local crabs = dpwb.data.example "crabs"
print(dpwb.mixture.select_variables(crabs:drop "Class", { groups = dpwb.range(1, 5) }))]],
})

return selection
