-- How the experiments lay out what they print.
local text = require "dpwb.text"

local report = {}

local GUTTER = "    "

---@param title string
function report.heading(title)
  print(("\n%s\n%s"):format(title, ("-"):rep(text.display_width(title))))
end

---A column of a table: its heading, the field that it shows, and the decimals of its numbers.
---@alias report.Column {[1]: string, [2]: string, decimals?: integer}

---@param items table[] one for each row
---@param columns report.Column[]
---@return string
function report.table(items, columns)
  local filled = {}
  for j, column in ipairs(columns) do
    filled[j] = { name = column[1], values = {}, decimals = column.decimals, missing = "" }
    for i, item in ipairs(items) do
      filled[j].values[i] = item[column[2]] or false
    end
  end
  return text.table(filled)
end

---Prints blocks of text side by side.
---@param blocks string[]
function report.side_by_side(blocks)
  local lines, indent = {}, 0
  for _, block in ipairs(blocks) do
    local i, edge = 0, indent
    for line in (block .. "\n"):gmatch "(.-)\n" do
      i = i + 1
      lines[i] = text.pad(lines[i] or "", indent) .. line
      edge = math.max(edge, text.display_width(lines[i]))
    end
    indent = edge + #GUTTER
  end
  print((table.concat(lines, "\n"):gsub(" +\n", "\n")))
end

return report
