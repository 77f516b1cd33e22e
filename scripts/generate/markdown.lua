-- Plain text as Markdown.
local markdown = {}

---Text that stays text, except for its `code`.
---@param text string
---@return string
function markdown.escape(text)
  return (
    text:gsub("([^`]*)(`?[^`]*`?)", function(plain, code)
      return plain:gsub("[<*]", "\\%0") .. code
    end)
  )
end

---A table whose first column is code.
---@param header string[]
---@param rows string[][]
---@return string
function markdown.table(header, rows)
  local lines = { "| " .. table.concat(header, " | ") .. " |", "|" .. (" --- |"):rep(#header) }
  for _, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      cells[i] = (i == 1 and "`" .. cell .. "`" or markdown.escape(cell))
        :gsub("|", "\\|")
        :gsub("%s+", " ")
    end
    table.insert(lines, "| " .. table.concat(cells, " | ") .. " |")
  end
  return table.concat(lines, "\n")
end

---@param language string
---@param code string
---@return string
function markdown.code(language, code)
  return ("```%s\n%s\n```"):format(language, (code:gsub("%s+$", "")))
end

return markdown
