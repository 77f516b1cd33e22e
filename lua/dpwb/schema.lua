-- Options tables. One schema for each function gives its defaults, its checks and its help.
local fail = require "dpwb.fail"
local spelling = require "dpwb.spelling"

local schema = {}

---What a value may be.
---@class dpwb.Kind
---@field expects string for messages and help, as in "a whole number of at least 1"
---@field annotation string the LuaCATS type
---@field accept fun(value: any): any the value as the function wants it, or nil
---@field choices? string[]
---@field item? dpwb.Kind of a list

---@class dpwb.Option
---@field [1] string the name
---@field [2] dpwb.Kind
---@field [3] string the help: a sentence or two
---@field default? any
---@field required? boolean
---@field placeholder? string what a command's help calls the value, as in "FILE"
---@field repeats? boolean whether a command takes it more than once, as a list of the texts as typed

---@class dpwb.Schema
---@field options dpwb.Option[]
---@field by_name table<string, dpwb.Option>
local Schema = {}
Schema.__index = Schema

---The edits, counting a swap of neighbours as one, that turn one word into another.
---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local best = j
      if i > 0 then
        local change = a:byte(i) == b:byte(j) and 0 or 1
        best = math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + change)
      end
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        best = math.min(best, rows[i - 2][j - 2] + 1)
      end
      rows[i][j] = best
    end
  end
  return rows[#a][#b]
end

-- What R's packages and scikit-learn call dpwb's options and fields, in lower case.
local FOREIGN_NAMES = {
  groups = " g gs rg k n_components n_clusters clusters centers ",
  factors = " q qs rq ",
  model = " modelname modelnames covariance_type ",
  models = " modelnames modelsubset covariance_type ",
  starts = " n_init nstart ",
  seed = " random_state ",
  standardize = " scale ",
  max_iterations = " max_iter itmax ",
  labels = " classification cluster labels_ ",
  posterior = " z ",
}

local LONGEST_WORD = 100 -- comparing takes the product of the lengths
local LETTERS_PER_SLIP = 3 -- with more slips it is another word
local FOREIGN_DISTANCE = 0.5 -- nearer than any slip

---'; did you mean "x"?' if one of the names is near the word, or else "".
---@param word any
---@param names string[]
---@return string
function schema.suggestion(word, names)
  if type(word) ~= "string" or #word > LONGEST_WORD then return "" end
  local nearest = nil
  local least = #word // LETTERS_PER_SLIP + 2
  for _, name in ipairs(names) do
    local distance = #name > 2 * LONGEST_WORD and least or edit_distance(word:lower(), name:lower())
    if #word > 2 and name:find(word, 1, true) then distance = math.min(distance, 2) end
    local foreign = FOREIGN_NAMES[name:gsub("^%-+", "")]
    if foreign and foreign:find(" " .. word:lower():gsub("^%-+", "") .. " ", 1, true) then
      distance = FOREIGN_DISTANCE
    end
    if distance < least then
      nearest, least = name, distance
    end
  end
  return nearest and ('; did you mean "%s"?'):format(nearest) or ""
end

---The name of a result type or native type, as in "dpwb.Frame".
---@param value any
---@return string?
function schema.type_name(value)
  local metatable = debug.getmetatable(value)
  return metatable and metatable.__name
end

---A value as a message shows it.
---@param value any
---@return string
function schema.show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if value ~= value then return "NaN" end
  if value == nil or type(value) == "number" or type(value) == "boolean" then
    return spelling.values(tostring(value))
  end
  if type(value) == "table" and next(value) == nil then return spelling.values "an empty table" end
  local name = schema.type_name(value)
  return "a " .. spelling.values(name and name:gsub("^dpwb%.", ""):lower() or type(value))
end

---Whether a value is a plain Lua table or a native sequence.
---@param value any
---@return boolean
function schema.is_sequence(value)
  local name = schema.type_name(value)
  return name == "dpwb.sequence" or (type(value) == "table" and not name)
end

---@param expects string
---@param annotation string
---@param test fun(value: any): any
---@return dpwb.Kind
function schema.kind(expects, annotation, test)
  local function accept(value)
    if test(value) then return value end
  end
  return { expects = expects, annotation = annotation, accept = accept }
end

---@param expects string
---@param name string
---@return dpwb.Kind
local function lua_type(expects, name)
  return schema.kind(expects, name, function(value)
    return type(value) == name
  end)
end

schema.boolean = lua_type("true or false", "boolean")
schema.string = lua_type("a string", "string")
schema.callback = lua_type("a function", "function")
schema.table = lua_type("a table", "table")
schema.sequence = schema.kind("a sequence", "dpwb.Sequence", schema.is_sequence)

---@alias dpwb.Bounds {least?: number, most?: number, above?: number, below?: number}

---@param noun string
---@param bounds dpwb.Bounds
---@return string
local function bounded(noun, bounds)
  if bounds.least and bounds.most then
    return ("%s from %s to %s"):format(noun, bounds.least, bounds.most)
  end
  local limits = {}
  for _, limit in ipairs {
    { bounds.least, "of at least %s" },
    { bounds.above, "above %s" },
    { bounds.most, "at most %s" },
    { bounds.below, "below %s" },
  } do
    if limit[1] then table.insert(limits, limit[2]:format(limit[1])) end
  end
  return #limits == 0 and noun or noun .. " " .. table.concat(limits, " and ")
end

---A finite number within the bounds.
---@param bounds? dpwb.Bounds
---@return dpwb.Kind
function schema.number(bounds)
  bounds = bounds or {}
  return schema.kind(bounded("a number", bounds), "number", function(value)
    return type(value) == "number"
      and value > (bounds.above or -math.huge)
      and value < (bounds.below or math.huge)
      and value >= (bounds.least or value)
      and value <= (bounds.most or value)
  end)
end

---A whole number within the bounds; 3.0 and 1e6 will do.
---@param bounds? dpwb.Bounds
---@return dpwb.Kind
function schema.integer(bounds)
  local number = schema.number(bounds)
  local function accept(value)
    return number.accept(value) and math.tointeger(value)
  end
  local expects = bounded("a whole number", bounds or {})
  return { expects = expects, annotation = "integer", accept = accept }
end

---@param words string[]
---@return string
local function alternatives(words)
  if #words == 1 then return words[1] end
  return table.concat(words, ", ", 1, #words - 1) .. " or " .. words[#words]
end

---One of the given strings.
---@param choices string[]
---@return dpwb.Kind
function schema.choice(choices)
  local quoted, allowed = {}, {}
  for i, choice in ipairs(choices) do
    quoted[i] = ('"%s"'):format(choice)
    allowed[choice] = true
  end
  local kind = schema.kind(alternatives(quoted), table.concat(quoted, "|"), function(value)
    return allowed[value]
  end)
  kind.choices = choices
  return kind
end

---A list that is not empty, for which a single value will do.
---@param item dpwb.Kind
---@return dpwb.Kind
function schema.list(item)
  local function accept(value)
    local given = schema.is_sequence(value) and value or { value }
    local list = {}
    for i = 1, #given do
      list[i] = item.accept(given[i])
      if list[i] == nil then return nil end
    end
    return #list > 0 and list or nil
  end
  local element = item.annotation:find "|" and "(" .. item.annotation .. ")" or item.annotation
  return {
    expects = item.expects .. ", or a list of them",
    annotation = ("%s|%s[]"):format(item.annotation, element),
    accept = accept,
    choices = item.choices,
    item = item,
  }
end

---The first of several kinds that accepts the value.
---@param ... dpwb.Kind
---@return dpwb.Kind
function schema.either(...)
  local kinds = { ... }
  local expects = {}
  local annotations = {}
  local choices = nil
  for i, kind in ipairs(kinds) do
    expects[i] = kind.expects
    annotations[i] = kind.annotation
    choices = choices or kind.choices
  end
  local function accept(value)
    for _, kind in ipairs(kinds) do
      local accepted = kind.accept(value)
      if accepted ~= nil then return accepted end
    end
  end
  return {
    expects = alternatives(expects),
    annotation = table.concat(annotations, "|"),
    accept = accept,
    choices = choices,
  }
end

---The value as the kind accepts it, or an error that says what was expected and what arrived.
---@param what string the option or argument, as the message names it
---@param kind dpwb.Kind
---@param value any
---@return any
function schema.check(what, kind, value)
  local accepted = kind.accept(value)
  if accepted ~= nil then return accepted end
  if kind.item and schema.is_sequence(value) then
    for i = 1, #value do
      schema.check(("item %d of %s"):format(i, what), kind.item, value[i])
    end
  end
  local hint = schema.suggestion(value, kind.choices or {})
  fail("%s must be %s, not %s%s", what, spelling.values(kind.expects), schema.show(value), hint)
end

---@type dpwb.Option
schema.seed = { "seed", schema.integer(), "The seed of this call, in place of the run's." }

---@type dpwb.Option
schema.threads = {
  "threads",
  schema.integer { least = 1, most = 1024 },
  "The number of threads; by default one for each core. No result depends on it.",
}

---A schema of the options in one or more lists.
---@param ... dpwb.Option[]
---@return dpwb.Schema
function schema.new(...)
  local self = setmetatable({ options = {}, by_name = {} }, Schema)
  for _, list in ipairs { ... } do
    for _, option in ipairs(list) do
      table.insert(self.options, option)
      self.by_name[option[1]] = option
    end
  end
  return self
end

---@return string[]
function Schema:names()
  local names = {}
  for i, option in ipairs(self.options) do
    names[i] = option[1]
  end
  return names
end

---A checked copy of the user's options, with the defaults filled in.
---@param given any
---@return table
function Schema:check(given)
  given = given == nil and {} or schema.check("the options", schema.table, given)
  if not schema.is_sequence(given) then
    local hint = "a module's function is called with a dot, not a colon"
    fail("the options must be a plain table, not %s; %s", schema.show(given), hint)
  end
  for key in pairs(given) do
    if not self.by_name[key] then
      local hint = schema.suggestion(key, self:names())
      if hint == "" then hint = "; the options are " .. table.concat(self:names(), ", ") end
      fail("unknown option %s%s", schema.show(key), hint)
    end
  end
  local checked = {}
  for _, option in ipairs(self.options) do
    local name, value = option[1], given[option[1]]
    if value == nil then value = option.default end
    if value ~= nil then
      checked[name] = schema.check(spelling.option(name), option[2], value)
    elseif option.required then
      fail("%s is needed: %s", spelling.option(name), option[2].expects)
    end
  end
  return checked
end

return schema
