-- dpwb.classify
local Classifier = require "dpwb.classify.object"
local Frame = require "dpwb.data.frame"
local Validation = require "dpwb.classify.validation"
local candidates = require "dpwb.classify.candidates"
local chain = require "dpwb.preprocess.chain"
local checkpoint = require "dpwb.checkpoint"
local fail = require "dpwb.fail"
local fitting = require "dpwb.classify.fitting"
local guards = require "dpwb.classify.guard"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.classify"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"
local studies = require "dpwb.classify.study"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local trials = require "dpwb.classify.trials"
local unknown = require "dpwb.classify.unknown"
local views = require "dpwb.classify.views"

require "dpwb.classify.saved"

local OPTIONS = schema.new {
  {
    "sample",
    schema.sequence,
    "The sample that each row was measured on. Its rows are held out together. Without it, "
      .. "runs of up to six consecutive rows of a class are.",
  },
  chain.option,
  {
    "components",
    schema.list(schema.integer { least = 1, most = 20 }),
    "How many components a class may have: 1 to 3 by default.",
    default = { 1, 2, 3 },
  },
  {
    "groups",
    schema.list(shared.GROUPS),
    "Numbers of classes, the known ones included. BIC says whether the unlabelled rows hold more.",
  },
  { "family", shared.FAMILIES, "Tries only the models of these families, each fitted by EM." },
  { "models", shared.models[2], "Tries only these models, each fitted by EM." },
  { "factors", shared.factors[2], "Their numbers of factors; by default eight from 1 to 27." },
  {
    "categorical",
    schema.list(schema.string),
    'Columns of numbers that stand for categories, or "all". Columns of text always do.',
  },
  {
    "folds",
    schema.integer { least = 2, most = 1000 },
    "The number of folds: 5 by default, or 10 for one class.",
  },
  shared.row_weights,
  schema.seed,
  checkpoint.option,
}

---By Laplace's rule of succession, n samples without a surprise leave it a chance of 1 in n + 2.
---@param study dpwb.Study
---@return dpwb.Ballot
local function ballot_of(study)
  local total, priors = lists.sum(study.sizes), {}
  for g, size in ipairs(study.sizes) do
    priors[g] = size / total
  end
  return { priors = sequence.numbers(priors), doubt = 1 / (study.sample_count + 2) }
end

---@param study dpwb.Study
---@return boolean
local function can_compare_classes(study)
  local count = 0
  for _, samples in ipairs(study.samples) do
    if samples > 0 then count = count + 1 end
  end
  return count > 1
end

---A function that fits an entry to all rows. Entries on one view share it.
---@param study dpwb.Study
---@return fun(entry: dpwb.Entry, is_guard?: boolean): table?
local function refitter(study)
  local fitters = {}
  return function(entry, is_guard)
    local plan = entry.view
    if not fitters[plan] then
      local view = views.fit(views.begin(plan.written, study.data), study.weights, plan.keeps_width)
      fitters[plan] = fitting.fitter(study, view, study.weights)
    end
    local fitted = fitters[plan]:fit(entry.candidate, is_guard)
    if not fitted then return nil end
    fitted.steps, fitted.title = fitters[plan].view.steps, candidates.title(entry.candidate)
    return fitted
  end
end

---@param study dpwb.Study
---@param entries dpwb.Entry[]
---@param ballot dpwb.Ballot
---@return dpwb.Election
local function elect(study, entries, ballot)
  if not entries[1] then
    fail "none of the models can be fitted in every fold; leave out `family` and `models`"
  end
  local rows = studies.held_out(study)
  local ends = {}
  for k, fold in ipairs(study.folds) do
    ends[k] = (ends[k - 1] or 0) + #fold.rows
  end
  local logs = lists.pluck(entries, "trials")
  local truth, weights = studies.pick(study.known, rows), studies.pick(study.weights, rows)
  return native.elect(ballot, truth, weights, ends, logs)
end

---A candidate that has no proper fit to all rows leaves the entries, and the rest stand again.
---@param study dpwb.Study
---@param entries dpwb.Entry[]
---@param ballot dpwb.Ballot
---@param refit function
---@return dpwb.Member[]
---@return dpwb.Election
local function form_committee(study, entries, ballot, refit)
  local election = elect(study, entries, ballot)
  local members, member_of = {}, {}
  for _, c in ipairs(lists.distinct(election.seats)) do
    local member = refit(entries[c])
    if not member then
      table.remove(entries, c)
      return form_committee(study, entries, ballot, refit)
    end
    member.power, member.share = election.powers[c], 0
    member_of[c] = member
    table.insert(members, member)
  end
  for _, c in ipairs(election.seats) do
    member_of[c].share = member_of[c].share + 1 / #election.seats
  end
  return members, election
