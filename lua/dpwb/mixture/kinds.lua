-- Which of a table's columns are plain numbers, and which are categories, counts or heaped.
local coding = require "dpwb.mixture.coding"
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local dependent = require "dpwb.data.dependent"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.levels"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

local kinds = {}

local NAMES = schema.list(schema.string)

kinds.CATEGORICAL = {
  "categorical",
  NAMES,
  'The columns, of text or codes, that are unordered categories; or "all". A number column of '
    .. "two values is one by default.",
}
kinds.COUNTS = { "counts", NAMES, 'The columns that are counts, perhaps overdispersed; or "all".' }
kinds.CONTINUOUS =
  { "continuous", NAMES, 'The columns that are plain numbers, whatever they look like; or "all".' }

---@type dpwb.Option[]
kinds.options = {
  kinds.CATEGORICAL,
  kinds.COUNTS,
  kinds.CONTINUOUS,
  {
    "heaps",
    schema.boolean,
    "Makes an event of a value that far too many cells hold, such as 0, a detection limit or -999.",
  },
}

local KINDS = { "categorical", "counts", "continuous" }

---@param option string
---@return boolean
function kinds.takes_names(option)
  return lists.position(KINDS, option) ~= nil
end

-- More levels than this, and than half the rows, name the rows rather than sort them.
local FEW_LEVELS = 10

---@param frame dpwb.Frame
---@param kind string
---@param name string
local function check_name(frame, kind, name)
  if frame._positions[name] then return end
  local hint = schema.suggestion(name, frame._names)
  fail("%s: there is no column %q%s", spelling.option(kind), name, hint)
end

---The kind that the options give each column. "all" covers those that no option names.
---@param frame dpwb.Frame
---@param options table
---@return table<string, string>
local function named_kinds(frame, options)
  local named, rest = {}, nil
  local function claim(earlier, kind, what)
    if earlier and earlier ~= kind then
      fail("%s and %s both name %s", spelling.option(earlier), spelling.option(kind), what)
    end
    return kind
  end
  for _, kind in ipairs(KINDS) do
    for _, name in ipairs(options[kind] or {}) do
      if name == "all" and not frame._positions.all then
        rest = claim(rest, kind, "all columns")
      else
        check_name(frame, kind, name)
        named[name] = claim(named[name], kind, ("column %q"):format(name))
      end
    end
  end
  if not rest then return named end
  for _, name in ipairs(frame._names) do
    named[name] = named[name] or rest
  end
  return named
end

---@param cells dpwb.Sequence
---@param found number[] values, or positions of texts
---@return dpwb.Label[]
local function as_levels(cells, found)
  local texts, levels = columns.is_text(cells) and column.levels(cells), {}
  for k, value in ipairs(found) do
    levels[k] = texts and texts[value] or math.tointeger(value) or value
  end
  return lists.sorted(levels)
end

