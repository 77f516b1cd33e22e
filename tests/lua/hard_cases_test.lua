-- Inputs on which clustering tools are known to fail, under default options.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local t = require "testing"

local mixture, ari = dpwb.mixture, dpwb.metrics.ari
local iris = dpwb.data.example("iris"):numeric()
local wine = dpwb.data.example("wine"):numeric()

local function generate(rows, columns, cell)
  return dpwb.data.frame(t.matrix(rows, columns, cell))
end

local function normal()
  return dpwb.random.normal()
end

local function changed(frame, change)
  return generate(#frame, #frame:names(), function(i, j)
    return change(frame:row(i)[j], j)
  end)
end

local function halves(first, second)
  local labels = {}
  for i = 1, first + second do
    labels[i] = i <= first and 1 or 2
  end
  return labels
end

local function name_of(fit)
  return ("%s %d"):format(fit.model, fit.groups)
end

local function check_statuses(grid)
  for _, cell in ipairs(grid.cells) do
    local is_scored = cell.status == "ok" or cell.status == "not_converged"
    assert(is_scored or cell.status == "degenerate" or cell.status == "not_estimable")
    assert(is_scored and math.abs(cell.bic) < math.huge or not cell.loglik and #cell.reason > 0)
  end
end

local function check_variances(fit, least)
  for _, component in ipairs(fit.components) do
    for j, row in ipairs(component.covariance) do
      assert(row[j] > least, ("%s has a variance of %g"):format(name_of(fit), row[j]))
    end
  end
end

t.test("one column and one group give the sample's own moments", function()
  local fit = mixture.fit({ 1, 2, 3, 4, 5 }, { groups = 1 })
  t.near(fit.components[1].covariance[1][1], 2, 1e-12)
  t.near({ fit.loglik, fit.bic }, { -8.827561, -20.873997 }, 1e-6)
end)

t.test("a large offset costs no digits and changes no label", function()
  for _, standardize in ipairs { true, false } do
    local fit = mixture.fit({ 1e9 - 1, 1e9, 1e9 + 1 }, { groups = 1, standardize = standardize })
    t.near(fit.components[1].covariance[1][1], 2 / 3, 1e-12)
    local options = { model = "VVV", groups = 3, standardize = standardize }
    local shifted = changed(iris, function(value)
      return value + 1.7e9
    end)
    t.equal(mixture.fit(shifted, options).labels, mixture.fit(iris, options).labels)
  end
end)

t.test("units change the likelihood by their Jacobian, and nothing else", function()
  local plain = mixture.fit(iris)
  for _, factors in ipairs { { 1e-9, 1e-9, 1e-9, 1e-9 }, { 1, 1e6, 1, 1 } } do
    local fit = mixture.fit(changed(iris, function(value, j)
      return value * factors[j]
    end))
    t.equal({ name_of(fit), ari(fit.labels, plain.labels) }, { name_of(plain), 1 })
    local jacobian = math.log(factors[1] * factors[2] * factors[3] * factors[4])
    t.near(fit.loglik, plain.loglik - 150 * jacobian, 0.01)
  end
end)

t.test("the order of rows and columns changes no cell, and so no winner or partition", function()
  for _, x in ipairs { iris, wine } do
    local plain, order = mixture.grid(x), dpwb.random.shuffle(dpwb.range(1, #x))
    local grid = mixture.grid(x:take(order):select(dpwb.random.shuffle(x:names())))
    t.near(grid:frame():column "loglik", plain:frame():column "loglik", 1e-9)
    t.equal(grid:best():predict(x).labels, plain:best().labels)
  end
end)

t.test("a grid has the same bits on 1, 2 or 8 threads", function()
  local threads, tables = dpwb.threads(), {}
  for i, count in ipairs { 1, 2, 8 } do
    dpwb.threads(count)
    local grid = mixture.grid(iris, { family = "all", groups = { 1, 2, 3 } })
    tables[i] = grid:frame():column "loglik"
  end
  dpwb.threads(threads)
  t.equal(tables[2], tables[1])
  t.equal(tables[3], tables[1])
end)

-- A value that is rounded to steps of h has a variance of h^2 / 12 from that alone.
t.test("no component that sits on tied values wins", function()
  check_variances(mixture.fit(iris:select { iris:names()[3], iris:names()[4] }), 0.1 ^ 2 / 12)
  for _, family in ipairs { "mclust", "teigen", "pgmm" } do
    local items = generate(300, 4, function(i)
      return math.max(1, math.min(5, math.floor(2.8 + i % 2 * 1.4 + normal())))
    end)
    check_variances(mixture.fit(items, { family = family }), 1 / 12)
  end
  local clipped = generate(400, 3, function(_, j)
    return math.min(normal(), j == 1 and 1.645 or math.huge)
  end)
  check_variances(mixture.fit(clipped), 0.01)
end)

t.test(
  "no component sits on a detection limit, where a shared shape keeps it from collapse",
  function()
    local censored = generate(2000, 3, function(i, j)
      return math.max(0, 1 + normal() + (j > 1 and i % 2 * 4 or 0))
    end)
    check_variances(mixture.fit(censored, { model = "VEV" }), 0.015)
  end
)

t.test("one wild cell does not hide the groups", function()
  local x = generate(300, 4, function(i, j)
    return i == 1 and j == 1 and 1e10 or normal() + (i > 150 and 4 or 0)
  end)
  assert(ari(mixture.fit(x).labels, halves(150, 150)) > 0.98)
end)

t.test("a group of 1 in 2,000 rows is found, though starts come from a sample", function()
  for _, is_rare in ipairs {
    function(i)
      return i % 2000 == 0
    end,
    function(i)
      return i <= 30
    end,
  } do
    local x = generate(60000, 3, function(i, j)
      return normal() + (is_rare(i) and 9 or j == 1 and i % 2 * 5 or 0)
    end)
    t.equal(mixture.fit(x, { model = "VVV", groups = 3 }).sizes[3], 30)
  end
end)

t.test("copies of a few rows end in reasons, not in NaN", function()
  local twins = generate(100, 2, function(i, j)
    return i % 2 * j
  end)
  local grid = mixture.grid(twins, { family = { "mclust", "teigen" } })
  check_statuses(grid)
  for _, cell in ipairs(grid.cells) do
    assert(cell.groups == 1 or cell.reason, "two distinct rows were fitted by several groups")
  end
  local spike = generate(60, 2, function(i)
    return i <= 30 and normal() or 10
  end)
  grid = mixture.grid(spike, { family = { "mclust", "teigen" } })
  check_statuses(grid)
  check_variances(grid:best "bic", 1e-3)
  t.fails(function()
    mixture.fit(spike, { model = "VVV", groups = 2, initial = halves(30, 30) })
  end, "no spread")
end)

t.test("a constant column is named, and so is one too small to square", function()
  t.fails(function()
    mixture.fit(iris:with("flat", 0.1))
  end, '"flat"', "constant")
  for _, offset in ipairs { 0, 5.8 } do
    t.fails(function()
      mixture.fit(iris:with("tiny", function(row)
        return (row[1] - offset) * 1e-170
      end))
    end, '"tiny"', "too small to square")
  end
end)

-- mclust 6.0.0 gives this BIC. The setosa flowers have 29 of their 50 petal widths at 0.2.
t.test("a frequent value that rounding explains is no reason to refuse a fit", function()
  t.near(mixture.fit(iris, { model = "VVI", groups = 2 }).bic, -857.55, 0.05)
end)

t.test("unrounded values are never taken for tied ones", function()
  local x = dpwb.data.simulate { rows = 20000, columns = 5, groups = 2, seed = 1 }
  for seed = 1, 6 do
    t.equal(mixture.fit(x, { model = "VVV", groups = 3, seed = seed }).groups, 3)
  end
  local steps = generate(10, 2, function(i, j)
    return i + i // 6 * 20 + math.sin(i * i) / 4 + (j - 1) * 0.01 * math.cos(i ^ 3)
  end)
  t.equal(mixture.fit(steps, { model = "EEE", groups = 2 }).sizes, { 5, 5 })
  local level, slope
  local spectra = generate(60, 12, function(i, j)
    if j == 1 then
      level, slope = normal() + i % 2 * 8, normal()
    end
    return level + slope * j / 12 + 1e-5 * normal()
  end)
  for _, model in ipairs { "EEE", "VVV", "pgmm:UUU" } do
    local options = { model = model, groups = 2, factors = model == "pgmm:UUU" and 2 or nil }
    t.equal(#mixture.fit(spectra, options).columns, 12)
  end
end)

t.test("each way to sit on tied values has its own reason", function()
  local function reason(x, initial)
    return mixture.grid(x, { models = "V", initial = initial }).cells[1].reason
  end
  local ratings, heaped = {}, {}
  for i = 1, 200 do
    ratings[i] = i <= 100 and 10 + math.floor(3 * normal()) or i <= 193 and 30 or 31
    heaped[i] = i <= 100 and 10 + 3 * normal() or i <= 190 and 30 or 30 + 0.1 * normal()
  end
  t.contains(reason(ratings, halves(100, 100)), "narrower than the rounding")
  t.contains(reason(heaped, halves(100, 100)), "one frequent value")
end)

t.test("groups that start out equal are refused, and a warm start keeps its order", function()
  local faithful = dpwb.data.example "faithful"
  for _, first in ipairs { 0.5, 0.3 } do
    t.fails(function()
      local even = t.matrix(#faithful, 2, function(_, g)
        return g == 1 and first or 1 - first
      end)
      mixture.fit(faithful, { model = "VVV", initial = even })
    end, "equal at the start")
  end
  local fit, weights = mixture.fit(faithful, { model = "VVV", groups = 2 }), {}
  for i, label in ipairs(fit.labels) do
    weights[i] = label == 2 and 3 or 1
  end
  for _, initial in ipairs { fit, fit.posterior } do
    local again = mixture.fit(faithful, { model = "VVV", initial = initial, row_weights = weights })
    assert(again.components[1].weight < again.components[2].weight)
    t.near(again.components[1].mean, fit.components[1].mean, 0.3)
  end
end)

t.test("only different starts count, and one that every method makes counts once", function()
  local x = generate(100, 2, function(i)
    return normal() + i % 2 * 100
  end)
  local fit = mixture.fit(x, { model = "VVV", groups = 2 })
  assert(fit.hits >= 1 and fit.starts <= 6, fit.starts)
  fit = mixture.fit(x, { model = "VVV", groups = 1 })
  t.equal({ fit.hits, fit.starts }, { 1, 1 })
end)

t.test("each cell of a small grid is as good as a lone fit", function()
  local behind = 0
  for seed = 1, 30 do
    local x = generate(80, 1, function(i)
      return i <= 7 and normal() / 4 - 7
        or i <= 10 and normal() / 2 + 8
        or dpwb.random.t(4) + i % 2 * 2
    end)
    for _, cell in ipairs(mixture.grid(x, { groups = dpwb.range(1, 6), seed = seed }).cells) do
      local options = { model = cell.model, groups = cell.groups, seed = seed }
      local is_fit, lone = pcall(mixture.fit, x, options)
      if is_fit and lone.loglik > (cell.loglik or -math.huge) + 0.1 then behind = behind + 1 end
    end
  end
  assert(behind < 0.02 * 30 * 12, behind) -- either search misses an optimum now and then
end)

t.test("neither a wild row nor a rounded ratio passes for such a column", function()
  local wild = generate(300, 3, function(i, j)
    return i == 1 and j < 3 and 999999999 or normal() + (i > 150 and 6 or 0)
  end)
  assert(ari(mixture.fit(wild, { groups = 3 }).labels, halves(150, 150)) > 0.98)
  local sugars = generate(300, 3, function(i, j)
    return j == 1 and 40 + normal() / 2
      or j == 2 and 32 + normal() / 2
      or normal() + (i > 150 and 8 or 0)
  end):with("ratio", function(row)
    return math.floor(100 * row[1] / row[2]) / 100
  end)
  t.equal(ari(mixture.fit(sugars, { model = "VVV", groups = 2 }).labels, halves(150, 150)), 1)
end)

t.test("wide noise has no full covariance, and one group", function()
  local grid = mixture.grid(generate(20, 50, normal), { family = "all", groups = { 1, 2, 3 } })
  for _, cell in ipairs(grid.cells) do
    local name = cell.family .. ":" .. cell.model
    if name == "mclust:VVV" or name == "mclust:EEE" then t.equal(cell.status, "not_estimable") end
    if cell.groups == 1 and (cell.factors or name == "mclust:VVI") then
      assert(cell.loglik, name)
    end
  end
  t.equal(grid:best("bic").groups, 1)
end)

t.test("heavy tails on wide noise never win by a collapse", function()
  for _ = 1, 4 do
    local fit = mixture.fit(generate(20, 50, normal), { family = "mmtfa", groups = 2 })
    assert(fit.components[1].noise[1] > 1e-3, fit.components[1].noise[1])
  end
end)

t.test("on little data every cell has a status", function()
  local grid = mixture.grid(generate(25, 6, normal), { family = "all", factors = { 1, 2 } })
  t.equal(#grid.cells, 9 * (14 + 28 + 2 * (12 + 24)))
  check_statuses(grid)
end)

t.test("parallel cigars are told apart", function()
  local along, across
  local cigars = generate(300, 2, function(i, j)
    if j == 1 then
      along, across = 20 * normal(), 0.3 * normal() + (i > 150 and 3 or 0)
    end
    return (along + (j == 1 and across or -across)) / math.sqrt(2)
  end)
  local fit = mixture.fit(cigars)
  t.equal(fit.groups, 2)
  assert(ari(fit.labels, halves(150, 150)) > 0.95)
end)

t.test("a run on overlapping groups stops within its tolerance of the top", function()
  for _ = 1, 10 do
    local x = generate(400, 2, function(i)
      return normal() + (i > 300 and 1.3 or 0)
    end)
    for _, accelerate in ipairs { true, false } do
      local options = { model = "VVI", groups = 2, accelerate = accelerate, tolerance = 0.004 }
      local fit = mixture.fit(x, options)
      options.initial, options.tolerance, options.max_iterations = fit, 1e-9, 100000
      if fit.converged then t.near(fit.loglik, mixture.fit(x, options).loglik, 0.004) end
    end
  end
end)

-- A factor gains half the log determinant of the correlations that it explains: 1.6 a row on the
-- twelve weak columns, where the first principal component lies, and 3.4 on the three strong ones.
t.test("one factor goes where it gains most, not to the first principal component", function()
  local factor
  local x = generate(500, 15, function(_, j)
    factor = (j == 1 or j == 13) and normal() or factor
    local correlation = j <= 12 and 0.35 or 0.98
    return math.sqrt(correlation) * factor + math.sqrt(1 - correlation) * normal()
  end)
  local fit = mixture.fit(x, { model = "pgmm:UUU", groups = 1, factors = 1 })
  t.near(fit.components[1].noise[14], 0.02, 0.01)
end)

t.test("heavy tails do not collapse a factor model of wide data", function()
  local spectra = dpwb.data.example "mayonnaise"
  local class = spectra:column(1)
  local one_class = spectra:filter(function(row)
    return row[1] == class[1]
  end)
  local sets = { one_class:numeric() }
  for k = 1, 6 do
    table.insert(
      sets,
      generate(20 + k % 2 * 10, 50 + k % 2 * 50, function()
        return k > 2 and dpwb.random.t(3) or normal()
      end)
    )
  end
  for _, x in ipairs(sets) do
    local gaussian = mixture.fit(x, { family = "pgmm", model = "UUU", groups = 1, factors = 2 })
    local fit = mixture.fit(x, { family = "mmtfa", model = "UUUU", groups = 1, factors = 2 })
    local log_ratio = 0
    for j, noise in ipairs(fit.components[1].noise) do
      log_ratio = log_ratio + math.log(noise / gaussian.components[1].noise[j]) / #x:names()
    end
    t.near(log_ratio, 0, math.log(10), "the noise against the Gaussian model's")
  end
end)

t.test("labels, posterior and likelihood belong to the reported parameters", function()
  for _, family in ipairs { "mclust", "teigen", "pgmm", "mmtfa" } do
    for _, standardize in ipairs { true, false } do
      local options = { family = family, groups = 3, standardize = standardize }
      options.factors, options.max_iterations = family:find "m[mt]" and 2 or nil, 5
      local fit = mixture.fit(wine, options)
      t.equal(fit:predict(wine).labels, fit.labels)
      t.near(fit.loglik, by_hand.loglik(fit.components, wine), 1e-6)
    end
  end
end)

t.test("a wrong option is named", function()
  for expected, options in pairs {
    ['"gropus"'] = { gropus = 3 },
    ["not 0"] = { groups = 0 },
    ["not 2.5"] = { groups = 2.5 },
    ["150 rows"] = { groups = 151 },
  } do
    t.fails(function()
      mixture.fit(iris, options)
    end, expected, '"groups"')
  end
end)
