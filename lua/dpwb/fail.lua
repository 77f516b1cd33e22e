local session = require "dpwb.native.session"

---Raises an error at the line of the user's script, however deep inside dpwb it is called.
---@param format string
---@param ... any
local function fail(format, ...)
  session.fail(format:format(...))
end

return fail
