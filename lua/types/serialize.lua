---@meta dpwb.native.serialize

---@class dpwb.native.serialize
local serialize = {}

---What tells native sequences of the same values apart.
---@param sequence dpwb.Sequence
---@return string
function serialize.shape(sequence) end

---The values of a native sequence, without its levels.
---@param sequence dpwb.Sequence
---@return string
function serialize.pack(sequence) end

---@param bytes string
---@param levels? any[]
---@return dpwb.Sequence
function serialize.unpack(bytes, levels) end

---@param value string|dpwb.Sequence
---@return integer
function serialize.checksum(value) end

return serialize
