---@meta dpwb.native.evidence

-- The data's rows are those that the fit was made from. Every function's options have seed,
-- tolerance, max_iterations, accelerate, replicates and heap_columns.
local evidence = {}

---Each sequence has an item for each number that is measured.
---@class dpwb.NativeSpread
---@field estimate dpwb.Sequence
---@field se dpwb.Sequence
---@field lower dpwb.Sequence
---@field upper dpwb.Sequence
---@field failures table<string, integer> by status

---@param data dpwb.Training
---@param requests dpwb.NativeRequest[] the fit's
---@param fit dpwb.NativeMixture
---@param options table also method, level, level_values and has_covariances
---@return dpwb.NativeSpread as src/mixture/evidence/estimates.h lays it out
function evidence.bootstrap(data, requests, fit, options) end

---@param data dpwb.Training whose last covariates are the further columns
---@param requests dpwb.NativeRequest[] the fit's
---@param fit dpwb.NativeMixture
---@param options table also method, level, and the number of levels of each further column
---@return dpwb.NativeSpread by column, level and group
---@return {statistic: number, df: number, p_value: number}[]
function evidence.relate(data, requests, fit, options) end

---@param data dpwb.Training
---@param requests dpwb.NativeRequest[] of the fewer groups, and of the more
---@param fit dpwb.NativeMixture of the fewer
---@param options table also starts, statistic, may_stop and label
---@return dpwb.RatioTest with p_value, replicates and failed
function evidence.test(data, requests, fit, options) end

return evidence
