---@meta dpwb.native.levels

-- A text column counts as the positions of its levels.
local levels = {}

---The most levels that a column may have.
---@type integer
levels.MOST = nil

---The distinct values, rising; or nothing if there are more than `most`.
---@param column dpwb.Sequence
---@param most integer
---@return number[]?
function levels.find(column, most) end

---@param column dpwb.Sequence
---@param values dpwb.Sequence rising
---@param codes dpwb.Sequence what each becomes
---@param otherwise? number what any other becomes; without it, they stay
---@return dpwb.Sequence
---@return integer others
function levels.encode(column, values, codes, otherwise) end

---@param codes dpwb.Sequence numbers from 0
---@param texts string[]
---@return dpwb.Sequence
function levels.as_text(codes, texts) end

---The numbers, with those of `others` in their gaps.
---@param numbers dpwb.Sequence
---@param others dpwb.Sequence
---@return dpwb.Sequence
function levels.fill(numbers, others) end

---@param numbers dpwb.Sequence
---@param most number
---@return integer? row
function levels.first_not_count(numbers, most) end

---For each column, the values that far too many cells hold, rising.
---@param data dpwb.Data
---@param weights? dpwb.Sequence
---@return number[][]
function levels.heaps(data, weights) end

return levels
