-- What a fit assumes beyond its model. It goes with the training, so that every refit assumes it too.
local prior = require "dpwb.mixture.prior"

local assumptions = {}

---@class dpwb.Training
---@field prior? dpwb.MixturePrior

---The training with the options' assumptions. Other fits may share the one that is given.
---@param data dpwb.Training
---@param options table
---@return dpwb.Training
function assumptions.attach(data, options)
  if not options.prior then return data end
  local own = {}
  for key, value in pairs(data) do
    own[key] = value
  end
  own.prior = prior.read(options.prior, data)
  return own
end

---Adds the training's assumptions to requests for the engine.
---@param data dpwb.Training
---@param requests dpwb.NativeRequest[]
function assumptions.impose(data, requests)
  local native_prior = data.prior and prior.native(data.prior, data.scale)
  for _, request in ipairs(requests) do
    request.prior = native_prior
  end
end

return assumptions
