-- The option `noise`: a uniform component beside the groups, whose rows are labelled "outlier".
-- Inside it is the background, since a factor model's diagonal is called noise too.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.column"
local parameters = require "dpwb.mixture.parameters"
local prediction = require "dpwb.native.prediction"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

local background = {}

background.LABEL = "outlier"

---As the engine has it. The groups' weights sum to 1, and divide what this leaves.
---@class dpwb.Background
---@field background_weight number
---@field low number[]
---@field width number[]

---As users see it.
---@class dpwb.Noise
---@field weight number
---@field volume number
---@field log_volume number
---@field low number[]
---@field high number[]

local VOLUME = schema.new {
  { "volume", schema.number { above = 0 }, "In the units of the number columns." },
}

---@type dpwb.Option
background.option = {
  "noise",
  schema.kind("true, false or { volume = v }", "boolean|{volume: number}", function(value)
    return type(value) == "boolean" or type(value) == "table"
  end),
  'Adds a uniform component for the rows that belong to no group, which are labelled "outlier". '
    .. "Its volume is that of the box around the data, and counts as a parameter, unless it is "
    .. "given as { volume = v }. A posterior in `initial` then ends with a column for the noise, "
    .. "unless `groups` is its number of columns.",
}

---@param values number[]
---@param count integer of the first values
---@return number
local function log_product(values, count)
  local sum = 0
  for j = 1, count do
    sum = sum + math.log(values[j])
  end
  return sum
end

---@param labels dpwb.Label[]
---@return integer? where the background's is
function background.find_label(labels)
  for k, label in ipairs(labels) do
    if label == background.LABEL then return k end
  end
end

---@param labels dpwb.Sequence
---@return (dpwb.Label|false)[] with the background's missing
function background.blank(labels)
  local blanked = {}
  for i, label in ipairs(labels) do
    blanked[i] = label ~= background.LABEL and label
  end
  return blanked
end

---@param names dpwb.Label[]? of the groups
function background.check_names(names)
  if not background.find_label(names or {}) then return end
  fail(
    'with `noise`, "%s" names the rows of no class, so no class may have that name',
    background.LABEL
  )
end

---Finds the columns' ranges. A column's wild cells have no say in its centre and scale.
---@param data dpwb.Training
---@param moments dpwb.Moments[] which change with those
---@return dpwb.ColumnRange[]
function background.tame(data, moments)
  local ranges = native.ranges(data, data.weights)
  for j, own in ipairs(moments) do
    if ranges[j].variance and j <= #data.names then
      own.variance = ranges[j].variance
      data.center[j], data.scale[j] = ranges[j].mean, math.sqrt(own.variance)
    end
  end
  return ranges
end

---Gives the blocks their background. A given volume stretches the box evenly about its middle.
---@param data dpwb.Training
---@param ranges dpwb.ColumnRange[]
---@param option true|table
function background.add(data, ranges, option)
  background.check_names(data.classes)
  local volume = option ~= true and VOLUME:check(option).volume
  local numbers, low, width = data.blocks.numbers, {}, {}
  for j, range in ipairs(ranges) do
    width[j] = range.high - range.low
  end
  local stretch = volume and math.exp((math.log(volume) - log_product(width, numbers)) / numbers)
  for j = 1, numbers do
    local middle = (ranges[j].low + width[j] / 2 - data.center[j]) / data.scale[j]
    width[j] = (stretch or 1) * width[j] / data.scale[j]
    low[j] = middle - width[j] / 2
  end
  if volume and numbers == 0 then
    fail "the volume of `noise` is that of plain numbers, and there are none"
  end
  for k, levels in ipairs(data.blocks.levels or {}) do
    low[numbers + k] = 0
    width[numbers + k] = levels > 0 and levels or ranges[numbers + k].high + 1
  end
  data.noise = { volume = volume or nil }
  data.blocks.background = {
    density = "uniform",
    is_learned = not volume,
    low = sequence.numbers(low),
    width = sequence.numbers(width),
  }
end

---@param state dpwb.FitState
---@return boolean
function background.is_in(state)
  return state.mixture.blocks.background ~= nil
end

---What the components' labels read as; nil if they are just their numbers.
---@param state dpwb.FitState
---@return dpwb.Label[]?
function background.labels(state)
  if not background.is_in(state) then return state.names end
  local names = lists.copy(state.names or lists.up_to(state.cell.groups))
  return lists.extend(names, { background.LABEL })
end

---Every component's part of the whole: the groups', and then the background's if there is one.
---@param state dpwb.FitState
---@return number[]
function background.weights(state)
  local weights = assert(parameters.each(state.mixture, "weight"))
  local own = parameters.unpack(state.mixture, "background_weight").background
  if not own then return weights end
  for g, weight in ipairs(weights) do
    weights[g] = weight * (1 - own.background_weight)
  end
  return lists.extend(weights, { own.background_weight })
