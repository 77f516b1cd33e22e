-- The rows to fit, checked, with their weights, known classes and units.
local Frame = require "dpwb.data.object"
local assumptions = require "dpwb.mixture.assumptions"
local background = require "dpwb.mixture.background"
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local covariates = require "dpwb.evidence.covariates"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local kinds = require "dpwb.mixture.kinds"
local lists = require "dpwb.lists"
local marginal = require "dpwb.mixture.marginal"
local native = require "dpwb.native.mixture"
local schema = require "dpwb.schema"
local search = require "dpwb.native.search"
local sequence = require "dpwb.native.sequence"
local shards = require "dpwb.native.shards"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

local training = {}

---@alias dpwb.Label string|number

---The engine sees a plain number as (value - center) / scale. `names`, `center` and `scale` are of
---those alone, and `columns` goes on with the `others`.
---@class dpwb.Training: dpwb.Data
---@field blocks dpwb.Blocks
---@field others dpwb.OtherColumn[]
---@field order string[] the columns that are used, as a fit lists them
---@field source dpwb.Frame of those
---@field standardized boolean
---@field log_scale number what the engine's log-likelihood exceeds that in the data's units by
---@field variances dpwb.Sequence
---@field weights? dpwb.Sequence
---@field known? dpwb.Sequence codes
---@field known_classes? integer
---@field classes? dpwb.Label[] sorted
---@field noise? {volume: number?}

---@param option string
---@param length integer
---@param rows integer
---@param hint? string
function training.check_length(option, length, rows, hint)
  if length == rows then return end
  local found, needed = text.count(length, "item"), text.count(rows, "row")
  fail("%s has %s, but the data has %s%s", spelling.option(option), found, needed, hint or "")
end

---@param values dpwb.Sequence
---@param length integer
---@return boolean
local function has_holes(values, length)
  for i = 1, length do
    if values[i] == nil then return true end
  end
  return false
end

---One label for each row. A list that uses nil for missing labels may end early.
---@param values dpwb.Sequence
---@param option string
---@param rows integer
---@return dpwb.Sequence codes
---@return dpwb.Label[] levels
function training.labels(values, option, rows)
  local length = columns.length(values)
  if length > rows or (length < rows and not has_holes(values, length)) then
    local hint = length < rows and "; write " .. spelling.missing() .. " for a missing label" or nil
    training.check_length(option, length, rows, hint)
  end
  return input.labels(values, spelling.option(option), rows)
end

---@param data dpwb.Training
---@param known dpwb.Sequence
local function add_known(data, known)
  local codes, levels = training.labels(known, "known", data.rows)
  if #levels == 0 then return end
  local classes = lists.sorted(levels)
  local map = lists.pick(lists.positions(classes), levels)
  data.known, data.known_classes, data.classes = native.recode(codes, map), #classes, classes
end

