-- Leaves out the columns that follow from others, such as a total or a copy in other units.
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.column"
local note = require "dpwb.note"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

local dependent = {}

-- A study that fits many samples of one table hears of its total once.
local last_noted

---@param names string[]
local function tell(names)
  local list = text.list(names, text.REPORT_WIDTH)
  if list == last_noted then return end
  last_noted = list
  note("Left out (given by the other columns): %s", list)
end

---@generic T
---@param list T[]
---@param is_dependent table<integer, boolean>
---@return T[] kept
---@return T[] left_out
local function part(list, is_dependent)
  local kept, left_out = {}, {}
  for j, item in ipairs(list) do
    table.insert(is_dependent[j] and left_out or kept, item)
  end
  return kept, left_out
end

---As input.standardize, of the columns that are left. `data.given` keeps the names of them all.
---@param data dpwb.Data
---@param weights? dpwb.Sequence
---@return dpwb.Moments[]
function dependent.standardize(data, weights)
  local moments = input.standardize(data, weights)
  local summary = {}
  for _, key in ipairs { "count", "mean", "variance" } do
    summary[key] = sequence.numbers(lists.pluck(moments, key))
  end
  local is_dependent = native.dependent(data, weights, summary)
  if not next(is_dependent) then return moments end
  tell(select(2, part(data.names, is_dependent)))
  data.given = data.names
  for _, key in ipairs { "names", "columns", "center", "scale" } do
    data[key] = part(data[key], is_dependent)
  end
  return (part(moments, is_dependent))
end

return dependent
