---@meta dpwb.native.mixture

local mixture = {}

---The plain numbers are the first columns. The list has the blocks that follow them.
---@class dpwb.Blocks
---@field numbers integer
---@field background? {density: string, is_learned: boolean, low: dpwb.Sequence?, width: dpwb.Sequence?}
---@field covariates? integer the slopes of each group
---@field transform? "power" of those
---@field levels? integer[] for each further column, how many categories it has or 0
---@field [integer] {density: string, columns: integer}

---@class dpwb.NativeModel
---@field blocks dpwb.Blocks
---@field groups integer
---@field structure "eigen"|"factor"
---@field volume? integer
---@field shape? integer
---@field orientation? integer
---@field tails? integer
---@field factors? integer

---@class dpwb.NativeMixture: dpwb.NativeModel
---@field values dpwb.Sequence in a layout that only C knows

---Each component's parameters by name. One of more than a number has an item for each column.
---@param fitted dpwb.NativeMixture
---@param only? string
---@return dpwb.Components
function mixture.components(fitted, only) end

---@param model dpwb.NativeModel
---@param components dpwb.Component[]
---@param is_partial? boolean whether parameters may be left out, and are then NaN
---@return dpwb.Sequence
function mixture.values(model, components, is_partial) end

---@param model dpwb.NativeModel
---@return integer
function mixture.parameter_count(model) end

---@type integer
mixture.MOST_COVARIATES = nil

---The values, with the intercepts and slopes as log odds against the first group, in the covariates'
---own units.
---@param fitted dpwb.NativeMixture
---@param data {covariates: dpwb.NativeCovariates}
---@return dpwb.Sequence
function mixture.coefficients(fitted, data) end

---Codes that read as map[code], or as the override where that is not missing.
---@param codes dpwb.Sequence
---@param map integer[]
---@param overrides? dpwb.Sequence codes
---@return dpwb.Sequence
function mixture.recode(codes, map, overrides) end

---A value transformed, or taken back.
---@param curve dpwb.Curve
---@param value number
---@param is_inverse? boolean
---@return number
function mixture.bend(curve, value, is_inverse) end

---@param curve dpwb.Curve
---@param numbers dpwb.Sequence native
---@return dpwb.Sequence bent
---@return dpwb.Sequence log_slopes
function mixture.bend_column(curve, numbers) end

return mixture
