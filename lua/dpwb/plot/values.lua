-- Checks the numbers that a plot is given.
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local schema = require "dpwb.schema"

local values = {}

values.COLUMN = schema.either(schema.string, schema.integer { least = 1 })

---@param data any
---@return dpwb.Frame
function values.frame(data)
  local frame = input.frame(data)
  if #frame == 0 then fail "there are no rows to plot" end
  return frame
end

---The name of a column that is given by name or by position, if it is given.
---@param frame dpwb.Frame
---@param key string|integer|nil
---@return string?
function values.name(frame, key)
  return key and frame._names[frame:_position(key)]
end

---Native numbers, of which at least one is finite.
---@param sequence any
---@param what string as messages name it
---@return dpwb.Sequence
function values.numbers(sequence, what)
  local numbers = input.numbers(sequence, what)
  if native.extent(numbers) == math.huge then fail("there is no number to plot in %s", what) end
  return numbers
end

---@param frame dpwb.Frame
---@param name string
---@return dpwb.Sequence
function values.column(frame, name)
  local column = frame:column(name)
  if columns.is_text(column) then fail("column %q holds text, and an axis needs numbers", name) end
  return values.numbers(column, ("column %q"):format(name))
end

---The numbers from 1 to count.
---@param count integer
---@return dpwb.Sequence
function values.positions(count)
  return input.numbers(lists.up_to(count), "the positions")
end

---Names that are numbers in rising or falling order, as wavelengths are, make an axis of numbers.
---@param names string[]
---@return number[]?
function values.as_numbers(names)
  local numbers = {}
  for j, name in ipairs(names) do
    numbers[j] = tonumber(name)
    if not numbers[j] then return nil end
    local turns = j > 2 and (numbers[j] - numbers[j - 1]) * (numbers[2] - numbers[1]) <= 0
    if turns then return nil end
  end
  return numbers
end

return values
