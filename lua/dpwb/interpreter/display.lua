local inspect = require "dpwb.inspect"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---A value as print and the prompt show it. A module or function of dpwb shows its help.
---@param value any
---@return string
local function display(value)
  if topics.of[value] then return assert(require("dpwb.help").text(value, text.width)) end
  return inspect.text(value, text.width)
end

return display
