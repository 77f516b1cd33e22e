-- The result of dpwb.cluster.
local Grid = require "dpwb.mixture.grid"
local add_report = require "dpwb.report.method"
local answer = require "dpwb.cluster.answer"
local certainty = require "dpwb.cluster.certainty"
local choice = require "dpwb.cluster.columns"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local model = require "dpwb.cluster.model"
local panels = require "dpwb.cluster.panels"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local studies = require "dpwb.cluster.study"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local traits = require "dpwb.cluster.traits"

---All that is needed to find the answer again, as after a checkpoint.
---@class dpwb.Question
---@field frame dpwb.Frame
---@field options table
---@field cut? integer

---@class dpwb.Work
---@field study dpwb.ClusterStudy
---@field first dpwb.Answer the one that dpwb.cluster gave
---@field answer dpwb.Answer

---@class dpwb.Clusters
---@field groups integer
---@field columns string[]
---@field fit dpwb.Fit
---@field group_of integer[]
---@field levels table<string, dpwb.Label[]>
---@field reading dpwb.Reading
---@field sizes number[]
---@field firmness number[]
---@field labels? dpwb.Sequence
---@field posterior? dpwb.Sequence
---@field support? dpwb.Sequence
---@field outliers? integer[]
---@field test? dpwb.GroupTest
---@field left_out? dpwb.LeftOut[]
---@field traits? dpwb.Trait[][]
---@field alignments? dpwb.Alignment[]
---@field grid? dpwb.Grid
---@field _model dpwb.GroupModel
---@field _question? dpwb.Question
---@field _work? dpwb.Work
---@field _members? dpwb.Members
local Clusters = { __name = "dpwb.Clusters" }

topics.describe(Clusters, {
  name = "clustering",
  summary = "The groups that dpwb.cluster has found: their rows, how sure they are, and their model.",
  details = "One that mixture.load has read has only groups, sizes, firmness, columns, levels, reading, fit "
    .. "and group_of, and cannot be cut.",
  fields = {
    { "groups", "The number of groups. They are numbered by falling size." },
    { "labels", 'Each row\'s group, or "outlier".' },
    { "sizes", "The rows of each group, counted by their weights; then the outliers, if any." },
    {
      "posterior",
      "A matrix with each row's probability of each group under the model; then of being an "
        .. "outlier, if there are any.",
    },
    {
      "support",
      "For each row, the lesser of its group's posterior and that group's share of the vote, which "
        .. "allows for doubt about the model. There is none for one group, or for over 5,000 rows.",
    },
    {
      "firmness",
      "For each group, the mean support of its rows: 1 if all the models agree on it.",
    },
    { "outliers", "The numbers of the rows that belong to no group." },
    {
      "test",
      "The test for one group: has_groups, its level, the gain in BIC of two or three groups, and how "
        .. "many samples of one population were tried and reached that gain.",
    },
    {
      "traits",
      "For each group, how it differs in each column, the strongest first: column, strength from "
        .. "-1 to 1, and its median or else a level and its share.",
    },
    {
      "alignments",
      "For each column of text or classes that was left out: column, strength from 0 to 1, and each "
        .. "group's commonest level and its share, as levels and shares.",
    },
    { "columns", "The names of the columns that are used." },
    { "levels", "For each column of categories, its levels; for one with heaps, their values." },
    { "left_out", "The other columns, each with its name and reason." },
    { "reading", "How the cells were read from their file, as options of data.read_csv." },
    { "fit", "The mixture behind the groups." },
    { "group_of", "The group of each of that fit's components, or 0 if its rows are outliers." },
    { "grid", "The grid that the fit is from." },
  },
  example = [[
local found = dpwb.cluster(dpwb.data.example "iris")
print(found.groups, found.sizes, found.firmness, found.traits[1][1].column)]],
})

---@param values any[]
---@return any[]
local function printable(values)
  local list = {}
  for k, value in ipairs(values) do
    list[k] = math.type(value) and math.tointeger(value) or value
  end
  return setmetatable(list, text.LIST)
end

---@param own dpwb.GroupModel
---@param sizes number[]
---@param firmness number[]
---@return dpwb.Clusters
function Clusters.of_model(own, sizes, firmness)
  return setmetatable({
    _model = own,
    groups = own.groups,
    columns = printable(own.inputs or own.fit.columns),
    fit = own.fit,
    group_of = printable(own.group_of),
    levels = own.inputs and {} or own.fit.levels,
    reading = own.fit.reading,
    sizes = printable(sizes),
    firmness = setmetatable(firmness, text.LIST),
  }, Clusters)
