local input = require "dpwb.data.input"
local native = require "dpwb.native.metrics"
local fail = require "dpwb.fail"
local column = require "dpwb.native.column"

local metrics = {}

function metrics.ari(a, b)
  local a_codes, a_levels = input.labels(a)
  local b_codes, b_levels = input.labels(b)
  if #a_codes ~= #b_codes then fail "the labels differ in length" end
  if column.missing(a_codes) + column.missing(b_codes) > 0 then fail "a label is missing" end
  return native.agreement(a_codes, #a_levels, b_codes, #b_levels).ari
end

return metrics
