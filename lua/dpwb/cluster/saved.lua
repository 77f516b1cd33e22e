-- Clusters as JSON files. docs/saved-models.md describes the format.
local background = require "dpwb.mixture.background"
local calibration = require "dpwb.mixture.calibration"
local chain = require "dpwb.preprocess.chain"
local document = require "dpwb.mixture.document"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local lists = require "dpwb.lists"
local mixtures = require "dpwb.mixture.saved"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"

---@class dpwb.Clusters
local Clusters = require "dpwb.cluster.object"

require "dpwb.cluster.show"

local saved = {}

---@param path string
function Clusters:save(path)
  files.check_ending(path, "JSON")
  local own = self._model
  local whole = {
    format = "dpwb clusters",
    version = document.VERSION,
    mixture = mixtures.document(own.fit, calibration.of(own.fit._state)),
    group_of = own.group_of,
    low = own.limits.low,
    high = own.limits.high,
    sizes = self.sizes,
    firmness = self.firmness,
    columns = own.inputs,
    preprocess = own.inputs and chain.document(own.steps),
  }
  files.write(path, document.encode(whole))
end

topics.describe_method(Clusters, {
  name = "clustering:save",
  call = "(path)",
  summary = "Writes the model as JSON, without any rows. mixture.load and dpwb predict read it.",
  example = [[
local path = os.tmpname()
dpwb.cluster(dpwb.data.example "faithful"):save(path)
print(dpwb.mixture.load(path):predict { { 2, 55 } })
os.remove(path)]],
})

---@param whole table
---@param components integer
---@return integer[] group_of
---@return integer groups
local function read_groups(whole, components)
  local kind = schema.list(schema.integer { least = 0, most = components })
  local group_of = document.field(whole, "group_of", kind)
  local groups = math.max(table.unpack(group_of))
  if
    #group_of ~= components
    or groups == 0
    or #lists.distinct(lists.extend({ 0 }, group_of)) ~= groups + 1
  then
    fail('"group_of" must have a group for each of the %d components, and skip none', components)
  end
  return group_of, groups
end

---@param whole table
---@param own dpwb.GroupModel
local function read_steps(whole, own)
  own.inputs = document.field(whole, "columns", schema.list(schema.string))
  local steps, names = chain.read(whole.preprocess, own.inputs)
  for _, name in ipairs(own.fit.columns) do
    if not lists.position(names, name) then fail('"preprocess" gives no column %q', name) end
  end
  own.steps = steps
end

---@param whole table
---@return dpwb.Clusters
function saved.from_document(whole)
  local fit = mixtures.from_document(document.field(whole, "mixture", schema.table))
  local own, numbers = { fit = fit, steps = {}, limits = {} }, #fit._state.columns
  own.group_of, own.groups = read_groups(whole, fit.groups)
  for _, key in ipairs { "low", "high" } do
    own.limits[key] = sequence.numbers(document.numbers(whole, key, numbers))
  end
  if whole.preprocess ~= nil then read_steps(whole, own) end
  own.has_outliers = background.is_in(fit._state)
    or lists.position(own.group_of, 0) ~= nil
    or #document.field(whole, "sizes", schema.sequence) > own.groups
  local count = own.groups + (own.has_outliers and 1 or 0)
  local sizes = document.numbers(whole, "sizes", count, { least = 0 })
  return Clusters.of_model(own, sizes, document.numbers(whole, "firmness", own.groups))
end

return saved
