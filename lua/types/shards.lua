---@meta dpwb.native.shards

---@class dpwb.native.shards
local shards = {}

---The rows that this rank holds of so many.
---@param total integer
---@return integer first
---@return integer last
function shards.range(total) end

---Makes columns of this rank's rows the shards of distributed ones.
---@param columns dpwb.Sequence[]
---@param total integer
function shards.distribute(columns, total) end

---@param columns dpwb.Sequence[]
---@return boolean whether any of them is
function shards.is_distributed(columns) end

---This rank's rows of some columns, at least one of them distributed.
---@param columns dpwb.Sequence[]
---@return dpwb.Sequence[]
---@return boolean is_distributed whether other ranks hold the rest
function shards.own(columns) end

return shards
