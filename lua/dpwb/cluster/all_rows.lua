-- Takes a sample's answer to all the rows, and there looks for groups too rare for a sample.
local Fit = require "dpwb.mixture.object"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local modes = require "dpwb.mixture.modes"
local native = require "dpwb.native.cluster"
local parameters = require "dpwb.mixture.parameters"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"
local wild = require "dpwb.cluster.wild"

local all_rows = {}

-- Where the groups are no Gaussians, the first clumps are only their lumps. The search ends when so
-- many in a row are no peaks.
local MOST_LUMPS = 3

---@class dpwb.Draft
---@field fit dpwb.Fit
---@field group_of integer[]
---@field limits dpwb.Limits
---@field rare integer how many of the groups were found here

---@param study dpwb.ClusterStudy
---@param fit dpwb.Fit
---@param limits dpwb.Limits
---@return table
local function options_within(study, fit, limits)
  local weights, is_any_wild = native.within(study.data, limits)
  local blocks = fit._state.mixture.blocks
  return shared.with(study.fitting, {
    row_weights = is_any_wild and weights or study.data.weights or false,
    curves = assert(fit._state.data).curves,
    noise = blocks.background ~= nil,
  })
end

---The same optimum on all rows within the limits; nil if it is no proper fit there.
---@param study dpwb.ClusterStudy
---@param fit dpwb.Fit
---@param limits dpwb.Limits
---@return dpwb.Fit?
function all_rows.carry(study, fit, limits)
  local options = options_within(study, fit, limits)
  options.family, options.models = { fit.family }, { fit.model }
  options.initial, options.factors = fit, fit.factors and { fit.factors }
  return search.best(search.of(study.data.source, options))
end

---A rare group has a size of its own, and perhaps a shape.
---@param fit dpwb.Fit
---@return dpwb.Model[]
local function freer_models(fit)
  local own, same, freest = cells.model(fit), nil, nil
  for _, other in ipairs(models.resolve({ "all" }, { own.family }, #fit._state.columns, "family")) do
    if other.volume == 2 and other.tails == own.tails then
      if other.shape == own.shape and other.orientation == own.orientation then same = other end
      if not freest or models.freedom(other) > models.freedom(freest) then freest = other end
    end
  end
  return lists.distinct { same or own, own.structure == "eigen" and freest or nil }
end

---The mixture with a copy of its first component, which holds the place of a new one.
---@param mixture dpwb.NativeMixture
---@return dpwb.NativeMixture
local function with_one_more(mixture)
  local components, more = parameters.unpack(mixture), parameters.mixture(mixture, mixture.values)
  components[1].weight = components[1].weight / 2
  table.insert(components, components[1])
  more.groups = #components
  return parameters.pack(more, components)
end

---@param study dpwb.ClusterStudy
---@param fit dpwb.Fit
---@param labels dpwb.Sequence
---@return dpwb.Fit? if it has the better BIC
local function fit_one_more(study, fit, labels)
  local data, tried, estimates = assert(fit._state.data), {}, {}
  local start = { labels = labels, warm_start = with_one_more(fit._state.mixture) }
  for k, model in ipairs(freer_models(fit)) do
    tried[k] = cells.new(model, fit.groups + 1, fit.factors, data.blocks)
    cells.fit(data, { { cell = tried[k], start = start } }, study.fitting, estimates)
  end
  local best = criteria.rank(tried, "bic")[1]
  return best and best.bic > fit.bic and Fit.new(best, estimates[best], data) or nil
end

---The draft with a component for a clump that it does not explain; nil if there is none.
---@param study dpwb.ClusterStudy
---@param draft dpwb.Draft
---@return dpwb.Draft?
local function grow(study, draft)
  local state = draft.fit._state
  local with_wild = lists.copy_fields(assert(state.data))
  with_wild.weights = study.data.weights
  local labels, members = native.clump(with_wild, state.mixture, study.options)
  if not labels then return nil end
  local limits = wild.widen(draft.limits, study.data, members)
  local fit = all_rows.carry(study, draft.fit, limits)
  local more = fit and fit_one_more(study, fit, labels)
  if not (fit and more) then return nil end
  local is_peak = modes.is_rare_peak(more._state, more.groups)
  local group = is_peak and more.groups
    or draft.group_of[modes.host(fit._state, more._state, more.groups)]
  local group_of = lists.extend(lists.copy(draft.group_of), { group })
  return {
    fit = more,
    group_of = group_of,
    limits = limits,
    rare = draft.rare + (is_peak and 1 or 0),
  }
end

---docs/methods.md: Rare groups.
---@param study dpwb.ClusterStudy
---@param draft dpwb.Draft whose fit is of all the rows
---@param most number of rare groups
---@return dpwb.Draft
function all_rows.add_rare(study, draft, most)
  local best, latest = draft, draft
  while best.rare < most and latest.fit.groups - best.fit.groups < MOST_LUMPS do
    local grown = grow(study, latest)
    if not grown then break end
    latest = grown
    if grown.rare > best.rare then best = grown end
  end
  return best
end

return all_rows
