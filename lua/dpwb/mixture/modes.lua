-- Whether a component is a peak of its mixture's density, or only part of another's slope.
local native = require "dpwb.native.prediction"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local sequence = require "dpwb.native.sequence"

local modes = {}

local STEPS = 64

-- A heavier group is one that a sample has shown, or would have.
local MOST_RARE_WEIGHT = 0.02

---Points on the line from one mean toward another, as rows that lack the categories and counts.
---@param state dpwb.FitState
---@param from number[]
---@param to number[]
---@return dpwb.Data
local function along(state, from, to)
  local columns = {}
  for j = 1, #state.columns + #state.others do
    local cells = {}
    for k = 0, STEPS do
      cells[k + 1] = j <= #state.columns and from[j] + (to[j] - from[j]) * k / STEPS or (0 / 0)
    end
    columns[j] = sequence.numbers(cells)
  end
  return { names = state.columns, columns = columns, rows = STEPS + 1 }
end

---The component of one mixture in which a component of another, in the same units, has its mean.
---@param state dpwb.FitState
---@param other dpwb.FitState
---@param component integer
---@return integer
function modes.host(state, other, component)
  local mean = powers.untransformed_components(other.mixture)[component].mean
  return native.assign(along(state, mean, mean), state.mixture, { nearest = true }).nearest[1]
end

---@param heights dpwb.Sequence
---@return boolean
local function has_valley(heights)
  local has_fallen = false
  for k = 2, #heights do
    if has_fallen and heights[k] > heights[k - 1] then return true end
    has_fallen = has_fallen or heights[k] < heights[k - 1]
  end
  return false
end

---Whether a component is light, and a valley parts it from each other one.
---docs/methods.md: Rare groups.
---@param state dpwb.FitState
---@param own integer
---@return boolean
function modes.is_rare_peak(state, own)
  local weights = assert(parameters.each(state.mixture, "weight"))
  if not state.columns[1] or weights[own] > MOST_RARE_WEIGHT then return false end
  local components = powers.untransformed_components(state.mixture)
  for g, other in ipairs(components) do
    local line = along(state, components[own].mean, other.mean)
    local heights = native.assign(line, state.mixture, { log_density = true }).log_density
    if g ~= own and not has_valley(heights) then return false end
  end
  return true
end

return modes
