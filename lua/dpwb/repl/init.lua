-- The read-evaluate-print loop.
local Scope = require "dpwb.repl.scope"
local complete = require "dpwb.repl.complete"
local display = require "dpwb.interpreter.display"
local dpwb = require "dpwb"
local globals = require "dpwb.interpreter.globals"
local habits = require "dpwb.repl.habits"
local host = require "dpwb.native.host"
local inspect = require "dpwb.inspect"
local note = require "dpwb.note"
local problem = require "dpwb.interpreter.problem"
local text = require "dpwb.text"

---@class dpwb.Repl
---@field scope dpwb.Scope
---@field is_editing boolean whether a person types, at a terminal
---@field pending string the lines of an entry that is not complete yet
---@field is_over boolean
local Repl = {}
Repl.__index = Repl

local BANNER = "dpwb %s. Type help to start, Tab to complete, Ctrl-D to leave."

---@param ... any
local function help(...)
  require("dpwb.help").show(...)
end

---@param message string
local function complain(message)
  io.stdout:flush()
  message = "error: " .. message:gsub("^input:1: ", ""):gsub(" %(from input:1%)$", "")
  io.stderr:write(inspect.fold(message, host.columns() or math.maxinteger) .. "\n")
end

---@param ... any
function Repl:show(...)
  local results = table.pack(...)
  local texts = {}
  if results.n == 0 then return end
  if results[1] == help then return help() end
  if results[1] ~= nil then self.scope:set("_", results[1]) end
  for i = 1, results.n do
    texts[i] = display(results[i])
  end
  local line = table.concat(texts, "\t")
  print(line:find "\n" and table.concat(texts, "\n") or line)
end

---Adds code to the entry, and runs that if it is complete.
---@param code string
---@return boolean succeeded
function Repl:enter(code)
  code = self.pending .. code
  local word = code:match "^%s*(%a+)%s*$"
  self.is_over = (word == "exit" or word == "quit") and self.scope:get(word) == nil
  if self.is_over then return false end
  local topic = code:match "^%s*%?%s*(.-)%s*$"
  local body, message, is_incomplete =
    self.scope:compile(topic and ("help %q"):format(topic) or code)
  self.pending = is_incomplete and code .. "\n" or ""
  if not body then
    if not is_incomplete then complain(message .. habits.hint(code, tostring(message), true)) end
    return is_incomplete or false
  end
  text.width = host.columns() or text.width
  globals.needed = habits.option_values(code)
  local outcome, result = host.protect(function()
    local results = table.pack(body())
    self:show(table.unpack(results, 1, results.n))
    local remark = results[1] == nil and habits.column_hint(code, self.scope)
    if remark then note("%s", remark) end
  end, problem.describe)
  if outcome == "interrupted" then io.stderr:write "\ninterrupted\n" end
  if outcome == "failed" then complain(result .. habits.hint(code, result, false)) end
  self.is_over = outcome == "interrupted" and not self.is_editing
  return outcome == "ok"
end

---Enters pasted text line by line, as far as the first error. A line that starts with an operator
---goes with the one before.
---@param pasted string
function Repl:enter_lines(pasted)
  local start = 1
  for stop, following in (pasted .. "\n"):gmatch "()\n[ \t]*()" do
    if not pasted:find("^[:.+*/]", following) then
      if not self:enter(pasted:sub(start, stop - 1)) then return end
      start = stop + 1
    end
  end
end

---@return string?
function Repl:read()
  if not self.is_editing then
    io.stdout:flush()
    return io.stdin:read "l"
  end
  return host.edit_line(self.pending == "" and "dpwb> " or "  ... ", function(before, word)
    return complete(self.scope, self.pending .. before, word)
  end)
end

function Repl:step()
  local outcome, line = host.protect(function()
    return self:read()
  end, problem.describe)
  if outcome == "ok" and line then return self:enter_lines(line) end
  if self.is_editing then io.stderr:write "\n" end
  self.is_over = not (outcome == "interrupted" and self.is_editing)
  if self.is_over and self.pending ~= "" then complain "the input ended in an unfinished entry" end
  self.pending = ""
end

---@return string?
local function history_path()
  local home = os.getenv "HOME"
  return os.getenv "DPWB_HISTORY" or home and home .. "/.dpwb_history"
end

local function run()
  local self = setmetatable({ scope = Scope.new(), pending = "", is_over = false }, Repl)
  self.is_editing = host.start_editing(history_path())
  require("dpwb.intercept").install()
  _G.dpwb, _G.help = dpwb, help
  text.has_color = host.columns() ~= nil
    and (os.getenv "NO_COLOR" or "") == ""
    and os.getenv "TERM" ~= "dumb"
  if self.is_editing then note(BANNER, dpwb.version) end
  repeat
    self:step()
  until self.is_over
end

return run
