-- mixture.new: a mixture from parameters that a script or a file gives, all of them checked.
local Fit = require "dpwb.mixture.object"
local background = require "dpwb.mixture.background"
local by_name = require "dpwb.mixture.by_name"
local calibration = require "dpwb.mixture.calibration"
local cells = require "dpwb.mixture.cells"
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.prediction"
local other_columns = require "dpwb.mixture.other_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"
local status = require "dpwb.mixture.status"
local topics = require "dpwb.topics"
local values = require "dpwb.mixture.values"

local given = {}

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

given.numbers = values.numbers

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
    component.noise = given.numbers(what, value, p, POSITIVE)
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
  local component = {
    weight = schema.check(field "weight", POSITIVE, value.weight),
    mean = given.numbers(
      field "mean",
      value.mean or model.family == "lca" and {} or nil,
      first and #first.mean
    ),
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
    component.noise = given.numbers(field "noise", value.noise, p, POSITIVE)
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

---@param components dpwb.Component[]
---@param total number what the noise leaves
local function check_weights(components, total)
  local weights = {}
  for g, component in ipairs(components) do
    weights[g] = component.weight
  end
  values.normalize("the components' weights", weights, total)
  for g, component in ipairs(components) do
    component.weight = weights[g]
  end
end

---@param names any[]
---@param what string
local function check_distinct(names, what)
  local seen = {}
  for _, name in ipairs(names) do
    if seen[tostring(name)] then fail("two %s are named %s", what, schema.show(name)) end
    seen[tostring(name)] = true
  end
end

---@param components dpwb.Component[]
---@return dpwb.Label[]?
local function names_of(components)
  local names = {}
  for g, component in ipairs(components) do
    if (component.name == nil) ~= (components[1].name == nil) then
      fail "either every component has a name or none has"
    end
    names[g] = component.name
  end
  check_distinct(names, "components")
  return names[1] and names
end

---@param components table[] as they were given
---@param names string[] of the columns
---@return integer[][]|false
local function unmeasured_of(components, names)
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

---Has the engine factor each covariance, which fails unless it is positive definite.
---@param mixture dpwb.NativeMixture
---@param mean number[]
local function check_usable(mixture, mean)
  local cells_of_row =
    lists.extend(lists.copy(mean), lists.filled(#(mixture.blocks.levels or {}), 0))
  local row = { columns = {} }
  for j, value in ipairs(cells_of_row) do
    row.columns[j] = sequence.numbers { value }
  end
  if not native.assign(row, mixture, {}).is_finite then fail "the parameters overflow" end
end

---Without a name, the most general model that has the first component's fields.
---@param options table
---@return dpwb.Model
local function choose_model(options)
  if
    options.others[1]
    and #(
        schema.is_sequence(options.components[1].mean) and options.components[1].mean
        or { options.components[1].mean }
      )
      == 0
  then
    return assert(models.get("lca", "LCA"))
  end
  local first, family = options.components[1], options.family
  local gaussian, t = "mclust", "teigen"
  if first.loadings then
    gaussian, t = "pgmm", "mmtfa"
  end
  local implied = family or first.df and t or gaussian
  local p = schema.is_sequence(first.mean) and #first.mean or 1
  if options.model then
    family = family or models.get(implied, options.model) and implied
    local named = models.resolve({ options.model }, family and { family }, p, "model")
    if #named > 1 then fail "`model` must name one model" end
    return named[1]
  end
  local general
  for _, model in ipairs(models.resolve({ "all" }, { implied }, p, "model")) do
    if not general or models.freedom(model) > models.freedom(general) then general = model end
  end
  return general
end

given.OPTIONS = schema.new {
  {
    "components",
    schema.list(schema.table),
    "Each has weight, mean, and either covariance or loadings and noise; also df in a t family, "
      .. "and perhaps a name. A covariance is a matrix, a diagonal or one variance. "
      .. "Further columns go by name in its probabilities and counts, and heaps in heaps.",
    required = true,
  },
  {
    "noise",
    schema.table,
    "A uniform component: its weight, and the low and high ends of its box in each column.",
  },
  { "family", shared.FAMILY, "By default, the one that has the components' fields." },
  { "model", schema.string, "By default, the family's most general." },
  {
    "columns",
    schema.list(schema.string),
    "The plain numbers' names. By default V1, V2, and so on.",
  },
  {
    "transform",
    schema.list(schema.table),
    "A power transformation of each column, as in a fit. Only its power is needed: the origin is "
      .. "then 0, and the pivot 1.",
  },
}

---@param options table checked against given.OPTIONS, with the `others` and their parameters listed
---@param is_saved? boolean a file has its means transformed, and its own form of noise
---@return dpwb.FitState
function given.state(options, is_saved)
  local groups = schema.check("the number of components", shared.GROUPS, #options.components)
  local model, components = choose_model(options), {}
  for g, value in ipairs(options.components) do
    components[g] = read_component(value, g, model, components[1])
    other_columns.read_parameters(components[g], value, g, options.others)
  end
  check_shared(components, model)
  local p, loadings = #components[1].mean, components[1].loadings
  local blocks = coding.blocks(p, options.others)
  check_weights(
    components,
    options.noise and background.read(options.noise, blocks, components, is_saved) or 1
  )
  if options.noise then background.check_names(names_of(components)) end
  if options.transform then
    local curves = powers.read(options.transform, p)
    if not is_saved then powers.bend_means(components, curves, false) end
    powers.insert(components, curves)
    blocks.transform = "power"
  end
  local cell = cells.new(model, groups, loadings and #loadings[1], blocks)
  local mixture = parameters.pack(cells.native(cell, blocks), components)
  local names = options.columns or columns.default_names(p)
  if #names ~= p then fail('"columns" has %d names, but a mean has %d numbers', #names, p) end
  local order = other_columns.order(names, options.others, options.order)
  check_distinct(order, "columns")
  check_usable(mixture, components[1].mean)
  return {
    cell = cell,
    mixture = mixture,
    columns = names,
    others = options.others,
    order = order,
    center = given.numbers("center", 0, p),
    scale = given.numbers("scale", 1, p),
    standardized = false,
    names = names_of(components),
    unmeasured = unmeasured_of(options.components, coding.names(names, options.others)),
    calibration = calibration.exact(components),
  }
end

---@param options dpwb.MixtureNewOptions
---@return dpwb.Fit
function given.new(options)
  local checked = given.OPTIONS:check(options)
  checked.others = other_columns.check(by_name.other_columns(checked.components))
  for g, component in ipairs(checked.others[1] and checked.components or {}) do
    checked.components[g] = by_name.listed(component, checked.others)
  end
  return Fit.from_state(given.state(checked))
end

topics.describe(given.new, {
  name = "mixture.new",
  call = "(options)",
  summary = "A mixture with the given parameters, to predict with or to draw from.",
  details = "Its parameters are taken as exact, so typicality is a chi-square or F tail.",
  options = given.OPTIONS,
  returns = "a fit",
  example = [[
local truth = dpwb.mixture.new {
  components = {
    { weight = 0.7, mean = { 0, 0 }, covariance = { { 1, 0.5 }, { 0.5, 1 } } },
    { weight = 0.3, mean = { 4, 0 }, covariance = 0.25 },
  },
}
local x = truth:sample(500)
print(dpwb.mixture.fit(x, { model = "VVV", groups = 2 }))]],
})

return given
