local session = require "dpwb.native.session"
local spelling = require "dpwb.spelling"

---Writes a line to standard error, unless the run is quiet.
---@param format string
---@param ... any
local function note(format, ...)
  if session.quiet() then return end
  io.stdout:flush()
  io.stderr:write(spelling.fill(format):format(...) .. "\n")
end

return note
