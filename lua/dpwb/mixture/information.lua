-- How much a column tells of a mixture's groups, in nats.
local information = {}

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
function information.of_categories(components, name)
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
local function of_numbers(components, j)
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

---That of each of a fit's columns.
---@param fit dpwb.Fit
---@return number[]
function information.of_columns(fit)
  local components, amounts = fit.components, {}
  local probabilities = components[1].probabilities or {}
  for j, name in ipairs(fit.columns) do
    amounts[j] = probabilities[name] and information.of_categories(components, name)
      or of_numbers(components, j)
  end
  return amounts
end

return information
