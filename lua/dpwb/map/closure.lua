-- What a map's function uses from outside itself.
local ledger = require "dpwb.ledger"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local serialize = require "dpwb.serialize"
local session = require "dpwb.native.session"
local types = require "dpwb.serialize.types"

local closure = {}

---@class dpwb.Closure
---@field data any[] the frames and native sequences among its outer variables
---@field code integer a checksum of itself and of the script's functions that it reaches
---@field variables table<string, integer> a checksum for each name of an outer variable

---@class dpwb.Walk
---@field variables {name: string, value: any}[]
---@field tables table[] whose contents are still to be visited
---@field seen table<any, boolean>
---@field is_module table<any, boolean>
---@field stand_ins table<any, integer> the checksums of what does not count by its fields
---@field lines table<string, string[]> of each source file
---@field code integer

---The words in a function's source, among which are the globals that it uses; nil if it has no file.
---@param walk dpwb.Walk
---@param origin debuginfo
---@return table<string, boolean>?
local function words_of(walk, origin)
  local path, words = origin.source:match "^@(.*)", {}
  local file <close> = path and not walk.lines[path] and ledger.open_unseen(path) or nil
  if file then
    walk.lines[path] = {}
    for line in file:lines() do
      table.insert(walk.lines[path], line)
    end
  end
  local lines = walk.lines[path]
  if not lines or #lines < origin.lastlinedefined or origin.what == "main" then return nil end
  local source = table.concat(lines, "\n", origin.linedefined, origin.lastlinedefined)
  for word in source:gmatch "[%a_][%w_]*" do
    words[word] = true
  end
  return words
end

local visit

---@param walk dpwb.Walk
---@param name any
---@param value any
local function visit_variable(walk, name, value)
  if walk.is_module[value] then return end
  table.insert(walk.variables, { name = tostring(name), value = value })
  visit(walk, value)
end

---@param walk dpwb.Walk
---@param action function
local function visit_function(walk, action)
  local origin = debug.getinfo(action, "Su")
  if origin.what == "C" or origin.source:find(session.own_source) then return end
  walk.stand_ins[action] = serialize.checksum(string.dump(action, true))
  walk.code = walk.code + walk.stand_ins[action]
  local words = words_of(walk, origin)
  for name, global in pairs(_G) do
    if not words or words[name] then visit_variable(walk, name, global) end
  end
  for i = 1, origin.nups do
    visit_variable(walk, debug.getupvalue(action, i))
  end
end

---@param walk dpwb.Walk
---@param value any
function visit(walk, value)
  local kind = type(value)
  if (kind ~= "function" and kind ~= "table") or walk.seen[value] then return end
  walk.seen[value] = true
  if kind == "function" then return visit_function(walk, value) end
  local metatable = debug.getmetatable(value)
  if not types.names[metatable] then
    table.insert(walk.tables, value)
  elseif metatable.__store then -- which leaves out what it has computed on demand
    walk.stand_ins[value] = serialize.checksum(metatable.__store(value))
  end
end

---Modules and the script's arguments stay out: a checkpoint knows them in other ways.
---@return dpwb.Walk
local function start_walk()
  local walk =
    { variables = {}, tables = {}, seen = {}, stand_ins = {}, lines = {}, code = 0, is_module = {} }
  for _, holder in ipairs { package.loaded, { rawget(_G, "arg") } } do
    for _, value in pairs(holder) do
      if type(value) == "table" or type(value) == "function" then
        walk.is_module[value], walk.seen[value], walk.stand_ins[value] = true, true, 0
      end
    end
  end
  return walk
end

---@param value any
---@return boolean
local function is_frame(value)
  return schema.type_name(value) == "dpwb.Frame"
end
closure.is_frame = is_frame

---Follows the script's own functions through their outer variables, globals and tables.
---@param job dpwb.Map
---@return dpwb.Closure
function closure.of(job)
  local walk = start_walk()
  visit(walk, job.action)
  visit(walk, job.plain_items) -- which may be functions too
  for _, holder in ipairs(walk.tables) do
    visit(walk, debug.getmetatable(holder))
    for _, value in serialize.fields(holder) do
      visit(walk, value)
    end
  end
  local found = { data = {}, code = walk.code, variables = {} }
  for _, variable in ipairs(walk.variables) do
    local name, value = variable.name, variable.value
    found.variables[name] = (found.variables[name] or 0) + serialize.checksum(value, walk.stand_ins)
    local is_data = sequence.kind(value) or is_frame(value) and not walk.seen[value._columns]
    if is_data then table.insert(found.data, value) end
    if is_frame(value) then walk.seen[value._columns] = true end
  end
  return found
end

---The native columns of the frames and sequences in some lists.
---@param ... any[]
---@return dpwb.Sequence[]
function closure.columns_of(...)
  local columns = {}
  for _, list in ipairs { ... } do
    for _, value in ipairs(list) do
      for _, column in ipairs(is_frame(value) and value._columns or { value }) do
        if sequence.kind(column) then table.insert(columns, column) end
      end
    end
  end
  return columns
end

return closure
