-- The cross-table of two labellings, as a result that prints.
local Frame = require "dpwb.data.frame"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Confusion
---@field rows (string|number)[]
---@field columns (string|number)[]
---@field counts integer[][]
---@field [integer] integer[]
local Confusion = { __name = "dpwb.Confusion", __index = fields.index }

topics.describe(Confusion, {
  name = "confusion",
  summary = "How many rows have each pair of labels. table[i][j] is short for table.counts[i][j].",
  fields = {
    { "rows", "the first labelling's distinct labels, sorted" },
    { "columns", "the second's" },
    { "counts", "a matrix: counts[i][j] rows have the labels rows[i] and columns[j]" },
  },
  example = [[
local crossed = dpwb.metrics.confusion({ "a", "a", "b" }, { 1, 2, 2 })
print(crossed.rows[1], crossed.columns[2], crossed.counts[1][2])]],
})

---The levels in order, numbers before strings, and where each of them was.
---@param levels (string|number)[]
---@return (string|number)[]
---@return integer[]
local function sorted(levels)
  local order = lists.sort_by(lists.up_to(#levels), levels)
  return lists.pick(levels, order), order
end

---@param counts integer[][] in the order of the levels
---@param row_levels (string|number)[]
---@param column_levels (string|number)[]
---@return dpwb.Confusion
function Confusion.new(counts, row_levels, column_levels)
  local rows, row_order = sorted(row_levels)
  local columns, column_order = sorted(column_levels)
  local self = { rows = rows, columns = columns, counts = {} }
  for i, r in ipairs(row_order) do
    local row = {}
    for j, c in ipairs(column_order) do
      row[j] = counts[r][c]
    end
    self[i], self.counts[i] = row, row
  end
  return setmetatable(self, Confusion)
end

---@param crossed dpwb.Confusion
---@return dpwb.TextColumn[]
local function count_columns(crossed)
  local columns = {}
  for j, label in ipairs(crossed.columns) do
    local values = {}
    for i, row in ipairs(crossed.counts) do
      values[i] = row[j]
    end
    columns[j] = { name = tostring(label), values = values }
  end
  return columns
end

function Confusion:__tostring()
  local columns = count_columns(self)
  table.insert(columns, 1, { name = "", values = self.rows })
  return text.table(columns, { keys = 1 })
end

---@return dpwb.Frame
function Confusion:frame()
  local names = { "label" }
  local values = { {} }
  local is_taken = {}
  for i, label in ipairs(self.rows) do
    values[1][i] = tostring(label)
  end
  for j, column in ipairs(count_columns(self)) do
    local name = column.name --[[@as string]]
    while is_taken[name] or name == names[1] do
      name = name .. "_"
    end
    names[j + 1] = name
    values[j + 1] = column.values
    is_taken[name] = true
  end
  return Frame.new(names, values)
end

topics.describe_method(Confusion, {
  name = "confusion:frame",
  call = "()",
  summary = "The table as a frame, to write or to format.",
  returns = "a frame with the first labelling's labels, then a column for each of the second's",
  example = 'print(dpwb.metrics.confusion({ "a", "a", "b" }, { 1, 2, 2 }):frame():format "markdown")',
})

return Confusion
