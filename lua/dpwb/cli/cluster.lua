-- dpwb cluster
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local calibration = require "dpwb.mixture.calibration"
local cells = require "dpwb.mixture.cells"
local choice = require "dpwb.cli.cluster_columns"
local column = require "dpwb.native.column"
local criteria = require "dpwb.mixture.criteria"
local csv = require "dpwb.data.csv"
local dpwb = require "dpwb"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local orientation = require "dpwb.cli.orientation"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local sheet = require "dpwb.cli.sheet"
local text = require "dpwb.text"

local OUTPUTS = { "output", "save", "table" }
local MOST_CROSSED_CLASSES = 60 -- what can be taken in on one screen
local LONGEST_COUNT = 9 -- digits; a longer class is a code, and stays text

---@param name string
---@param help string
---@return dpwb.Option
local function column_option(name, help)
  return { name, schema.string, help, placeholder = "COLUMN" }
end

local OPTIONS = sheet.with_reading_options {
  sheet.file_option("output", "Write every row as it is, with its label and posteriors."),
  sheet.file_option("save", "Write the winning model, for dpwb predict."),
  sheet.file_option("table", "Write every model's scores as CSV."),
  sheet.list_option("columns", "The columns to use: names, positions, or ranges as first..last."),
  sheet.list_option("drop", "The columns to leave out."),
  column_option("truth", "The true classes, to compare with. The fit does not see them."),
  column_option("known", 'The classes to learn from; a blank, "?" or "unknown" cell is predicted.'),
  column_option("weights", "How many times each row counts."),
  { "family", shared.FAMILIES, "The families to search; mclust by default." },
  shared.models,
  shared.groups,
  shared.factors,
  { "criterion", schema.choice(criteria.NAMES), "What picks the winner.", default = "bic" },
  shared.starts,
  { "max_iterations", schema.integer { least = 1 }, "The most iterations of one run." },
  { "standardize", schema.boolean, "Fit the columns as they are, not z-scores.", default = true },
}

---@param path string
---@param options table
---@return dpwb.Sheet
---@return dpwb.ColumnChoice
local function read(path, options)
  local file <close> = sheet.open(path, options)
  local chosen = choice.from_options(options, file:names())
  local texts = {}
  for name in pairs(chosen.reasons) do
    if name ~= options.weights then table.insert(texts, name) end
  end
  local source = file:read(texts, chosen.is_explicit)
  if options.transpose == nil and not chosen.is_explicit then orientation.check(source) end
  return source, chosen
end

