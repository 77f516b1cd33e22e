-- Which of a file's columns dpwb cluster takes as measurements, and why it leaves the others out.
local column = require "dpwb.native.column"
local column_names = require "dpwb.cli.column_names"
local columns = require "dpwb.data.columns"
local flags = require "dpwb.cli.flags"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local choice = {}

local ROLES = {
  truth = "the truth",
  known = "the known classes",
  weights = "the weights",
  sample = "the samples",
}

-- So many whole numbers would hardly fill a range, each once, by chance.
local FEWEST_SHUFFLED = 10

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
      local first = find(typed:sub(1, before - 1))
      local last = find(typed:sub(after))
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
    positions[name] = j
    most_parts = math.max(most_parts, 2 * select(2, name:gsub(",", "")) + 1)
  end
  for _, list in ipairs(lists) do
    local parts, from = {}, 1
    for part in (list .. ","):gmatch "(.-)," do
      table.insert(parts, part)
    end
    while parts[from] do
      local to = math.min(#parts, from + most_parts - 1) + 1
      local first = nil
      local last = nil
      while not first and to > from do
        to = to - 1
        first, last = find_span(table.concat(parts, ",", from, to), names, positions)
      end
      if not first then
        local hint = schema.suggestion(parts[from], names)
        hint = hint ~= "" and hint or "; the columns are " .. text.list(names, text.HINT_WIDTH)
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
  local reasons = {}
  local wanted = options.columns and named("columns", options.columns, names)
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

---@param values dpwb.Sequence
---@return boolean
local function are_whole(values)
  for _, value in ipairs(values) do
    if value % 1 > 0 then return false end
  end
  return true
end

---@param values dpwb.Sequence
---@return boolean
local function never_fall(values)
  for i = 2, #values do
    if values[i] < values[i - 1] then return false end
  end
  return true
end

---Whether whole numbers fill a range, each once.
---@param values dpwb.Sequence
---@return boolean
local function count_rows(values)
  local is_seen = {}
  local count = 0
  local least = math.huge
  local most = -math.huge
  for _, value in ipairs(values) do
    if value == value then
      least = math.min(least, value)
      most = math.max(most, value)
      if is_seen[value] or most - least >= #values then return false end
      is_seen[value] = true
      count = count + 1
    end
  end
  return most - least + 1 == count and (count >= FEWEST_SHUFFLED or never_fall(values))
end

---Whether an earlier run has added the column, beside its label.
---@param name string
---@param frame dpwb.Frame
---@return boolean
local function is_result(name, frame)
  local stem = name:gsub("_%d+$", "")
  if not frame._positions.label then return false end
  if stem == "log_density" or stem == "typicality" then return true end
  if not name:find "^posterior_" then return false end
  for _, value in ipairs(frame:column(name)) do
    if value < 0 or value > 1 then return false end
  end
  return true
end

---The proof that a column of numbers holds no measurements, if there is one.
---@param name string
---@param frame dpwb.Frame
---@return string?
local function proof_against(name, frame)
  local values = frame:column(name)
  local says_time, may_be_duration = column_names.says_time(name)
  if says_time and (not may_be_duration or never_fall(values)) then return "named as a time" end
  if is_result(name, frame) then return "an earlier result" end
  if not are_whole(values) then return nil end
  if column_names.says_identifier(name) then return "named as an identifier" end
  if column_names.says_class(name) then return "named as a class" end
  if column_names.says_year(name) then return "named as a year" end
  return count_rows(values) and "row numbers" or nil
end

---Whether all texts are numbers with the same ending, and some have decimals: 4,1 mg/kg.
---@param levels string[]
---@return boolean
local function has_unit(levels)
  local unit, has_decimals = nil, false
  for _, level in ipairs(levels) do
    local number, ending = level:match "^%-?(%d+[.,]?%d*)%s*([^%d.,]+)$"
    if not ending or ending ~= (unit or ending) then return false end
    unit = ending
    has_decimals = has_decimals or number:find "[.,]" ~= nil
  end
  return has_decimals
end

---@param name string
---@param frame dpwb.Frame
---@param is_explicit boolean
---@return string? reason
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
  return proof_against(name, frame)
end

---The columns to use, and a line for each reason to leave some out.
---@param chosen dpwb.ColumnChoice
---@param source dpwb.Sheet
---@return string[] used
---@return string[] lines
function choice.settle(chosen, source)
  local used, reasons, left_out, lines = {}, {}, {}, {}
  if source.layout.row_names == "dropped" then
    lines[1] = "Left out (row numbers): the unnamed first column"
  end
  for _, name in ipairs(source.frame:names()) do
    local reason = chosen.reasons[name] or reason_against(name, source.frame, chosen.is_explicit)
    if reason and not left_out[reason] then
      table.insert(reasons, reason)
      left_out[reason] = {}
    end
    table.insert(left_out[reason] or used, name)
  end
  for _, reason in ipairs(reasons) do
    table.insert(
      lines,
      ("Left out (%s): %s"):format(reason, text.list(left_out[reason], text.REPORT_WIDTH))
    )
  end
  return used, lines
end

return choice
