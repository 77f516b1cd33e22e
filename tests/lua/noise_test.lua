-- The uniform component.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local t = require "testing"

local mixture, NaN = dpwb.mixture, 0 / 0

local function truth(noise)
  return mixture.new {
    components = {
      { weight = 0.5 * (1 - noise), mean = { 0, 0, 0 }, covariance = 1 },
      { weight = 0.3 * (1 - noise), mean = { 7, 0, 3 }, covariance = { 0.5, 1, 2 } },
      { weight = 0.2 * (1 - noise), mean = { 0, 7, 0 }, covariance = 0.5 },
    },
    noise = { weight = noise, low = { -20, -10, -15 }, high = { 20, 30, 15 } },
  }
end

local function rows_of(frame, change)
  return t.matrix(#frame, #frame:names(), function(i, j)
    return change and change(i, j) or frame:column(j)[i]
  end)
end

local function gap(i, j)
  return (i + 4 * j) % 11 == 0 and NaN
end

local function list(values)
  return table.move(values, 1, #values, 1, {})
end

local function fit_noise(x, options)
  options.model = options.model or "VVV"
  options.noise = options.noise or true
  return mixture.fit(x, options)
end

local function noise_density(noise, row)
  local density = noise.weight
  for j, cell in ipairs(row) do
    if cell == cell then density = density / (noise.high[j] - noise.low[j]) end
  end
  return density
end

local function loglik(fit, rows, weights)
  local total = 0
  for i, row in ipairs(rows) do
    local grouped = math.exp(by_hand.loglik(fit.components, { row }))
    total = total
      + (weights and weights[i] or 1) * math.log(grouped + noise_density(fit.noise, row))
  end
  return total
end

local x, labels = truth(0.3):sample(600, { seed = 1 })
local fit = fit_noise(x, { groups = 3 })

t.test("in every model the objective never falls, and is the likelihood by hand", function()
  for _, model in ipairs(planted.models()) do
    local rows, weights = planted.sample(model, 160), {}
    for _ = 1, 40 do
      table.insert(
        rows,
        t.matrix(1, planted.COLUMNS, function()
          return 60 * math.random() - 30
        end)[1]
      )
    end
    for i, row in ipairs(rows) do
      weights[i] = 1 + i % 2
      if i % 4 == 0 then row[i % 5 + 1] = NaN end
    end
    for _, accelerate in ipairs { true, false } do
      local name = model.family .. ":" .. model.name
      local own = fit_noise(rows, {
        model = name,
        groups = 2,
        factors = model.loadings and 1,
        row_weights = weights,
        accelerate = accelerate,
        max_iterations = 60,
        starts = 3,
      })
      for i = 2, #own.trace do
        assert(own.trace[i] >= own.trace[i - 1] - 1e-7, name .. " fell")
      end
      t.near(own.loglik, loglik(own, rows, weights), 1e-4, name)
      t.near(own.noise.weight, 0.2, 0.04, name)
    end
  end
end)

t.test("a large sample gives back its parameters, under a background of most rows", function()
  local wanted = truth(0.6)
  for _, model in ipairs { "VVI", "VVV" } do
    local found = fit_noise(wanted:sample(40000, { seed = 2 }), { model = model, groups = 3 })
    t.near(found.noise.weight, 0.6, 0.01)
    t.near(found.noise.volume, 40 * 40 * 30, 100)
    for g, component in ipairs(wanted.components) do
      t.near(found.components[g].weight, component.weight, 0.01)
      t.near(found.components[g].mean, component.mean, 0.08)
      t.near(found.components[g].covariance, component.covariance, 0.15)
    end
  end
end)

t.test("a shared covariance is that of the groups' rows, by their posteriors", function()
  local shared = fit_noise(x, { model = "EII", groups = 3, standardize = false, tolerance = 1e-9 })
  local squares, count = 0, 0
  for i, row in ipairs(rows_of(x)) do
    for g, component in ipairs(shared.components) do
      for j, cell in ipairs(row) do
        squares = squares + shared.posterior[i][g] * (cell - component.mean[j]) ^ 2
        count = count + shared.posterior[i][g]
      end
    end
  end
  t.near(shared.components[1].covariance[1][1], squares / count, 1e-5)
end)

t.test("the box is the columns' range, and its volume a parameter unless it is given", function()
  for j = 1, 3 do
    local cells = list(x:column(j))
    t.near(fit.noise.low[j], math.min(table.unpack(cells)), 1e-12)
    t.near(fit.noise.high[j], math.max(table.unpack(cells)), 1e-12)
  end
  local given = fit_noise(x, { groups = 3, noise = { volume = 5000 } })
  t.near(given.noise.volume, 5000, 1e-8)
  t.near(given.loglik, loglik(given, rows_of(x)), 1e-7)
  t.equal({ fit.parameter_count, given.parameter_count }, { 3 * 9 + 3 + 1, 3 * 9 + 3 })
end)

t.test("BIC finds the groups, and outliers are last in every table", function()
  local grid = mixture.grid(x, { models = { "VVI", "VVV" }, noise = true })
  t.equal({ grid:best().groups, #grid:best().components }, { 3, 3 })
  assert(math.max(table.unpack(list(grid:frame({ truth = labels }):column "ari"))) > 0.95)
  local outliers = 0
  for i, label in ipairs(fit.labels) do
    outliers = outliers + (label == "outlier" and 1 or 0)
    assert(label == "outlier" or fit.posterior[i][4] < 0.5)
  end
  t.equal(fit.sizes[4], outliers)
  t.contains(tostring(fit), "uniform noise", "outlier   " .. outliers)
  t.equal(fit:predict(x):frame():names()[5], "posterior_outlier")
  t.contains(tostring(dpwb.plot.scatter(x, { fit = fit })), "o 1", "' outlier")
end)

t.test("a wild cell costs its own row, in small data and in large", function()
  for _, count in ipairs { 150, 9000 } do
    local tame = truth(0.2):sample(count, { seed = 3 })
    local rows = rows_of(tame, function(i, j)
      return i == 7 and j == 1 and 1e10
    end)
    for _, model in ipairs { "EII", "VVV", "teigen:UUUU" } do
      local options = { model = model, groups = 3 }
      local without, with = fit_noise(tame, options), fit_noise(rows, options)
      t.equal(with.labels[7], "outlier")
      t.near(with.noise.log_volume, without.noise.log_volume, 0.05)
      t.near(with.scale, without.scale, 0.2)
      assert(dpwb.metrics.ari(with.labels, without.labels) > 0.95, model)
    end
  end
end)

t.test("a far group of many rows is not wild", function()
  local rows = t.matrix(300, 2, function(i, j)
    return j == 1 and i % 5 < 2 and 1000 or math.random()
  end)
  t.near(fit_noise(rows, { model = "EII", groups = 2 }).noise.high[1], 1000, 1e-9)
end)

-- Of twelve samples, how many a search fits as well as a run from the truth does.
local function count_found(source, model, draw)
  local found = 0
  for seed = 1, 12 do
    local rows = draw(seed)
    local is_fitted, own = pcall(fit_noise, rows, { model = model, groups = source.groups })
    local wanted = fit_noise(rows, { model = model, initial = source }).loglik
    found = found + (is_fitted and own.loglik > wanted - 1 and 1 or 0)
  end
  return found
end

t.test("a small group is taken out of heavy noise", function()
  local source = mixture.new {
    components = {
      { weight = 0.2425, mean = { 0, 0 }, covariance = 1 },
      { weight = 0.2425, mean = { -7, 0 }, covariance = 1 },
      { weight = 0.015, mean = { 12, 12 }, covariance = 0.3 },
    },
    noise = { weight = 0.5, low = -20, high = 20 },
  }
  assert(count_found(source, "VII", function(seed)
    return (source:sample(1500, { seed = seed }))
  end) >= 9)
end)

t.test("a wild cell does not hide groups that only whitening shows", function()
  local long, components = { { 50, 49.9, 0 }, { 49.9, 50, 0 }, { 0, 0, 1 } }, {}
  for g = 1, 4 do
    components[g] = { weight = 0.25, mean = { 1.2 * g, -1.2 * g, 0 }, covariance = long }
  end
  local source = mixture.new { components = components }
  assert(count_found(source, "EEE", function(seed)
    return rows_of(source:sample(400, { seed = seed }), function(i, j)
      return i == 7 and j == 3 and 1e10
    end)
  end) >= 10)
end)

t.test("fixed weights divide what the noise leaves", function()
  local found = fit_noise(x, { groups = 3, fixed = { weight = "equal" } })
  t.near(found.noise.weight, fit.noise.weight, 0.01)
  t.near(found.components[3].weight, (1 - found.noise.weight) / 3, 1e-12)
  t.equal(found.parameter_count, fit.parameter_count - 2)
end)

t.test("the bits do not depend on the number of threads", function()
  local path = t.file "threads.csv"
  truth(0.3):sample(9000):write_csv(path)
  local script = t.file(
    "threads.lua",
    [[local dpwb = require "dpwb"
local options = { models = { "EII", "VVV" }, groups = { 2, 3 }, noise = true }
dpwb.mixture.grid(dpwb.data.read_csv(arg[1]), options):frame():write_csv "-"]]
  )
  local one, status = t.shell(("$DPWB run --threads 1 %s %s"):format(script, path))
  t.equal(status, 0, one)
  t.equal((t.shell(("$DPWB run --threads 3 %s %s"):format(script, path))), one)
end)

t.test("data without noise has the plain fit, and a weight of about 0", function()
  local faithful = dpwb.data.example "faithful"
  for _, accelerate in ipairs { true, false } do
    local found = fit_noise(faithful, { groups = 2, accelerate = accelerate })
    assert(found.converged and found.noise.weight < 1e-4)
    t.near(found.loglik, -1130.264, 0.01) -- mclust's VVV
    t.equal(found:predict({ { 30, 70 } }).labels[1], "outlier")
  end
end)

t.test("a weight counts as copies, and a row of weight 0 is not in the box", function()
  local rows, copies, weights = rows_of(x, gap), {}, {}
  rows[3][1] = 90
  for i, row in ipairs(rows) do
    weights[i] = i % 3
    for _ = 1, weights[i] do
      table.insert(copies, row)
    end
  end
  local weighted = fit_noise(rows, { groups = 3, row_weights = weights })
  t.near(weighted.loglik, fit_noise(copies, { groups = 3 }).loglik, 0.02)
end)

t.test("known rows keep their classes, and the others may be outliers", function()
  local known = {}
  for i, label in ipairs(labels) do
    known[i] = i % 4 == 0 and label ~= "outlier" and ("abc"):sub(label, label)
  end
  local found = fit_noise(x, { known = known })
  assert(dpwb.metrics.ari(found.labels, labels) > 0.95)
  for i, class in ipairs(known) do
    assert(not class or found.labels[i] == class)
  end
  t.near(fit_noise(x, { known = known, initial = labels }).loglik, found.loglik, 0.02)
end)

t.test("initial goes to and from fits with noise", function()
  local plain = mixture.fit(
    x:filter(function(_, i)
      return labels[i] ~= "outlier"
    end),
    { model = "VVV", groups = 3 }
  )
  for _, initial in ipairs { fit, fit.labels, fit.posterior, labels, plain } do
    t.near(fit_noise(x, { initial = initial }).loglik, fit.loglik, 0.02)
  end
  local clean = truth(1e-9):sample(300)
  local best = mixture.fit(clean, { model = "VVV", groups = 3 })
  t.near(mixture.fit(clean, { model = "VVV", initial = fit }).loglik, best.loglik, 0.02)
  local padded = fit_noise(clean, { initial = best.posterior, groups = 3 })
  assert(padded.loglik > best.loglik - 0.02)
end)

t.test("prediction and imputation follow the formulas, also outside the box", function()
  local rows =
    { { 1, NaN, 0 }, { 3, NaN, -2 }, { 15, NaN, NaN }, { 500, NaN, 0 }, { 1e300, NaN, 0 } }
  local source = truth(0.3)
  local prediction, imputed = source:predict(rows), source:impute(rows)
  for i, row in ipairs(rows) do
    local density = noise_density(source.noise, row)
    local sum = density * 10
    for _, component in ipairs(i < 5 and source.components or {}) do
      local own = component.weight * math.exp(by_hand.log_density(component, row))
      density, sum = density + own, sum + own * component.mean[2]
    end
    t.near(prediction.log_density[i], math.log(density), 1e-9)
    t.near(imputed:column(2)[i], sum / density, 1e-9)
  end
  t.equal({ prediction.labels[1], prediction.labels[5] }, { 1, "outlier" })
end)

t.test("a group that never had a column still shares its rows with the noise", function()
  local found = fit_noise(
    rows_of(x, function(i, j)
      return j == 3 and x:column(2)[i] > 3.5 and NaN
    end),
    { model = "VVI", groups = 3 }
  )
  t.equal(list(found.components[3].unmeasured), { "V3" })
  local prediction = found:predict { { 0, 7, 99 }, { 0, 0, 99 }, { 0, 0, 0 } }
  t.equal(list(prediction.labels), { 3, "outlier", 1 })
  t.near(prediction.posterior[2][4], 1, 1e-6)
  assert(prediction.typicality[1] > 0.5 and prediction.typicality[2] < 1e-6)
end)

t.test("typicality is calibrated on the groups' rows alone", function()
  local members, source = truth(1e-9):sample(4000), truth(0.4)
  for _, count in ipairs { 900, 20000 } do
    local found, low = fit_noise(source:sample(count), { groups = 3 }), 0
    for _, typicality in ipairs(found:predict(members).typicality) do
      low = low + (typicality < 0.1 and 1 / #members or 0)
    end
    t.near(low, 0.1, 0.04)
  end
end)

t.test("an outlier's factor scores are those that no group adds to", function()
  local rows = planted.sample({ loadings = "free", volume = "free" }, 200)
  rows[1][2] = 1e6
  local found = fit_noise(rows, { model = "pgmm:UUC", groups = 2, factors = 1 })
  local scores = found:scores(rows):column(1)
  t.equal(scores[1], 0)
  assert(scores[2] ~= 0)
end)

t.test("a saved, stored or rebuilt fit predicts the same", function()
  local path = t.file "noise.json"
  fit:save(path)
  local function stored()
    return dpwb.map({ 1 }, function()
      return fit_noise(x, { groups = 3 })
    end, { checkpoint = t.file "noise.checkpoint" })[1]
  end
  local first, rows = stored(), rows_of(x, gap)
  for original, copy in pairs { [fit] = mixture.load(path), [first] = stored() } do
    t.equal(rows_of(copy:predict(rows):frame()), rows_of(original:predict(rows):frame()))
    t.equal(rows_of((copy:sample(50, { seed = 1 }))), rows_of((original:sample(50, { seed = 1 }))))
    t.equal({ copy.parameter_count, list(copy.sizes) }, { 31, list(original.sizes) })
  end
  local rebuilt = mixture.new { components = fit.components, noise = fit.noise }
  t.near(list(rebuilt:predict(rows).log_density), list(fit:predict(rows).log_density), 1e-9)
end)

t.test("dpwb predict calls an outlier so, and names the nearest group", function()
  local path = t.file "predict.json"
  fit:save(path)
  local batch = t.file("batch.csv", "V1,V2,V3\n0,0,0\n500,0,3\n")
  local output, status = t.shell(("$DPWB predict %s %s 2>&1"):format(path, batch))
  t.equal(status, 0, output)
  t.contains(output, ",group 1\n", ",outlier\n")
  assert(output:find "nearest +typicality\n +2 +%d ", output)
end)

t.test("powers and a prior go with noise, and with a wild cell", function()
  local rows = rows_of(x, function(i, j)
    return i == 7 and j == 1 and 1e10 or gap(i, j)
  end)
  local plain = fit_noise(rows, { groups = 3 })
  for _, options in ipairs { { transform = "power" }, { prior = true } } do
    options.groups = 3
    local found = fit_noise(rows, options)
    assert(dpwb.metrics.ari(found.labels, plain.labels) > 0.95)
    t.equal(found.labels[7], "outlier")
    t.near(found.loglik, plain.loglik, 6)
    local middle = (found.noise.low[2] + found.noise.high[2]) / 2
    t.near(found:impute({ { 500, NaN, 0 } }):column(2)[1], middle, 1e-9)
  end
end)

t.test("a wild cell does not move the origin of a power", function()
  local rows = t.matrix(400, 2, function(i, j)
    return i == 7 and j == 1 and -1e100 or math.exp(dpwb.random.normal() / 2 + i % 2 * 3)
  end)
  local found = fit_noise(rows, { groups = 2, transform = "power" })
  t.near(list(found.powers), { 0, 0 }, 0.2)
  t.equal({ found.transform[1].origin, found.labels[7] }, { 0, "outlier" })
end)

t.test("the noise has even odds of each category, and of each count up to the largest", function()
  local kinds, counts = {}, {}
  for i, label in ipairs(labels) do
    local is_outlier = label == "outlier"
    kinds[i] = ({ "a", "b", "c" })[(is_outlier or i % 10 == 0) and i % 3 + 1 or label]
    counts[i] = is_outlier and i % 41 or i % 3 + label
  end
  counts[1] = 40
  local mixed = x:with("kind", kinds):with("count", counts)
  local found = fit_noise(mixed, { groups = 3, categorical = { "kind" }, counts = { "count" } })
  assert(dpwb.metrics.ari(found.labels, labels) > 0.95)
  local far = mixed:take({ 1, 2, 3 }):with("V1", { 500, 500, 500 })
  far = far:with("kind", { "a", false, "b" }):with("count", { 7, 7, NaN })
  local whole = math.log(found.noise.weight) - found.noise.log_volume
  local expected = { whole - math.log(3 * 41), whole - math.log(41), whole - math.log(3) }
  t.near(list(found:predict(far).log_density), expected, 1e-9)
  t.near(found:impute(far):column("count")[3], 20, 1e-9)
end)

t.test("bad noise is refused by name", function()
  for problem, options in pairs {
    ["true, false or { volume = v }"] = { noise = 0.1 },
    ['"volume"'] = { noise = { volume = -1 } },
    ["no class may have that name"] = { known = labels },
  } do
    t.fails(function()
      fit_noise(x, options)
    end, problem)
  end
  for problem, noise in pairs {
    ["sum to 0.7, not to 0.5"] = { weight = 0.5, low = 0, high = 1 },
    ["must be above"] = { weight = 0.3, low = 1, high = 1 },
    ["not that of its box"] = { weight = 0.3, low = 0, high = 1, volume = 2 },
  } do
    t.fails(function()
      mixture.new { components = { { weight = 0.7, mean = { 0 }, covariance = 1 } }, noise = noise }
    end, problem)
  end
end)
