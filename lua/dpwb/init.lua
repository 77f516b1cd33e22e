-- The root module. Its parts load when first used, so that a script pays only for what it calls.
local session = require "dpwb.native.session"

---@class dpwb
local dpwb = {
  version = session.version,
  seed = session.seed,
  threads = session.threads,
  clock = session.clock,
}

local PARTS = {
  data = true,
  mixture = true,
  process = true,
  dp = true,
  random = true,
  metrics = true,
  plot = true,
}

return setmetatable(dpwb, {
  __index = function(_, name)
    if not PARTS[name] then return nil end
    dpwb[name] = require("dpwb." .. name)
    return dpwb[name]
  end,
})
