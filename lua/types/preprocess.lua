---@meta dpwb.native.preprocess

local preprocess = {}

---Applies a step of src/preprocess/spectra.h to the raw values.
---@param data dpwb.Data
---@param step table its kind, and its reference, order, window and derivative
---@return dpwb.Sequence[] columns
function preprocess.rows(data, step) end

---A function of (value - center) / scale. The log of a number that is not positive is -inf.
---@param data {columns: dpwb.Sequence[], center?: dpwb.Sequence, scale?: dpwb.Sequence}
---@param name "plain"|"log"|"asinh"
---@return dpwb.Sequence[] columns
function preprocess.cells(data, name) end

---How many cells each row has.
---@param data dpwb.Data
---@return dpwb.Sequence
function preprocess.count_cells(data) end

---The leading principal axes about data.center, one after another. data.weights may be given.
---@param data dpwb.Data
---@param count integer the most
---@return {axes: dpwb.Sequence, variances: dpwb.Sequence, total: number}
function preprocess.principal(data, count) end

---The scores on each axis, and last the distance from their span.
---@param data dpwb.Data without missing cells
---@param axes dpwb.Sequence
---@return dpwb.Sequence[] columns
function preprocess.project(data, axes) end

return preprocess
