-- Checks the uniform component that a script or a file gives.
local background = require "dpwb.mixture.background"
local coding = require "dpwb.mixture.coding"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local number_columns = require "dpwb.mixture.number_columns"
local schema = require "dpwb.schema"
local values = require "dpwb.mixture.values"

local given_noise = {}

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

local COUNT = schema.integer { least = 0, most = coding.MOST_COUNT }

---@param key string
---@return string
local function field(key)
  return ('"%s" of the noise'):format(key)
end

---@param part table
---@param sources dpwb.Sources
---@param count integer of the plain numbers
---@return number[] low
---@return number[] width
local function plain_box(part, sources, count)
  local function read(key)
    local list = part[key] or count == 0 and {} or nil
    return values.numbers(field(key), number_columns.narrowed(list, sources), count)
  end
  local low, width = read "low", {}
  for j, high in ipairs(read "high") do
    width[j] = high - low[j]
    if width[j] <= 0 then fail('item %d of "high" of the noise must be above that of "low"', j) end
  end
  local stated = part.log_volume or part.volume and math.log(part.volume)
  if stated and not (math.abs(stated - background.log_volume(width, count)) < SAME_LOG_VOLUME) then
    fail 'the volume of the noise is not that of its box from "low" to "high"'
  end
  return low, width
end

---How many values the noise gives a column: all of its levels, or the counts up to "high".
---@param other dpwb.OtherColumn
---@param high any
---@param sources dpwb.Sources
---@return integer
local function value_count(other, high, sources)
  if other.kind ~= "counts" then return coding.level_count(other) end
  local j = lists.position(sources, other)
  if not (j and schema.is_sequence(high) and #high == #sources) then
    fail('noise needs the range of counts: name %q in `columns`, and give its "high"', other.name)
  end
  return schema.check(("item %d of %s"):format(j, field "high"), COUNT, high[j]) + 1
end

---The noise of mixture.new.
---@param part table
---@param numbers integer how many are plain
---@param others dpwb.OtherColumn[]
---@param sources dpwb.Sources
---@return dpwb.Background
function given_noise.of_script(part, numbers, others, sources)
  local weight = schema.check(field "weight", WEIGHT, part.weight)
  GIVEN:check(part)
  local low, width = plain_box(part, sources, numbers)
  for k, other in ipairs(others) do
    low[numbers + k] = 0
    width[numbers + k] = value_count(other, part.high, sources)
  end
  return { background_weight = weight, low = low, width = width }
end

---That of a saved model, whose box is over the engine's columns.
---@param part table
---@param count integer of those
---@return dpwb.Background
function given_noise.of_file(part, count)
  return {
    background_weight = schema.check(field "weight", WEIGHT, part.weight),
    low = values.numbers(field "low", part.low, count),
    width = values.numbers(field "width", part.width, count, schema.number { above = 0 }),
  }
end

return given_noise
