-- dpwb.cluster on planted groups, whose truth is known by construction.
local dpwb = require "dpwb"
local serialize = require "dpwb.serialize"
local t = require "testing"

local normal, ari = dpwb.random.normal, dpwb.metrics.ari
local CENTERS = { { 0, 0, 0 }, { 8, 0, 3 }, { 0, 8, 3 } }

-- A frame whose row i is of group (i - 1) % 3 + 1, and those groups.
local function planted(rows)
  dpwb.seed(7)
  local truth = {}
  local x = dpwb.data.frame(t.matrix(rows, 3, function(i, j)
    truth[i] = (i - 1) % 3 + 1
    return CENTERS[truth[i]][j] + normal()
  end))
  return x, truth
end

local function first(values, count)
  return table.move(values, 1, count, 1, {})
end

local function agrees_with_itself(found, x)
  local path = t.file "model.json"
  found:save(path)
  for _, model in ipairs { found, dpwb.mixture.load(path) } do
    local prediction = model:predict(x)
    t.equal(prediction.labels, found.labels)
    t.equal(prediction.posterior, found.posterior)
    t.equal({ model.groups, model.sizes }, { found.groups, found.sizes })
  end
end

local wine = dpwb.data.example "wine"
-- Every seed must find the cultivars. About half do so with more components than groups, and which
-- ones turns on the last bits.
local function cluster_wines_by_joining()
  for seed = 1, 12 do
    local result = dpwb.cluster(wine, { seed = seed })
    assert(result.groups == 3 and ari(result.labels, wine:column "Class") >= 0.9)
    if result.fit.groups > 3 then return result end
  end
  error "no seed gives a model that joins components"
end

local wines = cluster_wines_by_joining()

t.test("the wines come out as their cultivars, by a model that joins components", function()
  assert(wines.test.has_groups)
  agrees_with_itself(wines, wine)
  t.contains(
    wines,
    "high Proline",
    "Class lines up closely",
    "Barolo",
    ":cut(2) joins",
    "Left out (text)"
  )
end)

t.test("the likelihood of a fit with held powers is in the data's units", function()
  dpwb.seed(3)
  local x = dpwb.data.frame(t.matrix(300, 2, function()
    return math.exp(normal())
  end))
  local fit, sum = dpwb.cluster(x).fit, 0
  for _, value in ipairs(fit:predict(x).log_density) do
    sum = sum + value
  end
  t.near(fit.loglik, sum, 1e-6)
  t.near(fit.powers, { 0, 0 }, 0.15)
  t.near(fit.bic, 2 * sum - fit.parameter_count * math.log(300), 1e-6)
end)

t.test("a coarser cut joins whole groups, and a finer one has one more", function()
  local coarse, joined = wines:cut(2), {}
  for i, label in ipairs(wines.labels) do
    joined[label] = joined[label] or coarse.labels[i]
    assert(joined[label] == coarse.labels[i] or wines.posterior[i][label] < 2 / 3)
  end
  t.equal({ coarse.groups, wines:cut(4).groups, wines:cut(1).sizes[1] }, { 2, 4, 178 })
  assert(math.min(table.unpack(wines:cut(6).firmness)) < math.min(table.unpack(wines.firmness)))
end)

t.test("the eruptions are short or long", function()
  t.equal(dpwb.cluster(dpwb.data.example "faithful").groups, 2)
end)

t.test("one population is one group, though it is small, skewed, heavy-tailed or rated", function()
  local finds = 0
  for seed = 1, 4 do
    dpwb.seed(seed)
    local stretch
    for _, cells in ipairs {
      t.matrix(25, 8, function()
        return normal()
      end),
      t.matrix(200, 2, function()
        return math.exp(normal())
      end),
      t.matrix(200, 2, function()
        return 100 - math.exp(0.6 * normal())
      end),
      t.matrix(200, 3, function(_, j)
        stretch = j == 1 and 1 / math.sqrt(dpwb.random.gamma(2, 0.5)) or stretch
        return stretch * normal()
      end),
      t.matrix(200, 3, function()
        return math.floor(4.5 + normal())
      end),
    } do
      finds = finds + (dpwb.cluster(cells).groups > 1 and 1 or 0)
      finds = finds + (dpwb.mixture.fit(cells, { starts = 1 }).groups > 1 and 1 or 0)
    end
  end
  assert(finds <= 6, finds .. " of 40")
end)

