-- dpwb help
local cli = require "dpwb.cli"
local flags = require "dpwb.cli.flags"
local layout = require "dpwb.help.layout"
local usage = require "dpwb.cli.usage"

---@param name string
---@return string
local function help_on(name)
  if cli.is_command(name) then return usage.command(name) end
  local text, problem = require("dpwb.help").text(name, layout.width())
  return text or flags.reject("%s", problem)
end

---@type dpwb.Command
return {
  summary = "Explain a command, module, function or result.",
  details = "Any other word lists the topics that mention it.",
  operands = { "[name]" },
  example = "dpwb help mixture.grid\ndpwb help frame:select",
  run = function(_, name)
    print(name and help_on(name) or usage.overview())
  end,
}