---@param frame dpwb.Frame
---@param name string
---@param total number the rows' weight
---@return dpwb.OtherColumn
function kinds.as_categories(frame, name, total)
  local cells = frame:column(name)
  if not columns.is_text(cells) then input.numeric(frame:select { name }) end
  local found = native.find(cells, native.MOST)
  if not found or #found > math.max(FEW_LEVELS, total / 2) then
    local amount = found and #found or "over " .. native.MOST
    local message = "column %q has %s different values in %s, too many for categories; %s"
    fail(message, name, amount, text.count(#cells, "row"), spelling.leave_out(name))
  end
  if #found == 0 then fail("column %q has no values; %s", name, spelling.leave_out(name)) end
  return { name = name, kind = "categorical", levels = as_levels(cells, found) }
end

---@param frame dpwb.Frame
---@param names string[]
---@return dpwb.Data
local function numbers_of(frame, names)
  if #names == 0 then
    return { names = {}, columns = {}, rows = #frame, reading = frame._reading }
  end
  return input.numeric(#names == #frame._names and frame or frame:select(names))
end

---The number columns that no option gives another kind, less those that follow from the rest.
---@param frame dpwb.Frame
---@param named table<string, string>
---@param options table
---@param weights dpwb.Sequence?
---@return dpwb.Data
---@return dpwb.Moments[]
local function open_numbers(frame, named, options, weights)
  local names = {}
  for j, name in ipairs(frame._names) do
    local cells = frame._columns[j]
    local is_open = not named[name] or named[name] == "continuous"
    if is_open and columns.is_text(cells) and column.missing(cells) < #cells then
      local message = "column %q holds text, not numbers; %s, or name it in `categorical`"
      fail(message, name, spelling.leave_out(name))
    end
    if is_open then table.insert(names, name) end
  end
  local data = numbers_of(frame, names)
  if #names == 0 then return data, {} end
  return data, (options.keeps_columns and input or dependent).standardize(data, weights)
end

---A number column is categories if it has no more than two values beside its heaps.
---@param name string
---@param cells dpwb.Sequence
---@param heaps number[]
---@return dpwb.OtherColumn?
local function by_looks(name, cells, heaps)
  local found = #cells > 2 and native.find(cells, 2 + #heaps)
  if found then return { name = name, kind = "categorical", levels = as_levels(cells, found) } end
  return heaps[1] and { name = name, kind = "heaps", levels = as_levels(cells, heaps) }
end

---@param frame dpwb.Frame
---@param numbers dpwb.Data
---@param named table<string, string>
---@param options table
---@param rows {weights?: dpwb.Sequence, total: number}
---@return dpwb.OtherColumn[]
local function find_others(frame, numbers, named, options, rows)
  local heaps = options.heaps and numbers.names[1] and native.heaps(numbers, rows.weights) or {}
  local found, others, counts = {}, {}, {}
  for j, name in ipairs(numbers.names) do
    found[name] = not named[name] and by_looks(name, numbers.columns[j], heaps[j] or {})
  end
  for _, name in ipairs(frame._names) do
    if named[name] == "categorical" then
      found[name] = kinds.as_categories(frame, name, rows.total)
    end
    if found[name] then table.insert(others, found[name]) end
    if named[name] == "counts" then table.insert(counts, { name = name, kind = "counts" }) end
  end
  return lists.extend(others, counts)
end

---The plain numbers' names; and those of all columns that are used, with the text last.
---@param frame dpwb.Frame
---@param numbers string[]
---@param others dpwb.OtherColumn[]
---@return string[] plain
---@return string[] order
local function sort_names(frame, numbers, others)
  local role, by_role = {}, { plain = {}, number = {}, text = {} }
  for _, name in ipairs(numbers) do
    role[name] = "plain"
  end
  for _, other in ipairs(others) do
    if other.kind ~= "heaps" then
      role[other.name] = coding.is_text(other) and "text" or "number"
    end
  end
  for _, name in ipairs(frame._names) do
    if role[name] then table.insert(by_role[role[name]], name) end
    if role[name] == "plain" then table.insert(by_role.number, name) end
  end
  return by_role.plain, lists.extend(by_role.number, by_role.text)
end

---@param data dpwb.Training
---@param encoded dpwb.Sequence[]
---@param moments dpwb.Moments[]
local function append_others(data, encoded, moments)
  for k, own in ipairs(input.moments({ columns = encoded, rows = data.rows }, data.weights)) do
    local name = data.others[k].name
    if own.count == 0 then fail("column %q has no values; %s", name, spelling.leave_out(name)) end
    table.insert(data.columns, encoded[k])
    table.insert(moments, own)
  end
end

---A table's columns as the engine sees them. `options.others` may say how an earlier fit read them.
---@param frame dpwb.Frame
---@param options table
---@param rows {weights?: dpwb.Sequence, total: number}
---@return dpwb.Training data of which only the plain numbers have names, centres and scales
---@return dpwb.Moments[] moments of all the engine's columns
function kinds.read(frame, options, rows)
  local named = named_kinds(frame, options)
  for _, other in ipairs(options.others or {}) do
    named[other.name] = other.kind ~= "heaps" and other.kind or nil
  end
  local numbers, moments = open_numbers(frame, named, options, rows.weights)
  local others = options.others or find_others(frame, numbers, named, options, rows)
  local plain, order = sort_names(frame, numbers.names, others)
  local data = (others[1] and numbers_of(frame, plain) or numbers) --[[@as dpwb.Training]]
  data.weights, data.others, data.order = rows.weights, others, order
  data.given = not lists.are_equal(order, frame._names) and frame:names() or nil
  data.source = data.given and frame:select(order) or frame
  if not others[1] then return data, moments end
  local encoded = coding.encode(data, frame, others)
  data.center, data.scale = {}, {}
  moments = plain[1] and input.standardize(data, data.weights) or {}
  append_others(data, encoded, moments)
  return data, moments
end

return kinds
