---@meta dpwb.native.random

local random = {}

---@param options {count?: integer, seed?: integer}
---@param distribution string
---@param first number
---@param second? number
---@return number|dpwb.Sequence
function random.draw(options, distribution, first, second) end

---@param options {count?: integer, seed?: integer}
---@param alphas dpwb.Sequence native
---@return dpwb.Sequence matrix
function random.dirichlet(options, alphas) end

---@param options {seed?: integer}
---@param count integer
---@return dpwb.Sequence
function random.permutation(options, count) end

return random
