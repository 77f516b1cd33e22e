-- Tells a table whose samples are its columns, as instruments export spectra. Clustering its rows
-- would group the wavelengths.
local column = require "dpwb.native.column"
local column_names = require "dpwb.cli.column_names"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local text = require "dpwb.text"

local orientation = {}

local FEWEST_POINTS = 12 -- fewer values may be in order by chance
local FEWEST_CURVES = 3
local MOST_POINTS, MOST_CURVES = 5000, 25 -- enough to tell, and quick on any table
local STEP_TOLERANCE = 0.05 -- printed wavelengths are rounded

-- Of a curve, half the mean squared step between neighbours as a fraction of its variance. It is 1
-- for independent rows, and near that for rows that are sorted by something else.
local MOST_ROUGHNESS = 0.1

---The first values as numbers, if they rise or fall throughout. Row names are held as text.
---@param values dpwb.Sequence
---@return number[]?
local function monotone_numbers(values)
  local numbers = {}
  for i = 1, math.min(#values, MOST_POINTS) do
    local value = values[i]
    numbers[i] = type(value) == "string" and tonumber((value:gsub(",", "."))) or value
    if type(numbers[i]) ~= "number" then return nil end
    local is_in_order = i < 3 or (numbers[i] - numbers[i - 1]) * (numbers[2] - numbers[1]) > 0
    if not is_in_order then return nil end
  end
  return numbers
end

---@param numbers number[]
---@return boolean
local function is_evenly_spaced(numbers)
  local step = (numbers[#numbers] - numbers[1]) / (#numbers - 1)
  for i = 2, #numbers do
    if math.abs((numbers[i] - numbers[i - 1]) / step - 1) > STEP_TOLERANCE then return false end
  end
  return true
end

---@param values dpwb.Sequence
---@return boolean
local function is_curve(values)
  local count, sum = math.min(#values, MOST_POINTS), 0
  for i = 2, count do
    sum = sum + (values[i] - values[i - 1]) ^ 2
  end
  local variance =
    column.moments({ names = { "" }, columns = { values }, rows = #values })[1].variance
  return sum / (2 * (count - 1)) < MOST_ROUGHNESS * variance
end

---@param others dpwb.Frame
---@return boolean
local function are_curves(others)
  local count, curves = math.min(#others._columns, MOST_CURVES), 0
  for j = 1, count do
    if is_curve(others._columns[j]) then curves = curves + 1 end
  end
  return count >= FEWEST_CURVES and 2 * curves > count
end

---@param names string[]
---@return boolean
local function are_numbered(names)
  for _, name in ipairs(names) do
    if not name:find "%d" then return false end
  end
  return true
end

---@param name string
---@param axis number[]
---@param others dpwb.Frame the number columns beside it
---@return boolean
local function is_axis(name, axis, others)
  local is_even, is_named = is_evenly_spaced(axis), column_names.says_axis(name)
  if is_named then return #others._names > 1 and (is_even or are_curves(others)) end
  local counts_rows = (axis[1] == 0 or axis[1] == 1) and axis[2] == axis[1] + 1
  if column_names.says_time(name) then
    -- A log of several quantities has its samples in rows; a plate of wells does not.
    return is_even and are_numbered(others._names) and are_curves(others)
  end
  local is_named_otherwise = name ~= "row" and column_names.says_identifier(name)
    or column_names.says_year(name)
  return is_even and not counts_rows and not is_named_otherwise and are_curves(others)
end

---Fails if the first column is what the others run along.
---@param source dpwb.Sheet
function orientation.check(source)
  local frame = source.frame
  local name, first = frame._names[1], frame._columns[1]
  local is_labels = columns.is_text(first) and source.layout.row_names ~= "kept"
  local axis = #frame >= FEWEST_POINTS and not is_labels and monotone_numbers(first)
  if not (axis and is_axis(name, axis, frame:drop(1):numeric())) then return end
  fail(
    '%s seems to have a sample in each column, as they run along "%s" from %s to %s; give '
      .. "`transpose = true` if so, or `transpose = false` if each row is a sample",
    source.name,
    text.clean(name),
    text.value(first[1]),
    text.value(first[#first])
  )
end

return orientation
