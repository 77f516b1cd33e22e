-- Other programs, run to their end.
local lists = require "dpwb.lists"
local session = require "dpwb.native.session"

local shell = {}

---@param words (string|number)[]
---@return string
function shell.quote(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = "'" .. tostring(word):gsub("'", "'\\''") .. "'"
  end
  return table.concat(quoted, " ")
end

---@param ... (string|number)[]
---@return (string|number)[] the lists, one after another
function shell.join(...)
  local words = {}
  for _, list in ipairs { ... } do
    lists.extend(words, list)
  end
  return words
end

---Raises an error, with the program's output, unless it ends with 0 or an allowed status.
---@param words (string|number)[]
---@param allowed? table<integer, boolean>
---@return string output standard output and error
---@return integer status
function shell.run(words, allowed)
  local command = shell.quote(words)
  local pipe = assert(io.popen(("exec %s 2>&1 </dev/null"):format(command)))
  local output = pipe:read "a"
  local _, ending, status = pipe:close()
  if session.interrupted() then error("interrupted", 0) end
  if status ~= 0 and not (allowed and allowed[status]) then
    error(("%s ended with %s %d:\n%s"):format(command, ending, status, output), 0)
  end
  return output, status or 0
end

---What a driver reported, in lines of the form "@name value".
---@param output string
---@return table<string, any>
function shell.results(output)
  local results = {}
  for name, value in ("\n" .. output):gmatch "\n@(%S+) ([^\n]*)" do
    results[name] = tonumber(value) or value
  end
  return results
end

return shell
