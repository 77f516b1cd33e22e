-- A fit's components as users read them: in the data's units, and under the columns' names.
local Diagonal = require "dpwb.diagonal"
local background = require "dpwb.mixture.background"
local by_name = require "dpwb.mixture.by_name"
local covariates = require "dpwb.evidence.covariates"
local fields = require "dpwb.fields"
local held = require "dpwb.mixture.fixed.held"
local lists = require "dpwb.lists"
local number_columns = require "dpwb.mixture.number_columns"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local text = require "dpwb.text"
local types = require "dpwb.serialize.types"
local unmeasured = require "dpwb.mixture.unmeasured"

local components = {}

-- A covariance of more columns than this is formed only when it is read.
local MOST_EAGER_COLUMNS = 100

local LABEL_WIDTH = 8

---As in "colour: blue = 0.1, red = 0.9".
---@param name string
---@param amounts table<dpwb.Label, number>
---@return string
local function show_column(name, amounts)
  local items = {}
  for _, key in ipairs(lists.sorted_keys(amounts)) do
    table.insert(items, ("%s = %s"):format(text.value(key), text.number(amounts[key], 3)))
  end
  local start = ("  %s: "):format(text.clean(name))
  return start .. text.list(items, text.width - #start)
end

---@param component dpwb.Component
---@return string
local function show_component(component)
  local lines = {}
  for _, key in ipairs { "name", "weight", "df", "mean", "noise", "unmeasured" } do
    local value, label = component[key], text.pad(key, math.max(LABEL_WIDTH, #key + 1))
    if type(value) ~= "table" then
      if value then table.insert(lines, label .. text.value(value)) end
    elseif value[1] then
      table.insert(lines, label .. text.list(value, text.width - LABEL_WIDTH))
    end
  end
  for _, key in ipairs { "probabilities", "heaps", "counts" } do
    if component[key] then table.insert(lines, key) end
    for name, amounts in pairs(component[key] or {}) do
      table.insert(lines, show_column(name, amounts))
    end
  end
  return table.concat(lines, "\n")
end

local Component = types.register({ __tostring = show_component }, "component")
Component.__optional = {
  "name",
  "df",
  "covariance",
  "loadings",
  "noise",
  "unmeasured",
  "probabilities",
  "heaps",
  "counts",
  "intercept",
  "slopes",
}

function Component.__index(component, key)
  if key ~= "covariance" then return fields.index(component, key) end
  local covariance = parameters.covariance(component.noise, component.loadings)
  component.covariance = setmetatable(covariance, text.LIST)
  return covariance
end

---@param component dpwb.Component
---@param has_factors boolean
local function present(component, has_factors)
  local noise, is_wide = component.noise, #component.mean > MOST_EAGER_COLUMNS
  if noise and not is_wide then
    component.covariance = parameters.covariance(noise, component.loadings)
  end
  if not has_factors then component.noise = nil end
  for _, key in ipairs { "mean", "covariance", "noise", "loadings" } do
    if component[key] then setmetatable(component[key], text.LIST) end
  end
  if noise and is_wide and not has_factors then component.covariance = Diagonal.new(noise) end
  setmetatable(component, Component)
end

---@param state dpwb.FitState
---@return dpwb.Component[]
function components.of(state)
  local all = powers.untransformed_components(state.mixture)
  parameters.rescale(all, state.center, state.scale)
  if state.fixed then held.restore(all, state.fixed, state.mixture) end
  unmeasured.name(all, state)
  covariates.present(all, state)
  all.background = nil
  local weights, sources = background.weights(state), number_columns.of(state)
  for g, component in ipairs(all) do
    component.weight = weights[g]
    component.name = state.names and state.names[g]
    if state.others[1] then
      by_name.name_parameters(component, state.others)
      number_columns.widen(component, sources)
    end
    present(component, state.cell.factors ~= nil)
  end
  return all
end

return components
