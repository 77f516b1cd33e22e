-- The two parameters of a Pitman-Yor process, as dpwb.process and dp.mixture take and show them.
local fail = require "dpwb.fail"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local parameters = {}

parameters.alpha = schema.number()

---@type dpwb.Option
parameters.discount = {
  "discount",
  schema.number { least = 0, below = 1 },
  "Pitman and Yor's discount, under which the cluster count grows as a power. 0 is the Dirichlet "
    .. "process.",
  default = 0,
}

---@param options {alpha?: number, discount: number}
function parameters.check(options)
  if not options.alpha or options.alpha > -options.discount then return end
  local bound = options.discount == 0 and "0" or "-discount, which is " .. -options.discount
  fail("`alpha` must be above %s, not %s", bound, options.alpha)
end

---@param alpha number
---@param discount number
---@return string
function parameters.describe(alpha, discount)
  local rest = discount > 0 and ", discount = " .. text.number(discount, 3) or ""
  return "alpha = " .. text.number(alpha, 3) .. rest
end

return parameters
