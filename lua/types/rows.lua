---@meta dpwb.native.rows

-- Every sequence here is native, and indices count from 1.
local rows = {}

---The position of the first index that is not one of the rows.
---@param indices dpwb.Sequence
---@param count integer
---@return integer?
function rows.first_bad_index(indices, count) end

---@param column dpwb.Sequence
---@param indices dpwb.Sequence
---@return dpwb.Sequence
function rows.take(column, indices) end

---@param upper dpwb.Sequence
---@param lower dpwb.Sequence
---@return dpwb.Sequence
function rows.join_numbers(upper, lower) end

---@param upper dpwb.Sequence
---@param lower dpwb.Sequence
---@param levels dpwb.Sequence a text column of the upper's levels and then the lower's
---@return dpwb.Sequence
function rows.join_texts(upper, lower, levels) end

---Numbers that sort as the column does.
---@param column dpwb.Sequence
---@return dpwb.Sequence
function rows.sort_key(column) end

---@param keys dpwb.Sequence[]
---@param count integer
---@param descending boolean[]
---@return dpwb.Sequence indices
function rows.order(keys, count, descending) end

---The runs of equal keys in sorted order.
---@param keys dpwb.Sequence[]
---@param order dpwb.Sequence
---@return dpwb.Sequence first_rows
---@return dpwb.Sequence sizes
function rows.groups(keys, order) end

---@param numbers dpwb.Sequence
---@param order dpwb.Sequence
---@param sizes dpwb.Sequence
---@param statistic "mean"|"sd"|"median"|"min"|"max"|"sum"
---@return dpwb.Sequence
function rows.summarize(numbers, order, sizes, statistic) end

return rows
