-- The files that a run reads and writes, for its record and its checkpoints. In a rehearsal, what
-- it writes goes to a scratch folder.
local native = require "dpwb.native.files"

-- Lua's own, from before they are intercepted.
local open, remove = io.open, os.remove

---@class dpwb.ReadFile
---@field path string
---@field key string the same for all spellings of the path
---@field stamp string its size and time of change when it was read
---@field sha256? string taken only when needed, as most runs never ask
---@field is_input boolean false if it was only added to, moved or removed

---@class dpwb.Ledger
---@field read dpwb.ReadFile[] in order, less those that the run had written; again after a change
---@field last_read table<string, dpwb.ReadFile> by key
---@field changed table<string, {path: string, place: string, is_checkpoint: boolean?}> by key
---@field temporary table<string, boolean> paths that are new in each run, and so left out
---@field is_recording boolean
---@field scratch? string
---@field count integer of the changed files
local ledger = { open_unseen = open }

---Forgets all files.
---@param is_recording boolean
---@param scratch? string the folder of a rehearsal
function ledger.restart(is_recording, scratch)
  ledger.read, ledger.last_read, ledger.changed, ledger.temporary = {}, {}, {}, {}
  ledger.is_recording, ledger.scratch, ledger.count = is_recording, scratch, 0
end

ledger.restart(false)

---One name for the several spellings of a path, whether or not the file exists. Devices, pipes,
---folders and temporary files have none.
---@param path string
---@return string?
local function key_of(path)
  if ledger.temporary[path] or path:find "^/dev/std" or native.is_special(path) then return nil end
  local folder, name = path:match "^(.-)([^/]*)$"
  return (native.real_path(folder .. ".") or folder) .. "/" .. name
end

---The SHA-256 of a file as it was read. If it has changed since, a text that no other run shares.
---@param file dpwb.ReadFile
---@return string
function ledger.checksum(file)
  if not file.sha256 then
    local checksum = native.checksum(file.key)
    file.sha256 = native.stamp(file.key) == file.stamp and checksum or file.stamp
  end
  return file.sha256
end

---@param path string
---@param is_input boolean
---@return string place
local function note_read(path, is_input)
  local key = key_of(path)
  if not key then return path end
  if ledger.changed[key] then return ledger.changed[key].place end
  local stamp, last = native.stamp(path), ledger.last_read[key]
  if stamp and not (last and last.stamp == stamp) then
    local file = { path = path, key = key, stamp = stamp, is_input = is_input }
    table.insert(ledger.read, file)
    ledger.last_read[key] = file
    if ledger.is_recording then ledger.checksum(file) end
  end
  return path
end

---Notes that a file is about to be read, and returns where it is.
---@param path string
---@return string
function ledger.reading(path)
  return note_read(path, true)
end

---Notes a file that another process has read for this run.
---@param path string
function ledger.reading_unless_known(path)
  if not ledger.last_read[key_of(path)] then note_read(path, true) end
end

---The files whose contents the run has used since a position in `ledger.read`, each as last read.
---@param position? integer
---@return dpwb.ReadFile[]
function ledger.inputs(position)
  local inputs = {}
  for i = (position or 0) + 1, #ledger.read do
    local file = ledger.read[i]
    if file.is_input and ledger.last_read[file.key] == file then table.insert(inputs, file) end
  end
  return inputs
end

---Notes that a file is about to be replaced or removed, and returns where that is to happen.
---@param path string
---@return string
function ledger.writing(path)
  local key = key_of(path)
  if not key then return path end
  if not ledger.changed[key] then
    local read = ledger.last_read[key]
    if read and read.is_input then ledger.checksum(read) end -- while it is still there
    ledger.count = ledger.count + 1
    local ending = path:match "%.%w+$" or ""
    local place = ledger.scratch and ("%s/%d%s"):format(ledger.scratch, ledger.count, ending)
    ledger.changed[key] = { path = path, place = place or path }
  end
  return ledger.changed[key].place
end

---As `writing`, for a change that starts from what the file holds.
---@param path string
---@param is_input boolean whether the script gets to see that
---@return string
function ledger.updating(path, is_input)
  local source = note_read(path, is_input)
  local place = ledger.writing(path)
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
function ledger.checkpointing(path)
  local place = ledger.writing(path)
  local file = ledger.changed[key_of(path)]
  if file then file.is_checkpoint = true end
  return place
end

---Hides from a rehearsal the files that the first run made.
---@param written dpwb.FileChecksum[]
---@param read dpwb.FileChecksum[] which were there before it
function ledger.hide(written, read)
  local was_there = {}
  for _, file in ipairs(read) do
    was_there[key_of(file.path) or file.path] = true
  end
  for _, file in ipairs(written) do
    if not was_there[key_of(file.path)] then ledger.writing(file.path) end
  end
end

---Ends a recording, and removes a rehearsal's files.
---@return dpwb.FileChecksum[] read as each was at first
---@return dpwb.FileChecksum[] written that the run has left behind
function ledger.finish()
  local read, written, is_listed = {}, {}, {}
  for _, file in ipairs(ledger.read) do
    if not is_listed[file.key] then
      table.insert(read, { path = file.path, sha256 = file.sha256 })
    end
    is_listed[file.key] = true
  end
  for _, file in pairs(ledger.changed) do
    local checksum = not file.is_checkpoint and native.checksum(file.place)
    if checksum then table.insert(written, { path = file.path, sha256 = checksum }) end
    if ledger.scratch then remove(file.place) end
  end
  if ledger.scratch then remove(ledger.scratch) end
  ledger.restart(false)
  return read, written
end

return ledger
