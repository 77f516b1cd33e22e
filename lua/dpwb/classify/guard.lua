-- The guard of a classifier: the mixture that says how far a row lies from a class, and the law of
-- that distance for genuine new samples.
local chain = require "dpwb.preprocess.chain"
local fitting = require "dpwb.classify.fitting"
local lists = require "dpwb.lists"
local native = require "dpwb.native.classify"
local preprocess = require "dpwb.native.preprocess"
local prediction = require "dpwb.native.prediction"
local sequence = require "dpwb.native.sequence"
local studies = require "dpwb.classify.study"
local views = require "dpwb.classify.views"

local guard = {}

---@class dpwb.Guard: dpwb.ClassMixture
---@field steps dpwb.ChainStep[]
---@field title string
---@field calibration dpwb.Calibration whose groups are the classes
---@field samples integer how many that rests on
---@field is_spectral boolean

---@class dpwb.GuardDistances: dpwb.Distances
---@field log_density dpwb.Sequence
---@field components dpwb.Sequence codes of those that the distances are from
---@field data dpwb.Data the rows in the guard's view

---What one candidate says of one fold.
---@class dpwb.GuardTrial
---@field distances dpwb.Sequence
---@field dimensions dpwb.Sequence
---@field log_density dpwb.Sequence
---@field offset number what the log density lacks for the further directions of the residual

-- So many of the held-out rows may be wild without widening the model.
local TRIMMED = 0.05

---Each row's most probable component within its class.
---@param fitted dpwb.ClassMixture
---@param rows table
---@param classes dpwb.Sequence codes
---@return dpwb.Sequence codes
local function components_within(fitted, rows, classes)
  local class_of = fitted.class_of
  local has_one_each = class_of[#class_of] == #class_of
  if has_one_each then return classes end
  local chosen = {}
  local found = prediction.assign(rows, fitted.state.mixture, { posterior = true })
  for i, posterior in ipairs(found.posterior) do
    local class = classes[i]
    local best = class
    for k, g in ipairs(class_of) do
      if g == class and posterior[k] > posterior[best] then best = k end
    end
    chosen[i] = best
  end
  return studies.codes(chosen, #chosen)
end

---@param fitted dpwb.ClassMixture
---@param data dpwb.Data of the view
---@param classes dpwb.Sequence codes
---@return dpwb.GuardDistances
local function distances_of(fitted, data, classes)
  local rows = fitting.rows_for(fitted, data)
  rows.known = components_within(fitted, rows, classes)
  rows.known_classes = #fitted.class_of
  local wanted = { distances = true, dimensions = true, log_density = true }
  local found = prediction.assign(rows, fitted.state.mixture, wanted)
  found.labels = classes
  found.components = rows.known
  found.data = data
  return found
end

---The residual of a reduced view is one column, and stands for all the directions that are left.
---@param fitted dpwb.ClassMixture
---@param view dpwb.View
---@param held_out {data: dpwb.Data, classes: dpwb.Sequence, cells?: dpwb.Sequence}
---@return dpwb.GuardTrial
function guard.try(fitted, view, held_out)
  local found = distances_of(fitted, held_out.data, held_out.classes)
  local variance = fitted.ridge * view.scale[1] ^ 2
  return {
    distances = found.distances,
    dimensions = held_out.cells or found.dimensions,
    log_density = found.log_density,
    offset = -(view.width - #view.data.names) / 2 * math.log(variance),
  }
end

---@param trials dpwb.GuardTrial[] of one candidate
---@return number
local function held_out_likelihood(trials)
  local pieces, count, offsets = {}, 0, 0
  for k, trial in ipairs(trials) do
    pieces[k] = trial.log_density
    count = count + #trial.log_density
    offsets = offsets + #trial.log_density * trial.offset
  end
  return native.trimmed_mean(pieces, count, TRIMMED) + offsets / count
end

---@param trials dpwb.GuardTrial[]
---@param key string
---@return dpwb.Sequence
local function joined(trials, key)
  local values = {}
  for _, trial in ipairs(trials) do
    lists.extend(values, trial[key])
  end
  return sequence.numbers(values)
end

---The variance of the logs of the held-out distances. The less it is, the closer a
---limit can be drawn. Unlike a likelihood, it compares views.
---@param trials dpwb.GuardTrial[]
---@return number
local function looseness(trials)
  local dimensions = joined(trials, "dimensions")
  local sum, squares, count = 0, 0, 0
  for i, distance in ipairs(joined(trials, "distances")) do
    if distance > 0 then
      local value = math.log(distance / dimensions[i])
      sum, squares, count = sum + value, squares + value ^ 2, count + 1
    end
  end
  return count > 0 and squares / count - (sum / count) ^ 2 or 0
end

---In each view the candidate with the best held-out likelihood, and of those the tightest.
---docs/methods.md: The guard of a classifier.
---@param entries dpwb.Entry[]
---@return dpwb.Entry
function guard.choose(entries)
  local order, best, highest = {}, {}, {}
  for _, entry in ipairs(entries) do
    local score = held_out_likelihood(entry.trials)
    if not best[entry.view] then table.insert(order, entry.view) end
    if not best[entry.view] or score > highest[entry.view] then
      best[entry.view], highest[entry.view] = entry, score
    end
  end
  local chosen = best[order[1]]
  for k = 2, #order do
    local rival = best[order[k]]
    if looseness(rival.trials) < looseness(chosen.trials) then chosen = rival end
  end
  return chosen
end

---Gives the guard its law, and returns the typicality of the held-out rows.
---@param self dpwb.Guard
---@param trials dpwb.GuardTrial[]
---@param classes dpwb.Sequence codes, of the held-out rows
---@return dpwb.Sequence
function guard.calibrate(self, trials, classes)
  local held_out = { labels = classes }
  held_out.distances = joined(trials, "distances")
  held_out.dimensions = joined(trials, "dimensions")
  self.calibration = prediction.calibrate(self.state.mixture, held_out)
  return guard.typicality(self, held_out)
end

---@param self dpwb.Guard
---@param rows dpwb.Distances
---@return dpwb.Sequence
function guard.typicality(self, rows)
  local tails = prediction.typicality(self.state.mixture, self.calibration, rows)
  return native.allow(tails, self.samples)
end

---@param self dpwb.Guard
---@param data dpwb.Data
---@param classes dpwb.Sequence
---@return dpwb.Data
local function without_unmeasured(self, data, classes)
  local columns = lists.copy(data.columns)
  for g, positions in ipairs(self.state.unmeasured or {}) do
    for _, j in ipairs(positions) do
      local values = lists.copy(columns[j])
      for i, class in ipairs(classes) do
        if class == g then values[i] = 0 / 0 end
      end
      columns[j] = sequence.numbers(values)
    end
  end
  return { names = data.names, columns = columns, rows = data.rows }
end

---Rows after the guard's steps, but not yet reduced.
---@param self dpwb.Guard
---@param data dpwb.Data
---@return dpwb.Data
function guard.prepare(self, data)
  return chain.apply((views.split(self.steps)), data)
end

---How far each row lies from its class.
---@param self dpwb.Guard
---@param prepared dpwb.Data
---@param classes dpwb.Sequence codes
---@return dpwb.GuardDistances
function guard.measure(self, prepared, classes)
  local _, reduction = views.split(self.steps)
  local data = without_unmeasured(self, chain.apply(reduction, prepared), classes)
  local found = distances_of(self, data, classes)
  if reduction[1] then found.dimensions = preprocess.count_cells(prepared) end
  return found
end

return guard
