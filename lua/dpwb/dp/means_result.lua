-- What dp.means returns.
local Frame = require "dpwb.data.frame"
local fields = require "dpwb.fields"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.dp_means"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local units = require "dpwb.dp.units"

---@class dpwb.dp.MeansRows: dpwb.Data
---@field has_gaps boolean
---@field weights? dpwb.Sequence
---@field count number the weight of all the rows

---@class dpwb.DpMeans
---@field groups integer
---@field labels dpwb.Sequence
---@field sizes dpwb.Sequence
---@field centers dpwb.Sequence
---@field objective number
---@field cost number
---@field lambda number
---@field metric string
---@field method string
---@field standardized boolean
---@field iterations integer
---@field converged boolean
---@field columns string[]
---@field reading dpwb.Reading
---@field _centers dpwb.Sequence in the units of the distances
---@field _units dpwb.dp.Units
local DpMeans = { __name = "dpwb.DpMeans", __index = fields.index }

DpMeans.METRIC = schema.choice { "squared", "euclidean", "manhattan" }
DpMeans.METHOD = schema.choice { "sequential", "search" }

topics.describe(DpMeans, {
  name = "dp_means",
  summary = "The clusters that dp.means found.",
  details = "One that mixture.load has read has no labels.",
  fields = {
    { "groups", "the number of clusters" },
    { "labels", "each row's cluster" },
    { "sizes", "the rows in each cluster, counted by their weights" },
    { "centers", "a row for each cluster, in the data's own units" },
    { "cost", "the weighted sum of the distances to the centres, over the cells that are present" },
    { "objective", "cost + lambda x groups" },
    { "lambda", "the price of a cluster, as given or as chosen" },
    { "standardized", "whether distances, cost and lambda are those of z-scores" },
    { "iterations", "the sweeps over the rows; after a search, those that finished it" },
    { "converged", "false if max_iterations stopped the sweeps" },
    { "columns", "the names of the columns" },
    { "reading", "how the cells were read from their file, as options of data.read_csv" },
  },
  example = "print(dpwb.dp.means({ 1, 2, 11, 12 }, { lambda = 9 }).centers)",
})

---@param result table the fields that do not follow from others
---@param own dpwb.dp.Units
---@return dpwb.DpMeans
function DpMeans.new(result, own)
  result.objective = result.cost + result.lambda * result.groups
  result.columns = lists.copy(own.names)
  result.reading = lists.copy_fields(own.reading or {})
  result._units = own
  return setmetatable(result, DpMeans)
end

function DpMeans:__tostring()
  local sweeps = text.count(self.iterations, "sweep")
  return table.concat({
    ("DP-means (%s): %s in %s and %s, %s"):format(
      self.method,
      text.count(self.groups, "cluster"),
      text.rows(self.labels and #self.labels or lists.sum(self.sizes)),
      text.count(#self._units.names, "column"),
      self.standardized and "standardized" or "not standardized"
    ),
    ("objective %s with lambda = %s and %s distances; %s after %s"):format(
      text.number(self.objective),
      text.number(self.lambda),
      self.metric,
      self.converged and "converged" or "not converged",
      sweeps
    ),
    units.cluster_table(self._units, self.sizes, function(g)
      return self.centers[g]
    end),
  }, "\n")
end

---@class dpwb.DpMeansPrediction
---@field labels dpwb.Sequence
---@field distances dpwb.Sequence
local Prediction = { __name = "dpwb.DpMeansPrediction", __index = fields.index }

---@return dpwb.Frame
function Prediction:frame()
  return Frame.new({ "label", "distance" }, { self.labels, self.distances })
end

function Prediction:__tostring()
  return text.table(self:frame():_text_columns(), { numbered = true })
end

topics.describe(Prediction, {
  name = "dp_means_prediction",
  summary = "Where dp_means:predict puts new rows.",
  fields = {
    { "labels", "each row's nearest cluster" },
    { "distances", "to that centre; above lambda, the row would have opened a cluster" },
  },
  example = "print(dpwb.dp.means({ 1, 2, 11, 12 }, { lambda = 9 }):predict({ 0, 30 }).distances)",
})

topics.describe_method(Prediction, {
  name = "dp_means_prediction:frame",
  call = "()",
  summary = "The label and the distance as columns.",
  returns = "a frame",
  example = "print(dpwb.dp.means({ 1, 2, 11, 12 }, { lambda = 9 }):predict({ 0, 30 }):frame())",
})

---@param x any
---@return dpwb.DpMeansPrediction
function DpMeans:predict(x)
  local data = units.apply(self._units, x) --[[@as dpwb.dp.MeansRows]]
  data.has_gaps = input.has_gaps(data)
  local labels, distances = native.predict(data, self, self._centers)
  return setmetatable({ labels = labels, distances = distances }, Prediction)
end

topics.describe_method(DpMeans, {
  name = "dp_means:predict",
  call = "(x)",
  summary = "Gives new rows to their nearest centres. Columns are matched by name.",
  returns = "a dp_means_prediction",
  example = [[
local iris = dpwb.data.example "iris"
local fit = dpwb.dp.means(iris:drop "Class", { lambda = 4 })
print(fit:predict(iris:take { 1, 51, 101 }))]],
})

return DpMeans
