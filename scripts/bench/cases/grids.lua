local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local inputs = require "inputs"
local report = require "report"

local SIX = contest.CLASSIC_SIX

-- `groups` and `factors` are the most; a family's hold for its data sets that give none.
local FAMILIES = {
  {
    name = "mclust",
    groups = 9,
    must = 3,
    aim = 10,
    { "wine" },
    { "banknote" },
    { "crabs" },
    { "olive" },
  },
  { name = "teigen", groups = 5, must = 10, aim = 30, { "wine" }, { "banknote" }, { "crabs" } },
  {
    name = "pgmm",
    groups = 4,
    must = 10,
    aim = 40,
    { "wine", factors = 3 },
    { "banknote", factors = 2 },
    { "crabs", factors = 2 },
    { "olive", factors = 3 },
  },
  {
    name = "mmtfa",
    groups = 4,
    must = 50,
    aim = 200,
    { "wine", models = SIX, groups = 5, factors = 5, must = 30 },
    { "banknote", models = SIX, factors = 2 },
    { "olive", models = SIX, factors = 3 },
    { "wine", factors = 3, is_long = true },
  },
}

---@param family table
---@param set table
---@return number[] seconds on one thread and on two
---@return number? theirs
local function measure(family, set)
  local x, groups = inputs.bundled(set[1]), bench.size(set.groups or family.groups, 2)
  local factors = set.factors and bench.size(set.factors, 1)
  local grid = {
    family = family.name,
    models = set.models,
    groups = dpwb.range(1, groups),
    factors = factors and dpwb.range(1, factors),
  }
  local seconds, winner = contest.ours(x, grid, 2)
  local work = ("%s, %d models, G ≤ %d"):format(
    set[1],
    #(set.models or dpwb.mixture.models(family.name)),
    groups
  )
  local row = {
    work = work .. (factors and ", q ≤ " .. factors or ""),
    ours = seconds,
    against = family.name,
    must = set.must or 1,
  }
  report.add(contest.judge(row, winner.bic, contest.theirs(x, grid, 2)))
  return { contest.ours(x, grid, 1), seconds }, row.theirs
end

---@param values number[]
---@return number?
local function geometric_mean(values)
  local product = 1
  for _, value in ipairs(values) do
    product = product * value
  end
  return values[1] and product ^ (1 / #values)
end

---@param family table
local function compare(family)
  local one, two, theirs = {}, {}, {}
  for _, set in ipairs(bench.size(family, { family[2] })) do
    if bench.options.long or not set.is_long then
      local seconds, peer_seconds = measure(family, set)
      one[#one + 1], two[#two + 1], theirs[#theirs + 1] = seconds[1], seconds[2], peer_seconds
    end
  end
  local row = { against = family.name, theirs = geometric_mean(theirs) }
  row.work, row.ours = "geometric mean, dpwb on one thread", geometric_mean(one)
  report.add(row)
  row.work, row.ours, row.must, row.aim =
    "geometric mean", geometric_mean(two), family.must, family.aim
  report.add(row)
end

---@type bench.Case
return {
  summary = "Default searches of whole grids on the bundled data, on two threads.",
  run = function()
    for _, family in ipairs(FAMILIES) do
      compare(family)
    end
  end,
}
