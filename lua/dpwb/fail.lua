local session = require "dpwb.native.session"
local spelling = require "dpwb.spelling"

---Raises an error at the line of the user's script, however deep inside dpwb it is called.
---@param format string with options in backticks, as dpwb.spelling explains
---@param ... any
local function fail(format, ...)
  session.fail(spelling.fill(format):format(...))
end

return fail
