---@meta dpwb.native.plot

-- Every sequence here is native.
local plot = {}

---The least and greatest finite number, or Inf and -Inf; and whether all of those are whole.
---@param numbers dpwb.Sequence
---@return number low
---@return number high
---@return boolean is_whole
function plot.extent(numbers) end

---The rows in which one of the columns is missing or infinite.
---@param ... dpwb.Sequence
---@return integer
function plot.count_incomplete(...) end

---@alias dpwb.plot.Cells {low: number, high: number, cells: integer}

---One row for each occupied cell, and about `fewest` of each level; see src/table/thinning.h.
---@param x dpwb.Sequence
---@param x_cells dpwb.plot.Cells
---@param y dpwb.Sequence
---@param y_cells dpwb.plot.Cells
---@param codes dpwb.Sequence
---@param levels integer
---@param fewest integer
---@return integer[]
function plot.visible_rows(x, x_cells, y, y_cells, codes, levels, fewest) end

---Runs a shell command on the input.
---@param command string
---@param input string
---@return integer status
---@return string output
---@return string errors
function plot.filter(command, input) end

return plot
