---@meta dpwb.native.record

---Only the dpwb program has this module.
local record = {}

---Begins to take in standard output.
---@param mute boolean whether to keep it from being written
function record.start_output(mute) end

---@return string checksum
---@return integer size
---@return string start the first 64 KiB
function record.finish_output() end

---@param path string
---@return true?
---@return string? problem
function record.change_folder(path) end

---@return string? path
---@return string? problem
function record.make_scratch_folder() end

return record
