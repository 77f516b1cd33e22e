-- Checkpoints. Rank 0 keeps the file. Its head tells whose it is and holds the results of finished
-- calls; the finished tasks of the call under way follow.
local scheduler = require "dpwb.native.scheduler"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local serialize = require "dpwb.serialize"
local ranks = require "dpwb.ranks"
local session = require "dpwb.native.session"

local checkpoint = {}

---@type dpwb.Option
checkpoint.option = {
  "checkpoint",
  files.path,
  "A file that keeps the finished work, so that a rerun goes on where this one was stopped. One "
    .. "from other data or options is refused.",
}

---@class dpwb.CheckpointHead
---@field version string
---@field owner string the function that it is for
---@field checksums table<string, integer> of what the results depend on
---@field results table<integer, table> of the finished calls, by their checksums
---@field code? integer a checksum of the script's part, which may change

---@class dpwb.Checkpoint
---@field path string
---@field head dpwb.CheckpointHead
---@field journal? userdata on rank 0
local Checkpoint = {}
Checkpoint.__index = Checkpoint

function Checkpoint:__close()
  if self.journal then scheduler.close_journal(self.journal) end
end

---@param origin string
function Checkpoint:refuse(origin)
  self:__close()
  fail("the checkpoint %s is from %s; remove it, or name another file", self.path, origin)
end

---How a checkpoint's head differs from the wanted one, if it does.
---@param found dpwb.CheckpointHead
---@param wanted dpwb.CheckpointHead
---@return string?
local function difference(found, wanted)
  if found.version ~= wanted.version then return "dpwb " .. found.version end
  if found.owner ~= wanted.owner then return found.owner end
  for _, part in ipairs { "data", "items", "options", "seed" } do
    if found.checksums[part] ~= wanted.checksums[part] then
      return (part == "seed" and "another " or "other ") .. part
    end
  end
  return nil
end

---@param self dpwb.Checkpoint
---@return dpwb.CheckpointHead
local function open_file(self)
  local journal, bytes = scheduler.open_journal(self.path)
  self.journal = journal
  if not bytes then
    scheduler.restart_journal(journal, serialize.pack(self.head))
    return self.head
  end
  local found = serialize.unpack(bytes)
  local origin = difference(found, self.head)
  if origin then self:refuse(origin) end
  return found
end

---Opens or starts a checkpoint, unless there is no path. Hold it in a <close> variable.
---@param path string?
---@param owner string
---@param parts {data: any, items: any, options: any, seed: any}
---@param code? integer
---@return dpwb.Checkpoint?
function checkpoint.open(path, owner, parts, code)
  if not path then return nil end
  local head =
    { version = session.version, owner = owner, checksums = {}, results = {}, code = code }
  for name, part in pairs(parts) do
    head.checksums[name] = serialize.checksum(part)
  end
  local self = setmetatable({ path = path, head = head }, Checkpoint)
  self.head = ranks.once("opening a checkpoint", open_file, self)
  return self
end

---@param data dpwb.Training
---@param options table
---@return dpwb.Checkpoint?
function checkpoint.of_grid(data, options)
  local parts = { data = { data.names, data.columns }, options = {} }
  for name, value in pairs(options) do
    if name ~= "checkpoint" and name ~= "seed" then parts.options[name] = value end
  end
  parts.seed = options.seed or session.seed()
  return checkpoint.open(options.checkpoint, "mixture.grid", parts)
end

local RELEASE = {
  __close = function()
    scheduler.use_journal()
  end,
}

---Has tasks restored from the checkpoint and saved in it, until the result is closed.
---@param chapter integer a checksum of what the tasks are
---@return table
function Checkpoint:use(chapter)
  scheduler.use_journal(self.journal, chapter)
  return setmetatable({}, RELEASE)
end

---Calls a native analysis with its tasks kept in the checkpoint, if any, or recalls its results.
---@param self dpwb.Checkpoint?
---@param analysis function
---@param ... any
---@return any ...
function checkpoint.call(self, analysis, ...)
  if not self then return analysis(...) end
  local chapter, results = serialize.checksum { ... }, self.head.results
  if not results[chapter] then
    local _ <close> = self:use(chapter)
    results[chapter] = { analysis(...) }
    -- The results replace the far longer tasks. On a full disk those stay, and serve as well.
    if self.journal then
      pcall(scheduler.restart_journal, self.journal, serialize.pack(self.head))
    end
  end
  return table.unpack(results[chapter])
end

return checkpoint
