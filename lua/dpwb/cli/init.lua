-- The command line. Each command is the file of its name in this folder, which returns a Command.
local flags = require "dpwb.cli.flags"
local host = require "dpwb.native.host"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local spelling = require "dpwb.spelling"

local cli = {}

---@class dpwb.Command
---@field summary string one line
---@field details? string
---@field operands string[] as "file.csv"; "[name]" is optional, and "[words...]" takes the rest
---@field options? dpwb.Option[] its flags
---@field computes? boolean whether it takes --seed, --threads, --quiet and --record, done for it
---@field speaks_of_flags? boolean whether the messages of modules name its flags, as no script runs
---@field example? string
---@field run fun(options: table, ...: string): integer? given the operands; returns the status

cli.COMMANDS = {
  "run",
  "repl",
  "cluster",
  "predict",
  "verify",
  "help",
}

cli.FAILED = 1
cli.WRONG_CALL = 2
cli.INTERRUPTED = 130

---@type dpwb.Option[]
local COMPUTING_OPTIONS = {
  { "seed", schema.seed[2], "The run's seed.", default = 1 },
  schema.threads,
  { "quiet", schema.boolean, "Show no progress and no notes." },
}

---@type dpwb.Option
local RECORD_OPTION = {
  "record",
  schema.string,
  "Write the call, and checksums of what it reads and writes, for dpwb verify.",
  placeholder = "FILE",
}

---@param word string
---@return boolean
function cli.is_command(word)
  return schema.choice(cli.COMMANDS).accept(word) ~= nil
end

---@param name string
---@return dpwb.Command
---@return dpwb.Schema flags
function cli.command(name)
  local command = require("dpwb.cli." .. name)
  local common = command.computes and COMPUTING_OPTIONS or {}
  local can_repeat = command.computes and #command.operands > 0
  return command, schema.new(command.options or {}, common, { can_repeat and RECORD_OPTION or nil })
end

---@param command dpwb.Command
---@return boolean
local function takes_the_rest(command)
  return (command.operands[#command.operands] or ""):find "%.%.%." ~= nil
end

---@param command dpwb.Command
---@param operands string[]
local function check_operands(command, operands)
  local missing = command.operands[#operands + 1]
  local extra = operands[#command.operands + 1]
  if missing and not missing:find "^%[" then flags.reject("%s is missing", missing) end
  if extra and not takes_the_rest(command) then flags.reject('unexpected argument "%s"', extra) end
end

---The command that the words name or imply, and the words that are left for it.
---@param words string[]
---@return string
---@return string[]
local function choose_command(words)
  local first = words[1]
  if not first then return "repl", words end
  if cli.is_command(first) then return first, table.move(words, 2, #words, 1, {}) end
  local file <close> = io.open(first)
  if not (file or first:find "^%-" or first:find "[./]") then
    flags.reject('unknown command "%s"%s', first, schema.suggestion(first, cli.COMMANDS))
  end
  return "run", words
end

local help_call = "dpwb --help"

---@param value any
---@return any
local function handle_error(value)
  if type(value) == "table" and value.wrong_call then return value end
  return require("dpwb.interpreter.problem").describe(value)
end

---@param message string
---@param status integer
---@return integer status
local function complain(message, status)
  io.stdout:flush()
  host.fail_ranks(message, status)
  io.stderr:write("dpwb: " .. message .. "\n")
  return status
end

---Runs the body, and turns whatever ends it into a message and a status.
---@param body fun(): integer?
---@return integer status
local function attempt(body)
  local outcome, result = host.protect(body, handle_error)
  if outcome == "ok" then return result or 0 end
  if outcome == "interrupted" then return complain("interrupted", cli.INTERRUPTED) end
  if type(result) == "string" then return complain(result, cli.FAILED) end
  if cli.words[1] ~= "help" then host.join_ranks() end -- so that the ranks complain once
  return complain(("%s\nSee '%s'."):format(result.wrong_call, help_call), cli.WRONG_CALL)
end

---@type (fun(status: integer): integer)?
local last_step

---@param status integer
---@return integer status
local function conclude(status)
  local step = last_step
  last_step = nil
  return step and attempt(function()
    return step(status)
  end) or status
end

---Sets what is done once the command has ended, even by os.exit. It gives the final status.
---@param step fun(status: integer): integer
function cli.finally(step)
  last_step = step
  local exit = os.exit
  rawset(os, "exit", function(code, close)
    exit(conclude(code == false and cli.FAILED or math.tointeger(code) or 0), close)
  end)
end

---@param options table
---@param operands string[]
local function record_if_asked(options, operands)
  if not options.record then return end
  if operands[1] == "-" then flags.reject "--record cannot repeat standard input; name a file" end
  local finish = require("dpwb.record").into_file(cli.words, options.record)
  cli.finally(function(status)
    if status ~= cli.INTERRUPTED and status ~= cli.WRONG_CALL then finish(status) end
    return status
  end)
end

---Runs the command that the words ask for.
---@param words string[] the command line after the program's name
---@param prepare fun(options: table, operands: string[]) called just before the command runs
---@return integer? status
function cli.dispatch(words, prepare)
  cli.words = words
  local name, rest = choose_command(words)
  help_call = ("dpwb %s --help"):format(name)
  local command, accepted = cli.command(name)
  local options, operands = flags.parse(accepted, rest, takes_the_rest(command))
  if not (options and operands) then return print(require("dpwb.cli.usage").command(name)) end
  if name ~= "help" then host.join_ranks() end
  check_operands(command, operands)
  local is_solitary = name == "repl" or name == "verify" or options.record
  if is_solitary and select(2, require("dpwb.native.ranks").place()) > 1 then
    flags.reject("%s cannot run on several ranks", options.record and "--record" or name)
  end
  if command.computes then
    session.seed(options.seed)
    session.threads(options.threads)
    session.quiet(options.quiet)
  end
  if command.speaks_of_flags then spelling.use(flags.DIALECT) end
  prepare(options, operands)
  return command.run(options, table.unpack(operands))
end

---@param program string
---@param ... string
---@return integer status
function cli.main(program, ...)
  local words = { ... }
  cli.program = program
  require("dpwb.interpreter.globals").install()
  return conclude(attempt(function()
    if words[1] == "--version" then return print(require("dpwb.cli.usage").version()) end
    if words[1] == "--help" or words[1] == "-h" then
      return print(require("dpwb.cli.usage").overview())
    end
    return cli.dispatch(words, record_if_asked)
  end))
end

return cli
