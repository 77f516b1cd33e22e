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

---The SHA-256 of a regular file, in hexadecimal; nil for anything else.
---@param path string
---@return string?
function files.checksum(path) end

---Whether something other than a regular file is there: a folder, a device or a pipe.
---@param path string
---@return boolean
function files.is_special(path) end

---@param path string
---@return string? absolute
---@return string? problem
function files.real_path(path) end

---A file's size and time of change; nil if there is none.
---@param path string
---@return string?
function files.stamp(path) end

---A function like the original, whose arguments go through `route` if the first is a string.
---@param original function
---@param route function
---@return function
function files.reroute(original, route) end

---A file that is compiled into the program.
---@param path string from the project's root
---@return string?
function files.embedded(path) end

return files
