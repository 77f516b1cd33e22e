-- Mixtures as JSON files. docs/saved-models.md describes the format.
local background = require "dpwb.mixture.background"
local calibration = require "dpwb.mixture.calibration"
local criteria = require "dpwb.mixture.criteria"
local csv = require "dpwb.data.csv"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local fixed = require "dpwb.mixture.fixed"
local given = require "dpwb.mixture.given"
local json = require "dpwb.native.json"
local other_columns = require "dpwb.mixture.other_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local prior = require "dpwb.mixture.prior"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local session = require "dpwb.native.session"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local unmeasured = require "dpwb.mixture.unmeasured"
local values = require "dpwb.mixture.values"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

local saved = {}

local FORMAT, VERSION = "dpwb mixture", 2
local OPTIONAL = { noise = true, transform = true } -- among the options of mixture.new
local MOST_BYTES = 2 << 30
local SCORES = { "loglik", table.unpack(criteria.NAMES) }

---A hash after FNV-1a, by 64-bit words. It covers the values, so that reformatting the text keeps it.
---@param value any
---@param hash integer
---@return integer
local function fold(value, hash)
  local function mix(word)
    hash = (hash ~ word) * 0x100000001b3
    hash = hash ~ hash >> 32
  end
  if type(value) == "number" then
    mix(string.unpack("<i8", string.pack("<d", value + 0.0)))
  elseif type(value) == "string" or type(value) == "boolean" then
    for byte in tostring(value):gmatch "." do
      mix(byte:byte())
    end
  else
    local keys = {}
    for key in pairs(#value == 0 and value or {}) do
      table.insert(keys, key)
    end
    table.sort(keys)
    for i = 1, #keys + #value do
      hash = fold(value[keys[i] or i], keys[i] and fold(keys[i], hash) or hash)
    end
  end
  mix(256)
  return hash
end

---@param document table without its checksum
---@return string
local function checksum(document)
  return ("%016x"):format(fold(document, 0xcbf29ce484222325))
end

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
    format = FORMAT,
    version = VERSION,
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
    components = components,
    noise = background.document(state.mixture),
    fit = fitted_part(fit),
    typicality = typicality or nil,
  }
end

---@param fit dpwb.Fit
---@return string
function saved.encode(fit)
  local document = saved.document(fit, calibration.of(fit._state))
  document.checksum = checksum(document)
  return json.encode(document)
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
---@param key string
---@param kind dpwb.Kind
---@return any
local function field(part, key, kind)
  return schema.check(('"%s"'):format(key), kind, part[key])
end

---@param part table
---@param key string
---@param count integer?
---@param bounds? dpwb.Bounds
---@return number[]
local function list_field(part, key, count, bounds)
  local list = field(part, key, schema.sequence)
  return values.numbers(('"%s"'):format(key), list, count, schema.number(bounds))
end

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
  field(document, "version", schema.integer { least = 1 })
  local stated, options = document.checksum, {}
  document.checksum = nil
  if stated ~= nil and stated ~= checksum(document) then
    fail "its values do not match its checksum"
  end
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

---@param message any from `fail`, which starts it with the user's line
---@return string
local function without_position(message)
  local _, position = pcall(fail, "")
  return (tostring(message):gsub("^" .. tostring(position):gsub("%p", "%%%0"), ""))
end

---@param contents string
---@param name string of the file, for messages
---@return dpwb.Fit
function saved.decode(contents, name)
  local document, problem = json.decode(contents)
  if problem then fail("%s is damaged, or is not a saved model: %s", name, text.clean(problem)) end
  if type(document) ~= "table" or document.format ~= FORMAT then
    fail('%s is not a saved model: its "format" is not "%s"', name, FORMAT)
  end
  if type(document.version) == "number" and document.version > VERSION then
    local message = "%s has format version %s, from a newer dpwb; this one reads up to version %d"
    fail(message, name, document.version, VERSION)
  end
  local is_read, state = pcall(saved.read_state, document)
  if not is_read then
    if session.interrupted() then error(state, 0) end
    fail("%s is damaged: %s", name, text.clean(without_position(state)))
  end
  return Fit.from_state(state)
end

---@param path string
---@return dpwb.Fit
function saved.load(path)
  return saved.decode(files.read(path, MOST_BYTES), files.name(path))
end

topics.describe(saved.load, {
  name = "mixture.load",
  call = "(path)",
  summary = "Reads a mixture that fit:save wrote. A damaged or newer file is refused.",
  returns = "a fit",
  example = [[
local faithful, path = dpwb.data.example "faithful", os.tmpname()
dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 }):save(path)
print(dpwb.mixture.load(path):predict(faithful:take { 1, 2 }))
os.remove(path)]],
})

return saved
