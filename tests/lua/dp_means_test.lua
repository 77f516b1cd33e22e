local dpwb = require "dpwb"
local t = require "testing"

local means, ari = dpwb.dp.means, dpwb.metrics.ari
local wine, iris = dpwb.data.example "wine", dpwb.data.example "iris"
local WINE = { x = wine:drop("Class"):standardize(), truth = wine:column "Class" }
local IRIS = { x = iris:drop "Class", truth = iris:column "Class" }
local METRICS = { "squared", "euclidean", "manhattan" }

-- Lambda; the count, objective and ARI of another implementation of the sequential algorithm; and
-- the objective of k-means at its best k, from 50 starts.
local FIGURES = {
  { WINE, 15, 18, 980.802066, 0.4342, 915.00 },
  { WINE, 20, 11, 1121.877930, 0.6748, 1003.12 },
  { WINE, 25, 9, 1183.745822, 0.6580, 1072.07 },
  { WINE, 30, 5, 1280.939250, 0.8769, 1137.07 },
  { WINE, 40, 1, 2341.000000, 0, 1241.30 },
  { IRIS, 1, 12, 36.436691, 0.3297, 33.75 },
  { IRIS, 4, 3, 90.851441, 0.7302, 62.02 },
  { IRIS, 8, 3, 102.851441, 0.7302, 86.45 },
}

local function rows_of(frame, transform)
  local rows = {}
  for i, row in ipairs(frame) do
    rows[i] = {}
    for j, value in ipairs(row) do
      rows[i][j] = transform and transform(value) or value
    end
  end
  return rows
end

local function distance(a, b, metric)
  local sum = 0
  for j = 1, #a do
    local gap = a[j] == a[j] and a[j] - b[j] or 0
    sum = sum + (metric == "manhattan" and math.abs(gap) or gap * gap)
  end
  return metric == "euclidean" and math.sqrt(sum) or sum
end

