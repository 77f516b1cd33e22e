-- What all result types have in common: to read a field that the type does not have is an error.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local topics = require "dpwb.topics"

local fields = {}

---The fields that a type's help lists, and those in its `__optional`. Any of them may be nil.
---@param class table
---@return string[]
function fields.declared(class)
  local names, topic = lists.copy(class.__optional or {}), topics.of[class]
  for _, field in ipairs(topic and topic.fields or {}) do
    table.insert(names, field[1])
  end
  return names
end

---@param object table
---@param key string
local function refuse(object, key)
  local class = getmetatable(object)
  local names = fields.declared(class)
  for _, holder in ipairs { object, class } do
    for name, member in pairs(holder) do
      local is_public = holder == object or topics.of[member]
      if is_public and type(name) == "string" and name:find "^%a" then table.insert(names, name) end
    end
  end
  names = lists.sorted(lists.distinct(names))
  local hint = schema.suggestion(key, names)
  if hint == "" then hint = "; it has " .. table.concat(names, ", ") end
  local noun = topics.of[class] and topics.of[class].name or "result"
  fail("this %s has no field %q%s", noun, key, hint)
end

---The `__index` of a result type: a method, nil for a declared or private field, or an error.
---@param object table
---@param key any
---@return any
function fields.index(object, key)
  local class = getmetatable(object)
  if class[key] ~= nil or type(key) ~= "string" or key:find "^_" then return class[key] end
  for _, name in ipairs(fields.declared(class)) do
    if name == key then return nil end
  end
  refuse(object, key)
end

return fields