---@param values dpwb.Sequence
---@param rows integer
---@return dpwb.Sequence
---@return number total
function training.checked_weights(values, rows)
  local weights, total = input.numbers(values, spelling.option "row_weights"), 0
  training.check_length("row_weights", #weights, rows)
  for i = 1, rows do
    local weight = weights[i]
    if not (weight >= 0 and weight < math.huge) then
      schema.check(
        ("item %d of %s"):format(i, spelling.option "row_weights"),
        schema.number { least = 0 },
        weight
      )
    end
    total = total + weight
  end
  if total < 2 or total > 1e15 then
    if total == 0 then fail "`row_weights` is zero in every row" end
    fail("`row_weights` counts rows, so its sum must be from 2 to 1e15, not %g", total)
  end
  return weights, total
end

---One scale for all columns changes no model, and keeps the engine's numbers near 1.
---@param scale number[]
local function pool_scales(scale)
  local log_sum = 0
  for _, own in ipairs(scale) do
    log_sum = log_sum + math.log(own)
  end
  for j = 1, #scale do
    scale[j] = math.exp(log_sum / #scale)
  end
end

---@param frame dpwb.Frame
local function check_size(frame)
  if #frame == 0 then fail "the data has no rows" end
  if #frame._names == 0 then fail "the data has no columns" end
  if #frame < 2 then fail "the data has 1 row, and a fit needs at least 2" end
end

---Adds what follows from the final scales.
---@param data dpwb.Training
---@param moments dpwb.Moments[]
local function add_spreads(data, moments)
  local variances = {}
  data.log_scale = 0
  for j, own in ipairs(moments) do
    variances[j] = own.variance
    data.log_scale = data.log_scale + own.count * math.log(data.scale[j] or 1)
  end
  data.variances = sequence.numbers(variances)
end

---@param data dpwb.Training
---@param moments dpwb.Moments[]
---@param curves dpwb.Curve[] for its plain numbers
---@return dpwb.Training
local function bent(data, moments, curves)
  local own = lists.copy_fields(data)
  local log_jacobian = marginal.bend(own, moments, curves)
  add_spreads(own, moments)
  own.log_scale = own.log_scale - log_jacobian
  own.unbent, data.center, data.scale = data, own.center, own.scale
  data.blocks = lists.copy_fields(data.blocks)
  data.blocks.transform = "power"
  return own
end

---@param x any
---@param options table
---@return dpwb.Training
local function prepare(x, options)
  local frame = input.frame(x)
  check_size(frame)
  local rows = { total = #frame }
  if options.row_weights then
    rows.weights, rows.total = training.checked_weights(options.row_weights, #frame)
  end
  local data, moments = kinds.read(frame, options, rows)
  if options.known then add_known(data, options.known) end
  data.blocks = coding.blocks(#data.names, data.others)
  if options.transform == "power" and #data.names > 0 then data.blocks.transform = "power" end
  if options.covariates then covariates.add(data, options) end
  local ranges = options.noise and background.tame(data, moments)
  data.standardized = options.standardize
  if not data.standardized then pool_scales(data.scale) end
  if ranges then background.add(data, ranges, options.noise) end
  add_spreads(data, moments)
  return options.curves and bent(data, moments, options.curves) or data
end

-- The options that shape a training.
local SHAPING = {
  "standardize",
  "known",
  "row_weights",
  "keeps_columns",
  "curves",
  "noise",
  "transform",
  "covariates",
}
for _, option in ipairs(kinds.options) do
  table.insert(SHAPING, option[1])
end

-- The last frame that was prepared, and the last training that was summarized, for as long as they
-- live. Ranks forget at different times, so they keep nothing that they must make together.
local WEAK_KEYS = { __mode = "k" }
local last_prepared, last_summarized = {}, {}

---A script's own list may have changed since it was read. Lists of names are checked copies.
---@param options table
---@param earlier table
---@return boolean
local function has_same_shaping(options, earlier)
  for _, key in ipairs(SHAPING) do
    local own, other = options[key], earlier[key]
    if kinds.takes_names(key) and own and other then
      if not lists.are_equal(own, other) then return false end
    elseif type(own) == "table" or not rawequal(own, other) then
      return false
    end
  end
  return true
end

---Fits of one frame in a row share their training.
---@param x any
---@param options table
---@return dpwb.Training
local function shared_training(x, options)
  local earlier = last_prepared[x]
  if earlier and has_same_shaping(options, earlier.options) then return earlier.data end
  local data = prepare(x, options)
  if Frame.is(x) and not shards.is_distributed(data.columns) then
    last_prepared = setmetatable({ [x] = { data = data, options = options } }, WEAK_KEYS)
  end
  return data
end

---@param x any
---@param options table
---@return dpwb.Training
function training.new(x, options)
  return assumptions.attach(shared_training(x, options), options)
end

---Has the engine answer requests. Searches of one training in a row share its data summary.
---@param data dpwb.Training
---@param requests dpwb.NativeRequest[]
---@param options table
---@return dpwb.NativeAnswer[]
---@return number count of the rows, for the criteria
function training.search(data, requests, options)
  assumptions.impose(data, requests)
  local summary, answers, count = search.run(data, requests, options, last_summarized[data])
  if not shards.is_distributed(data.columns) then
    last_summarized = setmetatable({ [data] = summary }, WEAK_KEYS)
  end
  return answers, count
end

---The components' names: the known classes, and then names that no class has.
---@param data dpwb.Training
---@param groups integer
---@return dpwb.Label[]?
function training.component_names(data, groups)
  local classes = data.classes
  if not classes then return nil end
  local names, is_taken, serial = lists.copy(classes), lists.positions(classes), 0
  local is_numbered = type(classes[#classes]) == "number"
  while #names < groups do
    serial = serial + 1
    local name = is_numbered and #classes + serial or "new " .. serial
    if not is_taken[name] then table.insert(names, name) end
  end
  return names
end

return training
