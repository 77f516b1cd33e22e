-- What to expect of a classifier on new samples.
local Confusion = require "dpwb.metrics.confusion"
local Frame = require "dpwb.data.frame"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local rates = require "dpwb.classify.rates"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Validation
---@field rows integer
---@field samples integer
---@field folds integer
---@field accuracy? number
---@field lower? number
---@field upper? number
---@field chance? number
---@field beats_chance? boolean
---@field confusion? dpwb.Confusion
---@field classes? dpwb.Frame
---@field unvalidated dpwb.Label[]
---@field labels? (dpwb.Label|false)[]
---@field typicality? number[]
---@field wrong? dpwb.Frame
---@field candidates? dpwb.Frame
---@field _summary dpwb.ValidationSummary
local Validation = { __name = "dpwb.Validation", __index = fields.index }

topics.describe(Validation, {
  name = "validation",
  summary = "What to expect of a classifier on new samples, from samples that were held out.",
  details = "Each fold is judged by models that were both fitted and chosen without it. With one "
    .. "class there is no accuracy, and a loaded classifier has nothing about single rows.",
  fields = {
    { "rows", "How many rows were held out." },
    { "samples", "How many samples they are." },
    { "folds", "In how many folds." },
    { "accuracy", "The fraction that got the right class." },
    { "lower", "The lower end of its 95% interval, which counts samples and not rows." },
    { "upper", "The upper end." },
    { "chance", "The accuracy of always naming the largest class." },
    { "beats_chance", "Whether the sensitivities are clearly better than guesses would have." },
    { "confusion", "The classes against the labels." },
    { "classes", "A frame with each class's rows, sensitivity and specificity." },
    { "unvalidated", "The classes that have no two samples of known class." },
    { "labels", "Each row's label while it was held out, or false." },
    { "typicality", "Each row's typicality of its own class while it was held out, or NaN." },
    { "wrong", "A frame of the rows that got a wrong label, the surest first." },
    { "candidates", "A frame of all that was tried, by held-out loss. Its best scores flatter." },
  },
  example = [[
local wine = dpwb.data.example "wine"
local validation = dpwb.classify(wine:drop "Class", wine:column "Class").validation
print(validation.accuracy, validation.lower, validation.upper)]],
})

---What a saved classifier keeps of its validation.
---@class dpwb.ValidationSummary
---@field rows integer
---@field samples integer
---@field folds integer
---@field class_samples integer[]
---@field counts? number[][] of each class with each label

-- One-sided, at 1%. Held-out errors are correlated, so 5% would pass too many guesses.
local CLEARLY_BETTER = 2.33
-- With fewer samples of a class, the limit at a level of 0.01 rests on the law's shape alone.
local FEW_SAMPLES = 20
local MOST_LISTED, MOST_CROSSED = 10, 30

---Guesses have a mean sensitivity of one over the number of classes, however unequal those are.
---@param summary dpwb.ValidationSummary
---@param sensitivities dpwb.Sequence
---@return boolean
local function beats_chance(summary, sensitivities)
  local sum, count, inverses = 0, 0, 0
  for g, samples in ipairs(summary.class_samples) do
    if samples > 0 then
      sum, count, inverses = sum + sensitivities[g], count + 1, inverses + 1 / samples
    end
  end
  return sum - 1 > CLEARLY_BETTER * math.sqrt((1 - 1 / count) / count * inverses)
end

---@param summary dpwb.ValidationSummary
---@param classes dpwb.Label[]
---@return dpwb.Validation
function Validation.new(summary, classes)
  local self = { rows = summary.rows, samples = summary.samples, folds = summary.folds }
  self._summary = summary
  self.unvalidated = setmetatable({}, text.LIST)
  for g, class in ipairs(classes) do
    if summary.class_samples[g] == 0 then table.insert(self.unvalidated, class) end
  end
  for _, row in ipairs(summary.counts or {}) do
    for h, count in ipairs(row) do
      row[h] = math.tointeger(count) or count
    end
  end
  if summary.counts then
    self.confusion = Confusion.new(summary.counts, classes, classes)
    self.classes = rates.by_class(summary.counts, classes)
    self.accuracy, self.chance = rates.overall(summary.counts)
    self.lower, self.upper = rates.interval(self.accuracy, summary.samples)
    self.beats_chance = beats_chance(summary, self.classes:column "sensitivity")
  end
  return setmetatable(self, Validation)
end

