local dpwb = require "dpwb"
local t = require "testing"

local select_variables = dpwb.mixture.select_variables
local FEW = { 1, 2, 3 }

-- A frame of standard normal noise, each row of which `shape` may change.
local function simulate(rows, columns, shape)
  local matrix = t.matrix(rows, columns, function()
    return dpwb.random.normal()
  end)
  for i, row in ipairs(matrix) do
    if shape then shape(row, i % 3) end
  end
  return dpwb.data.frame(matrix)
end

-- Three clusters in V2 and V4. V1 follows V2, V5 follows the noise in V3.
local function planted(rows)
  return simulate(rows or 240, 5, function(row, group)
    row[2], row[4] = row[2] + (group == 1 and 8 or 0), row[4] + (group == 2 and 8 or 0)
    row[1], row[5] = 2 * row[1] + row[2], row[5] + row[3]
  end)
end

local function sorted(names)
  local list = { table.unpack(names) }
  table.sort(list)
  return list
end

local function sum(count, term)
  local total = 0
  for i = 1, count do
    total = total + term(i)
  end
  return total
end

local function centered_product(a, b)
  local mean_a, mean_b = 0, 0
  for i = 1, #a do
    mean_a, mean_b = mean_a + a[i] / #a, mean_b + b[i] / #a
  end
  return sum(#a, function(i)
    return (a[i] - mean_a) * (b[i] - mean_b)
  end)
end

local function normal_bic(squares, rows, parameters)
  return -rows * (math.log(2 * math.pi * squares / rows) + 1) - parameters * math.log(rows)
end

for _, direction in ipairs { "forward", "backward" } do
  for _, search in ipairs { "greedy", "headlong" } do
    local options = { direction = direction, search = search, groups = FEW }
    local name = direction .. " " .. search

    t.test(name .. " leaves out noise and redundant columns", function()
      local found = select_variables(planted(), options)
      t.equal(sorted(found.variables), { "V2", "V4" })
      t.equal(found.left_out, { "V1", "V3", "V5" })
      t.equal(found.fit.columns, found.variables)
      t.equal(found.fit.sizes, { 80, 80, 80 })
    end)

    t.test(name .. " keeps all columns where all matter", function()
      local x = simulate(150, 3, function(row, group)
        row[group + 1] = row[group + 1] + 6
        row[1] = row[1] * (group == 1 and 0.2 or 1)
        row[2] = row[2] * (group == 2 and 0.2 or 1)
        row[3] = row[3] * (group == 0 and 0.2 or 1)
      end)
      local found = select_variables(x, options)
      t.equal(sorted(found.variables), { "V1", "V2", "V3" })
      t.equal(found.bic, found.fit.bic)
    end)

    t.test(name .. " claims no clusters in six columns of noise", function()
      for _, rows in ipairs { 25, 150 } do
        local found = select_variables(simulate(rows, 6), options)
        t.equal(found.variables, {})
        t.equal(found.fit.groups, 1)
        t.contains(found, "no clusters")
      end
    end)
  end
end

t.test("noise has no clusters under the default options", function()
  t.equal(select_variables(simulate(100, 6)).variables, {})
end)

t.test("without one group in the range, some columns are chosen", function()
  t.equal(select_variables(simulate(60, 3), { groups = 2 }).fit.groups, 2)
end)

t.test("one informative column is chosen alone", function()
  for _, columns in ipairs { 1, 4 } do
    local x = simulate(200, columns, function(row, group)
      row[columns] = row[columns] + 7 * group
    end)
    local found = select_variables(x, { groups = FEW })
    t.equal(found.variables, { "V" .. columns })
    t.equal(found.fit.model, "E")
  end
end)

t.test("gains and the overall BIC follow the formulas", function()
  local x = planted():select { "V1", "V2" }
  local y, chosen, rows = x:column "V1", x:column "V2", #x
  local found = select_variables(x, { groups = { 1, 2 }, models = "VVV" })
  local alone = dpwb.mixture.fit(chosen, { model = "V", groups = 2 }).bic
  local both = dpwb.mixture.fit(x, { model = "VVV", groups = 2 }).bic
  local squares = centered_product(chosen, chosen)
  local residual = centered_product(y, y) - centered_product(y, chosen) ^ 2 / squares
  local regression = normal_bic(residual, rows, 3)
  local gain = both - alone - regression
  t.equal(found.steps:column "action", { "add", "add", "remove", "add" })
  t.equal(found.steps:column "variable", { "V2", "V1", "V1", "V1" })
  t.equal(found.steps:column "decision", { "taken", "forced", "taken", "refused" })
  local first = alone - normal_bic(squares, rows, 2)
  t.near(found.steps:column "gain", { first, gain, -gain, gain }, 0.2)
  t.near(found.bic, alone + regression, 0.01)
end)

