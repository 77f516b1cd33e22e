-- The variational method without a prior, whose clusters are those of a finite mixture.
local Frame = require "dpwb.data.frame"
local bending = require "dpwb.dp.bending"
local blocked = require "dpwb.dp.blocked"
local column = require "dpwb.native.column"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.dp_mixture"
local note = require "dpwb.note"
local sampling = require "dpwb.data.sampling"
local sequence = require "dpwb.native.sequence"
local session = require "dpwb.native.session"
local status = require "dpwb.mixture.status"
local text = require "dpwb.text"

local modal = {}

-- Full covariances cost little in few columns, and up to some more they pay on ample rows.
local FEW_COLUMNS, SOME_COLUMNS, AMPLE_ROWS_PER_ENTRY = 20, 50, 10

-- A power makes a column's rounding steps unequal, and then a cluster could sit on a frequent value.
local MOST_TIED_FRACTION, FEW_TIES = 0.02, 5

local LEAST_GAIN = 10 -- of powers: more than two searches of the same rows differ

---Otherwise the search begins with factors, and the bound says whether full covariances pay.
---@param rows integer
---@param columns integer
---@return boolean
local function is_plainly_full(rows, columns)
  if columns <= FEW_COLUMNS then return not blocked.is_wide(rows, columns) end
  return columns <= SOME_COLUMNS and rows >= AMPLE_ROWS_PER_ENTRY * columns ^ 2
end

---@param data dpwb.Training
---@param options table
---@return table request
function modal.request(data, options)
  local request, columns = lists.copy_fields(options), #data.names
  local covariance = options.covariance
    or is_plainly_full(data.rows, columns) and "full"
    or "factor"
  local has_tails = blocked.has_tails(options, covariance)
  request.covariance, request.rank = covariance, covariance == "factor" and 1 or nil
  request.model = blocked.model(data, covariance, has_tails)
  request.learns_alpha = not options.alpha
  request.may_drop_tails = has_tails and not options.tails
  request.may_drop_factors = not options.covariance and columns <= status.MOST_DENSE_COLUMNS
  return request
end

---@param data dpwb.Training
---@param rows dpwb.dp.Bent as they are, or transformed
---@param request table
---@param run dpwb.dp.Call
---@return table found whose bounds are in the data's units
function modal.search(data, rows, request, run)
  local own, variances, log_units = lists.copy_fields(rows), {}, rows.log_jacobian or 0
  own.weights = data.weights
  for j, moments in ipairs(input.moments(own, data.weights)) do
    variances[j] = moments.variance
    log_units = log_units - moments.count * math.log(rows.scale[j] or 1)
  end
  own.variances = sequence.numbers(variances)
  local found = run(own, request)
  local bounds = lists.copy(found.traces.log_density)
  for i, bound in ipairs(bounds) do
    bounds[i] = bound + log_units / found.weight_divisor
  end
  if found.weight_divisor > 1 and not request.is_pilot then
    local divisor = text.number(found.weight_divisor, 3)
    note("dp.mixture: the weights are divided by %s, or single rows would be clusters", divisor)
  end
  found.traces.log_density, found.bound = sequence.numbers(bounds), bounds[#bounds]
  return found
end

---@param data dpwb.Training
---@param seed integer
---@return dpwb.Training
local function pilot_rows(data, seed)
  if data.rows <= native.PILOT_ROWS then return data end
  local total = data.weights and input.column_moments(data.weights).mean * data.rows or data.rows
  local count = math.min(native.PILOT_ROWS, math.ceil(total))
  local picks = sampling.pick(data.rows, data.weights, total, count, seed)
  local sample, names = lists.copy_fields(data), {}
  for j in ipairs(data.columns) do
    names[j] = "V" .. j
  end
  sample.columns = sampling.take(Frame.new(names, data.columns), picks)._columns
  sample.rows, sample.weights = #picks, nil
  return sample
end

---@param values dpwb.Sequence
---@param weights dpwb.Sequence?
---@return boolean
local function has_heavy_ties(values, weights)
  local counts, total, most = {}, 0, 0
  for i, value in ipairs(values) do
    if value and value == value then
      local weight = weights and weights[i] or 1
      counts[value], total = (counts[value] or 0) + weight, total + weight
      most = math.max(most, counts[value])
    end
  end
  return most > math.max(MOST_TIED_FRACTION * total, FEW_TIES)
end

---The lines of the columns that are positive and hardly tied, over the range of all the rows.
---@param data dpwb.Training
---@param sample dpwb.Training
---@return table<integer, dpwb.Curve>
local function positive_lines(data, sample)
  local lines = bending.lines(sample, lists.filled(#data.names, 0))
  for j, range in ipairs(next(lines) and column.ranges(data, data.weights) or {}) do
    local line = lines[j]
    if line and range.low > 0 and not has_heavy_ties(sample.columns[j], sample.weights) then
      line.lower, line.upper = math.min(line.lower, range.low), math.max(line.upper, range.high)
    else
      lines[j] = nil
    end
  end
  return lines
end

---@param sample dpwb.Training
---@return boolean
local function do_all_vary(sample)
  for j, moments in ipairs(input.moments(sample, sample.weights)) do
    if sample.names[j] and not (moments.variance > 0 and moments.count > 1) then return false end
  end
  return true
end

---The data as it is, on logarithms, or on the powers that suit the better one's clusters.
---docs/dirichlet-methods.md: Variational inference.
---@param data dpwb.Training
---@param request table
---@param run dpwb.dp.Call
---@return dpwb.dp.Bent
function modal.choose_powers(data, request, run)
  if request.transform == "none" then return data end
  local sample = pilot_rows(data, request.seed or session.seed())
  local lines, pilot = positive_lines(data, sample), lists.copy_fields(request)
  if not next(lines) or not do_all_vary(sample) then return data end
  pilot.is_pilot = true
  local best, chosen = modal.search(sample, bending.apply(sample, {}), pilot, run), nil
  local highest = best.bound + LEAST_GAIN
  local function try(curves, charge)
    if not next(curves) then return end
    local found = modal.search(sample, bending.apply(sample, curves), pilot, run)
    if found.bound - charge <= highest then return end
    best, chosen, highest = found, curves, found.bound - charge
  end
  try(bending.logarithms(lines), 0)
  local own, changes = bending.each_own(sample, lines, best.labels), 0
  for j in pairs(lines) do
    if (own[j] and own[j].power or 1) ~= (chosen and 0 or 1) then changes = changes + 1 end
  end
  if changes > 0 then try(own, changes * math.log(sample.rows)) end
  return chosen and bending.apply(data, chosen) or data
end

return modal