---@param study dpwb.Study
---@param rows integer[]
---@param election dpwb.Election
---@return dpwb.Frame
local function wrong_rows(study, rows, election)
  local wrong, sureness = {}, {}
  for k, i in ipairs(rows) do
    local label = election.labels[k]
    if label ~= study.known[i] then
      table.insert(wrong, k)
      sureness[k] = election.posterior[k][label]
    end
  end
  lists.sort_falling(wrong, sureness)
  local found = { row = {}, class = {}, label = {}, posterior = {}, sample = {} }
  for place, k in ipairs(wrong) do
    local i = rows[k]
    found.row[place], found.posterior[place] = i, sureness[k]
    found.class[place] = study.classes[study.known[i]]
    found.label[place] = study.classes[election.labels[k]]
    found.sample[place] = study.sample_names and study.sample_names[study.sample[i]] or false
  end
  local names = { "row", "class", "label", "posterior" }
  if study.sample_names then table.insert(names, 2, "sample") end
  return Frame.new(names, lists.pick(found, names))
end

---@param study dpwb.Study
---@param rows integer[] those that were held out
---@param typicality dpwb.Sequence theirs
---@param election dpwb.Election?
---@return dpwb.Validation
function Validation.of_study(study, rows, typicality, election)
  local summary = { rows = #rows, samples = study.sample_count, folds = #study.folds }
  summary.class_samples = study.samples
  summary.counts = election and rates.no_counts(#study.classes)
  local labels, all_typicality = {}, {}
  for i = 1, study.data.rows do
    labels[i], all_typicality[i] = false, 0 / 0
  end
  for k, i in ipairs(rows) do
    all_typicality[i] = typicality[k]
    if election then
      local counts, label = summary.counts[study.known[i]], election.labels[k]
      counts[label] = counts[label] + study.weights[i]
      labels[i] = study.classes[label]
    end
  end
  local self = Validation.new(summary, study.classes)
  self.typicality = setmetatable(all_typicality, text.LIST)
  self.labels = election and setmetatable(labels, text.LIST)
  self.wrong = election and wrong_rows(study, rows, election)
  return self
end

---@param self dpwb.Validation
---@return string[]
local function accuracy_lines(self)
  local lines = { rates.sentence(self.accuracy, self.samples) }
  if not self.beats_chance then
    local line = "This is no better than chance, as far as these samples can show: always naming "
      .. "the largest class gets %.1f%%. Do not rely on its labels."
    table.insert(lines, line:format(100 * self.chance))
  end
  if #self.classes <= MOST_CROSSED then
    table.insert(lines, "\nThe classes (down) against the labels\n" .. tostring(self.confusion))
  end
  table.insert(lines, "\n" .. rates.table(self.classes))
  if self.wrong and #self.wrong > 0 then
    local shown = self.wrong:take(lists.up_to(math.min(#self.wrong, MOST_LISTED)))
    local heading = #shown < #self.wrong and ("The surest %d of the "):format(#shown) or "The "
    table.insert(
      lines,
      ("\n%s%s that it got wrong"):format(heading, text.count(#self.wrong, "row"))
    )
    table.insert(lines, text.table(shown:_text_columns { digits = 3 }))
  end
  return lines
end

---@param self dpwb.Validation
---@return string
function Validation._rejection_line(self)
  local rare, rarer = 0, 0
  for _, value in ipairs(self.typicality) do
    if value < 0.05 then rare = rare + 1 end
    if value < 0.01 then rarer = rarer + 1 end
  end
  local line = 'Of these genuine rows, %d are "none of these" at a level of 0.01, and %d at 0.05.'
  return line:format(rarer, rare)
end

---@return string[]
function Validation:_cautions()
  local lines = {}
  if self.samples < FEW_SAMPLES then
    local line = "With only %d samples, the rate of rejections on new ones is a rough guess."
    table.insert(lines, line:format(self.samples))
  end
  if self.unvalidated[1] then
    local line = "Not validated, for want of two samples of known class: %s"
    table.insert(lines, line:format(text.list(self.unvalidated, text.REPORT_WIDTH)))
  end
  return lines
end

function Validation:__tostring()
  local samples = self.samples < self.rows and " of " .. text.count(self.samples, "sample") or ""
  local lines = {
    ("Validated on %s%s, in %d folds"):format(text.count(self.rows, "row"), samples, self.folds),
  }
  if self.accuracy then
    lists.extend(lines, accuracy_lines(self))
    table.insert(lines, "")
  end
  if self.typicality then table.insert(lines, self:_rejection_line()) end
  lists.extend(lines, self:_cautions())
  return (table.concat(lines, "\n"):gsub("\n$", ""))
end

return Validation
