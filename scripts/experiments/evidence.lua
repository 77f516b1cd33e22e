-- Does the test for one more group keep its level, do intervals cover, and does fit:relate remove
-- the bias of plain labels? Each is tried on many samples from a known mixture.
--   dpwb run evidence.lua [SAMPLES [level|coverage|relate]]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"
local mixture = dpwb.mixture

local SAMPLES, ONLY = math.tointeger(arg[1]) or 1000, arg[2]

-- With 19 replicates a test rejects at 5% if none reaches the data.
local FEW, INTERVAL_REPLICATES = 19, 399

local ONE = mixture.new {
  components = { { weight = 1, mean = { 0, 0, 0 }, covariance = 1 } },
}

local TWO = mixture.new {
  components = {
    { weight = 0.65, mean = { 0, 0 }, covariance = { { 1, 0.4 }, { 0.4, 1 } } },
    { weight = 0.35, mean = { 4, 1 }, covariance = { 0.6, 1.5 } },
  },
}

---@param weight number
---@param chance number of a yes to each of five items
---@return table
local function class(weight, chance)
  local items = {}
  for j = 1, 5 do
    items["item" .. j] = { no = 1 - chance, yes = chance }
  end
  return { weight = weight, probabilities = items }
end

local CLASSES = mixture.new { components = { class(0.65, 0.2), class(0.35, 0.8) } }

---@param x dpwb.Frame
---@param change fun(cell: number): number
---@return dpwb.Frame
local function each_cell(x, change)
  for _, name in ipairs(x:names()) do
    x = x:with(name, function(row)
      return change(row[name])
    end)
  end
  return x
end

local function with_gap(cell)
  return math.random() < 0.1 and 0 / 0 or cell
end

local function rated(cell)
  return math.floor(1.2 * cell + 0.5)
end

---Each has a name, the truth, the rows, options, and perhaps a change to every cell.
---@type any[][]
local NULLS = {
  { "EEI, 1 group, 100 rows", ONE, 100, { model = "EEI" } },
  { "EEI, 1 group, 100 rows of ratings", ONE, 100, { model = "EEI", replicates = FEW }, rated },
  { "VII, 1 group, 100 rows with gaps", ONE, 100, { model = "VII", replicates = FEW }, with_gap },
  { "VVV, 2 groups, 150 rows", TWO, 150, { model = "VVV", replicates = FEW } },
  { "2 latent classes, 300 rows", CLASSES, 300, { categorical = "all", replicates = FEW } },
}

---The means over the samples of the numbers that `measure` returns.
---@param measure fun(sample: integer): number[]
---@return number[]
local function averages(measure)
  local means = {}
  for _, numbers in ipairs(dpwb.map(dpwb.range(1, SAMPLES), measure)) do
    for k, number in ipairs(numbers) do
      means[k] = (means[k] or 0) + number / SAMPLES
    end
  end
  return means
end

local function percent(is_so)
  return is_so and 100 or 0
end

local function level()
  report.heading "How often the test rejects a true null at 5%"
  local lines = {}
  for i, null in ipairs(NULLS) do
    local name, truth, rows, options, change = table.unpack(null)
    options.groups = truth.groups
    local rejected = averages(function(sample)
      local x = truth:sample(rows)
      options.seed = sample
      local tests = mixture.test_groups(change and each_cell(x, change) or x, options)
      return { percent(tests:column("p_value")[1] <= 0.05) }
    end)
    lines[i] = { name = name, rejected = rejected[1] }
  end
  print(report.table(lines, { { "null", "name" }, { "percent", "rejected", decimals = 1 } }))
end

---@type any[][]
local MODELS = {
  { "VVV, 400 rows", TWO, 400, { model = "VVV", groups = 2 } },
  { "latent classes, 600 rows", CLASSES, 600, { categorical = "all", groups = 2 } },
}

---For each parameter, whether its interval holds the true value.
---@param spread dpwb.Frame
---@param truth dpwb.Frame
---@return number[]
local function covers(spread, truth)
  local found, lower, upper = {}, spread:column "lower", spread:column "upper"
  for i, value in ipairs(truth:column "estimate") do
    found[i] = percent(lower[i] <= value and value <= upper[i])
  end
  return found
end

local function coverage()
  report.heading "How often 95% intervals cover, over the parameters"
  local lines = {}
  for _, model in ipairs(MODELS) do
    local name, truth, rows, options = table.unpack(model)
    local wanted = truth:frame()
    for _, method in ipairs { "resample", "weights", "parametric" } do
      local covered = averages(function(sample)
        local fit = mixture.fit(truth:sample(rows), options)
        local plan = { method = method, replicates = INTERVAL_REPLICATES, seed = sample }
        return covers(fit:bootstrap(nil, plan):frame(), wanted)
      end)
      local line =
        dpwb.data.frame({ p = covered }):summarize { statistics = { "mean", "min", "max" } }
      table.insert(lines, line:with("name", { name }):with("method", { method }):row(1))
    end
  end
  print(report.table(lines, {
    { "model", "name" },
    { "method", "method" },
    { "mean", "p_mean", decimals = 1 },
    { "least", "p_min", decimals = 1 },
    { "most", "p_max", decimals = 1 },
  }))
end

-- Their distance gives a relative entropy of 0.6.
local BLURRED = mixture.new {
  components = {
    { weight = 0.6, mean = { 0, 0, 0 }, covariance = 1 },
    { weight = 0.4, mean = { 1.34, 1.34, 1.34 }, covariance = 1 },
  },
}

---Two further columns: one whose mean is higher by 1 in the second group, and one whose is not.
---@param sample integer
---@return number[]
local function relate_once(sample)
  local x, groups = BLURRED:sample(1000)
  local others = ONE:sample(#x)
  others = others:with("same", others:column "V2"):with("higher", function(row, i)
    return row.V1 + groups[i]
  end)
  local fit = mixture.fit(x, { model = "EEI", groups = 2 })
  local relation = fit:relate(x, others:select { "higher", "same" }, { seed = sample })
  local plain = others:with("label", fit.labels):summarize({ by = "label" }):column "higher"
  local means = relation.means
  local sign = fit.components[2].mean[1] > fit.components[1].mean[1] and 1 or -1
  local low = sign > 0 and 1 or 2
  return {
    1 - fit.entropy / (#x * math.log(2)),
    sign * (plain[2] - plain[1]),
    sign * (means:column("estimate")[2] - means:column("estimate")[1]),
    percent(means:column("lower")[low] <= 1 and 1 <= means:column("upper")[low]),
    percent(relation.tests:column("p_value")[2] <= 0.05),
  }
end

local function relate()
  report.heading "A further column whose means differ by 1, on 1,000 rows"
  local names = {
    "relative entropy",
    "difference by plain labels",
    "difference by fit:relate",
    "percent of 95% intervals that cover",
    "percent of true nulls rejected at 5%",
  }
  local lines = {}
  for i, value in ipairs(averages(relate_once)) do
    lines[i] = { name = names[i], value = value }
  end
  print(report.table(lines, { { "figure", "name" }, { "mean", "value", decimals = 3 } }))
end

for name, part in pairs { coverage = coverage, level = level, relate = relate } do
  if name == (ONLY or name) then part() end
end
