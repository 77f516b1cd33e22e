-- What libdpwb's arguments become, and its results as values that src/library/values.c can describe.
local Frame = require "dpwb.data.frame"
local fail = require "dpwb.fail"
local native = require "dpwb.native.column"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"

local values = {}

---A list of plain values, with a `names` entry for each in a record or frame; or a result type.
---@class dpwb.library.Plain
---@field kind "nothing"|"list"|"record"|"frame"|"object"|"codes"
---@field names? string[]
---@field codes? dpwb.Sequence whose levels are the items
---@field object? table
---@field type? string

---The columns that their caller has declared to be categories.
---@type table<dpwb.Sequence, boolean>
values.is_category = setmetatable({}, { __mode = "k" })

---A column as the CSV reader would have made it: no unused level, and the others as they appear.
---@param codes dpwb.Sequence
---@param is_category boolean
---@return dpwb.Sequence
function values.coded(codes, is_category)
  local column, row = native.texts(codes)
  if not column then fail("the levels of codes must be text, not %s", schema.show(codes[row])) end
  ---@cast column dpwb.Sequence
  values.is_category[column] = is_category
  return column
end

---A column without a name is called after its position, as in a file.
---@param names string[]
---@param cells dpwb.Sequence the columns, or a matrix to copy them from
---@return dpwb.Frame
function values.frame(names, cells)
  for j, name in ipairs(names) do
    if name == "" then names[j] = "V" .. j end
  end
  return Frame.new(names, sequence.kind(cells) and native.of_matrix(cells) or cells)
end

---@param kind string
---@param items any[]
---@param count integer
---@param names? string[]
---@return dpwb.library.Plain
local function plain_items(kind, items, count, names)
  local plain = { kind = kind, names = names }
  for i = 1, count do
    plain[i] = values.plain(items[i])
  end
  return plain
end

---@param record table
---@return dpwb.library.Plain
local function plain_record(record)
  local names, items = {}, {}
  for key, item in pairs(record) do
    if not tostring(key):find "^_" then
      table.insert(names, tostring(key))
      table.insert(items, item)
    end
  end
  return plain_items("record", items, #items, names)
end

---@param list table
---@return boolean
local function is_list(list)
  return #list > 0 or next(list) == nil
end

---@param rows dpwb.library.Plain
---@return boolean
local function is_matrix(rows)
  for _, row in ipairs(rows) do
    if sequence.kind(row) ~= "numbers" or #row ~= #rows[1] then return false end
  end
  return #rows > 0
end

---Numbers, labels and matrices travel as arrays.
---@param list any[]
---@return dpwb.library.Plain|dpwb.Sequence
local function plain_list(list)
  local codes, levels
  local numbers = type(list[1]) == "number" and native.numbers(list)
  if numbers then return numbers end
  if #list > 0 then
    codes, levels = native.labels(list)
  end
  if codes then
    local labels = plain_items("codes", levels --[[@as table]], #levels)
    labels.codes = codes
    return labels
  end
  local plain = plain_items("list", list, #list)
  return is_matrix(plain) and sequence.matrix(plain) or plain
end

---@param value any
---@return dpwb.library.Plain|dpwb.Sequence|string|number|boolean
function values.plain(value)
  if value == nil or type(value) == "function" then return { kind = "nothing" } end
  if type(value) ~= "table" then return value end
  if Frame.is(value) then
    local names = value:names()
    return plain_items("frame", value._columns, #names, names)
  end
  local topic = topics.of[getmetatable(value)]
  if topic then return { kind = "object", object = value, type = topic.name } end
  local variances = rawget(value, "_variances") -- of a matrix that is too wide to form
  if variances then return values.plain(variances) end
  return is_list(value) and plain_list(value) or plain_record(value)
end

---What a call has returned, as one value.
---@param ... any
---@return any
function values.returned(...)
  local count = select("#", ...)
  if count > 1 then return plain_items("list", { ... }, count) end
  return values.plain((...))
end

return values
