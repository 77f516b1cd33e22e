-- Paragraphs and two-column lists for a terminal.
local host = require "dpwb.native.host"
local text = require "dpwb.text"

local layout = {}

local WIDEST_TEXT, WIDEST_TERM = 100, 26

---The width for running text: the terminal's, unless that is too wide to read.
---@return integer
function layout.width()
  return math.min(host.columns() or WIDEST_TEXT, WIDEST_TEXT)
end

---@param code string
---@return string
function layout.indent(code)
  return (code:gsub("%s+$", ""):gsub("[^\n]+", "  %0"))
end

---Indented terms, each with its meaning beside it.
---@param entries {[1]: string, [2]: string}[]
---@param width integer
---@return string
function layout.list(entries, width)
  local indent, lines = 0, {}
  for _, entry in ipairs(entries) do
    if #entry[1] <= math.min(WIDEST_TERM, width // 3) then indent = math.max(indent, #entry[1]) end
  end
  indent = indent + 4
  for i, entry in ipairs(entries) do
    local term = "  " .. entry[1]
    local gap = #term + 2 <= indent and (" "):rep(indent - #term) or "\n" .. (" "):rep(indent)
    lines[i] = term .. gap .. text.wrap(entry[2], width, indent)
  end
  return table.concat(lines, "\n")
end

return layout
