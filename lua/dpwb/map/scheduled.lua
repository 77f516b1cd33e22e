-- A map whose items are spread over the ranks, or kept in a checkpoint, or both.
local checkpoint = require "dpwb.checkpoint"
local closure = require "dpwb.map.closure"
local handles = require "dpwb.ranks.handles"
local native = require "dpwb.native.scheduler"
local native_ranks = require "dpwb.native.ranks"
local note = require "dpwb.note"
local serialize = require "dpwb.serialize"
local progress = require "dpwb.progress"
local ranks = require "dpwb.ranks"
local session = require "dpwb.native.session"

---What travels after an item's result, if there is any of it. A checkpoint keeps none.
---@class dpwb.Aftermath
---@field writes? table[]
---@field has_failed? boolean then the result is the error
---@field exit? table the arguments of os.exit

---@class dpwb.ScheduledMap
---@field job dpwb.Map
---@field outside dpwb.Closure
---@field ids table<any, integer> of the columns that every rank has
---@field by_id table<integer, any>
---@field scheduler userdata
---@field bar dpwb.Progress
---@field results any[]
---@field aftermaths (dpwb.Aftermath|false)[] false for none
---@field settled integer the tasks up to here have had their output written

---@param self dpwb.ScheduledMap
---@param task integer
---@param result any
---@param aftermath dpwb.Aftermath
---@param is_lasting? boolean whether a checkpoint keeps it
local function hand_in(self, task, result, aftermath, is_lasting)
  local is_packed, bytes = pcall(serialize.pack, result, self.ids)
  if not is_packed then
    aftermath.has_failed, bytes = true, serialize.pack(bytes)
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
    local result, position = serialize.unpack(bytes, self.by_id)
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

---Whether the function still gives the last result that the checkpoint holds.
---@param self dpwb.ScheduledMap
---@param saved dpwb.Checkpoint
---@return boolean
local function repeats_result(self, saved)
  local task, bytes = native.last_record(saved.journal)
  if not task then return true end
  local _ <close> = closure.preserve(self.outside)
  local outcome, result = self.job:run_item(task)
  return outcome == "ok"
    and serialize.checksum(result) == serialize.checksum((serialize.unpack(bytes, self.by_id)))
end

---A script may be mended between two runs, but a change of its parameters must not go unseen.
---@param self dpwb.ScheduledMap
---@param saved dpwb.Checkpoint
---@param code integer
local function check_function(self, saved, code)
  if saved.head.code == code then return end
  local origin = "another function, or other values of its variables"
  if not ranks.once("checking a checkpoint", repeats_result, self, saved) then
    saved:refuse(origin)
  end
  note("%s is from %s; as its last result is still the same, all are kept", saved.path, origin)
end

---@param self dpwb.ScheduledMap
---@param saved dpwb.Checkpoint?
---@param parts table
---@return any scheduler
local function open_scheduler(self, saved, parts)
  local checksum = ranks.is_together() and serialize.checksum(parts) or 0
  local _ <close> = saved and saved:use(0)
  return native.open(self.job.count, ranks.meeting "dpwb.map", checksum)
end

---@param job dpwb.Map
---@param code integer the checksum of its function and variables before the items ran
local function note_changes(job, code)
  local has_changed = serialize.checksum(closure.of(job.action).rest) ~= code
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

---@param job dpwb.Map
---@return any[]
return function(job)
  local outside, path = closure.of(job.action), job.options.checkpoint
  local self = { job = job, outside = outside, results = {}, aftermaths = {}, settled = 0 }
  local list = type(job.list) == "table" and not getmetatable(job.list) and job.list or {}
  self.ids, self.by_id = closure.number_columns(outside.data, list)
  local seed = job.options.seed or { session.seed(), native_ranks.origin() }
  local parts = { data = outside.data, items = job.list, options = job.options.only, seed = seed }
  local code = serialize.checksum(outside.rest)
  local saved <close> = checkpoint.open(path, "dpwb.map", parts, code)
  if saved then check_function(self, saved, code) end
  local scheduler <close> = open_scheduler(self, saved, parts)
  local bar <close> = progress("items", job.count)
  self.scheduler, self.bar = scheduler, bar
  take_results(self)
  for task in native.next, scheduler do
    run_task(self, task)
    take_results(self)
  end
  local results = conclude(self)
  if ranks.is_together() then note_changes(job, code) end
  return results
end
