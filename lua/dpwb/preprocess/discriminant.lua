-- The directions that best part some classes of rows.
local chain = require "dpwb.preprocess.chain"
local lists = require "dpwb.lists"
local sequence = require "dpwb.native.sequence"

-- Of the largest variance within the classes, for a model that has no ridge.
local LEAST_RIDGE = 1e-6

---Each row's class mean, and its deviation from that. Rows without a class count as one class.
---@param data dpwb.Data
---@param classes dpwb.Sequence codes
---@return dpwb.Data means
---@return dpwb.Data deviations
local function split_by_class(data, classes)
  local means = { names = data.names, columns = {}, rows = data.rows }
  local deviations = { names = data.names, columns = {}, rows = data.rows }
  for j, values in ipairs(data.columns) do
    local sums, counts, own, rest = {}, {}, {}, {}
    for i, value in ipairs(values) do
      sums[classes[i]] = (sums[classes[i]] or 0) + value
      counts[classes[i]] = (counts[classes[i]] or 0) + 1
    end
    for i, value in ipairs(values) do
      own[i] = sums[classes[i]] / counts[classes[i]]
      rest[i] = value - own[i]
    end
    means.columns[j], deviations.columns[j] = sequence.numbers(own), sequence.numbers(rest)
  end
  return means, deviations
end

---Steps to Fisher's directions: those of the class means, once the classes' spread is round.
---@param data dpwb.Data
---@param classes dpwb.Sequence
---@param ridge number? a variance that is added to the classes' own
---@param most integer directions
---@return dpwb.ChainStep[]
local function discriminant(data, classes, ridge, most)
  local means, deviations = split_by_class(data, classes)
  local steps = chain.fit(chain.parse { ("pca:%d,scale"):format(#data.names) }, deviations)
  local variances, scales = steps[1].variances, {}
  for k, variance in ipairs(variances) do
    scales[k] = math.sqrt(variance + (ridge or LEAST_RIDGE * variances[1]))
  end
  steps[2].scale = sequence.numbers(scales)
  local leading = chain.fit(chain.parse { "pca:" .. most }, chain.apply(steps, means))
  return lists.extend(steps, leading)
end

return discriminant
