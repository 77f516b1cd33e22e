-- What Tab offers. It reads the text before the cursor and looks values up, but runs none of it.
local files = require "dpwb.files"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local topics = require "dpwb.topics"

local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or "
  .. "repeat return then true until while"

---The code with its strings and closed brackets reduced to "()", and whether it ends in a string.
---An index that is a number stays in its path: a[1].b becomes a.1.b.
---@param code string
---@return string
---@return boolean
local function skeleton(code)
  code = code:gsub("\\.", ""):gsub("([\"'])[^\n]-%1", "()")
  local outside = code:match "^[^\"']*"
  local reduced = outside:gsub("%[(%d+)%]", ".%1"):gsub("%b{}", "()"):gsub("%b[]", "()")
  return reduced:gsub("%b()", "()"), outside ~= code
end

---The value of the path, such as a.b:c, with which the code ends.
---@param scope dpwb.Scope
---@param code string
---@return any
local function value_at_end(scope, code)
  local first, rest = code:match("([%w_.:]*)%s*$"):gsub(".*%.%.", ""):match "^([%w_]*)(.*)"
  local value = scope:get(first)
  for key in rest:gmatch "[%w_]+" do
    if type(value) ~= "table" and type(value) ~= "userdata" then return nil end
    value = value[math.tointeger(tonumber(key)) or key]
  end
  return value
end

---@param names string[]
---@param holder any
---@param test fun(member: any): any
local function add_keys(names, holder, test)
  for key, member in pairs(type(holder) == "table" and holder or {}) do
    if type(key) == "string" and key:find "^%a[%w_]*$" and test(member) then
      table.insert(names, key)
    end
  end
end

---@param value any
---@param methods_only boolean
---@return string[]
local function members(value, methods_only)
  local names = {}
  local metatable = getmetatable(value) or {}
  local function is_wanted(member)
    return not methods_only or type(member) == "function"
  end
  add_keys(names, value, is_wanted)
  -- A result offers what its help lists, some of which comes into being when first used.
  local topic = topics.of[metatable]
  if topic then
    add_keys(names, metatable, function(member)
      return type(member) == "function" and topics.of[member]
    end)
  else
    add_keys(names, metatable.__index, is_wanted)
  end
  if methods_only then return names end
  for _, field in ipairs(topic and topic.fields or {}) do
    table.insert(names, (field[1]:match "[%w_]*"))
  end
  return lists.extend(names, metatable.parts or {})
end

---@param scope dpwb.Scope
---@return string[]
local function variables(scope)
  local names = members(_G, false)
  for name in pairs(scope.cells) do
    table.insert(names, name)
  end
  for keyword in KEYWORDS:gmatch "%S+" do
    table.insert(names, keyword)
  end
  return names
end

---The code up to the function whose arguments it leaves open, and whether a table is open too.
---@param code string a skeleton
---@return string
---@return boolean
local function open_call(code)
  code = code:gsub("%(%)", "@")
  local before, bracket = code:match "^(.*)([({])"
  if not before then return code, false end
  if bracket == "{" then before = before:find "[%w_]%s*$" and before or before:match "^(.*)%(" end
  return before or "", bracket == "{"
end

---The options of the function that the code ends with. After a call, as in x:drop("a"):sort, the
---object is unknown, so the method's name decides.
---@param scope dpwb.Scope
---@param callee string
---@return dpwb.Schema?
local function options_of(scope, callee)
  local method = callee:match "@%s*:([%w_]+)%s*$"
  local topic = topics.of[value_at_end(scope, callee)]
  if method then topic = require("dpwb.help.catalog").named(method)[1] end
  return topic and topic.options
end

---@return string[]
local function example_names()
  local names = {}
  for _, path in ipairs(session.embedded_paths()) do
    names[#names + 1] = path:match "^data/(.*)%.csv$"
  end
  return names
end

---@param value any
---@return string[]?
local function column_names(value)
  return schema.type_name(value) == "dpwb.Frame" and value:names() or nil
end

---The words that an option's string may hold: its choices, or the columns of the call's frame.
---@param scope dpwb.Scope
---@param code string a skeleton that ends after the option's name and =
---@param key string
---@return string[]?
local function option_contents(scope, code, key)
  local callee = open_call(code)
  local options = options_of(scope, callee)
  local option = options and options.by_name[key]
  if not option or option[2] == files.path then return nil end
  if option[2].choices then return option[2].choices end
  local first_argument = code:gsub("%(%)", "@"):sub(#callee + 1):match "^%(%s*([%w_.]+)%s*,"
  return column_names(value_at_end(scope, first_argument or callee:match "^(.*):" or ""))
end

---The words that a string may hold, or nil for file names.
---@param scope dpwb.Scope
---@param code string a skeleton
---@return string[]?
local function string_contents(scope, code)
  if code:find "help%s*%(?%s*$" then return require("dpwb.help.catalog").names end
  local key = code:match "([%w_]+)%s*=%s*{?[%s,()]*$"
  local words = key and option_contents(scope, (code:gsub("=%s*{[%s,()]*$", "=")), key)
  if words then return words end
  local callee = code:find "[%w_]%s*$" and code or open_call(code)
  if value_at_end(scope, callee) == require("dpwb.data").example then return example_names() end
  local object, method = callee:match "^(.*):([%w_]+)%s*$"
  return object and method ~= "write_csv" and column_names(value_at_end(scope, object)) or nil
end

---@param scope dpwb.Scope
---@param before string
---@return string[]?
local function candidates(scope, before)
  local code, is_in_string = skeleton(before)
  if is_in_string then return string_contents(scope, code) end
  if code:find "%(%)$" then return {} end -- no name can follow a string or a call directly
  local path, separator = code:match "^(.*[^.])([.:])$"
  if path then return members(value_at_end(scope, path), separator == ":") end
  local callee, is_in_table = open_call(code)
  local options = is_in_table and code:find "[{,;]%s*$" and options_of(scope, callee)
  if not options then return variables(scope) end
  local keys = {}
  for i, name in ipairs(options:names()) do
    keys[i] = name .. " = "
  end
  return keys
end

---The completions of a word, or nil if it is a file's name.
---@param scope dpwb.Scope
---@param before string the entry up to the word
---@param word string
---@return string[]?
local function complete(scope, before, word)
  local words = candidates(scope, before)
  if not words then return nil end
  local matches = {}
  for _, candidate in ipairs(lists.distinct(words)) do
    if candidate:sub(1, #word) == word then table.insert(matches, candidate) end
  end
  table.sort(matches)
  return matches
end

return complete
