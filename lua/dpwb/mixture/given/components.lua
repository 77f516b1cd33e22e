-- Checks the components that a script or a file gives.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local other_columns = require "dpwb.mixture.given.other_columns"
local parameters = require "dpwb.mixture.parameters"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local status = require "dpwb.mixture.status"
local values = require "dpwb.mixture.values"

local given_components = {}

local NUMBER, POSITIVE = schema.number(), schema.number { above = 0 }
local NAME = schema.either(schema.string, NUMBER)
local NAMES = schema.list(schema.string)
local KEYS = {
  "weight",
  "mean",
  "covariance",
  "loadings",
  "noise",
  "df",
  "name",
  "unmeasured",
  "probabilities",
  "heaps",
  "counts",
  "count_mean",
  "dispersion",
}

---@param what string
---@param covariance number[][]
---@param model dpwb.Model
---@return number[] diagonal
local function check_covariance(what, covariance, model)
  local diagonal, is_dense = {}, models.is_dense(model)
  values.check_symmetric(what, covariance)
  for i, row in ipairs(covariance) do
    diagonal[i] = row[i]
    if row[i] <= 0 then fail("%s is not positive definite", what) end
    for j = 1, i - 1 do
      local size = math.sqrt(row[i]) * math.sqrt(diagonal[j])
      if not is_dense and math.abs(row[j]) > values.PRINTED * size then
        fail("%s must be diagonal in model %s", what, model.name)
      end
    end
  end
  return diagonal
end

---Reads a covariance that is a matrix, a diagonal or one variance.
---@param component dpwb.Component
---@param what string
---@param value any
---@param model dpwb.Model
local function read_covariance(component, what, value, model)
  local p = #component.mean
  local is_dense = p > 1 and models.is_dense(model)
  if is_dense and p > status.MOST_DENSE_COLUMNS then
    fail("%s may have up to %d columns", what, status.MOST_DENSE_COLUMNS)
  end
  if schema.is_sequence(value) and schema.is_sequence(value[1]) then
    component.covariance = values.matrix(what, value, p, p)
    component.noise = check_covariance(what, component.covariance, model)
  else
    component.noise = values.numbers(what, value, p, POSITIVE)
    component.covariance = is_dense and parameters.covariance(component.noise) or nil
  end
  component[is_dense and "noise" or "covariance"] = nil
end

---@param value table
---@param g integer
---@param model dpwb.Model
---@param first? dpwb.Component which the others must match in size
---@return dpwb.Component
local function read_component(value, g, model, first)
  local function field(key)
    return ('"%s" of component %d'):format(key, g)
  end
  values.check_keys(value, KEYS, "component " .. g)
  local mean = value.mean or model.family == "lca" and {} or nil
  local component = {
    weight = schema.check(field "weight", POSITIVE, value.weight),
    mean = values.numbers(field "mean", mean, first and #first.mean),
    name = value.name ~= nil and schema.check(field "name", NAME, value.name) or nil,
    df = model.tails > 0 and schema.check(field "df", values.DF, value.df) or nil,
  }
  local p = #component.mean
  if model.family == "lca" then return component end
  if p == 0 then fail("%s is empty", field "mean") end
  if value.df and not component.df then fail("%s needs a t family: teigen or mmtfa", field "df") end
  if model.structure == "factor" then
    local factors = first and #first.loadings[1]
    component.loadings = values.matrix(field "loadings", value.loadings, p, factors)
    component.noise = values.numbers(field "noise", value.noise, p, POSITIVE)
    schema.check("the number of factors", shared.FACTORS, #component.loadings[1])
  elseif value.loadings or value.noise then
    fail("%s needs a factor family: pgmm or mmtfa", field(value.noise and "noise" or "loadings"))
  else
    read_covariance(component, field "covariance", value.covariance, model)
  end
  return component
end

---Checks what the model shares outright. Its other constraints depend on the units.
---@param components dpwb.Component[]
---@param model dpwb.Model
local function check_shared(components, model)
  local is_noise_shared = model.volume < 2 and model.shape < 2
  local is_shared = {
    df = model.tails == 1,
    loadings = model.orientation == 1,
    noise = is_noise_shared,
    covariance = is_noise_shared and model.orientation == 1,
  }
  for g, component in ipairs(components) do
    for _, key in ipairs(KEYS) do
      if is_shared[key] and not values.is_near(component[key], components[1][key]) then
        local field = model.structure == "eigen" and key == "noise" and "covariance" or key
        fail('components 1 and %d differ in "%s", which model %s shares', g, field, model.name)
      end
    end
  end
end

---Checked copies.
---@param given table[]
---@param model dpwb.Model
---@param others dpwb.OtherColumn[]
---@return dpwb.Components
function given_components.read(given, model, others)
  local components = {}
  for g, value in ipairs(given) do
    components[g] = read_component(value, g, model, components[1])
    other_columns.read_parameters(components[g], value, g, others)
  end
  check_shared(components, model)
  return components
end

---@param components dpwb.Component[]
---@param total number what the noise leaves
function given_components.normalize_weights(components, total)
  local weights = lists.pluck(components, "weight")
  values.normalize("the components' weights", weights, total)
  for g, component in ipairs(components) do
    component.weight = weights[g]
  end
end

---@param components dpwb.Component[]
---@return dpwb.Label[]?
function given_components.names(components)
  local names = {}
  for g, component in ipairs(components) do
    if (component.name == nil) ~= (components[1].name == nil) then
      fail "either every component has a name or none has"
    end
    names[g] = component.name
  end
  values.check_distinct(names, "components")
  return names[1] and names
end

---@param components table[] as they were given
---@param names string[] of the columns
---@return integer[][]|false
function given_components.unmeasured(components, names)
  local positions, found, is_any = {}, {}, false
  for j, name in ipairs(names) do
    positions[name] = positions[name] or j
  end
  for g, component in ipairs(components) do
    local what = ('"unmeasured" of component %d'):format(g)
    local listed = component.unmeasured and schema.check(what, NAMES, component.unmeasured)
    found[g] = {}
    for k, name in ipairs(listed or {}) do
      found[g][k] = positions[name]
        or fail("%s names %s, which is no column", what, schema.show(name))
      is_any = true
    end
  end
  return is_any and found
end

return given_components
