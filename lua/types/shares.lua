---@meta dpwb.native.shares

---@class dpwb.native.shares
local shares = {}

---The rows that this rank holds of so many.
---@param total integer
---@return integer first
---@return integer last
function shares.range(total) end

---Makes columns of this rank's rows the shares of distributed ones.
---@param columns dpwb.Sequence[]
---@param total integer
function shares.distribute(columns, total) end

---@param columns dpwb.Sequence[]
---@return boolean whether any of them is
function shares.is_distributed(columns) end

---This rank's rows of some columns, at least one of them distributed.
---@param columns dpwb.Sequence[]
---@return dpwb.Sequence[]
---@return boolean is_spread whether other ranks hold the rest
function shares.own(columns) end

return shares
