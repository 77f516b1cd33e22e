-- dpwb.metrics: how well two labellings agree, and how well one fits the data.
local Confusion = require "dpwb.metrics.confusion"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.metrics"
local native_column = require "dpwb.native.column"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local metrics = {}

topics.describe(metrics, {
  name = "metrics",
  summary = "Agreement between two labellings, and the silhouette of one.",
  details = "Labels are sequences of numbers or strings. A missing label is an error.",
  example = 'print(dpwb.metrics.ari({ 1, 1, 2, 2 }, { "b", "b", "a", "a" }))',
})

local MOST_CELLS = 10000000 -- of a cross-table, which as Lua lists takes 16 bytes for each

---@param values any
---@param what string
---@return dpwb.Sequence codes
---@return (string|number)[] levels
local function complete_labels(values, what)
  local codes, levels = input.labels(values, what)
  if #codes == 0 then fail("%s are empty", what) end
  local _, row = native_column.missing(codes)
  if row then fail("item %d of %s is missing; leave such rows out of both sides", row, what) end
  return codes, levels
end

---@class dpwb.LabelPair
---@field rows integer
---@field a_levels (string|number)[]
---@field b_levels (string|number)[]
---@field apply fun(count: function, extra?: any): any calls a native function on both labellings

---@param a any
---@param b any
---@return dpwb.LabelPair
local function pair_of(a, b)
  local a_codes, a_levels = complete_labels(a, "the first labels")
  local b_codes, b_levels = complete_labels(b, "the second labels")
  if #a_codes ~= #b_codes then
    fail("the labels differ in length: the first has %d, the second %d", #a_codes, #b_codes)
  end
  local function apply(count, extra)
    return count(a_codes, #a_levels, b_codes, #b_levels, extra)
  end
  return { rows = #a_codes, a_levels = a_levels, b_levels = b_levels, apply = apply }
end

---@param name string
---@param summary string
---@param details? string
---@param returns? string
local function describe_comparison(name, summary, details, returns)
  topics.describe(metrics[name], {
    name = "metrics." .. name,
    call = "(a, b)",
    summary = summary,
    details = details,
    returns = returns or "a number",
    example = ("print(dpwb.metrics.%s({ 1, 1, 2, 2, 3 }, { 2, 2, 1, 3, 3 }))"):format(name),
  })
end

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.ari(a, b)
  return pair_of(a, b).apply(native.agreement).ari
end

describe_comparison(
  "ari",
  "The adjusted Rand index: 1 for the same partition, and about 0 for agreement by chance.",
  "Hubert and Arabie (1985). Pairs are counted exactly, in memory linear in the rows."
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.rand(a, b)
  return pair_of(a, b).apply(native.agreement).rand
end

describe_comparison(
  "rand",
  "The Rand index: the fraction of pairs of rows that both put together or both put apart."
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.nmi(a, b)
  return pair_of(a, b).apply(native.agreement).nmi
end

describe_comparison(
  "nmi",
  "The normalized mutual information: 1 for the same partition, 0 for independent ones.",
  "The mutual information over the arithmetic mean of the two entropies."
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.vi(a, b)
  return pair_of(a, b).apply(native.agreement).vi
end

describe_comparison(
  "vi",
  "The variation of information: a distance between partitions, 0 for the same.",
  "The sum of the two conditional entropies, in natural logarithms (Meilă 2007)."
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return dpwb.Confusion
function metrics.confusion(a, b)
  local pair = pair_of(a, b)
  if #pair.a_levels * #pair.b_levels > MOST_CELLS then
    local limit = text.count(MOST_CELLS, "cell")
    fail(
      "a table of %d by %d labels is over the limit of %s",
      #pair.a_levels,
      #pair.b_levels,
      limit
    )
  end
  return Confusion.new(pair.apply(native.counts), pair.a_levels, pair.b_levels)
end

describe_comparison(
  "confusion",
  "The cross-table, with a row for each label of a and a column for each label of b.",
  nil,
  "a confusion table"
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.accuracy(a, b)
  local pair = pair_of(a, b)
  local namesakes = {}
  local position_in_b = lists.positions(pair.b_levels)
  for k, label in ipairs(pair.a_levels) do
    namesakes[k] = position_in_b[label] or 0
  end
  return pair.apply(native.count_equal, namesakes) / pair.rows
end

describe_comparison(
  "accuracy",
  "The fraction of rows whose labels are equal as they stand.",
  "For clusters, whose numbering is arbitrary, use matched_error_rate."
)

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number
function metrics.matched_error_rate(a, b)
  local pair = pair_of(a, b)
  return (pair.rows - pair.apply(native.count_matched)) / pair.rows
end

describe_comparison(
  "matched_error_rate",
  "The fraction of rows whose labels differ after the best one-to-one relabelling.",
  "The rows of a label that is left without a partner count as errors."
)

local SILHOUETTE_OPTIONS = schema.new {
  { "standardize", schema.boolean, "Whether distances are between z-scores.", default = true },
}

---@param x dpwb.Frame|dpwb.Sequence
---@param labels dpwb.Sequence
---@param options? dpwb.MetricsSilhouetteWidthsOptions
---@return dpwb.Sequence
function metrics.silhouette_widths(x, labels, options)
  local checked = SILHOUETTE_OPTIONS:check(options)
  local data = input.numeric(x)
  local codes, levels = complete_labels(labels, "the labels")
  if #codes ~= data.rows then
    fail("the data has %s, but there are %d labels", text.count(data.rows, "row"), #codes)
  end
  if #levels < 2 then fail "a silhouette needs at least two groups, but all labels are the same" end
  input.require_complete(data, "a silhouette")
  if checked.standardize then input.standardize(data) end
  return native.silhouette(data, codes, #levels)
end

topics.describe(metrics.silhouette_widths, {
  name = "metrics.silhouette_widths",
  call = "(x, labels, options)",
  summary = "Each row's silhouette width, from -1 (nearer to another group) to 1.",
  details = "With a its mean Euclidean distance from its own group and b from the nearest other, "
    .. "the width is (b - a) / max(a, b), or 0 for a row that is alone. The time grows with the "
    .. "square of the rows; the memory does not.",
  options = SILHOUETTE_OPTIONS,
  returns = "a sequence",
  example = [[
local iris = dpwb.data.example "iris"
local widths = dpwb.metrics.silhouette_widths(iris:numeric(), iris:column "Class")
print(iris:with("width", widths):summarize { by = "Class", columns = "width" })]],
})

---@param x dpwb.Frame|dpwb.Sequence
---@param labels dpwb.Sequence
---@param options? dpwb.MetricsSilhouetteOptions
---@return number
function metrics.silhouette(x, labels, options)
  local widths = metrics.silhouette_widths(x, labels, options --[[@as table?]])
  return input.moments(input.numeric(widths))[1].mean
end

topics.describe(metrics.silhouette, {
  name = "metrics.silhouette",
  call = "(x, labels, options)",
  summary = "The mean silhouette width (Rousseeuw 1987): near 1 for tight groups far apart.",
  options = SILHOUETTE_OPTIONS,
  returns = "a number",
  example = [[
local iris = dpwb.data.example "iris"
print(dpwb.metrics.silhouette(iris:numeric(), iris:column "Class"))]],
})

return metrics
