-- A fit's parameters as a table, a line for each.
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local covariates = require "dpwb.evidence.covariates"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

local estimates = {}

---A factor model of more number columns has its loadings and noise, and no variances.
estimates.MOST_COVARIANCE_COLUMNS = 100

---Components, beside which `noise` and `powers` are as in a fit.
---@class dpwb.Estimates
---@field [integer] dpwb.Component
---@field noise? {weight: number}
---@field powers? number[]

---@class dpwb.EstimateLine
---@field group? dpwb.Label
---@field parameter string
---@field column? string
---@field detail? dpwb.Label
---@field path any[] the keys that lead to it among estimates

---@alias dpwb.AddLine fun(parameter: string, column: string?, detail: dpwb.Label?, ...: any)

---The plain numbers that a group has measured, as positions among the fit's columns.
---@param fit dpwb.Fit
---@param g integer
---@return integer[]
local function plain_positions(fit, g)
  local is_plain, positions = {}, {}
  for _, name in ipairs(fit._state.columns) do
    is_plain[name] = not lists.position(fit.components[g].unmeasured or {}, name)
  end
  for j, name in ipairs(fit.columns) do
    if is_plain[name] then table.insert(positions, j) end
  end
  return positions
end

---@param fit dpwb.Fit
---@param positions integer[]
---@param add dpwb.AddLine
local function add_spreads(fit, positions, add)
  local names = fit.columns
  local is_wide = fit.factors and #fit.components[1].mean > estimates.MOST_COVARIANCE_COLUMNS
  local is_dense = models.is_dense(assert(models.get(fit.family, fit.model)))
  if not is_wide then
    for _, j in ipairs(positions) do
      add("variance", names[j], nil, "covariance", j, j)
    end
  end
  if is_dense then
    for a, i in ipairs(positions) do
      for b = a + 1, #positions do
        add("covariance", names[i], names[positions[b]], "covariance", i, positions[b])
      end
    end
  end
  if not fit.factors then return end
  for k = 1, fit.factors do
    for _, j in ipairs(positions) do
      add("loading", names[j], "factor" .. k, "loadings", j, k)
    end
  end
  for _, j in ipairs(positions) do
    add("noise", names[j], nil, "noise", j)
  end
end

---@param other dpwb.OtherColumn
---@param add dpwb.AddLine
local function add_other(other, add)
  local name, key = other.name, other.kind == "heaps" and "heaps" or "probabilities"
  if other.kind == "counts" then
    add("mean", name, nil, "counts", name, "mean")
    add("dispersion", name, nil, "counts", name, "dispersion")
  end
  for _, level in ipairs(other.levels or {}) do
    add("probability", name, level, key, name, level)
  end
end

---@param fit dpwb.Fit
---@param g integer
---@param add dpwb.AddLine
local function add_group(fit, g, add)
  local own, design, positions = fit.components[g], fit._state.design, plain_positions(fit, g)
  add("weight", nil, nil, "weight")
  if design and g > 1 then
    add("intercept", nil, nil, "intercept")
    for _, name in ipairs(covariates.names(design)) do
      add("slope", name, nil, "slopes", name)
    end
  end
  for _, j in ipairs(positions) do
    add("mean", fit.columns[j], nil, "mean", j)
  end
  add_spreads(fit, positions, add)
  if own.df then add("df", nil, nil, "df") end
  for _, other in ipairs(fit._state.others) do
    local is_guess = other.kind ~= "heaps" and lists.position(own.unmeasured or {}, other.name)
    if not is_guess then add_other(other, add) end
  end
end

---@param fit dpwb.Fit
---@return dpwb.EstimateLine[]
local function list_lines(fit)
  local lines = {}
  local function adder(group, holder)
    return function(parameter, column, detail, ...)
      local line = { group = group, parameter = parameter, column = column, detail = detail }
      line.path = { holder, ... }
      table.insert(lines, line)
    end
  end
  for g, own in ipairs(fit.components) do
    add_group(fit, g, adder(own.name or g, g))
  end
  if fit.noise then adder(background.LABEL, "noise")("weight", nil, nil, "weight") end
  if not fit.powers then return lines end
  for j, name in ipairs(fit.columns) do
    if lists.position(fit._state.columns, name) then adder(nil, "powers")("power", name, nil, j) end
  end
  return lines
end

---@param lines dpwb.EstimateLine[]
---@param key string
---@param is_text boolean
---@return any[]
local function describing_column(lines, key, is_text)
  local values = {}
  for i, line in ipairs(lines) do
    values[i] = line[key] and (is_text and tostring(line[key]) or line[key]) or false
  end
  return values
end

---@param lines dpwb.EstimateLine[]
---@param holder dpwb.Estimates
---@return number[]
local function read_column(lines, holder)
  local values = {}
  for i, line in ipairs(lines) do
    local value = holder --[[@as any]]
    for _, key in ipairs(line.path) do
      value = value[key]
    end
    values[i] = value
  end
  return values
end

---The fit's parameters, and after them a column from each of the further estimates.
---@param fit dpwb.Fit
---@param further {[1]: string, [2]: dpwb.Estimates}[]
---@return dpwb.Frame
function estimates.frame(fit, further)
  local lines = list_lines(fit)
  local own = lists.extend({ noise = fit.noise, powers = fit.powers }, fit.components)
  local has_text_labels = fit.noise ~= nil or type(fit.components[1].name) == "string"
  local names, values = { "group", "parameter", "column", "detail" }, {}
  for j, name in ipairs(names) do
    values[j] = describing_column(lines, name, j > 1 or has_text_labels)
  end
  for _, named in ipairs(lists.extend({ { "estimate", own } }, further)) do
    table.insert(names, named[1])
    table.insert(values, read_column(lines, named[2]))
  end
  return Frame.new(names, values)
end

local SHOWN_DIGITS, MOST_SHOWN_LINES = 4, 200

---A table of estimates as text. Its lines differ in size, so each number has its own digits.
---@param frame dpwb.Frame
---@return string
function estimates.show(frame)
  local shown = {}
  for j, name in ipairs(frame._names) do
    local column, is_used = { name = name, values = {}, missing = "" }, false
    for i, value in ipairs(frame._columns[j]) do
      local is_number = math.type(value) ~= nil
      column.values[i] = value == value
        and (is_number and text.number(value, SHOWN_DIGITS) or value)
      column.align = is_number and "right" or column.align
      is_used = is_used or column.values[i]
    end
    if is_used then table.insert(shown, column) end
  end
  return text.table(shown, { rows = MOST_SHOWN_LINES })
end

---@return dpwb.Frame
function Fit:frame()
  return estimates.frame(self, {})
end

topics.describe_method(Fit, {
  name = "fit:frame",
  call = "()",
  summary = "The parameters as a table, with a row for each.",
  details = "A parameter is weight, intercept, slope, mean, variance, covariance, loading, noise, df, "
    .. "probability, dispersion or power. Its detail is the other column of a covariance, the factor "
    .. "of a loading, or the level of a probability. What groups share is listed for each.",
  returns = "a frame with the columns group, parameter, column, detail and estimate",
  example = [[
local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
print(fit:frame())]],
})

return estimates
