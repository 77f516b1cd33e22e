-- The plots of a fit's density, levels and intervals, and its projection.
local dpwb = require "dpwb"
local layout = require "dpwb.plot.layout"
local media = require "dpwb.plot.media"
local t = require "testing"

local plot = dpwb.plot

local function layers(figure, kind, panel)
  local found = {}
  for _, layer in ipairs(figure._figure.panels[panel or 1].layers) do
    if layer.kind == kind then table.insert(found, layer) end
  end
  return found
end

local function page(figure)
  local medium = media.page(figure._figure, "svg")
  return layout.page(figure._figure, medium), medium
end

local function normal(x, mean, sd)
  return math.exp(-((x - mean) / sd) ^ 2 / 2) / sd / math.sqrt(2 * math.pi)
end

local function area(bars)
  local sum = 0
  for _, height in ipairs(bars.y) do
    sum = sum + height * (bars.x[2] - bars.x[1])
  end
  return sum
end

local PAIR = {
  { weight = 0.6, mean = { 0, 0 }, covariance = { { 4, 3 }, { 3, 9 } } },
  { weight = 0.3, mean = { 9, 1 }, covariance = 1 },
}

t.test("a histogram has an area of 1, under the marginal density with its noise", function()
  local noise = { weight = 0.1, low = { -20, -20 }, high = { 20, 20 } }
  local fit = dpwb.mixture.new { components = PAIR, noise = noise }
  local figure = plot.histogram(fit:sample(300), { fit = fit })
  t.near(area(layers(figure, "bars")[1]), 1, 1e-9)
  local whole, _, second = table.unpack(layers(figure, "line"))
  assert(#whole.x > 100)
  for i, x in ipairs(whole.x) do
    t.near(whole.y[i], 0.6 * normal(x, 0, 2) + 0.3 * normal(x, 9, 1) + 0.1 / 40, 1e-9)
    t.near(second.y[i], 0.3 * normal(x, 9, 1), 1e-9)
  end
end)

t.test(
  "a posterior's band lies about the true density, and is as wide as its rows leave it",
  function()
    local x = dpwb.data.frame(dpwb.random.normal { count = 800 })
    local posterior = dpwb.dp.mixture(x, { sweeps = 200, alpha = 0.01 })
    local _, lower, upper = table.unpack(layers(plot.histogram(x, { fit = posterior }), "line"))
    local middle = 1
    while lower.x[middle] < 0 do
      middle = middle + 1
    end
    local peak = normal(0, 0, 1)
    t.near((lower.y[middle] + upper.y[middle]) / 2, peak, 0.03)
    -- The peak is inverse to the deviation, whose relative error is 1 / sqrt(2 n).
    t.near(upper.y[middle] - lower.y[middle], 2 * 1.96 * peak / math.sqrt(1600), 0.01)
  end
)

t.test("with power 0 the density is log-normal, and that of counts is Poisson", function()
  local one = { weight = 1, mean = { 1 }, covariance = 1 }
  local fit = dpwb.mixture.new { components = { one }, transform = { { power = 0 } } }
  local curve = layers(plot.histogram(fit:sample(200), { fit = fit }), "line")[1]
  for i, x in ipairs(curve.x) do
    if x > 0.01 then t.near(curve.y[i], normal(math.log(x), 0, 1) / x, 1e-7) end
  end
  fit = dpwb.mixture.new {
    components = { { weight = 1, counts = { n = { mean = 2, dispersion = 0 } } } },
  }
  curve = layers(plot.histogram(fit:sample(200), { fit = fit }), "line")[1]
  t.equal({ curve.x[1], curve.x[4] }, { 0, 3 })
  t.near({ curve.y[1], curve.y[4] }, { math.exp(-2), math.exp(-2) * 8 / 6 }, 1e-5)
end)

t.test("rounded cells make no comb, and a wild one does not stretch the axis", function()
  local rows = t.matrix(1001, 1, function(i)
    return i > 1000 and 1e9 or i % 100 / 10
  end)
  local figure = plot.histogram(rows, { bins = 21 })
  local heights = layers(figure, "bars")[1].y
  t.near(math.min(table.unpack(heights)), math.max(table.unpack(heights)), 1e-12)
  t.contains(figure._figure.notes[1], "Beyond the axis: 1 cell")
  t.fails(function()
    plot.scatter({ { 1, 2 }, { 2, 1 } }, { contours = true })
  end, "needs a")
end)

t.test("a Gaussian's contours lie at the quantiles of its distance", function()
  local fit = dpwb.mixture.new {
    components = { { weight = 1, mean = PAIR[1].mean, covariance = PAIR[1].covariance } },
  }
  local lines = layers(plot.scatter(fit:sample(5), { fit = fit, contours = true }), "line")
  for l, share in ipairs { 0.5, 0.8, 0.95 } do
    assert(#lines[l].x > 60)
    for i, u in ipairs(lines[l].x) do
      local v = lines[l].y[i]
      if u == u then
        t.near((9 * u * u - 6 * u * v + 4 * v * v) / 27, -2 * math.log(1 - share), 0.1)
      end
    end
  end
end)

t.test("a projection is Fisher's discriminant, the same for a row by itself", function()
  local iris = dpwb.data.example "iris"
  local fit = dpwb.mixture.fit(iris:drop "Class", { model = "EEE", known = iris:column "Class" })
  local scores = fit:project(iris)
  t.equal(scores:names(), { "direction1", "direction2" })
  -- The variances between the species over those within are the known 32.19 and 0.2854.
  for k, ratio in ipairs { 32.19, 0.2854 } do
    local squares = 0
    for _, score in ipairs(scores:column(k)) do
      squares = squares + score ^ 2
    end
    t.near((squares / 150 - 1) / ratio, 1, 1e-3)
  end
  t.near(fit:project(iris:take { 77 }):column(1)[1], scores:column(1)[77], 1e-9)
end)

local function latent(levels)
  local function class(weight, first)
    local chances = { [levels[1]] = first, [levels[2]] = 0.1, [levels[3]] = 0.9 - first }
    return { weight = weight, probabilities = { a = chances, b = chances, c = chances } }
  end
  return dpwb.mixture.new { components = { class(0.5, 0.8), class(0.5, 0.2) } }
end

t.test("items of one scale are stacked, and a heat map shows z-scores", function()
  local fit = latent { "x", "y", "z" }
  local second = layers(plot.probabilities(fit), "strips", 2)[2]
  t.near({ second.from[1], second.x[1] }, { 0.2, 0.3 }, 1e-9)
  local cells = layers(plot.heatmap(fit), "image")[1].cells
  t.near(cells[#cells], { 0.6, -0.6 }, 1e-9)
  t.equal(fit:project(fit:sample(100)):names(), { "direction1", "principal1" })
  t.contains(tostring(plot.probabilities(fit)), "ooooo")
end)

t.test("profiles and probabilities span a bootstrap's intervals", function()
  local x = dpwb.data.example "penguins"
  local fit = dpwb.mixture.fit(x, { categorical = "Class", model = "EEI", groups = 2 })
  local spread = fit:bootstrap(x, { replicates = 20 })
  local spans = layers(plot.profiles(spread, { own_units = true }), "line")[4]
  t.equal({ spans.y[4], spans.y[5] }, { spread.lower[2].mean[2], spread.upper[2].mean[2] })
  spans = layers(plot.probabilities(spread), "line", 1)[1]
  t.equal(spans.x[2], spread.upper[1].probabilities.Class.Adelie)
end)

t.test("ratings are jittered within their own steps, unless that is turned off", function()
  local rows = t.matrix(100, 2, function(i, j)
    return j == 1 and i % 5 * 10 or i
  end)
  local points, moved = layers(plot.scatter(rows), "points")[1], 0
  for i, x in ipairs(points.x) do
    t.near(x, rows[i][1], 3.5)
    t.equal(points.y[i], i)
    moved = math.max(moved, math.abs(x - rows[i][1]))
  end
  assert(moved > 3)
  t.equal(layers(plot.scatter(rows, { jitter = false }), "points")[1].x[1], 10)
end)

t.test("a crowded scatter is darker where it is denser", function()
  local fit = dpwb.mixture.new { components = { { weight = 1, mean = { 0, 0 }, covariance = 1 } } }
  local points = layers(plot.scatter((fit:sample(20000))), "points")[1]
  for i, color in ipairs(points.colors) do
    local radius, green =
      math.sqrt(points.x[i] ^ 2 + points.y[i] ^ 2), tonumber(color:sub(4, 5), 16)
    assert(radius > 0.5 or green < 0x72)
    assert(radius < 3 or green > 0x72)
  end
end)

t.test("the tick labels of neighbouring panels stay apart", function()
  local rows = t.matrix(41, 4, function(i)
    return 10 * (i - 1)
  end)
  local placed, medium = page(plot.pairs(rows))
  local checked = 0
  for _, words in ipairs(placed.words) do
    local half = medium.measure(words[1]) / 2
    for _, box in ipairs(words.align == "center" and tonumber(words[1]) and placed.boxes or {}) do
      if words.x >= box.left and words.x <= box.right then
        assert(words.x - half >= box.left and words.x + half <= box.right, words[1])
        checked = checked + 1
      end
    end
  end
  assert(checked >= 6)
end)

t.test("a profile names every item", function()
  for _, count in ipairs { 14, 25, 60 } do
    local mean = dpwb.range(1, count)
    local fit = dpwb.mixture.new { components = { { weight = 1, mean = mean, covariance = 1 } } }
    t.equal(#page(plot.profiles(fit)).x_ticks[1], count)
  end
end)

t.test("a heap is counted below a histogram, whose bars and curve hold the rest", function()
  local noise = dpwb.random.normal { count = 200, seed = 1 }
  local rows = t.matrix(200, 1, function(i)
    return i <= 50 and 0 or 10 + noise[i]
  end)
  local figure =
    plot.histogram(rows, { fit = dpwb.mixture.fit(rows, { groups = 1, heaps = true }) })
  t.contains(figure._figure.notes[1], "25.0% of the cells at 0, where the fit has 25.0%")
  t.near(area(layers(figure, "bars")[1]), 0.75, 1e-9)
end)

t.test("with covariates, each group's part of a density has its average weight", function()
  local x = dpwb.data.example "faithful"
  local fit = dpwb.mixture.fit(x:select { 1 }, { groups = 2, covariates = x:select { 2 } })
  local own, curve = fit.components[2], layers(plot.histogram(x, { fit = fit }), "line")[3]
  for i, place in ipairs(curve.x) do
    t.near(curve.y[i], own.weight * normal(place, own.mean[1], own.covariance[1][1] ^ 0.5), 1e-6)
  end
end)
