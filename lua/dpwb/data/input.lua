-- What users pass as data and as labels, checked and in the form that the native modules read.
local Frame = require "dpwb.data.object"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local native = require "dpwb.native.column"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

local input = {}

---@class dpwb.Data
---@field names string[]
---@field columns dpwb.Sequence[] native numbers
---@field rows integer
---@field reading? dpwb.Reading
---@field given? string[] the names before any column was left out
---@field center? number[]
---@field scale? number[]

---@class dpwb.Moments
---@field count number the weight of the cells that are present
---@field mean number NaN if none is
---@field variance number with divisor count - 1; exactly 0 if all are equal

-- Below this, the products that a covariance is made of lose their digits.
local LEAST_VARIANCE = 1e-280

local DATA = schema.either(Frame.kind, schema.sequence)
DATA.expects = "a frame, a matrix or a sequence of numbers"

---Data as a frame, and whether the user has named its columns.
---@param x any
---@param names? string[]
---@return dpwb.Frame
---@return boolean
function input.frame(x, names)
  if Frame.is(schema.check("the data", DATA, x)) then return x, true end
  local found, lists, rows = columns.split(x, names)
  return Frame.new(found or columns.default_names(#lists), lists, rows), found ~= nil
end

---@param frame dpwb.Frame
---@return dpwb.Data
local function numbers_of(frame)
  if #frame == 0 then fail "the data has no rows" end
  if #frame._names == 0 then fail "the data has no columns" end
  local data = { names = frame:names(), columns = {}, rows = #frame, reading = frame._reading }
  for j, name in ipairs(data.names) do
    local column = frame._columns[j]
    if columns.is_text(column) and native.missing(column) < #column then
      fail("column %q holds text, not numbers; %s", name, spelling.leave_out(name))
    end
    data.columns[j] = native.numbers(column)
    local row = native.first_infinite(data.columns[j])
    if row then fail("column %q is infinite in row %d", name, row) end
  end
  return data
end

---A frame, a matrix or one sequence of numbers as the table that dataset_check reads.
---@param x any
---@return dpwb.Data
function input.numeric(x)
  return numbers_of((input.frame(x)))
end

---A frame of the columns that are picked by name. A bare matrix is matched by position, and a bare
---sequence is one row unless one column is wanted.
---@param x any
---@param names string[]
---@param given? string[] what the positions stand for, if a matrix may have further columns
---@return dpwb.Frame
function input.select(x, names, given)
  if given and schema.is_sequence(x) and #(schema.is_sequence(x[1]) and x[1] or x) == #given then
    local all = input.frame(type(x[1]) == "number" and { x } or x)
    return Frame.new(given, all._columns):select(names)
  end
  local is_one_row = #names > 1
    and schema.is_sequence(x)
    and #x == #names
    and type(x[1]) == "number"
  local frame, is_named = input.frame(is_one_row and { x } or x)
  if #frame == 0 then fail "the data has no rows" end
  if is_named then return frame:select(names) end
  if #frame._names ~= #names then
    local found = text.count(#frame._names, "column")
    fail("the data has %s, but needs %d: %s", found, #names, text.list(names))
  end
  return Frame.new(names, frame._columns)
end

---Those columns as input.numeric gives them.
---@param x any
---@param names string[]
---@param given? string[]
---@return dpwb.Data
function input.matching(x, names, given)
  return numbers_of(input.select(x, names, given))
end

---Whether a frame's columns stand in order for those of a model whose own were never named.
---@param x any
---@param names string[] the model's
---@return boolean
function input.is_by_position(x, names)
  if not Frame.is(x) or x._positions.V1 then return false end
  return #x._names == #names and columns.are_default_names(names)
end

---A native sequence of numbers, in which NaN stands for nil and false.
---@param values any
---@param what string as messages name it
---@return dpwb.Sequence
function input.numbers(values, what)
  schema.check(what, schema.sequence, values)
  local numbers, bad = native.numbers(values, columns.length(values))
  if bad then
    fail("item %d of %s must be a number, not %s", bad, what, schema.show(values[bad]))
  end
  return numbers --[[@as dpwb.Sequence]]
end

---Numbers or strings as native codes, which read as positions among the levels. The levels are in
---order of first appearance. nil, NaN, false and "" are missing: code -1, which reads as false.
---@param values any
---@param what? string as messages name it
---@param length? integer for a Lua list that may end in nil
---@return dpwb.Sequence codes
---@return (string|number)[] levels
function input.labels(values, what, length)
  what = what or "the labels"
  schema.check(what, schema.sequence, values)
  local codes, levels = native.labels(values, length or columns.length(values))
  if not codes then
    local found = schema.show(values[levels])
    fail("item %d of %s must be a number or a string, not %s", levels, what, found)
  end
  return codes, --[[@as dpwb.Sequence]]
    levels --[[@as (string|number)[] ]]
end

---How many items have each label.
---@param values dpwb.Sequence
---@return table<string|number, integer>
function input.tally(values)
  local codes, levels = input.labels(values)
  local counts = {}
  for k, count in ipairs(native.count_codes(codes, #levels)) do
    counts[levels[k]] = count
  end
  return counts
end

---The moments of each column's raw values.
---@param data dpwb.Data|{columns: dpwb.Sequence[], rows: integer}
---@param weights? dpwb.Sequence frequencies, one for each row
---@return dpwb.Moments[]
function input.moments(data, weights)
  weights = weights and input.numbers(weights, "the weights")
  if weights and #weights ~= data.rows then
    fail("there are %s for %s", text.count(#weights, "weight"), text.count(data.rows, "row"))
  end
  return native.moments(data, weights)
end

---@param values dpwb.Sequence native
---@param weights? dpwb.Sequence
---@return dpwb.Moments
function input.column_moments(values, weights)
  return input.moments({ names = { "" }, columns = { values }, rows = #values }, weights)[1]
end

---@param data dpwb.Data
---@return boolean
function input.has_gaps(data)
  for _, column in ipairs(data.columns) do
    if native.missing(column) > 0 then return true end
  end
  return false
end

---@param data dpwb.Data
---@param what string the function that cannot take missing cells
function input.require_complete(data, what)
  for j, column in ipairs(data.columns) do
    local _, row = native.missing(column)
    if row then
      fail(
        "%s cannot take missing cells, and column %q has one in row %d",
        what,
        data.names[j],
        row
      )
    end
  end
end

---Sets data.center and data.scale to each column's mean and standard deviation.
---@param data dpwb.Data
---@param weights? dpwb.Sequence
---@return dpwb.Moments[]
function input.standardize(data, weights)
  local moments = input.moments(data, weights)
  local center = {}
  local scale = {}
  for j, own in ipairs(moments) do
    local name = data.names[j]
    if own.count == 0 then fail("column %q has no values; %s", name, spelling.leave_out(name)) end
    if own.variance == 0 then fail("column %q is constant; %s", name, spelling.leave_out(name)) end
    if own.count <= 1 then fail("the weights of column %q must sum to more than 1", name) end
    if own.variance < LEAST_VARIANCE then
      fail("column %q is too small to square; rescale it", name)
    end
    center[j], scale[j] = own.mean, math.sqrt(own.variance)
    if scale[j] ~= scale[j] or scale[j] == math.huge then
      fail("column %q is too large to square; rescale it", name)
    end
  end
  data.center, data.scale = center, scale
  return moments
end

return input
