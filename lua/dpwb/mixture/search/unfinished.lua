-- The cells that a search of many rows has left far behind, and finishes only when they are wanted.
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local lists = require "dpwb.lists"

local unfinished = {}

-- ICL's penalty is not at an optimum, so it moves with the parameters: by up to this fraction.
local PENALTY_DOUBT = 0.1

---Climbs to the end. Where that ends in no proper fit, the cell keeps the one that it has.
---@param grid dpwb.Grid
---@param cell dpwb.Cell
function unfinished.finish(grid, cell)
  local estimate = grid._estimates[cell]
  if not (estimate and estimate.unfinished) then return end
  local before, found = assert(estimate.cell), {}
  local again = cells.new(cells.model(before), before.groups, before.factors, grid._data.blocks)
  local start = { groups = before.groups, warm_start = estimate.mixture }
  local job = { cell = again, start = start, is_resumed = true }
  cells.fit(grid._data, { job }, estimate.unfinished.options, found)
  if found[again] then
    again.starts, again.hits = before.starts, before.hits
    cells.adopt(grid, cell, again, found[again])
  else
    local stopped = lists.copy_fields(before)
    stopped.status, estimate.unfinished = "not_converged", nil
    cells.adopt(grid, cell, stopped, estimate)
  end
end

---The most that an unfinished cell is expected to score.
---@param estimate dpwb.Estimate
---@param criterion string
---@return number
local function ceiling(estimate, criterion)
  local cell, headroom = assert(estimate.cell), estimate.unfinished.headroom
  if criterion == "loglik" then return cell.loglik + headroom end
  local penalty = criterion:find "^icl" and cell.bic - cell[criterion] or 0
  return cell[criterion] + 2 * headroom + PENALTY_DOUBT * penalty
end

---The unfinished cell with the best hope of winning, if any has one.
---@param grid dpwb.Grid
---@param rivals dpwb.Cell[]
---@param criterion string
---@return dpwb.Cell?
local function challenger(grid, rivals, criterion)
  local best, bar = nil, -math.huge
  for _, cell in ipairs(rivals) do
    local estimate = grid._estimates[cell]
    local score = estimate
      and (estimate.unfinished and ceiling(estimate, criterion) or cell[criterion])
    if score and score > bar then
      best, bar = estimate.unfinished and cell or nil, score
    end
  end
  return best
end

---The best of these cells, once all that may be have been finished; nil if none has a score.
---docs/methods.md: Many rows.
---@param grid dpwb.Grid
---@param rivals dpwb.Cell[]
---@param criterion string
---@return dpwb.Cell?
function unfinished.winner(grid, rivals, criterion)
  local cell = challenger(grid, rivals, criterion)
  if not cell then return criteria.rank(rivals, criterion)[1] end
  unfinished.finish(grid, cell)
  return unfinished.winner(grid, rivals, criterion)
end

return unfinished
