-- The commands and their flags, for docs/command-line.md and the man page.
local cli = require "dpwb.cli"
local markdown = require "generate.markdown"
local text = require "dpwb.text"
local usage = require "dpwb.cli.usage"

local manual = {}

---@return string
function manual.markdown()
  local blocks = {}
  for _, name in ipairs(cli.COMMANDS) do
    local flags, example = usage.flags(name), cli.command(name).example
    table.insert(blocks, ("### `%s`"):format(usage.synopsis(name)))
    table.insert(blocks, text.wrap(markdown.escape(usage.about(name)), 100))
    if #flags > 0 then table.insert(blocks, markdown.table({ "option", "meaning" }, flags)) end
    if example then table.insert(blocks, markdown.code("sh", example)) end
  end
  return "\n" .. table.concat(blocks, "\n\n") .. "\n\n"
end

---Text that stays text in roff.
---@param prose string
---@return string
local function roff(prose)
  local escapes = { ["\\"] = "\\e", ["-"] = "\\-", ["`"] = "", ["'"] = "\\(aq", ['"'] = "\\(dq" }
  return (("\n" .. prose):gsub(".", escapes):gsub("\n%.", "\n\\&."):sub(2))
end

---@return string
function manual.roff()
  local lines = {}
  for _, name in ipairs(cli.COMMANDS) do
    local example = cli.command(name).example
    table.insert(lines, (".SS %s\n%s"):format(roff(usage.synopsis(name)), roff(usage.about(name))))
    for _, flag in ipairs(usage.flags(name)) do
      table.insert(lines, (".TP\n.B %s\n%s"):format(roff(flag[1]), roff(flag[2])))
    end
    if example then table.insert(lines, (".PP\n.EX\n%s\n.EE"):format(roff(example))) end
  end
  return table.concat(lines, "\n") .. "\n"
end

return manual
