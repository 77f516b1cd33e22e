-- mixture.new: a mixture from parameters that a script or a file gives, all of them checked.
local Fit = require "dpwb.mixture.object"
local background = require "dpwb.mixture.background"
local by_name = require "dpwb.mixture.by_name"
local calibration = require "dpwb.mixture.calibration"
local cells = require "dpwb.mixture.cells"
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local given_components = require "dpwb.mixture.given.components"
local given_noise = require "dpwb.mixture.given.noise"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.prediction"
local number_columns = require "dpwb.mixture.number_columns"
local other_columns = require "dpwb.mixture.given.other_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"
local topics = require "dpwb.topics"
local values = require "dpwb.mixture.values"

local given = {}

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
  local first, family = options.components[1], options.family
  local p = schema.is_sequence(first.mean) and #first.mean or first.mean and 1 or 0
  if p == 0 and options.others[1] then return assert(models.get("lca", "LCA")) end
  p = math.max(p, 1)
  local gaussian, t = "mclust", "teigen"
  if first.loadings then
    gaussian, t = "pgmm", "mmtfa"
  end
  local implied = family or first.df and t or gaussian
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
    "The plain numbers' names, by default V1, V2, and so on. It may name the further columns too, "
      .. "as a fit's does; what a mean or a covariance says of those is not used.",
  },
  {
    "transform",
    schema.list(schema.table),
    "A power transformation of each column, as in a fit. Only its power is needed: the origin is "
      .. "then 0, and the pivot 1.",
  },
}

---In a file the groups' weights sum to 1 as they are. A script's sum to what the noise leaves.
---@param options table
---@param blocks dpwb.Blocks
---@param components dpwb.Components
---@param is_saved? boolean
local function add_noise(options, blocks, components, is_saved)
  local part, numbers, others = options.noise, blocks.numbers, options.others
  local own = is_saved and given_noise.of_file(part, numbers + #others)
    or given_noise.of_script(part, numbers, others, options.sources)
  blocks.background = { density = "uniform", is_learned = part.is_learned == true }
  components.background = own
  given_components.normalize_weights(components, is_saved and 1 or 1 - own.background_weight)
  background.check_names(given_components.names(components))
end

---@param transform table[]
---@param blocks dpwb.Blocks
---@param components dpwb.Components
---@param is_saved? boolean a file has its means transformed
local function add_powers(transform, blocks, components, is_saved)
  local curves = powers.read(transform, blocks.numbers)
  if not is_saved then powers.bend_means(components, curves, false) end
  powers.insert(components, curves)
  blocks.transform = "power"
end

---@param options table checked against given.OPTIONS, with the `others` and their parameters listed
---@param is_saved? boolean
---@return dpwb.FitState
function given.state(options, is_saved)
  local groups = schema.check("the number of components", shared.GROUPS, #options.components)
  local model = choose_model(options)
  local components = given_components.read(options.components, model, options.others)
  local p, loadings = #components[1].mean, components[1].loadings
  local blocks = coding.blocks(p, options.others)
  if options.noise then
    add_noise(options, blocks, components, is_saved)
  else
    given_components.normalize_weights(components, 1)
  end
  if options.transform then add_powers(options.transform, blocks, components, is_saved) end
  local cell = cells.new(model, groups, loadings and #loadings[1], blocks)
  local mixture = parameters.pack(cells.native(cell, blocks), components)
  local names = options.columns or columns.default_names(p)
  if #names ~= p then fail('"columns" has %d names, but a mean has %d numbers', #names, p) end
  local order = other_columns.order(names, options.others, options.order)
  values.check_distinct(order, "columns")
  check_usable(mixture, components[1].mean)
  return {
    cell = cell,
    mixture = mixture,
    columns = names,
    others = options.others,
    order = order,
    center = values.numbers("center", 0, p),
    scale = values.numbers("scale", 1, p),
    standardized = false,
    names = given_components.names(components),
    unmeasured = given_components.unmeasured(
      options.components,
      coding.names(names, options.others)
    ),
    calibration = calibration.exact(components),
  }
end

---Parts the names in `columns` into the plain numbers and the order of all the number columns.
---@param options table
local function sort_columns(options)
  local named, kind_of = options.columns, {}
  for _, other in ipairs(options.others) do
    if other.kind ~= "heaps" then kind_of[other.name] = other end
  end
  values.check_distinct(named, "columns")
  options.columns, options.order = {}, {}
  for _, name in ipairs(lists.distinct(coding.names(named, options.others))) do
    local other = kind_of[name]
    if not other and lists.position(named, name) then table.insert(options.columns, name) end
    if not (other and coding.is_text(other)) then table.insert(options.order, name) end
  end
  options.sources =
    number_columns.of { order = named, columns = options.columns, others = options.others }
end

---A fit's means cover its codes and counts too, which would pass for further plain numbers.
---@param component table
---@param others dpwb.OtherColumn[]
local function check_no_fit(component, others)
  if not getmetatable(component) then return end
  for _, other in ipairs(others) do
    if not coding.is_text(other) then
      fail("a fit's components need its `columns` too, to place column %q", other.name)
    end
  end
end

---@param options dpwb.MixtureNewOptions
---@return dpwb.Fit
function given.new(options)
  local checked = given.OPTIONS:check(options)
  local others = by_name.other_columns(checked.components, checked.columns or {})
  checked.others, checked.sources = other_columns.check(others), {}
  if others[1] and checked.columns then sort_columns(checked) end
  if not checked.columns then check_no_fit(checked.components[1], checked.others) end
  if others[1] then
    for g, component in ipairs(checked.components) do
      checked.components[g] = by_name.listed(component, checked.others)
      number_columns.narrow(checked.components[g], checked.sources)
    end
  end
  checked.transform = number_columns.narrowed(checked.transform, checked.sources)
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
