-- The parameters of categories, heaps and counts: as the engine lists them, and under the columns'
-- names, as users read and give them.
local coding = require "dpwb.mixture.coding"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"

local by_name = {}

---@param levels dpwb.Label[]
---@param probabilities number[]
---@param skipped integer
---@return table<dpwb.Label, number>
local function by_level(levels, probabilities, skipped)
  local found = {}
  for k, level in ipairs(levels) do
    found[level] = probabilities[skipped + k]
  end
  return found
end

---Turns a component's lists into `probabilities`, `heaps` and `counts`, each by column.
---@param component table
---@param others dpwb.OtherColumn[]
local function name_parameters(component, others)
  local listed, named = component.probabilities or {}, {}
  for k, other in ipairs(others) do
    local key = other.kind == "categorical" and "probabilities" or other.kind
    named[key] = named[key] or {}
    if other.kind == "counts" then
      local j = k - #listed
      named[key][other.name] =
        { mean = component.count_mean[j], dispersion = component.dispersion[j] }
    else
      named[key][other.name] = by_level(other.levels, listed[k], other.kind == "heaps" and 1 or 0)
    end
  end
  component.count_mean, component.dispersion = nil, nil
  component.probabilities, component.heaps = named.probabilities, named.heaps
  component.counts = named.counts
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

---For each number column in the user's order: its place among the plain numbers, or else what it is.
---@param state dpwb.FitState
---@return (integer|dpwb.OtherColumn)[]
function by_name.number_columns(state)
  local source, sources = {}, {}
  for _, other in ipairs(state.others) do
    source[other.name] = not coding.is_text(other) and other or nil
  end
  for j, name in ipairs(state.columns) do
    source[name] = j
  end
  for j, name in ipairs(state.order) do
    sources[j] = source[name]
  end
  return sources
end

---A list over the plain numbers, as one over all the number columns.
---@param values any[]?
---@param sources (integer|dpwb.OtherColumn)[]
---@param otherwise fun(j: integer): any
---@return any[]?
function by_name.widened(values, sources, otherwise)
  if not values then return nil end
  local wide = {}
  for j, source in ipairs(sources) do
    wide[j] = values[source] or otherwise(j)
  end
  return wide
end

---Gives every number column its mean and variance. Within a component, one that is not plain is
---independent of the rest.
---@param component dpwb.Component
---@param sources (integer|dpwb.OtherColumn)[]
local function widen(component, sources)
  local function mean_of(j)
    return (moments_of(component, sources[j]))
  end
  local function variance_of(j)
    return (select(2, moments_of(component, sources[j])))
  end
  local rank, dense = component.loadings and #component.loadings[1], component.covariance
  component.noise =
    by_name.widened(component.noise or not dense and {} or nil, sources, variance_of)
  component.mean = by_name.widened(component.mean or {}, sources, mean_of)
  component.loadings = by_name.widened(component.loadings, sources, function()
    return lists.filled(rank, 0.0)
  end)
  component.covariance = dense and {}
  for i, source in ipairs(dense and sources or {}) do
    component.covariance[i] = by_name.widened(dense[source] or {}, sources, function(j)
      return i == j and variance_of(j) or 0.0
    end)
  end
end

---Changes the engine's components, in the data's units, to those that users read.
---@param components dpwb.Component[]
---@param state dpwb.FitState
function by_name.present(components, state)
  if not state.others[1] then return end
  local sources = by_name.number_columns(state)
  for _, component in ipairs(components) do
    name_parameters(component, state.others)
    widen(component, sources)
  end
end

---@param set table
---@return any[]
local function sorted_keys(set)
  local keys = {}
  for key in next, set do
    table.insert(keys, key)
  end
  return lists.sorted(keys)
end

local FIELDS = { { "probabilities", "categorical" }, { "heaps", "heaps" }, { "counts", "counts" } }

---@param component table
---@param key string
---@param g integer
---@return table
local function field_of(component, key, g)
  local what = ('"%s" of component %d'):format(key, g)
  local by_column = schema.check(what, schema.table, component[key] or {})
  for name, value in next, by_column do
    schema.check("a column of " .. what, schema.string, name)
    schema.check(("column %q of %s"):format(name, what), schema.table, value)
  end
  return by_column
end

---The columns that given components describe by name. A level that one of them lacks has
---probability 0 there.
---@param components table[]
---@return dpwb.OtherColumn[]
function by_name.other_columns(components)
  local others = {}
  for _, field in ipairs(FIELDS) do
    local key, kind = field[1], field[2]
    local names = sorted_keys(field_of(components[1], key, 1))
    for _, name in ipairs(names) do
      local levels = {}
      for g, component in ipairs(components) do
        local own = field_of(component, key, g)
        if not lists.are_equal(sorted_keys(own), names) then
          fail('components 1 and %d have "%s" for different columns', g, key)
        end
        for level in next, own[name] do
          levels[level] = true
        end
      end
      table.insert(
        others,
        { name = name, kind = kind, levels = kind ~= "counts" and sorted_keys(levels) or nil }
      )
    end
  end
  return others
end

---@param other dpwb.OtherColumn
---@param given table<dpwb.Label, any>
---@return any[]
local function listed_probabilities(other, given)
  local listed, sum = {}, 0
  for k, level in ipairs(other.levels) do
    listed[k] = given[level] or 0
    sum = sum + (tonumber(listed[k]) or 0)
  end
  if other.kind == "heaps" then table.insert(listed, 1, math.max(1 - sum, 0)) end
  return listed
end

---A copy of a given component, with the engine's lists in place of what it gives by name.
---@param component table
---@param others dpwb.OtherColumn[]
---@return table
function by_name.listed(component, others)
  local copy = {}
  for key, value in pairs(component) do
    copy[key] = value
  end
  copy.probabilities, copy.heaps, copy.counts, copy.count_mean, copy.dispersion =
    {}, nil, nil, {}, {}
  for k, other in ipairs(others) do
    local given =
      component[other.kind == "categorical" and "probabilities" or other.kind][other.name]
    if other.kind == "counts" then
      table.insert(copy.count_mean, given.mean or false)
      table.insert(copy.dispersion, given.dispersion or 0)
    else
      copy.probabilities[k] = listed_probabilities(other, given)
    end
  end
  return copy
end

return by_name
