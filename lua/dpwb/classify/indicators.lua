-- A table's columns of categories as numbers: a column of 0 and 1 for each level.
local Frame = require "dpwb.data.frame"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local sequence = require "dpwb.native.sequence"
local spelling = require "dpwb.spelling"

local indicators = {}

---@alias dpwb.Categories {column: string, levels: dpwb.Label[]}[]

local MOST_LEVELS = 100

---@param frame dpwb.Frame
---@param named string[]? further columns of categories, beside those of text; or { "all" }
---@return dpwb.Categories
function indicators.find(frame, named)
  local is_all = named and named[1] == "all" and not frame._positions.all
  local is_named = {}
  if is_all then named = frame._names end
  for _, name in ipairs(named or {}) do
    is_named[frame:_position(name)] = true
  end
  local categories = {}
  for j, name in ipairs(frame._names) do
    if is_named[j] or columns.is_text(frame._columns[j]) then
      local _, levels = input.labels(frame._columns[j])
      if #levels > MOST_LEVELS or #levels > #frame / 2 then
        local message = "column %q has %d different values, too many for categories; %s"
        fail(message, name, #levels, spelling.leave_out(name))
      end
      if levels[1] then
        table.insert(categories, { column = name, levels = lists.sorted(levels) })
      end
    end
  end
  return categories
end

---@param column string
---@param level dpwb.Label
---@return string
function indicators.name(column, level)
  return ("%s=%s"):format(column, type(level) == "number" and ("%.15g"):format(level) or level)
end

---A batch may have read as numbers what the training rows had as text, or the other way round.
---@param values dpwb.Sequence
---@param level dpwb.Label
---@return dpwb.Sequence
local function indicator(values, level)
  local cells, number = {}, columns.number_of(level)
  for i = 1, #values do
    local value = values[i]
    local is_level = value == level
    if number and not is_level then
      local is_code = type(value) ~= type(level) or not tonumber(value) -- as text, "01" is not "1"
      is_level = is_code and columns.number_of(value) == number
    end
    cells[i] = (not value or value ~= value) and 0 / 0 or is_level and 1 or 0
  end
  return sequence.numbers(cells)
end

---The named columns as numbers alone. A level that is not listed has 0 in every column.
---@param frame dpwb.Frame
---@param names string[]
---@param categories dpwb.Categories
---@return dpwb.Data
function indicators.encode(frame, names, categories)
  local levels_of = {}
  for _, category in ipairs(categories) do
    levels_of[category.column] = category.levels
  end
  local coded_names, coded = {}, {}
  for _, name in ipairs(names) do
    for _, level in ipairs(levels_of[name] or { false }) do
      table.insert(coded_names, level and indicators.name(name, level) or name)
      table.insert(coded, level and indicator(frame:column(name), level) or frame:column(name))
    end
  end
  return input.numeric(Frame.new(coded_names, coded))
end

return indicators
