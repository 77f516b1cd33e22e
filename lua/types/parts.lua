---@meta _
-- The members of `dpwb` that load when first used.

---@class dpwb
local dpwb = {}

dpwb.data = require "dpwb.data"
dpwb.mixture = require "dpwb.mixture"
dpwb.process = require "dpwb.process"
dpwb.dp = require "dpwb.dp"
dpwb.random = require "dpwb.random"
dpwb.metrics = require "dpwb.metrics"
dpwb.plot = require "dpwb.plot"
dpwb.map = require "dpwb.map"
dpwb.progress = require "dpwb.progress"

return dpwb
