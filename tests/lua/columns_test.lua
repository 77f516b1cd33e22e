-- Categories, counts and heaps: as blocks of any model, and with no plain number at all.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local t = require "testing"

local mixture, ari, normal = dpwb.mixture, dpwb.metrics.ari, dpwb.random.normal

local function truth_of(has_numbers)
  local components = {
    {
      weight = 0.6,
      probabilities = {
        colour = { red = 0.7, green = 0.2, blue = 0.1 },
        pet = { [0] = 0.9, 0.1 },
        size = { s = 0.8, l = 0.2 },
      },
      counts = {
        visits = { mean = 2, dispersion = 0.5 },
        clicks = { mean = 300, dispersion = 0.1 },
      },
    },
    {
      weight = 0.4,
      probabilities = {
        colour = { red = 0.1, green = 0.3, blue = 0.6 },
        pet = { [0] = 0.3, 0.7 },
        size = { s = 0.3, l = 0.7 },
      },
      counts = { visits = { mean = 9, dispersion = 0 }, clicks = { mean = 90, dispersion = 0.3 } },
    },
  }
  if not has_numbers then return mixture.new { components = components } end
  for g, component in ipairs(components) do
    component.mean, component.covariance = { 2 * g, -g, 0, 1, 5 }, 1
  end
  return mixture.new { components = components, columns = { "a", "b", "c", "d", "e" } }
end

local function kinds(options)
  options.categorical, options.counts = { "colour", "size" }, { "visits", "clicks" }
  return options
end

local function with_gaps(x)
  for j, name in ipairs(x:names()) do
    x = x:with(name, function(row, i)
      return (i + 3 * j) % 17 > 0 and row[name]
    end)
  end
  return x
end

local function is_present(cell)
  return cell and cell == cell
end

-- The negative binomial's probabilities by their recurrence.
local function count_probability(law, x)
  local size = 1 / law.dispersion
  local log = size > 1e7 and -law.mean or -size * math.log(1 + law.mean / size)
  for i = 0, x - 1 do
    log = log + math.log((size + i) / (i + 1) * law.mean / (size + law.mean))
  end
  return math.exp(log)
end

local function density(fit, component, row)
  local product, numbers = component.weight, {}
  for j in ipairs(component.mean) do
    local name = fit.columns[j]
    local cell, heaps = row[name], (component.heaps or {})[name]
    local is_plain = not (component.probabilities or {})[name]
      and not (component.counts or {})[name]
    if heaps and is_present(cell) then
      local rest = 1
      for _, chance in pairs(heaps) do
        rest = rest - chance
      end
      product = product * (heaps[cell] or rest)
    end
    numbers[j] = is_plain and not (heaps and heaps[cell]) and cell or 0 / 0
  end
  for name, probabilities in pairs(component.probabilities or {}) do
    if is_present(row[name]) then product = product * probabilities[row[name]] end
  end
  for name, law in pairs(component.counts or {}) do
    if is_present(row[name]) then product = product * count_probability(law, row[name]) end
  end
  return product * math.exp(by_hand.log_density(component, numbers))
end

local function loglik(fit, x, weights)
  local total = 0
  for i, row in ipairs(x) do
    local sum = 0
    for _, component in ipairs(fit.components) do
      sum = sum + density(fit, component, row)
    end
    total = total + (weights and weights[i] or 1) * math.log(sum)
  end
  return total
end

local function never_falls(fit)
  for i = 2, #fit.trace do
    assert(fit.trace[i] >= fit.trace[i - 1] - 1e-9, fit.model .. " fell")
  end
end

