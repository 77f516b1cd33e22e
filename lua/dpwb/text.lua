-- Numbers, lists and aligned tables as text, for everything that dpwb prints.
local lists = require "dpwb.lists"

local text = {}

---The columns of the screen that tables and lists are fitted to. Only the REPL changes it.
text.width = 100

---The widths for a list of names: in an error's hint, and in a report, which may fill a few lines.
text.HINT_WIDTH, text.REPORT_WIDTH = 200, 300

---Whether plots are printed in colour. Only the REPL changes it.
text.has_color = false

local DIGITS = 6 -- significant
local LARGEST_IN_FULL = 1e15 -- from here on, a number has an exponent
local PROBABILITY_DECIMALS = 4
local SMALLEST_IN_FULL = 1e-4 -- as with %g
local WIDEST_COLUMN, NARROWEST_CUT = 0.7, 12 -- a fraction of the width, so that a key fits beside it
local NOT_SHOWN = "Not shown: "
local MISSING = "NA"
local MOST_ROWS, HEAD_ROWS, TAIL_ROWS = 60, 10, 5
local MOST_PANELS = 3
local GAP = "  "

---Code points that take no cell of a terminal, or two: first, last, cells.
local SPECIAL_WIDTHS = {
  { 0x0300, 0x036F, 0 },
  { 0x1100, 0x115F, 2 },
  { 0x1AB0, 0x1AFF, 0 },
  { 0x1DC0, 0x1DFF, 0 },
  { 0x200B, 0x200D, 0 },
  { 0x20D0, 0x20FF, 0 },
  { 0x2E80, 0xA4CF, 2 },
  { 0xAC00, 0xD7A3, 2 },
  { 0xF900, 0xFAFF, 2 },
  { 0xFE00, 0xFE0F, 0 },
  { 0xFE30, 0xFE6F, 2 },
  { 0xFF00, 0xFF60, 2 },
  { 0xFFE0, 0xFFE6, 2 },
  { 0x1F300, 0x1FAFF, 2 },
  { 0x20000, 0x3FFFD, 2 },
}

---@param point integer
---@return integer
local function point_width(point)
  for _, range in ipairs(SPECIAL_WIDTHS) do
    if point < range[1] then break end
    if point <= range[2] then return range[3] end
  end
  return 1
end

---The cells of a terminal that clean text takes.
---@param line string
---@return integer
function text.display_width(line)
  if not line:find "[\128-\255]" or not utf8.len(line) then return #line end
  local width = 0
  for _, point in utf8.codes(line) do
    width = width + point_width(point)
  end
  return width
end

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

---@param byte string
---@return string
local function escape_byte(byte)
  return ESCAPES[byte] or ("\\x%02X"):format(byte:byte())
end

---@param character string
---@return string
local function escape_character(character)
  return ("\\u{%X}"):format(utf8.codepoint(character))
end

local UNPRINTABLE = {
  "\194[\128-\159]", -- U+80 to U+9F, which are controls
  "\226\128[\168-\174]", -- U+2028 to U+202E, which break lines or turn the writing
  "\226\129[\166-\169]", -- U+2066 to U+2069, which turn it too
  "\239\191[\190\191]", -- U+FFFE and U+FFFF, which XML forbids
}

---A user's text with whatever a terminal would act on or an SVG cannot hold spelled out: control
---characters, marks that change the direction of writing, and bytes that are not UTF-8.
---@param value any
---@return string
function text.clean(value)
  local line = tostring(value):gsub("[\0-\31\127]", escape_byte)
  if not utf8.len(line) then return (line:gsub("[\128-\255]", escape_byte)) end
  for _, controls in ipairs(UNPRINTABLE) do
    line = line:gsub(controls, escape_character)
  end
  return line
end

---Clean text, cut to a width with an ellipsis.
---@param line string
---@param width integer
---@return string
function text.shorten(line, width)
  if text.display_width(line) <= width then return line end
  local used = 1
  for position, point in utf8.codes(line) do
    used = used + point_width(point)
    if used > width then return line:sub(1, position - 1) .. "…" end
  end
  return line
end

---@param line string
---@param width integer
---@param align? "left"|"right" left unless given
---@return string
function text.pad(line, width, align)
  local padding = (" "):rep(width - text.display_width(line))
  return align == "right" and padding .. line or line .. padding
end

