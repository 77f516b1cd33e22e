-- Tells a table whose samples are its columns, as instruments export spectra. Clustering its rows
-- would group the wavelengths.
local column = require "dpwb.native.column"
local column_names = require "dpwb.data.column_names"
local fail = require "dpwb.fail"
local text = require "dpwb.text"

local orientation = {}

local FEWEST_POINTS = 12 -- fewer values may be in order by chance
local FEWEST_CURVES = 3
local MOST_POINTS, MOST_CURVES = 5000, 25 -- enough to tell, and quick on any table
local STEP_TOLERANCE = 0.1 -- printed wavelengths are rounded, and a detector's steps drift

-- Of a curve, half the mean squared step between neighbours as a fraction of its variance. It is 1
-- for independent rows, and near that for rows that are sorted by something else.
local MOST_ROUGHNESS = 0.1

---@param value string|number|false
---@return number?
local function as_number(value)
  if type(value) ~= "string" then return value or nil end
  return tonumber((value:gsub(",", "."):match "^%a*[%s_]?(%-?[%d.]+)%s*[%a%-/]*1?$"))
end

---The first values as numbers, if they rise or fall throughout. Texts such as "400 nm" count.
---@param values dpwb.Sequence
---@return number[]?
local function monotone_numbers(values)
  local numbers = {}
  for i = 1, math.min(#values, MOST_POINTS) do
    numbers[i] = as_number(values[i])
    if not numbers[i] then return nil end
    local is_in_order = i < 3 or (numbers[i] - numbers[i - 1]) * (numbers[2] - numbers[1]) > 0
    if not is_in_order then return nil end
  end
  return numbers
end

---Whether each step is like the one before, as those of a sorted measurement are not.
---@param numbers number[]
---@return boolean
local function has_regular_steps(numbers)
  for i = 3, #numbers do
    local ratio = (numbers[i] - numbers[i - 1]) / (numbers[i - 1] - numbers[i - 2])
    if math.abs(ratio - 1) > STEP_TOLERANCE then return false end
  end
  return true
end

---@param values dpwb.Sequence
---@return boolean
local function is_curve(values)
  local count = math.min(#values, MOST_POINTS)
  local sum = 0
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
  local count = math.min(#others._columns, MOST_CURVES)
  local curves = 0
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

---@param numbers number[]
---@return boolean
local function count_rows(numbers)
  return (numbers[1] == 0 or numbers[1] == 1) and numbers[2] == numbers[1] + 1
end

---Whether the frame's other columns run along its first.
---@param frame dpwb.Frame
---@return boolean
local function starts_with_axis(frame)
  local name = frame._names[1]
  local numbers = monotone_numbers(frame._columns[1])
  if not numbers then return false end
  local others = frame:drop(1):numeric()
  local says_axis = column_names.says_axis(name)
  if says_axis == "surely" then return #others._names > 1 end
  if not (has_regular_steps(numbers) and are_curves(others)) then return false end
  if says_axis then return true end
  -- A log of several quantities has its samples in rows; a plate of numbered wells does not.
  if column_names.says_time(name) then return are_numbered(others._names) end
  local is_identifier = name ~= "row" and column_names.says_identifier(name)
  return not (is_identifier or column_names.says_year(name) or count_rows(numbers))
end

---Fails if the first column, or the one after a count of the rows, is what the others run along.
---@param source dpwb.Sheet
function orientation.check(source)
  local frame = source.frame
  if #frame < FEWEST_POINTS or #frame._names < 2 then return end
  if not starts_with_axis(frame) then
    local numbers = monotone_numbers(frame._columns[1])
    frame = frame:drop(1)
    if not (numbers and count_rows(numbers) and starts_with_axis(frame)) then return end
  end
  local axis = frame._columns[1]
  fail(
    '%s seems to have a sample in each column, as they run along "%s" from %s to %s; give '
      .. "`transpose = true` if so, or `transpose = false` if each row is a sample",
    source.name,
    text.clean(frame._names[1]),
    text.value(axis[1]),
    text.value(axis[#axis])
  )
end

return orientation
