-- Which of a table's columns are measurements, and why the others are left out.
local column = require "dpwb.native.column"
local column_names = require "dpwb.data.column_names"
local columns = require "dpwb.data.columns"
local input = require "dpwb.data.input"
local levels = require "dpwb.native.levels"
local lists = require "dpwb.lists"
local text = require "dpwb.text"

local choice = {}

-- So many whole numbers would hardly fill a range, each once, by chance.
local FEWEST_SHUFFLED = 10

local CLASS = "named as a class"

---@class dpwb.LeftOut
---@field name string
---@field reason string

---@class dpwb.ColumnWishes
---@field reasons? table<string, string> for the columns that are left out already
---@field is_explicit? boolean whether all other columns were asked for
---@field categorical? string[]
---@field counts? string[]
---@field continuous? string[]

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
  if column_names.says_class(name) then return CLASS end
  if column_names.says_year(name) then return "named as a year" end
  return count_rows(values) and "row numbers" or nil
end

---Whether all texts are numbers with the same ending, and some have decimals: 4,1 mg/kg.
---@param texts string[]
---@return boolean
local function has_unit(texts)
  local unit, has_decimals = nil, false
  for _, level in ipairs(texts) do
    local number, ending = level:match "^%-?(%d+[.,]?%d*)%s*([^%d.,]+)$"
    if not ending or ending ~= (unit or ending) then return false end
    unit = ending
    has_decimals = has_decimals or number:find "[.,]" ~= nil
  end
  return has_decimals
end

---The distinct values of a column, if each has two rows on average: the rest name their rows.
---@param values dpwb.Sequence
---@return number[]?
function choice.categories(values)
  return levels.find(values, math.min(#values // 2, levels.MOST))
end

---Why a text column that the options do not name is no use even as categories.
---@param name string
---@param values dpwb.Sequence
---@return string?
local function proof_against_text(name, values)
  if column_names.says_identifier(name) then return "named as an identifier" end
  if column_names.says_class(name) then return CLASS end
  return not choice.categories(values) and "text that names the rows" or nil
end

---@param values dpwb.Sequence
---@return boolean
local function is_constant(values)
  if columns.is_text(values) then return levels.find(values, 1) ~= nil end
  return input.column_moments(values).variance == 0
end

---@param wishes dpwb.ColumnWishes
---@param option string
---@param name string
---@return boolean
local function is_named(wishes, option, name)
  return lists.position(wishes[option] or {}, name) ~= nil
end

---@param name string
---@param frame dpwb.Frame
---@param wishes dpwb.ColumnWishes
---@param takes_text boolean
---@return string? reason
local function reason_against(name, frame, wishes, takes_text)
  local values = frame:column(name)
  local is_text, is_wanted = columns.is_text(values), false
  for _, kind in ipairs { "categorical", "counts", "continuous" } do
    is_wanted = is_wanted or is_named(wishes, kind, name)
  end
  if column.missing(values) == #values then return "empty" end
  if is_text and has_unit(column.levels(values) or {}) and not is_wanted then
    return "text; remove the unit from the cells"
  end
  if is_text and not (is_wanted or takes_text) then return "text" end
  if is_constant(values) then return "constant" end
  if is_wanted or wishes.is_explicit then return nil end
  if is_text then return proof_against_text(name, values) end
  return proof_against(name, frame)
end

---@param frame dpwb.Frame
---@param wishes dpwb.ColumnWishes
---@param takes_text boolean
---@return string[] used
---@return dpwb.LeftOut[]
local function sort_out(frame, wishes, takes_text)
  local used, left_out = {}, {}
  for _, name in ipairs(frame._names) do
    local reason = (wishes.reasons or {})[name] or reason_against(name, frame, wishes, takes_text)
    table.insert(reason and left_out or used, reason and { name = name, reason = reason } or name)
  end
  return used, left_out
end

---Text counts as categories where the options say so, or where there is nothing else.
---@param frame dpwb.Frame
---@param wishes dpwb.ColumnWishes
---@return string[] used
---@return dpwb.LeftOut[]
function choice.settle(frame, wishes)
  local takes_text = is_named(wishes, "categorical", "all") and not frame._positions.all
  local used, left_out = sort_out(frame, wishes, takes_text)
  if used[1] then return used, left_out end
  return sort_out(frame, wishes, true)
end

---The options `categorical`, `counts` and `continuous` for a frame of the columns that are used.
---@param used dpwb.Frame
---@param wishes dpwb.ColumnWishes
---@param left_out dpwb.LeftOut[]
---@return table<string, string[]>
function choice.kinds(used, wishes, left_out)
  local kinds, is_gone = {}, {}
  local function add(kind, name)
    kinds[kind] = lists.distinct(lists.extend(kinds[kind] or {}, { name }))
  end
  for _, gone in ipairs(left_out) do
    is_gone[gone.name] = true
  end
  for _, kind in ipairs { "categorical", "counts", "continuous" } do
    for _, name in ipairs(wishes[kind] or {}) do
      if not is_gone[name] then add(kind, name) end
    end
  end
  for j, name in ipairs(used._names) do
    local is_other_kind = is_named(wishes, "counts", name) or is_named(wishes, "continuous", name)
    if columns.is_text(used._columns[j]) and not is_other_kind then add("categorical", name) end
  end
  return kinds
end

---Whether a column that was left out may hold classes, which the groups can be compared with.
---@param gone dpwb.LeftOut
---@param frame dpwb.Frame
---@return boolean
function choice.may_hold_classes(gone, frame)
  local values = frame:column(gone.name)
  local found = (columns.is_text(values) or column_names.says_class(gone.name))
    and choice.categories(values)
  return found and #found > 1 or false
end

---A line for each reason.
---@param left_out dpwb.LeftOut[]
---@return string[]
function choice.lines(left_out)
  local reasons, names, lines = {}, {}, {}
  for k, gone in ipairs(left_out) do
    reasons[k] = gone.reason
    names[gone.reason] = lists.extend(names[gone.reason] or {}, { gone.name })
  end
  for k, reason in ipairs(lists.distinct(reasons)) do
    lines[k] = ("Left out (%s): %s"):format(reason, text.list(names[reason], text.REPORT_WIDTH))
  end
  return lines
end

return choice