t.test("every model climbs to the likelihood of its parameters, with gaps and weights", function()
  local x, labels = truth_of(true):sample(120)
  local weights = {}
  for i = 1, #x do
    weights[i] = i % 3 + 0.5
  end
  x = with_gaps(x):with("e", function(row, i)
    return i % 4 == 0 and -999 or row.e
  end)
  for _, accelerate in ipairs { true, false } do
    local options = kinds { family = "all", factors = 1, initial = labels, row_weights = weights }
    options.accelerate, options.max_iterations, options.heaps = accelerate, 12, true
    local grid = mixture.grid(x, options)
    t.equal(#grid.cells, 78)
    for i in ipairs(grid.cells) do
      local fit = grid:fit(i)
      never_falls(fit)
      t.equal(fit.levels.e, { -999 })
      if accelerate then t.near(fit.loglik, loglik(fit, x, weights), 1e-4, fit.model) end
    end
  end
end)

t.test("a large sample gives back its parameters, with plain numbers or without", function()
  for _, has_numbers in ipairs { true, false } do
    local truth = truth_of(has_numbers)
    local fit =
      mixture.fit(truth:sample(40000), kinds { model = "EII", groups = 2, standardize = false })
    t.equal(fit.parameter_count, 1 + 2 * (2 + 1 + 1 + 4) + (has_numbers and 11 or 0))
    never_falls(fit)
    for g, own in ipairs(truth.components) do
      local found = fit.components[g]
      t.near(found.weight, own.weight, 0.01)
      for name, probabilities in pairs(own.probabilities) do
        for level, probability in pairs(probabilities) do
          t.near(found.probabilities[name][level], probability, 0.015, name)
        end
      end
      for name, law in pairs(own.counts) do
        t.near(found.counts[name].mean / law.mean, 1, 0.025, name)
        t.near(found.counts[name].dispersion, law.dispersion, 0.01 + law.dispersion / 20, name)
      end
    end
  end
end)

t.test("one group of counts reaches the maximum, at any size and dispersion", function()
  for _, law in ipairs { { 0.3, 4 }, { 5, 0.2 }, { 70, 0.01 }, { 900, 1 } } do
    local counts = { n = { mean = law[1], dispersion = law[2] } }
    local x = mixture.new({ components = { { weight = 1, counts = counts } } }):sample(150)
    local fit = mixture.fit(x, { counts = "all", groups = 1 })
    t.near(fit.loglik, loglik(fit, x), 1e-6)
    local found = fit.components[1].counts.n
    for _, factor in ipairs { 0.9, 1.1 } do
      counts.n = { mean = found.mean, dispersion = found.dispersion * factor }
      assert(
        loglik(mixture.new { components = { { weight = 1, counts = counts } } }, x)
          < fit.loglik + 1e-3
      )
    end
  end
end)

t.test("a step in the dispersion never overshoots", function()
  for _, dispersion in ipairs { 0.05, 0.3, 2 } do
    local law = { mean = 40, dispersion = dispersion }
    local function given()
      return mixture.new { components = { { weight = 1, counts = { n = law } } } }
    end
    local x = given():sample(200)
    for _, factor in ipairs { 0.3, 1.5, 1.8, 3 } do
      law.dispersion = factor * dispersion
      local options = { counts = "all", initial = given(), accelerate = false, max_iterations = 1 }
      assert(mixture.fit(x, options).loglik >= loglik(given(), x))
    end
  end
end)

t.test("columns of 2 to 40 levels give their frequencies in one group", function()
  for _, levels in ipairs { 2, 3, 4, 5, 7, 8, 15, 16, 17, 40 } do
    local cells, counts, wanted = {}, {}, 0
    for i = 1, 500 do
      cells[i] = i % 13 > 0 and (i * i + i // 7) % levels or 0 / 0
      if i % 13 > 0 then counts[cells[i]] = (counts[cells[i]] or 0) + 1 end
    end
    for _, count in pairs(counts) do
      wanted = wanted + count * math.log(count / 462)
    end
    t.near(mixture.fit(cells, { categorical = "all", groups = 1 }).loglik, wanted, 1e-9)
  end
end)

t.test("many latent classes have the likelihood of their parameters", function()
  local x = dpwb.data.frame(t.matrix(300, 6, function(_, j)
    return math.random(j == 6 and 20 or j + 1)
  end))
  for _, groups in ipairs { 3, 5, 9 } do
    local fit = mixture.fit(x, { categorical = "all", groups = groups, starts = 1 })
    t.near(fit.loglik, loglik(fit, x), 1e-6)
    never_falls(fit)
  end
end)

t.test("a fit of every kind of column saves, predicts, draws and imputes", function()
  for _, has_numbers in ipairs { true, false } do
    local x = truth_of(has_numbers):sample(400)
    if has_numbers then
      x = x:with("e", function(row, i)
        return i % 3 == 0 and 0 or row.e
      end)
    end
    local gaps, path = with_gaps(x), t.file "kinds.json"
    local fit = mixture.fit(gaps, kinds { model = "VVV", groups = 2, heaps = true })
    fit:save(path)
    local loaded = mixture.load(path)
    t.equal(loaded.columns, fit.columns)
    t.equal(loaded:predict(gaps):frame(), fit:predict(gaps):frame())
    t.equal(fit:predict(gaps).labels, fit.labels)
    t.equal(loaded:sample(50, { seed = 3 }), (fit:sample(50, { seed = 3 })))
    t.contains(loaded, "colour = green", "pet = 1", "visits")
    local filled, right, count = fit:impute(gaps), 0, 0
    for i, row in ipairs(gaps) do
      for _, name in ipairs(x:names()) do
        local cell = filled:row(i)[name]
        assert(is_present(cell) and (not is_present(row[name]) or cell == row[name]), name)
      end
      if not row.size then
        right, count = right + (filled:row(i).size == x:row(i).size and 1 or 0), count + 1
      end
    end
    assert(right > 0.55 * count)
    if has_numbers then
      local zeros = #fit:sample(3000):filter(function(row)
        return row.e == 0
      end)
      t.near(zeros / 3000, 1 / 3, 0.04)
    end
  end
end)

t.test(
  "typicality keeps its level, and sees an odd count or a category that never occurs",
  function()
    local truth = truth_of(true)
    local x, labels = truth:sample(1500)
    x = x:with("size", function(row, i)
      return labels[i] == 1 and "s" or row.size
    end)
    local fit = mixture.fit(x, kinds { model = "VVI", known = labels })
    local low = 0
    for _, value in ipairs(fit:predict((fit:sample(4000))).typicality) do
      low = low + (value < 0.05 and 1 or 0)
    end
    t.near(low / 4000, 0.05, 0.02)
    local row = {
      a = 2,
      b = -1,
      c = 0,
      d = 1,
      e = 5,
      colour = "red",
      pet = 0,
      size = "s",
      visits = 2,
      clicks = 300,
    }
    assert(fit:predict({ row }).typicality[1] > 0.5)
    row.visits = 60
    assert(fit:predict({ row }).typicality[1] < 1e-3)
  end
)

local function heaped_sample()
  local x = truth_of(true):sample(300)
  return with_gaps(x:with("dose", function()
    return math.random() < 0.3 and 0 or 10 + normal()
  end))
end

t.test("a fit's own fields rebuild it, and line up with its columns", function()
  local x = heaped_sample()
  x = x:select { "size", "visits", "dose", "pet", "a", "colour", "b", "clicks", "c" }
  for _, options in ipairs {
    { model = "VVV", heaps = true, noise = true, transform = "power" },
    { model = "EII", heaps = true },
    { family = "mmtfa", model = "UUC", factors = 1, heaps = true },
    { noise = true, drop = { "dose", "a", "b", "c" } },
  } do
    local own = x:drop(options.drop or {})
    options.groups, options.drop = 2, nil
    local fit = mixture.fit(own, kinds(options))
    local fields = { columns = fit.columns, noise = fit.noise, transform = fit.transform }
    fields.components = fit.components
    local again = mixture.new(fields)
    t.equal(again.columns, fit.columns)
    t.fails(function()
      mixture.new { components = fit.components }
    end, "a fit's components need its")
    t.near(again:predict(own).log_density, fit:predict(own).log_density, 1e-8)
    if fit.noise then
      t.equal(#fit.noise.high, #fit.components[1].mean)
      t.equal({ fit.columns[1], fit.noise.low[1] }, { "visits", 0 })
    end
  end
end)

t.test("a component prints its probabilities, and latent classes have no scale", function()
  local classes = truth_of(false)
  t.contains(classes.components[1], "colour: blue = 0.1, green = 0.2, red = 0.7", "mean = 300")
  local grid = mixture.grid(classes:sample(100), kinds { groups = 2 })
  t.equal((tostring(grid) .. tostring(grid:best())):find "standardized", nil)
end)

t.test(
  "the likeliest row of a pure class is typical, and a row that it never has is not",
  function()
    for _, slip in ipairs { 0, 1e-6 } do
      local answer = { yes = 1 - slip, no = slip }
      local probabilities = { a = answer, b = answer, coin = { heads = 0.5, tails = 0.5 } }
      local class = mixture.new { components = { { weight = 1, probabilities = probabilities } } }
      local rows =
        dpwb.data.frame { a = { "yes", "no" }, b = { "yes", "yes" }, coin = { "heads", "heads" } }
      local typicality = class:predict(rows).typicality
      assert(typicality[1] > 0.5 and typicality[2] < 1e-4, tostring(typicality))
    end
    local answers = truth_of(false):sample(90):column "colour"
    local x = dpwb.data.frame { a = answers, b = answers, c = answers }
    local fit = mixture.fit(x, { categorical = "all", groups = 3 })
    assert(fit:predict(x).typicality[1] > 0.1)
  end
)

t.test("a new category counts as missing, and is reported", function()
  local x = truth_of(false):sample(300)
  local fit = mixture.fit(x, kinds { groups = 2 })
  local new, blank =
    x:take({ 1, 2 }):with("colour", { "mauve", "red" }),
    x:take({ 1, 2 }):with("colour", { false, "red" })
  t.equal(fit:predict(new).posterior, fit:predict(blank).posterior)
  local script = [[local d = require "dpwb"
    local x = d.data.frame({ { "a" }, { "b" }, { "a" } }, { "kind" })
    d.mixture.fit(x, { categorical = "all", groups = 1 }):predict(x:with("kind", { "c", "c", "a" }))]]
  t.contains(
    t.shell("$DPWB run " .. t.file("new.lua", script) .. " 2>&1"),
    '"kind": 2 cells hold a category'
  )
end)

t.test("true and false are the same categories in any case, and as 1 and 0", function()
  local spellings = { { "True", "False" }, { "TRUE", "FALSE" }, { 1, 0 } }
  for _, own in ipairs(spellings) do
    local x = dpwb.data.frame { answer = { own[1], own[1], own[1], own[2] } }
    local fit = mixture.fit(x, { categorical = "all", groups = 1 })
    for _, other in ipairs(spellings) do
      local densities = fit:predict(dpwb.data.frame { answer = other }).log_density
      t.near(densities[1], math.log(3 / 4), 1e-6)
      t.near(densities[2], math.log(1 / 4), 1e-6)
    end
  end
end)

t.test("a large table with gaps in its categories has the likelihood of its parameters", function()
  local x = truth_of(true):sample(3100):with("colour", function(row, i)
    return i % 5 > 0 and row.colour
  end)
  local fit = mixture.fit(
    x:drop "clicks",
    { categorical = { "colour", "size" }, counts = "visits", model = "EII", groups = 2 }
  )
  t.near(fit.loglik, loglik(fit, x), 1e-4)
end)

t.test("weights stand for repeated rows, and threads change no bit", function()
  local x, weights, rows = truth_of(false):sample(3500), {}, {}
  for i = 1, 200 do
    weights[i] = i % 3 + 1
    for _ = 1, weights[i] do
      table.insert(rows, i)
    end
  end
  local weighted =
    mixture.fit(x:take(dpwb.range(1, 200)), kinds { groups = 2, row_weights = weights })
  t.near(weighted.loglik, mixture.fit(x:take(rows), kinds { groups = 2 }).loglik, 1e-6)
  local threads, logliks = dpwb.threads(), {}
  for i, count in ipairs { 1, 3 } do
    dpwb.threads(count)
    logliks[i] = mixture.grid(x, kinds { groups = { 2, 3 } }):frame():column "loglik"
  end
  dpwb.threads(threads)
  t.equal(logliks[1], logliks[2])
end)

t.test("noise, powers and a prior go with every kind of column", function()
  local x, labels = truth_of(true):sample(400)
  x = x:with("a", function(row, i)
    return i == 7 and 1e4 or math.exp(row.a)
  end)
  local path = t.file "all.json"
  local fit = mixture.fit(
    x,
    kinds { model = "VVV", groups = 2, noise = true, transform = "power", prior = true }
  )
  never_falls(fit)
  assert(ari(fit.labels, labels) > 0.85)
  fit:save(path)
  t.equal(mixture.load(path):predict(x).labels, fit.labels)
  t.equal(fit:sample(5):names(), fit.columns)
  t.contains(fit, "colour = red")
  fit = mixture.fit(truth_of(false):sample(400), kinds { groups = 2, noise = true })
  assert(fit.noise.weight < 0.02)
end)

t.test("bad input names its cause", function()
  local x = dpwb.data.frame(
    t.matrix(40, 4, function(i, j)
      return ({ "id" .. i, i == 7 and -1 or i % 5, i / 2, i % 2 })[j]
    end),
    { "id", "n", "x", "flag" }
  )
  for _, case in ipairs {
    { x, { categorical = "id" }, '"id" has 40 different values in 40 rows' },
    { x, {}, '"id" holds text', 'option "categorical"' },
    { x:drop "id", { counts = "n" }, '"n" holds counts', "row 7 is -1" },
    { x:drop "id", { counts = "x" }, "row 1 is 0.5" },
    { x:drop "id", { counts = "flog" }, 'no column "flog"', 'did you mean "flag"' },
    { x:drop "id", { counts = "flag", categorical = "flag" }, 'both name column "flag"' },
    { x:drop "id", { family = "lca" }, "takes no plain numbers" },
    { x:select "flag", { groups = 2 }, "more parameters than the cross table" },
  } do
    t.fails(function()
      mixture.fit(case[1], case[2])
    end, table.unpack(case, 3))
  end
end)
