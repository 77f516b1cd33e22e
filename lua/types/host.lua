---@meta dpwb.native.host

---What only the dpwb program offers; a stock Lua has no such module.
local host = {}

---As xpcall, and the place where an interruption ends.
---@param body fun(): any
---@param handler fun(problem: any): any
---@return "ok"|"failed"|"interrupted" outcome
---@return any result or the handled error
function host.protect(body, handler) end

---The width of standard output, if that is a terminal.
---@return integer?
function host.columns() end

return host
