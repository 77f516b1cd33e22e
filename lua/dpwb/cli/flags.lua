-- Command-line flags, read by the schemas that check options: max_iterations is --max-iterations.
local schema = require "dpwb.schema"

local flags = {}

local LONGEST_SPAN = 10000

---Ends the command as a wrong call: with this message, a pointer to its help, and status 2.
---@param format string
---@param ... any
function flags.reject(format, ...)
  error { wrong_call = format:format(...) }
end

---@param name string
---@return string
local function spell(name)
  return "--" .. name:gsub("_", "-")
end

---@param option dpwb.Option
---@return string
function flags.name(option)
  return spell(option[1])
end

-- The options of modules for which a command has a flag of another name.
local RENAMED = { row_weights = "weights", text = "drop" }

---@param name string
---@return string
local function flag_for(name)
  return spell(RENAMED[name] or name)
end

---@type dpwb.Dialect
flags.DIALECT = {
  option = flag_for,
  setting = function(name, value)
    if value == "true" then return flag_for(name) end
    if value == "false" then return flag_for("no_" .. name) end
    return flag_for(name) .. " " .. value
  end,
  drop = "--drop %s",
}

---@param option dpwb.Option
---@return boolean
function flags.is_switch(option)
  return option[2] == schema.boolean
end

---The numbers of "1,2,5", in which 1:5, 1..5 and 1-5 each stand for five of them.
---@param items string[]
---@return number[]?
local function numbers(items)
  local list = {}
  for _, item in ipairs(items) do
    local from, to = item:gsub("%.%.", ":"):match "^%s*(%d+)[:-](%d+)%s*$"
    from = tonumber(from)
    to = tonumber(to)
    if from and to and from <= to and to - from < LONGEST_SPAN then
      for number = from, to do
        table.insert(list, number)
      end
    elseif tonumber(item) then
      table.insert(list, tonumber(item))
    else
      return nil
    end
  end
  return list
end

---The first reading of the text that the option accepts.
---@param option dpwb.Option
---@param text string
---@return any
local function read_value(option, text)
  local kind, items = option[2], {}
  for item in (text .. ","):gmatch "(.-)," do
    table.insert(items, item)
  end
  local readings = { tonumber(text), numbers(items), #items > 1 and items or text, text }
  readings[5] = ({ ["true"] = true, ["false"] = false })[text]
  for i = 1, 5 do
    if readings[i] ~= nil and kind.accept(readings[i]) ~= nil then return readings[i] end
  end
  for _, item in ipairs(kind.item and kind.choices and items or {}) do
    if kind.item.accept(item) == nil then text = item end
  end
  local hint = schema.suggestion(text, kind.choices or {})
  flags.reject('%s must be %s, not "%s"%s', flags.name(option), kind.expects, text, hint)
end

---@param options dpwb.Schema
---@param flag string
---@return dpwb.Option
---@return boolean? value of a switch
local function find_option(options, flag)
  local names = {}
  for i, option in ipairs(options.options) do
    names[i] = flags.name(option)
    if flag == names[i] then return option, flags.is_switch(option) or nil end
    if flag == "--no" .. names[i]:sub(2) and flags.is_switch(option) then return option, false end
  end
  flags.reject('unknown option "%s"%s', flag, schema.suggestion(flag, names))
end

---Reads the flag at words[i] into `given`, and returns the index of the next word.
---@param options dpwb.Schema
---@param words string[]
---@param i integer
---@param given table
---@return integer
local function read_flag(options, words, i, given)
  local flag, text = words[i]:match "^(.-)=(.*)$"
  local option, value = find_option(options, flag or words[i])
  if value == nil and not text then
    i, text = i + 1, words[i + 1]
    if not text then flags.reject("%s needs a value: %s", flags.name(option), option[2].expects) end
  end
  if option.repeats then
    given[option[1]] = given[option[1]] or {}
    table.insert(given[option[1]], text)
  elseif text then
    given[option[1]] = read_value(option, text)
  else
    given[option[1]] = value
  end
  return i + 1
end

---Splits a command's words into checked options and operands. Returns nothing if they ask for help.
---@param options dpwb.Schema
---@param words string[]
---@param flags_come_first? boolean whether the first operand ends the flags
---@return table? options
---@return string[]? operands
function flags.parse(options, words, flags_come_first)
  local given, operands, i = {}, {}, 1
  while words[i] and words[i] ~= "--" and not (flags_come_first and operands[1]) do
    if words[i] == "--help" or words[i] == "-h" then return end
    if words[i]:find "^%-." then
      i = read_flag(options, words, i, given)
    else
      table.insert(operands, words[i])
      i = i + 1
    end
  end
  if words[i] == "--" and not (flags_come_first and operands[1]) then i = i + 1 end
  table.move(words, i, #words, #operands + 1, operands)
  for _, option in ipairs(options.options) do
    if option.required and given[option[1]] == nil then
      flags.reject("%s is needed: %s", flags.name(option), option[2].expects)
    end
  end
  return options:check(given), operands
end

return flags