end

---@param entries dpwb.Entry[]
---@param election dpwb.Election
---@return dpwb.Frame
local function ranking(entries, election)
  local steps, titles, temperatures = {}, {}, {}
  for c, entry in ipairs(entries) do
    steps[c] = entry.view.written:gsub("^none,", "")
    titles[c] = candidates.title(entry.candidate)
    temperatures[c] = 1 / election.powers[c]
  end
  local names = { "preprocess", "model", "temperature", "loss", "accuracy" }
  local columns = { steps, titles, temperatures, election.losses, election.accuracies }
  return Frame.new(names, columns):sort "loss"
end

---@param class integer
---@param classes integer
---@return number[]
local function certainty(class, classes)
  local posterior = {}
  for g = 1, classes do
    posterior[g] = g == class and 1.0 or 0.0
  end
  return posterior
end

---@param study dpwb.Study
---@param classifier dpwb.Classifier
local function label_rows(study, classifier)
  local unlabelled = {}
  for i, g in ipairs(study.given) do
    if not g then table.insert(unlabelled, i) end
  end
  local posterior, found = Classifier.vote(classifier._state, studies.take(study.data, unlabelled))
  local labels, rows, certain = {}, {}, {}
  for g in ipairs(study.classes) do
    certain[g] = certainty(g, #study.classes)
  end
  for i, g in ipairs(study.given) do
    labels[i], rows[i] = g and study.classes[g], g and certain[g]
  end
  for k, i in ipairs(unlabelled) do
    labels[i] = study.classes[found[k]]
    rows[i] = posterior[k]
  end
  classifier.labels = setmetatable(labels, text.LIST)
  classifier.posterior = sequence.matrix(rows)
end

---@param study dpwb.Study
---@param chosen dpwb.Entry
---@param refit function
---@return dpwb.Guard
---@return dpwb.Sequence typicality of the held-out rows
local function form_guard(study, chosen, refit)
  local guard = assert(refit(chosen, true))
  guard.samples = study.sample_count
  guard.is_spectral = views.are_spectra(study.data)
  local classes = studies.pick(study.known, studies.held_out(study))
  return guard, guards.calibrate(guard, chosen.trials, classes)
end

---Without two classes to validate, one cautious model on the guard's view has the whole vote.
---@param study dpwb.Study
---@param view dpwb.ViewPlan
---@param refit function
---@return dpwb.Member[]
local function unelected_members(study, view, refit)
  if #study.classes == 1 then return {} end
  local member = assert(refit { view = view, candidate = candidates.CAUTIOUS })
  member.power, member.share = 1.0, 1.0
  return { member }
end

---@param study dpwb.Study
---@return dpwb.Classifier
local function learn(study)
  local state = { columns = study.columns, reading = study.reading, categories = study.categories }
  state.names = study.classes
  state.ballot = ballot_of(study)
  local can_compare = can_compare_classes(study)
  local entries, for_guard = trials.run(study, trials.plan(study, can_compare), state.ballot)
  local chosen = guards.choose(for_guard)
  local refit = refitter(study)
  local typicality, election
  state.guard, typicality = form_guard(study, chosen, refit)
  if can_compare then
    state.members, election = form_committee(study, entries, state.ballot, refit)
  else
    state.members = unelected_members(study, chosen.view, refit)
  end
  local validation = Validation.of_study(study, studies.held_out(study), typicality, election)
  validation.candidates = election and ranking(entries, election)
  return Classifier.new(state, validation)
end

---@param x dpwb.Frame|dpwb.Sequence
---@param classes dpwb.Sequence
---@param options? dpwb.ClassifyOptions
---@return dpwb.Classifier
local function classify(x, classes, options)
  schema.check("the classes", schema.sequence, classes)
  local study = studies.new(x, classes, OPTIONS:check(options))
  if study.options.groups then unknown.search(study) end
  studies.plan(study)
  local classifier = learn(study)
  label_rows(study, classifier)
  classifier._question = { frame = input.frame(x), options = study.options }
  return classifier
end

topics.describe(classify, {
  name = "classify",
  call = "(x, classes, options)",
  summary = "Learns to tell the classes of rows, and how well it will do on new samples.",
  details = "It chooses the preprocessing and the models by how well they predict held-out samples. "
    .. "A class may be missing: such a row helps, and gets a label. With one class, it learns to "
    .. 'tell genuine rows from "none of these". Cells may be missing, and text is categories.',
  options = OPTIONS,
  returns = "a classifier",
  example = [[
local wine = dpwb.data.example "wine"
print(dpwb.classify(wine:drop "Class", wine:column "Class"))]],
})

return classify
