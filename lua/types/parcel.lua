---@meta dpwb.native.parcel

---@class dpwb.native.parcel
---@field block_rows integer
local parcel = {}

---The values of a native sequence, or `count` of them from `first` on, without its levels.
---@param sequence dpwb.Sequence
---@param first? integer
---@param count? integer
---@return string
function parcel.pack(sequence, first, count) end

---@param bytes string
---@param levels? any[]
---@return dpwb.Sequence
function parcel.unpack(bytes, levels) end

---@param value string|dpwb.Sequence
---@param rows_before? integer of a rank's share of a sequence
---@return integer
function parcel.checksum(value, rows_before) end

return parcel
