-- dpwb.process: three views of the Dirichlet process, and of Pitman and Yor's extension.
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local native = require "dpwb.native.process"
local parameters = require "dpwb.dp.parameters"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local process = {}

topics.describe(process, {
  name = "process",
  summary = "Simulates the Chinese restaurant process, the Pólya urn and stick breaking.",
  details = "After i customers at k tables, the next joins a table of size m with weight "
    .. "m - discount, or opens one with weight alpha + k discount. A draw takes constant time.",
  example = "print(dpwb.process.crp(100, { alpha = 2 }))",
})

local COUNT = schema.integer { least = 0, most = 1000000000 }

---@type dpwb.Option[]
local SHARED_OPTIONS = {
  { "alpha", parameters.alpha, "The concentration, above -discount.", default = 1 },
  parameters.discount,
  schema.seed,
}

local BASES = { normal = native.normals, color = native.colors }
local BASE = schema.either(schema.callback, schema.choice { "normal", "color" })
local BASE_HELP =
  'Draws each new value: a function, "normal" for N(0, 1), or "color" for "#rrggbb".'

---@param options_schema dpwb.Schema
---@param options any
---@return table
local function check_options(options_schema, options)
  local checked = options_schema:check(options)
  parameters.check(checked)
  return checked
end

---@param count integer
---@param options table
---@return any[]
local function draw_from_base(count, options)
  if BASES[options.base] then return BASES[options.base](count, options) end
  local values = {}
  for j = 1, count do
    values[j] = options.base()
    if values[j] == nil then fail 'the function given as "base" must return a value, not nil' end
  end
  return values
end

---@param result {alpha: number, discount: number}
---@param title string
---@param columns dpwb.TextColumn[]
---@return string
local function show(result, title, columns)
  local heading = ("%s; %s"):format(title, parameters.describe(result.alpha, result.discount))
  if #columns[1].values == 0 then return heading end
  return heading .. "\n" .. text.table(columns, { numbered = true, rows = 20 })
end

---@class dpwb.Restaurant
---@field labels dpwb.Sequence
---@field sizes integer[]
---@field alpha number
---@field discount number
local Restaurant = { __name = "dpwb.Restaurant", __index = fields.index }

