-- The kinds of step: how each is written, what it learns from rows, and what it does to them.
local column = require "dpwb.native.column"
local column_names = require "dpwb.data.column_names"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.preprocess"
local principal = require "dpwb.preprocess.principal"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"

---Its `step` as it was written, its `kind`, its arguments by name, and what it has learned.
---@alias dpwb.ChainStep table<string, any>

---@class dpwb.StepKind
---@field arguments? dpwb.Option[] in the order in which they are written
---@field check? fun(step: dpwb.ChainStep) of the arguments together
---@field learn? fun(step: dpwb.ChainStep, data: dpwb.Data, weights: dpwb.Sequence?)
---@field learned? string[] the keys of what it learns that hold a number for each column
---@field apply fun(step: dpwb.ChainStep, data: dpwb.Data): dpwb.Sequence[], string[]? columns; new names

---@type table<string, dpwb.StepKind>
local steps = {}

local ORDER = schema.integer { least = 0, most = 6 }

-- asinh is a logarithm well above its cofactor, so by default that lies below most values.
local COFACTOR_SHARE = 0.05

---Sets the step's `center` to the columns' means.
---@param step dpwb.ChainStep
---@param data dpwb.Data
---@param weights dpwb.Sequence?
---@return number[] variances which, like the means, are 0 where they are unknown
local function learn_center(step, data, weights)
  local means, variances = {}, {}
  for j, own in ipairs(column.moments(data, weights)) do
    means[j] = own.count > 0 and own.mean or 0
    variances[j] = own.variance > 0 and own.variance or 0
    if not (means[j] ^ 2 + variances[j] < math.huge) then
      fail("column %q is too large to square; rescale it", data.names[j])
    end
  end
  step.center = sequence.numbers(means)
  return variances
end

---@param step dpwb.ChainStep
---@param data dpwb.Data
---@param needed integer
local function check_width(step, data, needed)
  if #data.names >= needed then return end
  fail('the step "%s" needs at least %d columns, and has %d', step.step, needed, #data.names)
end

steps.snv = {
  apply = function(step, data)
    check_width(step, data, 3)
    return native.rows(data, step)
  end,
}

steps.msc = {
  learned = { "center" },
  learn = learn_center,
  apply = function(step, data)
    check_width(step, data, 3)
    return native.rows(data, { kind = "msc", reference = step.center })
  end,
}

steps.savgol = {
  arguments = {
    { "window", schema.integer { least = 3, most = 1001 }, "", default = 11 },
    { "order", ORDER, "", default = 2 },
    { "derivative", ORDER, "", default = 0 },
  },
  check = function(step)
    if step.window % 2 == 1 and step.window > step.order and step.order >= step.derivative then
      return
    end
    local message = 'the step "%s" is savgol:WINDOW:ORDER:DERIVATIVE; the window must be odd and '
      .. "above the order, and the derivative at most the order"
    fail(message, step.step)
  end,
  apply = function(step, data)
    check_width(step, data, step.window)
    return native.rows(data, step)
  end,
}

steps.detrend = {
  arguments = { { "order", ORDER, "", default = 2 } },
  apply = function(step, data)
    check_width(step, data, step.order + 2)
    return native.rows(data, step)
  end,
}

steps.normalize = {
  arguments = { { "size", schema.choice { "area", "length", "peak" }, "", default = "area" } },
  apply = function(step, data)
    check_width(step, data, 2)
    return native.rows(data, { kind = step.size })
  end,
}

---The columns' wavelengths or the like if every name is a number, or else their positions.
---@param names string[]
---@return number[] places
---@return boolean are_named
local function places_of(names)
  local places = {}
  for j, name in ipairs(names) do
    places[j] = column_names.number(name)
    if not places[j] then return lists.up_to(#names), false end
  end
  return places, true
end

---@param is_inside boolean whether the columns that stay are those within the range
---@return dpwb.StepKind
local function range_step(is_inside)
  local function apply(step, data)
    local places, are_named = places_of(data.names)
    local low, high = math.min(step.from, step.to), math.max(step.from, step.to)
    local columns, names = {}, {}
    for j, place in ipairs(places) do
      if (place >= low and place <= high) == is_inside then
        table.insert(columns, data.columns[j])
        table.insert(names, data.names[j])
      end
    end
    if #names == 0 or (#names == #places and not is_inside) then
      local message = 'the step "%s" %s no column; their %s run from %g to %g'
      local verb = #names == 0 and "leaves" or "finds"
      fail(
        message,
        step.step,
        verb,
        are_named and "names" or "positions",
        places[1],
        places[#places]
      )
    end
    return columns, names
  end
  local from = { "from", schema.number(), "", required = true }
  return { arguments = { from, { "to", schema.number(), "", required = true } }, apply = apply }
end

steps.range = range_step(true)
steps.omit = range_step(false)

steps.log = {
  arguments = { { "offset", schema.number(), "", default = 0 } },
  apply = function(step, data)
    local center = lists.filled(#data.names, -step.offset)
    local columns = native.cells({ columns = data.columns, center = center }, "log")
    for j, values in ipairs(columns) do
      local row = column.first_infinite(values)
      if row then
        local message = 'the step "%s" cannot take %s, in column %q; "asinh" takes any number'
        fail(message, step.step, text.number(data.columns[j][row]), data.names[j])
      end
    end
    return columns
  end,
}

steps.asinh = {
  arguments = { { "cofactor", schema.number { above = 0 }, "" } },
  learned = { "scale" },
  learn = function(step, data, weights)
    local cofactors = {}
    for j, variance in ipairs(learn_center(step, data, weights)) do
      local size = math.sqrt(step.center[j] ^ 2 + variance)
      cofactors[j] = step.cofactor or size > 0 and COFACTOR_SHARE * size or 1
    end
    step.center, step.scale = nil, sequence.numbers(cofactors)
  end,
  apply = function(step, data)
    return native.cells({ columns = data.columns, scale = step.scale }, "asinh")
  end,
}

steps.scale = {
  learned = { "center", "scale" },
  learn = function(step, data, weights)
    local deviations = {}
    for j, variance in ipairs(learn_center(step, data, weights)) do
      deviations[j] = variance > 0 and math.sqrt(variance) or 1
    end
    step.scale = sequence.numbers(deviations)
  end,
  apply = function(step, data)
    local scaled = { columns = data.columns, center = step.center, scale = step.scale }
    return native.cells(scaled, "plain")
  end,
}

steps.pca = {
  arguments = {
    { "count", schema.integer { least = 1, most = 1000 }, "", required = true },
    { "residual", schema.choice { "residual" }, "" },
  },
  learned = { "center" },
  learn = function(step, data, weights)
    learn_center(step, data, weights)
    principal.learn(step, data, weights)
  end,
  apply = principal.apply,
}

return steps
