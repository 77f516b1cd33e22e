-- The user's CSV file, as dpwb cluster and dpwb predict read it and write it back.
local csv = require "dpwb.data.csv"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local flags = require "dpwb.cli.flags"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.csv"
local native_files = require "dpwb.native.files"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local sheet = {}

---@class dpwb.Sheet
---@field frame dpwb.Frame
---@field layout dpwb.CsvLayout
---@field name string for messages
---@field needs_mark boolean whether a spreadsheet needs a byte-order mark to take a copy as UTF-8

local TEXTS = schema.list(schema.string)
local FORMATS = { save = "JSON", report = "HTML" } -- of the outputs that are not CSV
local STDOUT = "/dev/stdout"
local ROUNDING = 1e10 -- posteriors are written to ten decimals

---An option that may be given more than once.
---@param name string
---@param help string
---@return dpwb.Option
function sheet.list_option(name, help)
  return { name, TEXTS, help, repeats = true }
end

---@param name string
---@param help string
---@return dpwb.Option
function sheet.file_option(name, help)
  return { name, files.path, help, placeholder = "FILE" }
end

---@type dpwb.Option
sheet.ONLY_NEW =
  { "only_new", schema.boolean, "Write only the new columns, without those of the file." }

---@type dpwb.Option
sheet.JSON = { "json", schema.boolean, "Print the summary as JSON, and nothing else." }

local READING = csv.READ_OPTIONS.by_name

---@param own dpwb.Option[]
---@return dpwb.Option[]
function sheet.with_reading_options(own)
  local reading = {
    sheet.list_option("missing", READING.missing[3]),
    READING.literal,
    READING.below_limit,
    {
      "separator",
      schema.either(
        READING.separator[2],
        schema.kind('"tab"', "string", function(word)
          return word == "tab" or word == "\\t"
        end)
      ),
      'What separates the cells: a character, or "tab". By default it is detected.',
    },
    READING.decimal,
    {
      "header",
      schema.boolean,
      "The first row holds the names; --no-header says that it is data.",
    },
    {
      "units",
      schema.boolean,
      "The rows below the header that have no numbers hold units or other notes. By default it is detected.",
    },
    {
      "transpose",
      schema.boolean,
      "Each sample is a column, as instruments export spectra; --no-transpose says that each is a row.",
    },
    READING.skip,
    READING.max_rows,
    READING.encoding,
  }
  return lists.extend(own, reading)
end

