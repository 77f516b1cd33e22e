-- libdpwb's calls by name, and the few functions that only its callers need. docs/library.md lists them.
local Frame = require "dpwb.data.frame"
local arguments = require "dpwb.library.arguments"
local dpwb = require "dpwb"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local topics = require "dpwb.topics"
local values = require "dpwb.library.values"

local library = {}

-- A call's thread has the C locale, and the process's own is not dpwb's to change.
rawset(os, "setlocale", function()
  return "C"
end)

-- These results keep their rows in any case.
local KEEPS_ROWS =
  { fit = true, grid = true, clustering = true, classifier = true, posterior = true }

---The frame that each of them has come from.
---@type table<table, dpwb.Frame>
local rows_of = setmetatable({}, { __mode = "k" })

local own = {}

---Has messages spell things as the caller's language does.
---@param language {options: table<string, string>?, words: table<string, string>?, record: string?, setting: string, drop: string, method: string, missing: string}
function own.speak(language)
  local renamed = language.options or {}
  spelling.use {
    option = function(name)
      return ("`%s`"):format(renamed[name] or name)
    end,
    setting = function(name, value)
      return language.setting:format(renamed[name] or name, spelling.values(value))
    end,
    drop = language.drop,
    method = language.method,
    missing = language.missing,
    words = language.words,
    record = language.record,
  }
end

own.text = tostring

---Frees the objects that have been released.
---@return number bytes of those that remain
function own.collect()
  collectgarbage()
  return collectgarbage "count" * 1024
end

---@param result table
---@return {fields: string[], methods: string[]}
function own.members(result)
  local class, methods = getmetatable(result), {}
  for name, member in pairs(class) do
    if topics.of[member] and type(member) == "function" then table.insert(methods, name) end
  end
  local names = fields.declared(class)
  for name in pairs(result) do
    if not name:find "^_" then table.insert(names, name) end
  end
  return { fields = lists.distinct(names), methods = methods }
end

---@param fit dpwb.Fit
---@return boolean
function own.has_classes(fit)
  return fit._state.names ~= nil
end

---One parameter of each component, or false where it has none.
---@param result {components: table[]}
---@param name string
---@return any[]
function own.parameter(result, name)
  local list = {}
  for g, component in ipairs(result.components) do
    list[g] = component[name] or false
  end
  return list
end

---@param result table
---@return string
function own.pack(result)
  return require("dpwb.serialize").pack(
    { result, rows_of[result] },
    { ids = {}, is_lasting = true }
  )
end

---@param bytes string
---@return table
function own.unpack(bytes)
  local result, rows = table.unpack((require("dpwb.serialize").unpack(bytes)))
  rows_of[result] = rows
  return result
end

---@param result any
---@param options? table
---@return table
function own.fitted(result, options)
  if not rows_of[result] then fail "this model has no rows of its own; give it some" end
  return result:predict(rows_of[result], options)
end

---@param result table
---@param x? dpwb.Frame
---@return dpwb.Plot
function own.overview(result, x)
  return require "dpwb.library.overview"(result, x or rows_of[result])
end

---@param figure dpwb.Plot
---@return string
function own.svg(figure)
  return figure:_picture "svg"
end

---@param figure dpwb.Plot
---@return dpwb.plot.Figure
function own.layers(figure)
  return figure._figure
end

---@param name string
---@return function
local function function_named(name)
  ---@type any
  local found = name:find "^library%." and { library = own } or dpwb
  for part in name:gmatch "[^.]+" do
    found = type(found) == "table" and found[part] or nil
  end
  if type(found) ~= "function" then fail("there is no function %q", name) end
  return found
end

---@param name string
---@param first any
---@param ... any
---@return any ...
local function perform(name, first, ...)
  local sign, member = name:match "^([.:])(%a[%w_]*)$"
  if not sign then return function_named(name)(arguments.adapt(name, first, ...)) end
  if not topics.of[getmetatable(first)] then
    fail("%q needs a result as its first argument, not %s", name, schema.show(first))
  end
  if sign == "." then return first[member] end
  if not topics.of[first[member]] then fail("this result has no method %q", member) end
  return first[member](first, ...)
end

---@param name string
---@param first any
---@param ... any
---@return any
function library.call(name, first, ...)
  local rows = Frame.is(first) and arguments.rows(first, (...))
  local plain = values.returned(perform(name, first, ...))
  if type(plain) == "table" and KEEPS_ROWS[plain.type] and not rows_of[plain.object] then
    local is_field = name:find "^%." -- whose model may be of other columns
    rows_of[plain.object] = rows or not is_field and rows_of[first] or nil
  end
  return plain
end

return library
