-- What a profile draws of each cluster: the mean of a number, or the probability of a level.
local lists = require "dpwb.lists"
local results = require "dpwb.plot.results"
local text = require "dpwb.text"

local features = {}

---@class dpwb.plot.Feature
---@field name string
---@field means number[] by cluster
---@field center number what a z-score subtracts
---@field scale number and divides by
---@field is_level? boolean

---Gives a feature the mean and the standard deviation that it has in the whole mixture.
---@param feature table
---@param components dpwb.Component[]
---@param variances number[] within each
---@return dpwb.plot.Feature
local function with_own_units(feature, components, variances)
  local total, sum, squares = 0, 0, 0
  for g, own in ipairs(components) do
    total = total + own.weight
    sum = sum + own.weight * feature.means[g]
  end
  feature.center = sum / total
  for g, own in ipairs(components) do
    squares = squares + own.weight * (variances[g] + (feature.means[g] - feature.center) ^ 2)
  end
  feature.scale = squares > 0 and math.sqrt(squares / total) or 1
  return feature
end

---@param clustering dpwb.plot.Clustering
---@param j integer
---@return dpwb.plot.Feature
local function of_number(clustering, j)
  local name, components = clustering.columns[j], clustering.components
  local feature, other = { name = name, means = {} }, clustering.others[name]
  local variances = {}
  for g, own in ipairs(components) do
    feature.means[g] = own.mean[j]
    variances[g] = other and results.covariance(own, j, j)
  end
  if other and other.kind == "counts" then return with_own_units(feature, components, variances) end
  feature.center = clustering.center and clustering.center[j] or 0
  feature.scale = clustering.scale and clustering.scale[j] or 1
  return feature
end

---@param components dpwb.Component[]
---@param other dpwb.OtherColumn
---@param level dpwb.Label
---@return dpwb.plot.Feature
local function of_level(components, other, level)
  local name = ("%s = %s"):format(other.name, text.value(level))
  local feature, variances = { name = name, means = {}, is_level = true }, {}
  for g, own in ipairs(components) do
    local chance = (other.kind == "heaps" and own.heaps or own.probabilities)[other.name][level]
    feature.means[g] = chance
    variances[g] = chance * (1 - chance)
  end
  return with_own_units(feature, components, variances)
end

---Of two categories the second says it all.
---@param other dpwb.OtherColumn?
---@return dpwb.Label[]
local function drawn_levels(other)
  local levels = other and other.levels or {}
  local is_pair = other and other.kind == "categorical" and #levels == 2
  return is_pair and { levels[2] } or levels
end

---The numbers, and then the levels of categories and heaps.
---@param clustering dpwb.plot.Clustering
---@return dpwb.plot.Feature[]
function features.of(clustering)
  local numbers, levels = {}, {}
  for j, name in ipairs(clustering.columns) do
    local other = clustering.others[name]
    if not other or other.kind ~= "categorical" then
      table.insert(numbers, of_number(clustering, j))
    end
    for _, level in ipairs(drawn_levels(other)) do
      table.insert(levels, of_level(clustering.components, other, level))
    end
  end
  return lists.extend(numbers, levels)
end

return features
