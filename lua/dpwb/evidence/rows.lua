-- The rows that a fit was made from, and what the engine needs to repeat that fit on replicates.
local assumptions = require "dpwb.mixture.assumptions"
local cells = require "dpwb.mixture.cells"
local covariates = require "dpwb.evidence.covariates"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local prediction = require "dpwb.native.prediction"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local status = require "dpwb.mixture.status"
local text = require "dpwb.text"
local training = require "dpwb.mixture.training"

local rows = {}

-- What rounding can leave between two sums of one log-likelihood, for each row.
local SAME_LOGLIK = 1e-7

-- A replicate that is drawn from a mixture holds every row that the weights count.
local MOST_DRAWN = 1e8

-- A refit ends within a twentieth of a standard error of its optimum.
local REFIT = { tolerance = 1e-3, max_iterations = 5000, accelerate = true }

rows.REPLICATES = schema.integer { least = 2, most = 1000000 }

---@type dpwb.Option[]
rows.options = {
  {
    "level",
    schema.number { above = 0, below = 1 },
    "The chance with which an interval should cover.",
    default = 0.95,
  },
  schema.seed,
  { "row_weights", schema.sequence, "For a loaded fit: as it was fitted." },
  { "known", schema.sequence, "For a loaded fit: as it was fitted." },
  { "covariates", covariates.KIND, "For a loaded fit: as it was fitted, unless x has them." },
}

---@param data dpwb.Training
---@param frame dpwb.Frame
---@return boolean
local function has_same_cells(data, frame)
  for j, own in ipairs(frame._columns) do
    local other = data.source._columns[j]
    for i = 1, rawequal(own, other) and 0 or math.max(#own, #other) do
      local a, b = own[i], other[i]
      if a ~= b and (a == a or b == b) then return false end
    end
  end
  return true
end

---@param fit dpwb.Fit
---@param x any
---@param frame dpwb.Frame
---@param options table
---@return dpwb.Training
local function prepare_anew(fit, x, frame, options)
  local state = fit._state
  local box, design = state.mixture.blocks.background, state.design
  local source = options.covariates or input.frame(x)
  return training.new(frame, {
    standardize = state.standardized,
    row_weights = options.row_weights,
    known = options.known,
    covariates = design and source:select(covariates.columns(design)),
    keeps_columns = true,
    others = state.others,
    transform = state.mixture.blocks.transform,
    prior = state.prior,
    fixed = state.fixed,
    noise = box and (box.is_learned or { volume = fit.noise.volume }),
  })
end

---@param state dpwb.FitState
---@param data dpwb.Training
---@return boolean
local function has_its_likelihood(state, data)
  if (data.known_classes or 0) > state.cell.groups then return false end
  if data.blocks.covariates ~= state.mixture.blocks.covariates then return false end
  local loglik = prediction.assign(data, state.mixture, {}).loglik - data.log_scale
  return math.abs(loglik - state.cell.loglik) <= SAME_LOGLIK * state.count
end

---The training of x, which must be the rows that the mixture was fitted to.
---@param fit dpwb.Fit
---@param x any nil for those that the fit has kept
---@param options table
---@return dpwb.Training
function rows.of_fit(fit, x, options)
  local state = fit._state
  if not state.count then fail "this mixture was given, and not fitted to rows" end
  if x == nil then return state.data or fail "a loaded fit has no rows; give them as x" end
  local frame = input.select(x, state.order, state.given)
  if state.data and has_same_cells(state.data, frame) then return state.data end
  local data = prepare_anew(fit, x, frame, options)
  if not has_its_likelihood(state, data) then
    local hint = ", or they lack its `row_weights` or `known`"
    fail("these are not the rows that the mixture was fitted to%s", state.data and "" or hint)
  end
  return data
end

---@param count number the rows' weight
function rows.check_drawable(count)
  if count <= MOST_DRAWN then return end
  fail("`row_weights` counts %g rows, and a replicate may draw at most %g", count, MOST_DRAWN)
end

---@param data dpwb.Training
---@param list dpwb.Cell[]
---@return dpwb.NativeRequest[]
function rows.requests(data, list)
  local requests = {}
  for i, cell in ipairs(list) do
    requests[i] = cells.native(cell, data.blocks)
  end
  assumptions.impose(data, requests)
  return requests
end

---For each plain number, the engine's column of its heaps, counted from 0; or -1.
---@param data dpwb.Training
---@return dpwb.Sequence
function rows.heap_columns(data)
  local found = lists.filled(#data.names, -1)
  for k, other in ipairs(data.others) do
    if other.kind == "heaps" then
      found[assert(lists.position(data.names, other.name))] = #data.names + k - 1
    end
  end
  return sequence.numbers(found)
end

---Has a native function refit replicates.
---@param run function
---@param fit dpwb.Fit
---@param data dpwb.Training
---@param options table its own, which gain those of the refits
---@return dpwb.NativeSpread
---@return any
function rows.refit(run, fit, data, options)
  options.heap_columns = rows.heap_columns(data)
  setmetatable(options, { __index = REFIT })
  return run(data, rows.requests(data, { fit._state.cell }), fit._state.mixture, options)
end

local REASONS = {
  not_converged = "the run did not converge",
  too_few_rows = "a group had too few rows for its covariance",
  thin = "a group was far thinner than the others",
  on_rounding = "a group sat on tied values",
  on_heap = "a group sat on tied values",
}

---@param spread dpwb.NativeSpread
---@param replicates integer
---@return integer failed
---@return table<string, integer> failures by reason
function rows.failures(spread, replicates)
  local failed, failures = 0, {}
  for kind, count in pairs(spread.failures) do
    local reason = REASONS[kind] or select(2, status.explain({ status = kind, starts = 1 }, {}))
    failures[reason] = (failures[reason] or 0) + count
    failed = failed + count
  end
  if failed > replicates - 2 then
    local message = "%d of the %d replicates have no proper fit: %s"
    fail(message, failed, replicates, (next(failures)))
  end
  return failed, failures
end

---A sentence on the replicates that failed, if any did.
---@param result {failed: integer, failures: table<string, integer>}
---@return string[]
function rows.failure_lines(result)
  if result.failed == 0 then return {} end
  local reasons = {}
  for reason, count in pairs(result.failures) do
    table.insert(reasons, ("in %d %s"):format(count, reason))
  end
  local line = ("%s left out, so the intervals may be too narrow: %s."):format(
    text.count(result.failed, "replicate is", "replicates are"),
    table.concat(lists.sorted(reasons), "; ")
  )
  return { text.wrap(line, text.width) }
end

return rows
