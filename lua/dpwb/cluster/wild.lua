-- Rows with a wild cell, such as a slipped decimal point. One of them would bend every scale.
local column = require "dpwb.native.column"
local lists = require "dpwb.lists"
local rows = require "dpwb.native.rows"
local sequence = require "dpwb.native.sequence"

local wild = {}

-- A cell is wild if it lies this many times the range of the others beyond them. Among 61 real data
-- sets that happens in none; with 1 it happens in 11, and costs agreement with their classes.
local GAP = 3

-- More cells than this at one end of a column, or than one in so many, may be a group.
local MOST_WILD, CELLS_PER_WILD = 3, 20

---The most rows that are outliers, and no group, among so many.
---@param count integer
---@return integer
function wild.most(count)
  return math.min(MOST_WILD, count // CELLS_PER_WILD)
end

---How many of the last values lie a gap beyond those before them.
---@param at fun(k: integer): number the k-th value, rising
---@param first integer
---@param last integer
---@return integer
local function count_beyond(at, first, last)
  for count = wild.most(last), 1, -1 do
    local range = at(last - count) - at(first)
    if range > 0 and at(last - count + 1) - at(last - count) > GAP * range then return count end
  end
  return 0
end

---The least and the greatest of a column's tame cells.
---@param values dpwb.Sequence
---@return number
---@return number
local function tame_range(values)
  local order, count = rows.order({ values }, #values, {}), #values - column.missing(values)
  if count == 0 then return 0, 0 end
  local function rising(k)
    return values[order[k]]
  end
  local function falling(k)
    return -rising(count + 1 - k)
  end
  -- Wild cells at the other end would hide these, so each end is first judged without that one.
  local spare = wild.most(count)
  local low, high = count_beyond(falling, 1 + spare, count), count_beyond(rising, 1 + spare, count)
  return rising(1 + low), rising(count - high)
end

---@param ranges {low: number, high: number}[]
---@return dpwb.Limits
local function around(ranges)
  local low, high = {}, {}
  for j, range in ipairs(ranges) do
    local reach = GAP * (range.high - range.low)
    low[j], high[j] = range.low - reach, range.high + reach
  end
  return { low = sequence.numbers(low), high = sequence.numbers(high) }
end

---docs/methods.md: Outliers.
---@param numbers dpwb.Sequence[]
---@return dpwb.Limits
function wild.limits(numbers)
  local ranges = {}
  for j, values in ipairs(numbers) do
    ranges[j] = {}
    ranges[j].low, ranges[j].high = tame_range(values)
  end
  return around(ranges)
end

---Limits that also take in the rows of a group.
---@param limits dpwb.Limits
---@param data dpwb.Training
---@param members dpwb.Sequence 1 for each of them, and 0 for the other rows
---@return dpwb.Limits
function wild.widen(limits, data, members)
  local numbers = { columns = lists.first(data.columns, #data.names), rows = data.rows }
  local own, low, high = around(column.ranges(numbers, members)), {}, {}
  for j = 1, #limits.low do
    low[j], high[j] = math.min(limits.low[j], own.low[j]), math.max(limits.high[j], own.high[j])
  end
  return { low = sequence.numbers(low), high = sequence.numbers(high) }
end

return wild
