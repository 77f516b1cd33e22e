-- Row weights for the sampler. They count rows, and those that one row stands for may lie in
-- different clusters. So the chains take copies of it, which share its weight.
local Frame = require "dpwb.data.frame"
local blocked = require "dpwb.dp.blocked"
local lists = require "dpwb.lists"
local repeats = require "dpwb.dp.repeats"
local sequence = require "dpwb.native.sequence"

local copies = {}

---@class dpwb.dp.Copies
---@field rows integer[] that each copies
---@field weights? dpwb.Sequence of each, unless all are 1

---@param weights dpwb.Sequence
---@param unit number the weight of a copy, as near as whole numbers of them allow
---@return dpwb.dp.Copies
local function cut(weights, unit)
  local rows, shares, is_exact = {}, {}, true
  for row, weight in ipairs(weights) do
    local count = weight > 0 and math.max(1, math.floor(weight / unit + 0.5)) or 0
    is_exact = is_exact and count == weight
    for _ = 1, count do
      table.insert(rows, row)
      table.insert(shares, weight / count)
    end
  end
  return { rows = rows, weights = not is_exact and sequence.numbers(shares) or nil }
end

---Whether equal rows would be clusters of their own. The complete rows of plain numbers decide.
---@param data dpwb.Training
---@param rows integer[]
---@return boolean
local function are_repeats(data, rows)
  local numbers, complete = table.move(data.columns, 1, #data.names, 1, {}), {}
  for _, row in ipairs(rows) do
    local is_complete = true
    for _, values in ipairs(numbers) do
      is_complete = is_complete and values[row] == values[row]
    end
    if is_complete then table.insert(complete, row) end
  end
  return #complete > 1 and repeats.find(Frame.new(data.names, numbers):take(complete)) ~= nil
end

---One copy for each unit of weight, or fewer if that makes more than about `most`. Where repeated
---rows would count once, each row has one copy.
---@param frame dpwb.Frame
---@param options table with checked `row_weights`
---@param most integer
---@return dpwb.dp.Copies
function copies.make(frame, options, most)
  local weights = options.row_weights
  local all = cut(weights, math.max(1, options.total_weight / most))
  return are_repeats(blocked.read(frame, options), all.rows) and cut(weights, math.huge) or all
end

---Gives each row the label of its first copy. A row of no weight is labelled as a new one is.
---@param result dpwb.Posterior
---@param frame dpwb.Frame
---@param rows integer[] that were copied
function copies.put_back(result, frame, rows)
  ---@type (integer|false)[]
  local firsts = lists.filled(#frame, false)
  local labels, unused = {}, {}
  for place, row in ipairs(rows) do
    firsts[row] = firsts[row] or place
  end
  for row, first in ipairs(firsts) do
    labels[row] = first and result.labels[first]
    if not first then table.insert(unused, row) end
  end
  for k, label in ipairs(unused[1] and result:predict(frame:take(unused)).labels or {}) do
    labels[unused[k]] = label
  end
  result.labels, result._places = labels, firsts
end

return copies
