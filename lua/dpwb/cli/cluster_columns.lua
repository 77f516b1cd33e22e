-- Which of a file's columns dpwb cluster takes as measurements, and why it leaves the others out.
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local flags = require "dpwb.cli.flags"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local totals = require "dpwb.cli.totals"

local choice = {}

local ROLES = { truth = "the truth", known = "the known classes", weights = "the weights" }

-- Whole numbers under a name that ends in one of these words are not measured.
local CODE_WORDS = " id no nr code sample row lot batch rep replicate class label group cluster "
  .. "type date year vintage "

-- So many whole numbers would hardly all rise, or fill a range, by chance.
local FEWEST_RISING, FEWEST_SHUFFLED = 20, 10
local FIRST_YEAR, LAST_YEAR = 1950, 2100
local MOST_CODES = 6

---@class dpwb.ColumnChoice
---@field reasons table<string, string> for the columns that the options leave out
---@field is_explicit boolean whether the options name the columns to use

---@param typed string a name, a position, or a range of them
---@param names string[]
---@param positions table<string, integer>
---@return integer? first
---@return integer? last
local function find_span(typed, names, positions)
  local function find(word)
    word = positions[word] and word or word:match "^%s*(.-)%s*$"
    local position = math.tointeger(tonumber(word:match "^%d+$"))
    return positions[word] or (names[position] and position)
  end
  if find(typed) then return find(typed), find(typed) end
  for _, mark in ipairs { "%.%.", ":" } do
    for before, after in typed:gmatch("()" .. mark .. "()") do
      local first, last = find(typed:sub(1, before - 1)), find(typed:sub(after))
      if first and last then return math.min(first, last), math.max(first, last) end
    end
  end
end

