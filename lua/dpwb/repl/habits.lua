-- Hints for entries that are written as in R or Python.
local schema = require "dpwb.schema"

local habits = {}

-- Patterns of code that is not Lua, and how Lua says it.
local SPELLINGS = {
  { "<%-", "assign with =" },
  { "%$", 'write fit.bic for a field, and frame:column "name" for a column' },
  { "!=", "write ~= for !=" },
  { "%d%s*:%s*%d", "write dpwb.range(1, 9) for 1:9" },
  { "[=(,]%s*%[[^[=]", "a list goes in braces, as in { 2, 3 }" },
  { "%([^{]*[%w_]%s*=[^=]", "options go in braces, as in f(x, { groups = 3 })" },
}

-- What does the job of a function of R or Python.
local FUNCTIONS = {
  c = "a list goes in braces, as in { 2, 3 }",
  dim = "#frame counts the rows, and frame:names() lists the columns",
  head = "try frame:take(dpwb.range(1, 6))",
  len = "write #list",
  length = "write #list",
  library = "dpwb is loaded already; type help",
  Mclust = "try dpwb.mixture.fit(x)",
  mclustBIC = "try dpwb.mixture.grid(x)",
  names = "try frame:names(), or help(value) for the fields of a result",
  nrow = "write #frame",
  plot = "try dpwb.plot.pairs(x, { fit = fit }), or help(dpwb.plot)",
  predict = "try fit:predict(x)",
  q = "Ctrl-D leaves",
  range = "try dpwb.range(1, 9)",
  summary = "a result prints its own summary; for data, try frame:summarize()",
}

---What to add to the error of an entry, or "".
---@param code string
---@param message string
---@param is_syntax boolean
---@return string
function habits.hint(code, message, is_syntax)
  code = code:gsub('%b""', '""'):gsub("%b''", '""')
  local hint = FUNCTIONS[message:match "attempt to call a nil value %(global '(%w+)'%)"]
  if is_syntax then
    for _, spelling in ipairs(SPELLINGS) do
      hint = hint or code:find(spelling[1]) and spelling[2]
    end
  end
  local module, name = code:match "%f[%w_](dpwb%.?%l*):([%w_]+)"
  if message:find "with a dot" then return "" end
  hint = hint or module and ("call it with a dot, as in %s.%s"):format(module, name)
  hint = hint or code:find "^%s*[%w_]+%s*<%-" and SPELLINGS[1][2]
  return hint and "; " .. hint or ""
end

---The names that an entry gives as the values of options.
---@param code string
---@return table<string, boolean>
function habits.option_values(code)
  local names = {}
  for braced in code:gmatch "%b{}" do
    for name in braced:gmatch "[^=~<>]=%s*([%a_][%w_]*)%s*[,}]" do
      names[name] = true
    end
  end
  return names
end

---What to write for an entry such as x.waiting, which is nil if x is a frame.
---@param code string
---@param scope dpwb.Scope
---@return string?
function habits.column_hint(code, scope)
  local owner, key = code:match "^%s*([%a_][%w_]*)%.([%a_][%w_]*)%s*$"
  if not owner or schema.type_name(scope:get(owner)) ~= "dpwb.Frame" then return nil end
  return ('For a column, write %s:column "%s".'):format(owner, key)
end

return habits
