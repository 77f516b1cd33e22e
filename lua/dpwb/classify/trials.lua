-- Cross-validation: every candidate on every view, fitted without each fold and applied to it.
local candidates = require "dpwb.classify.candidates"
local fitting = require "dpwb.classify.fitting"
local guard = require "dpwb.classify.guard"
local lists = require "dpwb.lists"
local map = require "dpwb.map"
local progress = require "dpwb.progress"
local serialize = require "dpwb.serialize"
local session = require "dpwb.native.session"
local studies = require "dpwb.classify.study"
local views = require "dpwb.classify.views"

local trials = {}

---A candidate on a view.
---@class dpwb.Entry
---@field view dpwb.ViewPlan
---@field candidate dpwb.Candidate
---@field trials any[] for each fold: its class logs, or a dpwb.GuardTrial

---@class dpwb.ViewPlan
---@field written string
---@field keeps_width boolean
---@field classes dpwb.Candidate[]
---@field guards dpwb.Candidate[]

---The number of columns of a view, as far as it shows before the rows are seen.
---@param study dpwb.Study
---@param written string
---@return integer
local function width_of(study, written)
  local begun = views.begin(written, studies.take(study.data, {}))
  local width = #begun.data.names
  for _, step in ipairs(begun.rest) do
    width = math.min(width, step.count or width)
  end
  return width
end

---The views, with the candidates of each. One that serves both ends is fitted once.
---@param study dpwb.Study
---@param can_compare boolean whether two classes can be validated
---@return dpwb.ViewPlan[]
function trials.plan(study, can_compare)
  local for_classes, for_guard = views.propose(study.data, study.options.preprocess)
  local keeps_width = candidates.are_narrowed(study.options)
  if not can_compare then for_classes = {} end
  local plans, shared = {}, {}
  for k, written in ipairs(for_classes) do
    plans[k] = { written = written, keeps_width = keeps_width, guards = {} }
    plans[k].classes = candidates.for_classes(study, width_of(study, written), k == 1)
    shared[written] = not keeps_width and plans[k]
  end
  for _, written in ipairs(for_guard) do
    local plan = shared[written] or { written = written, keeps_width = false, classes = {} }
    plan.guards = candidates.for_guard(study, width_of(study, written))
    if not shared[written] then table.insert(plans, plan) end
  end
  return plans
end

---@param study dpwb.Study
---@param view dpwb.View
---@param rows integer[]
---@return {data: dpwb.Data, classes: dpwb.Sequence, cells?: dpwb.Sequence}
local function held_out_of(study, view, rows)
  return {
    data = studies.take(view.data, rows),
    classes = studies.pick(study.known, rows),
    cells = view.cells and studies.pick(view.cells, rows),
  }
end

---@param study dpwb.Study
---@param plan dpwb.ViewPlan
---@param begun table
---@param fold dpwb.Fold
---@param ballot dpwb.Ballot
---@return {classes: (dpwb.Sequence|false)[], guards: dpwb.GuardTrial[]}
local function try_fold(study, plan, begun, fold, ballot)
  local view = views.fit(begun, fold.weights, plan.keeps_width)
  local fitter = fitting.fitter(study, view, fold.weights)
  local held_out = held_out_of(study, view, fold.places)
  local found = { classes = {}, guards = {} }
  for c, candidate in ipairs(plan.classes) do
    local fitted = fitter:fit(candidate)
    found.classes[c] = fitted and fitting.class_logs(fitted, held_out.data, ballot) or false
  end
  for c, candidate in ipairs(plan.guards) do
    found.guards[c] = guard.try(assert(fitter:fit(candidate, true)), view, held_out)
  end
  return found
end

---What a checkpoint must have in common with this call.
---@param study dpwb.Study
---@return integer
local function identity(study)
  local options = { seed = session.seed(), version = session.version }
  for name, value in pairs(study.options) do
    if name ~= "checkpoint" then options[name] = value end
  end
  return serialize.checksum { study.data.names, study.data.columns, study.known, options }
end

---@param plans dpwb.ViewPlan[]
---@param results table[] for each view, and within it each fold
---@param key "classes"|"guards"
---@return dpwb.Entry[] those with a proper fit in every fold
local function collect(plans, results, key)
  local entries, folds = {}, #results // #plans
  for v, plan in ipairs(plans) do
    for c, candidate in ipairs(plan[key]) do
      local entry = { view = plan, candidate = candidate, trials = {} }
      for k = 1, folds do
        lists.extend(entry.trials, { results[(v - 1) * folds + k][key][c] or nil })
      end
      if #entry.trials == folds then table.insert(entries, entry) end
    end
  end
  return entries
end

---@param study dpwb.Study
---@param plans dpwb.ViewPlan[]
---@param ballot dpwb.Ballot
---@return dpwb.Entry[] for_classes
---@return dpwb.Entry[] for_guard
function trials.run(study, plans, ballot)
  local items = {}
  local checksum = study.options.checkpoint and identity(study)
  for v in ipairs(plans) do
    for k in ipairs(study.folds) do
      table.insert(items, { view = v, fold = k, checksum = checksum })
    end
  end
  local latest, validated = {}, studies.of_validated(study)
  local bar <close> = progress("validating", #items)
  local function try(item)
    local plan = plans[item.view]
    if latest.plan ~= plan then
      latest = { plan = plan, begun = views.begin(plan.written, validated.data) }
    end
    local found = try_fold(validated, plan, latest.begun, study.folds[item.fold], ballot)
    bar:step()
    return found
  end
  -- The items name all that the results depend on, so the script may change. An error is raised
  -- here, as the number of its item would mean nothing to the user.
  local options = { checkpoint = study.options.checkpoint, trust_checkpoint = true }
  options.on_error = "record"
  local results = map(items, try, options)
  for _, result in ipairs(results) do
    if result.error then error(result.error, 0) end
  end
  return collect(plans, results, "classes"), collect(plans, results, "guards")
end

return trials
