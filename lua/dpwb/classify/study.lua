-- What a classifier learns from: the rows, their classes and samples, and the folds that test it.
local column = require "dpwb.native.column"
local engine = require "dpwb.native.mixture"
local fail = require "dpwb.fail"
local indicators = require "dpwb.classify.indicators"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.preprocess"
local rows_native = require "dpwb.native.rows"
local sequence = require "dpwb.native.sequence"
local training = require "dpwb.mixture.training"

local study = {}

---@class dpwb.Study
---@field options table
---@field columns string[] as they were given
---@field reading? dpwb.Reading
---@field categories dpwb.Categories
---@field data dpwb.Data with indicators in place of categories
---@field classes dpwb.Label[] the given ones, sorted, and then any that were found
---@field known dpwb.Sequence codes of the classes
---@field given dpwb.Sequence the same, without the classes that were found
---@field weights dpwb.Sequence which are 0 for a row without a cell
---@field has_unlabelled boolean
---@field sample dpwb.Sequence each row's, as a number
---@field sample_names? dpwb.Label[]
---@field sizes number[] the weight of each class
---@field samples integer[] how many of each class are validated; 0 if it has but one
---@field sample_count integer of all classes
---@field unmeasured string[][] for each class, the columns that it never had
---@field validated integer[] the rows that take part in the validation
---@field folds dpwb.Fold[]

---@class dpwb.Fold
---@field rows integer[] the held-out rows of known class
---@field places integer[] of those among the validated rows
---@field weights dpwb.Sequence of the validated rows, for the fit without them

local MOST_CLASSES = 1000

-- Fewer held-out samples than this say nothing of the next one.
local FEWEST_SAMPLES = 5

-- More rows than about this make no estimate usefully surer, so the others join only the last fit.
local MOST_VALIDATED = 20000

-- One class has few candidates, so it can afford fits that lack only a tenth of the rows.
local FOLDS, FOLDS_OF_ONE_CLASS = 5, 10

-- It holds whole pairs and triples. In a sorted file, longer runs would have to be extrapolated to.
local LONGEST_RUN = 6

---Some items of a native sequence.
---@param values dpwb.Sequence
---@param rows integer[]
---@return dpwb.Sequence
function study.pick(values, rows)
  return rows_native.take(values, sequence.numbers(rows))
end

