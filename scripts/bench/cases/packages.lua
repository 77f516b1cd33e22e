local Frame = require "dpwb.data.frame"
local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"
local sequence = require "dpwb.native.sequence"

-- A call from another language may cost this much more than in Lua: the larger of the two.
local MOST_FRACTION, MOST_SECONDS = 0.1, 0.002
-- Halfway between one copy of the cells and two, as the fit and its labels take memory too.
local MOST_COPIES = 1.5

local CALLERS = {
  { "Python, an array", peers.python_package, "rows" },
  { "Python, a frame", peers.python_package, "columns" },
  { "R, a data frame", peers.r_package, "columns" },
}

---The work of each task of the drivers, which ends with every row's label.
---@type table<string, fun(x: dpwb.Frame|dpwb.Sequence, groups: integer): fun(): dpwb.Sequence>
local TASKS = {}

---A second fit of the very same frame would reuse its summary, which a first call cannot.
---@param x any
---@return any
local function anew(x)
  return Frame.is(x) and x:select(x:names()) or x
end

function TASKS.cluster(x)
  return function()
    return dpwb.cluster(anew(x), { seed = 1 }).labels
  end
end

function TASKS.fit(x, groups)
  return function()
    return dpwb.mixture.fit(anew(x), { model = "VVV", groups = groups, seed = 1 }).labels
  end
end

function TASKS.predict(x, groups)
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = groups, seed = 1 })
  return function()
    return fit:predict(x).labels
  end
end

---@param task string
---@param x dpwb.Frame|dpwb.Sequence
---@param groups integer
---@return {seconds: number, sum: number}
local function time_in_lua(task, x, groups)
  local seconds, labels = bench.time(TASKS[task](x, groups))
  local sum = 0
  for _, label in ipairs(labels) do
    sum = sum + (tonumber(label) or 0)
  end
  return { seconds = seconds, sum = sum }
end

---NumPy's array is stored by rows, so in Lua it stands against a matrix and not a frame.
---@param task string
---@param sample bench.Sample
local function compare(task, sample)
  local in_lua = {
    rows = time_in_lua(task, sequence.matrix(sample.x --[[@as table]]), sample.groups),
    columns = time_in_lua(task, sample.x, sample.groups),
  }
  for _, caller in ipairs(CALLERS) do
    local seconds, sum = in_lua[caller[3]].seconds, in_lua[caller[3]].sum
    local result =
      caller[2]:run(task, { x = sample.x, groups = sample.groups, stored_by = caller[3] })
    report.add {
      work = ("%s, %s: %s"):format(task, inputs.shape(sample.x), caller[1]),
      ours = result and result.seconds,
      against = "Lua",
      theirs = result and seconds,
      kind = "cost",
      must = 1 + math.max(MOST_FRACTION, MOST_SECONDS / seconds),
      agrees = result and result.sum == sum,
      answer = result and "labels",
    }
  end
end

---@param x dpwb.Frame
local function count_copies(x)
  local limit = MOST_COPIES * #x * #x:names() * 8 / 1e6
  for _, caller in ipairs(CALLERS) do
    local result = caller[2]:run("memory", { x = x, stored_by = caller[3] })
    local work = ("the memory that a fit adds, %s: %s"):format(inputs.shape(x), caller[1])
    if result then report.memory(work, result, "one copy and the fit", limit) end
  end
end

---@type bench.Case
return {
  summary = "The same calls from Python, from R and in Lua, on one thread.",
  run = function()
    local small = inputs.overlapping(bench.size(200, 40), 4, 2)
    local large = inputs.overlapping(bench.size(1000000, 200), 10, 8)
    for _, task in ipairs { "fit", "predict", "cluster" } do
      compare(task, small)
    end
    compare("fit", large)
    compare("predict", large)
    count_copies(large.x)
  end,
}
