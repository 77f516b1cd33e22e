-- The `prior` option: rows that every group has beside its own. docs/methods.md has the formulas.
local native = require "dpwb.native.prior"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local values = require "dpwb.mixture.values"

local prior = {}

---In the data's units, with nothing left to a default.
---@class dpwb.MixturePrior
---@field rows number
---@field shrinkage number
---@field variance? number[] for each plain number, if there are any
---@field step? number[] likewise

local PARTS = {
  rows = schema.number { least = 1e-12, most = 1e15 },
  shrinkage = schema.number { least = 0, most = 1e15 },
  variance = schema.number { above = 0 },
  step = schema.number { least = 0 },
}

---@param key string
---@return string
local function part(key)
  return ('"%s" of %s'):format(key, spelling.option "prior")
end

---The parts that are given, checked.
---@param given table
---@param columns integer how many plain numbers there are
---@return dpwb.MixturePrior
function prior.check(given, columns)
  values.check_keys(given, { "rows", "variance", "step", "shrinkage" }, spelling.option "prior")
  ---@type table<string, any>
  local checked = { rows = 1, shrinkage = 0 }
  for _, key in ipairs { "rows", "shrinkage" } do
    if given[key] ~= nil then checked[key] = schema.check(part(key), PARTS[key], given[key]) end
  end
  for _, key in ipairs { "variance", "step" } do
    if given[key] ~= nil then
      checked[key] = values.numbers(part(key), given[key], columns, PARTS[key])
    end
  end
  return checked
end

---The variance at which a Gaussian gives the rating at its mean the probability 1.
---@param step number
---@return number
local function blur_of(step)
  return step ^ 2 / (2 * math.pi)
end

---@param given true|table
---@param data dpwb.Training
---@return dpwb.MixturePrior
function prior.read(given, data)
  local p = data.blocks.numbers
  local read = prior.check(given == true and {} or given --[[@as table]], p)
  if p == 0 or (read.variance and read.step) then return read end
  local variances, steps = native.local_variances(data)
  local variance, step = {}, {}
  for j = 1, p do
    step[j] = read.step and read.step[j] or steps[j] * data.scale[j]
    variance[j] = math.max(variances[j] * data.scale[j] ^ 2, blur_of(step[j]))
  end
  read.variance = read.variance or variance
  read.step = step
  return read
end

---@param own dpwb.MixturePrior
---@param scale number[]
---@return dpwb.NativePrior
function prior.native(own, scale)
  local variance, blur = {}, {}
  for j, value in ipairs(own.variance or {}) do
    variance[j] = value / scale[j] ^ 2
    blur[j] = blur_of(own.step[j] / scale[j])
  end
  return {
    rows = own.rows,
    shrinkage = own.shrinkage,
    variance = sequence.numbers(variance),
    blur = sequence.numbers(blur),
  }
end

---A line for the printed fit.
---@param own dpwb.MixturePrior
---@return string
function prior.in_words(own)
  local scales = 0
  for _, step in ipairs(own.step or {}) do
    scales = scales + (step > 0 and 1 or 0)
  end
  local line = "maximum a posteriori, under a prior of %g %s a group"
  return line:format(own.rows, own.rows == 1 and "row" or "rows")
    .. (scales > 0 and ", with " .. text.count(scales, "rating scale") or "")
end

return prior