function Restaurant:__tostring()
  local customers, tables = text.count(#self.labels, "customer"), text.count(#self.sizes, "table")
  local title = ("Chinese restaurant: %s at %s"):format(customers, tables)
  return show(self, title, { { name = "size", values = self.sizes } })
end

topics.describe(Restaurant, {
  name = "restaurant",
  summary = "A seating drawn by process.crp.",
  fields = {
    { "labels", "each customer's table; tables are numbered as they open" },
    { "sizes", "the customers at each table" },
  },
  example = 'print(#dpwb.process.crp(1000).sizes .. " tables")',
})

local CRP_OPTIONS = schema.new(SHARED_OPTIONS)

---@param n integer
---@param options? dpwb.ProcessCrpOptions
---@return dpwb.Restaurant
function process.crp(n, options)
  n = schema.check("the number of customers", COUNT, n)
  local checked = check_options(CRP_OPTIONS, options)
  local result = { alpha = checked.alpha, discount = checked.discount }
  result.labels, result.sizes = native.seat(n, checked)
  return setmetatable(result, Restaurant)
end

topics.describe(process.crp, {
  name = "process.crp",
  call = "(n, options)",
  summary = "Seats n customers by the Chinese restaurant process.",
  options = CRP_OPTIONS,
  returns = "a restaurant",
  example = "print(dpwb.process.crp(1000, { alpha = 1, discount = 0.25 }))",
})

---@class dpwb.Urn
---@field draws dpwb.Sequence
---@field values any[]
---@field counts integer[]
---@field labels dpwb.Sequence
---@field alpha number
---@field discount number
local Urn = { __name = "dpwb.Urn", __index = fields.index }

function Urn:__tostring()
  local draws, values = text.count(#self.draws, "draw"), text.count(#self.values, "value")
  return show(self, ("Pólya urn: %s of %s"):format(draws, values), {
    { name = "value", values = self.values },
    { name = "count", values = self.counts },
  })
end

topics.describe(Urn, {
  name = "urn",
  summary = "The draws of process.polya_urn.",
  fields = {
    { "draws", "the values in the order drawn" },
    { "values", "one for each call of the base, in order; a discrete base may repeat itself" },
    { "counts", "how often each of those was drawn" },
    { "labels", "each draw's position in values" },
  },
  example = "print(dpwb.process.polya_urn(10).draws)",
})

local URN_OPTIONS = schema.new(SHARED_OPTIONS, { { "base", BASE, BASE_HELP, default = "normal" } })

---docs/dirichlet-methods.md: Restaurant and urn.
---@param n integer
---@param options? dpwb.ProcessPolyaUrnOptions
---@return dpwb.Urn
function process.polya_urn(n, options)
  n = schema.check("the number of draws", COUNT, n)
  local checked = check_options(URN_OPTIONS, options)
  local result = { alpha = checked.alpha, discount = checked.discount }
  result.labels, result.counts = native.seat(n, checked)
  result.values = draw_from_base(#result.counts, checked)
  result.draws = native.draws(result.labels, lists.copy(result.values))
  return setmetatable(result, Urn)
end

topics.describe(process.polya_urn, {
  name = "process.polya_urn",
  call = "(n, options)",
  summary = "Draws n values from a Pólya urn: each repeats an earlier one, or comes from the base.",
  details = "A function given as the base draws its own random numbers, which the option seed "
    .. "does not govern.",
  options = URN_OPTIONS,
  returns = "an urn",
  example = 'print(dpwb.process.polya_urn(100, { alpha = 2, base = "color" }))',
})

---@class dpwb.Stick
---@field weights dpwb.Sequence
---@field remainder number
---@field atoms? any[]
---@field alpha number
---@field discount number
local Stick = { __name = "dpwb.Stick", __index = fields.index }

function Stick:__tostring()
  local weights, rest = text.count(#self.weights, "weight"), text.number(self.remainder, 4)
  return show(self, ("Stick breaking: %s and a remainder of %s"):format(weights, rest), {
    { name = "weight", values = self.weights, digits = 4 },
    self.atoms and { name = "atom", values = self.atoms },
  })
end

topics.describe(Stick, {
  name = "stick",
  summary = "The pieces of process.stick_breaking.",
  fields = {
    { "weights", "the pieces in the order broken off" },
    { "remainder", "what is left; with the weights it sums to 1" },
    { "atoms", "a value from the base for each weight, if there is a base" },
  },
  example = "print(dpwb.process.stick_breaking(20, { alpha = 10 }).remainder)",
})

local STICK_OPTIONS = schema.new(SHARED_OPTIONS, { { "base", BASE, BASE_HELP } })

---@param k integer
---@param options? dpwb.ProcessStickBreakingOptions
---@return dpwb.Stick
function process.stick_breaking(k, options)
  k = schema.check("the number of weights", COUNT, k)
  local checked = check_options(STICK_OPTIONS, options)
  local result = { alpha = checked.alpha, discount = checked.discount }
  result.weights, result.remainder = native.break_stick(k, checked)
  result.atoms = checked.base and draw_from_base(k, checked)
  return setmetatable(result, Stick)
end

topics.describe(process.stick_breaking, {
  name = "process.stick_breaking",
  call = "(k, options)",
  summary = "Breaks k weights off a stick of length 1.",
  details = "Weight j takes a Beta(1 - discount, alpha + j discount) fraction of what is left.",
  options = STICK_OPTIONS,
  returns = "a stick",
  example = 'print(dpwb.process.stick_breaking(8, { alpha = 2, base = "normal" }))',
})

return process
