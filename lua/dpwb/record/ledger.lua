-- The files that a run reads and writes. In a rehearsal, what it writes goes to a scratch folder.
local native = require "dpwb.native.record"

-- Lua's own, from before they are watched.
local open, remove = io.open, os.remove

---@alias dpwb.FileChecksum {path: string, sha256: string}

---@class dpwb.Ledger
---@field read dpwb.FileChecksum[] as each file was when first read, unless the run had written it
---@field was_read table<string, boolean> by identity
---@field changed table<string, {path: string, place: string, is_checkpoint: boolean?}> by identity
---@field temporary table<string, boolean> paths that are new in each run, and so left out
---@field scratch? string
---@field count integer of the changed files
local Ledger = {}
Ledger.__index = Ledger

---One name for the several spellings of a path, whether or not the file exists.
---@param path string
---@return string
local function identity(path)
  local folder, name = path:match "^(.-)([^/]*)$"
  return (native.real_path(folder .. ".") or folder) .. "/" .. name
end

---@param is_rehearsal boolean
---@return dpwb.Ledger
function Ledger.new(is_rehearsal)
  local scratch = is_rehearsal and assert(native.make_scratch_folder()) or nil
  local self =
    { read = {}, was_read = {}, changed = {}, temporary = {}, scratch = scratch, count = 0 }
  return setmetatable(self, Ledger)
end

---Whether a path is a device, a pipe, a folder or a temporary file.
---@param path string
---@return boolean
function Ledger:passes_over(path)
  return self.temporary[path] or path:find "^/dev/std" ~= nil or native.is_special(path)
end

---Notes that a file is about to be read, and returns where it is.
---@param path string
---@return string
function Ledger:reading(path)
  if self:passes_over(path) then return path end
  local key = identity(path)
  if self.changed[key] then return self.changed[key].place end
  local checksum = not self.was_read[key] and native.checksum(path)
  if checksum then
    self.was_read[key] = true
    table.insert(self.read, { path = path, sha256 = checksum })
  end
  return path
end

---Notes that a file is about to be replaced or removed, and returns where that is to happen.
---@param path string
---@return string
function Ledger:writing(path)
  if self:passes_over(path) then return path end
  local key = identity(path)
  if not self.changed[key] then
    self.count = self.count + 1
    local ending = path:match "%.%w+$" or ""
    local place = self.scratch and ("%s/%d%s"):format(self.scratch, self.count, ending) or path
    self.changed[key] = { path = path, place = place }
  end
  return self.changed[key].place
end

---As `writing`, for a change that starts from what the file holds.
---@param path string
---@return string
function Ledger:updating(path)
  local source, place = self:reading(path), self:writing(path)
  local original <close> = source ~= place and open(source, "rb") or nil
  if original then
    local copy <close> = assert(open(place, "wb"))
    for chunk in original:lines(1 << 20) do
      assert(copy:write(chunk))
    end
  end
  return place
end

---As `writing`, for a checkpoint. It is no result, and a rehearsal must do the work anew.
---@param path string
---@return string
function Ledger:checkpointing(path)
  local place, file = self:writing(path), self.changed[identity(path)]
  if file then file.is_checkpoint = true end
  return place
end

---Hides from a rehearsal the files that the first run made.
---@param written dpwb.FileChecksum[]
---@param read dpwb.FileChecksum[] which were there before it
function Ledger:hide(written, read)
  local was_there = {}
  for _, file in ipairs(read) do
    was_there[identity(file.path)] = true
  end
  for _, file in ipairs(written) do
    if not was_there[identity(file.path)] then self:writing(file.path) end
  end
end

---The files that the run has left behind. A rehearsal's are removed.
---@return dpwb.FileChecksum[]
function Ledger:finish()
  local written = {}
  for _, file in pairs(self.changed) do
    local checksum = not file.is_checkpoint and native.checksum(file.place)
    if checksum then table.insert(written, { path = file.path, sha256 = checksum }) end
    if self.scratch then remove(file.place) end
  end
  if self.scratch then remove(self.scratch) end
  return written
end

return Ledger
