---@meta dpwb.native.prior

local prior = {}

---As the engine sees the plain numbers.
---@class dpwb.NativePrior
---@field rows number
---@field shrinkage number
---@field variance dpwb.Sequence
---@field blur dpwb.Sequence the variance that each cell is taken to have

---For each plain number, as the engine sees it.
---@param data dpwb.Training
---@return dpwb.Sequence variances between neighbouring rows
---@return dpwb.Sequence steps of a rating scale, or 0
function prior.local_variances(data) end

return prior
