-- Where rows lie, for a classifier's plots.
local chain = require "dpwb.preprocess.chain"
local column = require "dpwb.native.column"
local discriminant_steps = require "dpwb.preprocess.discriminant"
local fail = require "dpwb.fail"
local fitting = require "dpwb.classify.fitting"
local guards = require "dpwb.classify.guard"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.preprocess"
local parameters = require "dpwb.mixture.parameters"
local prediction = require "dpwb.native.prediction"
local views = require "dpwb.classify.views"

local geometry = {}

-- A limit is sought among the distances from 2^-100 to 2^100.
local WIDEST_LOG2, BISECTIONS = 100, 30

---Rows as a mixture sees them, with each gap at its expectation.
---@param member dpwb.ClassMixture
---@param data dpwb.Data of its view
---@return dpwb.Data
local function whole_rows(member, data)
  local rows = fitting.rows_for(member, data)
  rows.columns = prediction.assign(rows, member.state.mixture, { imputed = true }).imputed
  return { names = member.state.columns, columns = native.cells(rows, "plain"), rows = data.rows }
end

---The same from the classifier's own columns, and without a residual.
---@param member dpwb.Member|dpwb.Guard
---@param rows dpwb.Data
---@return dpwb.Data
local function seen(member, rows)
  local whole = whole_rows(member, chain.apply(member.steps, rows))
  local width = #whole.names - (whole.names[#whole.names] == "residual" and 1 or 0)
  whole.names = lists.first(whole.names, width)
  whole.columns = lists.first(whole.columns, width)
  return whole
end

---Whether the rows vary in two directions or more.
---@param state dpwb.ClassifierState
---@param data dpwb.Data
---@return boolean
function geometry.has_plane(state, data)
  return #chain.fit(chain.parse { "pca:2" }, seen(state.members[1] or state.guard, data))[1].variances
    == 2
end

---Finds two directions in some rows, as the leading mixture sees them. Two classes have but one
---discriminant direction, and the first principal one joins it.
---@param state dpwb.ClassifierState
---@param data dpwb.Data
---@param classes dpwb.Sequence? for discriminant directions
---@return fun(rows: dpwb.Data): dpwb.Sequence[] the scores on them
---@return string[] names
function geometry.directions(state, data, classes)
  local member = state.members[1] or state.guard
  local whole = seen(member, data)
  local principal = chain.fit(chain.parse { "pca:2" }, whole)
  if #principal[1].variances < 2 then fail "the rows vary in one direction only" end
  local codes, levels = input.labels(classes or {})
  if classes and #levels < 2 then fail "discriminant directions need two classes" end
  local discriminant = classes and discriminant_steps(whole, codes, member.ridge, 2)
  local count = discriminant and #discriminant[#discriminant].variances or 0
  local names = lists.first({ "discriminant 1", "discriminant 2" }, count)
  local function scores(rows)
    local own = seen(member, rows)
    local columns = discriminant and chain.apply(discriminant, own).columns or {}
    return lists.extend(columns, chain.apply(principal, own).columns)
  end
  return scores, lists.extend(names, { "principal component 1", "principal component 2" })
end

---The axes of a covariance that have more than its mean variance, and those variances.
---@param covariance number[][]
---@return dpwb.Sequence axes
---@return number[] variances
local function leading_axes(covariance)
  local p, trace, variances = #covariance, 0, {}
  for j, row in ipairs(covariance) do
    trace = trace + row[j]
  end
  -- As data about 0, a symmetric matrix has its own axes, and the squares of its values over p.
  local found = native.principal(input.numeric(covariance), p - 1)
  for k, square in ipairs(found.variances) do
    local variance = math.sqrt(square * p)
    if k == 1 or variance > trace / p then variances[k] = variance end
  end
  return found.axes, variances
end

---The part of each row's squared distance that lies along the axes that the guard models.
---@param guard dpwb.Guard
---@param found table from guard.measure
---@return number[]
local function distances_within(guard, found)
  local whole, within = whole_rows(guard, found.data), {}
  local is_reduced = select(2, views.split(guard.steps))[1]
  local p = #whole.columns
  for k, component in ipairs(parameters.unpack(guard.state.mixture)) do
    local axes, variances = leading_axes(component.covariance)
    whole.center = component.mean
    local scores = native.project(whole, axes)
    for i = 1, whole.rows do
      if found.components[i] == k and is_reduced then
        within[i] = found.distances[i] - whole.columns[p][i] ^ 2 / component.covariance[p][p]
      elseif found.components[i] == k then
        within[i] = 0
        for a, variance in ipairs(variances) do
          within[i] = within[i] + scores[a][i] ^ 2 / variance
        end
      end
    end
  end
  return within
end

---The squared distance at which each row would have this typicality.
---@param guard dpwb.Guard
---@param found dpwb.Distances
---@param level number
---@return dpwb.Sequence
local function limits(guard, found, level)
  local logs, trial = {}, { labels = found.labels, dimensions = found.dimensions }
  for step = 1, BISECTIONS do
    local distances = {}
    for i = 1, #found.labels do
      distances[i] = 2 ^ (logs[i] or 0)
    end
    trial.distances = column.numbers(distances)
    for i, typicality in ipairs(guards.typicality(guard, trial)) do
      logs[i] = (logs[i] or 0) + (typicality < level and -1 or 1) * WIDEST_LOG2 / 2 ^ step
    end
  end
  return trial.distances
end

---Each row's squared distance from its most probable class, in two parts. They are fractions of the
---limit, so a row is rejected if their sum is above 1.
---@param classification dpwb.Classification
---@return number[] within the model
---@return number[] from it
function geometry.distances(classification)
  local guard, found = classification._state.guard, classification._rows
  if #guard.state.columns < 2 then fail "one column has no distance from the model" end
  local within, from = distances_within(guard, found), {}
  for i, limit in ipairs(limits(guard, found, classification.level)) do
    local share = found.dimensions[i] > 0 and 1 / limit or 0 / 0
    from[i] = (found.distances[i] - within[i]) * share
    within[i] = within[i] * share
  end
  return within, from
end

return geometry
