-- Fits, grids and predictions as a checkpoint keeps them: in terms that do not depend on the engine,
-- so that later versions can read them. docs/clusters.md describes the format.
local Frame = require "dpwb.data.frame"
local saved = require "dpwb.mixture.saved"
local training = require "dpwb.mixture.training"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"
---@class dpwb.Grid
local Grid = require "dpwb.mixture.grid"
---@class dpwb.Prediction
local Prediction = require "dpwb.mixture.prediction"

---@class dpwb.StoredRows
---@field names string[]
---@field columns dpwb.Sequence[]
---@field others? dpwb.OtherColumn[]
---@field standardized boolean
---@field transform? string
---@field weights? dpwb.Sequence
---@field known? dpwb.Sequence each row's position in `classes`, or false
---@field classes? dpwb.Label[]
---@field prior? dpwb.MixturePrior
---@field fixed? dpwb.Fixed
---@field noise? {volume: number?}
---@field covariates? dpwb.Frame

---@class dpwb.StoredFit
---@field model table the document of a saved model
---@field rows? dpwb.StoredRows
---@field cell dpwb.Cell
---@field trace? dpwb.Sequence
---@field unfinished? {headroom: number, options: table} of a grid's cell

---Has a conversion made once for each table, so that fits of the same rows go on sharing them.
---@param convert fun(value: table): table
---@return fun(value: table?): table
local function once_each(convert)
  local converted = setmetatable({}, { __mode = "k" })
  return function(value)
    if value and not converted[value] then converted[value] = convert(value) end
    return converted[value]
  end
end

local store_rows = once_each(function(data)
  return {
    names = data.source._names,
    columns = data.source._columns,
    others = data.others,
    standardized = data.standardized,
    transform = data.blocks.transform,
    weights = data.weights,
    known = data.known,
    classes = data.classes,
    prior = data.prior,
    fixed = data.fixed,
    noise = data.noise,
    covariates = data.covariate_frame,
  }
end)

local restore_rows = once_each(function(rows)
  local known = rows.known and {}
  for i, position in ipairs(rows.known or {}) do
    known[i] = position and rows.classes[position]
  end
  local options = { standardize = rows.standardized, row_weights = rows.weights, known = known }
  options.keeps_columns = true
  options.transform = rows.transform
  options.others = rows.others or {}
  options.prior = rows.prior
  options.fixed = rows.fixed
  options.noise = rows.noise
  options.covariates = rows.covariates
  return training.new(Frame.new(rows.names, rows.columns), options)
end)

---A fit that has its rows calibrates itself when it needs to.
---@param fit dpwb.Fit
---@return dpwb.StoredFit
function Fit.__store(fit)
  local state = fit._state
  return {
    model = saved.document(fit, not state.data and state.calibration),
    rows = store_rows(state.data),
    cell = state.cell,
    trace = state.trace,
  }
end

---@param stored dpwb.StoredFit
---@return dpwb.Fit
function Fit.__restore(stored)
  local state = saved.read_state(stored.model)
  state.cell = stored.cell
  state.trace = stored.trace
  state.data = restore_rows(stored.rows)
  if state.data then
    -- The parameters are in the units of the version that fitted them.
    state.data.center, state.data.scale = state.center, state.scale
    state.data.given = state.given
    state.data.reading = state.reading
    state.calibration = state.calibration or nil
  end
  return Fit.from_state(state)
end

---@param grid dpwb.Grid
---@return {cells: dpwb.Cell[], rows: dpwb.StoredRows, fits: dpwb.StoredFit[]}
function Grid.__store(grid)
  local fits = {}
  for _, cell in ipairs(grid.cells) do
    if cell.loglik then
      local stored = Fit.__store(grid:_fit_so_far(cell))
      stored.unfinished = grid._estimates[cell].unfinished
      stored.cell = cell -- by which the restored grid finds it
      table.insert(fits, stored)
    end
  end
  return { cells = grid.cells, rows = store_rows(grid._data), fits = fits }
end

---@param stored {cells: dpwb.Cell[], rows: dpwb.StoredRows, fits: dpwb.StoredFit[]}
---@return dpwb.Grid
function Grid.__restore(stored)
  local estimates = {}
  for _, fit in ipairs(stored.fits) do
    estimates[fit.cell] = Fit.__restore(fit)._state -- which has all the fields of an estimate
    estimates[fit.cell].unfinished = fit.unfinished
  end
  local data = restore_rows(stored.rows)
  return Grid.new { cells = stored.cells, data = data, estimates = estimates, options = {} }
end

---@param prediction dpwb.Prediction
---@return {fit: dpwb.StoredFit, outputs: table}
function Prediction.__store(prediction)
  return { fit = Fit.__store(Fit.from_state(prediction._state)), outputs = prediction._rows }
end

---@param stored {fit: dpwb.StoredFit, outputs: table}
---@return dpwb.Prediction
function Prediction.__restore(stored)
  return Prediction.new(Fit.__restore(stored.fit)._state, stored.outputs)
end
