-- Any value as text that fits a terminal. Results of dpwb print themselves.
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local inspect = {}

local DEEPEST, MOST_ENTRIES, MOST_NESTED_ENTRIES = 3, 200, 20

---@param value any
---@return boolean
local function is_container(value)
  local metatable = getmetatable(value)
  if type(metatable) ~= "table" then return type(value) == "table" end
  return metatable.__name == "dpwb.sequence"
    or (type(value) == "table" and not metatable.__tostring)
end

---A value that is shown whole, inside a container.
---@param value any
---@return string
local function atom(value)
  if type(value) == "string" then return '"' .. text.clean(value) .. '"' end
  if type(value) == "number" then return text.number(value) end
  local own = type(value) ~= "function" and tostring(value)
  local is_named = own and schema.type_name(value)
  if own and not (is_named and own:find "\n") then return own end
  return ("<%s>"):format(schema.show(value):sub(3))
end

---The first entries, each as a label and a value, and how many there are in all.
---@param container any
---@param limit integer
---@return {label: string, value: any}[]
---@return integer
local function entries(container, limit)
  local list, listed = {}, #container
  for i = 1, math.min(listed, limit) do
    list[i] = { label = "", value = container[i] }
  end
  local count = listed
  for key, value in pairs(type(container) == "table" and container or {}) do
    if not (math.type(key) == "integer" and key >= 1 and key <= listed) then
      count = count + 1
      local is_name = type(key) == "string" and key:find "^[%a_][%w_]*$"
      local label = is_name and key .. " = " or ("[%s] = "):format(atom(key))
      if count <= limit then list[count] = { label = label, value = value } end
    end
  end
  return list, count
end

---The texts in lines that are as full as the width allows.
---@param texts string[]
---@param width number
---@return string[]
local function fill(texts, width)
  local lines = {}
  for _, item in ipairs(texts) do
    local line = lines[#lines] and lines[#lines] .. ", " .. item
    if line and text.display_width(line) < width then
      lines[#lines] = line
    else
      table.insert(lines, item)
    end
  end
  return lines
end

---@param value any
---@param width number the columns that are left
---@param depth integer
---@param taken integer how many of them a label takes on the first line
---@return string
local function format(value, width, depth, taken)
  if not is_container(value) then return atom(value) end
  if depth > DEEPEST then return "{...}" end
  local list, count = entries(value, depth == 0 and MOST_ENTRIES or MOST_NESTED_ENTRIES)
  local texts, is_flat = {}, true
  for i, entry in ipairs(list) do
    texts[i] = entry.label
      .. format(entry.value, width - 2, depth + 1, text.display_width(entry.label) + 1)
    if not is_container(entry.value) and texts[i]:find "\n" then
      local label = entry.label == "" and ("[%d] ="):format(i) or entry.label:sub(1, -2)
      is_flat = false
      texts[i] = label .. "\n  " .. atom(entry.value):gsub("\n", "\n  ")
    end
    is_flat = is_flat and entry.label == "" and not is_container(entry.value)
  end
  if count > #list then table.insert(texts, ("... %d more"):format(count - #list)) end
  local line = "{" .. table.concat(texts, ", ") .. "}"
  if taken + text.display_width(line) <= width and not line:find "\n" then return line end
  local lines = table.concat(is_flat and fill(texts, width - 2) or texts, ",\n")
  return "{\n  " .. lines:gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return string
function inspect.line(value)
  return format(value, math.huge, 0, 0)
end

---Folds the lines that the terminal would break in the middle of a word.
---@param lines string
---@param width integer
---@return string
function inspect.fold(lines, width)
  return (
    lines:gsub("[^\n]+", function(line)
      if text.display_width(line) > width and not line:find "\27" then
        return text.wrap(line, width)
      end
    end)
  )
end

---@param value any
---@param width integer
---@return string
function inspect.text(value, width)
  local prints_itself = not is_container(value) or (getmetatable(value) or {}).__tostring
  if not prints_itself then return format(value, width, 0, 0) end
  return type(value) == "table" and inspect.fold(tostring(value), width) or tostring(value)
end

return inspect
