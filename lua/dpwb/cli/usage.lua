-- What --help and --version print.
local cli = require "dpwb.cli"
local flags = require "dpwb.cli.flags"
local layout = require "dpwb.help.layout"
local session = require "dpwb.native.session"
local text = require "dpwb.text"

local usage = {}

local WIDTH = layout.width()

---@return string
function usage.version()
  local format = "dpwb %s (%s, %s kernels, OpenBLAS core %s)"
  return format:format(session.version, _VERSION, session.kernels, session.blas_core)
end

---@param name string
---@return string
function usage.synopsis(name)
  local command, options = cli.command(name)
  local words = { "dpwb", name, table.unpack(command.operands) }
  if #options.options > 0 then table.insert(words, 3, "[options]") end
  return table.concat(words, " ")
end

---@param name string
---@return string
function usage.about(name)
  local command = cli.command(name)
  return command.summary .. (command.details and " " .. command.details or "")
end

---@param option dpwb.Option
---@return string
local function flag_term(option)
  local name = flags.name(option)
  local kind = option[2]
  if flags.is_switch(option) then return option.default and "--no" .. name:sub(2) or name end
  local is_number = kind.annotation == "integer" or kind.annotation == "number"
  return name .. " " .. (option.placeholder or kind.item and "LIST" or is_number and "N" or "TEXT")
end

---@param option dpwb.Option
---@return string
local function flag_meaning(option)
  local meaning, default = option[3], option.default
  if flags.is_switch(option) then return meaning end
  if option[2].choices then
    meaning = ("%s One of: %s."):format(meaning, table.concat(option[2].choices, ", "))
  end
  if type(default) == "table" then default = table.concat(default, ",") end
  return default ~= nil and ("%s Default: %s."):format(meaning, default) or meaning
end

---Each flag of a command as it is typed, with its meaning.
---@param name string
---@return {[1]: string, [2]: string}[]
function usage.flags(name)
  local entries = {}
  for i, option in ipairs(select(2, cli.command(name)).options) do
    entries[i] = { flag_term(option), flag_meaning(option) }
  end
  return entries
end

---@param name string
---@return string
function usage.command(name)
  local command = cli.command(name)
  local entries = usage.flags(name)
  local parts = { "Usage: " .. usage.synopsis(name), text.wrap(usage.about(name), WIDTH) }
  if #entries > 0 then table.insert(parts, "Options:\n" .. layout.list(entries, WIDTH)) end
  if command.example then table.insert(parts, "Example:\n" .. layout.indent(command.example)) end
  return table.concat(parts, "\n\n")
end

---@return string
function usage.overview()
  local entries = {}
  for i, name in ipairs(cli.COMMANDS) do
    entries[i] = { name, cli.command(name).summary }
  end
  return table.concat({
    "Usage: dpwb [command] [options] [arguments]\n       dpwb --version",
    "Commands:\n" .. layout.list(entries, WIDTH),
    text.wrap("See 'dpwb COMMAND --help' for a command, and 'dpwb help dpwb' for Lua.", WIDTH),
  }, "\n\n")
end

return usage
