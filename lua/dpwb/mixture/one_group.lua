-- The test for one group: do two or three groups gain more on these rows than on samples of one
-- population, which may be skewed and have heavy tails?
local Frame = require "dpwb.data.frame"
local column = require "dpwb.native.column"
local input = require "dpwb.data.input"
local levels = require "dpwb.native.levels"
local lists = require "dpwb.lists"
local marginal = require "dpwb.mixture.marginal"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.mixture"
local progress = require "dpwb.progress"
local random = require "dpwb.native.random"
local sampling = require "dpwb.data.sampling"
local search = require "dpwb.mixture.search"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"

require "dpwb.mixture.methods"

local one_group = {}

-- One group it is when so many of the samples gain as much, which makes the level 4 in 40. With 19
-- and 2 the answer on small data turned on the seed.
local MOST_SAMPLES, ENOUGH_REACHED = 39, 4
local LEVEL = ENOUGH_REACHED / (MOST_SAMPLES + 1)

-- The rest of the samples would change nothing if none of the first half gains as much, or if the
-- gain is so many deviations above the highest of a few.
local FEWEST_SAMPLES, FAR_AHEAD = 4, 10

-- One population gains less the more rows it has, so a sample need not have them all.
local MOST_SAMPLE_ROWS = 2000

-- A column of so few values, each in so many rows, is a rating or a count. Its steps are no groups.
local COARSE_VALUES, COARSE_ROWS = 15, 5

-- Where the rows are too few for a covariance, the test sees so many principal components.
local COMPONENTS = 5

---@class dpwb.GroupTest
---@field has_groups boolean
---@field gain number in BIC, of two or three groups over one
---@field samples integer of one population that were tried
---@field reached integer those that gained as much
---@field level number

---@class dpwb.TestRows
---@field numbers dpwb.Sequence[]
---@field others dpwb.Frame the categories and counts
---@field options table for a search of them
---@field count integer

