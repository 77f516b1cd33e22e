-- What a classifier says of new rows.
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local fields = require "dpwb.fields"
local guards = require "dpwb.classify.guard"
local off = require "dpwb.classify.off"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local verdicts = require "dpwb.mixture.verdicts"

---@class dpwb.Classification
---@field labels dpwb.Label[]
---@field posterior dpwb.Sequence
---@field log_density dpwb.Sequence
---@field typicality number[]
---@field verdicts string[]
---@field off (string|false)[]
---@field level number
---@field _state dpwb.ClassifierState
---@field _data dpwb.Data
---@field _rows dpwb.Distances
local Classification = { __name = "dpwb.Classification" }

topics.describe(Classification, {
  name = "classification",
  summary = "A classifier's verdict on each of some rows.",
  fields = {
    { "labels", "The most probable class." },
    { "posterior", "A matrix with the probability of each class, given that it is one of them." },
    { "log_density", "The log of the guard's density at the preprocessed row, within that class." },
    { "typicality", "The chance that a new sample of that class lies farther out." },
    { "verdicts", 'The label as text, or "none of these", or "no data".' },
    { "off", 'For a row that is "none of these", the columns or bands most to blame; or false.' },
    { "level", "The typicality below which a row is rejected." },
  },
  example = [[
local iris = dpwb.data.example "iris"
local rule = dpwb.classify(iris:drop "Class", iris:column "Class")
local found = rule:predict { { 5, 3.4, 1.5, 0.2 }, { 5, 3.4, 1.5, 1.4 } }
print(found.verdicts, found.off)]],
})

---@param state dpwb.ClassifierState
---@param data dpwb.Data
---@param posterior dpwb.Sequence
---@param classes dpwb.Sequence codes
---@param level number
---@return dpwb.Classification
function Classification.new(state, data, posterior, classes, level)
  local rows = guards.measure(state.guard, guards.prepare(state.guard, data), classes)
  local self = { posterior = posterior, log_density = rows.log_density, level = level }
  self._state, self._data, self._rows = state, data, rows
  self.labels = setmetatable({}, text.LIST)
  for i, g in ipairs(classes) do
    self.labels[i] = state.names[g]
  end
  self.typicality = guards.typicality(state.guard, rows)
  local found, typicality = verdicts.of(self, level)
  self.verdicts = setmetatable(found, text.LIST)
  self.typicality = setmetatable(typicality, text.LIST)
  return setmetatable(self, Classification)
end

function Classification:__index(key)
  if key ~= "off" then return fields.index(self, key) end
  local state, rejected, found = self._state, {}, {}
  for i, typicality in ipairs(self.typicality) do
    found[i] = false
    if typicality < self.level then table.insert(rejected, i) end
  end
  local texts = off.explain(state.guard, state.categories, self._data, self._rows.labels, rejected)
  for k, i in ipairs(rejected) do
    found[i] = texts[k]
  end
  self.off = setmetatable(found, text.LIST)
  return found
end

---@return dpwb.Frame
function Classification:frame()
  return Frame.new(Prediction.label_columns(self, self._state.names))
    :with("log_density", self.log_density)
    :with("typicality", self.typicality)
    :with("verdict", self.verdicts)
    :with("off", self.off)
end

topics.describe_method(Classification, {
  name = "classification:frame",
  call = "()",
  summary = "All of it as columns, with one for each class's posterior.",
  returns = "a frame",
  example = [[
local iris = dpwb.data.example "iris"
local rule = dpwb.classify(iris:drop "Class", iris:column "Class")
rule:predict(iris:take { 1, 71 }):frame():write_csv "-"]],
})

function Classification:__tostring()
  local columns = self:frame():_text_columns { decimals = 4 }
  columns[#columns].missing = ""
  local rows = text.count(#self.labels, "row")
  return ("A classification of %s\n%s"):format(rows, text.table(columns, { numbered = true }))
end

return Classification
