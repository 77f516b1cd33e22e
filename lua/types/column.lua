---@meta dpwb.native.column

local column = {}

---Native numbers, in which NaN stands for nil and false; or nil and where something else is.
---@param values dpwb.Sequence
---@param length? integer
---@return dpwb.Sequence
---@return integer?
function column.numbers(values, length) end

---A text column; or nil and where something other than a string or a missing item is.
---@param values dpwb.Sequence
---@param length? integer
---@return dpwb.Sequence
---@return integer?
function column.texts(values, length) end

---Codes and their levels; or nil and where something other than a label is.
---@param values dpwb.Sequence
---@param length? integer
---@return dpwb.Sequence
---@return any
function column.labels(values, length) end

---@param codes dpwb.Sequence
---@return any[]?
function column.levels(codes) end

---How many items have each code.
---@param codes dpwb.Sequence
---@param level_count integer
---@return dpwb.Sequence
function column.count_codes(codes, level_count) end

---@param matrix dpwb.Sequence native
---@return dpwb.Sequence[]
function column.of_matrix(matrix) end

---@param numbers dpwb.Sequence
---@return integer?
function column.first_infinite(numbers) end

---@param x any
---@return integer? columns if it is a native matrix of finite numbers, and is not distributed
function column.finite_width(x) end

---@param values dpwb.Sequence native numbers or codes
---@return integer count
---@return integer? first
function column.missing(values) end

---@param numbers dpwb.Sequence
---@param center number
---@param scale number
---@return dpwb.Sequence
function column.standardized(numbers, center, scale) end

---@param data dpwb.Data
---@param weights? dpwb.Sequence
---@return dpwb.Moments[]
function column.moments(data, weights) end

---The positions of columns that follow from the others, as a set.
---@param data dpwb.Data
---@param weights dpwb.Sequence?
---@param moments table<"count"|"mean"|"variance", dpwb.Sequence> of the columns
---@return table<integer, true>
function column.dependent(data, weights, moments) end

---Each column's weighted sum of products with the one at `position`, after centring and scaling.
---@param data dpwb.Data in which a missing cell makes a sum NaN
---@param position integer
---@param weights? dpwb.Sequence
---@return dpwb.Sequence
function column.products(data, position, weights) end

---The largest positive integer key, or 0.
---@param list table
---@return integer
function column.last_key(list) end

---The mean and variance are there if the column has wild cells, and are those of the others.
---@alias dpwb.ColumnRange {low: number, high: number, mean: number?, variance: number?}

---The range of each column, less its wild cells.
---@param data dpwb.Data
---@param weights? dpwb.Sequence
---@return dpwb.ColumnRange[]
function column.ranges(data, weights) end

return column
