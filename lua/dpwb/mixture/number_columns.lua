-- The lists that users read and give have an entry for each number column, in the order of
-- `fit.columns`. The engine's have one for each plain number.
local coding = require "dpwb.mixture.coding"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"

local number_columns = {}

---For each number column: its place among the plain numbers, or else what it is.
---@alias dpwb.Sources (integer|dpwb.OtherColumn)[]

---@param state dpwb.FitState|{order: string[], columns: string[], others: dpwb.OtherColumn[]}
---@return dpwb.Sources
function number_columns.of(state)
  local source, sources = {}, {}
  for _, other in ipairs(state.others) do
    if not coding.is_text(other) then source[other.name] = other end
  end
  for j, name in ipairs(state.columns) do
    source[name] = j
  end
  for _, name in ipairs(state.order) do
    if source[name] then table.insert(sources, source[name]) end
  end
  return sources
end

---A list over the plain numbers, as one over all the number columns.
---@param values any[]
---@param sources dpwb.Sources
---@param otherwise fun(other: dpwb.OtherColumn): any
---@return any[]
function number_columns.widened(values, sources, otherwise)
  local wide = {}
  for j, source in ipairs(sources) do
    wide[j] = values[source] or otherwise(source --[[@as dpwb.OtherColumn]])
  end
  return wide
end

---@param component dpwb.Component with its parameters named
---@param other dpwb.OtherColumn of numbers
---@return number mean
---@return number variance
local function moments_of(component, other)
  if other.kind == "counts" then
    local law = component.counts[other.name]
    return law.mean, law.mean + law.dispersion * law.mean ^ 2
  end
  local probabilities, mean, variance = component.probabilities[other.name], 0.0, 0.0
  for _, level in ipairs(other.levels) do
    mean = mean + probabilities[level] * level
  end
  for _, level in ipairs(other.levels) do
    variance = variance + probabilities[level] * (level - mean) ^ 2
  end
  return mean, variance
end

---Gives every number column its mean and variance. Within a component, one that is not plain is
---independent of the rest.
---@param component dpwb.Component with its parameters named
---@param sources dpwb.Sources
function number_columns.widen(component, sources)
  local dense, loadings = component.covariance, component.loadings
  local function variance_of(other)
    return (select(2, moments_of(component, other)))
  end
  component.mean = number_columns.widened(component.mean or {}, sources, function(other)
    return (moments_of(component, other))
  end)
  component.loadings = loadings
    and number_columns.widened(loadings, sources, function()
      return lists.filled(#loadings[1], 0.0)
    end)
  if not dense then
    component.noise = number_columns.widened(component.noise or {}, sources, variance_of)
    return
  end
  component.covariance = {}
  for i, source in ipairs(sources) do
    component.covariance[i] = number_columns.widened(dense[source] or {}, sources, function(other)
      return other == source and variance_of(other) or 0.0
    end)
  end
end

---The entries of the plain numbers, if the value is a list over all the number columns.
---@param value any
---@param sources dpwb.Sources
---@return any
function number_columns.narrowed(value, sources)
  if not schema.is_sequence(value) or #value ~= #sources then return value end
  local plain = {}
  for j, source in ipairs(sources) do
    if math.type(source) then plain[source] = value[j] end
  end
  return plain
end

---Takes from a given component what `widen` adds, since that follows from its other parameters.
---@param component table
---@param sources dpwb.Sources
function number_columns.narrow(component, sources)
  for _, key in ipairs { "mean", "covariance", "loadings", "noise" } do
    component[key] = number_columns.narrowed(component[key], sources)
  end
  if type(component.covariance) ~= "table" then return end
  local rows = {}
  for i, row in ipairs(component.covariance) do
    rows[i] = number_columns.narrowed(row, sources)
  end
  component.covariance = rows
end

return number_columns
