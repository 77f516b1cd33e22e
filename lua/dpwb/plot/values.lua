-- Checks the numbers that a plot is given.
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local levels = require "dpwb.native.levels"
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

-- A rating scale has at most so many steps. With fewer rows for each, few would hide others.
local MOST_RATINGS, FEWEST_ROWS_PER_RATING = 11, 8

---Scatters rows that would hide each other: the same way in every drawing, and without drawing on
---the script's random numbers.
---@param frame dpwb.Frame
---@param name string
---@param numbers dpwb.Sequence
---@param slots {shift: number, step: number}
---@return dpwb.Sequence
local function scattered(frame, name, numbers, slots)
  local offsets = random.uniform { count = #frame, seed = frame:_position(name) }
  local places = {}
  for i, number in ipairs(numbers) do
    places[i] = number + slots.shift + SPREAD * slots.step * (offsets[i] - 0.5)
  end
  return values.numbers(places, ("column %q"):format(name))
end

---The least gap between the values of a column that has only a few, each of them often.
---@param numbers dpwb.Sequence
---@return number?
function values.rating_step(numbers)
  local ratings, step = levels.find(numbers, MOST_RATINGS) or {}, math.huge
  for k = 2, #ratings do
    step = math.min(step, ratings[k] - ratings[k - 1])
  end
  return step < math.huge and #numbers >= FEWEST_ROWS_PER_RATING * #ratings and step or nil
end

---The rows' places around their ratings; nil if the column is no rating scale.
---@param frame dpwb.Frame
---@param name string
---@return dpwb.Sequence?
function values.jittered(frame, name)
  local numbers = values.column(frame, name)
  local step = values.rating_step(numbers)
  return step and scattered(frame, name, numbers, { shift = 0, step = step })
end

---Each row's place in the slot of its category.
---@param frame dpwb.Frame
---@param categories dpwb.OtherColumn
---@return dpwb.Sequence
function values.slotted(frame, categories)
  local codes = coding.categories(frame, categories)
  return scattered(frame, categories.name, codes, { shift = 1, step = 1 })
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
