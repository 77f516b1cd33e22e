-- mixture.test_groups: the bootstrap likelihood-ratio test for one more group.
local Frame = require "dpwb.data.frame"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.evidence"
local rows = require "dpwb.evidence.rows"
local schema = require "dpwb.schema"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"

local ratio_test = {}

local MOST_REPLICATES, USUAL_LEVEL, MOST_GROUPS = 999, 0.05, 9

---@type dpwb.Option
ratio_test.replicates = {
  "replicates",
  rows.REPLICATES,
  "How many each test runs. By default up to 999, and fewer once the answer is clear.",
}

---@class dpwb.RatioTest
---@field groups integer
---@field statistic? number
---@field p_value? number
---@field replicates integer
---@field failed integer
---@field reason? string why there is no p-value

---The data gets the search that each replicate gets: of these two cells alone.
---@param data dpwb.Training
---@param like dpwb.Cell
---@param groups integer
---@param options table
---@return dpwb.Cell[] pair
---@return dpwb.Estimate? of the first
local function fit_pair(data, like, groups, options)
  local pair, jobs, found = {}, {}, {}
  for i = 1, 2 do
    pair[i] = cells.new(cells.model(like), groups + i - 1, like.factors, data.blocks)
    jobs[i] = { cell = pair[i] }
  end
  cells.fit(data, jobs, options, found)
  return pair, found[pair[1]]
end

---Tests so many groups against one more, in the model and factors of a cell.
---@param data dpwb.Training
---@param like dpwb.Cell
---@param groups integer
---@param options table
---@return dpwb.RatioTest
function ratio_test.one(data, like, groups, options)
  local pair, null = fit_pair(data, like, groups, options)
  if not (null and pair[2].loglik) then
    local cell = null and pair[2] or pair[1]
    local reason = ("%s has no fit: %s"):format(cells.title(cell), cell.reason)
    return { groups = groups, replicates = 0, failed = 0, reason = reason }
  end
  rows.check_drawable(null.count)
  local own = shared.with(options, {
    statistic = math.max(2 * (pair[2].loglik - pair[1].loglik), 0.0),
    replicates = options.replicates or MOST_REPLICATES,
    may_stop = not options.replicates,
    heap_columns = rows.heap_columns(data),
    label = ("testing %d against %d groups"):format(groups, groups + 1),
  })
  local test = native.test(data, rows.requests(data, pair), null.mixture, own)
  test.groups, test.statistic = groups, own.statistic
  test.reason = test.failed == test.replicates and "no replicate has both fits" or nil
  return test
end

---The cell whose model and factors are tested: BIC's pick, where the options leave a choice.
---@param x any
---@param data dpwb.Training
---@param options table
---@return dpwb.Cell
local function choose_cell(x, data, options)
  local family = options.family and { options.family }
  local chosen = models.resolve({ options.model or "all" }, family, #data.names, "model")
  local is_factored = chosen[1].structure == "factor"
  if #chosen == 1 and is_factored == (options.factors ~= nil) then
    return cells.new(chosen[1], 1, options.factors, data.blocks)
  end
  local ranges = { family = family, factors = options.factors and { options.factors } }
  if options.groups then
    local most = math.max(table.unpack(options.groups))
    ranges.groups = lists.extend({ math.min(most + 1, data.rows) }, options.groups)
  end
  local all = search.run(x, data, chosen, shared.with(options, ranges)).cells
  return criteria.rank(all, "bic")[1] or fail("no model has a fit: %s", all[1].reason)
end

---@param data dpwb.Training
---@param given integer[]?
---@return integer[]
local function groups_to_test(data, given)
  local least, groups = data.known_classes or 1, given and lists.sorted(lists.distinct(given))
  if groups and groups[1] < least then
    fail("`groups` must be at least the %d known classes, not %d", least, groups[1])
  end
  return groups or require("dpwb").range(least, math.max(least, MOST_GROUPS - 1))
end

local COLUMNS = { "groups", "statistic", "p_value", "replicates", "failed" }

---@param like dpwb.Cell
---@param tests dpwb.RatioTest[]
---@return dpwb.Frame
local function as_frame(like, tests)
  local names = lists.extend({ "model", like.factors and "factors" }, COLUMNS)
  local values, reasons = {}, {}
  for j, name in ipairs(names) do
    values[j] = {}
    for i, test in ipairs(tests) do
      values[j][i] = test[name] or rawget(like, name) or 0 / 0
      reasons[i] = test.reason or false
    end
  end
  local frame = Frame.new(names, values)
  return next(lists.pluck(tests, "reason")) and frame:with("reason", reasons) or frame
end

local FITTING = {}
for _, option in ipairs(shared.fitting) do
  if option[1] ~= "initial" then table.insert(FITTING, option) end
end

local OPTIONS = schema.new({
  { "family", shared.FAMILY, "As in mixture.fit." },
  { "model", schema.string, "The model's name. By default, the family's best by BIC." },
  {
    "groups",
    schema.list(shared.GROUPS),
    "Each of these is tested against one more. By default 1, 2 and so on, until a p-value is above "
      .. "0.05, or up to 8.",
  },
  {
    "factors",
    shared.FACTORS,
    "The number of factors, for pgmm and mmtfa. By default, BIC's pick.",
  },
  ratio_test.replicates,
}, FITTING)

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.MixtureTestGroupsOptions
---@return dpwb.Frame
function ratio_test.run(x, options)
  local checked = OPTIONS:check(options)
  local data = training.new(x, checked)
  local like, tests = choose_cell(x, data, checked), {}
  for i, groups in ipairs(groups_to_test(data, checked.groups)) do
    tests[i] = ratio_test.one(data, like, groups, checked)
    if not (checked.groups or (tests[i].p_value or 1) <= USUAL_LEVEL) then break end
  end
  return as_frame(like, tests)
end

topics.describe(ratio_test.run, {
  name = "mixture.test_groups",
  call = "(x, options)",
  summary = "The bootstrap likelihood-ratio test (BLRT) of each number of groups against one more.",
  details = "Replicates are drawn from the fit with fewer groups, with the data's gaps and rounding, "
    .. "and are searched as the data is. A small p-value says that this model needs one more group "
    .. "or latent class, which a wrong model also does.",
  options = OPTIONS,
  returns = "a frame with model, groups, statistic, p_value, and how many replicates were run and "
    .. "failed; and a reason, if some test could not be made",
  example = 'print(dpwb.mixture.test_groups(dpwb.data.example "faithful", { model = "EEE", groups = 1 }))',
})

return ratio_test
