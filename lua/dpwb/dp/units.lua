-- The columns that a result was fitted to, and how it read them.
local input = require "dpwb.data.input"
local text = require "dpwb.text"

local units = {}

---@class dpwb.dp.Units
---@field names string[]
---@field given? string[]
---@field center? number[]
---@field scale? number[]
---@field reading? dpwb.Reading

---@param data dpwb.Data
---@return dpwb.dp.Units
function units.of(data)
  local own = { names = data.names, given = data.given, center = data.center, scale = data.scale }
  own.reading = data.reading
  return own
end

---New rows, read as the fitted ones were.
---@param own dpwb.dp.Units
---@param x any
---@return dpwb.Data
function units.apply(own, x)
  local data = input.matching(x, own.names, own.given)
  data.center, data.scale = own.center, own.scale
  return data
end

---A table of each cluster's size and centre.
---@param own {names: string[]} of which those past a centre's end are left out
---@param sizes dpwb.Sequence
---@param center_of fun(cluster: integer): dpwb.Sequence
---@return string
function units.cluster_table(own, sizes, center_of)
  local columns = { { name = "size", values = sizes } }
  for j = 1, #center_of(1) do
    columns[j + 1] = { name = own.names[j], values = {}, digits = 4 }
  end
  for g = 1, #sizes do
    for j, value in ipairs(center_of(g)) do
      columns[j + 1].values[g] = value
    end
  end
  return text.table(columns, { numbered = true, keys = 1, rows = 20 })
end

return units
