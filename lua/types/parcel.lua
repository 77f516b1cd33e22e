---@meta dpwb.native.parcel

---@class dpwb.native.parcel
local parcel = {}

---The values of a native sequence, without its levels.
---@param sequence dpwb.Sequence
---@return string
function parcel.pack(sequence) end

---@param bytes string
---@param levels? any[]
---@return dpwb.Sequence
function parcel.unpack(bytes, levels) end

---@param value string|dpwb.Sequence
---@return integer
function parcel.checksum(value) end

return parcel
