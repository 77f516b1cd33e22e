-- The option `covariates`: columns that set each row's odds of the groups, and are not modelled.
local coding = require "dpwb.mixture.coding"
local columns = require "dpwb.data.columns"
local dependent = require "dpwb.data.dependent"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local kinds = require "dpwb.mixture.kinds"
local levels = require "dpwb.native.levels"
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"
local native_column = require "dpwb.native.column"
local note = require "dpwb.note"
local parameters = require "dpwb.mixture.parameters"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

local covariates = {}

---A number column, or the indicator of one level of a text column.
---@class dpwb.Regressor
---@field column string
---@field levels? string[] of the column
---@field level? string
---@field center number
---@field scale number

---@class dpwb.Design
---@field regressors dpwb.Regressor[]
---@field has_gaps boolean rows that lack a covariate have odds of their own

---As the engine reads them.
---@class dpwb.NativeCovariates
---@field [integer] dpwb.Sequence
---@field center? dpwb.Sequence of the first ones, which the mixture reads
---@field scale? dpwb.Sequence

---@class dpwb.Training
---@field design? dpwb.Design
---@field covariates? dpwb.NativeCovariates
---@field covariate_frame? dpwb.Frame

local GAP_NAME = "(missing)"

covariates.KIND = schema.kind("a frame", "dpwb.Frame", function(value)
  return schema.type_name(value) == "dpwb.Frame"
end)

---@type dpwb.Option
covariates.option = {
  "covariates",
  covariates.KIND,
  "Columns of numbers or text, with a row for each of the data's, on which the groups' weights "
    .. "depend by a multinomial logit.",
}

---@param regressor dpwb.Regressor
---@return string
local function name_of(regressor)
  return regressor.column .. (regressor.level and " = " .. regressor.level or "")
end

---The names of a group's slopes.
---@param design dpwb.Design
---@return string[]
function covariates.names(design)
  local names = {}
  for j, regressor in ipairs(design.regressors) do
    names[j] = name_of(regressor)
  end
  return lists.extend(names, { design.has_gaps and GAP_NAME or nil })
end

---The columns that a design reads.
---@param design dpwb.Design
---@return string[]
function covariates.columns(design)
  return lists.distinct(lists.pluck(design.regressors, "column"))
end

---@alias dpwb.Covariate {name: string, is_text: boolean}

---The same, each with its kind.
---@param design dpwb.Design
---@return dpwb.Covariate[]
function covariates.kinds(design)
  local is_text, all = {}, {}
  for _, regressor in ipairs(design.regressors) do
    is_text[regressor.column] = regressor.level ~= nil
  end
  for j, name in ipairs(covariates.columns(design)) do
    all[j] = { name = name, is_text = is_text[name] }
  end
  return all
end

