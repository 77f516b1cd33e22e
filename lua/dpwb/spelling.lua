-- How messages spell an option. Each front end has its own way, and Lua's is the default.
--
-- The format of a message puts an option in backticks, alone or with a value in Lua's spelling:
-- "`groups` is too large", 'give `decimal = ","`'. `fail` and the CSV reader both take this form.
local spelling = {}

---@class dpwb.Dialect
---@field option fun(name: string): string
---@field setting fun(name: string, value: string): string
---@field drop string the format of what leaves out a column, given its quoted name
---@field method? string what comes between a result and its method, if not Lua's colon
---@field missing? string what stands for a missing label, if not false
---@field words? table<string, string> its own for true, false, nil, table and sequence
---@field record? string the format of a table of one field, given its name and its value

---@type dpwb.Dialect
local dialect = {
  option = function(name)
    return ('option "%s"'):format(name)
  end,
  setting = function(name, value)
    return ("%s = %s"):format(name, value)
  end,
  drop = ":drop %s",
}

---@param own dpwb.Dialect
function spelling.use(own)
  dialect = own
end

---@param name string
---@return string
function spelling.option(name)
  return dialect.option(name)
end

---The advice to leave a column out.
---@param column string
---@return string
function spelling.leave_out(column)
  return "leave it out with " .. dialect.drop:format(("%q"):format(column))
end

---@return string
function spelling.missing()
  return dialect.missing or "false"
end

---@param call string such as "cut(2)"
---@return string
function spelling.method(call)
  return (dialect.method or ":") .. call
end

---Prose or a value in which Lua's words, such as true and table, have their meaning in Lua.
---@param text string
---@param language? {words: table<string, string>?, record: string?} by default the dialect in use
---@return string
function spelling.values(text, language)
  language = language or dialect
  text = text:gsub("{ ([%w_]+) = (%w+) }", function(name, value)
    return language.record and language.record:format(name, value)
  end)
  return (text:gsub('[%w_"]+', language.words or {}))
end

---@param quoted string
---@return string
local function spell(quoted)
  local name, value = quoted:match "^([%w_]+) = (.*)$"
  return name and dialect.setting(name, value) or dialect.option(quoted)
end

---Spells the options of a format, which holds no text of the user's yet.
---@param format string
---@param mark? string in place of the backtick
---@return string
function spelling.fill(format, mark)
  mark = mark or "`"
  return (format:gsub(mark .. "(.-)" .. mark, spell))
end

return spelling
