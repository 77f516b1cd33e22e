---@meta dpwb.native.metrics

---Each comparison takes the codes and the group count of one labelling, and then of the other.
---@class dpwb.native.metrics
---@field agreement fun(...): {rand: number, ari: number, nmi: number, vi: number}
---@field counts fun(...): integer[][]
---@field count_matched fun(...): integer
---@field count_equal fun(...): integer also takes each first group's namesake in the second, or 0
local metrics = {}

---@param data dpwb.Data
---@param codes dpwb.Sequence
---@param groups integer
---@return dpwb.Sequence widths
function metrics.silhouette(data, codes, groups) end

return metrics
