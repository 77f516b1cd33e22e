-- The model of the blocked sampler: its columns, and its mixtures as fits.
local Fit = require "dpwb.mixture.object"
local calibration = require "dpwb.mixture.calibration"
local cells = require "dpwb.mixture.cells"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local training = require "dpwb.mixture.training"
local unmeasured = require "dpwb.mixture.unmeasured"

local blocked = {}

---A mixture without its model, which is that of the posterior's fit but for the powers.
---@alias dpwb.dp.Draw {groups: integer, factors?: integer, values: dpwb.Sequence}

-- The finite models whose groups share nothing, without tails and with them.
local MODELS = {
  full = { { "mclust", "VVV" }, { "teigen", "UUUU" } },
  diagonal = { { "mclust", "VVI" }, { "teigen", "UIUU" } },
  factor = { { "pgmm", "UUU" }, { "mmtfa", "UUUU" } },
  univariate = { { "mclust", "V" }, { "teigen", "UIIU" } },
}

---@param source table
---@param changes table
---@return table
local function changed(source, changes)
  for key, value in pairs(source) do
    if changes[key] == nil then changes[key] = value end
  end
  return changes
end

---The columns as a finite mixture reads them. The sampler needs a plain number among them.
---@param frame dpwb.Frame
---@param options table
---@return dpwb.Training
function blocked.read(frame, options)
  if #frame == 1 then fail "dp.mixture needs two rows, or a prior with a scale" end
  local shaping = { standardize = true, heaps = options.heaps ~= false }
  shaping.categorical, shaping.continuous = options.categorical, options.continuous
  shaping.row_weights = options.row_weights
  local data = training.new(frame, shaping)
  if data.names[1] then return data end
  if options.categorical then
    fail "dp.mixture needs a column of plain numbers; mixture.fit takes categories alone"
  end
  return training.new(
    frame,
    { standardize = true, continuous = { "all" }, row_weights = options.row_weights }
  )
end

---Whether the rows are too few for full covariances to be the default.
---@param rows integer
---@param columns integer
---@return boolean
function blocked.is_wide(rows, columns)
  return rows < 2 * columns
end

---@param options table
---@param covariance string
---@return boolean
function blocked.has_tails(options, covariance)
  return options.tails or options.tails == nil and covariance ~= "diagonal"
end

---@param data dpwb.Training
---@param covariance string
---@param has_tails boolean
---@return dpwb.Model
function blocked.model(data, covariance, has_tails)
  if covariance == "factor" and #data.names == 1 then
    fail "factors need two columns of plain numbers"
  end
  local family = MODELS[#data.names == 1 and "univariate" or covariance][has_tails and 2 or 1]
  return assert(models.get(family[1], family[2]))
end

---@param model dpwb.Model
---@param blocks dpwb.Blocks
---@param draw dpwb.dp.Draw
---@return dpwb.Component[]
local function components_of(model, blocks, draw)
  local plain = lists.copy_fields(blocks)
  plain.transform = nil
  return parameters.unpack(
    parameters.mixture(models.native(model, plain, draw.groups, draw.factors), draw.values)
  )
end

---@param shared table the parts of a fit's state that do not depend on its parameters
---@param model dpwb.Model
---@param blocks dpwb.Blocks
---@param components dpwb.Component[]
---@param curves dpwb.Curve[]?
---@return dpwb.FitState
local function new_state(shared, model, blocks, components, curves)
  if curves then
    blocks = changed(blocks, { transform = "power" })
    powers.insert(components, curves)
  end
  local loadings = components[1].loadings
  local cell = cells.new(model, #components, loadings and #loadings[1], blocks)
  return changed(shared, {
    cell = cell,
    mixture = parameters.pack(cells.native(cell, blocks), components),
    calibration = calibration.exact(components),
  })
end

---The factors that are on, whose loadings are not 0.
---@param loadings number[][]
---@return integer[]
function blocked.used_factors(loadings)
  local used = {}
  for h in ipairs(loadings[1]) do
    local is_used = false
    for _, row in ipairs(loadings) do
      is_used = is_used or row[h] ~= 0
    end
    if is_used then table.insert(used, 1, h) end
  end
  return used
end

---Puts each component's factors first, and keeps only as many as some component uses.
---@param components dpwb.Component[]
local function trim_factors(components)
  local used, most = {}, 1
  for g, component in ipairs(components) do
    used[g] = blocked.used_factors(component.loadings)
    most = math.max(most, #used[g])
  end
  for g, component in ipairs(components) do
    for j, row in ipairs(component.loadings) do
      component.loadings[j] = {}
      for k = 1, most do
        component.loadings[j][k] = row[used[g][k]] or 0
      end
    end
  end
end

---The point estimate as a fit.
---@param data dpwb.Training as given
---@param modelled dpwb.dp.Bent as sampled
---@param model dpwb.Model
---@param estimate dpwb.dp.Draw
---@return dpwb.Fit
function blocked.fit(data, modelled, model, estimate)
  local shared = {
    columns = data.names,
    others = data.others,
    order = data.order,
    given = data.given,
    center = modelled.center,
    scale = modelled.scale,
    standardized = true,
    reading = data.reading,
  }
  local components = components_of(model, data.blocks, estimate)
  if estimate.factors then trim_factors(components) end
  local state = new_state(shared, model, data.blocks, components, modelled.curves)
  local rows = changed(data, { center = state.center, scale = state.scale })
  state.unmeasured = unmeasured.of(changed(state, { data = rows })) or false
  return Fit.from_state(state)
end

---The average of some draws, as a fit like the point estimate.
---@param fit dpwb.Fit
---@param draws dpwb.dp.Draw[]
---@return dpwb.Fit
function blocked.average(fit, draws)
  local state, components = fit._state, {}
  local model, blocks = cells.model(fit), state.mixture.blocks
  for _, draw in ipairs(draws) do
    lists.extend(components, components_of(model, blocks, draw))
  end
  for _, component in ipairs(components) do
    component.weight = component.weight / #draws
  end
  local curves = powers.extract(parameters.unpack(state.mixture))
  local shared = changed(state, { unmeasured = false })
  return Fit.from_state(new_state(shared, model, blocks, components, curves))
end

return blocked
