-- What a fit assumes beyond its model. It goes with the training, so that every refit assumes it too.
local fail = require "dpwb.fail"
local fixed = require "dpwb.mixture.fixed"
local held = require "dpwb.mixture.fixed.held"
local lists = require "dpwb.lists"
local prior = require "dpwb.mixture.prior"

local assumptions = {}

local IN_UNITS = { "mean", "covariance", "loadings", "noise" }

---@class dpwb.Training
---@field prior? dpwb.MixturePrior
---@field fixed? dpwb.Fixed

---The training with the options' assumptions. Other fits may share the one that is given.
---@param data dpwb.Training
---@param options table
---@return dpwb.Training
function assumptions.attach(data, options)
  if not (options.prior or options.fixed) then return data end
  local own = lists.copy_fields(data)
  own.prior = options.prior and prior.read(options.prior, data) or nil
  own.fixed = options.fixed and fixed.read(options.fixed, data.blocks.numbers, data.others)
  if not (own.fixed and data.blocks.transform) then return own end
  for _, name in ipairs(IN_UNITS) do
    if own.fixed[name] then
      fail('`fixed` cannot hold "%s" with `transform`, which changes the units as it learns', name)
    end
  end
  return own
end

---Why a model cannot have the training's assumptions; nil if it can.
---@param data dpwb.Training
---@param model dpwb.NativeModel
---@return string?
function assumptions.objection(data, model)
  return data.fixed and select(2, held.native(data, model))
end

---Adds the training's assumptions to requests for the engine.
---@param data dpwb.Training
---@param requests dpwb.NativeRequest[]
function assumptions.impose(data, requests)
  local native_prior = data.prior and prior.native(data.prior, data.scale)
  for _, request in ipairs(requests) do
    request.prior = native_prior
    request.held = data.fixed and assert(held.native(data, request))
  end
end

return assumptions
