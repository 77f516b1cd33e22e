-- Checks the numbers that a plot is given.
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local random = require "dpwb.random"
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

-- The part of a category's slot that its rows are spread over.
local SPREAD = 0.7

---Each row's place in the slot of its category. Rows are scattered there, or they would hide each
---other; the same way in every drawing, and without drawing on the script's random numbers.
---@param frame dpwb.Frame
---@param categories dpwb.OtherColumn
---@return dpwb.Sequence
function values.slotted(frame, categories)
  local codes = coding.categories(frame, categories)
  local offsets = random.uniform { count = #frame, seed = frame:_position(categories.name) }
  local places = {}
  for i, code in ipairs(codes) do
    places[i] = code + 1 + SPREAD * (offsets[i] - 0.5)
  end
  return values.numbers(places, ("column %q"):format(categories.name))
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
