-- Fits a list of cells with one call of the engine, and scores them in the data's units.
local assumptions = require "dpwb.mixture.assumptions"
local checkpoint = require "dpwb.checkpoint"
local criteria = require "dpwb.mixture.criteria"
local engine = require "dpwb.native.search"
local marginal = require "dpwb.mixture.marginal"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.mixture"
local parameters = require "dpwb.mixture.parameters"
local sequence = require "dpwb.native.sequence"
local session = require "dpwb.native.session"
local status = require "dpwb.mixture.status"
local text = require "dpwb.text"
local training = require "dpwb.mixture.training"

local cells = {}

---Log-likelihoods that differ by less are one optimum.
cells.SAME_OPTIMUM = engine.SAME_OPTIMUM

---@class dpwb.Cell
---@field family string
---@field model string
---@field groups integer
---@field factors? integer
---@field parameter_count integer
---@field status? "ok"|"not_converged"|"unfinished"|"degenerate"|"not_estimable"
---@field reason? string
---@field column? string the one that the reason blames
---@field starts? integer
---@field hits? integer
---@field is_df_held? boolean
---@field loglik? number
---@field bic? number
---@field icl? number
---@field icl_andrews? number
---@field aic? number
---@field sabic? number

---What a scored cell needs to become a fit.
---@class dpwb.Estimate
---@field mixture dpwb.NativeMixture
---@field trace dpwb.Sequence
---@field entropy number
---@field cell? dpwb.Cell as it was fitted, once a grid shows it to scripts
---@field count number
---@field unfinished? {headroom: number, options: table} what it may yet gain, and how to go on

---A cell to fit. A hint is an optimum that its neighbours may start from, and a resumed cell
---starts from its own unfinished fit.
---@alias dpwb.Job {cell: dpwb.Cell, start?: dpwb.Start, is_hint?: boolean, is_resumed?: boolean}

---A cell that has yet to be fitted.
---@param model dpwb.Model
---@param groups integer
---@param factors integer?
---@param blocks dpwb.Blocks
---@return dpwb.Cell
function cells.new(model, groups, factors, blocks)
  return {
    family = model.family,
    model = model.name,
    groups = groups,
    factors = factors,
    parameter_count = native.parameter_count(models.native(model, blocks, groups, factors)),
  }
end

---@param cell dpwb.Cell|dpwb.Fit
---@return dpwb.Model
function cells.model(cell)
  return assert(models.get(cell.family, cell.model))
end

---What the cells of one model and number of groups have in common, whatever their factors.
---@param cell dpwb.Cell
---@return string
function cells.kin(cell)
  return cell.family .. cell.model .. cell.groups
end

---As in "mmtfa UUC with 3 groups and 2 factors".
---@param cell dpwb.Cell|dpwb.Fit
---@return string
function cells.title(cell)
  local name = cell.family == "lca" and cell.model or cell.family .. " " .. cell.model
  local factors = cell.factors and " and " .. text.count(cell.factors, "factor") or ""
  return ("%s with %s%s"):format(name, text.count(cell.groups, "group"), factors)
end

---@param cell dpwb.Cell
---@param blocks dpwb.Blocks
---@return dpwb.NativeModel
function cells.native(cell, blocks)
  return models.native(cells.model(cell), blocks, cell.groups, cell.factors)
end

---@param job dpwb.Job
---@param data dpwb.Training
---@return dpwb.NativeRequest
local function native_request(job, data)
  local request = cells.native(job.cell, data.blocks) --[[@as dpwb.NativeRequest]]
  local start = job.start or {} --[[@as table]]
  request.labels, request.posterior = start.labels, start.posterior
  request.warm_start, request.is_hint = start.warm_start, job.is_hint
  request.is_resumed = job.is_resumed
  return request
end

---@param options table
---@param data dpwb.Training
---@param on_iteration? function
---@return table
local function native_options(options, data, on_iteration)
  return {
    starts = options.starts,
    is_thorough = options.is_thorough,
    finishes_few = options.finishes_few,
    seed = options.seed,
    tolerance = options.tolerance,
    max_iterations = options.max_iterations,
    accelerate = options.accelerate,
    on_iteration = on_iteration and function(iteration, loglik)
      return on_iteration(iteration, loglik - data.log_scale)
    end,
  }
end

---The options with which a cell can be finished later, whatever the run's seed is by then.
---@param options table
---@return table
local function options_to_resume(options)
  return {
    seed = options.seed or session.seed(),
    tolerance = options.tolerance,
    max_iterations = options.max_iterations,
    accelerate = options.accelerate,
  }
end

---@param cell dpwb.Cell
---@param result dpwb.NativeAnswer
---@param data dpwb.Training
---@param count number
---@return dpwb.Estimate?
local function take_result(cell, result, data, count)
  cell.status, cell.reason = status.explain(result, data.names)
  cell.column = cell.reason and data.names[result.column]
  cell.starts, cell.hits, cell.is_df_held = result.starts, result.hits, result.is_restrained
  if not result.loglik then return nil end
  cell.parameter_count = result.parameter_count + marginal.count(data)
  cell.loglik = result.loglik - data.log_scale
  criteria.score(cell, count, result.log_certainty)
  local trace = {}
  for i, loglik in ipairs(result.trace) do
    trace[i] = loglik - data.log_scale
  end
  return {
    mixture = parameters.mixture(cells.native(cell, data.blocks), result.values),
    trace = sequence.numbers(trace),
    entropy = result.entropy,
    count = count,
  }
end

---Gives each job's cell its status and scores, hints aside.
---@param data dpwb.Training
---@param jobs dpwb.Job[]
---@param options table
---@param estimates table<dpwb.Cell, dpwb.Estimate> which gains those of the scored cells
---@param on_iteration? function for a single job
function cells.fit(data, jobs, options, estimates, on_iteration)
  local requests, sent, is_wide = {}, {}, #data.names > status.MOST_DENSE_COLUMNS
  for _, job in ipairs(jobs) do
    local why = assumptions.objection(data, cells.native(job.cell, data.blocks))
    if why then
      take_result(job.cell, { status = "not_holdable", starts = 0, why = why }, data, 0)
    elseif is_wide and models.is_dense(cells.model(job.cell)) then
      take_result(job.cell, { status = "too_many_columns", starts = 0 }, data, 0)
    else
      table.insert(requests, native_request(job, data))
      table.insert(sent, job)
    end
  end
  local results, count = checkpoint.call(
    options.checkpoint,
    training.search,
    data,
    requests,
    native_options(options, data, on_iteration)
  )
  for i, job in ipairs(sent) do
    if not job.is_hint then estimates[job.cell] = take_result(job.cell, results[i], data, count) end
    if not job.is_hint and results[i].headroom then
      estimates[job.cell].unfinished =
        { headroom = results[i].headroom, options = options_to_resume(options) }
    end
  end
end

---Gives a grid's cell a better fit.
---@param grid dpwb.Grid
---@param cell dpwb.Cell
---@param better dpwb.Cell
---@param estimate dpwb.Estimate
function cells.adopt(grid, cell, better, estimate)
  cell.reason, cell.column = nil, nil
  for key, value in pairs(better) do
    cell[key] = value
  end
  estimate.cell = better
  grid._estimates[cell] = estimate
end

return cells
