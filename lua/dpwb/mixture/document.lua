-- What all saved models have in common: a JSON object with a format, a version and a checksum.
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local json = require "dpwb.native.json"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.mixture.values"

local document = { VERSION = 2 }

-- For each format, the module whose `from_document` checks a document and makes its result.
local READERS = {
  ["dpwb classifier"] = "dpwb.classify.saved",
  ["dpwb clusters"] = "dpwb.cluster.saved",
  ["dpwb dp-means"] = "dpwb.dp.means_saved",
  ["dpwb mixture"] = "dpwb.mixture.saved",
}

local MOST_BYTES = 2 << 30

---@param hash integer
---@param word integer
---@return integer
local function mix(hash, word)
  hash = (hash ~ word) * 0x100000001b3
  return hash ~ hash >> 32
end

---A hash after FNV-1a, by 64-bit words. It covers the values, so that reformatting the text keeps it.
---@param value any
---@param hash integer
---@return integer
local function fold(value, hash)
  local kind = type(value)
  if kind == "number" then
    hash = mix(hash, (string.unpack("<i8", string.pack("<d", value + 0.0))))
  elseif kind == "string" or kind == "boolean" then
    for byte in tostring(value):gmatch "." do
      hash = mix(hash, byte:byte())
    end
  else
    local keys = kind == "table" and #value == 0 and lists.sorted_keys(value) or {}
    for i = 1, #keys + #value do
      hash = fold(value[keys[i] or i], keys[i] and fold(keys[i], hash) or hash)
    end
  end
  return mix(hash, 256)
end

---@param whole table without its checksum
---@return string
local function checksum(whole)
  return ("%016x"):format(fold(whole, 0xcbf29ce484222325))
end

---@param whole table with its format and version; it gains a checksum
---@return string
function document.encode(whole)
  whole.checksum = checksum(whole)
  return json.encode(whole)
end

---@param part table
---@param key string
---@param kind dpwb.Kind
---@return any
function document.field(part, key, kind)
  return schema.check(('"%s"'):format(key), kind, part[key])
end

---@param part table
---@param key string
---@param count integer?
---@param bounds? dpwb.Bounds
---@return number[]
function document.numbers(part, key, count, bounds)
  local list = document.field(part, key, schema.sequence)
  return values.numbers(('"%s"'):format(key), list, count, schema.number(bounds))
end

---@param message any from `fail`, which starts it with the user's line
---@return string
local function without_position(message)
  local _, position = pcall(fail, "")
  return (tostring(message):gsub("^" .. tostring(position):gsub("%p", "%%%0"), ""))
end

---@param whole table
---@return any
local function read(whole)
  document.field(whole, "version", schema.integer { least = 1 })
  local stated = whole.checksum
  whole.checksum = nil
  if stated ~= nil and stated ~= checksum(whole) then
    fail "its values do not match its checksum"
  end
  return require(READERS[whole.format]).from_document(whole)
end

---@param contents string
---@param name string of the file, for messages
---@return any
function document.decode(contents, name)
  local whole, problem = json.decode(contents)
  if problem then fail("%s is damaged, or is not a saved model: %s", name, text.clean(problem)) end
  if type(whole) ~= "table" or not READERS[whole.format] then
    fail('%s is not a saved model: its "format" is none of dpwb\'s', name)
  end
  if type(whole.version) == "number" and whole.version > document.VERSION then
    local message = "%s has format version %s, from a newer dpwb; this one reads up to version %d"
    fail(message, name, whole.version, document.VERSION)
  end
  local is_read, result = pcall(read, whole)
  if is_read then return result end
  if session.interrupted() then error(result, 0) end
  fail("%s is damaged: %s", name, text.clean(without_position(result)))
end

---@param path string
---@return any
function document.load(path)
  return document.decode(files.read(path, MOST_BYTES), files.name(path))
end

topics.describe(document.load, {
  name = "mixture.load",
  call = "(path)",
  summary = "Reads a model that any :save wrote. A damaged or newer file is refused.",
  returns = "what was saved, which has `columns`, `groups` and :predict",
  example = [[
local faithful, path = dpwb.data.example "faithful", os.tmpname()
dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 }):save(path)
print(dpwb.mixture.load(path):predict(faithful:take { 1, 2 }))
os.remove(path)]],
})

return document
