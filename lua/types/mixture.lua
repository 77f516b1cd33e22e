---@meta dpwb.native.mixture

-- Sizes and the ranges of codes are trusted: lua/dpwb/mixture checks them.
local mixture = {}

---The values are the weights, the degrees of freedom, the means, and then each group's spread: a
---covariance, or its noise and `rank` rows of loadings.
---@class dpwb.NativeMixture
---@field groups integer
---@field columns integer
---@field is_dense boolean
---@field rank integer
---@field is_t boolean
---@field values dpwb.Sequence

---With labels, a posterior or a donor a cell runs once. Either all cells of a search have one of
---these or none has, apart from hints.
---@class dpwb.NativeCell
---@field structure "eigen"|"factor"
---@field volume? integer
---@field shape? integer
---@field orientation? integer
---@field tails? integer
---@field groups integer
---@field factors? integer
---@field labels? dpwb.Sequence codes; a missing one leaves its row out of the first step
---@field posterior? dpwb.Sequence numbers, row by row
---@field donor? dpwb.NativeMixture
---@field is_hint? boolean the donor is an earlier optimum, there for its neighbours' sake

---The fields from `hits` on are there if the cell has a score.
---@class dpwb.NativeResult
---@field verdict string
---@field starts integer
---@field column? integer the one to blame
---@field needed? integer rows
---@field hits? integer
---@field loglik? number in standardized units, as the trace is
---@field log_certainty? number
---@field entropy? number
---@field is_df_held? boolean
---@field trace? dpwb.Sequence
---@field mixture? dpwb.NativeMixture

---If a column copies another, the report names both and nothing is fitted.
---@param data dpwb.Training
---@param cells dpwb.NativeCell[]
---@param options table starts, seed, tolerance, max_iterations, accelerate and on_iteration
---@return dpwb.NativeResult[]
---@return {count: number, copy?: integer, original?: integer} report
function mixture.search(data, cells, options) end

---Codes that read as map[code], or as the override where that is not missing.
---@param codes dpwb.Sequence
---@param map integer[]
---@param overrides? dpwb.Sequence codes
---@return dpwb.Sequence
function mixture.recode(codes, map, overrides) end

---@param model dpwb.NativeCell
---@param columns integer
---@return integer
function mixture.parameter_count(model, columns) end

return mixture
