-- Two changes to Lua's globals, for mistakes that would otherwise pass in silence.
local fail = require "dpwb.fail"

local globals = {}

local BOOLEANS = { TRUE = true, True = true, FALSE = true, False = true }

---Further names that must have a value when they are read.
---@type table<string, boolean>
globals.needed = {}

---An option that is nil takes its default, so `standardize = FALSE` would standardize.
---@param name any
local function read_undefined(_, name)
  if type(name) ~= "string" then return end
  if BOOLEANS[name] then fail("%s is not defined; Lua writes %s", name, name:lower()) end
  if globals.needed[name] or name:find "^[EV][EVI][EVI]$" or name:find "^[CU][CUI][CUI][CU]?$" then
    fail('%s is not defined; text needs quotes, as in "%s"', name, name)
  end
end

---@param value any
---@return boolean
local function would_print_its_address(value)
  return type(value) == "table" and not (debug.getmetatable(value) or {}).__tostring
end

function globals.install()
  local print = print
  rawset(_G, "print", function(...)
    local values = table.pack(...)
    for i = 1, values.n do
      if would_print_its_address(values[i]) then
        values[i] = require "dpwb.interpreter.display"(values[i])
      end
    end
    print(table.unpack(values, 1, values.n))
  end)
  setmetatable(_G, { __index = read_undefined })
end

return globals
