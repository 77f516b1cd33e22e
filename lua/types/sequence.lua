---@meta dpwb.native.sequence

---Anything that supports #, [i] and ipairs: a Lua list, or a native sequence or matrix.
---@alias dpwb.Sequence any[]

local sequence = {}

---@param values dpwb.Sequence all of them numbers
---@return dpwb.Sequence
function sequence.numbers(values) end

---@param rows dpwb.Sequence[] at least one, and all as long as the first
---@return dpwb.Sequence
function sequence.matrix(rows) end

---nil for anything but a native sequence.
---@param value any
---@return "numbers"|"codes"|"matrix"|nil
function sequence.kind(value) end

return sequence
