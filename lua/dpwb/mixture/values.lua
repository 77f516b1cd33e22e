-- Checks of the numbers, lists and matrices that a script or a file gives for a mixture.
local fail = require "dpwb.fail"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local values = {}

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
    local is_known = false
    for _, known in ipairs(keys) do
      is_known = is_known or key == known
    end
    if not is_known then
      fail("%s has the unknown field %s%s", owner, schema.show(key), schema.suggestion(key, keys))
    end
  end
end

return values