---Commas set markers apart, but not the digits of one, as in <0,01.
---@param texts string[]?
---@return (string|number)[]
local function markers(texts)
  local list = {}
  for _, typed in ipairs(texts or {}) do
    for marker in typed:gsub("(%d),(%d)", "%1\0%2"):gmatch "[^,]+" do
      marker = marker:gsub("\0", ",")
      if marker:find "^[%d.,-]+,%d+$" then
        flags.reject(
          "--missing %s could be one number or more; give each by itself, with a decimal point",
          marker
        )
      end
      table.insert(list, marker)
      list[#list + 1] = marker:find "^%-?%d+%.%d+$" and tonumber(marker) or nil
    end
  end
  return list
end

---The flags as options of read_csv. Markers add to the remembered ones, or else naming one stray
---cell would turn all the others back into numbers; an empty --missing forgets them.
---@param options table
---@param remembered dpwb.Reading
---@return table
local function read_options(options, remembered)
  local chosen = {}
  for name in pairs(READING) do
    chosen[name] = options[name]
    if chosen[name] == nil then chosen[name] = remembered[name] end
  end
  local forgets = options.missing and options.missing[1] == ""
  local missing = lists.copy(not forgets and remembered.missing or {})
  chosen.missing = lists.extend(missing, markers(options.missing))[1] and missing
  if #(chosen.separator or "") > 1 then chosen.separator = "\t" end
  return chosen
end

---A file that can be read from its start several times, though it may be a pipe.
---@class dpwb.SheetFile
---@field settings table for csv.parse
---@field private head string[] the pieces that have been looked at
---@field private next_piece dpwb.Pieces
---@field private file? file*
---@field private options table
local SheetFile = {}
SheetFile.__index = SheetFile

---Hold the result in a <close> variable.
---@param path string
---@param options table the command's
---@param remembered? dpwb.Reading how to read the cells, unless the options say otherwise
---@return dpwb.SheetFile
function sheet.open(path, options, remembered)
  local settings, next_piece, file = csv.open(path, read_options(options, remembered or {}))
  local self = { settings = settings, head = {}, next_piece = next_piece, file = file }
  self.options = options
  return setmetatable(self, SheetFile)
end

function SheetFile:__close()
  if self.file then self.file:close() end
end

---The names come first, so that columns that are not needed can raise no doubt.
---@return string[]
function SheetFile:names()
  local count = 0
  self.settings.stops_at_names = true
  return csv
    .parse(function()
      count = count + 1
      self.head[count] = self.head[count] or self.next_piece()
      return self.head[count]
    end, self.settings)
    :names()
end

---Reads the rows, once.
---@param texts string[] the columns to read as text
---@param needs_numbers boolean whether all others must be numbers
---@return dpwb.Sheet
function SheetFile:read(texts, needs_numbers)
  local settings, options = self.settings, self.options
  settings.stops_at_names = false
  settings.keeps_copy = options.output ~= nil and not options.only_new
  settings.text, settings.needs_numbers = texts, needs_numbers
  local frame, layout = csv.parse(function()
    return table.remove(self.head, 1) or self.next_piece()
  end, settings)
  if #frame == 0 then fail("%s has no rows below its header", settings.name) end
  local needs_mark = layout.has_byte_order_mark or options.encoding ~= nil
  return { frame = frame, layout = layout, name = settings.name, needs_mark = needs_mark }
end

---The names with the first suffix, of none, _2, _3 and so on, that sets them apart from the file's.
---@param names string[]
---@param frame dpwb.Frame
---@return string[]
local function free_names(names, frame)
  local suffix, serial, renamed = "", 1, {}
  while #renamed < #names do
    local name = names[#renamed + 1] .. suffix
    table.insert(renamed, name)
    if frame._positions[name] then
      serial = serial + 1
      suffix = "_" .. serial
      renamed = {}
    end
  end
  return renamed
end

---The columns of labels that an earlier run has written, where words may stand among the numbers of
---groups: each label has a column of posteriors that is named for it.
---@param names string[]
---@return string[]
function sheet.earlier_labels(names)
  local is_named, labels = {}, {}
  for _, name in ipairs(names) do
    is_named[name] = true
  end
  for _, name in ipairs(names) do
    local word = name:match "^posterior_(%D.*)"
    local label = word and "label" .. (word:match "_%d+$" or "")
    if is_named[label] then table.insert(labels, label) end
  end
  return lists.distinct(labels)
end

---Writes each row as the file spelled it, and then its cells of the further columns.
---@param source dpwb.Sheet read with these options
---@param options table with `output` and `only_new`
---@param further dpwb.Frame
---@param labels dpwb.Sequence as the model gave them, for a frame makes them all text if one is
function sheet.write(source, options, further, labels)
  local layout = source.layout
  local mark = source.needs_mark and "\u{FEFF}" or ""
  local style = { separator = layout.separator, decimal = layout.decimal, rounding = ROUNDING }
  -- To other programs, a group's number is a number whatever else its column holds.
  style.bare_numbers = math.type(lists.sorted(select(2, input.labels(labels)))[1]) ~= nil
  local names = options.only_new and further._names or free_names(further._names, source.frame)
  local next_piece = native.pieces(names, further._columns, style, layout.copy)
  files.write(options.output, function()
    local piece = next_piece()
    local start = mark
    mark = ""
    return piece and start .. piece
  end)
end

---Refuses, before any work is done, outputs that cannot be written or would replace another file
---of the call.
---@param options table
---@param outputs string[] the options that name them
---@param inputs string[]
function sheet.check_outputs(options, outputs, inputs)
  if options.only_new and not options.output then flags.reject "--only-new needs --output" end
  local paths = {}
  for _, key in ipairs { "record", table.unpack(outputs) } do
    local path = options[key] == "-" and STDOUT or options[key]
    if options.json and path and (path == STDOUT or native_files.is_same(path, STDOUT)) then
      flags.reject("--json takes standard output, so --%s needs a file", key)
    end
    for _, given in ipairs(path and inputs or {}) do
      if native_files.is_same(path, given == "-" and "/dev/stdin" or given) then
        flags.reject(
          "--%s would overwrite the input, %s; name another file",
          key,
          files.name(given)
        )
      end
    end
    for other, taken in pairs(path and paths or {}) do
      if path == taken or native_files.is_same(path, taken) then
        flags.reject("--%s and --%s name the same file", other, key)
      end
    end
    paths[key] = path
  end
  for _, key in ipairs(outputs) do
    if options[key] and options[key] ~= "-" then
      files.check_ending(options[key], FORMATS[key] or "CSV")
      native_files.check_writable(options[key])
    end
  end
end

---Where a command's report goes: to standard output, unless one of these options has taken it.
---Under --json there is none.
---@param options table
---@param outputs string[]
---@return fun(line: string)
function sheet.reporter(options, outputs)
  if options.json then
    return function() end
  end
  for _, key in ipairs(outputs) do
    if options[key] == "-" then
      return function(line)
        require "dpwb.note"("%s", line)
      end
    end
  end
  return print
end

---As in "oils.csv: 178 rows".
---@param source dpwb.Sheet
---@return string
function sheet.describe(source)
  local frame, skip = source.frame, source.layout.skip
  local notes = csv.describe_notes(source.layout)
  return ("%s: %s%s%s"):format(
    text.clean(source.name),
    text.count(#frame, "row"),
    skip > 0 and (", in a table that starts on line %d"):format(skip + 1) or "",
    notes and "\nLeft out (no data): " .. notes or ""
  )
end

return sheet
