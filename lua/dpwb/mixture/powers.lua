-- The power transformations of a mixture's columns. The engine lists them in every component.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"
local number_columns = require "dpwb.mixture.number_columns"
local parameters = require "dpwb.mixture.parameters"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local powers = {}

---One column's transformation; docs/methods.md has the formula.
---@class dpwb.Curve
---@field power number
---@field origin number
---@field pivot number
---@field lower number
---@field upper number

local PLACES = { "origin", "pivot", "lower", "upper" }
local KEYS = { "power", table.unpack(PLACES) }

-- A given curve's range, unless it has one, is this many times nearer to the origin than its pivot,
-- and farther. The limit keeps every power of such a ratio finite.
local DEFAULT_RATIO, MOST_RATIO = 1e6, 1e30

local MOST_PRINTED = 20 -- a few lines

local CURVE = schema.new {
  { "power", schema.number { least = -3, most = 3 }, "", required = true },
  { "origin", schema.number(), "", default = 0 },
  { "pivot", schema.number(), "" },
  { "lower", schema.number(), "" },
  { "upper", schema.number(), "" },
}

---Takes the curves out of the engine's components; nil if they have none.
---@param components table[]
---@return dpwb.Curve[]?
function powers.extract(components)
  if not components[1].power then return nil end
  local curves = {}
  for _, key in ipairs(KEYS) do
    for j, value in ipairs(components[1][key]) do
      curves[j] = curves[j] or {}
      curves[j][key] = value
    end
    for _, component in ipairs(components) do
      component[key] = nil
    end
  end
  return curves
end

---Puts them back.
---@param components table[]
---@param curves dpwb.Curve[]
function powers.insert(components, curves)
  for _, key in ipairs(KEYS) do
    local values = lists.pluck(curves, key)
    for _, component in ipairs(components) do
      component[key] = values
    end
  end
end

---Changes each component's mean in place: to the transformed scale, or back from it.
---@param components dpwb.Component[]
---@param curves dpwb.Curve[]
---@param is_inverse boolean
function powers.bend_means(components, curves, is_inverse)
  for _, component in ipairs(components) do
    for j, mean in ipairs(component.mean or {}) do
      component.mean[j] = native.bend(curves[j], mean, is_inverse)
    end
  end
end

---The engine's components without their curves, and with their means taken back through those.
---@param mixture dpwb.NativeMixture
---@return dpwb.Components
function powers.untransformed_components(mixture)
  local components = parameters.unpack(mixture)
  local curves = powers.extract(components)
  if curves then powers.bend_means(components, curves, true) end
  return components
end

---@return dpwb.Curve
local function straight_line()
  return { power = 1.0, origin = 0.0, pivot = 1.0, lower = 1.0, upper = 1.0 }
end

---A fit's curves in the data's units, one for each entry of a mean; nil if it has none.
---@param state dpwb.FitState
---@return dpwb.Curve[]?
function powers.curves(state)
  if not state.mixture.blocks.transform then return nil end
  local curves = assert(powers.extract(parameters.unpack(state.mixture)))
  for j, curve in ipairs(curves) do
    local is_from_zero = curve.origin == -state.center[j] * (1 / state.scale[j])
    for _, key in ipairs(PLACES) do
      curve[key] = state.center[j] + state.scale[j] * curve[key]
    end
    if is_from_zero then curve.origin = 0.0 end
  end
  return number_columns.widened(curves, number_columns.of(state), straight_line)
end

---The value that lies so far from another on the transformed scale.
---@param value number
---@param offset number
---@param curve dpwb.Curve?
---@return number
function powers.moved(value, offset, curve)
  if not curve then return value + offset end
  return native.bend(curve, native.bend(curve, value) + offset, true)
end

---A curve in the data's units as one of (value - center) / scale.
---@param curve dpwb.Curve
---@param center number
---@param scale number
---@return dpwb.Curve
function powers.standardized(curve, center, scale)
  local own = { power = curve.power }
  for _, key in ipairs(PLACES) do
    own[key] = (curve[key] - center) * (1 / scale)
  end
  return own
end

---@param curves dpwb.Curve[]
---@return number[]
function powers.list(curves)
  return setmetatable(lists.pluck(curves, "power"), text.LIST)
end

---As in "powers: area 0.02, length 1.31".
---@param state dpwb.FitState
---@return string
function powers.line(state)
  local all, items = assert(parameters.each(state.mixture, "power"))[1], {}
  for j = 1, math.min(#all, MOST_PRINTED) do
    items[j] = ("%s %.2f"):format(text.clean(state.columns[j]), all[j])
  end
  if #all > #items then table.insert(items, ("and %d more"):format(#all - #items)) end
  return text.wrap("powers: " .. table.concat(items, ", "), text.width)
end

---@param curve dpwb.Curve
---@return boolean
local function has_proper_range(curve)
  local reach = curve.pivot - curve.origin
  for _, place in ipairs { curve.lower, curve.upper } do
    local ratio = (place - curve.origin) / reach
    if not (ratio >= 1 / MOST_RATIO and ratio <= MOST_RATIO) then return false end
  end
  return curve.lower <= curve.pivot and curve.pivot <= curve.upper
end

---@param value table
---@param j integer
---@return dpwb.Curve
local function read_curve(value, j)
  local given = CURVE:check(value)
  local origin = given.origin
  local pivot = given.pivot or origin + 1
  local near = origin + (pivot - origin) / DEFAULT_RATIO
  local far = origin + (pivot - origin) * DEFAULT_RATIO
  local curve = { power = given.power, origin = origin, pivot = pivot }
  curve.lower = given.lower or math.min(near, far)
  curve.upper = given.upper or math.max(near, far)
  if not has_proper_range(curve) then
    fail(
      'item %d of "transform" must have its pivot from "lower" to "upper", and its origin outside',
      j
    )
  end
  return curve
end

---Checked copies of the curves that a script or a file gives.
---@param given table[]
---@param columns integer
---@return dpwb.Curve[]
function powers.read(given, columns)
  if #given ~= columns then
    fail('"transform" has %s, but a mean has %d numbers', text.count(#given, "item"), columns)
  end
  local curves = {}
  for j, value in ipairs(given) do
    curves[j] = read_curve(value, j)
  end
  return curves
end

return powers