---@param values dpwb.Sequence
---@param seed integer
---@return dpwb.Sequence
local function dithered(values, seed)
  local found = levels.find(values, math.min(COARSE_VALUES, #values // COARSE_ROWS))
  if not found or #found < 2 then return values end
  local step, spread = math.huge, {}
  for k = 2, #found do
    step = math.min(step, found[k] - found[k - 1])
  end
  local offsets = random.draw({ count = #values, seed = seed }, "uniform", -step / 2, step / 2)
  for i, value in ipairs(values) do
    spread[i] = value + offsets[i]
  end
  return sequence.numbers(spread)
end

---@param numbers dpwb.Sequence[]
---@param others? dpwb.Frame
---@return dpwb.Frame
local function frame_of(numbers, others)
  local names = {}
  for j in ipairs(numbers) do
    names[j] = "number " .. j
  end
  lists.extend(names, others and others._names or {})
  return Frame.new(names, lists.extend(lists.copy(numbers), others and others._columns or {}))
end

---@param frame dpwb.Frame
---@param options table
---@param changes table
---@return dpwb.Fit?
local function best_single(frame, options, changes)
  changes.groups = { 1 }
  return search.best(search.of(frame, shared.with(options, changes)))
end

---The power that makes each column by itself most like a Gaussian. Joint powers can bend two groups
---into one.
---@param numbers dpwb.Sequence[]
---@param weights dpwb.Sequence?
---@return dpwb.Curve[]?
function one_group.curves(numbers, weights)
  local options = { models = { #numbers > 1 and "VVI" or "V" }, transform = "power", others = {} }
  options.row_weights, options.keeps_columns, options.seed = weights, true, 1
  local fit = numbers[1] and best_single(frame_of(numbers), search.QUICK, options)
  return fit and fit.transform
end

---A power from 0 cannot straighten a column that is far from 0, or skewed to the left. A centred
---column's origin is just past its shorter tail, which counts as one more parameter.
---@param rows dpwb.TestRows
local function straighten(rows)
  local weights, centred = rows.options.row_weights, {}
  for j, values in ipairs(rows.numbers) do
    centred[j] = column.standardized(values, input.column_moments(values, weights).mean, 1)
  end
  local from_zero = one_group.curves(rows.numbers, weights)
  local shifted = one_group.curves(centred, weights)
  if not (from_zero and shifted) then return end
  for j, values in ipairs(rows.numbers) do
    local gain, charge = marginal.gain(from_zero[j], values, weights)
    if marginal.gain(shifted[j], centred[j], weights) - charge > math.max(gain, 0) then
      rows.numbers[j] = native.bend_column(shifted[j], centred[j])
    elseif gain > 0 then
      rows.numbers[j] = native.bend_column(from_zero[j], values)
    end
  end
end

---The components keep their spreads. Standardized, the weak ones would hide the groups from the starts.
---@param rows dpwb.TestRows
local function reduce(rows)
  local frame = frame_of(rows.numbers)
  local most = math.min(COMPONENTS, models.most_factors(#rows.numbers))
  local changes = { models = { "pgmm:CCC" }, factors = { most }, others = {} }
  local fit = best_single(frame, rows.options, changes)
  if not fit then
    rows.numbers = lists.first(rows.numbers, most)
    return
  end
  local scores, loadings = fit:scores(frame)._columns, assert(fit.components[1].loadings)
  local variances = lists.filled(most, 0)
  for j, values in ipairs(rows.numbers) do
    local variance = input.column_moments(values, rows.options.row_weights).variance
    for k = 1, most do
      variances[k] = variances[k] + loadings[j][k] ^ 2 / variance
    end
  end
  rows.numbers = {}
  for k, values in ipairs(scores) do
    rows.numbers[k] = column.standardized(values, 0, variances[k] ^ -0.5)
  end
  rows.options.standardize = false
end

---@param data dpwb.Training
---@param sample dpwb.Sample
---@param seed integer
---@return dpwb.TestRows
local function sampled_rows(data, sample, seed)
  local all = sampling.take(frame_of(data.columns), sample.rows)._columns
  local weights = sample.weights and sequence.numbers(sample.weights)
  local numbers, names, columns, others = {}, {}, {}, {}
  for j, values in ipairs(all) do
    local other = data.others[j - #data.names]
    local varies = input.column_moments(values, weights).variance > 0
    if varies and not other then table.insert(numbers, dithered(values, seed + j)) end
    if varies and other then
      local codes = other.levels and levels.find(values, levels.MOST)
      table.insert(names, "other " .. j)
      table.insert(columns, values)
      table.insert(
        others,
        { name = names[#names], kind = codes and "categorical" or "counts", levels = codes }
      )
    end
  end
  local options = { row_weights = weights, others = others, keeps_columns = true, seed = seed }
  return {
    numbers = numbers,
    others = Frame.new(names, columns),
    options = shared.with(search.QUICK, options),
    count = #sample.rows,
  }
end

---@param frame dpwb.Frame
---@param options table
---@return number
local function gain_of(frame, options)
  local one, more = -math.huge, -math.huge
  for _, cell in ipairs(search.of(frame, options).cells) do
    if cell.bic and cell.groups == 1 then one = math.max(one, cell.bic) end
    if cell.bic and cell.groups > 1 then more = math.max(more, cell.bic) end
  end
  return more > -math.huge and more - one or more
end

---Rows of the one population, with the gaps of the real ones.
---@param single dpwb.Fit
---@param like dpwb.Frame
---@param seed integer
---@return dpwb.Frame
local function draw_like(single, like, seed)
  local drawn, columns = single:sample(#like, { seed = seed }), {}
  for j, name in ipairs(like._names) do
    local real = like:column(name)
    columns[j] = drawn:column(name)
    if column.missing(real) > 0 then
      columns[j] = lists.copy(columns[j])
      for i, value in ipairs(real) do
        if value ~= value then columns[j][i] = value end
      end
    end
  end
  return Frame.new(like._names, columns)
end

---@param test dpwb.GroupTest
---@param gains number[]
---@return boolean
local function is_settled(test, gains)
  if test.reached == ENOUGH_REACHED or #gains == MOST_SAMPLES then return true end
  if test.reached > 0 or #gains < FEWEST_SAMPLES then return false end
  local deviation = math.sqrt(input.column_moments(sequence.numbers(gains)).variance)
  return #gains == MOST_SAMPLES // 2
    or test.gain > math.max(table.unpack(gains)) + FAR_AHEAD * deviation
end

---@param test dpwb.GroupTest
---@param single dpwb.Fit
---@param frame dpwb.Frame
---@param options table
local function compare_with_samples(test, single, frame, options)
  local bar <close> = progress("testing for one group", MOST_SAMPLES)
  local like, gains = frame, {}
  if #frame > MOST_SAMPLE_ROWS and not options.row_weights then
    like = frame:take(sampling.pick(#frame, nil, #frame, MOST_SAMPLE_ROWS, options.seed))
    for _, values in ipairs(like._columns) do
      if not (input.column_moments(values).variance > 0) then like = frame end
    end
  end
  repeat
    local gain = gain_of(draw_like(single, like, options.seed + #gains), options)
    table.insert(gains, gain)
    test.reached = test.reached + (gain >= test.gain and 1 or 0)
    bar:step()
  until is_settled(test, gains)
  test.samples = #gains
end

---docs/methods.md: The test for one group.
---@param data dpwb.Training
---@param sample dpwb.Sample of its rows
---@param seed integer
---@return dpwb.GroupTest
function one_group.test(data, sample, seed)
  local test = { has_groups = false, gain = 0, samples = 0, reached = 0, level = LEVEL }
  local rows = sampled_rows(data, sample, seed)
  straighten(rows)
  if #rows.numbers > COMPONENTS and rows.count < 2 * #rows.numbers + 2 then reduce(rows) end
  local frame = frame_of(rows.numbers, rows.others)
  local full = #rows.numbers > 1 and { "VVV", "teigen:UUUC" } or { "V", "teigen:UIIC" }
  local single = #frame > 2 and best_single(frame, rows.options, { models = full })
  if not single then return test end
  -- A single group from a richer family than the groups have would pass for most real data.
  local options = shared.with(rows.options, { groups = { 1, 2, 3 } })
  options.models = single.family == "teigen" and models.with_shared_df(#rows.numbers) or nil
  test.gain = math.max(gain_of(frame, options), 0)
  if test.gain > 0 then compare_with_samples(test, single, frame, options) end
  test.has_groups = test.gain > 0 and test.reached < ENOUGH_REACHED
  return test
end

return one_group
