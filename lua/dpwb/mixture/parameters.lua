-- Between the engine's mixtures and lists of components, and between their units.
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"

local parameters = {}

---It has a covariance; or noise, which is a diagonal, and perhaps loadings.
---@class dpwb.Component
---@field weight number
---@field mean number[]
---@field covariance? number[][]
---@field name? dpwb.Label
---@field df? number
---@field loadings? number[][] a row for each column
---@field noise? number[]
---@field probabilities? table<string, table<dpwb.Label, number>> by column and level
---@field heaps? table<string, table<number, number>> the chance of each, by column and value
---@field counts? table<string, {mean: number, dispersion: number}>
---@field intercept? number
---@field slopes? table<string, number> by covariate
---@field unmeasured? string[] the columns that it never had

---@class dpwb.Components
---@field [integer] dpwb.Component
---@field background? dpwb.Background

---@param mixture dpwb.NativeMixture
---@param only? string the one parameter that is wanted
---@return dpwb.Components
function parameters.unpack(mixture, only)
  return native.components(mixture, only)
end

---Each component's value of one parameter; nil if the mixture has none.
---@param mixture dpwb.NativeMixture
---@param name string
---@return any[]?
function parameters.each(mixture, name)
  local values = lists.pluck(parameters.unpack(mixture, name), name)
  return values[1] and values
end

---@param model dpwb.NativeModel
---@param values dpwb.Sequence
---@return dpwb.NativeMixture
function parameters.mixture(model, values)
  local mixture = { values = values }
  for key, value in pairs(model) do
    mixture[key] = mixture[key] or value
  end
  return mixture
end

---@param model dpwb.NativeModel
---@param components dpwb.Component[] with the parameters that the model has
---@return dpwb.NativeMixture
function parameters.pack(model, components)
  return parameters.mixture(model, native.values(model, components))
end

---Changes components in place to describe shift + factor * x.
---@param components dpwb.Component[]
---@param shift number[]
---@param factor number[]
---@return dpwb.Component[]
function parameters.rescale(components, shift, factor)
  for _, own in ipairs(components) do
    for j, by in ipairs(factor) do
      if own.mean then own.mean[j] = shift[j] + by * own.mean[j] end
      if own.noise then own.noise[j] = own.noise[j] * by * by end
      for k, value in ipairs(own.loadings and own.loadings[j] or {}) do
        own.loadings[j][k] = value * by
      end
      for k, value in ipairs(own.covariance and own.covariance[j] or {}) do
        own.covariance[j][k] = value * (by * factor[k])
      end
    end
  end
  return components
end

---@alias dpwb.Units {center: number[], scale: number[]}

---A mixture's components in other units of the same columns.
---@param mixture dpwb.NativeMixture
---@param from dpwb.Units|dpwb.Training|dpwb.FitState
---@param to dpwb.Units|dpwb.Training
---@return dpwb.Component[]
function parameters.convert(mixture, from, to)
  local shift, factor = {}, {}
  for j, scale in ipairs(to.scale) do
    shift[j] = (from.center[j] - to.center[j]) / scale
    factor[j] = from.scale[j] / scale
  end
  return parameters.rescale(parameters.unpack(mixture), shift, factor)
end

---The covariance of some of the columns.
---@param covariance number[][]
---@param positions integer[]
---@return number[][]
function parameters.pick_covariance(covariance, positions)
  return lists.generate(#positions, function(i)
    return lists.pick(covariance[positions[i]], positions)
  end)
end

---One entry of a covariance that is held as noise and loadings.
---@param noise number[]
---@param loadings number[][]?
---@param i integer
---@param j integer
---@return number
function parameters.covariance_at(noise, loadings, i, j)
  local sum = i == j and noise[i] or 0.0
  if not loadings then return sum end
  for k = 1, #loadings[i] do
    sum = sum + loadings[i][k] * loadings[j][k]
  end
  return sum
end

---All of its entries.
---@param noise number[]
---@param loadings? number[][]
---@return number[][]
function parameters.covariance(noise, loadings)
  return lists.generate(#noise, function(i)
    return lists.generate(#noise, function(j)
      return parameters.covariance_at(noise, loadings, i, j)
    end)
  end)
end

return parameters
