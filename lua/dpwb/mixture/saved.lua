-- Mixtures as JSON files. docs/saved-models.md describes the format.
local background = require "dpwb.mixture.background"
local calibration = require "dpwb.mixture.calibration"
local covariates = require "dpwb.evidence.covariates"
local criteria = require "dpwb.mixture.criteria"
local csv = require "dpwb.data.csv"
local envelope = require "dpwb.mixture.document"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local fixed = require "dpwb.mixture.fixed"
local given = require "dpwb.mixture.given"
local other_columns = require "dpwb.mixture.given.other_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local prior = require "dpwb.mixture.prior"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"
local unmeasured = require "dpwb.mixture.unmeasured"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

local saved = {}

local field, list_field = envelope.field, envelope.numbers

local OPTIONAL = { noise = true, transform = true } -- among the options of mixture.new
local SCORES = { "loglik", table.unpack(criteria.NAMES) }

---@param fit dpwb.Fit
---@return table?
local function fitted_part(fit)
  local state = fit._state
  if not state.count then return nil end
  local part = { count = state.count, entropy = state.entropy, sizes = fit.sizes }
  part.parameter_count = state.cell.parameter_count
  part.prior = state.prior
  part.fixed = state.fixed
  part.converged, part.is_df_held = state.cell.status == "ok", state.cell.is_df_held
  for _, key in ipairs(SCORES) do
    part[key] = state.cell[key]
  end
  return part
end

---What the file holds, less its checksum.
---@param fit dpwb.Fit
---@param typicality dpwb.Calibration|false|nil
---@return table
function saved.document(fit, typicality)
  local state = fit._state
  local components = parameters.unpack(state.mixture)
  components.background = nil
  local curves = powers.extract(components)
  unmeasured.name(components, state)
  for g, component in ipairs(components) do
    component.name = state.names and state.names[g]
    if component.noise and not component.loadings then
      component.covariance, component.noise = component.noise, nil
    end
  end
  return {
    format = "dpwb mixture",
    version = envelope.VERSION,
    family = state.cell.family,
    model = state.cell.model,
    columns = state.columns[1] and state.columns,
    other_columns = state.others[1] and state.others,
    column_order = state.others[1] and state.order,
    given_columns = state.given,
    center = state.columns[1] and state.center,
    scale = state.columns[1] and state.scale,
    standardized = state.standardized,
    reading = state.reading,
    transform = curves,
    covariates = covariates.document(state.design, components),
    components = components,
    noise = background.document(state.mixture),
    fit = fitted_part(fit),
    typicality = typicality or nil,
  }
end

---@param fit dpwb.Fit
---@return string
function saved.encode(fit)
  return envelope.encode(saved.document(fit, calibration.of(fit._state)))
end

---@param path string
function Fit:save(path)
  files.check_ending(path, "JSON")
  files.write(path, saved.encode(self))
end

topics.describe_method(Fit, {
  name = "fit:save",
  call = "(path)",
  summary = "Writes the mixture as JSON, replacing the file atomically.",
  details = "The file holds the parameters, the criteria, how the cells were read and the "
    .. "calibration of typicality, but no rows. What mixture.load reads from it predicts the same, "
    .. "to the last bit.",
  example = [[
local path = os.tmpname()
dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 }):save(path)
os.remove(path)]],
})

---@param part table
---@param state dpwb.FitState
local function read_fitted_part(part, state)
  local cell = state.cell
  for _, key in ipairs(SCORES) do
    cell[key] = field(part, key, schema.number())
  end
  cell.status = field(part, "converged", schema.boolean) and "ok" or "not_converged"
  cell.is_df_held = field(part, "is_df_held", schema.boolean)
  if part.parameter_count ~= nil then
    cell.parameter_count = field(part, "parameter_count", schema.integer { least = 0 })
  end
  state.prior = part.prior and prior.check(field(part, "prior", schema.table), #state.columns)
  state.fixed = part.fixed
    and fixed.read(field(part, "fixed", schema.table), #state.columns, state.others)
  state.count = field(part, "count", schema.number { above = 0, most = 1e15 })
  state.entropy = field(part, "entropy", schema.number())
  state.sizes = list_field(part, "sizes", #background.weights(state), { least = 0 })
end

---@param part table
---@param key string
---@param count integer?
---@return dpwb.Sequence
local function rising_probabilities(part, key, count)
  local list = list_field(part, key, count, { above = 0, below = 1 })
  for i = 2, #list do
    if list[i] <= list[i - 1] then fail('"%s" must rise', key) end
  end
  return sequence.numbers(list)
end

---@param part table
---@param groups integer
---@return dpwb.Calibration
local function read_calibration(part, groups)
  local tails, inverse_df = rising_probabilities(part, "tails"), { least = 0, most = 2 }
  return {
    scales = sequence.numbers(list_field(part, "scales", groups, { least = 1e-100, most = 1e100 })),
    inverse_df = sequence.numbers(list_field(part, "inverse_df", groups, inverse_df)),
    tails = tails,
    levels = rising_probabilities(part, "levels", #tails),
  }
end

---@param document table
---@return dpwb.FitState
function saved.read_state(document)
  local options = {}
  for _, option in ipairs(given.OPTIONS.options) do
    local key = option[1]
    local is_optional = OPTIONAL[key] or key == "columns" and document.family == "lca"
    if document[key] ~= nil or not is_optional then
      options[key] = field(document, key, option[2])
    end
  end
  options.others = other_columns.check(document.other_columns or {})
  options.order = document.column_order
    and field(document, "column_order", schema.list(schema.string))
  local state = given.state(options, true)
  if state.columns[1] then
    state.center = list_field(document, "center", #state.columns)
    state.scale = list_field(document, "scale", #state.columns, { least = 1e-300 })
  end
  if document.covariates ~= nil then
    covariates.read(field(document, "covariates", schema.table), state)
  end
  state.standardized = field(document, "standardized", schema.boolean)
  if document.given_columns ~= nil then
    state.given = field(document, "given_columns", schema.list(schema.string))
  end
  if document.reading ~= nil then
    state.reading = csv.READING:check(field(document, "reading", schema.table))
  end
  if document.fit ~= nil then
    read_fitted_part(field(document, "fit", schema.table), state)
    state.calibration = false
  end
  if document.typicality ~= nil then
    state.calibration =
      read_calibration(field(document, "typicality", schema.table), state.cell.groups)
  end
  return state
end

---@param part table
---@return dpwb.Fit
function saved.from_document(part)
  return Fit.from_state(saved.read_state(part))
end

return saved