end

---@param question dpwb.Question
---@param work dpwb.Work
---@return dpwb.Clusters
local function from_work(question, work)
  local study, own = work.study, work.answer.model
  local rows = model.assign(own, study.data.source, study.data.weights, model.labels(own))
  local sizes = lists.first(rows.sizes, own.groups + (own.has_outliers and 1 or 0))
  local firmness, support = certainty.of(study, work.answer, rows.posterior)
  local self = Clusters.of_model(own, sizes, firmness)
  self.labels, self.posterior, self.support = rows.labels, rows.posterior, support
  self.test, self.left_out = study.test, study.left_out
  self._question, self._work = question, work
  return self
end

---@param question dpwb.Question
---@return dpwb.Work
local function work_out(question)
  local study = studies.new(question.frame, question.options)
  local first = answer.find(study)
  local own = question.cut and answer.cut(study, question.cut, first) or first
  return { study = study, first = first, answer = own }
end

---@param question dpwb.Question
---@return dpwb.Clusters
function Clusters.new(question)
  return from_work(question, work_out(question))
end

---The fields that are computed when they are first read, of a result that has its rows.
local LAZY = {}
Clusters.__cached = LAZY

---@param self dpwb.Clusters
function LAZY._work(self)
  return work_out(assert(self._question))
end

---@param self dpwb.Clusters
function LAZY._members(self)
  return traits.members(self.labels, self._work.study.data.weights, self.sizes, self.groups)
end

---@param self dpwb.Clusters
function LAZY.grid(self)
  return Grid.new(panels.unbent(self._work.answer.panel))
end

---@param self dpwb.Clusters
function LAZY.outliers(self)
  local rows = {}
  if not self._model.has_outliers then return printable(rows) end
  for row, label in ipairs(self.labels) do
    if not math.type(label) then table.insert(rows, row) end
  end
  return printable(rows)
end

---@param self dpwb.Clusters
function LAZY.traits(self)
  local data = self._work.study.data
  return traits.of(data.source, data.others, self._members)
end

---@param self dpwb.Clusters
function LAZY.alignments(self)
  local frame, names = self._question.frame, {}
  for _, gone in ipairs(self.left_out) do
    if frame._positions[gone.name] and choice.may_hold_classes(gone, frame) then
      table.insert(names, gone.name)
    end
  end
  return names[1] and traits.alignments(frame:select(names), self._members) or {}
end

function Clusters:__index(key)
  if not (LAZY[key] and rawget(self, "_question")) then return fields.index(self, key) end
  self[key] = LAZY[key](self)
  return rawget(self, key)
end

---@param groups integer
---@return dpwb.Clusters
function Clusters:cut(groups)
  groups = schema.check("the number of groups", shared.GROUPS, groups)
  local question, work = self._question, self._work
  if not (question and work) then fail "a loaded model has no rows, so it cannot be cut" end
  local own = answer.cut(work.study, groups, work.first)
  return from_work(
    { frame = question.frame, options = question.options, cut = groups },
    { study = work.study, first = work.first, answer = own }
  )
end

topics.describe_method(Clusters, {
  name = "clustering:cut",
  call = "(groups)",
  summary = "The best answer with this number of groups, from the same vote.",
  details = "A coarser answer joins whole groups. A finer one may also move some rows.",
  returns = "a clustering",
  example = 'print(dpwb.cluster(dpwb.data.example "iris"):cut(2).sizes)',
})

---@return dpwb.Covariate[]
function Clusters:_covariates()
  return self.fit:_covariates()
end

---@param x dpwb.Frame|dpwb.Sequence
---@return dpwb.Prediction
function Clusters:predict(x)
  return model.predict(self._model, x)
end

topics.describe_method(Clusters, {
  name = "clustering:predict",
  call = "(x)",
  summary = "Assigns rows to the groups, as fit:predict does to components.",
  details = "The rows that were clustered get their own labels. A row with a wild cell is an outlier.",
  returns = "a prediction",
  example = [[
local iris = dpwb.data.example "iris"
print(dpwb.cluster(iris):predict(iris:take { 1, 51, 101 }))]],
})

add_report(Clusters, "dpwb.cluster(iris)")

return Clusters
