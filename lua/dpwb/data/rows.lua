-- The methods of a frame that pick, order, join and summarize rows.
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.rows"
local native_column = require "dpwb.native.column"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

---@class dpwb.Frame
local Frame = require "dpwb.data.object"

local COLUMNS = schema.list(schema.either(schema.string, schema.integer { least = 1 }))

---@param frame dpwb.Frame
---@param indices dpwb.Sequence native numbers, all of them rows of the frame
---@return dpwb.Frame
local function take(frame, indices)
  local taken = {}
  for j, column in ipairs(frame._columns) do
    taken[j] = native.take(column, indices)
  end
  return frame:_derive(frame._names, taken, #indices)
end

---@param indices dpwb.Sequence|integer
---@param ... nil
---@return dpwb.Frame
function Frame:take(indices, ...)
  if type((...)) == "number" then fail "several indices go in braces, as in frame:take { 1, 5 }" end
  if type(indices) == "number" then indices = { indices } end
  local numbers, bad = native_column.numbers(schema.check("the indices", schema.sequence, indices))
  bad = bad or native.first_bad_index(numbers --[[@as dpwb.Sequence]], #self)
  if bad then
    local size = text.count(#self, "row")
    fail("index %d is %s, which is no row of a frame of %s", bad, schema.show(indices[bad]), size)
  end
  return take(self, numbers --[[@as dpwb.Sequence]])
end

Frame._publish("take", {
  call = "(indices)",
  summary = "The rows at the given indices, in that order; an index may be repeated.",
  returns = "a frame",
  example = 'print(dpwb.data.example("iris"):take { 1, 51, 101 })',
})

---@param test fun(row: table, index: integer): any
---@return dpwb.Frame
function Frame:filter(test)
  local passes = self:_each_row(schema.check("the test", schema.callback, test))
  local indices, count = {}, 0
  for i = 1, #self do
    if passes[i] then
      count = count + 1
      indices[count] = i
    end
  end
  return self:take(indices)
end

Frame._publish("filter", {
  call = "(test)",
  summary = "The rows for which a function of the row and its index is true.",
  returns = "a frame",
  example = [[
local wine = dpwb.data.example "wine"
print(wine:filter(function(row) return row.Class == "Barolo" and row.Alcohol > 14.3 end))]],
})

---@param frame dpwb.Frame
---@param positions integer[]
---@return dpwb.Sequence[]
local function sort_keys(frame, positions)
  local keys = {}
  for k, j in ipairs(positions) do
    keys[k] = native.sort_key(frame._columns[j])
  end
  return keys
end

local SORT_OPTIONS = schema.new {
  {
    "descending",
    schema.either(schema.boolean, schema.list(schema.string)),
    "Whether the largest comes first, or the names of the columns for which it does.",
    default = false,
  },
}

---@param names string|string[]
---@param options? dpwb.FrameSortOptions
---@return dpwb.Frame
function Frame:sort(names, options)
  local positions = self:_positions_of(names)
  local descending = SORT_OPTIONS:check(options).descending
  local is_named, directions = {}, {}
  for _, j in ipairs(type(descending) == "table" and self:_positions_of(descending) or {}) do
    is_named[j] = true
  end
  for k, j in ipairs(positions) do
    directions[k] = descending == true or is_named[j] == true
  end
  return take(self, native.order(sort_keys(self, positions), #self, directions))
end

Frame._publish("sort", {
  call = "(names, options)",
  summary = "The rows in order of one or more columns.",
  details = "Ties keep their order, missing cells come last, and text is ordered by code point.",
  options = SORT_OPTIONS,
  returns = "a frame",
  example = 'print(dpwb.data.example("faithful"):sort("waiting", { descending = true }))',
})

---A column of nothing but missing cells takes the type of the one that it is joined to.
---@param column dpwb.Sequence
---@param other dpwb.Sequence
---@return dpwb.Sequence
local function adapted(column, other)
  if columns.is_text(column) == columns.is_text(other) then return column end
  if native_column.missing(column) < #column then return column end
  local convert = columns.is_text(other) and native_column.texts or native_column.numbers
  return convert({}, #column) --[[@as dpwb.Sequence]]
end

---@param upper dpwb.Sequence
---@param lower dpwb.Sequence
---@param name string
---@return dpwb.Sequence
local function join(upper, lower, name)
  lower = adapted(lower, upper)
  upper = adapted(upper, lower)
  if columns.is_text(upper) ~= columns.is_text(lower) then
    fail("column %q holds numbers in one frame and text in the other", name)
  end
  if not columns.is_text(upper) then return native.join_numbers(upper, lower) end
  local levels = lists.copy(native_column.levels(upper) --[[@as string[] ]])
  lists.extend(levels, native_column.levels(lower) --[[@as string[] ]])
  return native.join_texts(upper, lower, native_column.texts(levels) --[[@as dpwb.Sequence]])
end

---@param other dpwb.Frame
---@return dpwb.Frame
function Frame:append(other)
  schema.check("what is appended", Frame.kind, other)
  if #self._names == 0 then return other end
  if #other._names == 0 then return self end
  for _, name in ipairs(other._names) do
    if not self._positions[name] then fail("only the appended frame has a column %q", name) end
  end
  local joined = {}
  for j, name in ipairs(self._names) do
    if not other._positions[name] then fail("the appended frame has no column %q", name) end
    joined[j] = join(self._columns[j], other:column(name), name)
  end
  local appended = Frame.new(self._names, joined)
  for name, scaling in pairs(self._scalings) do
    if other._scalings[name] == scaling then appended._scalings[name] = scaling end
  end
  return rawset(appended, "_reading", self._reading or other._reading)
end

Frame._publish("append", {
  call = "(other)",
  summary = "This frame's rows and then another's, with the columns matched by name.",
  returns = "a frame",
  example = 'local iris = dpwb.data.example "iris"\nprint(iris:take(1):append(iris:take(150)))',
})

local SUMMARIZE_OPTIONS = schema.new {
  { "by", COLUMNS, "The columns whose values make the groups. Without it, all rows are one." },
  { "columns", COLUMNS, "The columns to summarize. By default, all other number columns." },
  {
    "statistics",
    schema.list(schema.choice { "mean", "sd", "median", "min", "max", "sum" }),
    "What to compute. With more than one, each is added to its column's name, as in Hue_sd.",
    default = "mean",
  },
  {
    "quantiles",
    schema.list(schema.number { least = 0, most = 1 }),
    "Further statistics, named as Hue_q25 for 0.25. They are interpolated as R's are by default.",
  },
}

---@param frame dpwb.Frame
---@param checked table
---@return dpwb.Frame
local function measured_columns(frame, checked)
  if not checked.columns then return frame:drop(checked.by or {}):numeric() end
  local chosen = frame:select(checked.columns)
  for j, name in ipairs(chosen._names) do
    if columns.is_text(chosen._columns[j]) then fail("column %q holds text, not numbers", name) end
  end
  return chosen
end

---@param options? dpwb.FrameSummarizeOptions
---@return dpwb.Frame
function Frame:summarize(options)
  local checked = SUMMARIZE_OPTIONS:check(options)
  local keys = sort_keys(self, self:_positions_of(checked.by or {}))
  local order = native.order(keys, #self, {})
  local firsts, sizes = native.groups(keys, order)
  local groups, measured =
    take(self:select(checked.by or {}), firsts), measured_columns(self, checked)
  local names = groups:names()
  local values = groups._columns
  local count_name = "count"
  while groups._positions[count_name] or measured._positions[count_name] do
    count_name = count_name .. "_"
  end
  table.insert(names, count_name)
  table.insert(values, sizes)
  local statistics = lists.extend(lists.copy(checked.statistics), checked.quantiles or {})
  for j, name in ipairs(measured._names) do
    for _, statistic in ipairs(statistics) do
      local suffix = math.type(statistic) and ("q%.12g"):format(100 * statistic) or statistic
      table.insert(names, #statistics > 1 and name .. "_" .. suffix or name)
      table.insert(values, native.summarize(measured._columns[j], order, sizes, statistic))
    end
  end
  return Frame.new(names, values)
end

Frame._publish("summarize", {
  call = "(options)",
  summary = "A row for each group, with its row count and the mean of each number column.",
  details = "The groups are sorted. Missing cells are left out of each statistic.",
  options = SUMMARIZE_OPTIONS,
  returns = "a frame",
  example = 'print(dpwb.data.example("iris"):summarize { by = "Class" })',
})
