-- An axis maps values to fractions of its length, so gnuplot only ever sees numbers near 0 to 1.
local fail = require "dpwb.fail"
local native = require "dpwb.native.plot"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local types = require "dpwb.serialize.types"

---@class dpwb.plot.Axis
---@field label? string
---@field low number
---@field high number
---@field is_whole? boolean whether ticks stay on whole numbers
---@field is_counted? boolean whether each whole number is an item, which a tick may name
---@field is_log? boolean
---@field is_reversed? boolean
---@field names? (string|number|false)[] for ticks at 1, 2, and so on
local Axis = types.register({}, "axis")
Axis.__index = Axis

---@alias dpwb.plot.Tick {at: number, label: string}

local MARGIN = 0.04 -- of the values' range, so that no mark sits on the frame
local ROUNDING = 1e-15 -- a range this small beside its values is rounding error
local LARGEST = 1.79e308 -- a margin must not overflow
local LEAST_POWER = -320 -- of ten, that a double holds
local ROUND_MULTIPLES = { 1, 2, 5 }
local SPARE_TICKS = 3 -- allowed beyond those that fit, if there would be only one

-- Steps between these powers of ten are written out, and others take an exponent.
local FIRST_PLAIN_POWER, LAST_PLAIN_POWER = -5, 6
local MOST_DECIMALS = 16 -- that a double tells apart

---An axis that holds all finite values of the lists, with a margin.
---@param label string?
---@param lists dpwb.Sequence[]
---@param is_log? boolean
---@return dpwb.plot.Axis
function Axis.around(label, lists, is_log)
  local low = math.huge
  local high = -math.huge
  local is_whole = true
  for _, list in ipairs(lists) do
    local least, most, own_is_whole =
      native.extent(sequence.kind(list) and list or sequence.numbers(list))
    low = math.min(low, least)
    high = math.max(high, most)
    is_whole = is_whole and own_is_whole
  end
  if low > high then
    low, high = 1, 1
  end
  local self = setmetatable({ label = label, is_whole = is_whole, is_log = is_log }, Axis)
  if is_log then
    local factor = low < high and math.exp(MARGIN * (math.log(high) - math.log(low))) or 2
    self.low, self.high = low / factor, high * factor
    return self
  end
  local size = math.max(math.abs(low), math.abs(high))
  local margin = high * MARGIN - low * MARGIN
  if margin <= size * ROUNDING then margin = math.max(size / 10, is_whole and 1 or 0) end
  self.low, self.high = math.max(low - margin, -LARGEST), math.min(high + margin, LARGEST)
  return self
end

---An axis with a slot for each of `count` items.
---@param label string?
---@param count integer
---@param names? (string|number|false)[] the items are numbered unless given
---@return dpwb.plot.Axis
function Axis.slots(label, count, names)
  local self = Axis.between(label, 0.5, count + 0.5)
  self.is_whole = true
  self.is_counted = true
  self.names = names
  return self
end

---@param label string?
---@param low number
---@param high number
---@return dpwb.plot.Axis
function Axis.between(label, low, high)
  return setmetatable({ label = label, low = low, high = high }, Axis)
end

---A copy of an axis of slots, or of a plain one of numbers.
---@return dpwb.plot.Axis
function Axis:copy()
  local copy = Axis.between(self.label, self.low, self.high)
  copy.is_whole = self.is_whole
  copy.is_counted = self.is_counted
  copy.names = self.names
  return copy
end

---Takes on what the user has asked for.
---@param label string?
---@param range number[]?
function Axis:adjust(label, range)
  self.label = label or self.label
  if not range then return end
  if self.is_log and range[1] <= 0 then fail "the range of a logarithmic axis must be above 0" end
  self.low, self.high = range[1], range[2]
  self.is_whole = self.is_whole and self.high - self.low >= 2
end

---@param value number
---@return number
function Axis:fraction(value)
  local low, high = self.low, self.high
  if self.is_log then
    value = math.log(value)
    low = math.log(low)
    high = math.log(high)
  end
  local fraction = (value / 2 - low / 2) / (high / 2 - low / 2)
  return self.is_reversed and 1 - fraction or fraction
end

---The multiples of the smallest round step that has at most `most` of them between the ends.
---@param low number
---@param high number
---@param most integer at least 2
---@param is_whole? boolean
---@return number[] values
---@return number step
function Axis.round_values(low, high, most, is_whole)
  local power = math.max(math.floor(math.log(high / 4 / most - low / 4 / most, 10)), LEAST_POWER)
  local per_power = #ROUND_MULTIPLES
  local index = per_power * (is_whole and math.max(power, 0) or power)
  local step, first, last
  repeat
    step = ROUND_MULTIPLES[index % per_power + 1] * 10.0 ^ (index // per_power)
    index = index + 1
    first, last = math.ceil(low / step), math.floor(high / step)
  until last - first < most
  local values = {}
  for k = 0, last - first do
    values[k + 1] = (first + k) * step
  end
  return values, step
end

---The nudge keeps a logarithm that rounds down, as that of 1000 may, at its power.
---@param value number
---@return integer
local function power_of_ten(value)
  return math.floor(math.log(math.abs(value), 10) + 1e-9)
end

---A multiple of the step, with the digits that tell it from its neighbours.
---@param value number
---@param step number
---@return string
function Axis.number(value, step)
  local power = power_of_ten(step)
  if power >= FIRST_PLAIN_POWER and power <= LAST_PLAIN_POWER and math.abs(value) < 1e15 then
    return ("%." .. math.max(-power, 0) .. "f"):format(value + 0.0)
  end
  if value == 0 then return "0" end
  local digits = math.min(power_of_ten(value) - power, MOST_DECIMALS)
  return (("%." .. math.max(digits, 0) .. "e"):format(value):gsub("e%+?(%-?)0*", "e%1"))
end

---@param self dpwb.plot.Axis
---@param most integer
---@return dpwb.plot.Tick[]
local function log_ticks(self, most)
  local first, last = math.log(self.low, 10), math.log(self.high, 10)
  local ticks = {}
  local multiples = (last - first) * #ROUND_MULTIPLES < most and ROUND_MULTIPLES or { 1 }
  for _, power in ipairs((Axis.round_values(math.floor(first), last, most + 1, true))) do
    for _, multiple in ipairs(multiples) do
      local value = multiple * 10 ^ power
      if value >= self.low and value <= self.high then
        table.insert(ticks, { at = self:fraction(value), label = Axis.number(value, 10 ^ power) })
      end
    end
  end
  return ticks
end

---@param self dpwb.plot.Axis
---@param most integer
---@return dpwb.plot.Tick[]
local function named_ticks(self, most)
  local ticks = {}
  for i = 1, #self.names, math.ceil(#self.names / most) do
    local name = self.names[i]
    local label = type(name) == "string" and name or text.value(name)
    table.insert(ticks, { at = self:fraction(i), label = label })
  end
  return ticks
end

---@param most integer how many fit, at least 2
---@return dpwb.plot.Tick[]
function Axis:ticks(most)
  local ticks = self.is_log and log_ticks(self, most) or {}
  if #ticks >= 2 then return ticks end
  if self.names then return named_ticks(self, most) end
  ticks = {}
  local values, step = Axis.round_values(self.low, self.high, most, self.is_whole)
  -- One tick gives no scale.
  for more = most + 1, most + SPARE_TICKS do
    if #values >= 2 then break end
    values, step = Axis.round_values(self.low, self.high, more, self.is_whole)
  end
  for i, value in ipairs(values) do
    ticks[i] = { at = self:fraction(value), label = Axis.number(value, step) }
  end
  return ticks
end

return Axis
