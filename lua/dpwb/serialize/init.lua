-- Values as bytes, for another rank or a checkpoint, and checksums of values.
--
-- A result type travels as its fields, less those that its metatable lists in `__cached`. Its
-- `__complete`, if it has one, first makes the fields that it has put off.
-- A type whose private fields depend on the engine has `__store` and `__restore`. In bytes that must
-- last, the one field `_stored` then takes their place.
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
  local metatable = debug.getmetatable(value)
  if not metatable then return pairs(value) end
  if rawget(metatable, "__complete") then metatable.__complete(value) end
  return next, value
end
serialize.fields = fields

---@param key any
---@return boolean
local function is_private(key)
  return type(key) == "string" and key:find "^_" ~= nil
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
---@field is_lasting? boolean

local write

---@param packer dpwb.Packer
---@param value table
---@param name string
local function write_table(packer, value, name)
  local pieces, listed = packer.pieces, 0
  local metatable = getmetatable(value) or NONE
  local cached, store = metatable.__cached or NONE, packer.is_lasting and metatable.__store
  pieces[#pieces + 1] = pack("<c1s1", "{", name)
  for key, item in fields(value) do
    if key == listed + 1 then
      listed = key
      pieces[#pieces + 1] = ","
      write(packer, item)
    elseif not (cached[key] or store and is_private(key)) then
      write(packer, key)
      write(packer, item)
    end
  end
  if store then
    write(packer, "_stored")
    write(packer, store(value))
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
---@param options? {ids: table<any, integer>, is_lasting?: boolean} `ids` has a negative number for
---each thing that the reader has too
---@return string
function serialize.pack(value, options)
  local ids = options and setmetatable({}, { __index = options.ids }) or {}
  local packer = { pieces = {}, ids = ids, count = 0, is_lasting = options and options.is_lasting }
  write(packer, value)
  return table.concat(packer.pieces)
end

---@class dpwb.UnpackOptions
---@field find fun(id: integer): any gives the things with negative ids
---@field upgrades? table<string, fun(old: table): table> makes `_stored` for types that lack it

---@class dpwb.Unpacker
---@field bytes string
---@field position integer
---@field objects any[] by id
---@field options dpwb.UnpackOptions

local read

---@param unpacker dpwb.Unpacker
---@param format string
---@return any
local function take(unpacker, format)
  local value
  value, unpacker.position = unpack(format, unpacker.bytes, unpacker.position)
  return value
end

---Gives a value its private fields, in place, as other values may refer to it already.
---@param value table
---@param restored table
local function take_over(value, restored)
  for key in pairs(value) do
    if is_private(key) then value[key] = nil end
  end
  for key, item in fields(restored) do
    if value[key] == nil then value[key] = item end
  end
end

---@param unpacker dpwb.Unpacker
---@return table
local function read_table(unpacker)
  local value, name, listed = {}, take(unpacker, "s1"), 0
  table.insert(unpacker.objects, value)
  local tag = take(unpacker, "c1")
  while tag ~= "}" do
    if tag == "," then listed = listed + 1 end
    local key = tag == "," and listed or read(unpacker, tag)
    value[key] = read(unpacker)
    tag = take(unpacker, "c1")
  end
  if name == "" then return value end
  local metatable = types.metatables[name] or metatable_named(name)
  local upgrade = (unpacker.options.upgrades or NONE)[name]
  local stored = upgrade and upgrade(value) or value._stored
  if stored then take_over(value, metatable.__restore(stored)) end
  return setmetatable(value, metatable)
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
    return objects[id] or unpacker.options.find(id)
  end
  if tag ~= "[" then return CONSTANTS[tag] end
  local id, bytes = #objects + 1, take(unpacker, "<s8")
  objects[id] = false
  objects[id] = native.unpack(bytes, read(unpacker))
  return objects[id]
end

---@param bytes string
---@param options? dpwb.UnpackOptions
---@param position? integer
---@return any
---@return integer position after the value
function serialize.unpack(bytes, options, position)
  local unpacker =
    { bytes = bytes, position = position or 1, objects = {}, options = options or NONE }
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
  if seen[value] then return seen[value] end
  if kind ~= "table" then return native.checksum(value and kind or "") end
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
---@param stand_ins? table<any, integer> checksums to use for some tables and functions; it gains more
---@return integer
function serialize.checksum(value, stand_ins)
  return checksum(value, stand_ins or {})
end

---A negative id that depends on a native sequence's contents alone.
---@param value dpwb.Sequence
---@return integer
function serialize.id_of(value)
  return checksum({ value, native.shape(value) }, {}) | math.mininteger
end

return serialize