end

---The weights of a fit's rows as members of its groups.
---@param state dpwb.FitState
---@return dpwb.Sequence?
function background.member_weights(state)
  local data = assert(state.data)
  if not background.is_in(state) then return data.weights end
  local posterior = prediction.assign(data, state.mixture, { posterior = true }).posterior
  local weights = {}
  for i, chance in ipairs(native.of_matrix(posterior)[state.cell.groups + 1]) do
    weights[i] = (data.weights and data.weights[i] or 1) * (1 - chance)
  end
  return weights
end

---The field `noise` of a fit.
---@param state dpwb.FitState
---@return dpwb.Noise?
function background.describe(state)
  if not background.is_in(state) then return nil end
  local own = assert(parameters.unpack(state.mixture).background)
  local low, high, widths = setmetatable({}, text.LIST), setmetatable({}, text.LIST), {}
  for j, scale in ipairs(state.scale) do
    widths[j] = scale * own.width[j]
    low[j] = state.center[j] + scale * own.low[j]
    high[j] = low[j] + widths[j]
  end
  local log_volume = log_product(widths, #widths)
  return {
    weight = own.background_weight,
    volume = math.exp(log_volume),
    log_volume = log_volume,
    low = low,
    high = high,
  }
end

---A line for the printed fit.
---@param noise dpwb.Noise
---@return string
function background.in_words(noise)
  if #noise.low == 0 then return "with uniform noise" end
  local is_held = noise.volume > 0 and noise.volume < math.huge
  local volume = is_held and ("%.4g"):format(noise.volume) or ("exp(%.1f)"):format(noise.log_volume)
  return "with uniform noise in a volume of " .. volume
end

---The key "noise" of a saved model.
---@param mixture dpwb.NativeMixture
---@return table?
function background.document(mixture)
  if not mixture.blocks.background then return nil end
  local own = assert(parameters.unpack(mixture).background)
  return {
    weight = own.background_weight,
    low = own.low,
    width = own.width,
    is_learned = mixture.blocks.background.is_learned,
  }
end

---@param part table
---@param key string
---@param count integer
---@param bounds? dpwb.Bounds
---@return number[]
local function read_numbers(part, key, count, bounds)
  local what = ('"%s" of the noise'):format(key)
  return require("dpwb.mixture.given").numbers(what, part[key], count, schema.number(bounds))
end

local WEIGHT = schema.number { above = 0, below = 1 }

-- A fit's own noise may be given, whose volume follows from its box.
local GIVEN = schema.new {
  { "weight", WEIGHT, "Its part of all the rows." },
  { "low", schema.either(schema.number(), schema.sequence), "Where its box begins." },
  { "high", schema.either(schema.number(), schema.sequence), "Where its box ends." },
  { "volume", schema.kind("a number", "number", math.type), "That of the box." },
  { "log_volume", schema.number(), "Its logarithm." },
}

-- What rounding can leave between a stated log volume and that of the box.
local SAME_LOG_VOLUME = 1e-3

---@param part table
---@param count integer
---@return number[]
local function widths_between(part, count)
  GIVEN:check(part)
  local low, width = read_numbers(part, "low", count), read_numbers(part, "high", count)
  for j, high in ipairs(width) do
    width[j] = high - low[j]
    if width[j] <= 0 then fail('item %d of "high" of the noise must be above that of "low"', j) end
  end
  local stated = part.log_volume or part.volume and math.log(part.volume)
  if stated and not (math.abs(stated - log_product(width, count)) < SAME_LOG_VOLUME) then
    fail 'the volume of the noise is not that of its box from "low" to "high"'
  end
  return width
end

---Reads the noise of mixture.new or of a saved model into a mixture's blocks and components. In a
---file the groups' weights sum to 1 as they are.
---@param part table
---@param blocks dpwb.Blocks
---@param components dpwb.Components
---@param is_saved? boolean
---@return number what the groups' weights must sum to
function background.read(part, blocks, components, is_saved)
  local weight = schema.check('"weight" of the noise', WEIGHT, part.weight)
  local levels = blocks.levels or {}
  local count = blocks.numbers + (is_saved and #levels or 0)
  blocks.background = { density = "uniform", is_learned = part.is_learned == true }
  components.background = {
    background_weight = weight,
    low = read_numbers(part, "low", count),
    width = is_saved and read_numbers(part, "width", count, { above = 0 })
      or widths_between(part, count),
  }
  for k, width in ipairs(is_saved and {} or levels) do
    if width == 0 then fail "noise cannot be given beside counts, which have no range" end
    components.background.low[count + k], components.background.width[count + k] = 0, width
  end
  return is_saved and 1 or 1 - weight
end

return background
