-- The one figure that shows a result best, for a caller who has not asked for any in particular.
local fail = require "dpwb.fail"
local plot = require "dpwb.plot"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"

---@param clustering dpwb.plot.Clustering
---@return string[]
local function plain_numbers(clustering)
  local names = {}
  for _, name in ipairs(clustering.inputs and {} or clustering.columns) do
    if not clustering.others[name] then table.insert(names, name) end
  end
  return names
end

---@param result any
---@param x? dpwb.Frame the rows to draw
---@return dpwb.Plot
local function overview(result, x)
  local name = schema.type_name(result)
  if name == "dpwb.Grid" then return plot.criteria(result) end
  if name == "dpwb.Classifier" then
    if not x then fail "a loaded classifier has no rows to draw; give it some" end
    return plot.directions(result, x)
  end
  local numbers =
    plain_numbers(results.clustering(schema.check("the result", results.CLUSTERING, result)))
  if x and #numbers > 1 then return plot.scatter(x, { fit = result }) end
  if x and #numbers == 1 and name ~= "dpwb.DpMeans" then
    return plot.histogram(x, { x = numbers[1], fit = result })
  end
  return plot.profiles(result)
end

return overview
