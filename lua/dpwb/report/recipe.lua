-- How to repeat a run: its command, or its call in a script.
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local session = require "dpwb.native.session"
local text = require "dpwb.text"

local recipe = {}

---@class dpwb.report.Call
---@field opening string up to the options, as in "dpwb.cluster(x"
---@field options table
---@field remark? string

-- These hold a value for each row, and stand in a call as variables of their own names.
local OF_ROWS = { row_weights = true, sample = true, known = true, covariates = true }
local NAMES_WIDTH = 500 -- about five lines

---@param word string
---@return string
local function shell_word(word)
  if word:find "^[%w_./,:=+-]+$" then return word end
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---@param value any
---@return string
local function literal(value)
  if type(value) == "string" then return (("%q"):format(value):gsub("\\\n", "\\n")) end
  if math.type(value) == "float" then return ("%.15g"):format(value) end
  if type(value) ~= "table" and type(value) ~= "userdata" then return tostring(value) end
  local items = {}
  for _, key in ipairs(type(value) == "table" and lists.sorted_keys(value) or lists.up_to(#value)) do
    local name = type(key) == "string"
      and (key:find "^[%a_][%w_]*$" and key or "[" .. literal(key) .. "]")
    local item = OF_ROWS[key] and key or literal(value[key])
    table.insert(items, name and name .. " = " .. item or item)
  end
  return "{ " .. table.concat(items, ", ") .. " }"
end

---@param names string[]
---@return string
function recipe.columns(names)
  return ("It uses %s: %s."):format(text.count(#names, "column"), text.list(names, NAMES_WIDTH))
end

---@return string
local function command()
  local words = { "dpwb" }
  for k, word in ipairs(require("dpwb.cli").words) do
    words[k + 1] = shell_word(word)
  end
  return table.concat(words, " ")
end

---@param call dpwb.report.Call?
---@param run dpwb.report.Run
---@return dpwb.Content
function recipe.steps(call, run)
  local lead, code
  if run.source then
    lead = "With the same data, this command gives the same answer on any number of threads:"
    code = command()
  elseif call then
    lead = call.remark or "With the same table as x, this call gives the same answer:"
    code = ("%s, %s)"):format(call.opening, literal(call.options))
  else
    lead = "This model has no rows. To apply it to new ones, from the file that it was saved to:"
    code = "dpwb predict model.json new.csv"
  end
  return {
    html.tag("p", lead),
    html.tag("pre", code, { class = "call" }),
    html.tag("p", ("Written by dpwb %s."):format(session.version), { class = "remark" }),
  }
end

return recipe
