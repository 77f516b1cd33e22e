-- The columns that the flags of dpwb cluster name.
local flags = require "dpwb.cli.flags"
local proofs = require "dpwb.cluster.columns"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local choice = {}

local ROLES = {
  truth = "the truth",
  known = "the known classes",
  weights = "the weights",
  sample = "the samples",
}

---@class dpwb.ColumnChoice: dpwb.ColumnWishes
---@field kinds? table<string, string[]> the options that name kinds, for the columns that are used
---@field reasons table<string, string> for the columns that the options leave out
---@field left_out? dpwb.LeftOut[]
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

---The same as a list, in the file's order; or "all" as it is.
---@param key string
---@param typed string[]
---@param names string[]
---@return string[]
local function listed(key, typed, names)
  if table.concat(typed, ",") == "all" then return typed end
  local set, list = named(key, typed, names), {}
  for _, name in ipairs(names) do
    if set[name] then table.insert(list, name) end
  end
  return list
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
  local chosen = { reasons = reasons, is_explicit = wanted ~= nil }
  for _, key in ipairs { "categorical", "counts", "continuous" } do
    chosen[key] = options[key] and listed(key, options[key], names)
  end
  return chosen
end

---The columns to use, and a line for each reason to leave some out. It sets `chosen.kinds` and
---`chosen.left_out`.
---@param chosen dpwb.ColumnChoice
---@param source dpwb.Sheet
---@return string[] used
---@return string[] lines
function choice.settle(chosen, source)
  local used, left_out = proofs.settle(source.frame, chosen)
  local lines = proofs.lines(left_out)
  if source.layout.row_names == "dropped" then
    table.insert(lines, 1, "Left out (row numbers): the unnamed first column")
  end
  chosen.kinds = proofs.kinds(source.frame:select(used), chosen, left_out)
  chosen.left_out = left_out
  return used, lines
end

return choice