---Some rows of the data.
---@param data dpwb.Data
---@param rows integer[]
---@return dpwb.Data
function study.take(data, rows)
  local indices = sequence.numbers(rows)
  local taken = { names = data.names, columns = {}, rows = #rows }
  for j, values in ipairs(data.columns) do
    taken.columns[j] = rows_native.take(values, indices)
  end
  return taken
end

---Positions among some labels as native codes; false is missing.
---@param positions dpwb.Sequence
---@param rows integer
---@return dpwb.Sequence
function study.codes(positions, rows)
  return engine.recode(input.labels(positions, nil, rows))
end

---@param self dpwb.Study
---@param classes dpwb.Sequence
local function read_classes(self, classes)
  local codes, levels = training.labels(classes, "classes", self.data.rows)
  local has_weight = {}
  for i, code in ipairs(codes) do
    if code and self.weights[i] > 0 then has_weight[levels[code]] = true end
  end
  self.classes = {}
  for _, level in ipairs(lists.sorted(levels)) do
    if has_weight[level] then table.insert(self.classes, level) end
  end
  if #self.classes == 0 then fail "no row has both a class and a cell" end
  if #self.classes > MOST_CLASSES then
    fail("there are %d classes, and the limit is %d", #self.classes, MOST_CLASSES)
  end
  local map = {}
  local position = lists.positions(self.classes)
  for k, level in ipairs(levels) do
    map[k] = position[level] or 0
  end
  self.known = engine.recode(codes, map)
  self.given = self.known
end

---A row without a sample is one of its own.
---@param self dpwb.Study
local function read_samples(self)
  local rows = self.data.rows
  self.sample = lists.up_to(rows)
  if not self.options.sample then return end
  local codes, levels = training.labels(self.options.sample, "sample", rows)
  for i = 1, rows do
    self.sample[i] = codes[i] or #levels + i
  end
  self.sample_names = levels
end

---@param data dpwb.Data
---@param given dpwb.Sequence?
---@return dpwb.Sequence
local function row_weights(data, given)
  given = given and training.checked_weights(given, data.rows)
  local weights = {}
  for i, cells in ipairs(native.count_cells(data)) do
    weights[i] = cells == 0 and 0 or given and given[i] or 1
  end
  return sequence.numbers(weights)
end

---@param x any
---@param classes dpwb.Sequence
---@param options table
---@return dpwb.Study which study.plan completes
function study.new(x, classes, options)
  local frame = input.frame(x)
  if #frame == 0 then fail "the data has no rows" end
  local self = { options = options, columns = frame:names(), reading = frame._reading }
  self.categories = indicators.find(frame, options.categorical)
  self.data = indicators.encode(frame, self.columns, self.categories)
  self.weights = row_weights(self.data, options.row_weights)
  read_classes(self, classes)
  read_samples(self)
  return self
end

---For each class, the samples that have it, in order.
---@param self dpwb.Study
---@return integer[][]
local function samples_by_class(self)
  local found, is_seen = {}, {}
  for g in ipairs(self.classes) do
    found[g], is_seen[g] = {}, {}
  end
  for i, g in ipairs(self.given) do
    local sample = self.sample[i]
    if g and self.weights[i] > 0 and not is_seen[g][sample] then
      is_seen[g][sample] = true
      table.insert(found[g], sample)
    end
  end
  return found
end

---Which run a row is in. There is a run for each fold, or more if they would be long.
---@param place integer from 0
---@param rows integer
---@param folds integer
---@return integer
local function run_of(place, rows, folds)
  if rows > LONGEST_RUN * folds then return place // LONGEST_RUN end
  return place * math.min(folds, rows) // rows
end

---Deals out the samples of one class, after so many of other classes. It returns how many it took.
---@param self dpwb.Study
---@param samples integer[]
---@param dealt integer
---@param fold_of table<integer, integer> which gains those that have no fold yet
---@return integer
local function deal_class(self, samples, dealt, fold_of)
  local folds = self.options.folds or #self.classes == 1 and FOLDS_OF_ONE_CLASS or FOLDS
  local stride = math.max(1, math.min(self.data.rows // MOST_VALIDATED, #samples // folds))
  local kept = (#samples - 1) // stride + 1
  for k, sample in ipairs(samples) do
    local place = (k - 1) // stride
    if not self.sample_names then place = run_of(place, kept, folds) end
    local fold = (k - 1) % stride == 0 and (dealt + place) % folds + 1 or 0
    if not fold_of[sample] and fold > 0 then self.sample_count = self.sample_count + 1 end
    fold_of[sample] = fold_of[sample] or fold
  end
  return kept
end

---Deals each class's samples out to the folds. Rows that name no sample may still be replicates of
---their neighbours, so they go in runs. Fold 0 takes no part in the validation.
---docs/methods.md: Classification.
---@param self dpwb.Study
---@param by_class integer[][]
---@return table<integer, integer> the fold of each sample
local function deal_samples(self, by_class)
  local fold_of, dealt = {}, 0
  for g, samples in ipairs(by_class) do
    if #samples > 1 then
      dealt = dealt + deal_class(self, samples, dealt, fold_of)
      for _, sample in ipairs(samples) do
        if fold_of[sample] > 0 then self.samples[g] = self.samples[g] + 1 end
      end
    end
  end
  return fold_of
end

---Lists the validated rows. Those of a class that cannot be validated have no fold, and so stay in
---every fit.
---@param self dpwb.Study
---@param fold_of table<integer, integer>
---@return (integer|false)[] the fold of each
local function list_validated(self, fold_of)
  local folds = {}
  self.validated = {}
  for i, g in ipairs(self.given) do
    local fold = not (g and self.samples[g] == 0) and fold_of[self.sample[i]] or false
    if fold ~= 0 then
      table.insert(self.validated, i)
      table.insert(folds, fold)
    end
  end
  return folds
end

---@param self dpwb.Study
---@param folds (integer|false)[] of the validated rows
---@param fold integer
---@return dpwb.Fold
local function make_fold(self, folds, fold)
  local rows, places, weights = {}, {}, {}
  for k, i in ipairs(self.validated) do
    weights[k] = folds[k] == fold and 0 or self.weights[i]
    if folds[k] == fold and self.given[i] and self.weights[i] > 0 then
      table.insert(rows, i)
      table.insert(places, k)
    end
  end
  return { rows = rows, places = places, weights = sequence.numbers(weights) }
end

---Lists a column under each class that has no cell in it.
---@param self dpwb.Study
---@param j integer
local function note_unmeasured(self, j)
  local is_measured = {}
  for i, value in ipairs(self.data.columns[j]) do
    if value == value and self.weights[i] > 0 then is_measured[self.known[i]] = true end
  end
  for g, names in ipairs(self.unmeasured) do
    if not is_measured[g] then table.insert(names, self.data.names[j]) end
  end
end

---@param self dpwb.Study
local function find_unmeasured(self)
  self.unmeasured = {}
  for g in ipairs(self.classes) do
    self.unmeasured[g] = {}
  end
  for j, values in ipairs(self.data.columns) do
    if column.missing(values) > 0 then note_unmeasured(self, j) end
  end
end

---@param self dpwb.Study
local function count_classes(self)
  self.sizes, self.samples = {}, {}
  self.sample_count = 0
  self.has_unlabelled = false
  for g in ipairs(self.classes) do
    self.sizes[g], self.samples[g] = 0, 0
  end
  for i, g in ipairs(self.known) do
    if g then self.sizes[g] = self.sizes[g] + self.weights[i] end
    if not g and self.weights[i] > 0 then self.has_unlabelled = true end
  end
end

---Counts the classes and lays out the folds.
---@param self dpwb.Study
function study.plan(self)
  count_classes(self)
  find_unmeasured(self)
  local fold_of = deal_samples(self, samples_by_class(self))
  if self.sample_count < FEWEST_SAMPLES then
    local message = "too few samples to validate: it takes %d in classes of two or more, and there "
      .. "%s; mixture.grid, or dpwb cluster --criterion bic, fits a model without validation"
    local found = self.sample_count == 1 and "is 1" or "are " .. self.sample_count
    fail(message, FEWEST_SAMPLES, found)
  end
  local folds, last = list_validated(self, fold_of), 0
  for _, fold in ipairs(folds) do
    last = math.max(last, fold or 0)
  end
  self.folds = {}
  for k = 1, last do
    local fold = make_fold(self, folds, k)
    if fold.rows[1] then table.insert(self.folds, fold) end
  end
end

---The study as the fits of its folds see it: its data and classes are those of the validated rows.
---@param self dpwb.Study
---@return dpwb.Study
function study.of_validated(self)
  if #self.validated == self.data.rows then return self end
  local own = lists.copy_fields(self)
  own.data, own.known =
    study.take(self.data, self.validated), study.pick(self.known, self.validated)
  return own
end

---All held-out rows, fold after fold.
---@param self dpwb.Study
---@return integer[]
function study.held_out(self)
  local rows = {}
  for _, fold in ipairs(self.folds) do
    lists.extend(rows, fold.rows)
  end
  return rows
end

return study
