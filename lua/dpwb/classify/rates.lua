-- The rates of a square table that counts the rows of each class with each label.
local Frame = require "dpwb.data.frame"
local lists = require "dpwb.lists"
local text = require "dpwb.text"

local rates = {}

local NORMAL_QUANTILE = 1.959963984540054 -- for 95%

---@param classes integer
---@return number[][]
function rates.no_counts(classes)
  local counts = {}
  for g = 1, classes do
    counts[g] = lists.filled(classes, 0)
  end
  return counts
end

---@param counts number[][]
---@return number[] of_class
---@return number[] with_label
---@return number total
local function margins(counts)
  local of_class, with_label, total = {}, {}, 0
  for g, row in ipairs(counts) do
    for h, count in ipairs(row) do
      of_class[g] = (of_class[g] or 0) + count
      with_label[h] = (with_label[h] or 0) + count
      total = total + count
    end
  end
  return of_class, with_label, total
end

---@param counts number[][]
---@return number accuracy
---@return number chance the share of the largest class
function rates.overall(counts)
  local of_class, _, total = margins(counts)
  local right = 0
  for g, row in ipairs(counts) do
    right = right + row[g]
  end
  return right / total, math.max(table.unpack(of_class)) / total
end

---@param counts number[][]
---@param classes dpwb.Label[]
---@return dpwb.Frame
function rates.by_class(counts, classes)
  local of_class, with_label, total = margins(counts)
  local names, sensitivity, specificity = {}, {}, {}
  for g, row in ipairs(counts) do
    names[g] = tostring(classes[g])
    sensitivity[g] = row[g] / of_class[g]
    specificity[g] = 1 - (with_label[g] - row[g]) / (total - of_class[g])
  end
  local columns = { names, of_class, sensitivity, specificity }
  return Frame.new({ "class", "rows", "sensitivity", "specificity" }, columns)
end

---@param by_class dpwb.Frame
---@return string
function rates.table(by_class)
  local columns = by_class:_text_columns {}
  columns[3].decimals, columns[4].decimals = 3, 3
  return text.table(columns)
end

---Wilson's score interval.
---@param rate number
---@param count number of independent trials
---@return number lower
---@return number upper
function rates.interval(rate, count)
  local added = NORMAL_QUANTILE ^ 2 / count
  local middle = (rate + added / 2) / (1 + added)
  local reach = math.sqrt(added * rate * (1 - rate) + added ^ 2 / 4) / (1 + added)
  return math.max(0, middle - reach), math.min(1, middle + reach)
end

---@param accuracy number
---@param count number of independent trials
---@return string
function rates.sentence(accuracy, count)
  local lower, upper = rates.interval(accuracy, count)
  local line = "Accuracy %.1f%%, with a 95%% interval of %.1f%% to %.1f%%"
  return line:format(100 * accuracy, 100 * lower, 100 * upper)
end

return rates
