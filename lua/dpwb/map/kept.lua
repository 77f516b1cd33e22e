-- A map's checkpoint: whether it is this run's, and its results as bytes.
local checkpoint = require "dpwb.checkpoint"
local fail = require "dpwb.fail"
local identity = require "dpwb.map.identity"
local ledger = require "dpwb.ledger"
local lists = require "dpwb.lists"
local native = require "dpwb.native.scheduler"
local note = require "dpwb.note"
local ranks = require "dpwb.ranks"
local serialize = require "dpwb.serialize"
local shards = require "dpwb.native.shards"

-- The chapters beside that of the results, whose number is 2^32 times their count.
local FACTS, COLUMNS = 1, 2

---What a record's facts start with. A record of 0.1.0 has none, and starts with its result.
local FACTS_MARK = "!"

---@class dpwb.KeptMap
---@field file dpwb.Checkpoint
---@field columns table<integer, dpwb.Sequence> the script's own, and the copies in the file, by id
---@field is_copied table<integer, boolean>
---@field reported integer the position in the ledger up to which the file knows this rank's reads
---@field trusted_facts? dpwb.Fact[] of this run, if they differ from those in the file
---@field old? dpwb.UnpackOptions for the records of 0.1.0
local Kept = {}
Kept.__index = Kept

function Kept:__close()
  self.file:__close()
end

---@param facts dpwb.Fact[]
---@return string
local function pack_facts(facts)
  return FACTS_MARK .. serialize.pack(facts)
end

---@param bytes string of a record
---@return dpwb.Fact[]?
---@return integer position of what follows
local function unpack_facts(bytes)
  if bytes:sub(1, #FACTS_MARK) ~= FACTS_MARK then return nil, 1 end
  return serialize.unpack(bytes, nil, #FACTS_MARK + 1)
end

---Refuses the file, or takes it on trust. Its results are then of several runs, and so are its facts.
---@param self dpwb.KeptMap
---@param stored dpwb.Fact[]
---@param current dpwb.Fact[]
---@param is_trusted boolean?
local function check_facts(self, stored, current, is_trusted)
  local origin = identity.difference(stored, current)
  if not origin then return end
  if not is_trusted then
    self.file:refuse(origin, "set trust_checkpoint = true if its results still hold; or else ")
  end
  note("the checkpoint %s is from %s; its results are taken on trust", self.file.path, origin)
  self.trusted_facts = current
end

---Checks the file on rank 0.
---@param self dpwb.KeptMap
---@param current dpwb.Fact[]
---@param is_trusted boolean?
---@return table<integer, dpwb.Sequence> columns those in the file that the script no longer has
local function read_file(self, current, is_trusted)
  local head, lost = self.file.head, {}
  local stored = lists.copy(head.facts or { { kind = "version", value = head.version } })
  for chapter, id, bytes in native.records(self.file.journal) do
    if chapter == COLUMNS then
      self.is_copied[id] = true
      lost[id] = not self.columns[id] and serialize.unpack(bytes) or nil
    else
      lists.extend(stored, unpack_facts(bytes) or {})
    end
  end
  if not self.file.is_new then check_facts(self, stored, current, is_trusted) end
  return lost
end

---Opens or starts the checkpoint. Hold it in a <close> variable.
---@param job dpwb.Map
---@param outside dpwb.Closure
---@param parts {data?: any, items: any, options: any, seed: any}
---@param columns table<integer, dpwb.Sequence> that results may refer to, by id
---@return dpwb.KeptMap
function Kept.open(job, outside, parts, columns)
  local facts = identity.of_run(outside)
  local file = checkpoint.open(job.options.checkpoint, "dpwb.map", facts, parts)
  local self = setmetatable({ file = file, columns = columns, is_copied = {} }, Kept)
  local from_0_1 = not file.head.facts and require "dpwb.map.from_0_1" or nil
  file:check(parts, from_0_1 and from_0_1.checksum)
  local is_trusted = job.options.trust_checkpoint
  for id, column in pairs(ranks.once("checking a checkpoint", read_file, self, facts, is_trusted)) do
    columns[id] = column
  end
  self.old = from_0_1 and from_0_1.options(file, job, outside)
  self.reported = #ledger.read
  return self
end

---To call if items remain to be run. A file that is only read stays as it is.
function Kept:start_adding()
  if not self.trusted_facts then return end
  native.add_record(self.file.journal, FACTS, 0, pack_facts(self.trusted_facts))
  self.trusted_facts = nil
end

---A result, after the files that this rank has read since the last one that is kept.
---@param result any
---@param ids table<dpwb.Sequence, integer>
---@param is_lasting boolean?
---@return string
function Kept:pack(result, ids, is_lasting)
  local bytes = serialize.pack(result, { ids = ids, is_lasting = true })
  if not is_lasting then return pack_facts {} .. bytes end
  local facts = identity.files_since(self.reported)
  self.reported = #ledger.read
  return pack_facts(facts) .. bytes
end

---The file gets a copy of each column that a result refers to, in case the script's data changes.
---@param id integer
---@return dpwb.Sequence
function Kept:find_column(id)
  local column, journal = self.columns[id], self.file.journal
  if not column then
    fail("the results in the checkpoint %s need the data of their run", self.file.path)
  end
  if journal and not (self.is_copied[id] or shards.is_distributed { column }) then
    native.add_record(journal, COLUMNS, id, serialize.pack(column))
    self.is_copied[id] = true
  end
  return column
end

---@param bytes string
---@return any result
---@return integer position after it
function Kept:unpack(bytes)
  local facts, position = unpack_facts(bytes)
  local function find(id)
    return self:find_column(id)
  end
  return serialize.unpack(bytes, facts and { find = find } or self.old, position)
end

return Kept