---Each cell's level, counted from 0.
---@param frame dpwb.Frame
---@param other dpwb.OtherColumn
---@return dpwb.Sequence
function covariates.codes(frame, other)
  return coding.encode({ names = {}, columns = {}, rows = #frame }, frame, { other })[1]
end

---@param frame dpwb.Frame
---@param regressor dpwb.Regressor
---@return dpwb.Sequence
local function cells_of(frame, regressor)
  if not regressor.level then return input.numeric(frame:select { regressor.column }).columns[1] end
  local other = { name = regressor.column, kind = "categorical", levels = regressor.levels }
  local codes = covariates.codes(frame, other)
  local own = sequence.numbers { lists.position(regressor.levels, regressor.level) - 1 }
  return (levels.encode(codes, own, sequence.numbers { 1 }, 0))
end

---@param frame dpwb.Frame
---@return dpwb.Regressor[]
local function list_regressors(frame)
  local regressors = {}
  for j, name in ipairs(frame._names) do
    local is_text = columns.is_text(frame._columns[j])
    local own = is_text and kinds.as_categories(frame, name, #frame).levels or {}
    if not is_text then table.insert(regressors, { column = name }) end
    if #own == 1 then fail("`covariates`: column %q is constant", name) end
    for k = 2, #own do
      table.insert(regressors, { column = name, levels = own, level = own[k] })
    end
  end
  if #regressors == 0 or #regressors > native.MOST_COVARIATES then
    local message = "`covariates` must make from 1 to %d slopes for a group, not %d"
    fail(message, native.MOST_COVARIATES, #regressors)
  end
  return regressors
end

---@param frame dpwb.Frame
---@param weights dpwb.Sequence?
---@return dpwb.Design
local function new_design(frame, weights)
  local data, by_name = { names = {}, columns = {}, rows = #frame }, {}
  for j, regressor in ipairs(list_regressors(frame)) do
    data.names[j] = name_of(regressor)
    data.columns[j] = cells_of(frame, regressor)
    by_name[data.names[j]] = regressor
  end
  dependent.standardize(data, weights)
  local design = { regressors = {}, has_gaps = false }
  for j, name in ipairs(data.names) do
    local regressor = by_name[name]
    regressor.center, regressor.scale = data.center[j], data.scale[j]
    design.regressors[j] = regressor
    design.has_gaps = design.has_gaps or native_column.missing(data.columns[j]) > 0
  end
  return design
end

---@param design dpwb.Design
---@param frame dpwb.Frame? without one, the units alone
---@return dpwb.NativeCovariates
local function encode(design, frame)
  local encoded, center, scale = {}, {}, {}
  for j, regressor in ipairs(design.regressors) do
    encoded[j] = frame and cells_of(frame, regressor)
    center[j], scale[j] = regressor.center, regressor.scale
  end
  encoded.center, encoded.scale = sequence.numbers(center), sequence.numbers(scale)
  return encoded
end

---@param frame dpwb.Frame
---@param rows integer
local function check_rows(frame, rows)
  if #frame == rows then return end
  fail("`covariates` has %s, but needs %d", text.count(#frame, "row"), rows)
end

---Gives a training its covariates.
---@param data dpwb.Training
---@param options table
function covariates.add(data, options)
  local frame = options.covariates
  check_rows(frame, data.rows)
  if options.fixed and options.fixed.weight then
    fail "`fixed` cannot hold the weights, as `covariates` makes them vary"
  end
  data.design = new_design(frame, data.weights)
  data.covariate_frame = frame
  data.covariates = encode(data.design, frame)
  data.blocks.covariates = #covariates.names(data.design)
end

---@param x any
---@param names string[]
---@return boolean
local function has_any(x, names)
  return covariates.KIND.accept(x) ~= nil and next(lists.pick(x._positions, names)) ~= nil
end

---The covariates of new rows: those that are given, or else the columns of x with their names.
---@param state dpwb.FitState
---@param rows integer
---@param given dpwb.Frame?
---@param x any
---@return dpwb.NativeCovariates?
function covariates.of_rows(state, rows, given, x)
  if given and not state.design then fail "`covariates` is given, but the mixture has none" end
  if not state.design then return nil end
  local names, frame = covariates.columns(state.design), given
  if not frame and has_any(x, names) then frame = x end
  if frame then
    check_rows(frame, rows)
    return rows > 0 and encode(state.design, frame) or nil
  end
  note("Without the covariates %s, every row gets the groups' average weights.", text.list(names))
  return nil
end

---Puts each component's slopes under their names.
---@param components dpwb.Component[]
---@param design dpwb.Design?
---@param from? dpwb.Component[] where they are read, if not in the components themselves
function covariates.name_slopes(components, design, from)
  if not design then return end
  for g, own in ipairs(from or components) do
    local slopes = {}
    for j, name in ipairs(covariates.names(design)) do
      slopes[name] = own.slopes[j]
    end
    components[g].intercept, components[g].slopes = own.intercept, slopes
  end
end

---Gives a fit's components their coefficients, in the covariates' own units.
---@param components dpwb.Component[]
---@param state dpwb.FitState
function covariates.present(components, state)
  if not state.design then return end
  local values = native.coefficients(state.mixture, { covariates = encode(state.design) })
  local reported = parameters.unpack(parameters.mixture(state.mixture, values))
  covariates.name_slopes(components, state.design, reported)
end

---The coefficients as a table for the printed fit.
---@param fit dpwb.Fit
---@return string
function covariates.table(fit)
  local names = covariates.names(assert(fit._state.design))
  ---@type dpwb.TextColumn[]
  local shown = { { name = "", values = lists.extend({ "(intercept)" }, names) } }
  for g = 2, fit.groups do
    local own = fit.components[g]
    shown[g] = { name = tostring(own.name or g), values = { own.intercept }, digits = 4 }
    for j, name in ipairs(names) do
      shown[g].values[1 + j] = own.slopes[name]
    end
  end
  local heading = "Log odds against group %s; fit:bootstrap gives their standard errors\n"
  return heading:format(text.value(fit.components[1].name or 1)) .. text.table(shown, { keys = 1 })
end

-- Log odds that change by this much, in one deviation of a number or from one level to another, are
-- on their way to infinity.
local SEPARATING = 8

---A sentence for each covariate whose slopes have no finite estimate.
---@param fit dpwb.Fit
---@return string[]
function covariates.cautions(fit)
  local lines, design = {}, fit._state.design
  if not design then return lines end
  for _, regressor in ipairs(design.regressors) do
    local name, least, most = name_of(regressor), 0, 0
    for _, own in ipairs(fit.components) do
      least, most = math.min(least, own.slopes[name]), math.max(most, own.slopes[name])
    end
    if (most - least) * (regressor.level and 1 or regressor.scale) > SEPARATING then
      local line =
        "The covariate %q all but separates groups, so its slopes may have no finite size."
      table.insert(lines, line:format(text.clean(name)))
    end
  end
  return lines
end

---The same model with so many slopes.
---@param model dpwb.NativeModel
---@param slopes integer?
---@return dpwb.NativeModel
function covariates.with_slopes(model, slopes)
  local blocks = lists.copy_fields(model.blocks)
  blocks.covariates = slopes
  local changed = parameters.mixture(model, sequence.numbers {})
  changed.blocks = blocks
  return changed
end

---The key "covariates" of a saved model, which takes the coefficients out of its components.
---@param design dpwb.Design?
---@param components dpwb.Component[] as the engine has them
---@return table?
function covariates.document(design, components)
  if not design then return nil end
  local coefficients = {}
  for g, own in ipairs(components) do
    coefficients[g] = lists.extend({ own.intercept }, own.slopes)
    own.intercept, own.slopes = nil, nil
  end
  return { regressors = design.regressors, has_gaps = design.has_gaps, coefficients = coefficients }
end

local DOCUMENT = schema.new {
  { "regressors", schema.list(schema.table), "", required = true },
  { "has_gaps", schema.boolean, "", required = true },
  { "coefficients", schema.sequence, "", required = true },
}

local REGRESSOR = schema.new {
  { "column", schema.string, "", required = true },
  { "levels", schema.list(schema.string), "" },
  { "level", schema.string, "" },
  { "center", schema.number(), "", required = true },
  { "scale", schema.number { least = 1e-300 }, "", required = true },
}

---@param part table
---@return dpwb.Design
local function read_design(part)
  local count = schema.integer { least = 1, most = native.MOST_COVARIATES }
  schema.check('the number of "regressors"', count, #part.regressors)
  for j, regressor in ipairs(part.regressors) do
    local own = REGRESSOR:check(regressor)
    if own.level and not lists.position(own.levels or {}, own.level) then
      fail('the "level" of regressor %d is not among its "levels"', j)
    end
    part.regressors[j] = own
  end
  return { regressors = part.regressors, has_gaps = part.has_gaps }
end

---Adds that key of a saved model to the state that the rest has made.
---@param document table
---@param state dpwb.FitState
function covariates.read(document, state)
  local part = DOCUMENT:check(document)
  state.design = read_design(part)
  local slopes, components = #covariates.names(state.design), parameters.unpack(state.mixture)
  local matrix = require("dpwb.mixture.values").matrix
  for g, row in ipairs(matrix('"coefficients"', part.coefficients, #components, 1 + slopes)) do
    components[g].intercept = table.remove(row, 1)
    components[g].slopes = row
  end
  state.mixture = parameters.pack(covariates.with_slopes(state.mixture, slopes), components)
end

return covariates
