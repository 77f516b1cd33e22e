-- The rival of clustering on a column. A plain number is regressed on the chosen plain numbers, and
-- a column of categories or counts is independent of all others.
local Forecast = require "dpwb.mixture.selection.forecast"
local Regressions = require "dpwb.mixture.selection.regression"
local Subset = require "dpwb.mixture.selection.subset"
local lists = require "dpwb.lists"

-- The columns before it that a column is regressed on, since the cost grows with their cube.
local MOST_EARLIER = 20

---@class dpwb.Rivals
---@field candidates dpwb.Candidates
---@field regressions dpwb.Regressions
---@field independent table<integer, number> the BICs that have been needed
local Rivals = {}
Rivals.__index = Rivals

---@param candidates dpwb.Candidates
---@return dpwb.Rivals
function Rivals.new(candidates)
  local regressions = Regressions.new(candidates.data, candidates.count)
  return setmetatable(
    { candidates = candidates, regressions = regressions, independent = {} },
    Rivals
  )
end

---@param self dpwb.Rivals
---@param column integer
---@return number
local function independent_bic(self, column)
  if not self.independent[column] then
    local subset = Subset.new(self.candidates, { column })
    self.independent[column] = subset:charged_bic(assert(subset:fit_one_group()))
  end
  return self.independent[column]
end

---The regression of complete plain numbers.
---@param self dpwb.Rivals
---@param response integer
---@param predictors integer[]
---@return number bic
---@return boolean is_exact
local function complete_bic(self, response, predictors)
  local candidates = self.candidates
  return self.regressions:bic(
    candidates.positions[response],
    candidates:plain_positions(predictors)
  )
end

---The BIC of a column's cells given those of a set, and whether they follow from those exactly.
---@param column integer
---@param given dpwb.Subset? with a mixture
---@return number
---@return boolean
function Rivals:bic(column, given)
  local candidates = self.candidates
  if not candidates.positions[column] then return independent_bic(self, column), false end
  local predictors = given and given.columns or {}
  if candidates:have_gaps(predictors) or candidates:have_gaps { column } then
    return (Forecast.new(candidates, given):regress(column)), false
  end
  return complete_bic(self, column, predictors)
end

---@param self dpwb.Rivals
---@param responses integer[] plain numbers
---@param given integer[]
---@return number
local function complete_chain(self, responses, given)
  local total = 0
  for i, response in ipairs(responses) do
    local predictors = lists.copy(given)
    table.move(responses, math.max(i - MOST_EARLIER, 1), i - 1, #predictors + 1, predictors)
    total = total + complete_bic(self, response, predictors)
  end
  return total
end

---@param forecast dpwb.Forecast
---@param responses integer[] plain numbers
---@return number
local function chain_with_gaps(forecast, responses)
  local total = 0
  for i, response in ipairs(responses) do
    local bic, extended = forecast:regress(response)
    total = total + bic
    forecast = i > MOST_EARLIER and extended:without(responses[i - MOST_EARLIER]) or extended
  end
  return total
end

---The BIC of several columns. Each plain number is regressed on the set and on the few before it.
---@param columns integer[]
---@param given dpwb.Subset? with a mixture
---@return number
function Rivals:joint_bic(columns, given)
  local candidates, total = self.candidates, 0
  for _, column in ipairs(columns) do
    if not candidates.positions[column] then total = total + independent_bic(self, column) end
  end
  local responses, predictors = candidates:plain(columns), given and given.columns or {}
  if candidates:have_gaps(responses) or candidates:have_gaps(predictors) then
    return total + chain_with_gaps(Forecast.new(candidates, given), responses)
  end
  return total + complete_chain(self, responses, predictors)
end

return Rivals
