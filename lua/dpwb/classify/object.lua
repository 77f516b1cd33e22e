-- The classifier type. All that it knows is one table of plain data, its state.
local Classification = require "dpwb.classify.classification"
local Frame = require "dpwb.data.frame"
local add_report = require "dpwb.report.method"
local chain = require "dpwb.preprocess.chain"
local column_names = require "dpwb.data.column_names"
local csv = require "dpwb.data.csv"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local fitting = require "dpwb.classify.fitting"
local indicators = require "dpwb.classify.indicators"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.classify"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local verdicts = require "dpwb.mixture.verdicts"
local views = require "dpwb.classify.views"

---@class dpwb.Member: dpwb.ClassMixture
---@field steps dpwb.ChainStep[] which members on one view share
---@field title string
---@field share number
---@field power number the inverse of its temperature

---@class dpwb.ClassifierState
---@field columns string[]
---@field reading? dpwb.Reading
---@field categories dpwb.Categories
---@field names dpwb.Label[] of the classes
---@field ballot dpwb.Ballot
---@field members dpwb.Member[] none if there is one class
---@field guard dpwb.Guard

---@class dpwb.Classifier
---@field classes dpwb.Label[]
---@field groups integer
---@field columns string[]
---@field levels table<string, dpwb.Label[]>
---@field reading dpwb.Reading
---@field validation dpwb.Validation
---@field models dpwb.Frame
---@field labels? dpwb.Label[]
---@field posterior? dpwb.Sequence
---@field _state dpwb.ClassifierState
---@field _question? {frame: dpwb.Frame, options: table} what it learned from
local Classifier = { __name = "dpwb.Classifier", __index = fields.index }

topics.describe(Classifier, {
  name = "classifier",
  summary = "A validated rule that gives new rows a class, or rejects them.",
  details = "Up to three mixtures vote on the class, each on its own preprocessing. One more, the "
    .. "guard, tells how typical of that class a row is. A loaded classifier has no rows.",
  fields = {
    { "classes", "The classes, sorted, and then any that were found." },
    { "groups", "How many there are." },
    { "columns", "The names of the columns that it needs." },
    { "levels", "For each column of categories, its levels." },
    { "reading", "How the cells were read from their file, as options of data.read_csv." },
    { "validation", "What to expect on new samples." },
    {
      "models",
      "A frame of its mixtures: role, share of the vote, temperature and preprocessing.",
    },
    { "labels", "Each row's class: the given one, or else the most probable." },
    { "posterior", "A matrix with the probability of each class; 1 for a row's given class." },
  },
  example = [[
local wine = dpwb.data.example "wine"
local rule = dpwb.classify(wine:drop "Class", wine:column "Class")
print(rule.classes)
print(rule.models)]],
})

---@param state dpwb.ClassifierState
---@return dpwb.Frame
local function models_of(state)
  local all = lists.extend(lists.copy(state.members), { state.guard })
  local roles, shares, temperatures, steps, titles = {}, {}, {}, {}, {}
  for k, member in ipairs(all) do
    roles[k] = member.share and "vote" or "guard"
    shares[k] = member.share or (0 / 0)
    temperatures[k] = 1 / (member.power or (0 / 0))
    steps[k] = chain.title((views.split(member.steps)))
    titles[k] = member.title
  end
  local names = { "role", "share", "temperature", "preprocess", "model" }
  return Frame.new(names, { roles, shares, temperatures, steps, titles })
end

---@param state dpwb.ClassifierState
---@param validation dpwb.Validation
---@return dpwb.Classifier
function Classifier.new(state, validation)
  local levels = {}
  for _, category in ipairs(state.categories) do
    levels[category.column] = setmetatable(lists.copy(category.levels), text.LIST)
  end
  return setmetatable({
    _state = state,
    levels = levels,
    classes = setmetatable(lists.copy(state.names), text.LIST),
    groups = #state.names,
    columns = setmetatable(lists.copy(state.columns), text.LIST),
    reading = csv.READING:check(state.reading),
    validation = validation,
    models = models_of(state),
  }, Classifier)
end

---Says so if the model's columns and the batch's are wavelengths that do not agree.
---@param wanted string[]
---@param names string[]
function Classifier.check_grid(wanted, names)
  local has, places = {}, {}
  for _, name in ipairs(names) do
    local place = column_names.number(name)
    if place then
      has[place] = true
      table.insert(places, name)
    end
  end
  local absent = 0
  for _, name in ipairs(wanted) do
    local place = column_names.number(name)
    if not place then return end
    if not has[place] then absent = absent + 1 end
  end
  if absent == 0 or #places < 2 then return end
  local message = "the rows are on another grid: %d columns from %s to %s, where the model has %d "
    .. "from %s to %s; they lack %d of its points. Export them on the model's grid"
  fail(message, #places, places[1], places[#places], #wanted, wanted[1], wanted[#wanted], absent)
end

---The classifier's columns of x, as numbers. One that was given no names takes a frame's in order.
---@param state dpwb.ClassifierState
---@param x any
---@return dpwb.Data
function Classifier.rows_for(state, x)
  if input.is_by_position(x, state.columns) then x = Frame.new(state.columns, x._columns) end
  if Frame.is(x) then Classifier.check_grid(state.columns, x._names) end
  if not state.categories[1] then return input.matching(x, state.columns) end
  local frame = input.frame(x, state.columns)
  return indicators.encode(frame, state.columns, state.categories)
end

---@param state dpwb.ClassifierState
---@param data dpwb.Data
---@return dpwb.Sequence posterior
---@return dpwb.Sequence classes as codes
function Classifier.vote(state, data)
  local viewed, votes = {}, {}
  for m, member in ipairs(state.members) do
    viewed[member.steps] = viewed[member.steps] or chain.apply(member.steps, data)
    local logs = fitting.class_logs(member, viewed[member.steps], state.ballot)
    votes[m] = { logs = logs, power = member.power, share = member.share }
  end
  return native.vote(state.ballot, data.rows, votes)
end

---@return dpwb.Covariate[]
function Classifier._covariates()
  return {}
end

local PREDICT_OPTIONS = schema.new { verdicts.level }

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.ClassifierPredictOptions
---@return dpwb.Classification
function Classifier:predict(x, options)
  local level = PREDICT_OPTIONS:check(options).level
  local data = Classifier.rows_for(self._state, x)
  local posterior, classes = Classifier.vote(self._state, data)
  return Classification.new(self._state, data, posterior, classes, level)
end

topics.describe_method(Classifier, {
  name = "classifier:predict",
  call = "(x, options)",
  summary = "Preprocesses rows, gives each a class, and rejects those that are atypical of it.",
  details = "A frame's columns are matched by name, and further ones are ignored; a matrix is "
    .. "matched by position. Cells may be missing.",
  options = PREDICT_OPTIONS,
  returns = "a classification",
  example = [[
local wine = dpwb.data.example "wine"
local rule = dpwb.classify(wine:drop "Class", wine:column "Class")
print(rule:predict(wine:take { 1, 100, 178 }))]],
})

add_report(Classifier, 'dpwb.classify(iris:drop "Class", iris:column "Class")')

function Classifier:__tostring()
  local classes = text.count(self.groups, "class", "classes")
  local models = self.models:_text_columns { decimals = 2 }
  models[2].missing, models[3].missing = "", ""
  return ("A classifier of %s, from %s\n%s\n\n%s"):format(
    classes,
    text.count(#self.columns, "column"),
    text.table(models),
    tostring(self.validation)
  )
end

return Classifier
