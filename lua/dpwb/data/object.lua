-- The frame type, and its methods that work by columns. Frames never change, so they share columns.
local column_tree = require "dpwb.data.column_tree"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---`with` and `drop` work on `_tree`, so that a loop of them takes linear time. All else reads the
---first four fields. Each of these two forms is made from the other when it is first read.
---@class dpwb.Frame
---@field _names string[]
---@field _columns dpwb.Sequence[]
---@field _positions table<string, integer>
---@field _scalings table<string, {center: number, scale: number}> of its standardized columns
---@field _tree dpwb.ColumnTree
---@field _rows integer
---@field _reading? dpwb.Reading of the file that its cells came from
---@field _row_type? table the metatable of its rows
---@operator len: integer
local Frame = { __name = "dpwb.Frame", __cached = { _row_type = true, _tree = true } }

topics.describe(Frame, {
  name = "frame",
  summary = "A table of named columns, each of numbers or of text.",
  details = "#frame is the row count, and ipairs(frame) gives the rows. A missing number is NaN "
    .. "and missing text is false. A frame never changes: each method returns a new one.",
  example = 'local wine = dpwb.data.example "wine"\nprint(#wine, wine:row(1).Alcohol)',
})

---@param value any
---@return boolean
function Frame.is(value)
  return getmetatable(value) == Frame
end

Frame.kind = schema.kind("a frame", "dpwb.Frame", Frame.is)

---@param values dpwb.Sequence[]
---@param names string[]
---@return integer
local function longest(values, names)
  local rows = 0
  for j, name in ipairs(names) do
    rows = math.max(
      rows,
      columns.length(schema.check(("column %q"):format(name), schema.sequence, values[j]))
    )
  end
  return rows
end

