-- dpwb.random: draws that continue the run's stream.
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.random"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"

local random = {}

topics.describe(random, {
  name = "random",
  summary = "Random draws for scripts.",
  details = "Each call continues the run's stream, so two calls differ and a rerun repeats both. "
    .. "A distribution's parameters come first, in order, or by name among the options.",
  example = [[
print(dpwb.random.normal(), dpwb.random.normal(10, 2))
print(dpwb.random.normal { mean = 10, sd = 2, count = 5 })]],
})

local NUMBER, POSITIVE = schema.number(), schema.number { above = 0 }
local COUNT = schema.integer { least = 0, most = 1 << 31 }
local NO_OPTIONS = {}

---@type dpwb.Option[]
local SHARED_OPTIONS = {
  { "count", COUNT, "The number of draws. Without it, one draw is returned by itself." },
  schema.seed,
}

---The checked options, with the parameters that were given in order among them.
---@param name string
---@param parameters dpwb.Option[]
---@param options dpwb.Schema
---@param ... any
---@return table
local function gather(name, parameters, options, ...)
  local arguments, named = { ... }, NO_OPTIONS
  local count = column.last_key(arguments)
  if type(arguments[count]) == "table" then
    named, arguments[count] = arguments[count], nil
    count = column.last_key(arguments)
  end
  -- normal(100) is more likely meant as 100 draws than as a mean.
  if count > #parameters or (count == 1 and parameters[1].default) then
    local order = table.concat(options:names(), ", ", 1, #parameters)
    fail("random.%s takes (%s) and options; for many draws, give { count = n }", name, order)
  end
  local given = lists.copy_fields(named)
  for k, value in pairs(arguments) do
    if given[parameters[k][1]] ~= nil then fail('"%s" is given twice', parameters[k][1]) end
    given[parameters[k][1]] = value
  end
  return options:check(given)
end

---@class dpwb.Distribution
---@field summary string
---@field details? string
---@field parameters dpwb.Option[] one or two
---@field arguments string for the example
---@field is_range? boolean the first parameter must be below the second

---@param name string
---@param distribution dpwb.Distribution
---@return fun(first?: number|table, second?: number|table, options?: table): any
local function define(name, distribution)
  local parameters = distribution.parameters
  local options = schema.new(parameters, SHARED_OPTIONS)
  local first, second = parameters[1], parameters[2] or {}
  local accept_first, accept_second = first[2].accept, second[2] and second[2].accept

  local function is_enough(a)
    if first.default then return a == nil end
    return not second.required and accept_first(a)
  end

  local function draw(a, b, given)
    local checked = NO_OPTIONS
    -- Scripts draw one number at a time in tight loops, so the plain calls make no tables.
    if given == nil and b == nil and is_enough(a) then
      a, b = a or first.default, second.default
    elseif given ~= nil or not (accept_second and accept_first(a) and accept_second(b)) then
      checked = gather(name, parameters, options, a, b, given)
      a, b = checked[first[1]], checked[second[1]]
    end
    if distribution.is_range and a >= b then fail("%s must be below %s", first[1], second[1]) end
    return native.draw(checked, name, a, b)
  end

  topics.describe(draw, {
    name = "random." .. name,
    call = ("(%s, options)"):format(table.concat(options:names(), ", ", 1, #parameters)),
    summary = distribution.summary,
    details = distribution.details,
    options = options,
    returns = "a number, or with count a sequence",
    example = ("print(dpwb.random.%s(%s, { count = 3 }))"):format(name, distribution.arguments),
  })
  return draw
end

random.uniform = define("uniform", {
  summary = "Draws evenly from low up to, but not including, high.",
  parameters = {
    { "low", NUMBER, "The lower end.", default = 0 },
    { "high", NUMBER, "The upper end.", default = 1 },
  },
  arguments = "-1, 1",
  is_range = true,
})

random.normal = define("normal", {
  summary = "Draws from a normal distribution.",
  parameters = {
    { "mean", NUMBER, "The mean.", default = 0 },
    { "sd", schema.number { least = 0 }, "The standard deviation.", default = 1 },
  },
  arguments = "10, 2",
})

random.t = define("t", {
  summary = "Draws from Student's t distribution.",
  parameters = { { "df", POSITIVE, "The degrees of freedom.", required = true } },
  arguments = "4",
})

random.gamma = define("gamma", {
  summary = "Draws from a gamma distribution, whose mean is shape times scale.",
  parameters = {
    { "shape", POSITIVE, "The shape.", required = true },
    { "scale", POSITIVE, "The scale, which is 1 over the rate.", default = 1 },
  },
  arguments = "2, 0.5",
})

random.beta = define("beta", {
  summary = "Draws from a beta distribution, whose mean is a / (a + b).",
  details = "It works with logarithms, so that it stays right for tiny shapes.",
  parameters = {
    { "a", POSITIVE, "The first shape.", required = true },
    { "b", POSITIVE, "The second shape.", required = true },
  },
  arguments = "2, 5",
})

local ALPHAS, DIRICHLET_OPTIONS = schema.list(POSITIVE), schema.new(SHARED_OPTIONS)

---@param alphas dpwb.Sequence
---@param options? dpwb.RandomDirichletOptions
---@return dpwb.Sequence
function random.dirichlet(alphas, options)
  local shapes = sequence.numbers(schema.check("the alphas", ALPHAS, alphas))
  local checked = DIRICHLET_OPTIONS:check(options)
  local draws = native.dirichlet(checked, shapes)
  return checked.count and draws or draws[1]
end

topics.describe(random.dirichlet, {
  name = "random.dirichlet",
  call = "(alphas, options)",
  summary = "Draws weights that sum to 1 from a Dirichlet distribution.",
  details = "It works with logarithms, so that it stays right for tiny alphas.",
  options = DIRICHLET_OPTIONS,
  returns = "a list, or with count a matrix",
  example = "print(dpwb.random.dirichlet({ 1, 2, 7 }, { count = 3 }))",
})

local SHUFFLE_OPTIONS = schema.new { schema.seed }

---@param items dpwb.Sequence|dpwb.Frame|integer
---@param options? dpwb.RandomShuffleOptions
---@return any
function random.shuffle(items, options)
  local Frame = require "dpwb.data.frame"
  items = schema.check("what is shuffled", schema.either(schema.sequence, Frame.kind, COUNT), items)
  local count = math.type(items) and items or #items
  local order = native.permutation(SHUFFLE_OPTIONS:check(options), count --[[@as integer]])
  if Frame.is(items) then return items:take(order) end
  local shuffled, is_count = {}, math.type(items)
  for i = 1, #order do
    shuffled[i] = is_count and order[i] or items[order[i]]
  end
  return shuffled
end

topics.describe(random.shuffle, {
  name = "random.shuffle",
  call = "(items, options)",
  summary = "A copy in random order: of a sequence, of a frame's rows, or of 1 to n for a number.",
  options = SHUFFLE_OPTIONS,
  returns = "a list, or a frame",
  example = 'print(table.unpack(dpwb.random.shuffle { "a", "b", "c", "d" }))',
})

return random
