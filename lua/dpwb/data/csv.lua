-- Reading and writing CSV.
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local native = require "dpwb.native.csv"
local note = require "dpwb.note"
local progress = require "dpwb.progress"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local shards = require "dpwb.native.shards"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

---@class dpwb.Frame
local Frame = require "dpwb.data.object"

local csv = {}

local MOST_RECODED_BYTES = 2 << 30

local SEPARATOR = schema.kind('one character, such as ",", ";" or "\\t"', "string", function(value)
  return type(value) == "string" and value:find "^[\t ,;|:!#$%%&*/^~]$"
end)
local DECIMAL = schema.choice { ".", "," }

csv.READ_OPTIONS = schema.new {
  { "separator", SEPARATOR, "What separates the cells. By default it is detected." },
  {
    "decimal",
    DECIMAL,
    "The decimal mark; the other mark may then set off thousands. By default it is detected.",
  },
  { "header", schema.boolean, "Whether the first row holds the names. By default it is detected." },
  {
    "units",
    schema.boolean,
    "Whether the rows below the header that have no numbers hold units or other notes, and are "
      .. "no data. By default it is detected.",
  },
  {
    "transpose",
    schema.boolean,
    "Whether each sample is a column of the file, as instruments export spectra. The first "
      .. "column then holds the names.",
  },
  {
    "skip",
    schema.integer { least = 0 },
    "The lines above the table. By default a title above the header is detected.",
  },
  {
    "missing",
    schema.list(schema.either(schema.string, schema.number())),
    "Cells to read as missing, besides empty ones, NA and the other usual markers. A number "
      .. 'counts in any spelling, and "<*" stands for every cell that starts with <.',
  },
  {
    "literal",
    schema.list(schema.string),
    'Cells that are text in a text column, though they would mark a missing cell: "NA" for '
      .. "North America.",
  },
  {
    "below_limit",
    schema.number { least = 0, most = 1 },
    "Read a cell such as <0.05 as this fraction of its limit; 0.5 is usual.",
  },
  { "text", schema.list(schema.string), "The columns to read as text, whatever they hold." },
  { "max_rows", schema.integer { least = 1 }, "Stop after this many rows, as above a footer." },
  {
    "encoding",
    schema.string,
    'The encoding by its iconv name, such as "windows-1252", if not UTF-8.',
  },
}

---The options that give cells their meaning. A frame keeps them, and so does a model of the frame.
---@class dpwb.Reading
---@field missing? (string|number)[]
---@field literal? string[]
---@field below_limit? number
---@field decimal? string

csv.READING = schema.new {
  csv.READ_OPTIONS.by_name.missing,
  csv.READ_OPTIONS.by_name.literal,
  csv.READ_OPTIONS.by_name.below_limit,
  csv.READ_OPTIONS.by_name.decimal,
}

---How a file turned out to be laid out.
---@class dpwb.CsvLayout
---@field separator string
---@field decimal string
---@field header boolean
---@field skip integer the lines above the table
---@field rows integer in the file, whether kept or not
---@field notes integer the rows between the names and the data
---@field first_note string the last cell of the first of them
---@field markers table<integer, string> of each text column, the first text that was read as missing
---@field row_names? "dropped"|"kept" of an unnamed first column; if kept, it is the frame's first
---@field copy? userdata the rows as the file spells them, with the setting `keeps_copy`
---@field has_byte_order_mark? boolean with that setting too

---@param path string
---@param encoding string
---@return string
local function read_as_utf8(path, encoding)
  local decoded, is_valid = native.to_utf8(files.read(path, MOST_RECODED_BYTES), encoding)
  if not decoded then fail("`encoding`: iconv does not know %q; see iconv -l", encoding) end
  ---@cast decoded string
  if not is_valid then
    local _, line_ends = decoded:gsub("\r\n?", "\n"):gsub("\n", "")
    fail("%s, line %d: this is not %s; check `encoding`", files.name(path), line_ends + 1, encoding)
  end
  return decoded
end

---A decimal mark that was detected is kept only if a file with that separator would be taken to
---have the other, so that it does not stand in the way of a batch from another country.
---@param settings table
---@param layout dpwb.CsvLayout
---@return dpwb.Reading?
local function reading_of(settings, layout)
  local reading = {}
  for name in pairs(csv.READING.by_name) do
    reading[name] = settings[name]
  end
  local usual_mark = layout.separator == ";" and "," or "."
  if layout.decimal ~= usual_mark then reading.decimal = layout.decimal end
  return next(reading) and reading
end

---Parses CSV from its pieces. Beside the checked options of read_csv, `settings` has the `name` for
---messages and may have `keep_first` and `keep_last`, the only rows to store; and `keeps_copy`,
---`needs_numbers` and `stops_at_names`, which src/table/csv.h explains.
---@param pieces dpwb.Pieces
---@param settings table
---@return dpwb.Frame
---@return dpwb.CsvLayout
function csv.parse(pieces, settings)
  local names, values, layout = native.read(pieces, settings)
  if not names then fail("%s", spelling.fill(values, native.option_mark)) end
  return rawset(Frame.new(names, values), "_reading", reading_of(settings, layout)), layout
