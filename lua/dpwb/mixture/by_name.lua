-- The parameters of categories, heaps and counts: as the engine lists them, and under the columns'
-- names, as users read and give them.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"

local by_name = {}

local KINDS = { "categorical", "heaps", "counts" }
-- The field of a component that holds each kind of column.
local FIELDS = { categorical = "probabilities", heaps = "heaps", counts = "counts" }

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
function by_name.name_parameters(component, others)
  local listed, named = component.probabilities or {}, {}
  for k, other in ipairs(others) do
    local key = FIELDS[other.kind]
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
  for _, key in pairs(FIELDS) do
    component[key] = named[key]
  end
end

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

---Each column of one field, and the set of all that any component gives under it.
---@param components table[]
---@param key string
---@return table<string, table<any, true>>
local function levels_in(components, key)
  local names, levels = lists.sorted_keys(field_of(components[1], key, 1)), {}
  for g, component in ipairs(components) do
    local own = field_of(component, key, g)
    if not lists.are_equal(lists.sorted_keys(own), names) then
      fail('components 1 and %d have "%s" for different columns', g, key)
    end
    for name, given in next, own do
      levels[name] = levels[name] or {}
      for level in next, given do
        levels[name][level] = true
      end
    end
  end
  return levels
end

---The columns that given components describe by name. A level that one of them lacks has
---probability 0 there.
---@param components table[]
---@param order string[] of those that come first within their kind
---@return dpwb.OtherColumn[]
function by_name.other_columns(components, order)
  local others = {}
  for _, kind in ipairs(KINDS) do
    local levels = levels_in(components, FIELDS[kind])
    for _, name in
      ipairs(lists.distinct(lists.extend(lists.copy(order), lists.sorted_keys(levels))))
    do
      if levels[name] then
        local own = kind ~= "counts" and lists.sorted_keys(levels[name]) or nil
        table.insert(others, { name = name, kind = kind, levels = own })
      end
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
  local copy = lists.copy_fields(component)
  copy.heaps, copy.counts = nil, nil
  copy.probabilities, copy.count_mean, copy.dispersion = {}, {}, {}
  for k, other in ipairs(others) do
    local given = component[FIELDS[other.kind]][other.name]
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
