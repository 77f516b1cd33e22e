-- Values as bytes, for another rank or a checkpoint, and checksums of values.
--
-- A result type travels as its fields, less those that its metatable lists in `__cached`.
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local native = require "dpwb.native.serialize"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local types = require "dpwb.serialize.types"

local serialize = {}

local NONE = {}
local pack, unpack = string.pack, string.unpack

---Walks what a table itself holds, as `pairs` does not for a frame.
---@param value table
local function fields(value)
  if debug.getmetatable(value) then return next, value end
  return pairs(value)
end

types.register(text.LIST, "list")

---Loads dpwb's modules, which a script may not have used yet, until one has registered the name.
---@param name string
---@return table
local function metatable_named(name)
  for _, part in ipairs(getmetatable(require "dpwb").parts) do
    if not types.metatables[name] then require("dpwb." .. part) end
  end
  return types.metatables[name]
end

---The name of the table's metatable, "" if it has none, or nil if it cannot travel.
---@param value table
---@return string?
local function type_name(value)
  local metatable = debug.getmetatable(value)
  if not metatable then return "" end
  return types.names[metatable]
end

---@class dpwb.Packer
---@field pieces string[]
---@field ids table<any, integer> of the tables and sequences so far
---@field count integer of those

local write

---@param packer dpwb.Packer
---@param value table
---@param name string
local function write_table(packer, value, name)
  local pieces, listed = packer.pieces, 0
  local cached = (getmetatable(value) or NONE).__cached or NONE
  pieces[#pieces + 1] = pack("<c1s1", "{", name)
  for key, item in fields(value) do
    if key == listed + 1 then
      listed, pieces[#pieces + 1] = key, ","
      write(packer, item)
    elseif not cached[key] then
      write(packer, key)
      write(packer, item)
    end
  end
  pieces[#pieces + 1] = "}"
end

---@param packer dpwb.Packer
---@param value any
local function write_object(packer, value)
  local name = type(value) == "table" and type_name(value)
  if not (name or sequence.kind(value)) then
    local found = type(value) == "table" and "a table with a metatable" or schema.show(value)
    fail("a result must consist of plain values, frames and fits, but it holds %s", found)
  end
  packer.count = packer.count + 1
  packer.ids[value] = packer.count
  if name then return write_table(packer, value, name) end
  table.insert(packer.pieces, pack("<c1s8", "[", native.pack(value)))
  write(packer, column.levels(value))
end

---@param packer dpwb.Packer
---@param value any
function write(packer, value)
  local pieces, kind = packer.pieces, math.type(value) or type(value)
  if kind == "integer" then
    pieces[#pieces + 1] = pack("<c1j", "i", value)
  elseif kind == "float" then
    pieces[#pieces + 1] = pack("<c1n", "f", value)
  elseif kind == "string" then
    pieces[#pieces + 1] = pack("<c1s4", "s", value)
  elseif kind == "boolean" or kind == "nil" then
    pieces[#pieces + 1] = value and "T" or value == false and "F" or "N"
  elseif packer.ids[value] then
    pieces[#pieces + 1] = pack("<c1j", "@", packer.ids[value])
  else
    write_object(packer, value)
  end
end

---@param value any
---@param known? table<any, integer> things that the reader has too, each with its negative id
---@return string
function serialize.pack(value, known)
  local ids = known and setmetatable({}, { __index = known }) or {}
  local packer = { pieces = {}, ids = ids, count = 0 }
  write(packer, value)
  return table.concat(packer.pieces)
end

---@class dpwb.Unpacker
---@field bytes string
---@field position integer
---@field objects any[] by id
---@field known table<integer, any>

local read

---@param unpacker dpwb.Unpacker
---@param format string
---@return any
local function take(unpacker, format)
  local value
  value, unpacker.position = unpack(format, unpacker.bytes, unpacker.position)
  return value
end

---@param unpacker dpwb.Unpacker
---@return table
local function read_table(unpacker)
  local value, name, listed = {}, take(unpacker, "s1"), 0
  table.insert(unpacker.objects, value)
  local tag = take(unpacker, "c1")
  while tag ~= "}" do
    listed = listed + (tag == "," and 1 or 0)
    local key = tag == "," and listed or read(unpacker, tag)
    value[key] = read(unpacker)
    tag = take(unpacker, "c1")
  end
  if name == "" then return value end
  return setmetatable(value, types.metatables[name] or metatable_named(name))
end

local FORMATS = { i = "<j", f = "<n", s = "<s4" }
local CONSTANTS = { T = true, F = false }

---@param unpacker dpwb.Unpacker
---@param tag? string if it has been taken
---@return any
function read(unpacker, tag)
  tag = tag or take(unpacker, "c1")
  if FORMATS[tag] then return take(unpacker, FORMATS[tag]) end
  if tag == "{" then return read_table(unpacker) end
  local objects = unpacker.objects
  if tag == "@" then
    local id = take(unpacker, "<j")
    return objects[id] or unpacker.known[id]
  end
  if tag ~= "[" then return CONSTANTS[tag] end
  local id, bytes = #objects + 1, take(unpacker, "<s8")
  objects[id] = false
  objects[id] = native.unpack(bytes, read(unpacker))
  return objects[id]
end

---@param bytes string
---@param known? table<integer, any> as for pack, by id
---@param position? integer
---@return any
---@return integer position after the value
function serialize.unpack(bytes, known, position)
  local unpacker = { bytes = bytes, position = position or 1, objects = {}, known = known or NONE }
  local value = read(unpacker)
  return value, unpacker.position
end

---SplitMix64's last step.
---@param bits integer
---@return integer
local function mix(bits)
  bits = (bits ~ bits >> 30) * 0xbf58476d1ce4e5b9
  bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
  return bits ~ bits >> 31
end

---Sequences never change, so each is read once.
---@type table<any, integer>
local sequence_checksums = setmetatable({}, { __mode = "k" })

---@param value any
---@param seen table<table, integer>
---@return integer
local function checksum(value, seen)
  local kind = type(value)
  if kind == "string" then return native.checksum(value) end
  if kind == "number" then
    return mix((math.tointeger(value) or unpack("j", pack("n", value))) + 1)
  end
  if sequence.kind(value) then
    sequence_checksums[value] = sequence_checksums[value]
      or mix(native.checksum(value)) + checksum(column.levels(value), seen)
    return sequence_checksums[value]
  end
  if kind ~= "table" then return native.checksum(value and kind or "") end
  if seen[value] then return seen[value] end
  seen[value] = 0
  local sum, cached = 1, (debug.getmetatable(value) or NONE).__cached or NONE
  for key, item in fields(value) do
    if not cached[key] then sum = sum + mix(mix(checksum(key, seen)) + checksum(item, seen)) end
  end
  seen[value] = sum
  return sum
end

---Equal values have the same checksum in every process. All functions count as equal.
---@param value any
---@return integer
function serialize.checksum(value)
  return checksum(value, {})
end

return serialize
