-- Rows that stand for many, or for rows with weights. Every rank gets the same ones.
local Frame = require "dpwb.data.frame"
local native = require "dpwb.native.random"
local ranks = require "dpwb.ranks"
local shards = require "dpwb.native.shards"

local sampling = {}

---Enough rows to show any group of 1%. Rarer ones are sought among all the rows.
sampling.MOST_ROWS = 5000

---One row from each of `count` stretches of equal weight, in order. A heavy row may come often.
---@param rows integer
---@param weights dpwb.Sequence?
---@param total number their sum
---@param count integer
---@param seed integer
---@return integer[]
function sampling.pick(rows, weights, total, count, seed)
  local offsets = native.draw({ count = count, seed = seed }, "uniform", 0, 1)
  local picks, row, reached = {}, 0, 0
  for k = 1, count do
    local target = (k - 1 + offsets[k]) * (total / count)
    if not weights then row = math.min(math.floor(target) + 1, rows) end
    while weights and reached <= target and row < rows do
      row = row + 1
      reached = reached + weights[row]
    end
    picks[k] = row
  end
  return picks
end

---@param weights dpwb.Sequence
---@return number total
---@return boolean are_whole
local function add_up(weights)
  local total, are_whole = 0, true
  for _, weight in ipairs(weights) do
    total = total + weight
    are_whole = are_whole and weight % 1 == 0
  end
  return total, are_whole
end

---@class dpwb.Sample
---@field rows integer[] rising
---@field weights? number[] of those, unless each counts once
---@field is_all boolean whether they are all the data

---@param weights dpwb.Sequence
---@return dpwb.Sample
local function with_weights(weights)
  local sample = { rows = {}, weights = {}, is_all = true }
  for row, weight in ipairs(weights) do
    if weight > 0 then
      table.insert(sample.rows, row)
      table.insert(sample.weights, weight)
    end
  end
  return sample
end

---At most MOST_ROWS rows. Whole weights become repeated rows, and fractions stay weights.
---@param rows integer
---@param weights dpwb.Sequence?
---@param seed integer
---@return dpwb.Sample
function sampling.draw(rows, weights, seed)
  local total, are_whole = rows, true
  if weights then
    total, are_whole = add_up(weights)
  end
  if weights and not are_whole and rows <= sampling.MOST_ROWS then return with_weights(weights) end
  local count = math.min(math.ceil(total), sampling.MOST_ROWS)
  local picks = sampling.pick(rows, weights, total, count, seed)
  return { rows = picks, is_all = are_whole and count == total }
end

---As frame:take, of a distributed frame too.
---@param frame dpwb.Frame
---@param rows integer[] rising
---@return dpwb.Frame
function sampling.take(frame, rows)
  if not shards.is_distributed(frame._columns) then return frame:take(rows) end
  local first, last = shards.range(#frame)
  local own_rows, taken = {}, nil
  for _, row in ipairs(rows) do
    if row >= first and row <= last then table.insert(own_rows, row - first + 1) end
  end
  local own = Frame.new(frame._names, (shards.own(frame._columns))):take(own_rows)
  for _, part in ipairs(ranks.all("sampling rows", own)) do
    taken = taken and taken:append(part) or part
  end
  return frame:_derive(frame._names, taken._columns, #rows)
end

return sampling
