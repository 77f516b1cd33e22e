-- The root module. Its parts load when first used, so that a script pays only for what it calls.
local fail = require "dpwb.fail"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local topics = require "dpwb.topics"

local LONGEST_RANGE = 100000000

---@class dpwb
local dpwb = { version = session.version }

topics.describe(dpwb, {
  name = "dpwb",
  summary = "A workbench for model-based and Dirichlet-process clustering.",
  details = "Functions take the data first, then one table of options. Indices start at 1. "
    .. "A missing number is NaN, and missing text is false. "
    .. "Where a list is expected, a single value will do.",
  fields = { { "version", 'The version of dpwb, as in "1.2.3".' } },
  example = [[
local x = dpwb.data.example "faithful"
local grid = dpwb.mixture.grid(x)
print(grid)
local fit = grid:best()
print(dpwb.plot.scatter(x, { fit = fit }))]],
})

---@param seed? integer
---@return integer
function dpwb.seed(seed)
  if seed == nil then return session.seed() end
  return session.seed(schema.check("the seed", schema.seed[2], seed))
end

topics.describe(dpwb.seed, {
  name = "seed",
  call = "(seed)",
  summary = "Sets the run's seed, which is 1 unless this or --seed sets it.",
  details = "Analyses start from the seed, so the same call gives the same answer. Whatever makes "
    .. "data, math.random included, continues the run's stream, which this restarts.",
  returns = "The seed. Without an argument nothing changes.",
  example = [[
dpwb.seed(42)
print(dpwb.seed(), math.random(100))]],
})

---@param count? integer
---@return integer
function dpwb.threads(count)
  if count == nil then return session.threads() end
  return session.threads(schema.check("the number of threads", schema.threads[2], count))
end

topics.describe(dpwb.threads, {
  name = "threads",
  call = "(count)",
  summary = "Sets the number of threads, which changes the speed and never a result.",
  details = "The default is OMP_NUM_THREADS, or else one for each core.",
  returns = "The number of threads. Without an argument nothing changes.",
  example = "print(dpwb.threads(2))",
})

---@param from number
---@param to number
---@param step? number
---@return number[]
function dpwb.range(from, to, step)
  schema.check("the start of a range", schema.number(), from)
  schema.check("the end of a range", schema.number(), to)
  step = step == nil and 1 or schema.check("the step of a range", schema.number(), step)
  if step == 0 then fail "the step of a range must not be 0" end
  -- The slack keeps an end that rounding has put just out of reach, as 0.3 is from 0 by 0.1.
  local steps = (to + 0.0 - from) / step * (1 + 1e-12)
  if steps >= LONGEST_RANGE then fail("a range may hold up to %d numbers", LONGEST_RANGE) end
  local range = {}
  for i = 0, steps do
    range[i + 1] = from + i * step
  end
  if
    math.type(range[#range]) == "float" and math.abs(range[#range] - to) < math.abs(step) * 1e-9
  then
    range[#range] = to + 0.0
  end
  return range
end

topics.describe(dpwb.range, {
  name = "range",
  call = "(from, to, step)",
  summary = "Lists the numbers from one to another, both included, in steps of 1 or the given size.",
  returns = "A list of up to 100 million numbers.",
  example = [[
print(table.concat(dpwb.range(1, 5), " "))
print(table.concat(dpwb.range(1, 0, -0.25), " "))]],
})

dpwb.clock = session.clock

topics.describe(dpwb.clock, {
  name = "clock",
  call = "()",
  summary = "Reads the wall clock, for timing.",
  returns = "Seconds since some fixed moment.",
  example = [[
local start = dpwb.clock()
print(dpwb.clock() - start, "seconds")]],
})

local PARTS = {
  "data",
  "preprocess",
  "cluster",
  "classify",
  "mixture",
  "process",
  "dp",
  "random",
  "metrics",
  "plot",
  "map",
  "progress",
}

return setmetatable(dpwb, {
  parts = PARTS,
  __index = function(_, name)
    for _, part in ipairs(PARTS) do
      if part == name then dpwb[name] = require("dpwb." .. name) end
    end
    return rawget(dpwb, name)
  end,
})
