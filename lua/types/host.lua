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

---Prepares line editing. Returns false, and does nothing, unless standard input is a terminal.
---@param history_path? string
---@return boolean
function host.start_editing(history_path) end

---The line that the user types, or nil after Ctrl-D or Ctrl-C. Call it inside `protect`.
---@param prompt string
---@param complete fun(before: string, word: string): string[]? the words; nil for file names
---@return string?
function host.edit_line(prompt, complete) end

---Joins the other ranks, if an MPI launcher has started this process as one of several. It waits
---for all of them. A second call does nothing.
function host.join_ranks() end

---Under MPI, ends all ranks with one message. Otherwise it does nothing.
---@param message string
---@param status integer
function host.fail_ranks(message, status) end

---Ends all ranks in a few seconds, unless they have failed in good order by then.
---@param message string
---@param status integer
function host.foretell_failure(message, status) end

return host
