-- The columns that are not plain numbers, between the user's cells and the engine's.
--
-- The engine sees the plain numbers, then the categories, and then the counts. A category is its
-- level's number, from 0. A column with heaps appears twice: as a plain number, which is missing on
-- a heap, and as a category whose level 0 is "no heap".
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.levels"
local sequence = require "dpwb.native.sequence"

local coding = {}

---@class dpwb.OtherColumn
---@field name string
---@field kind "categorical"|"heaps"|"counts"
---@field levels? dpwb.Label[] the categories, or the heaps' values

-- Drawn counts must fit an unsigned integer.
coding.MOST_COUNT = 1000000000

---The number of levels that the engine sees; 0 for counts.
---@param other dpwb.OtherColumn
---@return integer
function coding.level_count(other)
  if other.kind == "counts" then return 0 end
  return #other.levels + (other.kind == "heaps" and 1 or 0)
end

---@param other dpwb.OtherColumn
---@return boolean
function coding.is_text(other)
  return other.kind == "categorical" and type(other.levels[1]) == "string"
end

---@param numbers integer
---@param others dpwb.OtherColumn[] with the counts last
---@return dpwb.Blocks
function coding.blocks(numbers, others)
  local blocks = { numbers = numbers, levels = others[1] and {} }
  for k, other in ipairs(others) do
    local density = other.kind == "counts" and "counts" or "categorical"
    if k == 1 or blocks[#blocks].density ~= density then
      table.insert(blocks, { density = density, columns = 0 })
    end
    blocks[#blocks].columns = blocks[#blocks].columns + 1
    blocks.levels[k] = coding.level_count(other)
  end
  return blocks
end

---The name of each of the engine's columns.
---@param numbers string[]
---@param others dpwb.OtherColumn[]
---@return string[]
function coding.names(numbers, others)
  local names = lists.copy(numbers)
  for _, other in ipairs(others) do
    table.insert(names, other.name)
  end
  return names
end

---@param cells dpwb.Sequence
---@param code_of table<number, number> by a cell's value, or by the position of its text
---@param otherwise? number
---@return dpwb.Sequence
---@return integer others
local function translate(cells, code_of, otherwise)
  local values = lists.sorted_keys(code_of)
  local codes = lists.pick(code_of, values)
  return native.encode(cells, sequence.numbers(values), sequence.numbers(codes), otherwise)
end

---One file may give as numbers the codes that another gave as text.
---@param cells dpwb.Sequence
---@param levels dpwb.Label[]
---@return table<number, number>
local function category_codes(cells, levels)
  local by_level, by_number, by_position = {}, {}, {}
  for k = #levels, 1, -1 do
    local number = columns.number_of(levels[k])
    by_level[levels[k]] = k - 1
    if number then by_number[number] = k - 1 end
  end
  if not columns.is_text(cells) then return by_number end
  local texts = column.levels(cells) or {}
  for _, position in ipairs(native.find(cells, native.MOST) or lists.up_to(#texts)) do
    local own = texts[position]
    local is_code = type(levels[1]) == "number" or not tonumber(own) -- as text, "01" is not "1"
    by_position[position] = by_level[own] or is_code and by_number[columns.number_of(own)] or nil
  end
  return by_position
end

---@param frame dpwb.Frame
---@param name string
---@return dpwb.Sequence
local function checked_counts(frame, name)
  local cells = input.numeric(frame:select { name }).columns[1]
  local row = native.first_not_count(cells, coding.MOST_COUNT)
  if row then
    local message = "column %q holds counts, whole numbers from 0 to a billion, but row %d is %.15g"
    fail(message, name, row, cells[row])
  end
  return cells
end

---@param data dpwb.Data
---@param heaped dpwb.OtherColumn
---@return dpwb.Sequence events
local function split_heaps(data, heaped)
  local j = assert(lists.position(data.names, heaped.name))
  local codes, gaps, cells = {}, {}, data.columns[j]
  for k, value in ipairs(heaped.levels) do
    codes[value], gaps[value] = k, 0 / 0
  end
  data.columns[j] = translate(cells, gaps)
  return (translate(cells, codes, 0))
end

---A column of categories as its levels' numbers, from 0.
---@param frame dpwb.Frame
---@param other dpwb.OtherColumn
---@return dpwb.Sequence
---@return integer unseen how many cells hold a new category, which count as missing
function coding.categories(frame, other)
  local cells = frame:column(other.name)
  return translate(cells, category_codes(cells, other.levels), 0 / 0)
end

---Takes the heaps out of the plain numbers in `data`, and returns the engine's further columns.
---@param data dpwb.Data
---@param frame dpwb.Frame
---@param others dpwb.OtherColumn[]
---@return dpwb.Sequence[]
---@return table<string, integer> unseen how many cells hold a new category, which count as missing
function coding.encode(data, frame, others)
  local encoded, unseen = {}, {}
  for k, other in ipairs(others) do
    if other.kind == "counts" then
      encoded[k] = checked_counts(frame, other.name)
    elseif other.kind == "heaps" then
      encoded[k] = split_heaps(data, other)
    else
      local codes, count = coding.categories(frame, other)
      encoded[k] = codes
      unseen[other.name] = count > 0 and count or nil
    end
  end
  return encoded, unseen
end

---@param codes dpwb.Sequence
---@param levels number[]
---@param first integer the code of the first level
---@return dpwb.Sequence
local function values_of(codes, levels, first)
  local by_code = {}
  for k, level in ipairs(levels) do
    by_code[first + k - 1] = level
  end
  return (translate(codes, by_code, 0 / 0))
end

---The engine's columns as the user's, by name.
---@param numbers string[]
---@param others dpwb.OtherColumn[]
---@param encoded dpwb.Sequence[]
---@return table<string, dpwb.Sequence>
function coding.decode(numbers, others, encoded)
  local decoded = {}
  for j, name in ipairs(numbers) do
    decoded[name] = encoded[j]
  end
  for k, other in ipairs(others) do
    local cells = encoded[#numbers + k]
    if other.kind == "heaps" then
      cells = native.fill(values_of(cells, other.levels, 1), decoded[other.name])
    elseif coding.is_text(other) then
      cells = native.as_text(cells, other.levels)
    elseif other.kind == "categorical" then
      cells = values_of(cells, other.levels, 0)
    end
    decoded[other.name] = cells
  end
  return decoded
end

---Whether two lists of columns are read the same way.
---@param a dpwb.OtherColumn[]
---@param b dpwb.OtherColumn[]
---@return boolean
function coding.is_same(a, b)
  if #a ~= #b then return false end
  for k, other in ipairs(a) do
    if other.name ~= b[k].name or other.kind ~= b[k].kind then return false end
    if not lists.are_equal(other.levels or {}, b[k].levels or {}) then return false end
  end
  return true
end

return coding