---The set of names that an option's lists stand for. The longest reading wins, as a name may hold
---commas, like 2,3-butanediol.
---@param key string
---@param lists string[]
---@param names string[]
---@return table<string, boolean>
local function named(key, lists, names)
  local set, positions, most_parts = {}, {}, 1
  for j, name in ipairs(names) do
    positions[name], most_parts = j, math.max(most_parts, 2 * select(2, name:gsub(",", "")) + 1)
  end
  for _, list in ipairs(lists) do
    local parts, from = {}, 1
    for part in (list .. ","):gmatch "(.-)," do
      table.insert(parts, part)
    end
    while parts[from] do
      local to, first, last = math.min(#parts, from + most_parts - 1) + 1, nil, nil
      while not first and to > from do
        to = to - 1
        first, last = find_span(table.concat(parts, ",", from, to), names, positions)
      end
      if not first then
        local hint = schema.suggestion(parts[from], names)
        hint = hint ~= "" and hint or "; the columns are " .. text.list(names, 200)
        flags.reject('--%s: there is no column "%s"%s', key, parts[from], hint)
      end
      for j = first, last do
        set[names[j]] = true
      end
      from = to + 1
    end
  end
  return set
end

---What the options say. It replaces the columns of `truth`, `known` and `weights` by their names.
---@param options table
---@param names string[]
---@return dpwb.ColumnChoice
function choice.from_options(options, names)
  local reasons, wanted = {}, options.columns and named("columns", options.columns, names)
  for _, name in ipairs(wanted and names or {}) do
    reasons[name] = not wanted[name] and "not in --columns" or nil
  end
  for name in pairs(named("drop", options.drop or {}, names)) do
    reasons[name] = "--drop"
  end
  for key, role in pairs(ROLES) do
    local set = options[key] and named(key, { options[key] }, names)
    if set then
      options[key] = next(set)
      if next(set, options[key]) then flags.reject("--%s takes one column", key) end
      reasons[options[key]] = role
    end
  end
  return { reasons = reasons, is_explicit = wanted ~= nil }
end

---@param name string
---@return boolean
local function is_named_as_code(name)
  local words = name:gsub("(%l)(%u)", "%1 %2"):lower():gsub("%W+number$", "")
  local last, is_nitric_oxide = words:match "(%w+)%W*$", name:find "^NO%f[%W]"
  if not last or is_nitric_oxide then return name == "#" end
  return CODE_WORDS:find(" " .. last .. " ") ~= nil
end

---@class dpwb.WholeNumbers
---@field count integer
---@field distinct integer
---@field least number
---@field most number
---@field rises boolean

---@param values dpwb.Sequence
---@return dpwb.WholeNumbers? nil if a number is not whole
local function survey(values)
  local seen, count, distinct, least, most, rises = {}, 0, 0, math.huge, -math.huge, true
  for _, value in ipairs(values) do
    if value == value then
      if value % 1 ~= 0 then return nil end
      count, distinct = count + 1, distinct + (seen[value] and 0 or 1)
      seen[value], rises = true, rises and value > most
      least, most = value < least and value or least, value > most and value or most
    end
  end
  return { count = count, distinct = distinct, least = least, most = most, rises = rises }
end

---Why a column of whole numbers is no measurement, if it is none.
---@param name string
---@param whole dpwb.WholeNumbers
---@return string?
local function doubt(name, whole)
  local count, span = whole.count, whole.most - whole.least + 1
  local fills_range = span == count and whole.distinct == count
  if fills_range and (whole.rises or count >= FEWEST_SHUFFLED) then return "serial numbers" end
  if whole.rises and count >= FEWEST_RISING then return "serial numbers" end
  if is_named_as_code(name) then return "whole numbers, named as a code" end
  if whole.least >= FIRST_YEAR and whole.most <= LAST_YEAR then return "years" end
end

---The columns that an earlier run has added.
---@param name string
---@param frame dpwb.Frame
---@return boolean
local function is_result(name, frame)
  local stem = name:gsub("_%d+$", "")
  return name:find "^posterior_" ~= nil
    or (frame._positions.label ~= nil and (stem == "log_density" or stem == "typicality"))
end

---Whether all texts are numbers with the same ending, and some have decimals: 17.3% or 4,1 mg/kg.
---@param levels string[]
---@return boolean
local function has_unit(levels)
  local unit, has_decimals = nil, false
  for _, level in ipairs(levels) do
    local number, ending = level:match "^%-?(%d+[.,]?%d*)%s*([^%d.,]+)$"
    if not ending or ending ~= (unit or ending) then return false end
    unit, has_decimals = ending, has_decimals or ending == "%" or number:find "[.,]" ~= nil
  end
  return has_decimals
end

---@param name string
---@param frame dpwb.Frame
---@param is_explicit boolean
---@return string? reason
---@return boolean? has_few_values
local function reason_against(name, frame, is_explicit)
  local values = frame:column(name)
  if column.missing(values) == #values then return "empty" end
  if columns.is_text(values) then
    return has_unit(column.levels(values) or {}) and "text; remove the unit from the cells"
      or "text"
  end
  local alone = { names = { name }, columns = { values }, rows = #values }
  if column.moments(alone)[1].variance == 0 then return "constant" end
  if is_explicit then return nil end
  if is_result(name, frame) then return "an earlier result" end
  local whole = survey(values)
  if not whole then return nil end
  return doubt(name, whole), whole.distinct <= math.min(MOST_CODES, whole.count / 3)
end

---@param chosen dpwb.ColumnChoice
---@param frame dpwb.Frame
---@return table<string, string?> reasons
---@return table<string, boolean?> has_few_values
local function judge(chosen, frame)
  local reasons, has_few_values, measured = {}, {}, {}
  for _, name in ipairs(frame:names()) do
    reasons[name] = chosen.reasons[name]
    if not reasons[name] then
      reasons[name], has_few_values[name] = reason_against(name, frame, chosen.is_explicit)
    end
    if not reasons[name] then table.insert(measured, name) end
  end
  if chosen.is_explicit or not measured[1] then return reasons, has_few_values end
  for _, name in ipairs(totals.find(frame:select(measured))) do
    reasons[name] = "given by the other columns"
  end
  return reasons, has_few_values
end

---The columns to use, and a line for each reason to leave some out.
---@param chosen dpwb.ColumnChoice
---@param source dpwb.Sheet
---@return string[] used
---@return string[] lines
function choice.settle(chosen, source)
  local used, reasons, left_out, coarse, lines = {}, {}, {}, {}, {}
  if source.layout.row_names == "dropped" then
    lines[1] = "Left out (row numbers): the unnamed first column"
  end
  local against, has_few_values = judge(chosen, source.frame)
  for _, name in ipairs(source.frame:names()) do
    local reason = against[name]
    if has_few_values[name] and not reason then table.insert(coarse, name) end
    if reason and not left_out[reason] then
      table.insert(reasons, reason)
      left_out[reason] = {}
    end
    table.insert(left_out[reason] or used, name)
  end
  for _, reason in ipairs(reasons) do
    table.insert(lines, ("Left out (%s): %s"):format(reason, text.list(left_out[reason], 300)))
  end
  if coarse[1] then
    table.insert(lines, "Used, but with few values (--drop any code): " .. text.list(coarse, 300))
  end
  return used, lines
end

return choice
