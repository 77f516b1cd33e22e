---@meta dpwb.native.ranks

---@class dpwb.native.ranks
local ranks = {}

---@return integer own from 0
---@return integer count 1 without a launcher, and while this rank is alone
function ranks.place() end

---All ranks' bytes in their order on rank 0, and "" elsewhere. A broadcast must follow.
---@param bytes string
---@param meeting string
---@param checksum? integer
---@return string
function ranks.gather(bytes, meeting, checksum) end

---@param bytes string
---@return string bytes those of rank 0
function ranks.broadcast(bytes) end

---@param is_alone boolean whether this rank is on its own from now on
function ranks.set_alone(is_alone) end

---@return string state of the stream from which those of items branch
function ranks.origin() end

return ranks
