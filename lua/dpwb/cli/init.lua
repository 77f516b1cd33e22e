-- The command line. Each command is the file of its name in this folder, which returns a Command.
local flags = require "dpwb.cli.flags"
local host = require "dpwb.native.host"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"

local cli = {}

---@class dpwb.Command
---@field summary string one line
---@field details? string
---@field operands string[] as "file.csv"; "[name]" is optional, and "[words...]" takes the rest
---@field options? dpwb.Option[] its flags
---@field computes? boolean whether it takes --seed, --threads and --quiet, which are applied for it
---@field example? string
---@field run fun(options: table, ...: string): integer? given the operands; returns the status

cli.COMMANDS = {
  "run",
}

local FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130

---@type dpwb.Option[]
local COMPUTING_OPTIONS = {
  { "seed", schema.seed[2], "The run's seed.", default = 1 },
  schema.threads,
  { "quiet", schema.boolean, "Show no progress and no notes." },
}

---@param name string
---@return dpwb.Command
---@return dpwb.Schema flags
function cli.command(name)
  local command = require("dpwb.cli." .. name)
  return command, schema.new(command.options or {}, command.computes and COMPUTING_OPTIONS or {})
end

---@param command dpwb.Command
---@return boolean
local function takes_the_rest(command)
  return (command.operands[#command.operands] or ""):find "%.%.%." ~= nil
end

---@param command dpwb.Command
---@param operands string[]
local function check_operands(command, operands)
  local missing, extra = command.operands[#operands + 1], operands[#command.operands + 1]
  if missing and not missing:find "^%[" then flags.reject("%s is missing", missing) end
  if extra and not takes_the_rest(command) then flags.reject('unexpected argument "%s"', extra) end
end

---@param name string
---@param words string[]
---@return integer? status
local function run_command(name, words)
  local command, accepted = cli.command(name)
  local options, operands = flags.parse(accepted, words, takes_the_rest(command))
  if not (options and operands) then return print(require("dpwb.cli.usage").command(name)) end
  check_operands(command, operands)
  if command.computes then
    session.seed(options.seed)
    session.threads(options.threads)
    session.quiet(options.quiet)
  end
  return command.run(options, table.unpack(operands))
end

---The command that the words name or imply, and the words that are left for it.
---@param words string[]
---@return string
---@return string[]
local function choose_command(words)
  local first = words[1]
  if not first then return "repl", words end
  for _, name in ipairs(cli.COMMANDS) do
    if name == first then return name, table.move(words, 2, #words, 1, {}) end
  end
  local file <close> = io.open(first)
  if not (file or first:find "^%-" or first:find "[./]") then
    flags.reject('unknown command "%s"%s', first, schema.suggestion(first, cli.COMMANDS))
  end
  return "run", words
end

---@param value any
---@return any
local function handle_error(value)
  if type(value) == "table" and value.wrong_call then return value end
  return require("dpwb.cli.problem").describe(value)
end

---@param message string
---@param status integer
---@return integer status
local function complain(message, status)
  io.stdout:flush()
  io.stderr:write("dpwb: " .. message .. "\n")
  return status
end

---@param words string[] the command line, with the program at 0
---@return integer status
function cli.main(words)
  cli.words = words
  local help = "dpwb --help"
  local outcome, result = host.protect(function()
    if words[1] == "--version" then return print(require("dpwb.cli.usage").version()) end
    if words[1] == "--help" or words[1] == "-h" then
      return print(require("dpwb.cli.usage").overview())
    end
    local name, rest = choose_command(words)
    help = ("dpwb %s --help"):format(name)
    return run_command(name, rest)
  end, handle_error)
  if outcome == "ok" then return result or 0 end
  if outcome == "interrupted" then return complain("interrupted", INTERRUPTED) end
  if type(result) == "string" then return complain(result, FAILED) end
  return complain(("%s\nSee '%s'."):format(result.wrong_call, help), WRONG_CALL)
end

return cli
