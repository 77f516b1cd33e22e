-- What plots read of the three kinds of clustering: a fit, a posterior and DP-means.
local lists = require "dpwb.lists"
local parameters = require "dpwb.mixture.parameters"
local schema = require "dpwb.schema"

local results = {}

---@class dpwb.plot.Clustering
---@field columns string[]
---@field inputs? string[] the columns before preprocessing, if there is any
---@field groups? dpwb.Component[] if some have several components: the name and weight of each
---@field components dpwb.Component[] those of DP-means have no covariance
---@field others table<string, dpwb.OtherColumn> the categories, counts and heaps, by name
---@field transform? dpwb.Curve[]
---@field center? number[] if the columns were standardized
---@field scale? number[]

---@param expects string
---@param ... string the names of the types
---@return dpwb.Kind
function results.kind(expects, ...)
  local names = schema.choice { ... }
  return schema.kind(expects, table.concat({ ... }, "|"), function(value)
    return names.accept(schema.type_name(value))
  end)
end

results.CLUSTERING = results.kind(
  "a fit, or a result of cluster, dp.mixture or dp.means",
  "dpwb.Fit",
  "dpwb.Clusters",
  "dpwb.Posterior",
  "dpwb.DpMeans"
)

---@param result any
---@return dpwb.Component[]
local function components_of(result)
  if schema.type_name(result) ~= "dpwb.DpMeans" then return result.components end
  local components, total = {}, lists.sum(result.sizes)
  for g = 1, result.groups do
    components[g] = { weight = result.sizes[g] / total, mean = result.centers[g] }
  end
  return components
end

---@param components dpwb.Component[] named for their groups
---@return dpwb.Component[]
local function joined(components)
  local groups = {}
  for _, own in ipairs(components) do
    local whole = groups[own.name] or { name = own.name, weight = 0 }
    whole.weight = whole.weight + own.weight
    groups[own.name] = whole
  end
  return groups
end

---Each component is named for its group.
---@param found dpwb.Clusters
---@return dpwb.plot.Clustering
local function of_clusters(found)
  local clustering, named = results.clustering(found.fit), {}
  for k, component in ipairs(clustering.components) do
    local own = setmetatable({ name = found.group_of[k] }, { __index = component })
    if own.name > 0 then table.insert(named, own) end
  end
  clustering.components, clustering.inputs = named, found._model.inputs
  clustering.groups = joined(named)
  return clustering
end

---@param result any
---@return dpwb.plot.Clustering
function results.clustering(result)
  if schema.type_name(result) == "dpwb.Clusters" then return of_clusters(result) end
  result = result._fit or result
  local units, is_fit = result._units or result, schema.type_name(result) == "dpwb.Fit"
  local others = {}
  for _, other in ipairs(is_fit and result._state.others or {}) do
    others[other.name] = other
  end
  return {
    columns = result._units and units.names or result.columns,
    components = components_of(result),
    others = others,
    transform = is_fit and result.transform or nil,
    center = result.standardized and units.center or nil,
    scale = result.standardized and units.scale or nil,
  }
end

---The fit or the grid behind a result of dpwb.cluster; any other value as it is.
---@param result any
---@param key "fit"|"grid"
---@return any
function results.part(result, key)
  return schema.type_name(result) == "dpwb.Clusters" and result[key] or result
end

---One entry of a component's covariance, without forming the matrix of a factor model.
---@param component dpwb.Component
---@param i integer
---@param j integer
---@return number?
function results.covariance(component, i, j)
  local loadings = component.loadings
  if not loadings then return component.covariance and component.covariance[i][j] end
  return parameters.covariance_at(component.noise, loadings, i, j)
end

return results
