-- dpwb predict
local Frame = require "dpwb.data.frame"
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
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
    'A row of lower typicality is "none of these". About this share of genuine rows will be.',
    default = 0.01,
  },
}

---The file's name for each of the model's columns, and the file's other names. A name in another
---case will do if the file has just one such.
---@param fit dpwb.Fit
---@param names string[]
---@param path string
---@return string[] matched
---@return string[] others
local function match_columns(fit, names, path)
  local is_free, by_lower, matched, others, absent = {}, {}, {}, {}, {}
  for _, name in ipairs(names) do
    is_free[name], by_lower[name:lower()] = true, by_lower[name:lower()] == nil and name
  end
  for j, name in ipairs(fit.columns) do
    matched[j], is_free[name] = is_free[name] and name, nil
  end
  for j, name in ipairs(fit.columns) do
    matched[j] = matched[j] or is_free[by_lower[name:lower()]] and by_lower[name:lower()]
    is_free[matched[j] or name] = nil
    if not matched[j] then table.insert(absent, name) end
  end
  for _, name in ipairs(names) do
    if is_free[name] then table.insert(others, name) end
  end
  if absent[1] then
    local message = "%s lacks %s of the model: %s%s"
    local hint = schema.suggestion(absent[1], others):gsub("did you mean", "is it the file's")
    fail(message, files.name(path), text.count(#absent, "column"), text.list(absent, 300), hint)
  end
  return matched, others
end

---Each row's label, unless the row is atypical or has no cell. Such a row has no typicality either.
---@param prediction dpwb.Prediction
---@param scored dpwb.Frame
---@param level number
---@return dpwb.Frame
local function with_verdicts(prediction, scored, level)
  local labels, cells, verdicts, typicality = prediction.labels, prediction._rows.dimensions, {}, {}
  local names = setmetatable({}, {
    __index = function(known, label)
      known[label] = tonumber(label) and "group " .. label or label
      return known[label]
    end,
  })
  for i, value in ipairs(prediction.typicality) do
    typicality[i] = cells[i] > 0 and value or 0 / 0
    verdicts[i] = cells[i] == 0 and EMPTY or value < level and ATYPICAL or names[labels[i]]
  end
  return scored:with("typicality", typicality):with("verdict", verdicts)
end

---@param verdicts dpwb.Sequence
---@return string
local function tally(verdicts)
  local names, counts, values = lists.copy(column.levels(verdicts) or {}), {}, {}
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

---The first atypical rows, each with its first text cell, which is likely to name the sample.
---@param frame dpwb.Frame
---@param scored dpwb.Frame
---@param level number
---@return string
local function atypical_rows(frame, scored, level)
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
    { name = "nearest", values = listed:column "label" },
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
    table.insert(words, ("%s %s"):format(flags.name { name }, text.clean(shown)))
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
  local say, fit = sheet.reporter(options, OUTPUTS), mixture.load(model_path)
  if options.header == nil and not columns.are_default_names(fit.columns) then
    options.header = true
  end
  local matched, others
  local source = sheet.read(path, options, function(names)
    matched, others = match_columns(fit, names, path)
    return others, true
  end, fit.reading)
  local prediction = fit:predict(Frame.new(fit.columns, source.frame:select(matched)._columns))
  local scored = prediction:frame()
  local has_typicality = scored._positions.typicality
  if has_typicality then scored = with_verdicts(prediction, scored, options.level) end
  sheet.write(source, options.output, scored)

  say(sheet.describe(source))
  if next(fit.reading) then say("Cells read with " .. as_flags(source.frame._reading or {})) end
  if has_typicality then
    say(tally(scored:column "verdict"))
    say(atypical_rows(source.frame, scored, options.level))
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
