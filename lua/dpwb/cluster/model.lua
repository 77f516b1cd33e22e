-- The answer as a model: a mixture, the group of each of its components, and limits to the cells.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local chain = require "dpwb.preprocess.chain"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.cluster"
local parameters = require "dpwb.mixture.parameters"

require "dpwb.mixture.methods"

local model = {}

---@class dpwb.GroupModel
---@field fit dpwb.Fit
---@field groups integer
---@field group_of integer[] for each of the fit's components; 0 for one of outliers
---@field limits dpwb.Limits
---@field has_outliers boolean whether the fit has a background, or had wild rows
---@field inputs? string[] the columns that go into the steps
---@field steps dpwb.Step[]

---Numbers the groups from 1, by falling weight.
---@param fit dpwb.Fit
---@param group_of integer[]
---@return integer[] group_of
---@return integer groups
function model.renumber(fit, group_of)
  local weights, groups = {}, lists.distinct(group_of)
  for component, weight in ipairs(assert(parameters.each(fit._state.mixture, "weight"))) do
    weights[group_of[component]] = (weights[group_of[component]] or 0) + weight
  end
  weights[0] = -1
  lists.sort_falling(groups, weights)
  local number = lists.positions(groups)
  if groups[#groups] == 0 then number[table.remove(groups)] = 0 end
  return lists.pick(number, group_of), #groups
end

---The groups' labels, and then the outliers'.
---@param self dpwb.GroupModel
---@return dpwb.Label[]
function model.labels(self)
  return lists.extend(lists.up_to(self.groups), { background.LABEL })
end

---The labels, posterior and sizes of rows that are as the fit takes them.
---@param self dpwb.GroupModel
---@param frame dpwb.Frame|dpwb.Sequence
---@param weights? dpwb.Sequence
---@param names? dpwb.Label[] what the labels read as
---@return {labels: dpwb.Sequence, posterior: dpwb.Sequence, sizes: dpwb.Sequence}
---@return dpwb.Prediction that of the components
function model.assign(self, frame, weights, names)
  local data = Fit.rows_for(self.fit._state, frame)
  local prediction, group_of = Fit.predict_rows(self.fit._state, data), lists.copy(self.group_of)
  if background.is_in(self.fit._state) then table.insert(group_of, 0) end
  for component, group in ipairs(group_of) do
    if group == 0 then group_of[component] = self.groups + 1 end
  end
  local grouping = {
    groups = self.groups,
    group_of = group_of,
    has_outliers = self.has_outliers,
    low = self.limits.low,
    high = self.limits.high,
    names = names,
  }
  local rows = { columns = data.columns, weights = weights }
  return native.assign(rows, prediction.posterior, grouping), prediction
end

---@param self dpwb.GroupModel
---@param x any
---@return dpwb.Prediction
function model.predict(self, x)
  if self.inputs then
    local data = chain.apply(self.steps, input.matching(x, self.inputs))
    x = Frame.new(data.names, data.columns)
  end
  local labels = model.labels(self)
  local found, prediction = model.assign(self, x, nil, labels)
  prediction.labels, prediction.posterior = found.labels, found.posterior
  prediction.names, prediction.group_of = labels, self.group_of
  return prediction
end

return model
