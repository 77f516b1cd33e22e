-- Checkpoints. Rank 0 keeps the file. Its head tells whose it is and holds the results of finished
-- calls; the finished tasks of the call under way follow.
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local ledger = require "dpwb.ledger"
local ranks = require "dpwb.ranks"
local scheduler = require "dpwb.native.scheduler"
local serialize = require "dpwb.serialize"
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
---@field facts? dpwb.Fact[] of a map, since 0.2.0

---@class dpwb.Checkpoint
---@field path string
---@field place string where the file is, which in a rehearsal is elsewhere
---@field head dpwb.CheckpointHead
---@field journal? userdata on rank 0
---@field is_new? boolean on rank 0
local Checkpoint = {}
Checkpoint.__index = Checkpoint

function Checkpoint:__close()
  if self.journal then scheduler.close_journal(self.journal) end
end

---@param origin string
---@param advice? string
function Checkpoint:refuse(origin, advice)
  self:__close()
  local message =
    "the checkpoint %s is from %s, and is left as it is; %sremove it, or name another file"
  fail(message, self.path, origin, advice or "")
end

local PARTS = { "data", "items", "options", "seed" }

---Refuses the file unless it is from these parts.
---@param parts {data?: any, items: any, options: any, seed: any}
---@param checksum_of_items? fun(items: any): integer where the file's version had its own
function Checkpoint:check(parts, checksum_of_items)
  for _, name in ipairs(PARTS) do
    local checksum = name == "items" and checksum_of_items or serialize.checksum
    local found = self.head.checksums[name]
    local is_checked = name ~= "data" or parts.data
    if is_checked and found ~= (parts[name] and checksum(parts[name])) then
      self:refuse((name == "seed" and "another " or "other ") .. name)
    end
  end
end

---@param self dpwb.Checkpoint
---@return dpwb.CheckpointHead
local function open_file(self)
  local journal, bytes = scheduler.open_journal(self.place)
  self.journal = journal
  self.is_new = not bytes
  if self.is_new then scheduler.restart_journal(journal, serialize.pack(self.head)) end
  return bytes and serialize.unpack(bytes) or self.head
end

---Opens or starts a checkpoint, which the caller then checks. Hold it in a <close> variable.
---@param path string
---@param owner string
---@param facts dpwb.Fact[]?
---@param parts {data?: any, items: any, options: any, seed: any}
---@return dpwb.Checkpoint
function checkpoint.open(path, owner, facts, parts)
  local head =
    { version = session.version, owner = owner, checksums = {}, results = {}, facts = facts }
  for name, part in pairs(parts) do
    head.checksums[name] = serialize.checksum(part)
  end
  local self =
    setmetatable({ path = path, place = ledger.checkpointing(path), head = head }, Checkpoint)
  self.head = ranks.once("opening a checkpoint", open_file, self)
  if self.head.owner ~= owner then self:refuse(self.head.owner) end
  return self
end

---A grid's tasks are the engine's own structures, which no other version can read.
---@param data dpwb.Training
---@param options table
---@return dpwb.Checkpoint?
function checkpoint.of_grid(data, options)
  if not options.checkpoint then return nil end
  local parts = { data = { data.names, data.columns }, options = {} }
  for name, value in pairs(options) do
    if name ~= "checkpoint" and name ~= "seed" then parts.options[name] = value end
  end
  parts.seed = options.seed or session.seed()
  local self = checkpoint.open(options.checkpoint, "mixture.grid", nil, parts)
  if self.head.version ~= session.version then self:refuse("dpwb " .. self.head.version) end
  self:check(parts)
  return self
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