end

---The settings for csv.parse, and the file's pieces in UTF-8. Hold the third result in a <close>
---variable.
---@param path string
---@param options? dpwb.DataReadCsvOptions
---@return table settings
---@return dpwb.Pieces
---@return file*?
function csv.open(path, options)
  local settings = csv.READ_OPTIONS:check(options)
  local numbers = {}
  settings.name = files.name(schema.check("the path", files.path, path))
  settings.missing_texts = {}
  for k, marker in ipairs(settings.missing or {}) do
    settings.missing_texts[k] = tostring(marker)
    if tostring(tonumber(marker) or "") == tostring(marker) then
      numbers[#numbers + 1] = tonumber(marker)
    end
  end
  settings.missing_numbers = sequence.numbers(numbers)
  if settings.encoding and not settings.encoding:upper():find "^UTF%-?8$" then
    return settings, files.pieces_of(read_as_utf8(path, settings.encoding))
  end
  return settings, files.open(path)
end

---What the reader left out between the names and the data, if anything.
---@param layout dpwb.CsvLayout
---@return string?
function csv.describe_notes(layout)
  if layout.notes == 0 then return nil end
  local rows = text.count(layout.notes, "row")
  return ('%s below the names, from the one with "%s"'):format(rows, layout.first_note)
end

---Whether a text column has NA among other codes in capitals, of which it may well be one.
---@param frame dpwb.Frame
---@param layout dpwb.CsvLayout
---@param position integer
---@return boolean
function csv.may_have_code_na(frame, layout, position)
  if layout.markers[position] ~= "NA" then return false end
  local levels = column.levels(frame._columns[position]) or {}
  for _, level in ipairs(levels) do
    if not level:find "^%u%u+$" or level == "TRUE" or level == "FALSE" then return false end
  end
  return #levels > 0
end

---Tells of the choices that no option has settled.
---@param frame dpwb.Frame
---@param layout dpwb.CsvLayout
---@param settings table
local function tell_choices(frame, layout, settings)
  if layout.notes > 0 and not settings.units then
    note("%s: left out as no data: %s", settings.name, csv.describe_notes(layout))
  end
  for j in pairs(settings.missing and {} or layout.markers) do
    if csv.may_have_code_na(frame, layout, j) then
      local message = '%s: NA is missing in column "%s"; if it is a code, give `literal = "NA"`'
      note(message, settings.name, text.clean(frame._names[j]))
    end
  end
end

---As data.read_csv, but also tells how the file was laid out.
---@param path string
---@param options? dpwb.DataReadCsvOptions
---@param keep? {first: integer, last: integer} the only rows to store
---@return dpwb.Frame
---@return dpwb.CsvLayout
function csv.read(path, options, keep)
  local settings, pieces, file <close> = csv.open(path, options)
  settings.keep_first = keep and keep.first
  settings.keep_last = keep and keep.last
  local size = file and file:seek "end" -- a pipe has none
  if file and size then file:seek "set" end
  local bar <close> = progress("reading", size or 0)
  local frame, layout = csv.parse(function()
    local piece = pieces()
    bar:step(#(piece or ""))
    return piece
  end, settings)
  if not keep then tell_choices(frame, layout, settings) end
  return frame, layout
end

local WRITE_OPTIONS = schema.new {
  { "separator", schema.choice { ",", ";", "\t" }, "What separates the cells.", default = "," },
  { "decimal", DECIMAL, "The decimal mark.", default = "." },
}

---A frame as the pieces of a CSV file.
---@param frame dpwb.Frame
---@param options? dpwb.FrameWriteCsvOptions
---@return dpwb.Pieces
function csv.pieces(frame, options)
  local style = WRITE_OPTIONS:check(options)
  if style.separator == style.decimal then
    fail '`decimal = ","` needs `separator = ";"` or "\\t"'
  end
  if #frame._names == 0 then fail "a frame without columns cannot be written as CSV" end
  if shards.is_distributed(frame._columns) then
    return require("dpwb.data.distributed").pieces(frame, style)
  end
  return native.pieces(frame._names, frame._columns, style)
end

---@param path string
---@param options? dpwb.FrameWriteCsvOptions
function Frame:write_csv(path, options)
  files.check_ending(path, "CSV")
  local _ <close> = progress("writing", 1) -- which the writer advances
  files.write(path, csv.pieces(self, options))
end

Frame._publish("write_csv", {
  call = "(path, options)",
  summary = 'Writes the frame as CSV, replacing the file atomically; "-" is standard output.',
  details = "read_csv gives back every number and every text exactly. Missing cells are NA. Text "
    .. "that a spreadsheet would run as a formula gets a leading apostrophe, which read_csv removes.",
  options = WRITE_OPTIONS,
  example = 'dpwb.data.example("iris"):summarize({ by = "Class" }):write_csv "-"',
})

return csv
