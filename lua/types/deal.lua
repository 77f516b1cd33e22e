---@meta dpwb.native.deal

---@class dpwb.native.deal
local deal = {}

---Starts to deal the tasks 1 .. count, as src/base/deal.h describes. Close the result.
---@param count integer
---@param step string
---@param checksum integer
---@return userdata
function deal.open(count, step, checksum) end

---@param own userdata
---@return integer? task
function deal.next(own) end

---@param own userdata
---@param task integer
---@param bytes string
---@param lasting_size integer how many of them a checkpoint keeps, which may be 0
---@param has_failed any
function deal.finish(own, task, bytes, lasting_size, has_failed) end

---@param own userdata
function deal.collect(own) end

---A result that has arrived and has not been taken yet.
---@param own userdata
---@return integer? task
---@return string bytes
function deal.take(own) end

---@param path string
---@return userdata journal
---@return string? head
function deal.open_journal(path) end

---The last result that the journal held when it was opened.
---@param journal userdata
---@return integer? task
---@return string bytes
function deal.last_record(journal) end

---@param journal userdata
---@param head string
function deal.restart_journal(journal, head) end

---Makes it the run's journal; without one the run has none.
---@param journal? userdata
---@param chapter? integer
function deal.use_journal(journal, chapter) end

---@param journal userdata
function deal.close_journal(journal) end

return deal
