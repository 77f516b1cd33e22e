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
---@field other? dpwb.OtherColumn whose level it is
---@field position? integer among all features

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
---@param always_scales? boolean
---@return dpwb.plot.Feature
local function of_number(clustering, j, always_scales)
  local name, components = clustering.columns[j], clustering.components
  local feature, other = { name = name, means = {} }, clustering.others[name]
  local is_counts, variances = other and other.kind == "counts", {}
  local needs_units = is_counts or always_scales and not clustering.scale
  for g, own in ipairs(components) do
    feature.means[g] = own.mean[j]
    variances[g] = needs_units and results.covariance(own, j, j) or 0
  end
  if needs_units then return with_own_units(feature, components, variances) end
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
  local feature, variances = { name = name, means = {}, is_level = true, other = other }, {}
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

---Where a group has several components, each named for it, its mean is the average of theirs.
---@param feature dpwb.plot.Feature
---@param clustering dpwb.plot.Clustering
local function join_components(feature, clustering)
  local means = lists.filled(#clustering.groups, 0)
  for k, own in ipairs(clustering.components) do
    means[own.name] = means[own.name]
      + feature.means[k] * own.weight / clustering.groups[own.name].weight
  end
  feature.means = means
end

---The numbers, and then the levels of categories and heaps.
---@param clustering dpwb.plot.Clustering
---@param always_scales? boolean whether numbers that were not standardized get units too
---@return dpwb.plot.Feature[]
function features.of(clustering, always_scales)
  local numbers, levels = {}, {}
  for j, name in ipairs(clustering.columns) do
    local other = clustering.others[name]
    if not other or other.kind ~= "categorical" then
      table.insert(numbers, of_number(clustering, j, always_scales))
    end
    for _, level in ipairs(drawn_levels(other)) do
      table.insert(levels, of_level(clustering.components, other, level))
    end
  end
  local all = lists.extend(numbers, levels)
  for position, feature in ipairs(all) do
    feature.position = position
    if clustering.groups then join_components(feature, clustering) end
  end
  return all
end

---The features' positions, first those whose z-scores differ most between the groups.
---@param all dpwb.plot.Feature[]
---@param groups dpwb.Component[]
---@return integer[]
function features.ranking(all, groups)
  local weakness = lists.filled(#all, 0)
  for k, feature in ipairs(all) do
    for g, own in ipairs(groups) do
      weakness[k] = weakness[k]
        - own.weight * ((feature.means[g] - feature.center) / feature.scale) ^ 2
    end
  end
  return lists.sort_by(lists.up_to(#all), weakness)
end

---The first of that ranking, in their own order.
---@param all dpwb.plot.Feature[]
---@param groups dpwb.Component[]
---@param most integer
---@return dpwb.plot.Feature[]
function features.strongest(all, groups, most)
  local order = features.ranking(all, groups)
  return lists.pick(all, lists.sorted(lists.first(order, most)))
end

return features
