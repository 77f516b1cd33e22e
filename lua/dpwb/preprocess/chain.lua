-- Chains of preprocessing steps, as plain data. A model keeps its fitted chain, and saves it.
local document = require "dpwb.mixture.document"
local fail = require "dpwb.fail"
local kinds = require "dpwb.preprocess.steps"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"

local chain = {}

local NAMES = { "none" }
for name in pairs(kinds) do
  table.insert(NAMES, name)
end
table.sort(NAMES)

---@type dpwb.Option
chain.option = {
  "preprocess",
  schema.list(schema.string),
  'Steps that the rows go through first, in order, as in "snv,savgol:11:2:1". They are part of '
    .. "the model. The help of dpwb.preprocess lists them.",
}

---@param written string as in "savgol:11:2:1"
---@return dpwb.ChainStep
local function parse_step(written)
  local words = {}
  for word in (written .. ":"):gmatch "(.-):" do
    table.insert(words, word)
  end
  local name = table.remove(words, 1)
  local kind = kinds[name]
  if not kind then
    local hint = schema.suggestion(name, NAMES)
    if hint == "" then hint = "; the steps are " .. table.concat(NAMES, ", ") end
    fail("`preprocess` has the unknown step %s%s", schema.show(name), hint)
  end
  local arguments = kind.arguments or {}
  if #words > #arguments then fail('the step "%s" has too many arguments', written) end
  local step = { step = written, kind = name }
  for k, argument in ipairs(arguments) do
    local value = tonumber(words[k]) or words[k] or argument.default
    if value or argument.required then
      local what = ('"%s" in the step "%s"'):format(argument[1], written)
      step[argument[1]] = schema.check(what, argument[2], value)
    end
  end
  if kind.check then kind.check(step) end
  return step
end

---Steps that have yet to be fitted, from the value of the option.
---@param texts string[]? each of one step, or of several with commas between
---@return dpwb.ChainStep[]
function chain.parse(texts)
  local steps = {}
  for written in table.concat(texts or {}, ","):gmatch "[^,%s]+" do
    if written ~= "none" then table.insert(steps, parse_step(written)) end
  end
  return steps
end

---As it would be written for the option.
---@param steps dpwb.ChainStep[]
---@return string
function chain.title(steps)
  local words = lists.pluck(steps, "step")
  return words[1] and table.concat(words, ",") or "none"
end

---Whether a step depends on the rows that it is fitted to.
---@param step dpwb.ChainStep
---@return boolean
function chain.learns(step)
  return kinds[step.kind].learn ~= nil
end

---@param steps dpwb.ChainStep[] fitted
---@param data dpwb.Data with the columns that they were fitted to
---@return dpwb.Data
function chain.apply(steps, data)
  for _, step in ipairs(steps) do
    local columns, names = kinds[step.kind].apply(step, data)
    data = { names = names or data.names, columns = columns, rows = data.rows }
  end
  return data
end

---Fits copies of the steps. A row of weight 0 goes through them, and teaches them nothing.
---@param steps dpwb.ChainStep[]
---@param data dpwb.Data
---@param weights? dpwb.Sequence native
---@return dpwb.ChainStep[] fitted
---@return dpwb.Data result
function chain.fit(steps, data, weights)
  local fitted = {}
  for k, step in ipairs(steps) do
    fitted[k] = parse_step(step.step)
    if chain.learns(step) then kinds[step.kind].learn(fitted[k], data, weights) end
    data = chain.apply({ fitted[k] }, data)
  end
  return fitted, data
end

---The saved form. docs/saved-models.md describes it.
---@param steps dpwb.ChainStep[] fitted
---@return table[]
function chain.document(steps)
  local parts = {}
  for k, step in ipairs(steps) do
    parts[k] = {}
    for _, key in ipairs { "step", "center", "scale", "axes", "variances", "noise" } do
      parts[k][key] = step[key]
    end
  end
  return parts
end

---@param part table
---@param columns integer
---@return dpwb.ChainStep
local function read_step(part, columns)
  local step = parse_step(document.field(part, "step", schema.string))
  for _, key in ipairs(kinds[step.kind].learned or {}) do
    local bounds = key == "scale" and { above = 0 } or nil
    step[key] = sequence.numbers(document.numbers(part, key, columns, bounds))
  end
  if step.kind == "pca" then
    step.variances = sequence.numbers(document.numbers(part, "variances", nil, { above = 0 }))
    if #step.variances == 0 then fail '"variances" is empty' end
    step.axes = sequence.numbers(document.numbers(part, "axes", #step.variances * columns))
    step.noise = document.field(part, "noise", schema.number { above = 0 })
  end
  return step
end

---Fitted steps from their saved form, checked.
---@param parts any
---@param names string[] of the columns that go in
---@return dpwb.ChainStep[] steps
---@return string[] names of those that come out
function chain.read(parts, names)
  local no_rows = { names = names, columns = {}, rows = 0 }
  for j in ipairs(names) do
    no_rows.columns[j] = sequence.numbers {}
  end
  local steps = {}
  for k, part in ipairs(schema.check('"preprocess"', schema.sequence, parts)) do
    steps[k] = read_step(schema.check("a step", schema.table, part), #no_rows.names)
    no_rows = chain.apply({ steps[k] }, no_rows)
  end
  return steps, lists.copy(no_rows.names)
end

return chain
