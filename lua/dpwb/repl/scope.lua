-- Compiles what is typed so that its locals outlive it. Each local is kept as a cell: a closure
-- whose one upvalue it is. Later entries join that upvalue, so functions go on sharing it.

---@class dpwb.Scope
---@field cells table<string, function>
local Scope = {}
Scope.__index = Scope

local CHUNK_NAME = "=input"
local REACHED_THE_END = {}

---@param value any
---@return function
local function new_cell(value)
  return function()
    return value
  end
end

---@return dpwb.Scope
function Scope.new()
  return setmetatable({ cells = {} }, Scope)
end

---Declares a local.
---@param name string
---@param value any
function Scope:set(name, value)
  self.cells[name] = new_cell(value)
end

---The value of a local, or else of a global.
---@param name string
---@return any
function Scope:get(name)
  if self.cells[name] then return self.cells[name]() end
  return rawget(_G, name)
end

---Every word of the code that could name a variable.
---@param code string
---@return string[]
local function names_in(code)
  local names = {}
  local seen = { _ENV = true }
  for name in code:gmatch "[%a_][%w_]*" do
    if not seen[name] and load("local " .. name) then table.insert(names, name) end
    seen[name] = true
  end
  return names
end

---The code as a function that sees the earlier locals; nil if it does not compile.
---@param code string
---@return function?
function Scope:bind(code)
  local locals = {}
  for _, name in ipairs(names_in(code)) do
    if self.cells[name] then table.insert(locals, ("local %s "):format(name)) end
  end
  local outer =
    load(("%sreturn function(...) %s\nend"):format(table.concat(locals), code), CHUNK_NAME)
  if not outer then return nil end
  local body = outer()
  for i = 1, debug.getinfo(body, "u").nups do
    local cell = self.cells[debug.getupvalue(body, i)]
    if cell then debug.upvaluejoin(body, i, cell, 1) end
  end
  return body
end

---Takes the results of statements: their cells, or else what they returned early.
---@param ... any
---@return any ...
function Scope:keep(...)
  local mark, cells = ...
  if not rawequal(mark, REACHED_THE_END) then return ... end
  for name, cell in pairs(cells) do
    local upvalue = debug.getupvalue(cell, 1)
    -- A <const> that the compiler has folded away has no upvalue, and a global has _ENV.
    if not upvalue then self:set(name, cell()) end
    if upvalue == name then self.cells[name] = cell end
  end
end

---Statements as a function that keeps the locals which they declare.
---@param code string
---@return function?
function Scope:bind_statements(code)
  local captures = {}
  for i, name in ipairs(names_in(code)) do
    captures[i] = ("%s = function() return %s end"):format(name, name)
  end
  local ending = ("\n;return ..., {%s}"):format(table.concat(captures, ","))
  local body = self:bind(code .. ending) or self:bind(code) -- which may end in its own `return`
  return body and function()
    return self:keep(body(REACHED_THE_END))
  end
end

---An expression or statements as a function; or nil, the syntax error, and whether more lines
---could complete the code.
---@param code string
---@return function?
---@return string? problem
---@return boolean? is_incomplete
function Scope:compile(code)
  local is_expression, expression_problem = load("return " .. code, CHUNK_NAME, "t")
  local is_statement, problem = load(code, CHUNK_NAME, "t")
  if not (is_expression or is_statement) then
    return nil, problem, (expression_problem .. "\n" .. problem .. "\n"):find "<eof>\n" ~= nil
  end
  local body = is_expression and self:bind("return " .. code) or self:bind_statements(code)
  return body, not body and "too many locals in one entry" or nil
end

return Scope
