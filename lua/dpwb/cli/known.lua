-- dpwb cluster --known: a classifier that validates itself.
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local column = require "dpwb.native.column"
local column_names = require "dpwb.data.column_names"
local dpwb = require "dpwb"
local flags = require "dpwb.cli.flags"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local sheet = require "dpwb.cli.sheet"
local text = require "dpwb.text"

local known = {}

-- These have a meaning only for one grid, ranked by a criterion.
local OF_A_GRID =
  { "criterion", "starts", "max_iterations", "counts", "heaps", "transform", "noise", "prior" }
-- These ask for such a grid too, unless a flag of the classifier comes with them.
local NARROWING = { "family", "models", "factors", "groups" }

-- A column with fewer values than this is more likely to name batches than samples.
local FEWEST_SAMPLES = 10

---@param options table
---@param keys string[]
---@return boolean
local function has_any(options, keys)
  for _, key in ipairs(keys) do
    if options[key] then return true end
  end
  return false
end

---Whether the flags ask for a classifier. It refuses those that contradict one another.
---@param options table
---@return boolean
function known.is_asked(options)
  if options.sample and not options.known then flags.reject "--sample needs --known" end
  if not options.known then return false end
  local is_grid = has_any(options, OF_A_GRID) or options.standardize == false
  local is_validated = has_any(options, { "sample", "preprocess" })
  if is_grid and is_validated then
    flags.reject(
      "--sample and --preprocess choose by validation, so they do not go with --criterion, "
        .. "--starts, --max-iterations, --no-standardize or the other flags of one grid"
    )
  end
  return is_validated or not (is_grid or has_any(options, NARROWING))
end

known.NOT_VALIDATED = "These flags ask for one grid, whose winner is not tested on held-out rows. "
  .. "--known alone chooses by validation, and says what to expect."

---The column that names the samples: the given one, or an identifier that some rows have in common.
---@param frame dpwb.Frame
---@param x dpwb.Frame the measurements
---@param options table
---@return string?
local function sample_column(frame, x, options)
  if options.sample then return options.sample end
  for _, name in ipairs(frame._names) do
    local is_free = not x._positions[name] and name ~= options.known and name ~= options.truth
    if is_free and name ~= options.weights and column_names.says_identifier(name) then
      local codes, levels = input.labels(frame:column(name))
      if #levels >= FEWEST_SAMPLES and #levels < #codes - column.missing(codes) then return name end
    end
  end
end

---A known row's typicality is that while it was held out.
---@param classifier dpwb.Classifier
---@param x dpwb.Frame
---@param given dpwb.Sequence
---@return number[]
local function typicality_of(classifier, x, given)
  local values, unlabelled = lists.copy(classifier.validation.typicality), {}
  for i, class in ipairs(given) do
    if not class then table.insert(unlabelled, i) end
  end
  if not unlabelled[1] then return values end
  for k, value in ipairs(classifier:predict(x:take(unlabelled)).typicality) do
    values[unlabelled[k]] = value
  end
  return values
end

---@param classifier dpwb.Classifier
---@param x dpwb.Frame
---@param given dpwb.Sequence
---@return dpwb.Frame
local function labelled_rows(classifier, x, given)
  local names, columns = Prediction.label_columns(classifier, classifier.classes)
  local frame = Frame.new(names, columns):with("typicality", typicality_of(classifier, x, given))
  local held_out = classifier.validation.labels
  return held_out and frame:with("held_out_label", held_out) or frame
end

---@param source dpwb.Sheet
---@param x dpwb.Frame the measurements
---@param given dpwb.Sequence the classes
---@param options table
---@param say fun(line: string)
---@return dpwb.Classifier
function known.run(source, x, given, _, options, say)
  local frame = source.frame
  local sample = sample_column(frame, x, options)
  if sample then
    say(("Rows with the same %s are held out together."):format(text.clean(sample)))
  end
  io.stdout:flush()
  local settings = { sample = sample and frame:column(sample), preprocess = options.preprocess }
  settings.row_weights = options.row_weights
  settings.categorical = options.kinds.categorical
  for _, key in ipairs(NARROWING) do
    settings[key] = options[key]
  end
  local classifier = dpwb.classify(x, given, settings)
  if options.table then
    (classifier.validation.candidates or classifier.models):write_csv(options.table)
  end
  if options.output then
    sheet.write(source, options, labelled_rows(classifier, x, given), classifier.labels)
  end
  if options.save then classifier:save(options.save) end
  say("\n" .. tostring(classifier))
  return classifier
end

return known
