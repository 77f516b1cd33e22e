-- How many cells of a frame are missing, and what the command and the reports say of them.
local column = require "dpwb.native.column"
local text = require "dpwb.text"

local gaps = {}

---@param frame dpwb.Frame
---@return integer
function gaps.count(frame)
  local count = 0
  for _, values in ipairs(frame._columns) do
    count = count + column.missing(values)
  end
  return count
end

---@param frame dpwb.Frame
---@return string? remark # nil for a complete frame
function gaps.remark(frame)
  local count = gaps.count(frame)
  if count == 0 then return nil end
  local line = "%s missing. No row is dropped: each is judged by the cells that it has."
  return line:format(text.count(count, "cell is", "cells are"))
end

return gaps
