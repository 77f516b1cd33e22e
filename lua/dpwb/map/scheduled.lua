-- A map whose items are spread over the ranks, or kept in a checkpoint, or both.
local Kept = require "dpwb.map.kept"
local closure = require "dpwb.map.closure"
local handles = require "dpwb.ranks.handles"
local native = require "dpwb.native.scheduler"
local native_ranks = require "dpwb.native.ranks"
local note = require "dpwb.note"
local progress = require "dpwb.progress"
local ranks = require "dpwb.ranks"
local serialize = require "dpwb.serialize"
local session = require "dpwb.native.session"

---What travels after an item's result, if there is any of it. A checkpoint keeps none.
---@class dpwb.Aftermath
---@field writes? table[]
---@field has_failed? boolean then the result is the error
---@field exit? table the arguments of os.exit

---@class dpwb.ScheduledMap
---@field job dpwb.Map
---@field kept? dpwb.KeptMap
---@field ids table<any, integer> of the columns that every rank has
---@field columns table<integer, dpwb.Sequence> by id
---@field scheduler userdata
---@field bar dpwb.Progress
---@field results any[]
---@field aftermaths (dpwb.Aftermath|false)[] false for none
---@field settled integer the tasks up to here have had their output written

---@param self dpwb.ScheduledMap
---@param result any
---@param is_lasting? boolean
---@return string
local function pack_result(self, result, is_lasting)
  if self.kept then return self.kept:pack(result, self.ids, is_lasting) end
  return serialize.pack(result, { ids = self.ids })
end

---@param self dpwb.ScheduledMap
---@param bytes string
---@return any result
---@return integer position after it
local function unpack_result(self, bytes)
  if self.kept then return self.kept:unpack(bytes) end
  local function find(id)
    return self.columns[id]
  end
  return serialize.unpack(bytes, { find = find })
end

---@param self dpwb.ScheduledMap
---@param task integer
---@param result any
---@param aftermath dpwb.Aftermath
---@param is_lasting? boolean whether a checkpoint keeps it
local function hand_in(self, task, result, aftermath, is_lasting)
  local is_packed, bytes = pcall(pack_result, self, result, is_lasting)
  if not is_packed then
    aftermath.has_failed = true
    bytes = pack_result(self, bytes)
  end
  local is_last = aftermath.has_failed or aftermath.exit
  local rest = (is_last or aftermath.writes) and serialize.pack(aftermath) or ""
  native.finish(self.scheduler, task, bytes .. rest, is_lasting and #bytes or 0, is_last)
end

---Takes the results that have arrived, and writes their output as far as it is in order.
---@param self dpwb.ScheduledMap
---@return dpwb.Aftermath? that of the first item that ended the map
local function take_results(self)
  for task, bytes in native.take, self.scheduler do
    local result, position = unpack_result(self, bytes)
    self.results[task] = result
    self.aftermaths[task] = position <= #bytes and serialize.unpack(bytes, nil, position)
    self.bar:step()
  end
  while self.aftermaths[self.settled + 1] ~= nil do
    local aftermath = self.aftermaths[self.settled + 1]
    if aftermath then
      handles.replay(aftermath.writes or {})
      aftermath.writes = nil
      if aftermath.has_failed or aftermath.exit then return aftermath end
    end
    self.settled = self.settled + 1
  end
  return nil
end

---Waits for all results, and ends as the items would have, had they run in order.
---@param self dpwb.ScheduledMap
---@return any[]
local function conclude(self)
  native.collect(self.scheduler)
  local last = take_results(self)
  if last and last.exit then os.exit(table.unpack(last.exit)) end
  if last then error(self.results[self.settled + 1], 0) end
  return self.results
end

---Whether an error that is raised here could be caught by the script.
---@return boolean
local function is_protected()
  for level = 1, math.huge do
    local frame = debug.getinfo(level, "f")
    if not frame then break end
    if frame.func == pcall or frame.func == xpcall then return true end
  end
  return not select(2, coroutine.running())
end

---Keeps a run that is bound to fail from waiting long for the items under way.
---@param message string
---@param status integer
local function foretell_failure(message, status)
  if status ~= 0 then require("dpwb.native.host").foretell_failure(message, status) end
end

local function leave_item()
  handles.item = nil
  native_ranks.set_alone(false)
end

local ITEM = { __close = leave_item }

---Leaves the other ranks, keeps what the item writes, and makes its os.exit the end of the map.
---@param self dpwb.ScheduledMap
---@param task integer
---@return dpwb.Item
local function enter_item(self, task)
  local item = setmetatable({ writes = {} }, ITEM)
  function item.exit(code, close)
    leave_item()
    foretell_failure("", (code == false and 1 or math.tointeger(code) or 0) & 0xff)
    hand_in(self, task, nil, { writes = item.writes, exit = { code == nil or code, close } })
    conclude(self)
  end
  native_ranks.set_alone(true)
  handles.item = item
  return item
end

---@param self dpwb.ScheduledMap
---@param task integer
local function run_task(self, task)
  local item <close> = ranks.is_together() and enter_item(self, task) or nil
  local outcome, result = self.job:run_item(task)
  local writes = item and item.writes[1] and item.writes
  local aftermath = { has_failed = outcome == "failed" or nil, writes = writes }
  hand_in(self, task, result, aftermath, outcome == "ok")
  if item and outcome == "failed" and not is_protected() then
    foretell_failure(tostring(result), 1)
  end
end

---@param self dpwb.ScheduledMap
---@param parts table what all ranks must have alike
---@return any scheduler
local function open_scheduler(self, parts)
  local checksum = ranks.is_together() and serialize.checksum(parts) or 0
  local _ <close> = self.kept and self.kept.file:use(0)
  return native.open(self.job.count, ranks.meeting "dpwb.map", checksum)
end

---@param job dpwb.Map
---@param before dpwb.Closure
local function note_changes(job, before)
  local now = closure.of(job)
  local has_changed = serialize.checksum(now.variables) ~= serialize.checksum(before.variables)
  for _, own in ipairs(ranks.all("dpwb.map", has_changed)) do
    has_changed = has_changed or own
  end
  if not has_changed then return end
  note(
    "%s: its items changed an outer variable, and each rank has only its own items' changes; "
      .. "return such values instead",
    ranks.meeting "dpwb.map"
  )
end

---A result that holds a column of the script's, as every fit does, refers to it in place of a copy.
---@param job dpwb.Map
---@param outside dpwb.Closure
---@return dpwb.ScheduledMap
local function new_map(job, outside)
  local self = { job = job, ids = {}, columns = {}, results = {}, aftermaths = {}, settled = 0 }
  for _, column in ipairs(closure.columns_of(outside.data, job.plain_items)) do
    local id = serialize.id_of(column)
    self.ids[column] = id
    self.columns[id] = column
  end
  return self
end

---@param job dpwb.Map
---@return any[]
return function(job)
  local outside = closure.of(job)
  local self = new_map(job, outside)
  local seed = job.options.seed or { session.seed(), native_ranks.origin() }
  local parts = { items = job.list, options = job.options.only, seed = seed }
  local kept <close> = job.options.checkpoint and Kept.open(job, outside, parts, self.columns)
  self.kept = kept
  local scheduler <close> = open_scheduler(self, { parts, outside.data })
  local bar <close> = progress("items", job.count)
  self.scheduler, self.bar = scheduler, bar
  take_results(self)
  if kept and self.settled < job.count then kept:start_adding() end
  for task in native.next, scheduler do
    run_task(self, task)
    take_results(self)
  end
  local results = conclude(self)
  if ranks.is_together() then note_changes(job, outside) end
  return results
end
