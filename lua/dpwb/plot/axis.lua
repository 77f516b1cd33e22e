-- An axis maps values to shares of its length, so gnuplot only ever sees numbers near 0 to 1.
local fail = require "dpwb.fail"
local native = require "dpwb.native.plot"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

---@class dpwb.plot.Axis
---@field label? string
---@field low number
---@field high number
---@field is_whole? boolean whether ticks stay on whole numbers
---@field is_counted? boolean whether each whole number is an item, which a tick may name
---@field is_log? boolean
---@field is_reversed? boolean
---@field names? (string|number|false)[] for ticks at 1, 2, and so on
local Axis = {}
Axis.__index = Axis

---@alias dpwb.plot.Tick {at: number, label: string}

local MARGIN = 0.04

---An axis that holds all finite values of the lists, with a margin.
---@param label string?
---@param lists dpwb.Sequence[]
---@param is_log? boolean
---@return dpwb.plot.Axis
function Axis.around(label, lists, is_log)
  local low, high, is_whole = math.huge, -math.huge, true
  for _, list in ipairs(lists) do
    local least, most, own_is_whole =
      native.extent(sequence.kind(list) and list or sequence.numbers(list))
    low, high, is_whole = math.min(low, least), math.max(high, most), is_whole and own_is_whole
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
  if margin <= size * 1e-15 then margin = math.max(size / 10, is_whole and 1 or 0) end
  self.low, self.high = math.max(low - margin, -1.79e308), math.min(high + margin, 1.79e308)
  return self
end

---An axis with a slot for each of `count` items.
---@param label string?
---@param count integer
---@param names? (string|number|false)[] the items are numbered unless given
---@return dpwb.plot.Axis
function Axis.slots(label, count, names)
  local self = Axis.between(label, 0.5, count + 0.5)
  self.is_whole, self.is_counted, self.names = true, true, names
  return self
end

---@param label string?
---@param low number
---@param high number
---@return dpwb.plot.Axis
function Axis.between(label, low, high)
  return setmetatable({ label = label, low = low, high = high }, Axis)
end

---A copy of a plain axis of numbers.
---@return dpwb.plot.Axis
function Axis:copy()
  local copy = Axis.between(self.label, self.low, self.high)
  copy.is_whole = self.is_whole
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
function Axis:share(value)
  local low, high = self.low, self.high
  if self.is_log then
    value, low, high = math.log(value), math.log(low), math.log(high)
  end
  local share = (value / 2 - low / 2) / (high / 2 - low / 2)
  return self.is_reversed and 1 - share or share
end

---The multiples of the smallest round step that has at most `most` of them between the ends.
---@param low number
---@param high number
---@param most integer at least 2
---@param is_whole? boolean
---@return number[] values
---@return number step
function Axis.round_values(low, high, most, is_whole)
  local power = math.max(math.floor(math.log(high / 4 / most - low / 4 / most, 10)), -320)
  local index = 3 * (is_whole and math.max(power, 0) or power)
  local step, first, last
  repeat
    step, index = ({ 1, 2, 5 })[index % 3 + 1] * 10.0 ^ (index // 3), index + 1
    first, last = math.ceil(low / step), math.floor(high / step)
  until last - first < most
  local values = {}
  for k = 0, last - first do
    values[k + 1] = (first + k) * step
  end
  return values, step
end

---A multiple of the step, with the digits that tell it from its neighbours.
---@param value number
---@param step number
---@return string
function Axis.number(value, step)
  local power = math.floor(math.log(step, 10) + 1e-9)
  if power >= -5 and power < 7 and math.abs(value) < 1e15 then
    return ("%." .. math.max(-power, 0) .. "f"):format(value + 0.0)
  end
  if value == 0 then return "0" end
  local digits = math.min(math.floor(math.log(math.abs(value), 10) + 1e-9) - power, 16)
  return (("%." .. math.max(digits, 0) .. "e"):format(value):gsub("e%+?(%-?)0*", "e%1"))
end

---@param self dpwb.plot.Axis
---@param most integer
---@return dpwb.plot.Tick[]
local function log_ticks(self, most)
  local first, last = math.log(self.low, 10), math.log(self.high, 10)
  local ticks, multiples = {}, (last - first) * 3 < most and { 1, 2, 5 } or { 1 }
  for _, power in ipairs((Axis.round_values(math.floor(first), last, most + 1, true))) do
    for _, multiple in ipairs(multiples) do
      local value = multiple * 10 ^ power
      if value >= self.low and value <= self.high then
        table.insert(ticks, { at = self:share(value), label = Axis.number(value, 10 ^ power) })
      end
    end
  end
  return ticks
end

---@param most integer how many fit, at least 2
---@return dpwb.plot.Tick[]
function Axis:ticks(most)
  local ticks = self.is_log and log_ticks(self, most) or {}
  if #ticks >= 2 then return ticks end
  ticks = {}
  if self.names then
    for i = 1, #self.names, math.ceil(#self.names / most) do
      local name = self.names[i]
      table.insert(
        ticks,
        { at = self:share(i), label = type(name) == "string" and name or text.value(name) }
      )
    end
    return ticks
  end
  local values, step = Axis.round_values(self.low, self.high, most, self.is_whole)
  -- One tick gives no scale.
  for more = most + 1, #values < 2 and most + 3 or 0 do
    values, step = Axis.round_values(self.low, self.high, more, self.is_whole)
    if #values >= 2 then break end
  end
  for i, value in ipairs(values) do
    ticks[i] = { at = self:share(value), label = Axis.number(value, step) }
  end
  return ticks
end

return Axis