---The text folded at spaces, each line after the first indented.
---@param prose string
---@param width integer
---@param indent? integer the column at which the text starts
---@return string
function text.wrap(prose, width, indent)
  indent = indent or 0
  local margin = "\n" .. (" "):rep(indent)
  local column = indent
  local folded = prose:gsub("(%s*)(%S+)", function(space, word)
    local length = text.display_width(word)
    if space:find "\n" or (column > indent and column + #space + length > width) then
      column = indent + length
      return (space:find "\n%s*\n" and "\n" or "") .. margin .. word
    end
    column = column + #space + length
  end)
  return folded
end

---A number to six significant digits, or as many as given. NaN is "NA".
---@param value number
---@param digits? integer
---@return string
function text.number(value, digits)
  if value ~= value then return MISSING end
  if math.abs(value) == math.huge then return value > 0 and "Inf" or "-Inf" end
  digits = digits or DIGITS
  local size = math.abs(value + 0.0)
  if math.type(value) == "integer" then return tostring(value) end
  if size >= 10 ^ digits - 0.5 and size < LARGEST_IN_FULL then return ("%.0f"):format(value) end
  return ("%." .. digits .. "g"):format(value + 0.0)
end

---"1 row" or "1,000 rows".
---@param count integer
---@param noun string
---@param plural? string the noun and an s, unless given
---@return string
function text.count(count, noun, plural)
  local grouped = ("%d"):format(count):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", "")
  return grouped .. " " .. (count == 1 and noun or plural or noun .. "s")
end

---The same of rows that are counted by their weights.
---@param weight number
---@return string
function text.rows(weight)
  return text.count(math.floor(weight + 0.5), "row")
end

---Any value as a cell shows it. false and nil are "NA".
---@param value any
---@param digits? integer
---@return string
function text.value(value, digits)
  if type(value) == "number" then return text.number(value, digits) end
  return value and text.clean(value) or MISSING
end

---The decimals that show each number in full or the largest to `digits` digits, and the smallest
---to two; nil if the numbers need exponents.
---@param values any[]
---@param digits integer
---@return integer?
local function common_decimals(values, digits)
  local needed = 0
  local largest = 0
  local smallest = math.huge
  for _, value in ipairs(values) do
    local size = type(value) == "number" and math.abs(value + 0.0) or 0
    if size > 0 and size < math.huge then
      local fraction, exponent = ("%.14e"):format(size):match "^%d%p(%d-)0*e(.*)"
      needed = math.max(needed, #fraction - tonumber(exponent))
      largest = math.max(largest, size)
      smallest = math.min(smallest, size)
    end
  end
  if largest == 0 then return 0 end
  if largest >= LARGEST_IN_FULL or largest < SMALLEST_IN_FULL then return nil end
  local for_largest = digits - 1 - math.max(math.floor(math.log(largest, 10)), -1)
  local for_smallest = 1 - math.floor(math.log(smallest, 10))
  if largest < 0.1 then for_largest = digits - 2 - math.floor(math.log(largest, 10)) end
  return math.min(needed, math.max(for_largest, math.min(for_smallest, digits), 0))
end

---A column of a table.
---@class dpwb.TextColumn
---@field name? string
---@field values dpwb.Sequence numbers, text, or false for a missing cell
---@field digits? integer significant digits; 6 unless given
---@field decimals? integer a fixed number of decimals, in place of `digits`
---@field missing? string what a missing cell shows; "NA" unless given
---@field align? "left"|"right" right if it holds a number, unless given

---A column's cells as text, its numbers with equal decimals.
---@param column dpwb.TextColumn
---@param rows? integer[] all unless given
---@return string[] cells
---@return "left"|"right" align
function text.cells(column, rows)
  local values, cells, has_number = {}, {}, false
  for i = 1, #(rows or column.values) do
    values[i] = column.values[rows and rows[i] or i] or false
    has_number = has_number or type(values[i]) == "number"
  end
  local decimals = column.decimals or common_decimals(values, column.digits or DIGITS)
  local format = decimals and "%." .. decimals .. "f"
  for i, value in ipairs(values) do
    if not value or value ~= value then
      cells[i] = column.missing or MISSING
    elseif format and type(value) == "number" and math.abs(value) < LARGEST_IN_FULL then
      cells[i] = format:format(value):gsub("^%-([0.]*)$", "%1")
      local is_lost = value ~= 0 and not column.decimals and not cells[i]:find "[1-9]"
      if is_lost then cells[i] = text.number(value, 2) end
    else
      cells[i] = text.value(value, column.digits)
    end
  end
  return cells, column.align or has_number and "right" or "left"
end

---Items joined by commas, as many as fit the width, and then how many there are.
---@param items dpwb.Sequence
---@param width? integer text.width unless given
---@return string
function text.list(items, width)
  local shown = {}
  local room = width or text.width
  local ending = ("… (%d in all)"):format(#items)
  for i = 1, #items do
    shown[i] = text.shorten(text.value(items[i]), text.width // 2)
    room = room - text.display_width(shown[i]) - 2
    if i > 1 and room < (i < #items and #ending or -2) then
      shown[i] = ending
      break
    end
  end
  return table.concat(shown, ", ")
end

---@param count integer
---@param most number
---@return integer[] rows
---@return integer? gap_after the position in `rows` after which some are left out
local function choose_rows(count, most)
  local rows = {}
  local is_long = count > math.max(most, HEAD_ROWS + TAIL_ROWS + 1)
  for i = 1, is_long and HEAD_ROWS + TAIL_ROWS or count do
    rows[i] = is_long and i > HEAD_ROWS and count - HEAD_ROWS - TAIL_ROWS + i or i
  end
  return rows, is_long and HEAD_ROWS or nil
end

---A column as lines of equal width, the name first.
---@param column dpwb.TextColumn
---@param rows integer[]
---@param gap_after integer?
---@param most_width number
---@return string[] lines
---@return integer width
local function render_column(column, rows, gap_after, most_width)
  local lines, align = text.cells(column, rows)
  if gap_after then table.insert(lines, gap_after + 1, "…") end
  table.insert(lines, 1, text.clean(column.name or ""))
  local width = 0
  for i, line in ipairs(lines) do
    lines[i] = text.shorten(line, most_width --[[@as integer]])
    width = math.max(width, text.display_width(lines[i]))
  end
  for i, line in ipairs(lines) do
    lines[i] = text.pad(line, width, align)
  end
  return lines, width
end

---@param panel string[][] rendered columns
---@param has_header boolean
---@return string
local function join_panel(panel, has_header)
  local lines = {}
  for i = has_header and 1 or 2, #panel[1] do
    local cells = {}
    for j, column in ipairs(panel) do
      cells[j] = column[i]
    end
    table.insert(lines, table.concat(cells, GAP):match "^.*%S" or "")
  end
  return table.concat(lines, "\n")
end

---@class dpwb.TextTableOptions
---@field rows? number a longer table shows only its ends; 60 unless given, math.huge for all
---@field width? number text.width unless given, math.huge for no limit
---@field numbered? boolean whether a first column counts the rows
---@field keys? integer how many of the first columns name the rows, and so start every panel

---@param count integer
---@return dpwb.TextColumn
local function row_numbers(count)
  local metatable = {}
  function metatable.__index(_, i)
    return i
  end
  function metatable.__len()
    return count
  end
  return { values = setmetatable({}, metatable) }
end

---An aligned table without a last newline. Columns past the width go on in a further panel; if
---three panels are not enough, the first is shown and the other columns are named.
---@param columns dpwb.TextColumn[]
---@param options? dpwb.TextTableOptions
---@return string
function text.table(columns, options)
  options = options or {}
  if #columns == 0 then return "" end
  local count = #columns[1].values
  local width = options.width or text.width
  local keys = options.keys or 0
  if options.numbered then
    columns = table.move(columns, 1, #columns, 2, { row_numbers(count) })
    keys = keys + 1
  end
  local rows, gap_after = choose_rows(count, options.rows or MOST_ROWS)
  local panels = { {} }
  local used = 0
  local key_width = 0
  local has_header = false
  for j, column in ipairs(columns) do
    local lines, own =
      render_column(column, rows, gap_after, math.max(width * WIDEST_COLUMN, NARROWEST_CUT))
    if used + own > width and j > keys + 1 then
      table.insert(panels, lists.first(panels[1], keys))
      used = key_width
    end
    if #panels > MOST_PANELS then break end
    table.insert(panels[#panels], lines)
    used = used + own + #GAP
    has_header = has_header or column.name ~= nil
    if j == keys then key_width = used end
  end
  if #panels > MOST_PANELS then
    local names = {}
    for j = #panels[1] + 1, #columns do
      table.insert(names, columns[j].name or j)
    end
    local rest = NOT_SHOWN .. text.list(names, math.floor(width) - #NOT_SHOWN)
    return join_panel(panels[1], has_header) .. "\n" .. rest
  end
  local joined = {}
  for k, panel in ipairs(panels) do
    joined[k] = join_panel(panel, has_header)
  end
  return table.concat(joined, "\n\n")
end

---Whether a row is fractions that sum to 1.
---@param row any
---@return boolean
local function is_distribution(row)
  local sum = 0
  for _, value in ipairs(row) do
    if not (math.type(value) == "float" and value >= 0) then return false end
    sum = sum + value
  end
  return math.abs(sum - 1) < 1e-9
end

---A sequence on one line, or a matrix as a table.
---@param values dpwb.Sequence
---@return string
function text.sequence(values)
  if type(values[1]) ~= "table" then return "{" .. text.list(values, text.width - 2) .. "}" end
  local columns = {}
  local count = #values
  local rows = {}
  local are_fractions = true
  for _, i in ipairs((choose_rows(count, MOST_ROWS))) do
    rows[i] = values[i]
    are_fractions = are_fractions and is_distribution(rows[i])
  end
  for j = 1, #values[1] do
    local cells = row_numbers(count).values
    for i, row in pairs(rows) do
      rawset(cells --[[@as table]], i, row[j])
    end
    columns[j] = {
      name = tostring(j),
      values = cells,
      decimals = are_fractions and PROBABILITY_DECIMALS or nil,
    }
  end
  local size = text.count(count, "row") .. " and " .. text.count(#columns, "column")
  return ("A matrix of %s\n%s"):format(size, text.table(columns, { numbered = true }))
end

---The metatable of a plain list that prints as a native sequence does.
text.LIST = { __tostring = text.sequence }

return text
