---@meta dpwb.native.simulate

local simulate = {}

---@param options {rows: integer, columns: integer, groups: integer, seed?: integer}
---@return dpwb.Sequence[] columns
---@return dpwb.Sequence labels
function simulate.groups(options) end

return simulate
