-- The columns in order of what each tells of the groups of one mixture of them all.
local Fit = require "dpwb.mixture.object"
local lists = require "dpwb.lists"

local ranking = {}

---@param probabilities table<dpwb.Label, number>
---@return number
local function entropy(probabilities)
  local sum = 0
  for _, probability in pairs(probabilities) do
    if probability > 0 then sum = sum - probability * math.log(probability) end
  end
  return sum
end

---The mutual information of a column of categories and the groups.
---@param components dpwb.Component[]
---@param name string
---@return number
local function category_information(components, name)
  local overall, within = {}, 0
  for _, own in ipairs(components) do
    within = within + own.weight * entropy(own.probabilities[name])
    for level, probability in pairs(own.probabilities[name]) do
      overall[level] = (overall[level] or 0) + own.weight * probability
    end
  end
  return entropy(overall) - within
end

---That of a number column, as if it were Gaussian with one variance within the groups.
---@param components dpwb.Component[]
---@param j integer
---@return number
local function number_information(components, j)
  local mean, between, within = 0, 0, 0
  for _, own in ipairs(components) do
    mean = mean + own.weight * own.mean[j]
  end
  for _, own in ipairs(components) do
    between = between + own.weight * (own.mean[j] - mean) ^ 2
    within = within + own.weight * own.covariance[j][j]
  end
  return between > 0 and math.log(1 + between / within) / 2 or 0
end

---@param all dpwb.Subset of every candidate, with a mixture
---@return integer[] columns the most telling first
function ranking.of(all)
  local components = Fit.new(all.best, all.estimates[all.best], all.data).components
  local probabilities, doubts = components[1].probabilities or {}, {}
  for j, name in ipairs(all.candidates.names) do
    doubts[j] = probabilities[name] and -category_information(components, name)
      or -number_information(components, j)
  end
  return lists.sort_by(lists.up_to(#doubts), doubts)
end

return ranking
