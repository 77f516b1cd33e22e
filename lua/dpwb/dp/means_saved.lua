-- DP-means' centres as JSON files. docs/saved-models.md describes the format.
local csv = require "dpwb.data.csv"
local document = require "dpwb.mixture.document"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"
local values = require "dpwb.mixture.values"

---@class dpwb.DpMeans
local DpMeans = require "dpwb.dp.means_result"

local saved = {}

local NAMES = schema.list(schema.string)

-- The fields that a file holds as they are.
local PLAIN = {
  metric = DpMeans.METRIC,
  method = DpMeans.METHOD,
  lambda = schema.number { above = 0 },
  cost = schema.number { least = 0 },
  standardized = schema.boolean,
  iterations = schema.integer { least = 0 },
  converged = schema.boolean,
}

-- As dpwb predict asks of each saved model: it has neither categories nor covariates.
DpMeans.levels = {}

---@return dpwb.Covariate[]
function DpMeans._covariates()
  return {}
end

---@param path string
function DpMeans:save(path)
  files.check_ending(path, "JSON")
  local whole = {
    format = "dpwb dp-means",
    version = document.VERSION,
    columns = self._units.names,
    center = self._units.center,
    scale = self._units.scale,
    reading = self.reading,
    sizes = self.sizes,
    centers = table.move(self._centers, 1, #self._centers, 1, {}),
  }
  for key in pairs(PLAIN) do
    whole[key] = self[key]
  end
  files.write(path, document.encode(whole))
end

topics.describe_method(DpMeans, {
  name = "dp_means:save",
  call = "(path)",
  summary = "Writes the centres as JSON, without any rows. mixture.load and dpwb predict read it.",
  example = [[
local path = os.tmpname()
dpwb.dp.means({ 1, 2, 11, 12 }, { lambda = 9 }):save(path)
print(dpwb.mixture.load(path):predict { 0, 30 })
os.remove(path)]],
})

---@param whole table
---@param own dpwb.dp.Units
---@return dpwb.Sequence as the distances see them
---@return dpwb.Sequence in the data's units
local function read_centers(whole, own)
  local seen, restored = {}, {}
  for g, row in ipairs(document.field(whole, "centers", schema.sequence)) do
    seen[g] = values.numbers('"centers"', row, #own.names, schema.number())
    restored[g] = {}
    for j, value in ipairs(seen[g]) do
      restored[g][j] = own.center[j] + value * (own.scale and own.scale[j] or 1)
    end
  end
  if #seen == 0 then fail '"centers" is empty' end
  return sequence.matrix(seen), sequence.matrix(restored)
end

---@param whole table
---@return dpwb.DpMeans
function saved.from_document(whole)
  local result, own = {}, { names = document.field(whole, "columns", NAMES) }
  for key, kind in pairs(PLAIN) do
    result[key] = document.field(whole, key, kind)
  end
  own.center = document.numbers(whole, "center", #own.names)
  own.scale = result.standardized and document.numbers(whole, "scale", #own.names, { above = 0 })
    or nil
  own.reading = csv.READING:check(document.field(whole, "reading", schema.table))
  result._centers, result.centers = read_centers(whole, own)
  result.groups = #result.centers
  result.sizes = sequence.numbers(document.numbers(whole, "sizes", result.groups, { least = 0 }))
  return DpMeans.new(result, own)
end

return saved
