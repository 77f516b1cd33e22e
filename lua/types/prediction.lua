---@meta dpwb.native.prediction

local prediction = {}

---@class dpwb.Distances
---@field labels dpwb.Sequence codes
---@field nearest? dpwb.Sequence codes of the most probable groups, if there is a background
---@field distances dpwb.Sequence squared Mahalanobis, to the most probable group
---@field dimensions dpwb.Sequence the number of cells present

---src/mixture/predict/typicality.h explains these. All are native numbers.
---@class dpwb.Calibration
---@field scales dpwb.Sequence
---@field inverse_df dpwb.Sequence
---@field tails dpwb.Sequence
---@field levels dpwb.Sequence

---Finite cells for a mixture of plain numbers, without covariates. They cannot be imputed.
---@alias dpwb.MatrixRows {matrix: dpwb.Sequence, center: dpwb.Sequence, scale: dpwb.Sequence}

---The outputs whose keys are true in `wanted`: labels, nearest, posterior, log_density, distances,
---dimensions, scores, sizes, certainties, cell_counts and imputed. `wanted.names` are what the labels read as,
---and `wanted.unmeasured`, which needs the labels, lists the columns that each never had. The output
---`is_finite` is false if the log-likelihood has overflowed; `loglik` is in standardized units.
---@param data dpwb.Data|dpwb.MatrixRows
---@param mixture dpwb.NativeMixture
---@param wanted table
---@return table
function prediction.assign(data, mixture, wanted) end

---@param mixture dpwb.NativeMixture
---@param options table rows, center and scale; perhaps names, unmeasured, covariates and seed
---@return dpwb.Sequence[] columns
---@return dpwb.Sequence labels
function prediction.draw(mixture, options) end

---@param mixture dpwb.NativeMixture
---@param held_out dpwb.Distances
---@return dpwb.Calibration
function prediction.calibrate(mixture, held_out) end

---@param mixture dpwb.NativeMixture
---@param calibration dpwb.Calibration
---@param rows dpwb.Distances
---@return dpwb.Sequence
function prediction.typicality(mixture, calibration, rows) end

return prediction
