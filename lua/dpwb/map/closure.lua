-- What a map's function uses from outside itself.
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local session = require "dpwb.native.session"

local closure = {}

---@class dpwb.Closure
---@field data any[] the frames and native sequences among its outer variables
---@field rest any[] its code, and the other values
---@field functions function[] itself, and the script's functions that it reaches

---@param value any
---@return boolean
local function is_frame(value)
  return schema.type_name(value) == "dpwb.Frame"
end

---@param action function
---@return boolean
local function is_from_script(action)
  local origin = debug.getinfo(action, "S")
  return origin.what ~= "C" and not origin.source:find(session.own_source)
end

---A dump spells a short string constant as 0x80 plus its length plus 1, and then its bytes.
---@param code string
---@param name any
---@return boolean
local function is_named_in(code, name)
  if type(name) ~= "string" or #name > 126 then return false end
  return code:find(string.char(0x81 + #name) .. name, 1, true) ~= nil
end

---@param found dpwb.Closure
---@param value any
---@param seen table<any, boolean>
local function visit(found, value, seen)
  if value == nil or value ~= value or seen[value] then return end
  seen[value] = (type(value) == "table" or type(value) == "function") or nil
  if is_frame(value) or sequence.kind(value) then
    table.insert(found.data, value)
  elseif type(value) ~= "function" then
    table.insert(found.rest, value)
  elseif is_from_script(value) then
    table.insert(found.functions, value)
    local code = string.dump(value, true)
    table.insert(found.rest, code)
    for name, global in pairs(_G) do
      if is_named_in(code, name) then visit(found, global, seen) end
    end
    for i = 1, debug.getinfo(value, "u").nups do
      visit(found, select(2, debug.getupvalue(value, i)), seen)
    end
  end
end

---Follows the script's own functions through their outer variables and the globals that they
---name. Modules stay out.
---@param action function
---@return dpwb.Closure
function closure.of(action)
  local found, seen = { data = {}, rest = {}, functions = {} }, {}
  for _, module in pairs(package.loaded) do
    seen[module] = true
  end
  visit(found, action, seen)
  return found
end

---@param from table
---@param to table
---@return table to
local function copy_fields(from, to)
  for key in next, to do
    if rawget(from, key) == nil then rawset(to, key, nil) end
  end
  for key, value in next, from do
    rawset(to, key, value)
  end
  return to
end

---Closing the result puts the outer variables back as they are now, and the fields of such tables.
---@param found dpwb.Closure
---@return table
function closure.preserve(found)
  local variables, tables = {}, {}
  for _, action in ipairs(found.functions) do
    for i = 1, debug.getinfo(action, "u").nups do
      table.insert(variables, { action, i, (select(2, debug.getupvalue(action, i))) })
    end
  end
  tables[_G] = copy_fields(_G, {})
  for _, value in ipairs(found.rest) do
    if type(value) == "table" then tables[value] = copy_fields(value, {}) end
  end
  local function restore()
    for _, variable in ipairs(variables) do
      debug.setupvalue(variable[1], variable[2], variable[3])
    end
    for value, copy in pairs(tables) do
      copy_fields(copy, value)
    end
  end
  return setmetatable({}, { __close = restore })
end

---Numbers the columns of the frames in some lists. A result that holds one, as every fit does, then
---refers to it in place of a copy.
---@param ... any[]
---@return table<any, integer> ids
---@return table<integer, any> by_id
function closure.number_columns(...)
  local ids, by_id, count = {}, {}, 0
  for _, list in ipairs { ... } do
    for _, value in ipairs(list) do
      for _, column in ipairs(is_frame(value) and value._columns or { value }) do
        if type(column) == "userdata" then
          count = count + 1
          ids[column], by_id[-count] = -count, column
        end
      end
    end
  end
  return ids, by_id
end

return closure
