-- How far out genuine new rows lie, which is farther than the rows that a mixture was fitted to.
local background = require "dpwb.mixture.background"
local cells = require "dpwb.mixture.cells"
local engine = require "dpwb.native.mixture"
local input = require "dpwb.data.input"
local native = require "dpwb.native.prediction"
local parameters = require "dpwb.mixture.parameters"
local progress = require "dpwb.progress"
local sequence = require "dpwb.native.sequence"
local training = require "dpwb.mixture.training"

local calibration = {}

local FOLDS = 10
local MOST_HELD_OUT = 10000
-- With this many cells for each parameter, and rows, fitted rows lie as far out as new ones.
local AMPLE_CELLS, AMPLE_ROWS = 200, 1000

local DISTANCES = { labels = true, distances = true, dimensions = true }
local REFIT = { starts = 1, seed = 1, max_iterations = 1000, accelerate = true }

---That of a mixture whose parameters are known exactly.
---@param components dpwb.Component[]
---@return dpwb.Calibration
function calibration.exact(components)
  local scales, inverse_df, none = {}, {}, sequence.numbers {}
  for g, component in ipairs(components) do
    scales[g], inverse_df[g] = 1, 1 / (component.df or math.huge)
  end
  return {
    scales = sequence.numbers(scales),
    inverse_df = sequence.numbers(inverse_df),
    tails = none,
    levels = none,
  }
end

---Evenly spaced rows that have a cell, each as often as its weight says.
---@param data dpwb.Training
---@param weights dpwb.Sequence?
---@param fitted dpwb.Distances
---@return integer[]
local function pick_rows(data, weights, fitted)
  local total, positive = data.rows, data.rows
  for _, weight in ipairs(weights or {}) do
    total, positive = total + weight - 1, positive - (weight > 0 and 0 or 1)
  end
  local step = total / math.min(positive, MOST_HELD_OUT)
  local picks, reached, target = {}, 0, step / 2
  for row = 1, data.rows do
    reached = reached + (weights and weights[row] or 1)
    while target < reached do
      if fitted.dimensions[row] > 0 then table.insert(picks, row) end
      target = target + step
    end
  end
  return picks
end

---Each fold takes a run of consecutive rows from each group. Replicates of one sample tend to be
---neighbours, and one left in would vouch for another.
---@param picks integer[]
---@param labels dpwb.Sequence
---@return integer[][]
local function make_folds(picks, labels)
  local sizes, seen, fold_of, folds = {}, {}, {}, {}
  for _, row in ipairs(picks) do
    sizes[labels[row]] = (sizes[labels[row]] or 0) + 1
  end
  for k = 1, FOLDS do
    folds[k] = {}
  end
  for _, row in ipairs(picks) do
    local group = labels[row]
    seen[group] = (seen[group] or -1) + 1
    fold_of[row] = fold_of[row] or seen[group] * FOLDS // sizes[group] + 1
    table.insert(folds[fold_of[row]], row)
  end
  return folds
end

---The distances of all rows under a refit without some of them; nil if that has no proper fit.
---@param state dpwb.FitState
---@param left_out integer[]
---@return dpwb.Distances?
local function distances_without(state, left_out)
  local data, cell, weights = assert(state.data), state.cell, {}
  for row = 1, data.rows do
    weights[row] = data.weights and data.weights[row] or 1
  end
  for _, row in ipairs(left_out) do
    weights[row] = 0
  end
  local rest = setmetatable({ weights = sequence.numbers(weights) }, { __index = data })
  local request = cells.native(cell, data.blocks) --[[@as dpwb.NativeRequest]]
  request.warm_start = state.mixture
  local values = training.search(rest, { request }, REFIT)[1].values
  local as_new = { columns = data.columns, center = data.center, scale = data.scale }
  as_new.covariates = data.covariates
  return values and native.assign(as_new, parameters.mixture(state.mixture, values), DISTANCES)
end

---@class dpwb.HeldOut
---@field labels integer[]
---@field distances number[]
---@field dimensions number[]

---@param held_out dpwb.HeldOut
---@param rows integer[]
---@param labels dpwb.Sequence
---@param found dpwb.Distances
local function collect(held_out, rows, labels, found)
  for _, row in ipairs(rows) do
    table.insert(held_out.labels, labels[row])
    table.insert(held_out.distances, found.distances[row])
    table.insert(held_out.dimensions, found.dimensions[row])
  end
end

---@param rows integer[]
---@param labels dpwb.Sequence
---@param sizes dpwb.Sequence
---@return integer[]
local function without_smallest_group(rows, labels, sizes)
  local smallest, kept = math.huge, {}
  for _, row in ipairs(rows) do
    smallest = math.min(smallest, sizes[labels[row]])
  end
  for _, row in ipairs(rows) do
    if sizes[labels[row]] > smallest then table.insert(kept, row) end
  end
  return kept
end

---A group that cannot spare its rows keeps them, and the rest of the fold is tried again.
---docs/methods.md: Typicality.
---@param state dpwb.FitState
---@param picks integer[]
---@param fitted table
---@param held_out dpwb.HeldOut
local function cross_validate(state, picks, fitted, held_out)
  local bar <close> = progress("calibrating typicality", FOLDS)
  for _, fold in ipairs(make_folds(picks, fitted.labels)) do
    while #fold > 0 do
      local found = distances_without(state, fold)
      if found then collect(held_out, fold, fitted.labels, found) end
      fold = found and {} or without_smallest_group(fold, fitted.labels, fitted.sizes)
    end
    bar:step()
  end
end

---@param state dpwb.FitState
---@return dpwb.Calibration|false
local function estimate(state)
  local data, cell = assert(state.data), state.cell
  local wanted = { labels = true, distances = true, dimensions = true, sizes = true }
  wanted.nearest = background.is_in(state)
  local fitted = native.assign(data, state.mixture, wanted)
  fitted.labels = fitted.nearest or fitted.labels
  local picks = pick_rows(data, background.member_weights(state), fitted)
  local held_out = { labels = {}, distances = {}, dimensions = {} }
  local fewest_cells = math.min(table.unpack(fitted.sizes, 1, cell.groups)) * #data.columns
  if
    fewest_cells >= AMPLE_CELLS * cell.parameter_count / cell.groups and state.count > AMPLE_ROWS
  then
    collect(held_out, picks, fitted.labels, fitted)
  else
    cross_validate(state, picks, fitted, held_out)
  end
  return #held_out.labels > 2
    and native.calibrate(state.mixture, {
      labels = engine.recode(input.labels(held_out.labels)),
      distances = sequence.numbers(held_out.distances),
      dimensions = sequence.numbers(held_out.dimensions),
    })
end

---A fit's calibration, which is made once; false if it has too few rows to leave any out.
---@param state dpwb.FitState
---@return dpwb.Calibration|false
function calibration.of(state)
  if state.calibration == nil then state.calibration = estimate(state) end
  return state.calibration
end

return calibration
