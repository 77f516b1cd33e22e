---@meta dpwb.native.files

local files = {}

---@param path string
---@param pieces dpwb.Pieces
function files.replace(path, pieces) end

---A file that is compiled into the program.
---@param path string from the project's root
---@return string?
function files.embedded(path) end

return files