---@param name string
---@param column dpwb.Sequence
---@param rows integer
local function check_length(name, column, rows)
  if #column == rows then return end
  fail("column %q has %s, but the frame has %d", name, text.count(#column, "row"), rows)
end

---A frame from names and, in the same order, Lua lists or native sequences.
---@param names string[]
---@param values dpwb.Sequence[]
---@param rows? integer the row count, where Lua lists may end in nil
---@return dpwb.Frame
function Frame.new(names, values, rows)
  if #names ~= #values then
    fail("%s given for %s", text.count(#names, "name"), text.count(#values, "column"))
  end
  local self = { _names = {}, _columns = {}, _positions = {}, _scalings = {} }
  self._rows = rows or longest(values, names)
  for j, name in ipairs(names) do
    if self._positions[name] then fail("two columns are named %q", name) end
    local column = columns.from_values(values[j], name, rows)
    check_length(name, column, self._rows)
    self._names[j] = name
    self._columns[j] = column
    self._positions[name] = j
  end
  return setmetatable(self, Frame)
end

---A frame of other columns, which remembers how the cells were read, and how columns of the same
---names were standardized.
---@param names string[]
---@param values dpwb.Sequence[]
---@param rows integer
---@return dpwb.Frame
function Frame:_derive(names, values, rows)
  local derived = Frame.new(names, values, rows)
  for _, name in ipairs(names) do
    derived._scalings[name] = self._scalings[name]
  end
  return rawset(derived, "_reading", self._reading)
end

---The position of a column that is given by name or by position.
---@param key any
---@return integer
function Frame:_position(key)
  local position = self._positions[key] or (self._names[key] and math.tointeger(key))
  if not position then
    local hint = schema.suggestion(key, self._names)
    if hint == "" then hint = "; the columns are " .. text.list(self._names, text.HINT_WIDTH) end
    fail("there is no column %s%s", schema.show(key), hint)
  end
  return position --[[@as integer]]
end

---A column that is given by name or by position, from whichever form the frame has.
---@param frame dpwb.Frame
---@param key any
---@return dpwb.NamedColumn
local function find(frame, key)
  local found = not rawget(frame, "_names") and column_tree.find(frame._tree, key)
  if found then return found end
  local j = frame:_position(key)
  local name = frame._names[j]
  return { name = name, column = frame._columns[j], scaling = frame._scalings[name] }
end

---@generic T
---@param frame dpwb.Frame
---@param look_up fun(frame: dpwb.Frame, key: any): T
---@param keys any one column or a list of them
---@param ... any further columns
---@return T[]
local function look_up_all(frame, look_up, keys, ...)
  if not schema.is_sequence(keys) then keys = { keys or false, ... } end
  local found = {}
  for k = 1, #keys do
    found[k] = look_up(frame, keys[k])
  end
  return found
end

---The positions of one column or a list of them.
---@param ... any
---@return integer[]
function Frame:_positions_of(...)
  return look_up_all(self, Frame._position, ...)
end

---Gives a frame the fields that list these columns.
---@param frame table
---@param all dpwb.NamedColumn[]
local function list_columns(frame, all)
  local listed = { _names = {}, _columns = {}, _positions = {}, _scalings = {} }
  for j, own in ipairs(all) do
    if listed._positions[own.name] then fail("two columns are named %q", own.name) end
    listed._names[j], listed._columns[j] = own.name, own.column
    listed._positions[own.name], listed._scalings[own.name] = j, own.scaling
  end
  for key, value in pairs(listed) do
    rawset(frame, key, value)
  end
end

---Makes the lists, for code that walks a frame's own fields too.
function Frame:__complete()
  if rawget(self, "_names") then return end
  local tree = self._tree
  list_columns(self, column_tree.list(tree))
  -- A tree made anew has no slots of dropped columns.
  if tree.count < tree.slot_count then rawset(self, "_tree", nil) end
end

local LISTS = { _names = true, _columns = true, _positions = true, _scalings = true }

---A frame of a tree's columns, which remembers how the cells were read.
---@param frame dpwb.Frame
---@param tree dpwb.ColumnTree
---@param rows integer
---@return dpwb.Frame
local function of_tree(frame, tree, rows)
  return setmetatable({ _tree = tree, _rows = rows, _reading = frame._reading }, Frame)
end

---Adds a public method, which says so when it is called with a dot.
---@param name string
---@param topic table a dpwb.Topic without its name
function Frame._publish(name, topic)
  topic.name = "frame:" .. name
  topics.describe_method(Frame, topic)
end

function Frame:__len()
  return self._rows
end

function Frame:__index(key)
  if math.type(key) == "integer" then
    return key >= 1 and key <= self._rows and self:row(key) or nil
  end
  if key == "_tree" then
    rawset(self, key, column_tree.new(look_up_all(self, find, self._names)))
  elseif LISTS[key] then
    self:__complete()
  end
  return rawget(self, key) or Frame[key]
end

function Frame:__pairs()
  return ipairs(self)
end

function Frame.__newindex()
  fail "a frame cannot be changed; frame:with(name, values) gives one with a further column"
end

---The columns as dpwb.text takes them.
---@param options? {digits?: integer, decimals?: integer}
---@return dpwb.TextColumn[]
function Frame:_text_columns(options)
  local shown = {}
  local digits = options and options.digits
  local decimals = options and options.decimals
  for j, name in ipairs(self._names) do
    local values = self._columns[j]
    local is_whole = math.type(values[1]) == "integer"
    shown[j] = { name = name, values = values, digits = digits }
    shown[j].decimals = not is_whole and decimals or nil
  end
  return shown
end

function Frame:__tostring()
  local title = ("A frame of %s and %s%s"):format(
    text.count(self._rows, "row"),
    text.count(#self._names, "column"),
    next(self._scalings) and ", standardized" or ""
  )
  if #self._names == 0 then return title end
  return title .. "\n" .. text.table(self:_text_columns(), { numbered = true })
end

---@return string[]
function Frame:names()
  return lists.copy(self._names)
end

Frame._publish("names", {
  call = "()",
  summary = "The names of the columns, in order.",
  returns = "a list of strings",
  example = 'print(table.concat(dpwb.data.example("iris"):names(), ", "))',
})

---@param name string|integer
---@return dpwb.Sequence
function Frame:column(name)
  return find(self, name).column
end

Frame._publish("column", {
  call = "(name)",
  summary = "One column, by name or by position.",
  returns = "a sequence of numbers or of strings",
  example = 'print(dpwb.data.example("iris"):column "Petal.Length")',
})

---@param index integer
---@return any[]
function Frame:row(index)
  if not (math.type(index) and math.tointeger(index) and index >= 1 and index <= self._rows) then
    fail("there is no row %s in a frame of %s", schema.show(index), text.count(self._rows, "row"))
  end
  if not rawget(self, "_row_type") then
    local row_type = { __tostring = text.sequence }
    function row_type.__index(row, key)
      if type(key) == "string" then return rawget(row, self:_position(key)) end
    end
    rawset(self, "_row_type", row_type)
  end
  local row = {}
  for j, column in ipairs(self._columns) do
    row[j] = column[index]
  end
  return setmetatable(row, self._row_type)
end

Frame._publish("row", {
  call = "(index)",
  summary = "One row's values, which can be read by position or by column name.",
  returns = "a list",
  example = 'local row = dpwb.data.example("iris"):row(1)\nprint(row[2], row.Class)',
})

---@param names string|integer|(string|integer)[]
---@param ... string
---@return dpwb.Frame
function Frame:select(names, ...)
  local selected = { _rows = self._rows, _reading = self._reading }
  list_columns(selected, look_up_all(self, find, names, ...))
  return setmetatable(selected, Frame)
end

Frame._publish("select", {
  call = "(names)",
  summary = "The given columns, in the given order.",
  returns = "a frame",
  example = 'print(dpwb.data.example("wine"):select { "Hue", "Alcohol" })',
})

---@param names string|integer|(string|integer)[]
---@param ... string
---@return dpwb.Frame
function Frame:drop(names, ...)
  local tree = self._tree
  for _, own in ipairs(look_up_all(self, find, names, ...)) do
    tree = column_tree.without(tree, own.name)
  end
  return of_tree(self, tree, self._rows)
end

Frame._publish("drop", {
  call = "(names)",
  summary = "All but the given columns.",
  returns = "a frame",
  example = 'print(dpwb.data.example("iris"):drop "Class")',
})

---@return dpwb.Frame
function Frame:numeric()
  local positions = {}
  for j, column in ipairs(self._columns) do
    if not columns.is_text(column) then table.insert(positions, j) end
  end
  return self:select(positions)
end

Frame._publish("numeric", {
  call = "()",
  summary = "The number columns alone.",
  returns = "a frame",
  example = 'print(dpwb.data.example("crabs"):numeric())',
})

local ROW_INDEX = {}

---Calls a function with each row and its index. The rows fetch only the cells that it reads.
---@param visit fun(row: table, index: integer): any
---@return any[] results
function Frame:_each_row(visit)
  local row_type, fetched = { __tostring = text.sequence }, {}
  function row_type.__index(row, key)
    if not fetched[key] then
      if type(key) ~= "string" and not self._columns[key] then return nil end
      fetched[key] = self:column(key)
    end
    return fetched[key][row[ROW_INDEX]]
  end
  function row_type.__len()
    return #self._columns
  end
  function row_type.__pairs(row)
    return ipairs(row)
  end
  local results = {}
  for i = 1, self._rows do
    results[i] = visit(setmetatable({ [ROW_INDEX] = i }, row_type), i)
  end
  return results
end

---@param frame dpwb.Frame
---@param name string
---@param values any
---@return dpwb.Sequence
local function new_column(frame, name, values)
  if type(values) == "number" or type(values) == "string" then
    local constant = {}
    for i = 1, #frame do
      constant[i] = values
    end
    return columns.from_values(constant, name)
  elseif type(values) == "function" then
    return columns.from_values(frame:_each_row(values), name, #frame)
  end
  return columns.from_values(schema.check("the values", schema.sequence, values), name)
end

---@param name string
---@param values dpwb.Sequence|number|string|fun(row: table, index: integer): any
---@return dpwb.Frame
function Frame:with(name, values)
  local column = new_column(self, schema.check("the name", schema.string, name), values)
  local rows = self._tree.count > 0 and self._rows or #column
  check_length(name, column, rows)
  return of_tree(self, column_tree.with(self._tree, { name = name, column = column }), rows)
end

Frame._publish("with", {
  call = "(name, values)",
  summary = "The frame with a column added, or replaced if it has one of that name.",
  details = "The values are a sequence with an item for each row, one value for all rows, or a "
    .. "function of the row and its index.",
  returns = "a frame",
  example = [[
local faithful = dpwb.data.example "faithful"
print(faithful:with("hours", function(row) return row.waiting / 60 end))]],
})

return Frame
