-- Turns an error into one message that names the user's line.
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"

local problem = {}

local FIRST_LEVEL = 3 -- above user_frames and the handler
local LAST_LEVEL = 200 -- each look-up walks the stack, which after an overflow is very deep

---The frames of the user's own code, innermost first, as far as the handler's caller can see.
---@return {source: string, position: string}[]
local function user_frames()
  local frames = {}
  for level = FIRST_LEVEL, LAST_LEVEL do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.currentline > 0 and not frame.source:find(session.own_source) then
      local position = ("%s:%d"):format(frame.short_src, frame.currentline)
      table.insert(frames, { source = frame.short_src, position = position })
    end
  end
  return frames
end

---@param value any
---@return string
local function as_text(value)
  if type(value) ~= "table" or (getmetatable(value) or {}).__tostring then
    return tostring(value)
  end
  return type(value.message) == "string" and value.message or "an error was raised with a table"
end

---A hint for the call of a function or method that dpwb nearly has, or else "".
---@param message string
---@return string
local function misspelling(message)
  local role, word = message:match "attempt to call a nil value %((%a+) '([%w_]+)'%)$"
  local separator = ({ field = "%.", method = ":" })[role]
  local names = {}
  if separator then
    for _, name in ipairs(require("dpwb.help.catalog").names) do
      names[#names + 1] = name:match(separator .. "([%w_]+)$")
    end
  end
  local hint = schema.suggestion(word, names)
  return hint:find(('"%s"'):format(word), 1, true) and "" or hint
end

---A message handler, for xpcall and host.protect.
---@param value any
---@return string
function problem.describe(value)
  local message = as_text(value)
  local frames = user_frames()
  if #frames == 0 then return message end
  message = message .. misspelling(message)
  if message:find "^dpwb:" or not message:find "^[^\n]-:%d+: " then
    message = frames[1].position .. ": " .. message
  end
  local script = frames[#frames].source
  if message:find(script .. ":", 1, true) then return message end
  for _, frame in ipairs(frames) do
    if frame.source == script then return ("%s (from %s)"):format(message, frame.position) end
  end
  return message
end

return problem