local function center_of(rows, metric)
  local center = {}
  for j = 1, #rows[1] do
    local values, sum = {}, 0
    for i, row in ipairs(rows) do
      values[i], sum = row[j], sum + row[j]
    end
    center[j] = sum / #rows
    if metric == "manhattan" then
      table.sort(values)
      center[j] = (values[(#rows + 1) // 2] + values[#rows // 2 + 1]) / 2
    end
  end
  return center
end

-- Kulis and Jordan's algorithm, as it is printed.
local function by_hand(rows, lambda, metric)
  local centers, labels = { center_of(rows) }, {}
  repeat
    local members, moved = {}, false
    for i, row in ipairs(rows) do
      local best, least = nil, math.huge
      for c, center in ipairs(centers) do
        local own = distance(row, center, metric)
        if own < least then
          best, least = c, own
        end
      end
      if least > lambda then
        table.insert(centers, row)
        best = #centers
      end
      moved, labels[i] = moved or labels[i] ~= best, best
      members[best] = members[best] or {}
      table.insert(members[best], row)
    end
    local kept, renamed = {}, {}
    for c = 1, #centers do
      kept[#kept + 1] = members[c] and center_of(members[c], metric)
      renamed[c] = #kept
    end
    for i, label in ipairs(labels) do
      labels[i] = renamed[label]
    end
    centers = kept
  until not moved
  return labels, centers
end

t.test("the sequential method gives the known figures, and the search beats k-means", function()
  for _, case in ipairs(FIGURES) do
    local data, lambda, groups, objective, agreement, of_k_means = table.unpack(case)
    local fit = means(data.x, { lambda = lambda })
    t.near({ fit.groups, fit.objective }, { groups, objective }, 1e-6)
    t.near(ari(fit.labels, data.truth), agreement, 1e-4)
    local found = means(data.x, { lambda = lambda, method = "search" }).objective
    assert(found <= of_k_means, ("%g at lambda %g"):format(found, lambda))
  end
end)

t.test("many rows give the printed algorithm's labels, far from 0 and in any units", function()
  local x = dpwb.data.simulate { rows = 1100, columns = 3, groups = 2 }
  for _, case in ipairs { { 1, 0 }, { 1, 9000 }, { 1e-25, 0 }, { 1e25, 0 } } do
    local rows = rows_of(x, function(value)
      return value * case[1] + case[2]
    end)
    for metric, lambda in pairs { squared = 11 * case[1] ^ 2, manhattan = 5 * case[1] } do
      local fit = means(rows, { lambda = lambda, metric = metric })
      local labels, centers = by_hand(rows, lambda, metric)
      assert(fit.iterations > 5)
      t.equal(fit.labels, labels)
      t.near(fit.centers, centers, 1e-9 * case[1])
    end
  end
end)

t.test("every kernel variant screens rows to the result of sweeps in full", function()
  local script = t.file(
    "screen.lua",
    [[
    local dpwb = require "dpwb"
    local x = dpwb.data.simulate { rows = 5000, columns = 2, groups = 2 }
    for metric, lambda in pairs { squared = 6, euclidean = 2.5, manhattan = 3 } do
      local screened = dpwb.dp.means(x, { lambda = lambda, metric = metric })
      local full = dpwb.dp.means(x, { lambda = lambda, metric = metric, tolerance = 1e-300 })
      assert(screened.iterations == full.iterations and full.iterations > 9)
      assert(table.concat(screened.labels, " ") == table.concat(full.labels, " "))
    end]]
  )
  local has_avx512 = t.shell("$DPWB --version"):find "avx512"
  for _, variant in ipairs { "", "DPWB_ARCH=baseline", has_avx512 and "DPWB_ARCH=avx2" } do
    t.equal({ t.shell(("%s $DPWB run %s 2>&1"):format(variant, script)) }, { "", 0 })
  end
end)

t.test("an emptied cluster is dropped, and the search leaves a trap", function()
  local fit = means({ -10, -10.1, 10, 10.1 }, { lambda = 25 })
  t.near({ fit.groups, fit.objective }, { 2, 50.01 }, 1e-9)
  local rows = { 0, 0.1, 10, 10.1 }
  t.near(means(rows, { lambda = 30 }).objective, 130.01, 1e-9)
  t.near(means(rows, { lambda = 30, method = "search" }).objective, 60.01, 1e-9)
end)

t.test("each metric has its own centre", function()
  local corners = { { 0, 0 }, { 2, 0 }, { 1, 9 } }
  local expected = { { 1, 3 }, { 1, 1 / math.sqrt(3) }, { 1, 0 } } -- the second is Fermat's point
  for m, metric in ipairs(METRICS) do
    t.near(means(corners, { lambda = 1000, metric = metric }).centers[1], expected[m], 1e-6)
  end
end)

t.test("the objective never rises, is what the centres give, and predict agrees", function()
  local rows = rows_of(IRIS.x)
  for _, metric in ipairs(METRICS) do
    local last = math.huge
    for _, options in ipairs {
      { max_iterations = 1 },
      { max_iterations = 2 },
      { tolerance = 0.5 },
      {},
      { method = "search", starts = 1 },
    } do
      options.lambda, options.metric = 1.7, metric
      local fit = means(rows, options)
      local objective = 1.7 * fit.groups
      for i, row in ipairs(rows) do
        objective = objective + distance(row, fit.centers[fit.labels[i]], metric)
      end
      t.near(fit.objective, objective, 1e-9)
      assert(objective <= last + 1e-9)
      t.equal(fit.converged, not options.max_iterations)
      if not (options.max_iterations or options.tolerance) then
        t.equal(fit:predict(rows).labels, fit.labels)
      end
      last = objective
    end
  end
end)

t.test("predict matches columns by name, and gives distances", function()
  local fit = means(dpwb.data.frame { a = { 0, 2, 20 }, b = { 0, 0, 5 } }, { lambda = 9 })
  local found = fit:predict(dpwb.data.frame({ { 3, 1, 7 }, { 5, 22, 7 } }, { "b", "a", "c" }))
  t.equal({ found.labels, found.distances }, { { 1, 2 }, { 9, 4 } })
end)

t.test("a hint finds three clean blobs by either method", function()
  local noise, rows, truth = dpwb.random.normal { count = 20000 }, {}, {}
  for i = 1, 10000 do
    truth[i] = math.random(3)
    rows[i] = { noise[i] + 20 * truth[i], noise[10000 + i] + 30 * (truth[i] % 2) }
  end
  for _, method in ipairs { "sequential", "search" } do
    t.equal(ari(means(rows, { groups_hint = 3, method = method }).labels, truth), 1)
  end
end)

t.test("stray rows do not use up a hint, but a rare cluster counts", function()
  assert(ari(means(WINE.x, { groups_hint = 3 }).labels, WINE.truth) > 0.7)
  local rows = {}
  for i = 1, 500 do
    rows[i] = dpwb.random.normal(i <= 4 and 40 or 20 * (i % 2), 1)
  end
  local sizes = { table.unpack(means(rows, { groups_hint = 3 }).sizes) }
  table.sort(sizes)
  t.equal(sizes, { 4, 248, 248 })
end)

t.test("a shift of 1.7e9 changes no label", function()
  local function labels(shift)
    local rows = rows_of(IRIS.x, function(value)
      return math.floor(10 * value + 0.5) + shift
    end)
    return means(rows, { lambda = 100.3 }).labels
  end
  t.equal(labels(1.7e9), labels(0))
end)

t.test("a tiny lambda gives each distinct row a cluster, or is refused past the limit", function()
  local x = dpwb.data.simulate { rows = 1500, columns = 3, groups = 3 }
  for _, metric in ipairs(METRICS) do
    for _, method in ipairs { "sequential", "search" } do
      local fit = means(x:append(x), { lambda = 1e-300, metric = metric, method = method })
      t.equal({ fit.groups, fit.cost, fit.converged }, { 1500, 0, true })
    end
  end
  t.equal(means(IRIS.x:append(IRIS.x):append(IRIS.x), { lambda = 1e-300 }).groups, 149)
  t.fails(function()
    means(x, { lambda = 1e-9, max_groups = 100 })
  end, "more than 100 clusters", "raise lambda or max_groups")
end)

t.test("one row, or equal rows, are one cluster", function()
  t.equal(means({ 5 }, { lambda = 2 }).objective, 2)
  t.equal(means({ 5, 5, 5 }, { groups_hint = 2, standardize = false }).groups, 1)
end)

t.test("a path has a row for each lambda", function()
  local path = dpwb.dp.means_path(IRIS.x, { lambdas = { 1, 4, 8 }, truth = IRIS.truth })
  t.equal(path:column "groups", { 12, 3, 3 })
  t.near(path:column "ari", { 0.3297, 0.7302, 0.7302 }, 1e-4)
  local counts = dpwb.dp.means_path(IRIS.x):column "groups"
  assert(counts[1] == 1 and counts[#counts] >= 20)
end)

t.test("bad input is refused by its cause", function()
  for _, case in ipairs {
    { IRIS.x, { lambda = 1, groups_hint = 2 }, "not both" },
    { IRIS.x, { lambda = 0 }, '"lambda" must be a number above 0' },
    { IRIS.x, { lamda = 1 }, '"lambda"' },
    { IRIS.x, { groups_hint = 151 }, "the data has 150 rows" },
    { IRIS.x, { lambda = 1, starts = 2 }, 'needs method = "search"' },
    { iris, { lambda = 1 }, 'column "Class" holds text' },
    { { { 1, 0 / 0 }, { 3, 0 / 0 } }, { lambda = 1 }, 'column "V2" has no values' },
    { { 1, 2, 3 }, { lambda = 1, row_weights = { 1, -1, 3 } }, 'item 2 of option "row_weights"' },
    { { 1, math.huge }, { lambda = 1 }, "infinite in row 2" },
    { { 1e200, -1e200 }, { lambda = 1 }, "too large to square" },
    { { 1e-170, 2e-170, 9e-170 }, { lambda = 1e-300 }, "too small to square" },
    { {}, { lambda = 1 }, "no rows" },
  } do
    t.fails(function()
      means(case[1], case[2])
    end, "dp_means_test.lua:", table.unpack(case, 3))
  end
end)

t.test("distances that are not squared may be tiny", function()
  local x = { 1e-170, 2e-170, 11e-170, 12e-170 }
  t.equal(means(x, { lambda = 3e-170, metric = "manhattan" }).labels, { 1, 1, 2, 2 })
end)

t.test("without lambda or a hint it finds as many clusters as there are", function()
  for _, groups in ipairs { 1, 4 } do
    local rows, truth = dpwb.data.simulate { rows = 300, columns = 10, groups = groups }
    local fit = means(rows)
    t.equal(fit.groups, groups)
    t.equal(ari(fit.labels, truth), 1)
  end
end)

t.test("saved centres predict the same bits, and a file that lacks some is refused", function()
  local path = t.file "centres.json"
  for _, options in ipairs { { groups_hint = 3 }, { lambda = 4, metric = "manhattan" } } do
    local fit = means(IRIS.x, options)
    fit:save(path)
    local loaded = dpwb.mixture.load(path)
    t.equal(loaded:predict(IRIS.x).distances, fit:predict(IRIS.x).distances)
    t.equal(loaded:predict(IRIS.x).labels, fit.labels)
    t.equal(tostring(loaded), tostring(fit))
  end
  local weighted = t.file "weighted.json"
  means({ 0, 1, 10 }, { lambda = 20, row_weights = { 5, 5, 0.1 } }):save(weighted)
  assert(tostring(dpwb.mixture.load(weighted)):find "in 10 rows")
  local json = require "dpwb.native.json"
  local whole = json.decode(t.read(path))
  whole.checksum = nil
  table.remove(whole.centers[2])
  t.fails(function()
    dpwb.mixture.load(t.file("short.json", json.encode(whole)))
  end, "is damaged", "centers")
end)

local function with_gaps(frame, fraction)
  return rows_of(frame, function(value)
    return math.random() < fraction and 0 / 0 or value
  end)
end

t.test(
  "with missing cells each row is at its nearest centre, and no centre can do better",
  function()
    local rows = with_gaps(IRIS.x, 0.15)
    for _, metric in ipairs(METRICS) do
      for _, method in ipairs { "sequential", "search" } do
        local fit = means(rows, { lambda = 3, metric = metric, method = method })
        local function cost_at(centers)
          local cost = 0
          for i, row in ipairs(rows) do
            cost = cost + distance(row, centers[fit.labels[i]], metric)
          end
          return cost
        end
        local centers, prediction = rows_of(fit.centers), fit:predict(rows)
        t.near(fit.cost, cost_at(centers), 1e-9)
        t.equal({ fit.converged, prediction.labels }, { true, fit.labels })
        for i, row in ipairs(rows) do
          for _, center in ipairs(centers) do
            assert(prediction.distances[i] <= math.min(3, distance(row, center, metric) + 1e-9))
          end
        end
        for _, center in ipairs(centers) do
          for j, value in ipairs(center) do
            for _, step in ipairs { -0.01, 0.01 } do
              center[j] = value + step
              assert(cost_at(centers) >= fit.cost - 1e-4, metric)
            end
            center[j] = value
          end
        end
      end
    end
  end
)

t.test("missing cells open no needless clusters, by lambda or by a hint", function()
  local rows, truth = {}, {}
  for i = 1, 600 do
    rows[i], truth[i] = {}, i % 4
    for j = 1, 40 do
      local cell = dpwb.random.normal(j % 4 == truth[i] and 20 or 0, 1)
      rows[i][j] = math.random() < 0.2 and 0 / 0 or cell
    end
  end
  for _, options in ipairs { { lambda = 180 }, { groups_hint = 4 } } do
    local fit = means(rows, options)
    t.equal({ fit.groups, ari(fit.labels, truth) }, { 4, 1 })
  end
end)

t.test("rows that lack the one telling column, or every column, are no cluster", function()
  local rows = { { 0 / 0, 0 / 0 } }
  for i = 2, 300 do
    local first = dpwb.random.normal(20 * (i % 2), 1)
    rows[i] = { i % 5 == 0 and 0 / 0 or first, dpwb.random.normal() }
  end
  local fit = means(rows, { lambda = 40 })
  t.equal({ fit.groups, #fit.labels, fit.sizes[1] + fit.sizes[2] }, { 2, 300, 299 })
end)

t.test("a row's weight counts it so many times", function()
  local weights, repeated = {}, {}
  for i = 1, #WINE.x do
    weights[i] = i % 4
    table.move({ i, i, i }, 1, weights[i], #repeated + 1, repeated)
  end
  for _, metric in ipairs(METRICS) do
    local lambda = ({ squared = 22, euclidean = 4.7, manhattan = 14 })[metric]
    local options = { lambda = lambda, metric = metric, standardize = true }
    local plain = means(WINE.x:take(repeated), options)
    options.row_weights = weights
    local weighted = means(WINE.x, options)
    assert(plain.groups > 3)
    t.equal(weighted.sizes, plain.sizes)
    t.near(weighted.centers, plain.centers, 1e-5)
    t.near(weighted.objective, plain.objective, 1e-6)
  end
  local light = means({ 0, 1, 10 }, { lambda = 20, row_weights = { 5, 5, 0.1 } })
  t.equal(light.groups, 1) -- a cluster would save 9 and cost 20
end)
