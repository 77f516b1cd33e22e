-- dpwb predict
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local flags = require "dpwb.cli.flags"
local lists = require "dpwb.lists"
local mixture = require "dpwb.mixture"
local schema = require "dpwb.schema"
local sheet = require "dpwb.cli.sheet"
local text = require "dpwb.text"

local OUTPUTS = { "output" }
local ATYPICAL, EMPTY = "none of these", "no data"
local MOST_LISTED = 20

local OPTIONS = sheet.with_reading_options {
  sheet.file_option("output", "Write the rows here, and the summary to standard output."),
  {
    "level",
    schema.number { least = 0, below = 1 },
    'A row of lower typicality is "none of these". About this fraction of genuine rows will be.',
    default = 0.01,
  },
}

---@param name string
---@return string|number
local function loosely(name)
  return tonumber((name:gsub(",", "."))) or name:lower()
end

---@class dpwb.ColumnMatch
---@field matched (string|false)[] the file's name for each of the model's columns
---@field absent string[] the model's columns that the file lacks
---@field others string[] the file's further columns

---A name in another case, or a wavelength in another spelling, will do if the file has one such.
---@param wanted string[]
---@param names string[]
---@return dpwb.ColumnMatch
local function match_columns(wanted, names)
  local is_free, alike, matched, others, absent = {}, {}, {}, {}, {}
  for _, name in ipairs(names) do
    is_free[name] = true
    alike[loosely(name)] = alike[loosely(name)] == nil and name
  end
  for j, name in ipairs(wanted) do
    matched[j] = is_free[name] and name or false
    is_free[name] = nil
  end
  for j, name in ipairs(wanted) do
    local similar = alike[loosely(name)]
    matched[j] = matched[j] or is_free[similar] and similar or false
    is_free[matched[j] or name] = nil
    if not matched[j] then table.insert(absent, name) end
  end
  for _, name in ipairs(names) do
    if is_free[name] then table.insert(others, name) end
  end
  return { matched = matched, absent = absent, others = others }
end

---Finds the model's columns along the file's first row or, failing that, down its first column.
---@param wanted string[]
---@param file dpwb.SheetFile
---@return dpwb.ColumnMatch
local function find_columns(wanted, file)
  local match = match_columns(wanted, file:names())
  if #match.absent < #wanted or file.settings.transpose ~= nil then return match end
  file.settings.transpose = true
  local is_table, names = pcall(file.names, file)
  local transposed = is_table and match_columns(wanted, names)
  return transposed and not transposed.absent[1] and transposed or match
end

