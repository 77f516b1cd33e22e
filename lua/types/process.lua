---@meta dpwb.native.process

local process = {}

---@param customers integer
---@param options {alpha: number, discount: number, seed?: integer}
---@return dpwb.Sequence labels
---@return integer[] sizes
function process.seat(customers, options) end

---@param count integer
---@param options {alpha: number, discount: number, seed?: integer}
---@return dpwb.Sequence weights
---@return number remainder
function process.break_stick(count, options) end

---@param count integer
---@param options {seed?: integer}
---@return number[]
function process.normals(count, options) end

---@param count integer
---@param options {seed?: integer}
---@return string[]
function process.colors(count, options) end

---The sequence of values[labels[i]], which keeps the list `values`.
---@param labels dpwb.Sequence
---@param values any[]
---@return dpwb.Sequence
function process.draws(labels, values) end

return process
