---@meta dpwb.native.record

---Only the dpwb program has this module.
local record = {}

---The SHA-256 of a regular file, in hexadecimal; nil for anything else.
---@param path string
---@return string?
function record.checksum(path) end

---Whether something other than a regular file is there: a folder, a device or a pipe.
---@param path string
---@return boolean
function record.is_special(path) end

---Begins to take in standard output.
---@param mute boolean whether to keep it from being written
function record.start_output(mute) end

---@return string checksum
---@return integer size
---@return string start the first 64 KiB
function record.finish_output() end

---@param path string
---@return string? absolute
---@return string? problem
function record.real_path(path) end

---@param path string
---@return true?
---@return string? problem
function record.change_folder(path) end

---@return string? path
---@return string? problem
function record.make_scratch_folder() end

return record
