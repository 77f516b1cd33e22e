---@meta dpwb.native.scheduler

---@class dpwb.native.scheduler
local scheduler = {}

---Starts to give out the tasks 1 .. count, as src/parallel/scheduler.h describes. Close the result.
---@param count integer
---@param meeting string
---@param checksum integer
---@return userdata
function scheduler.open(count, meeting, checksum) end

---@param own userdata
---@return integer? task
function scheduler.next(own) end

---@param own userdata
---@param task integer
---@param bytes string
---@param lasting_size integer how many of them a checkpoint keeps, which may be 0
---@param has_failed any
function scheduler.finish(own, task, bytes, lasting_size, has_failed) end

---@param own userdata
function scheduler.collect(own) end

---A result that has arrived and has not been taken yet.
---@param own userdata
---@return integer? task
---@return string bytes
function scheduler.take(own) end

---@param path string
---@return userdata journal
---@return string? head
function scheduler.open_journal(path) end

---The records after the head that the journal held when it was opened.
---@param journal userdata
---@return fun(): integer, integer, string iterator of chapter, index and bytes
function scheduler.records(journal) end

---@param journal userdata
---@param chapter integer
---@param index integer
---@param bytes string
function scheduler.add_record(journal, chapter, index, bytes) end

---@param journal userdata
---@param head string
function scheduler.restart_journal(journal, head) end

---Makes it the run's journal; without one the run has none.
---@param journal? userdata
---@param chapter? integer
function scheduler.use_journal(journal, chapter) end

---@param journal userdata
function scheduler.close_journal(journal) end

return scheduler
