-- Which further numbers of factors a grid tries when it is given none.
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"

local factor_range = {}

-- Beyond this edge the range grows by leaps, as a cell's cost grows with the square of its factors.
local MOST_WALKED = 30

---More factors for one model and number of groups, and its fitted cells that are nearest to them.
---@alias dpwb.FactorWish {factors: integer[], hints: dpwb.Cell[]}

---The factor cells, best first, that beat those of the same model and groups with other factors.
---@param all dpwb.Cell[]
---@return dpwb.Cell[]
local function find_leaders(all)
  local leaders, seen = {}, {}
  for _, cell in ipairs(criteria.rank(all, "bic")) do
    local key = cells.kin(cell)
    if cell.factors and not seen[key] then table.insert(leaders, cell) end
    seen[key] = true
  end
  return leaders
end

---Only the models that are still gaining go on.
---@param leaders dpwb.Cell[]
---@param edge integer
---@param next_edge integer
---@return dpwb.FactorWish[]
local function grow(leaders, edge, next_edge)
  local wishes, factors = {}, {}
  for count = edge > MOST_WALKED and next_edge or edge + 1, next_edge do
    table.insert(factors, count)
  end
  for _, cell in ipairs(leaders) do
    if cell.factors == edge then table.insert(wishes, { factors = factors, hints = { cell } }) end
  end
  return wishes
end

---The cell of the same model and groups that has the next fewer factors (side -1) or the next more.
---@param all dpwb.Cell[]
---@param own dpwb.Cell
---@param side -1|1
---@return dpwb.Cell?
local function find_beside(all, own, side)
  local kin, nearest, least = cells.kin(own), nil, math.huge
  for _, cell in ipairs(all) do
    local gap = side * ((cell.factors or own.factors) - own.factors)
    if gap > 0 and gap < least and cells.kin(cell) == kin then
      nearest, least = cell, gap
    end
  end
  return nearest
end

---Halves the gaps beside a model's best cell, if one of them may hide a BIC above the bar. It is
---taken to rise in a gap by no more than it falls across one.
---@param all dpwb.Cell[]
---@param own dpwb.Cell
---@param bar number
---@return dpwb.FactorWish?
local function narrow(all, own, bar)
  local wish, fall = { factors = {}, hints = { own } }, 0
  for side = -1, 1, 2 do
    local other = find_beside(all, own, side)
    if other and other.bic then fall = math.max(fall, own.bic - other.bic) end
    if other and math.abs(other.factors - own.factors) > 1 then
      table.insert(wish.factors, (other.factors + own.factors) // 2)
      if other.bic then table.insert(wish.hints, other) end
    end
  end
  return #wish.factors > 0 and own.bic + fall >= bar and wish or nil
end

---Adds factors while the best factor cell has the most, and then closes in on the best number.
---@param all dpwb.Cell[] a grid's so far
---@param edge integer the most factors among them
---@param most integer that the columns allow
---@return dpwb.FactorWish[]
---@return integer edge with those
function factor_range.extend(all, edge, most)
  local leaders = find_leaders(all)
  local next_edge = math.min(edge + math.max(2, edge // 3), most)
  if leaders[1] and leaders[1].factors == edge and next_edge > edge then
    return grow(leaders, edge, next_edge), next_edge
  end
  local wishes = {}
  for _, cell in ipairs(edge > MOST_WALKED and leaders or {}) do
    wishes[#wishes + 1] = narrow(all, cell, leaders[1].bic)
  end
  return wishes, edge
end

return factor_range