---@param level string
---@return boolean
local function is_count(level)
  return level == "0" or (#level <= LONGEST_COUNT and level:find "^[1-9]%d*$" ~= nil)
end

---A column of classes, in which the usual ways to write "not known" are missing.
---@param frame dpwb.Frame
---@param name string?
---@return dpwb.Sequence?
local function classes(frame, name)
  if not name then return nil end
  local values = frame:column(name)
  local labels = {}
  local meaning = {}
  local levels = column.levels(values) or {}
  local are_counts = true
  for _, level in ipairs(levels) do
    meaning[level] = level ~= "?" and level:lower() ~= "unknown" and level
  end
  meaning["-"] = meaning["+"] and "-"
  for _, level in ipairs(levels) do
    are_counts = are_counts and (not meaning[level] or is_count(level))
  end
  for i, cell in ipairs(values) do
    labels[i] = meaning[cell] and (are_counts and tonumber(cell) or cell) or false
  end
  if #select(2, input.labels(labels)) == 0 then
    fail('column "%s" holds no class', text.clean(name))
  end
  return labels
end

---A marker of missing cells may be the name of a class. That is said, or refused if it is likely.
---@param source dpwb.Sheet
---@param name string?
---@param options table
---@param say fun(line: string)
local function check_marker(source, name, options, say)
  local position = source.frame._positions[name]
  local marker = source.layout.markers[position]
  if not marker then return end
  local is_settled = table.concat(options.missing or {}, ","):find "%f[%w]NA%f[%W]"
  if csv.may_have_code_na(source.frame, source.layout, position) and not is_settled then
    local message = 'NA in column "%s" could be a class like the others, or mark an unknown one; '
      .. "give `literal = NA` or `missing = NA`"
    fail(message, text.clean(name))
  end
  local line = 'In column "%s", %s marks an unknown class; --literal %s would make it a class.'
  say(line:format(text.clean(name), marker, marker))
end

---@param x dpwb.Frame
---@param say fun(line: string)
local function tell_gaps(x, say)
  local count = 0
  for _, values in ipairs(x._columns) do
    count = count + column.missing(values)
  end
  if count == 0 then return end
  local line = "%s missing. No row is dropped: each is judged by the cells that it has."
  say(line:format(text.count(count, "cell is", "cells are")))
end

---Compares on the rows that have a truth and whose class the fit was not told.
---@param fit dpwb.Fit
---@param truth dpwb.Sequence
---@param known dpwb.Sequence?
---@return string
local function comparison(fit, truth, known)
  local rows = {}
  for i, class in ipairs(truth) do
    if class and not (known and known[i]) then table.insert(rows, i) end
  end
  if #rows == 0 then return "No row has a truth and an unknown class, so none is compared." end
  local both = Frame.new({ "truth", "label" }, { truth, fit.labels }):take(rows)
  local a = both:column "truth"
  local b = both:column "label"
  local line = ("The truth (down) against the labels, on %s%s: ARI %.3f%s"):format(
    text.count(#rows, "row"),
    known and " of unknown class" or "",
    dpwb.metrics.ari(a, b),
    known and (", %.1f%% right"):format(100 * dpwb.metrics.accuracy(a, b)) or ""
  )
  if #select(2, input.labels(a)) > MOST_CROSSED_CLASSES then return line end
  return line .. "\n" .. tostring(dpwb.metrics.confusion(a, b))
end

---@param x dpwb.Frame
---@param known dpwb.Sequence?
---@param options table
---@param say fun(line: string)
local function introduce(x, known, options, say)
  tell_gaps(x, say)
  if known then
    local codes, levels = input.labels(known)
    local rows = text.count(#codes - column.missing(codes), "row")
    say(("Known classes, in %s: %s"):format(rows, text.list(levels, text.REPORT_WIDTH)))
    local spelled = {}
    for _, level in ipairs(levels) do
      local key = tostring(level):lower():gsub("[%s.]+$", "")
      local pair = spelled[key] and text.list { spelled[key], level }
      if pair then say("These count as two classes, though they look like one: " .. pair) end
      spelled[key] = level
    end
  end
  if #x._names >= #x and not options.family then
    say "With as many columns as rows no full covariance can be fitted; --family pgmm suits spectra."
  end
end

---A model that cannot reject a row would pass every batch.
---@param fit dpwb.Fit
---@param path string
local function save(fit, path)
  if not calibration.of(fit._state) then
    local message = "%s has no rows to spare for telling a row of no group, so it is not saved; "
      .. "give fewer `factors` or simpler `models`"
    fail(message, cells.title(fit))
  end
  fit:save(path)
end

---@param options table
---@param path string
local function run(options, path)
  sheet.check_outputs(options, OUTPUTS, { path })
  local say, source, chosen = sheet.reporter(options, OUTPUTS), read(path, options)
  local frame, used, left_out = source.frame, choice.settle(chosen, source)
  if #used == 0 then
    fail("%s has no column of measurements\n%s", source.name, table.concat(left_out, "\n"))
  end
  say(sheet.describe(source))
  say(("Using %s: %s"):format(text.count(#used, "column"), text.list(used, text.REPORT_WIDTH)))
  if left_out[1] then say(table.concat(left_out, "\n")) end
  check_marker(source, options.known, options, say)
  check_marker(source, options.truth, options, say)
  local x, known, truth =
    frame:select(used), classes(frame, options.known), classes(frame, options.truth)
  introduce(x, known, options, say)
  io.stdout:flush()

  local settings =
    { known = known, row_weights = options.weights and frame:column(options.weights) }
  for key in ("family models groups factors starts max_iterations standardize"):gmatch "%S+" do
    settings[key] = options[key]
  end
  local grid = dpwb.mixture.grid(x, settings)
  if options.table then grid:frame({ truth = truth }):write_csv(options.table) end
  local fit = grid:best(options.criterion)
  if options.output then
    sheet.write(source, options.output, Frame.new(Prediction.label_columns(fit)))
  end
  if options.save then save(fit, options.save) end

  local ranking = tostring(grid)
  local winner = tostring(fit):gsub("\n[^\n]+", function(line)
    return ranking:find(line, 1, true) and "" -- a caution that has been given
  end)
  say("\n" .. ranking)
  say(("\nThe winner by %s\n%s"):format(options.criterion:upper(), winner))
  if truth then say("\n" .. comparison(fit, truth, known)) end
  say ""
  for _, key in ipairs(OUTPUTS) do
    if options[key] and options[key] ~= "-" then say("Wrote " .. text.clean(options[key])) end
  end
  if not options.output then say "Add --output labels.csv to write each row with its label." end
end

---@type dpwb.Command
return {
  summary = "Find the groups in a CSV file, or classify its rows.",
  details = "It prints the columns used and left out, the models by rank and the winner. Text, "
    .. "constant columns, row numbers, and columns named as an identifier, class, year or time are "
    .. "left out; --columns overrides all but the first two. A file of - is standard input or output.",
  operands = { "file.csv" },
  options = OPTIONS,
  computes = true,
  example = "dpwb cluster oils.csv --output labels.csv\n"
    .. "dpwb cluster oils.csv --known Origin --family all --save model.json",
  speaks_of_flags = true,
  run = run,
}
