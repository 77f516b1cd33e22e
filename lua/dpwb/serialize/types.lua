-- The types whose values can be serialized. Each registers itself under a name that stored files
-- hold, so the name never changes. A result type is registered by its help topic.
local types = {}

---@type table<table, string>
types.names = {}

---@type table<string, table>
types.metatables = {}

---@param metatable table
---@param name string
---@return table metatable
function types.register(metatable, name)
  types.names[metatable] = name
  types.metatables[name] = metatable
  return metatable
end

return types
