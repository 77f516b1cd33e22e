-- Turns users' lists, matrices and records into native columns.
local fail = require "dpwb.fail"
local native = require "dpwb.native.column"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

local columns = {}

---@param column dpwb.Sequence
---@return boolean
function columns.is_text(column)
  return sequence.kind(column) == "codes"
end

local TRUTH_VALUES = { ["false"] = 0, ["true"] = 1 }

---The number that a category stands for, if any. R and pandas write 1 and 0 as TRUE and False.
---@param category dpwb.Label
---@return number?
function columns.number_of(category)
  return tonumber(category) or TRUTH_VALUES[tostring(category):lower()]
end

---The length of a sequence; in a Lua list, nil may stand for missing items.
---@param values dpwb.Sequence
---@return integer
function columns.length(values)
  if type(values) ~= "table" or getmetatable(values) then return #values end
  return native.last_key(values)
end

---@param values dpwb.Sequence
---@param length integer
---@return dpwb.Sequence?
local function of_booleans(values, length)
  local words = {}
  for i = 1, length do
    if values[i] ~= nil and type(values[i]) ~= "boolean" then return nil end
    words[i] = values[i] ~= nil and tostring(values[i])
  end
  return (native.texts(words, length))
end

---A fit's labels are numbers and strings together, if its known classes were.
---@param values dpwb.Sequence
---@return dpwb.Sequence?
local function of_mixed_labels(values)
  if sequence.kind(values) ~= "codes" then return nil end
  local words = {}
  for i, label in ipairs(values) do
    words[i] = math.type(label) and tostring(label) or label
  end
  return (native.texts(words))
end

---@param values dpwb.Sequence
---@param name string
---@param not_number integer the first row that is no number
---@param not_text integer the first that is no text
local function refuse_mixture(values, name, not_number, not_text)
  local row = math.max(not_number, not_text)
  local expected = not_number > not_text and "numbers" or "text"
  if not_number == not_text then expected = "numbers or text" end
  fail("column %q must hold %s, but row %d is %s", name, expected, row, schema.show(values[row]))
end

---A column of numbers or of text. true and false together become text.
---@param values dpwb.Sequence
---@param name string for messages
---@param length? integer
---@return dpwb.Sequence
function columns.from_values(values, name, length)
  if sequence.kind(values) == "codes" and type((native.levels(values) or {})[1]) == "string" then
    return values
  end
  length = length or columns.length(values)
  local numbers, not_number = native.numbers(values, length)
  if numbers and (values[1] ~= false or native.missing(numbers) < length) then return numbers end
  local texts, not_text = native.texts(values, length)
  local column = texts or of_booleans(values, length) or of_mixed_labels(values)
  if not column then refuse_mixture(values, name, not_number or 0, not_text or 0) end
  return column
end

---V1, V2, and so on.
---@param count integer
---@return string[]
function columns.default_names(count)
  local names = {}
  for j = 1, count do
    names[j] = "V" .. j
  end
  return names
end

---@param names string[]
---@return boolean
function columns.are_default_names(names)
  return table.concat(names, ",") == table.concat(columns.default_names(#names), ",")
end

---The string keys of some tables, in alphabetical order.
---@param records table[]
---@return string[]
local function keys_of(records)
  local names, seen = {}, {}
  for _, record in ipairs(records) do
    for key in next, record do
      if type(key) == "string" and not seen[key] then
        seen[key] = true
        table.insert(names, key)
      end
    end
  end
  table.sort(names)
  return names
end

---@param rows dpwb.Sequence
---@param keys (string|integer)[]
---@return any[][]
local function transpose(rows, keys)
  local lists = {}
  for j, key in ipairs(keys) do
    local list = {}
    for i = 1, #rows do
      list[i] = rows[i][key]
    end
    lists[j] = list
  end
  return lists
end

---@param rows dpwb.Sequence
---@param names string[]?
---@return string[] names
---@return any[][] lists
local function split_records(rows, names)
  for i = 1, #rows do
    schema.check(("row %d"):format(i), schema.table, rows[i])
  end
  names = names or keys_of(rows --[[@as table]])
  return names, transpose(rows, names)
end

---@param rows dpwb.Sequence
---@return any[][]
local function split_matrix(rows)
  local positions = {}
  for j = 1, #rows[1] do
    positions[j] = j
  end
  for i = 1, #rows do
    local row = rows[i]
    if type(row) ~= "table" and not sequence.kind(row) then
      fail("row %d must be a sequence, not %s", i, schema.show(row))
    elseif #row ~= #positions then
      fail("row %d has %s, but row 1 has %d", i, text.count(#row, "value"), #positions)
    end
  end
  return transpose(rows, positions)
end

---@param named table<string, dpwb.Sequence>
---@param names string[]?
---@return string[] names
---@return dpwb.Sequence[] lists
local function split_named(named, names)
  names = names or keys_of { named }
  local lists = {}
  for j, name in ipairs(names) do
    lists[j] = schema.check(("column %q"):format(name), schema.sequence, named[name])
  end
  return names, lists
end

---The columns of a matrix, of records, of a table of named columns, or of one plain sequence.
---@param rows dpwb.Sequence
---@param names? string[]
---@return string[]? names nil if neither the caller nor the rows name the columns
---@return dpwb.Sequence[] lists
---@return integer? row_count
function columns.split(rows, names)
  if sequence.kind(rows) == "matrix" then return names, native.of_matrix(rows), #rows end
  local first = rows[1]
  if first == nil and type(rows) == "table" and type(next(rows)) == "string" then
    return split_named(rows, names)
  end
  if #rows == 0 then return split_records(rows, names) end
  if type(first) ~= "table" and not sequence.kind(first) then return names, { rows } end
  if #first > 0 or type(first) ~= "table" then return names, split_matrix(rows), #rows end
  local keys, lists = split_records(rows, names)
  return keys, lists, #rows
end

return columns
