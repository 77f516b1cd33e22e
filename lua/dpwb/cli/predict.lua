-- dpwb predict
local Classifier = require "dpwb.classify.object"
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local classes = require "dpwb.cli.classes"
local column_names = require "dpwb.data.column_names"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local flags = require "dpwb.cli.flags"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local mixture = require "dpwb.mixture"
local schema = require "dpwb.schema"
local scores = require "dpwb.cli.scores"
local sheet = require "dpwb.cli.sheet"
local summary = require "dpwb.cli.summary"
local text = require "dpwb.text"
local verdicts = require "dpwb.mixture.verdicts"

local OUTPUTS = { "output" }
local MOST_LISTED = 20

local OPTIONS = sheet.with_reading_options {
  sheet.file_option("output", "Write the rows here, and the summary to standard output."),
  sheet.ONLY_NEW,
  { "json", sheet.JSON[2], sheet.JSON[3] .. " Rows are then written only to --output." },
  verdicts.level,
  {
    "truth",
    schema.string,
    "The true classes, to score the batch by: a confusion table and error rates.",
    placeholder = "COLUMN",
  },
}

---@param name string
---@return string|number
local function loosely(name)
  return column_names.number(name) or name:lower()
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

---@param prediction dpwb.Prediction|dpwb.Classification
---@param level number
---@return dpwb.Frame with verdicts, if the model can tell how typical a row is
local function scored_rows(prediction, level)
  local scored = prediction:frame()
  if scored._positions.verdict or not scored._positions.typicality then return scored end
  ---@cast prediction dpwb.Prediction
  local found, typicality = verdicts.of(prediction, level, background.is_in(prediction._state))
  return scored:with("typicality", typicality):with("verdict", found)
end

---@param found dpwb.Sequence the verdicts
---@return string
local function tally(found)
  local counts = input.tally(found)
  local names = lists.sorted_keys(counts)
  local is_last = { [verdicts.ATYPICAL] = true, [verdicts.EMPTY] = true }
  table.sort(names, function(a, b)
    if is_last[a] ~= is_last[b] then return is_last[b] or false end
    return a < b
  end)
  local values = lists.pick(counts, names)
  return text.table { { name = "verdict", values = names }, { name = "rows", values = values } }
end

---@param prediction dpwb.Prediction
---@param rows integer[]
---@return dpwb.Label[]
local function nearest_groups(prediction, rows)
  local nearest = prediction._rows.nearest
  local names = rawget(prediction, "group_of") or nearest and background.labels(prediction._state)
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
  if listed._positions.off then
    table.insert(shown, { name = "off", values = listed:column "off" })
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

---@param truth string
---@param match dpwb.ColumnMatch
local function check_truth(truth, match)
  if lists.position(match.others, truth) then return end
  local message = '--truth: there is no column "%s" beside those of the model%s'
  flags.reject(message, text.clean(truth), schema.suggestion(truth, match.others))
end

---@alias dpwb.SavedModel dpwb.Fit|dpwb.Classifier|dpwb.Clusters|dpwb.DpMeans

---The columns to read as text: the file's further ones but for covariates of numbers, and the model's
---categories of text.
---@param model dpwb.SavedModel
---@param match dpwb.ColumnMatch
---@return string[]
local function text_columns(model, match)
  local texts, is_number = {}, {}
  for _, covariate in ipairs(model:_covariates()) do
    is_number[covariate.name] = not covariate.is_text
  end
  for _, name in ipairs(match.others) do
    if not is_number[name] then table.insert(texts, name) end
  end
  for j, name in ipairs(model.columns) do
    local levels = model.levels[name]
    if levels and type(levels[1]) == "string" then table.insert(texts, match.matched[j]) end
  end
  return texts
end

---@param model dpwb.SavedModel
---@param path string
---@param options table
---@return dpwb.Sheet
---@return dpwb.Frame rows of the model's columns, under its names, and of any covariates
local function read(model, path, options)
  if options.header == nil and not columns.are_default_names(model.columns) then
    options.header = true
  end
  local file <close> = sheet.open(path, options, model.reading)
  local match = find_columns(model.columns, file)
  if match.absent[1] then Classifier.check_grid(model.columns, file:names()) end
  check_match(match, file.settings.name)
  if options.truth then check_truth(options.truth, match) end
  local source = file:read(text_columns(model, match), true)
  local rows = Frame.new(model.columns, source.frame:select(match.matched)._columns)
  for _, covariate in ipairs(model:_covariates()) do
    local name = covariate.name
    if source.frame._positions[name] then rows = rows:with(name, source.frame:column(name)) end
  end
  return source, rows
end

---@param options table
---@param model_path string
---@param path string
local function run(options, model_path, path)
  if model_path == "-" and path == "-" then flags.reject "only one file can be standard input" end
  if not options.json then options.output = options.output or "-" end
  sheet.check_outputs(options, OUTPUTS, { model_path, path })
  local model = mixture.load(model_path)
  local source, rows = read(model, path, options)
  local is_classifier = getmetatable(model) == Classifier
  local prediction = model:predict(rows, is_classifier and { level = options.level } or nil)
  local scored = scored_rows(prediction, options.level)
  local found = scored._positions.verdict and scored:column "verdict"
  local truth = classes.read(source.frame, options.truth)
  local names = prediction._state and prediction._state.names
  if options.output then sheet.write(source, options, scored, prediction.labels) end
  if options.json then
    local own = { columns = model.columns, level = options.level, labels = prediction.labels }
    own.verdicts, own.truth = found, truth and scores.agreement(names, truth, own.labels, found)
    return summary.print_predict(source, own)
  end

  local say = sheet.reporter(options, OUTPUTS)
  say(sheet.describe(source))
  if next(model.reading) then say("Cells read with " .. as_flags(source.frame._reading or {})) end
  if found then
    say(tally(found))
    say(atypical_rows(source.frame, prediction, scored, options.level))
  elseif schema.type_name(model) == "dpwb.DpMeans" then
    say "DP-means has no typicality. A row whose distance is above lambda would have opened a cluster."
  else
    say "The model had too few rows to calibrate typicality, so it cannot tell a row of no group."
  end
  if truth then say("\n" .. scores.report(names, truth, prediction.labels, found)) end
  if options.output ~= "-" then say("\nWrote " .. text.clean(options.output)) end
end

---@type dpwb.Command
return {
  summary = "Assign the rows of a CSV file with a saved model.",
  details = "It writes every row as it is, with its label, posteriors, log density, typicality and "
    .. "verdict, to standard output. A classifier adds which columns are off in a rejected row. "
    .. "Columns are matched by name, and cells may be missing. "
    .. "Cells are read as the model's were, unless --decimal or --below-limit say otherwise; "
    .. '--missing adds markers, and --missing "" forgets those of the model.',
  operands = { "model.json", "file.csv" },
  options = OPTIONS,
  computes = true,
  example = "dpwb predict model.json batch.csv --output verdicts.csv",
  speaks_of_flags = true,
  run = run,
}
