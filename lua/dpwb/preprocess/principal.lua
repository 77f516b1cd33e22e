-- The step "pca": the rows on their leading principal axes.
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.preprocess"
local parameters = require "dpwb.mixture.parameters"
local prediction = require "dpwb.native.prediction"
local sequence = require "dpwb.native.sequence"

local principal = {}

-- Where the axes leave nothing over, gaps are filled as if this share of the last axis were noise.
local LEAST_NOISE = 1e-3

---@param step dpwb.ChainStep with its `center`
---@param data dpwb.Data
---@param weights dpwb.Sequence?
function principal.learn(step, data, weights)
  local p = #data.names
  local centred = { columns = data.columns, center = step.center, weights = weights }
  local found = native.principal(centred, math.min(step.count, p))
  local count = #found.variances
  if count == 0 then fail "all rows are the same, so they have no principal axes" end
  local rest = found.total
  for _, variance in ipairs(found.variances) do
    rest = rest - variance
  end
  step.axes = found.axes
  step.variances = found.variances
  step.noise = math.max(rest / math.max(p - count, 1), LEAST_NOISE * found.variances[count])
end

---The axes as a factor model with one component: probabilistic PCA.
---@param step dpwb.ChainStep
---@return dpwb.NativeMixture
local function as_mixture(step)
  local p = #step.center
  local component = { weight = 1, mean = step.center, noise = {}, loadings = {} }
  for j = 1, p do
    component.noise[j] = step.noise
    component.loadings[j] = {}
    for k, variance in ipairs(step.variances) do
      component.loadings[j][k] = step.axes[(k - 1) * p + j] * math.sqrt(variance)
    end
  end
  local model = assert(models.get("pgmm", "CCC"))
  return parameters.pack(models.native(model, { numbers = p }, 1, #step.variances), { component })
end

-- That of each step, for as long as the step lives.
local mixtures = setmetatable({}, { __mode = "k" })

---@param columns dpwb.Sequence[]
---@param counts dpwb.Sequence of each row's cells
local function blank_empty_rows(columns, counts)
  for k, values in ipairs(columns) do
    local kept = lists.copy(values)
    for i, count in ipairs(counts) do
      if count == 0 then kept[i] = 0 / 0 end
    end
    columns[k] = sequence.numbers(kept)
  end
end

---A gap gets its expectation given the rest of its row.
---@param step dpwb.ChainStep
---@param data dpwb.Data
---@return dpwb.Sequence[] columns
---@return string[] names
function principal.apply(step, data)
  local has_gaps = input.has_gaps(data)
  local whole = { columns = data.columns, center = step.center }
  if has_gaps then
    local raw = { columns = data.columns }
    mixtures[step] = mixtures[step] or as_mixture(step)
    whole.columns = prediction.assign(raw, mixtures[step], { imputed = true }).imputed
  end
  local columns = native.project(whole, step.axes)
  if has_gaps then blank_empty_rows(columns, native.count_cells(data)) end
  local names = {}
  for k = 1, #columns - 1 do
    names[k] = "PC" .. k
  end
  names[#columns] = step.residual
  columns[#columns] = step.residual and columns[#columns]
  return columns, names
end

return principal
