-- fit:relate: how further columns differ between the groups, allowing for wrong assignments.
local Frame = require "dpwb.data.frame"
local columns = require "dpwb.data.columns"
local covariates = require "dpwb.evidence.covariates"
local estimates = require "dpwb.evidence.estimates"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local input = require "dpwb.data.input"
local kinds = require "dpwb.mixture.kinds"
local lists = require "dpwb.lists"
local native = require "dpwb.native.evidence"
local rows = require "dpwb.evidence.rows"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

---@class dpwb.Relation
---@field means dpwb.Frame
---@field tests dpwb.Frame
---@field level number
---@field replicates integer
---@field failed integer
---@field failures table<string, integer>
local Relation = { __name = "dpwb.Relation", __index = fields.index }

topics.describe(Relation, {
  name = "relation",
  summary = "How further columns differ between the groups of a fit.",
  fields = {
    {
      "means",
      "A frame with column, level, group, estimate, se, lower and upper. The estimate is a number's "
        .. "mean, or a level's proportion, which the adjustment may take past 0 or 1.",
    },
    {
      "tests",
      "A frame with column, statistic, df and p_value: Wald's test that all groups are alike there.",
    },
    { "level", "The chance with which an interval should cover." },
    { "replicates", "How many were made." },
    { "failed", "How many of those had no proper fit, and are left out." },
    { "failures", "That count for each reason." },
  },
  example = [[
local iris = dpwb.data.example "iris"
local fit = dpwb.mixture.fit(iris:select { 2, 3 }, { model = "EEE", groups = 2 })
print(fit:relate(iris, "Class").tests)]],
})

local OTHERS = schema.either(covariates.KIND, schema.list(schema.string))

local OPTIONS = schema.new({
  {
    "categorical",
    schema.list(schema.string),
    "Columns of codes that are categories, as text is.",
  },
  {
    "replicates",
    rows.REPLICATES,
    "How many are refitted, for the standard errors.",
    default = 499,
  },
}, rows.options)

---@param fit dpwb.Fit
---@param x any
---@param others any
---@param count integer of the rows
---@return dpwb.Frame
local function further_frame(fit, x, others, count)
  others = schema.check("the further columns", OTHERS, others)
  local frame = Frame.is(others) and others or input.frame(x):select(others)
  if #frame._names == 0 then fail "there are no further columns" end
  if #frame ~= count then
    fail("the further columns have %s, but the data has %d", text.count(#frame, "row"), count)
  end
  local design = fit._state.design
  local used = lists.extend(design and covariates.columns(design) or {}, fit.columns)
  if columns.are_default_names(frame._names) then return frame end
  for _, name in ipairs(frame._names) do
    if lists.position(used, name) then
      fail(
        "column %q is part of the fit, whose own parameters say how the groups differ there",
        name
      )
    end
  end
  return frame
end

---A training whose rows carry the further columns after their covariates.
---@param data dpwb.Training
---@param frame dpwb.Frame
---@param categorical string[]
---@return dpwb.Training
---@return (dpwb.Label[]|false)[] levels of each column
local function carrying(data, frame, categorical)
  local own = data.covariates or {}
  local carried, levels = { center = own.center, scale = own.scale, table.unpack(own) }, {}
  frame:_positions_of(categorical)
  for j, name in ipairs(frame._names) do
    local is_categorical = columns.is_text(frame._columns[j]) or lists.position(categorical, name)
    local other = is_categorical and kinds.as_categories(frame, name, #frame)
    levels[j] = other and other.levels or false
    table.insert(
      carried,
      other and covariates.codes(frame, other) or input.numeric(frame:select { name }).columns[1]
    )
  end
  return setmetatable({ covariates = carried }, { __index = data }), levels
end

---@param fit dpwb.Fit
---@param names string[]
---@param levels (dpwb.Label[]|false)[]
---@param spread dpwb.NativeSpread
---@return dpwb.Frame
local function means_frame(fit, names, levels, spread)
  local column, level, group = {}, {}, {}
  for j, name in ipairs(names) do
    for _, own in ipairs(levels[j] or { false }) do
      for g, component in ipairs(fit.components) do
        table.insert(column, name)
        table.insert(level, own and tostring(own))
        table.insert(group, component.name or g)
      end
    end
  end
  return Frame.new(
    { "column", "level", "group", "estimate", "se", "lower", "upper" },
    { column, level, group, spread.estimate, spread.se, spread.lower, spread.upper }
  )
end

---@param names string[]
---@param tests table[]
---@return dpwb.Frame
local function tests_frame(names, tests)
  local statistic, df, p_value = {}, {}, {}
  for j, test in ipairs(tests) do
    statistic[j], p_value[j] = test.statistic, test.p_value
    df[j] = math.tointeger(test.df) or test.df
  end
  return Frame.new({ "column", "statistic", "df", "p_value" }, { names, statistic, df, p_value })
end

---@param x dpwb.Frame|dpwb.Sequence
---@param others dpwb.Frame|string|string[]
---@param options? dpwb.FitRelateOptions
---@return dpwb.Relation
function Fit:relate(x, others, options)
  local checked = OPTIONS:check(options)
  if self.groups < 2 then fail "the fit has 1 group, so there is nothing to compare" end
  local data = rows.of_fit(self, x, checked)
  local frame = further_frame(self, x, others, data.rows)
  local carrier, levels = carrying(data, frame, checked.categorical or {})
  local counts = {}
  for j, own in ipairs(levels) do
    counts[j] = own and #own or 0
  end
  checked.levels, checked.method = sequence.numbers(counts), "weights"
  local spread, tests = rows.refit(native.relate, self, carrier, checked)
  local result = { level = checked.level, replicates = checked.replicates }
  result.failed, result.failures = rows.failures(spread, checked.replicates)
  result.means = means_frame(self, frame._names, levels, spread)
  result.tests = tests_frame(frame:names(), tests)
  return setmetatable(result, Relation)
end

topics.describe_method(Fit, {
  name = "fit:relate",
  call = "(x, others, options)",
  summary = "Compares further columns between the groups, allowing for wrong assignments.",
  details = "This is the three-step BCH method for distal outcomes of latent classes. x is the data "
    .. "that the mixture was fitted to. `others` is a frame of as many rows, or names columns of x. "
    .. "They do not change the groups, and within a group they are taken to be independent of the "
    .. "fit's columns. The standard errors include the uncertainty of the fit itself.",
  options = OPTIONS,
  returns = "a relation",
  example = [[
local penguins = dpwb.data.example "penguins"
local fit = dpwb.mixture.fit(penguins:numeric():select { 1, 2 }, { model = "EEE", groups = 3 })
print(fit:relate(penguins, "Class"))]],
})

function Relation:__tostring()
  local heading =
    "Means and proportions in the groups, adjusted for wrong assignments, with %g%% intervals"
  local lines = {
    heading:format(100 * self.level),
    estimates.show(self.means),
    "Tests that the groups are alike",
    estimates.show(self.tests),
  }
  return table.concat(lists.extend(lines, rows.failure_lines(self)), "\n")
end

return Relation
