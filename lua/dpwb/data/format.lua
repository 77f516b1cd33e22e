-- frame:format: whole frames as Markdown, LaTeX, CSV or plain text.
local columns = require "dpwb.data.columns"
local csv = require "dpwb.data.csv"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

---@class dpwb.Frame
local Frame = require "dpwb.data.object"

---The rows of a frame, the names first, as cells of equal width.
---@param frame dpwb.Frame
---@param options table
---@param escape fun(cell: string): string for users' text
---@param show_number fun(cell: string): string
---@return string[][] rows
---@return {width: integer, align: string}[] shapes
local function padded_rows(frame, options, escape, show_number)
  local rows, shapes = {}, {}
  for i = 1, #frame + 1 do
    rows[i] = {}
  end
  for j, column in ipairs(frame:_text_columns(options)) do
    local cells = text.cells(column)
    local is_text = columns.is_text(column.values)
    local shape = { width = 3, align = is_text and "left" or "right" }
    table.insert(cells, 1, text.clean(column.name))
    for i, cell in ipairs(cells) do
      cells[i] = (is_text or i == 1) and escape(cell) or show_number(cell)
      shape.width = math.max(shape.width, text.display_width(cells[i]))
    end
    for i, cell in ipairs(cells) do
      rows[i][j] = text.pad(cell, shape.width, shape.align)
    end
    shapes[j] = shape
  end
  return rows, shapes
end

---@param cell string
---@return string
local function escape_markdown(cell)
  return (cell:gsub("[\\`*_%[%]<>|~&$^@]", "\\%0"))
end

local LATEX_ESCAPES = {
  ["\\"] = "\\textbackslash{}",
  ["~"] = "\\textasciitilde{}",
  ["^"] = "\\textasciicircum{}",
  ["<"] = "\\textless{}",
  [">"] = "\\textgreater{}",
  ["|"] = "\\textbar{}",
  ["`"] = "\\textasciigrave{}",
  ['"'] = "\\texttt{\\char34}",
  -- After \\, these would be read as its arguments.
  ["["] = "{[}",
  ["*"] = "{*}",
}

---@param cell string
---@return string
local function escape_latex(cell)
  local escaped = cell:gsub('[\\~^<>|`"%[*#$%%&_{}]', function(character)
    return LATEX_ESCAPES[character] or ("\\" .. character)
  end)
  return (escaped:gsub("%-%-+", function(dashes)
    return (dashes:gsub("%-", "-{}"))
  end))
end

---@param cell string
---@return string
local function latex_number(cell)
  local mantissa, exponent = cell:match "^(.*)e(.*)$"
  if mantissa then return ("$%s \\times 10^{%d}$"):format(mantissa, tonumber(exponent)) end
  return (cell:gsub("^%-", "$-$"))
end

---@type table<string, fun(frame: dpwb.Frame, options: table): string>
local STYLES = {}

function STYLES.markdown(frame, options)
  local rows, shapes = padded_rows(frame, options, escape_markdown, tostring)
  local rule, lines = {}, {}
  for j, shape in ipairs(shapes) do
    rule[j] = ("-"):rep(shape.width - 1) .. (shape.align == "right" and ":" or "-")
  end
  table.insert(rows, 2, rule)
  for i, row in ipairs(rows) do
    lines[i] = "| " .. table.concat(row, " | ") .. " |\n"
  end
  return table.concat(lines)
end

function STYLES.latex(frame, options)
  local rows, shapes = padded_rows(frame, options, escape_latex, latex_number)
  local letters, lines = {}, {}
  for j, shape in ipairs(shapes) do
    letters[j] = shape.align:sub(1, 1)
  end
  for i, row in ipairs(rows) do
    lines[i] = table.concat(row, " & ") .. " \\\\\n"
  end
  return ("\\begin{tabular}{%s}\n\\hline\n%s\\hline\n%s\\hline\n\\end{tabular}\n"):format(
    table.concat(letters),
    lines[1],
    table.concat(lines, "", 2)
  )
end

function STYLES.csv(frame)
  local pieces = {}
  for piece in csv.pieces(frame) do
    table.insert(pieces, piece)
  end
  return table.concat(pieces)
end

function STYLES.text(frame, options)
  return text.table(frame:_text_columns(options), { rows = math.huge, width = math.huge }) .. "\n"
end

local STYLE = schema.choice { "markdown", "latex", "csv", "text" }

local OPTIONS = schema.new {
  { "digits", schema.integer { least = 1, most = 17 }, "Significant digits.", default = 6 },
  { "decimals", schema.integer { least = 0, most = 20 }, "Fixed decimals, in place of digits." },
}

---@param style "markdown"|"latex"|"csv"|"text"
---@param options? dpwb.FrameFormatOptions
---@return string
function Frame:format(style, options)
  return STYLES[schema.check("the style", STYLE, style)](self, OPTIONS:check(options))
end

Frame._publish("format", {
  call = "(style, options)",
  summary = 'All rows and columns as a "markdown", "latex", "csv" or plain "text" table.',
  details = "Names and text are escaped, so they show as written. CSV keeps every digit.",
  options = OPTIONS,
  returns = "a string",
  example = [[
local means = dpwb.data.example("iris"):summarize { by = "Class" }
print(means:format("markdown", { decimals = 2 }))]],
})