-- The subsets that R's clustvarsel 2.3.5 chooses, forward and greedy, with 1 to 5 groups.
for name, expected in pairs {
  wine = { "Flavanoids", "Hue", "Intensity", "Malic", "OD280", "Proline" },
  crabs = { "BD", "CW", "FL", "RW" },
  banknote = { "Bottom", "Diagonal", "Left", "Top" },
} do
  t.test("the columns of " .. name .. " are clustvarsel's", function()
    local x = dpwb.data.example(name):drop "Class"
    t.equal(sorted(select_variables(x, { groups = dpwb.range(1, 5) }).variables), expected)
  end)
end

t.test("units change no choice, and weights count as repeated rows", function()
  local x, weights, twice = planted(90), {}, {}
  for i = 1, #x do
    weights[i], twice[i], twice[#x + i] = 2, i, i
  end
  local repeated = select_variables(x:take(twice), { groups = FEW })
  local scaled = x:with("V3", function(row)
    return 1e9 + 1e6 * row.V3
  end)
  local weighted = select_variables(scaled, { groups = FEW, row_weights = weights })
  t.equal(sorted(weighted.variables), sorted(repeated.variables))
  t.near(weighted.bic, repeated.bic - 2 * #twice * math.log(1e6), 0.1)
end)

t.test("a column that is the sum of two others is not chosen with both", function()
  local x = planted(120):select { "V2", "V3", "V4" }
  x = x:with("total", function(row)
    return row.V2 + row.V4
  end)
  for _, direction in ipairs { "forward", "backward" } do
    local found = select_variables(x, { groups = FEW, direction = direction })
    t.equal(#found.variables, 2)
    t.equal(found.fit.sizes, { 40, 40, 40 })
  end
end)

t.test("more columns than rows, t models and a threshold", function()
  local x = simulate(45, 50, function(row, group)
    row[7] = row[7] + 12 * group
  end)
  local options = { groups = FEW, family = "teigen", models = { "CICC", "CIIC" }, threshold = 15 }
  local found = select_variables(x, options)
  t.equal(found.variables, { "V7" })
  t.equal(found.fit.family, "teigen")
end)

t.test("on very few rows, plain clusters are not lost to a larger set that fits chance", function()
  for _ = 1, 3 do
    local x = simulate(21, 24, function(row, group)
      row[1] = row[1] + 20 * group
    end)
    t.contains(select_variables(x, { groups = FEW }).variables, "{V1")
  end
end)

t.test("full covariances can be asked for where only some columns could have them", function()
  local x = simulate(45, 50, function(row, group)
    row[7] = row[7] + 12 * group
  end)
  t.contains(select_variables(x, { groups = FEW, models = "EEE" }).variables, "{V7")
end)

t.test("the result prints its steps and its choice", function()
  local found = select_variables(planted(), { groups = { 1, 2, 3, 4 } })
  t.contains(found, "forward, greedy", "240 rows of 5 columns, standardized", "refused")
  t.contains(found, "Chosen: " .. table.concat(found.variables, ", "), "with 3 groups")
end)

local function with_gaps(x, fraction)
  for _, name in ipairs(x:names()) do
    x = x:with(name, function(row)
      return math.random() > fraction and row[name]
    end)
  end
  return x
end

t.test("gaps do not make a redundant column look informative", function()
  for _, direction in ipairs { "forward", "backward" } do
    local x = with_gaps(planted(900), 0.25)
    local found = select_variables(x, { groups = FEW, direction = direction })
    t.equal(sorted(found.variables), { "V2", "V4" })
    t.equal(found.fit.groups, 3)
  end
  t.equal(select_variables(with_gaps(simulate(150, 5), 0.2), { groups = FEW }).variables, {})
end)

local function normal_density(x, mean, variance)
  return math.exp(-(x - mean) ^ 2 / (2 * variance)) / math.sqrt(2 * math.pi * variance)
end

t.test("a regression with gaps integrates a missing predictor over the mixture", function()
  local rows, whole = 600, 400
  local x = simulate(rows, 2, function(row, group)
    row[1] = row[1] + (group == 0 and 12 or 0)
    row[2] = row[1] + 3 * row[2]
  end)
  local complete = x:take(dpwb.range(1, whole))
  local a, b, y = complete:column "V1", complete:column "V2", x:column "V2"
  local gapped = table.move(a, 1, whole, 1, require("dpwb.lists").filled(rows, false))
  local found = select_variables(x:with("V1", gapped), { groups = { 1, 2 } })
  t.equal(found.variables, { "V1" })
  local slope = centered_product(a, b) / centered_product(a, a)
  local variance = (centered_product(b, b) - slope * centered_product(a, b)) / whole
  local intercept = sum(whole, function(i)
    return (b[i] - slope * a[i]) / whole
  end)
  local loglik = sum(rows, function(i)
    if i <= whole then return math.log(normal_density(b[i], intercept + slope * a[i], variance)) end
    return math.log(sum(2, function(g)
      local own = found.fit.components[g]
      local spread = slope ^ 2 * own.covariance[1][1] + variance
      return own.weight * normal_density(y[i], intercept + slope * own.mean[1], spread)
    end))
  end)
  local parameters = found.fit.parameter_count + 3
  -- The line of the complete rows is not quite the best for all rows.
  t.near(found.bic, 2 * (found.fit.loglik + loglik) - parameters * math.log(rows), 3)
end)

-- Two classes show in the answers of V2, V4, V6 and V8. The others are coins.
local function survey(rows)
  return simulate(rows, 8, function(row, group)
    for j = 1, 8 do
      local shift = j % 2 == 1 and 0 or group == 0 and 1.2 or -1.2
      row[j] = row[j] + shift > 0 and "yes" or "no"
    end
  end)
end

local function independent_bic(cells, rows)
  local counts = { yes = 0, no = 0 }
  for _, cell in ipairs(cells) do
    if cell then counts[cell] = counts[cell] + 1 end
  end
  local present = counts.yes + counts.no
  local loglik = counts.yes * math.log(counts.yes / present)
    + counts.no * math.log(counts.no / present)
  return 2 * loglik - math.log(rows)
end

t.test("categories that tell nothing are left out, as independent", function()
  for _, direction in ipairs { "forward", "backward" } do
    local x = with_gaps(survey(500), 0.1)
    local found = select_variables(x, { categorical = "all", groups = FEW, direction = direction })
    t.equal(sorted(found.variables), { "V2", "V4", "V6", "V8" })
    local rest = sum(4, function(k)
      return independent_bic(x:column(found.left_out[k]), #x)
    end)
    t.near(found.bic, 2 * found.fit.loglik - 9 * math.log(#x) + rest, 1e-6)
  end
  local coins = survey(500):select { "V1", "V3", "V5", "V7" }
  t.equal(select_variables(coins, { categorical = "all", groups = FEW }).variables, {})
end)

t.test("the clusters of a mixed table may lie in its categories or in its numbers", function()
  local x = survey(400)
  local options = { categorical = x:names(), counts = "visits", groups = FEW }
  x = x:with("visits", function()
    return math.random(0, 5)
  end)
  x = x:with("a", dpwb.random.normal { count = #x }):with("b", dpwb.random.normal { count = #x })
  t.equal(sorted(select_variables(x, options).variables), { "V2", "V4", "V6", "V8" })
  local turns = {}
  for i = 1, 240 do
    turns[i] = i % 2
  end
  local numbers = planted():with("turn", turns)
  numbers = with_gaps(numbers:with("answer", survey(240):column "V1"), 0.1)
  local found = select_variables(numbers, { categorical = "answer", groups = FEW })
  t.equal(sorted(found.variables), { "V2", "V4" })
end)

t.test("bad input names its cause", function()
  local iris = dpwb.data.example "iris"
  local function refuses(x, options, ...)
    t.fails(function()
      select_variables(x, options)
    end, "selection_test.lua", ...)
  end
  local x = iris:drop "Class"
  refuses(iris, nil, 'column "Class" holds text')
  refuses(x:with("one", 1), nil, 'column "one" is constant')
  refuses(x, { direction = "forwards" }, 'did you mean "forward"')
  refuses({ 0, 0, 1, 1, 0, 1 }, { groups = 3 }, "no mixture of two groups or more fits")
  refuses(x, { groups = 1 }, 'option "groups" must include a number above 1')
  refuses(x, { groups = 151 }, 'option "groups" asks for 151 groups')
  refuses(x, { family = "pgmm" }, 'option "family" must be "mclust" or "teigen"')
  refuses(x, { models = "pgmm:UUU" }, "is a factor model")
  refuses(simulate(10, 101), { direction = "backward" }, "at most 100 columns")
end)

t.test("many informative columns are all chosen, by few fits", function()
  local Subset = require "dpwb.mixture.selection.subset"
  local x = simulate(150, 22, function(row, group)
    for j = 1, 20 do
      row[j] = row[j] + (j % 3 == group and 3 or 0)
    end
  end)
  local new, search, sets, whole_grids = Subset.new, Subset.search, 0, 0
  function Subset.new(...)
    sets = sets + 1
    return new(...)
  end
  function Subset.search(self, effort, chosen)
    if #self.columns > 6 and not chosen then whole_grids = whole_grids + 1 end
    return search(self, effort, chosen)
  end
  local selection = select_variables(x, { groups = FEW })
  Subset.new, Subset.search = new, search
  t.equal(sorted(selection.variables), sorted(x:drop("V21", "V22"):names()))
  t.equal(whole_grids, 1) -- that of the result
  assert(sets < 300, sets) -- to try every move at every step takes over 400
end)
