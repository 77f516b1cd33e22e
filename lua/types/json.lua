---@meta dpwb.native.json

local json = {}

---What is written as null.
---@type lightuserdata
json.null = nil

---Indented JSON with sorted keys and exact doubles. Native sequences and empty tables are arrays.
---Raises an error for NaN, infinity, text that is not UTF-8, and more than 100 levels.
---@param value any
---@return string
function json.encode(value) end

---The value, in which null reads as false; or nil and what is wrong with the text, and where.
---@param text string
---@return any
---@return string? problem
function json.decode(text) end

return json
