-- Plain Lua lists.
local lists = {}

---@param values dpwb.Sequence a list or a native sequence
---@return any[]
function lists.copy(values)
  return table.move(values, 1, #values, 1, {})
end

---A table with the same fields, and no metatable.
---@generic T: table
---@param record T
---@return T
function lists.copy_fields(record)
  local copy = {}
  for key, value in pairs(record) do
    copy[key] = value
  end
  return copy
end

---Appends the further items.
---@generic T
---@param list T[]
---@param more T[]
---@return T[] list
function lists.extend(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

---The items at these keys.
---@generic T
---@param items table<any, T>
---@param keys any[]
---@return T[]
function lists.pick(items, keys)
  local picked = {}
  for i, key in ipairs(keys) do
    picked[i] = items[key]
  end
  return picked
end

---The first `count` items, or all if there are fewer.
---@param values dpwb.Sequence a list or a native sequence
---@param count integer
---@return any[]
function lists.first(values, count)
  return table.move(values, 1, count, 1, {})
end

---One field of each record.
---@param records table[]
---@param key any
---@return any[]
function lists.pluck(records, key)
  local values = {}
  for i, record in ipairs(records) do
    values[i] = record[key]
  end
  return values
end

---@generic T
---@param count integer
---@param item fun(position: integer): T
---@return T[]
function lists.generate(count, item)
  local list = {}
  for i = 1, count do
    list[i] = item(i)
  end
  return list
end

---The numbers from 1 to count.
---@param count integer
---@return integer[]
function lists.up_to(count)
  local list = {}
  for i = 1, count do
    list[i] = i
  end
  return list
end

---@generic T
---@param count integer
---@param value T
---@return T[]
function lists.filled(count, value)
  local list = {}
  for i = 1, count do
    list[i] = value
  end
  return list
end

---@param list any[]
---@param wanted any
---@return integer?
function lists.position(list, wanted)
  for i, item in ipairs(list) do
    if item == wanted then return i end
  end
  return nil
end

---Each item's position; of equal ones, the last.
---@param list any[]
---@return table<any, integer>
function lists.positions(list)
  local positions = {}
  for i, item in ipairs(list) do
    positions[item] = i
  end
  return positions
end

---@param a any[]
---@param b any[]
---@return boolean
function lists.are_equal(a, b)
  for i = 1, math.max(#a, #b) do
    if a[i] ~= b[i] then return false end
  end
  return true
end

---The first of each set of equal items.
---@generic T
---@param values T[]
---@return T[]
function lists.distinct(values)
  local list, is_seen = {}, {}
  for _, value in ipairs(values) do
    if not is_seen[value] then table.insert(list, value) end
    is_seen[value] = true
  end
  return list
end

---The order of labels: numbers, and then strings.
---@param a string|number
---@param b string|number
---@return boolean
local function is_before(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  return a < b
end

---A sorted copy, with numbers before strings.
---@generic T
---@param values T[]
---@return T[]
function lists.sorted(values)
  local list = lists.copy(values)
  table.sort(list, is_before)
  return list
end

---Sorts positions in a list as lists.sorted would sort the items there.
---@param positions integer[]
---@param values (string|number)[]
---@return integer[] positions
function lists.sort_by(positions, values)
  table.sort(positions, function(i, j)
    return is_before(values[i], values[j])
  end)
  return positions
end

---Sorts positions by falling score. Of two with equal scores, the lower comes first.
---@param positions integer[]
---@param scores table<integer, number>
---@return integer[] positions
function lists.sort_falling(positions, scores)
  table.sort(positions, function(i, j)
    return scores[i] > scores[j] or (scores[i] == scores[j] and i < j)
  end)
  return positions
end

---@param set table
---@return any[]
function lists.sorted_keys(set)
  local keys = {}
  for key in next, set do
    table.insert(keys, key)
  end
  return lists.sorted(keys)
end

---@param numbers dpwb.Sequence
---@return number
function lists.sum(numbers)
  local sum = 0
  for _, number in ipairs(numbers) do
    sum = sum + number
  end
  return sum
end

return lists
