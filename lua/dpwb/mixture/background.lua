-- The option `noise`: a uniform component beside the groups, whose rows are labelled "outlier".
-- Inside it is the background, since a factor model's diagonal is called noise too.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.column"
local number_columns = require "dpwb.mixture.number_columns"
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

---@param values number[] widths
---@param count integer of the first values
---@return number
function background.log_volume(values, count)
  local sum = 0
  for j = 1, count do
    sum = sum + math.log(values[j])
  end
  return sum
end

---@param labels dpwb.Label[]
---@return integer? where the background's is
function background.find_label(labels)
  return lists.position(labels, background.LABEL)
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
  local stretch = volume
    and math.exp((math.log(volume) - background.log_volume(width, numbers)) / numbers)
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

---The least and the greatest value that the noise gives a column of codes or counts.
---@param state dpwb.FitState
---@param own dpwb.Background
---@param other dpwb.OtherColumn
---@return number[]
local function ends_of(state, own, other)
  if other.levels then return { other.levels[1], other.levels[#other.levels] } end
  return { 0, own.width[#state.columns + lists.position(state.others, other)] - 1 }
end

---The field `noise` of a fit.
---@param state dpwb.FitState
---@return dpwb.Noise?
function background.describe(state)
  if not background.is_in(state) then return nil end
  local own = assert(parameters.unpack(state.mixture).background)
  local plain, widths = {}, {}
  for j, scale in ipairs(state.scale) do
    local low = state.center[j] + scale * own.low[j]
    widths[j] = scale * own.width[j]
    plain[j] = { low, low + widths[j] }
  end
  local low, high = setmetatable({}, text.LIST), setmetatable({}, text.LIST)
  for j, source in ipairs(number_columns.of(state)) do
    low[j], high[j] = table.unpack(plain[source] or ends_of(state, own, source --[[@as table]]))
  end
  local log_volume = background.log_volume(widths, #widths)
  return {
    weight = own.background_weight,
    volume = math.exp(log_volume),
    log_volume = log_volume,
    low = low,
    high = high,
  }
end

---A line for the printed fit.
---@param state dpwb.FitState
---@return string
function background.in_words(state)
  if not state.columns[1] then return "with uniform noise" end
  local noise = assert(background.describe(state))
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

return background
