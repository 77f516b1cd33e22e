-- What the `fixed` option comes to in one model: whether it can be held, and what it saves.
local fixed = require "dpwb.mixture.fixed"
local held_levels = require "dpwb.mixture.fixed.levels"
local native = require "dpwb.native.mixture"
local parameters = require "dpwb.mixture.parameters"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local values = require "dpwb.mixture.values"

local held = {}

local NONE, SHARED, FREE = 0, 1, 2

---The level of a parameter with these parts, or nil if some are shared and some are free.
---@param ... integer
---@return integer?
local function joint_level(...)
  local has = {}
  for _, level in ipairs { ... } do
    has[level] = true
  end
  if has[SHARED] and has[FREE] then return nil end
  return has[FREE] and FREE or SHARED
end

---How a model has a parameter: its level, and how many free numbers one value has.
---@param model dpwb.NativeModel
---@param name string
---@return integer? level
---@return integer size
local function role_of(model, name)
  local p, q = model.blocks.numbers, model.factors or 0
  if name == "mean" then return FREE, p end
  if name == "weight" or name == "probabilities" then return FREE, 1 end
  if name == "df" then return model.tails, 1 end
  if (name == "covariance") ~= (model.structure == "eigen") then return NONE, 0 end
  if name == "loadings" then return model.orientation, p * q - q * (q - 1) // 2 end
  local shape = p > 1 and model.shape or NONE
  local axes = p > 1 and name == "covariance" and model.orientation or NONE
  local size = (shape == NONE and 1 or p) + (axes == NONE and 0 or p * (p - 1) // 2)
  return model.groups == 1 and SHARED or joint_level(model.volume, shape, axes), size
end

---@param own dpwb.Fixed
---@param name string
---@param model dpwb.NativeModel
---@param g integer
---@return any
local function value_for(own, name, model, g)
  local value, p = own[name], model.blocks.numbers
  if type(value) == "table" then return value[g] or nil end
  if name == "weight" then return 1 / model.groups end
  if name == "df" then return value + 0.0 end
  local diagonal = values.numbers(name, value, p)
  return name == "noise" and diagonal or parameters.covariance(diagonal)
end

---Gives every group the value that any has. False if two differ.
---@param components table[]
---@param name string
---@return boolean
local function share(components, name)
  local common = nil
  for _, component in ipairs(components) do
    common = common or component[name]
    if component[name] and not values.is_near(component[name], common, 0) then return false end
  end
  for _, component in ipairs(components) do
    component[name] = common
  end
  return true
end

---The held parameters of each group, in the data's units.
---@param own dpwb.Fixed
---@param model dpwb.NativeModel
---@return table[] components
---@return string? differing a parameter that the model shares, and whose values differ
function held.components(own, model)
  local components, differing = {}, nil
  for g = 1, model.groups do
    components[g] = {}
    for name in pairs(own) do
      components[g][name] = values.copy(value_for(own, name, model, g))
    end
  end
  for _, name in ipairs(fixed.NAMES) do
    if own[name] and role_of(model, name) == SHARED and not share(components, name) then
      differing = name
    end
  end
  return components, differing
end

---@param matrix number[][]
---@return number[] diagonal
---@return boolean is_all whether the rest is 0
local function diagonal_of(matrix)
  local diagonal = {}
  for j, row in ipairs(matrix) do
    diagonal[j] = row[j]
  end
  return diagonal, values.is_near(matrix, parameters.covariance(diagonal))
end

---Puts a group's held values as the engine has them.
---@param component table in the engine's units
---@param model dpwb.NativeModel
---@return string? why the model cannot have them
local function conform(component, model)
  if component.covariance and (model.orientation == NONE or #component.covariance == 1) then
    local diagonal, is_all = diagonal_of(component.covariance)
    if not is_all then return "its covariances are diagonal" end
    component.noise = diagonal
  end
  local noise, loadings = component.noise, component.loadings
  if noise and model.shape == NONE then
    if not values.is_near(noise, values.numbers("", noise[1], #noise)) then
      return spelling.fill "it has one variance for all columns, as z-scores unless `standardize` is false"
    end
  end
  if loadings and #loadings[1] ~= model.factors then
    return "the loadings have " .. text.count(#loadings[1], "factor")
  end
end

---@param own dpwb.Fixed
---@param model dpwb.NativeModel
---@return string? why the model has no place for a held parameter
local function find_misfit(own, model)
  for _, name in ipairs(fixed.NAMES) do
    local value, level = own[name], role_of(model, name)
    local length = type(value) == "table" and #value
    if value and level == NONE then return ('it has no parameter "%s"'):format(name) end
    if value and not level then return ('its groups share only a part of "%s"'):format(name) end
    if length and (length > model.groups or name == "weight" and length < model.groups) then
      return ('"%s" lists %s'):format(name, text.count(length, "group"))
    end
  end
end

---@param components table[]
---@param model dpwb.NativeModel
---@return integer
local function count_saved(components, model)
  local count = components[1].weight and -1 or 0
  for g, component in ipairs(components) do
    for name, value in pairs(component) do
      local level, size = role_of(model, name)
      if name == "probabilities" then size = held_levels.count(value) end
      if g == 1 or level == FREE then count = count + size end
    end
  end
  return count
end

---@param components table[]
---@return boolean
local function tell_groups_apart(components)
  for _, component in ipairs(components) do
    for _, name in ipairs(fixed.NAMES) do
      if not values.is_near(component[name], components[1][name], 0) then return true end
    end
  end
  return false
end

---@param data dpwb.Training
---@return number[] shift
---@return number[] factor
local function to_engine_units(data)
  local shift, factor = {}, {}
  for j = 1, data.blocks.numbers do
    shift[j], factor[j] = -data.center[j] / data.scale[j], 1 / data.scale[j]
  end
  return shift, factor
end

---The training's held values for the engine.
---@param data dpwb.Training
---@param model dpwb.NativeModel
---@return dpwb.NativeHeld?
---@return string? why the model cannot hold them
function held.native(data, model)
  local own = assert(data.fixed)
  local misfit = find_misfit(own, model)
  if misfit then return nil, misfit end
  local components, differing = held.components(own, model)
  if differing then
    return nil, ('its groups share "%s", and the values differ'):format(differing)
  end
  local count = count_saved(components, model)
  local ordered = tell_groups_apart(components) and fixed.groups(own) or 0
  for g, component in ipairs(components) do
    components[g] = parameters.rescale({ values.copy(component) }, to_engine_units(data))[1]
    components[g].probabilities = component.probabilities
      and held_levels.listed(component.probabilities, data.others)
    misfit = misfit or conform(components[g], model)
  end
  if misfit then return nil, misfit end
  local result = parameters.mixture(model, native.values(model, components, true)) --[[@as dpwb.NativeHeld]]
  result.count = count
  result.ordered = ordered
  return result
end

---Replaces what has been through the engine's units by the values as they were given.
---@param components dpwb.Component[]
---@param own dpwb.Fixed
---@param model dpwb.NativeModel
function held.restore(components, own, model)
  for g, exact in ipairs((held.components(own, model))) do
    if exact.covariance and components[g].noise then
      exact.noise = diagonal_of(exact.covariance)
      exact.covariance = nil
    end
    exact.weight = nil
    exact.probabilities = nil
    for name, value in pairs(exact) do
      components[g][name] = value
    end
  end
end

return held
