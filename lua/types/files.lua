---@meta dpwb.native.files

local files = {}

---@param path string
---@param pieces dpwb.Pieces
function files.replace(path, pieces) end

---Raises the error that `replace` would start with, and changes nothing.
---@param path string
function files.check_writable(path) end

---Whether writing to the path would change the other file, which need not exist yet.
---@param path string
---@param other string
---@return boolean
function files.is_same(path, other) end

---A file that is compiled into the program.
---@param path string from the project's root
---@return string?
function files.embedded(path) end

return files
