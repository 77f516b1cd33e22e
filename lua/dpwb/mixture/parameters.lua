-- Between the engine's run of numbers and a list of components, and between their units.
local sequence = require "dpwb.native.sequence"

local parameters = {}

---A spread is a covariance; or noise, which is a diagonal, and perhaps loadings.
---@class dpwb.Component
---@field weight number
---@field mean number[]
---@field covariance? number[][]
---@field name? dpwb.Label
---@field df? number
---@field loadings? number[][] a row for each column
---@field noise? number[]

---@generic T
---@param count integer
---@param item fun(i: integer): T
---@return T[]
local function list_of(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

---@param values dpwb.Sequence
---@param before integer
---@param count integer
---@param step? integer
---@return number[]
local function slice(values, before, count, step)
  local list = {}
  for i = 1, count do
    list[i] = values[before + 1 + (i - 1) * (step or 1)]
  end
  return list
end

---@param mixture dpwb.NativeMixture
---@param g integer
---@return dpwb.Component
local function unpack_component(mixture, g)
  local values, groups, p, rank = mixture.values, mixture.groups, mixture.columns, mixture.rank
  local component = { weight = values[g], df = mixture.is_t and values[groups + g] or nil }
  component.mean = slice(values, 2 * groups + (g - 1) * p, p)
  local spread = groups * (2 + p) + (g - 1) * p * (mixture.is_dense and p or 1 + rank)
  if mixture.is_dense then
    component.covariance = list_of(p, function(i)
      return list_of(p, function(j)
        return values[spread + (math.max(i, j) - 1) * p + math.min(i, j)]
      end)
    end)
    return component
  end
  component.noise = slice(values, spread, p)
  component.loadings = rank > 0
      and list_of(p, function(j)
        return slice(values, spread + p + j - 1, rank, p)
      end)
    or nil
  return component
end

---@param mixture dpwb.NativeMixture
---@return dpwb.Component[]
function parameters.unpack(mixture)
  return list_of(mixture.groups, function(g)
    return unpack_component(mixture, g)
  end)
end

---@param component dpwb.Component
---@param rank integer
---@return number[][]
local function spread_rows(component, rank)
  local noise, loadings = component.noise, component.loadings or {}
  if not noise then return component.covariance end
  return list_of(1 + rank, function(k)
    return k == 1 and noise or list_of(#noise, function(j)
      return loadings[j][k - 1]
    end)
  end)
end

---@param components dpwb.Component[] all of the same form
---@return dpwb.NativeMixture
function parameters.pack(components)
  local first, groups, values = components[1], #components, {}
  local p, rank = #first.mean, first.loadings and #first.loadings[1] or 0
  for g, component in ipairs(components) do
    values[g], values[groups + g] = component.weight, component.df or 0
  end
  for _, component in ipairs(components) do
    table.move(component.mean, 1, p, #values + 1, values)
  end
  for _, component in ipairs(components) do
    for _, row in ipairs(spread_rows(component, rank)) do
      table.move(row, 1, p, #values + 1, values)
    end
  end
  return {
    groups = groups,
    columns = p,
    rank = rank,
    is_dense = not first.noise,
    is_t = first.df ~= nil,
    values = sequence.numbers(values),
  }
end

---Changes components in place to describe shift + factor * x.
---@param components dpwb.Component[]
---@param shift number[]
---@param factor number[]
---@return dpwb.Component[]
function parameters.rescale(components, shift, factor)
  for _, own in ipairs(components) do
    for j, by in ipairs(factor) do
      own.mean[j] = shift[j] + by * own.mean[j]
      if own.noise then own.noise[j] = own.noise[j] * by * by end
      for k, value in ipairs(own.loadings and own.loadings[j] or {}) do
        own.loadings[j][k] = value * by
      end
      for k, value in ipairs(own.covariance and own.covariance[j] or {}) do
        own.covariance[j][k] = value * (by * factor[k])
      end
    end
  end
  return components
end

---One entry of the covariance of a spread that is held as noise and loadings.
---@param noise number[]
---@param loadings number[][]?
---@param i integer
---@param j integer
---@return number
function parameters.covariance_at(noise, loadings, i, j)
  local sum = i == j and noise[i] or 0.0
  if not loadings then return sum end
  for k = 1, #loadings[i] do
    sum = sum + loadings[i][k] * loadings[j][k]
  end
  return sum
end

---All of its entries.
---@param noise number[]
---@param loadings? number[][]
---@return number[][]
function parameters.covariance(noise, loadings)
  return list_of(#noise, function(i)
    return list_of(#noise, function(j)
      return parameters.covariance_at(noise, loadings, i, j)
    end)
  end)
end

return parameters
