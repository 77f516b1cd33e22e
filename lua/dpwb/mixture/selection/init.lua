-- mixture.select_variables
local Candidates = require "dpwb.mixture.selection.candidates"
local Grid = require "dpwb.mixture.grid"
local Rivals = require "dpwb.mixture.selection.rivals"
local Selection = require "dpwb.mixture.selection.result"
local Subset = require "dpwb.mixture.selection.subset"
local criteria = require "dpwb.mixture.criteria"
local fail = require "dpwb.fail"
local kinds = require "dpwb.mixture.kinds"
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
  kinds.CATEGORICAL,
  kinds.COUNTS,
  kinds.CONTINUOUS,
  shared.standardize,
  shared.row_weights,
  shared.starts,
  schema.seed,
  table.unpack(shared.running),
}

---@param options table
---@param data dpwb.Training
local function check_request(options, data)
  local columns = #data.order
  for _, model in ipairs(models.resolve(options.models, options.family, #data.names, "models")) do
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
---@param cells number
---@return number
local function small_sample_charge(parameters, rows, cells)
  local spare = math.max(cells - parameters - 1, 1)
  return parameters * math.log(rows) * (parameters + 1) / spare
end

---Whether some mixture of the columns beats one group by more than the search could by chance.
---docs/methods.md: Variable selection.
---@param subset dpwb.Subset
---@param rivals dpwb.Rivals
---@return boolean
local function shows_clusters(subset, rivals)
  if not subset.best then return false end
  if subset.cells[1].groups > 1 then return true end
  local size, count = #subset.columns, rivals.candidates.count
  local cells = subset:cell_count()
  local one_group = rivals:joint_bic(subset.columns)
  local clustered = -math.huge
  for _, cell in ipairs(subset.cells) do
    local bic = cell.bic and subset:charged_bic(cell) or -math.huge
    if cell.groups == 1 then
      one_group = math.max(one_group, bic)
    else
      clustered = math.max(clustered, bic - small_sample_charge(cell.parameter_count, count, cells))
    end
  end
  return clustered - search_charge(size, #rivals.candidates.names) > one_group + STRONG_EVIDENCE
end

---The last set on the path that shows clusters under a full search. On few rows, a walk may go on
---from real clusters into a mixture that fits mere chance.
---@param path dpwb.Subset[]
---@param rivals dpwb.Rivals
---@return dpwb.Subset?
local function last_clustered(path, rivals)
  local options = rivals.candidates.options
  for i = #path, 1, -1 do
    if i == #path or shows_clusters(path[i], rivals) then
      local final = Subset.new(rivals.candidates, path[i].columns)
      final:search(options)
      final:start_from(path[i], options)
      if shows_clusters(final, rivals) then return final end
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

---The BIC of all columns: the set's best fit, and the rivals of the others.
---@param final dpwb.Subset
---@param others integer[]
---@param rivals dpwb.Rivals
---@return number
local function overall_bic(final, others, rivals)
  return final:common_bic(criteria.rank(final.cells, "bic")[1]) + rivals:joint_bic(others, final)
end

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.MixtureSelectVariablesOptions
---@return dpwb.Selection
function selection.run(x, options)
  local checked = OPTIONS:check(options)
  local data = training.new(x, checked)
  check_request(checked, data)

  local one_group = fit_one_group(data, checked)
  local rivals = Rivals.new(Candidates.new(data, one_group:best().count, checked))
  local path, steps = stepwise.run(rivals)
  if #path == 0 then
    local tried = checked.direction == "forward" and "any one column" or "all columns"
    fail("no mixture of two groups or more fits %s; mixture.grid gives the reasons", tried)
  end

  local final = last_clustered(path, rivals)
  local chosen = final and final.columns or {}
  local found = { chosen = chosen, others = complement(chosen, #data.order), steps = steps }
  found.count = rivals.candidates.count
  found.grid = final and Grid.new(final) or one_group
  found.bic = final and overall_bic(final, found.others, rivals) or one_group:best().bic
  found.is_undone = final and final.columns ~= path[#path].columns
  return Selection.new(found, data, checked)
end

topics.describe(selection.run, {
  name = "mixture.select_variables",
  call = "(x, options)",
  summary = "Chooses the columns that carry the clusters, by the method of Raftery and Dean.",
  details = "A column is kept if clustering on it scores a higher BIC than regressing it on the "
    .. "other chosen columns, or for categories and counts than leaving it independent. On data "
    .. "without clusters none is chosen. Cells may be missing.",
  options = OPTIONS,
  returns = "a selection",
  example = [[
local crabs = dpwb.data.example "crabs"
print(dpwb.mixture.select_variables(crabs:drop "Class", { groups = dpwb.range(1, 5) }))]],
})

return selection
