-- Classifiers as JSON files. docs/saved-models.md describes the format.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local Validation = require "dpwb.classify.validation"
local chain = require "dpwb.preprocess.chain"
local csv = require "dpwb.data.csv"
local envelope = require "dpwb.mixture.document"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local indicators = require "dpwb.classify.indicators"
local lists = require "dpwb.lists"
local mixtures = require "dpwb.mixture.saved"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"
local values = require "dpwb.mixture.values"

---@class dpwb.Classifier
local Classifier = require "dpwb.classify.object"

local saved = {}

local field = envelope.field

local LABELS = schema.list(schema.either(schema.string, schema.number()))
local FRACTION = schema.number { above = 0, most = 1 }
local COUNT = schema.integer { least = 0 }

---@param member dpwb.Member|dpwb.Guard
---@param views table[] the saved chains, which may gain one
---@param place_of table<dpwb.ChainStep[], integer>
---@return table
local function member_part(member, views, place_of)
  local steps = member.steps
  if not place_of[steps] then
    table.insert(views, chain.document(steps))
    place_of[steps] = #views
  end
  return {
    view = place_of[steps],
    title = member.title,
    share = member.share,
    power = member.power,
    samples = member.samples,
    spectral = member.is_spectral,
    class_of = member.class_of,
    mixture = mixtures.document(Fit.from_state(member.state), member.calibration),
  }
end

---What the file holds, less its checksum.
---@param classifier dpwb.Classifier
---@return table
local function document_of(classifier)
  local state = classifier._state
  local views, place_of, members = {}, {}, {}
  for m, member in ipairs(state.members) do
    members[m] = member_part(member, views, place_of)
  end
  return {
    format = "dpwb classifier",
    version = envelope.VERSION,
    columns = state.columns,
    reading = state.reading,
    categories = state.categories,
    classes = state.names,
    priors = state.ballot.priors,
    doubt = state.ballot.doubt,
    members = members,
    guard = member_part(state.guard, views, place_of),
    views = views,
    validation = classifier.validation._summary,
  }
end

---@param path string
function Classifier:save(path)
  files.check_ending(path, "JSON")
  files.write(path, envelope.encode(document_of(self)))
end

topics.describe_method(Classifier, {
  name = "classifier:save",
  call = "(path)",
  summary = "Writes the classifier as JSON, for mixture.load and dpwb predict.",
  details = "The file holds the preprocessing, the mixtures and the counts of the validation, but "
    .. "no rows. What is loaded predicts the same, to the last bit.",
  example = [[
local iris, path = dpwb.data.example "iris", os.tmpname()
dpwb.classify(iris:drop "Class", iris:column "Class"):save(path)
print(dpwb.mixture.load(path).validation)
os.remove(path)]],
})

---A list of objects, which may be empty.
---@param part table
---@param key string
---@return table[]
local function objects(part, key)
  return field(part, key, schema.sequence)[1] and field(part, key, schema.list(schema.table)) or {}
end

---@param document table
---@param state dpwb.ClassifierState
---@return {steps: dpwb.ChainStep[], names: string[]}[]
local function read_views(document, state)
  local blanks = {}
  for j in ipairs(state.columns) do
    blanks[j] = { 0 / 0 }
  end
  local coded = indicators.encode(Frame.new(state.columns, blanks), state.columns, state.categories)
  local views = {}
  for v, parts in ipairs(field(document, "views", schema.sequence)) do
    local steps, names = chain.read(parts, coded.names)
    views[v] = { steps = steps, names = names }
  end
  return views
end

---@param part table
---@param groups integer
---@param classes integer
---@return integer[]
local function read_class_of(part, groups, classes)
  local kind = schema.list(schema.integer { least = 1, most = classes })
  local class_of = field(part, "class_of", kind)
  if #class_of ~= groups then fail '"class_of" must have a class for each component' end
  for g = 1, classes do
    if class_of[g] ~= g then fail '"class_of" must begin with each class in turn' end
  end
  return class_of
end

---@param part table
---@param views {steps: dpwb.ChainStep[], names: string[]}[]
---@param classes integer
---@return table
local function read_member(part, views, classes)
  local view = views[field(part, "view", schema.integer { least = 1, most = #views })]
  local state = mixtures.read_state(field(part, "mixture", schema.table))
  for j, name in ipairs(state.columns) do
    if view.names[j] ~= name then
      fail("a mixture has the column %q, which its view lacks", name)
    end
  end
  return {
    steps = view.steps,
    state = state,
    title = field(part, "title", schema.string),
    class_of = read_class_of(part, state.cell.groups, classes),
  }
end

---@param part table
---@param classes dpwb.Label[]
---@return dpwb.Validation
local function read_validation(part, classes)
  local summary = {}
  for _, key in ipairs { "rows", "samples", "folds" } do
    summary[key] = field(part, key, COUNT)
  end
  summary.class_samples = field(part, "class_samples", schema.list(COUNT))
  if #summary.class_samples ~= #classes then
    fail '"class_samples" must have a number for each class'
  end
  summary.counts = part.counts and values.matrix('"counts"', part.counts, #classes, #classes)
  return Validation.new(summary, classes)
end

---@param document table
---@return dpwb.ClassifierState without its mixtures
local function read_outline(document)
  local state = { categories = {}, members = {} }
  state.columns = field(document, "columns", schema.list(schema.string))
  state.reading = document.reading and csv.READING:check(field(document, "reading", schema.table))
  for k, part in ipairs(objects(document, "categories")) do
    local column = field(part, "column", schema.choice(state.columns))
    state.categories[k] = { column = column, levels = field(part, "levels", LABELS) }
  end
  state.names = field(document, "classes", LABELS)
  if #lists.distinct(state.names) < #state.names then fail "two classes have one name" end
  local priors = envelope.numbers(document, "priors", #state.names, { above = 0, most = 1 })
  state.ballot = { priors = sequence.numbers(priors), doubt = field(document, "doubt", FRACTION) }
  return state
end

---@param document table
---@return dpwb.Classifier
function saved.from_document(document)
  local state = read_outline(document)
  local views = read_views(document, state)
  for m, part in ipairs(objects(document, "members")) do
    state.members[m] = read_member(part, views, #state.names)
    state.members[m].share = field(part, "share", FRACTION)
    state.members[m].power = field(part, "power", FRACTION)
  end
  if #state.names > 1 and not state.members[1] then fail '"members" is empty' end
  state.guard = read_member(field(document, "guard", schema.table), views, #state.names)
  state.guard.samples = field(document.guard, "samples", schema.integer { least = 2 })
  state.guard.is_spectral = field(document.guard, "spectral", schema.boolean)
  state.guard.calibration = state.guard.state.calibration
  return Classifier.new(
    state,
    read_validation(field(document, "validation", schema.table), state.names)
  )
end

return saved
