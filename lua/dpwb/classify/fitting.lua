-- Fits a classifier's candidates as mixtures of the engine, and applies them.
local Frame = require "dpwb.data.frame"
local cells = require "dpwb.mixture.cells"
local column = require "dpwb.native.column"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.classify"
local prediction = require "dpwb.native.prediction"
local training = require "dpwb.mixture.training"

local fitting = {}

---A fitted candidate. Component g is of class g, and further ones follow.
---@class dpwb.ClassMixture
---@field state dpwb.FitState
---@field class_of integer[]
---@field ridge? number the variance that was added

-- Linear rules label the unlabelled rows in turn. The first are too stiff to be led astray by few rows.
local SELF_TRAINING_RIDGES = { 10, 10, 3, 1, 0.3, 0.1 }
-- A boundary settles long before the last digits of a likelihood.
local EM = { starts = 1, max_iterations = 30, accelerate = true }

---The columns of the data that a mixture has, in its units.
---@param fitted dpwb.ClassMixture
---@param data dpwb.Data
---@return table
function fitting.rows_for(fitted, data)
  local state = fitted.state
  local columns = lists.first(data.columns, #state.columns)
  return { columns = columns, center = state.center, scale = state.scale }
end

---log(posterior / prior) of each class, for each row of a view.
---@param fitted dpwb.ClassMixture
---@param data dpwb.Data
---@param ballot dpwb.Ballot
---@return dpwb.Sequence
function fitting.class_logs(fitted, data, ballot)
  local state = fitted.state
  local wanted = { posterior = true, unmeasured = state.unmeasured or nil }
  wanted.labels = wanted.unmeasured ~= nil
  local found = prediction.assign(fitting.rows_for(fitted, data), state.mixture, wanted)
  return native.class_logs(ballot, found.posterior, fitted.class_of)
end

---Fits candidates to one view of some rows, and keeps what they can share.
---@class dpwb.Fitter
---@field study dpwb.Study
---@field view dpwb.View
---@field weights dpwb.Sequence
---@field groupings table<string, {scatters: dpwb.Sequence, class_of: integer[]}>
---@field training? dpwb.Training|false
local Fitter = {}
Fitter.__index = Fitter

---@param study dpwb.Study
---@param view dpwb.View
---@param weights dpwb.Sequence
---@return dpwb.Fitter
function fitting.fitter(study, view, weights)
  return setmetatable({ study = study, view = view, weights = weights, groupings = {} }, Fitter)
end

---@param known dpwb.Sequence
---@param count integer
---@return dpwb.Labelled
function Fitter:labelled(known, count)
  local view = self.view
  return {
    columns = lists.first(view.data.columns, view.columns),
    center = lists.first(view.center, view.columns),
    scale = lists.first(view.scale, view.columns),
    weights = self.weights,
    known = known,
    known_classes = count,
  }
end

---@param class_of integer[]
---@return integer[][]|false
function Fitter:unmeasured(class_of)
  local found, is_any = {}, false
  for k, g in ipairs(class_of) do
    found[k] = {}
    for _, name in ipairs(self.study.unmeasured[g]) do
      for j, other in ipairs(self.view.data.names) do
        if other == name then table.insert(found[k], j) end
      end
    end
    is_any = is_any or found[k][1] ~= nil
  end
  return is_any and found
end

---@param candidate dpwb.Candidate
---@param grouping {scatters: dpwb.Sequence, class_of: integer[]}
---@param width integer
---@return dpwb.ClassMixture
function Fitter:shrink(candidate, grouping, width)
  local view, is_pooled = self.view, candidate.own == 0
  local model = candidate.df and models.get("teigen", is_pooled and "CCCC" or "UUUC")
    or assert(models.get("mclust", is_pooled and "EEE" or "VVV"))
  local blocks = { numbers = width }
  local cell = cells.new(model, #grouping.class_of, nil, blocks)
  local mixture = cells.native(cell, blocks) --[[@as dpwb.NativeMixture]]
  local values, ridge = native.estimate(mixture, grouping.scatters, view.columns, candidate)
  mixture.values = values
  local state = {
    cell = cell,
    mixture = mixture,
    columns = lists.first(view.data.names, width),
    center = lists.first(view.center, width),
    scale = lists.first(view.scale, width),
    others = {},
    standardized = false,
    unmeasured = self:unmeasured(grouping.class_of),
  }
  state.order = state.columns
  return { state = state, class_of = grouping.class_of, ridge = ridge }
end

---Gives the unlabelled rows their most probable classes, and again with those taken as known.
---@return dpwb.Sequence
function Fitter:self_train()
  local count = #self.study.classes
  local given = self:labelled(self.study.known, count)
  local known = given.known
  for _, ridge in ipairs(SELF_TRAINING_RIDGES) do
    local scatters = native.scatters(self:labelled(known, count))
    local grouping = { scatters = scatters, class_of = lists.up_to(count) }
    local fitted = self:shrink({ own = 0, ridge = ridge }, grouping, self.view.columns)
    known = prediction.assign(given, fitted.state.mixture, { labels = true }).labels
  end
  return known
end

---@param candidate dpwb.Candidate
---@return {scatters: dpwb.Sequence, class_of: integer[]}
function Fitter:grouping(candidate)
  local key = candidate.parts .. (candidate.is_self_trained and "+" or "")
  if not self.groupings[key] then
    local known = candidate.is_self_trained and self:self_train() or self.study.known
    local options = { parts = candidate.parts, seed = self.study.options.seed }
    local labels, class_of = native.subclasses(self:labelled(known, #self.study.classes), options)
    local scatters = native.scatters(self:labelled(labels, #class_of))
    self.groupings[key] = { scatters = scatters, class_of = class_of }
  end
  return self.groupings[key]
end

---@return dpwb.Training|false which is false if some column does not vary
function Fitter:prepare()
  local data = self.view.data
  for _, own in ipairs(column.moments(data, self.weights)) do
    if not (own.count > 2 and own.variance > 0) then return false end
  end
  return training.new(Frame.new(data.names, data.columns), {
    standardize = true,
    keeps_columns = true,
    continuous = { "all" },
    known = self.study.known,
    row_weights = self.weights,
  })
end

---@param candidate dpwb.Candidate
---@return dpwb.ClassMixture?
function Fitter:by_em(candidate)
  if self.training == nil then self.training = self:prepare() end
  local data, count = self.training, #self.study.classes
  if not data then return nil end
  local cell = cells.new(candidate.model, count, candidate.factors, data.blocks)
  local job = { cell = cell, start = { groups = count, labels = data.known } }
  local estimates = {}
  local options = setmetatable({ seed = self.study.options.seed }, { __index = EM })
  cells.fit(data, { job }, options, estimates)
  if not estimates[cell] then return nil end
  local class_of = lists.up_to(count)
  local state = { cell = cell, mixture = estimates[cell].mixture, standardized = true }
  state.columns, state.center, state.scale = data.names, data.center, data.scale
  state.order, state.others = data.order, data.others
  state.unmeasured = self:unmeasured(class_of)
  return { state = state, class_of = class_of }
end

---@param candidate dpwb.Candidate
---@param has_residual? boolean whether the mixture also covers what a reduction has left out
---@return dpwb.ClassMixture? nil if the candidate has no proper fit
function Fitter:fit(candidate, has_residual)
  if candidate.model then return self:by_em(candidate) end
  local width = has_residual and #self.view.data.names or self.view.columns
  return self:shrink(candidate, self:grouping(candidate), width)
end

return fitting