t.test("a Gaussian mixture keeps its close groups, which the vote would join", function()
  dpwb.seed(103)
  local components = {}
  for g = 1, 5 do
    components[g] = { weight = 0.2, mean = {}, covariance = {} }
    for j = 1, 3 do
      components[g].mean[j] = 4.5 * normal()
      components[g].covariance[j] = math.exp(0.6 * normal())
    end
  end
  local found = dpwb.cluster((dpwb.mixture.new({ components = components }):sample(200)))
  t.equal(found.groups, 5)
end)

t.test("columns need no cleaning", function()
  local x, truth = planted(150)
  local dirty = x:with("site", "Oslo"):with("level", 4)
  dirty = dirty:with("k", dpwb.range(1, 150)):with("total", function(row)
    return row.V1 + row.V2
  end)
  dirty = dirty:with("dose", function(_, i)
    return i % 7 == 0 and -999 or i % 11 == 0 and 0 / 0 or 20 + normal()
  end)
  local found = dpwb.cluster(dirty)
  t.equal(ari(found.labels, truth), 1)
  t.equal({ #found.columns, found.levels.dose }, { 4, { -999 } })
  t.contains(found, "(constant): level", "(row numbers): k", "(text): site")
  agrees_with_itself(found, dirty)
end)

t.test("a wild row is named, and so is a new one", function()
  local x, truth = planted(150)
  x = x:with("V2", function(row, i)
    return i == 150 and 1e6 or row.V2
  end):with("name", function(_, i)
    return "jar " .. i
  end)
  local found = dpwb.cluster(x)
  t.equal({ found.outliers, found.labels[150], found.sizes[4] }, { { 150 }, "outlier", 1 })
  t.equal(ari(first(found.labels, 149), first(truth, 149)), 1)
  t.contains(found, "row 150 (jar 150) with V2 = 1000000")
  t.equal(found:predict({ { -500, 0, 0 } }).labels[1], "outlier")
  agrees_with_itself(found, x)
end)

t.test(
  "a row that is wild throughout leaves the columns in, and a matrix may have spare ones",
  function()
    local x = planted(90)
    local rows = t.matrix(90, 4, function(i, j)
      return j == 2 and 5 or i == 7 and 1e30 or x:row(i)[math.max(j - 1, 1)]
    end)
    local found = dpwb.cluster(rows)
    t.equal({ found.columns, found.outliers, found.groups }, { { "V1", "V3", "V4" }, { 7 }, 3 })
    agrees_with_itself(found, rows)
  end
)

t.test("a row that is wild only in its cells together is no group of its own", function()
  local x, truth = planted(150)
  x = x:append(dpwb.data.frame { { 30, -25, 30 } })
  local found = dpwb.cluster(x)
  t.equal({ found.groups, found.outliers, ari(first(found.labels, 150), truth) }, { 3, { 151 }, 1 })
  agrees_with_itself(found, x)
end)

t.test("a scattered background is outliers", function()
  local x, truth = planted(300)
  x = x:append(dpwb.data.frame(t.matrix(200, 3, function()
    return dpwb.random.uniform(-20, 25)
  end)))
  local found = dpwb.cluster(x)
  assert(found.groups == 3 and ari(first(found.labels, 300), truth) > 0.95)
  t.near(#found.outliers, 200, 15)
  agrees_with_itself(found, x)
end)

t.test("there may be more than nine groups", function()
  dpwb.seed(2)
  local x = t.matrix(420, 2, function(i, j)
    return 12 * (j == 1 and i % 14 % 4 or i % 14 // 4) + normal()
  end)
  t.equal({ dpwb.cluster(x).groups, dpwb.mixture.fit(x, { model = "EII" }).groups }, { 14, 14 })
end)

-- Two factors cannot follow four pairs of columns, so the factor models make up for it with groups.
t.test("a panel does not climb past nine groups where another does better with few", function()
  dpwb.seed(1)
  local latent = t.matrix(400, 4, function(i)
    return 8 * (i % 2) + normal()
  end)
  local x = t.matrix(400, 8, function(i, j)
    return latent[i][(j + 1) // 2] + normal() / 20
  end)
  local best, most = { bic = -math.huge }, 0
  for _, cell in ipairs(dpwb.cluster(x):votes()) do
    if cell.family == "pgmm" and cell.bic > best.bic then best = cell end
    most = math.max(most, cell.groups)
  end
  assert(best.groups >= 6)
  t.equal(most, 9)
end)

t.test("a group of 0.1% is found among many rows", function()
  local truth = dpwb.mixture.new {
    components = {
      { weight = 0.599, mean = { 0, 0, 0, 0 }, covariance = 1 },
      { weight = 0.4, mean = { 6, 6, 0, 0 }, covariance = 1 },
      { weight = 0.001, mean = { 0, 0, 3.8, 0 }, covariance = 0.2 },
    },
  }
  local x = truth:sample(200000, { seed = 1 })
  local found = dpwb.cluster(x, { family = "mclust" })
  t.equal(found.groups, 3)
  t.near(found.sizes[3], 200, 50)
  t.contains(found, "then found 1 rare group")
  t.equal(found.traits[3][1].column, "V3")
  for seed = 1, 3 do
    local fit = dpwb.mixture.fit(x, { model = "VVI", groups = 3, seed = seed })
    t.near(fit.components[3].mean, { 0, 0, 3.8, 0 }, 0.2)
  end
end)

t.test("whole weights are repeated rows, and a row of weight 0 is only labelled", function()
  local x, truth = planted(90)
  local weights, repeated, fractions = {}, {}, {}
  for i = 1, 90 do
    weights[i], fractions[i] = i % 4, 0.5 + i % 4 / 3
    for _ = 1, weights[i] do
      table.insert(repeated, i)
    end
  end
  local found = dpwb.cluster(x, { row_weights = weights })
  t.equal(found.sizes, dpwb.cluster(x:take(repeated)).sizes)
  assert(ari(dpwb.cluster(x, { row_weights = fractions }).labels, truth) > 0.95)
end)

t.test("text is categories where it is named, or where there are no numbers", function()
  dpwb.seed(4)
  local answers, truth = dpwb.data.frame { id = dpwb.range(1, 200) }, {}
  for j = 1, 8 do
    answers = answers:with("q" .. j, function(_, i)
      truth[i] = i % 2
      return (math.random() < 0.9) == (i % 2 == j % 2) and "yes" or "no"
    end)
  end
  local found = dpwb.cluster(answers)
  assert(found.groups == 2 and ari(found.labels, truth) > 0.9)
  t.contains(found, " = yes (")
  agrees_with_itself(found, answers)
  local mixed = answers:with("age", function()
    return normal(40, 5)
  end)
  t.equal(dpwb.cluster(mixed).columns, { "age" })
  assert(ari(dpwb.cluster(mixed, { categorical = answers:drop("id"):names() }).labels, truth) > 0.9)
end)

t.test("wide rows go through their preprocessing, also in a saved model", function()
  dpwb.seed(5)
  local gain
  local x = t.matrix(40, 60, function(i, j)
    gain = j == 1 and math.exp(normal()) or gain
    return gain * (math.sin(j / 5) + i % 2 * math.cos(j / 3) + 0.1 * normal())
  end)
  local found = dpwb.cluster(x, { preprocess = "snv" })
  t.equal(found.sizes, { 20, 20 })
  agrees_with_itself(found, x)
end)

t.test("medians and Somers' D are those of the groups", function()
  local x = dpwb.data.frame { v = { 1.1, 1.3, 1.2, 1.6, 1.4, 9.2, 9.1, 9.7, 9.5, 9.4, 9.3, 9.9 } }
  local traits = dpwb.cluster(x, { groups = 2 }).traits
  t.near({ traits[1][1].strength, traits[1][1].median }, { 1, 9.4 }, 1e-12)
  t.near({ traits[2][1].strength, traits[2][1].median }, { -1, 1.3 }, 1e-12)
end)

t.test("the answer is the same on any threads, and after a checkpoint", function()
  local iris, threads = dpwb.data.example "iris", dpwb.threads()
  dpwb.threads(1)
  local found = dpwb.cluster(iris)
  dpwb.threads(3)
  t.equal(dpwb.cluster(iris).support, found.support)
  dpwb.threads(threads)
  local function item()
    return dpwb.cluster(iris)
  end
  local options = { checkpoint = t.file "study.checkpoint", trust_checkpoint = true }
  dpwb.map({ 1 }, item, options)
  local kept = dpwb.map({ 1 }, item, options)[1]
  for _, copy in ipairs { kept, (serialize.unpack(serialize.pack(found))) } do
    t.equal(copy:predict(iris).posterior, copy.posterior)
    t.equal(copy:cut(2).sizes, { 100, 50 })
  end
end)

t.test("plots take the answer", function()
  local path = t.file "figure.svg"
  dpwb.plot.profiles(wines):save(path)
  t.contains(t.read(path), "1 (", "3 (2")
  assert(not t.read(path):find "4 %(%d+%%%)", "a curve for each group, and not for each component")
  dpwb.plot.scatter(wine, { fit = wines }):save(path)
  dpwb.plot.criteria(wines):save(path)
  t.contains(t.read(path), "number of groups")
end)

t.test("what cannot be clustered, cut or loaded is refused with the cause", function()
  t.fails(function()
    dpwb.cluster { { 1, 2 } }
  end, "at least 2 rows")
  t.fails(function()
    dpwb.cluster { { 1.5 }, { 1.5 }, { 1.5 } }
  end, "no column of measurements", "(constant): V1")
  t.fails(function()
    wines:cut(100)
  end, "100 groups")
  local path = t.file "wines.json"
  wines:save(path)
  t.fails(function()
    dpwb.mixture.load(path):cut(2)
  end, "has no rows")
  local broken = t.read(path):gsub(',%s*"checksum":%s*"%x+"', ""):gsub('"checksum":%s*"%x+",', "")
  t.fails(function()
    dpwb.mixture.load(t.file("broken.json", (broken:gsub('("group_of":%s*%[%s*)%d', "%199"))))
  end, "is damaged", "group_of")
end)

t.test("the command runs it, and gives one grid's winner where a flag asks for that", function()
  local model, rows = t.file "command.json", t.file "rows.csv"
  local function labels(words)
    local output, status = t.shell(("$DPWB %s --output %s 2>&1"):format(words, rows))
    assert(status == 0, output)
    return dpwb.data.read_csv(rows):column "label", output
  end
  local iris = dpwb.data.example "iris"
  local found, output = labels("cluster data/iris.csv --seed 7 --save " .. model)
  t.equal(found, dpwb.cluster(iris, { seed = 7 }).labels)
  t.contains(output, "Class lines up", "--groups 2 joins")
  t.equal(labels("predict " .. model .. " data/iris.csv"), found)
  local grid = dpwb.mixture.grid(iris:drop "Class", { seed = 1 })
  t.equal(labels "cluster data/iris.csv --criterion bic", grid:best().labels)
  output = select(
    2,
    labels "cluster data/iris.csv --models EEE --groups 2 --noise --prior --heaps --transform power"
  )
  t.contains(output, "The winner by BIC", "uniform noise", "powers")
  t.contains(
    select(2, labels "cluster data/iris.csv --categorical Class --groups 3"),
    "Class = setosa"
  )
end)

t.test("clear groups in a few wide rows are not taken for one", function()
  for seed = 1, 3 do
    dpwb.seed(seed)
    local rows = t.matrix(24, 50, function(i)
      return 1.5 * (i % 3) + dpwb.random.normal()
    end)
    t.equal(dpwb.cluster(rows).test.has_groups, true)
  end
end)