---@param match dpwb.ColumnMatch
---@param name string of the file
local function check_match(match, name)
  local absent = match.absent
  if not absent[1] then return end
  local hint = schema.suggestion(absent[1], match.others):gsub("did you mean", "is it the file's")
  local count = text.count(#absent, "column")
  local listed = text.list(absent, text.REPORT_WIDTH)
  fail("%s lacks %s of the model: %s%s", name, count, listed, hint)
end

---Each row's label, unless the row is atypical or has no cell. Such a row has no typicality either.
---@param prediction dpwb.Prediction
---@param scored dpwb.Frame
---@param level number
---@return dpwb.Frame
local function with_verdicts(prediction, scored, level)
  local labels = prediction.labels
  local cells = prediction._rows.dimensions
  local has_noise = background.is_in(prediction._state)
  local verdicts = {}
  local typicality = {}
  local names = setmetatable({}, {
    __index = function(known, label)
      known[label] = tonumber(label) and "group " .. label or label
      return known[label]
    end,
  })
  for i, value in ipairs(prediction.typicality) do
    typicality[i] = cells[i] > 0 and value or 0 / 0
    local is_atypical = value < level and not (has_noise and labels[i] == background.LABEL)
    verdicts[i] = cells[i] == 0 and EMPTY or is_atypical and ATYPICAL or names[labels[i]]
  end
  return scored:with("typicality", typicality):with("verdict", verdicts)
end

---@param verdicts dpwb.Sequence
---@return string
local function tally(verdicts)
  local names = lists.copy(column.levels(verdicts) or {})
  local counts = {}
  local values = {}
  for _, verdict in ipairs(verdicts) do
    counts[verdict] = (counts[verdict] or 0) + 1
  end
  local is_last = { [ATYPICAL] = true, [EMPTY] = true }
  table.sort(names, function(a, b)
    if is_last[a] ~= is_last[b] then return is_last[b] or false end
    return a < b
  end)
  for k, name in ipairs(names) do
    values[k] = counts[name]
  end
  return text.table { { name = "verdict", values = names }, { name = "rows", values = values } }
end

---@param prediction dpwb.Prediction
---@param rows integer[]
---@return dpwb.Label[]
local function nearest_groups(prediction, rows)
  local nearest, names = prediction._rows.nearest, background.labels(prediction._state)
  local groups = {}
  for k, row in ipairs(rows) do
    groups[k] = nearest and names and names[nearest[row]] or prediction.labels[row]
  end
  return groups
end

---The first atypical rows, each with its first text cell, which is likely to name the sample.
---@param frame dpwb.Frame
---@param prediction dpwb.Prediction
---@param scored dpwb.Frame
---@param level number
---@return string
local function atypical_rows(frame, prediction, scored, level)
  local rows, ending = {}, ""
  for i, typicality in ipairs(scored:column "typicality") do
    if typicality < level then
      if #rows == MOST_LISTED then
        ending = "\n…"
        break
      end
      table.insert(rows, i)
    end
  end
  if not rows[1] then return ("\nNo row has a typicality below %g."):format(level) end
  local listed = scored:take(rows)
  local shown = {
    { name = "row", values = rows },
    { name = "nearest", values = nearest_groups(prediction, rows) },
    { name = "typicality", values = listed:column "typicality", digits = 2 },
  }
  for _, name in ipairs(frame._names) do
    if #shown == 3 and columns.is_text(frame:column(name)) then
      table.insert(shown, 2, { name = name, values = frame:select(name):take(rows):column(1) })
    end
  end
  return ("\nTypicality below %g\n%s%s"):format(level, text.table(shown), ending)
end

---@param reading dpwb.Reading
---@return string
local function as_flags(reading)
  local words = {}
  for name, value in pairs(reading) do
    local shown = type(value) == "table" and table.concat(value, ",") or tostring(value)
    table.insert(words, flags.DIALECT.setting(name, text.clean(shown)))
  end
  return words[1] and table.concat(words, " ") or "the defaults"
end

---@param options table
---@param model_path string
---@param path string
local function run(options, model_path, path)
  if model_path == "-" and path == "-" then flags.reject "only one file can be standard input" end
  options.output = options.output or "-"
  sheet.check_outputs(options, OUTPUTS, { model_path, path })
  local say = sheet.reporter(options, OUTPUTS)
  local fit = mixture.load(model_path)
  if options.header == nil and not columns.are_default_names(fit.columns) then
    options.header = true
  end
  local file <close> = sheet.open(path, options, fit.reading)
  local match = find_columns(fit.columns, file)
  check_match(match, file.settings.name)
  local source = file:read(match.others, true)
  local prediction =
    fit:predict(Frame.new(fit.columns, source.frame:select(match.matched)._columns))
  local scored = prediction:frame()
  local has_typicality = scored._positions.typicality
  if has_typicality then scored = with_verdicts(prediction, scored, options.level) end
  sheet.write(source, options.output, scored)

  say(sheet.describe(source))
  if next(fit.reading) then say("Cells read with " .. as_flags(source.frame._reading or {})) end
  if has_typicality then
    say(tally(scored:column "verdict"))
    say(atypical_rows(source.frame, prediction, scored, options.level))
  else
    say "The model had too few rows to calibrate typicality, so it cannot tell a row of no group."
  end
  if options.output ~= "-" then say("\nWrote " .. text.clean(options.output)) end
end

---@type dpwb.Command
return {
  summary = "Assign the rows of a CSV file with a saved model.",
  details = "It writes every row as it is, with its label, posteriors, log density, typicality and "
    .. "verdict, to standard output. Columns are matched by name, and cells may be missing. "
    .. "Cells are read as the model's were, unless --decimal or --below-limit say otherwise; "
    .. '--missing adds markers, and --missing "" forgets those of the model.',
  operands = { "model.json", "file.csv" },
  options = OPTIONS,
  computes = true,
  example = "dpwb predict model.json batch.csv --output verdicts.csv",
  speaks_of_flags = true,
  run = run,
}
