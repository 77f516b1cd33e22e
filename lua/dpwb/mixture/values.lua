-- Checks of the numbers, lists and matrices that a script or a file gives for a mixture.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local values = {}

---Numbers that differ by less than this, relatively, may be one that was rounded for print.
values.PRINTED = 1e-6

-- Probabilities whose sum is off by less were rounded for print; by less than the second, not at all.
local ROUNDED_SUM, EXACT_SUM = 0.011, 1e-9

values.DF = schema.number { least = 0.5, most = 100000 }

---A checked copy of a list of numbers. One number stands for a list of equal ones.
---@param what string
---@param value any
---@param count integer?
---@param kind? dpwb.Kind
---@return number[]
function values.numbers(what, value, count, kind)
  kind = kind or schema.number()
  local is_list, list = type(value) ~= "number", {}
  if is_list then schema.check(what, schema.sequence, value) end
  count = count or is_list and #value or 1
  if is_list and #value ~= count then
    fail("%s must have %s, not %d", what, text.count(count, "number"), #value)
  end
  for j = 1, count do
    local item = not is_list and value or value[j]
    list[j] = (kind.accept(item) or schema.check(("item %d of %s"):format(j, what), kind, item))
      + 0.0
  end
  return list
end

---@param what string
---@param value any
---@param rows integer
---@param width integer? that of the first row, unless given
---@return number[][]
function values.matrix(what, value, rows, width)
  if #schema.check(what, schema.sequence, value) ~= rows then
    fail("%s must have %s, not %d", what, text.count(rows, "row"), #value)
  end
  local copy = {}
  for i = 1, rows do
    copy[i] = values.numbers(("row %d of %s"):format(i, what), value[i], width)
    width = #copy[i]
  end
  return copy
end

---@param value table
---@param keys string[]
---@param owner string
function values.check_keys(value, keys, owner)
  for key in pairs(value) do
    if not lists.position(keys, key) then
      fail("%s has the unknown field %s%s", owner, schema.show(key), schema.suggestion(key, keys))
    end
  end
end

---@param names any[]
---@param what string
function values.check_distinct(names, what)
  local seen = {}
  for _, name in ipairs(names) do
    if seen[tostring(name)] then fail("two %s are named %s", what, schema.show(name)) end
    seen[tostring(name)] = true
  end
end

---@param what string
---@param matrix number[][]
function values.check_symmetric(what, matrix)
  for i, row in ipairs(matrix) do
    for j = 1, i - 1 do
      local size = math.sqrt(math.abs(row[i])) * math.sqrt(math.abs(matrix[j][j]))
      if math.abs(row[j] - matrix[j][i]) > values.PRINTED * size then
        fail("%s is not symmetric", what)
      end
    end
  end
end

---Probabilities that were rounded for print, such as three of 0.33, are made to sum to 1.
---@param what string in the plural
---@param list number[]
---@param total number what they should sum to as they are given
function values.normalize(what, list, total)
  local sum = lists.sum(list)
  if math.abs(sum - total) > ROUNDED_SUM then fail("%s sum to %g, not to %g", what, sum, total) end
  if math.abs(sum - 1) <= EXACT_SUM then return end
  for i, item in ipairs(list) do
    list[i] = item / sum
  end
end

---Of two numbers or nested tables, either of which may be nil.
---@param a any
---@param b any
---@param slack? number relative; by default what printing loses
---@return boolean
function values.is_near(a, b, slack)
  if a == b or not (a and b) then return a == b end
  if type(a) == "number" then
    return math.abs(a - b) <= (slack or values.PRINTED) * (math.abs(a) + math.abs(b))
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  for key, item in pairs(a) do
    if not values.is_near(item, b[key], slack) then return false end
  end
  return true
end

---A copy that shares no table with the value.
---@generic T
---@param value T
---@return T
function values.copy(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = values.copy(item)
  end
  return copy
end

return values
