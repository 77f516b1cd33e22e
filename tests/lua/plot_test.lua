-- What the plots hold: read from a figure's layers, before gnuplot draws them.
local Axis = require "dpwb.plot.axis"
local dpwb = require "dpwb"
local palette = require "dpwb.plot.palette"
local t = require "testing"

local plot, frame = dpwb.plot, dpwb.data.frame
local NAN = 0 / 0

local function layers(figure, kind, panel)
  local found = {}
  for _, layer in ipairs(figure._figure.panels[panel or 1].layers) do
    if layer.kind == kind then table.insert(found, layer) end
  end
  return found
end

local function legend(figure)
  local names = {}
  for i, entry in ipairs(figure._figure.legend) do
    names[i] = entry.name
  end
  return names
end

local function notes(figure)
  return table.concat(figure._figure.notes, " ")
end

local function columns(x, y)
  return frame({ { 0 } }):drop(1):with("x", x):with("y", y)
end

local function tilted(df)
  local component = { weight = 1, mean = { 1, -2 }, covariance = { { 4, 3 }, { 3, 9 } }, df = df }
  return dpwb.mixture.new {
    family = df and "teigen" or "mclust",
    model = df and "UUUU" or "VVV",
    components = { component },
  }
end

t.test("an ellipse lies at the quantile of the component's distance", function()
  -- The 95% points of chi-squared(2) and of 2 F(2, 5), from tables.
  for _, case in ipairs { { 5.9915 }, { 2 * 5.7861, df = 5 } } do
    local fit = tilted(case.df)
    local figure = plot.scatter(fit:sample(5), { fit = fit, level = 0.95 })
    local outline = layers(figure, "line")[1]
    assert(#outline.x > 30)
    for i, x in ipairs(outline.x) do
      local u, v = x - 1, outline.y[i] + 2
      t.near((9 * u * u - 6 * u * v + 4 * v * v) / 27, case[1], 1e-3)
    end
  end
end)

t.test("a factor model's ellipse and loadings follow its parameters", function()
  local loadings = { { 2 }, { 1 }, { -3 } }
  local component = { weight = 1, mean = { 0, 0, 0 }, loadings = loadings, noise = { 1, 1, 1 } }
  local fit = dpwb.mixture.new { family = "pgmm", model = "UUU", components = { component } }
  local outline = layers(plot.scatter(fit:sample(5), { fit = fit, x = 3, y = 1 }), "line")[1]
  for i, u in ipairs(outline.x) do
    local v = outline.y[i] -- the covariance is {{10, -6}, {-6, 5}}
    t.near((5 * u * u + 12 * u * v + 10 * v * v) / 14, -2 * math.log(0.1), 1e-9)
  end
  t.near(layers(plot.loadings(fit), "image")[1].cells, { { -3 }, { 1 }, { 2 } }, 1e-12)
  t.equal(plot.loadings(fit)._figure.panels[1].y.names, { "V3", "V2", "V1" })
end)

t.test("a fit colours rows by their values, in whatever order they come", function()
  local faithful = dpwb.data.example "faithful"
  local fit = dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 })
  local figure = plot.scatter(faithful:sort "waiting", { fit = fit })
  local long, short = table.unpack(layers(figure, "points"))
  assert(math.min(table.unpack(long.x)) > 2.8 and math.max(table.unpack(short.x)) < 3.1)
  t.equal(#long.x + #short.x, 272)
  t.equal(layers(figure, "line")[2].style.color, short.style.color)
  local other = plot.scatter(faithful, { fit = fit, color = faithful:sort(1):column "waiting" })
  t.equal(layers(other, "line")[2].style.color, "#000000", "an ellipse among other groups")
end)

t.test("without x and y, a fit picks the columns that part its components", function()
  local rows = {}
  for i = 1, 60 do
    rows[i] = { math.random(), i % 2 * 9 + math.random(), math.random(), i % 2 * 9 + math.random() }
  end
  local panel = plot.scatter(rows, { fit = dpwb.dp.means(rows, { lambda = 20 }) })._figure.panels[1]
  t.equal({ panel.x.label, panel.y.label }, { "V2", "V4" })
end)

t.test("rows with a missing cell are left out and counted, and missing labels are shown", function()
  local figure = plot.scatter(
    columns({ 1, 2, NAN, 4, 5 }, { 1, 2, 3, math.huge, 5 }),
    { color = { "b", false, "a", "a", "a" } }
  )
  t.equal(legend(figure), { "a", "b", "missing" })
  local missing, a, b = table.unpack(layers(figure, "points"))
  t.equal({ missing.x, a.x, b.x }, { { 2 }, { 5 }, { 1 } })
  t.contains(notes(figure), "2 rows")
end)

t.test("every group has its own style, up to 28, and then the smallest share grey", function()
  local seen = {}
  for index = 1, palette.COUNT do
    local style = palette.style(index)
    for _, key in ipairs { style.color .. style.mark, style.color .. "-" .. style.dash, style.symbol } do
      assert(not seen[key], key)
      seen[key] = true
    end
  end
  local labels = {}
  for group = 1, 40 do
    for _ = 1, group do
      table.insert(labels, group)
    end
  end
  local names = legend(plot.points(labels, { color = labels }))
  t.equal({ #names, names[1], names[27], names[28] }, { 28, "14", "40", "13 others" })
end)

t.test("amounts are coloured by the interval that holds them", function()
  local amounts = dpwb.random.uniform { low = -0.33, high = 1.27, count = 200 }
  local figure, total = plot.points(amounts, { color = amounts }), 0
  for k, layer in ipairs(layers(figure, "points")) do
    local from, to = legend(figure)[k]:match "(.*) to (.*)"
    for _, y in ipairs(layer.y) do
      assert(y >= tonumber(from) and y <= tonumber(to), y)
      total = total + 1
    end
  end
  t.equal(total, 200)
end)

t.test("of many points few are drawn, and among them the outlier and the hidden group", function()
  local count, labels = 200000, {}
  local x = table.move(dpwb.random.normal { count = count }, 1, count, 1, {})
  local y = table.move(dpwb.random.normal { count = count }, 1, count, 1, {})
  for i = 1, count do
    labels[i] = i <= 5 and "rare" or "common"
    if i <= 5 then
      x[i], y[i] = 0, 0
    end
  end
  x[77777], y[77777] = 9, 9
  local common, rare =
    table.unpack(layers(plot.scatter(columns(x, y), { color = labels }), "points"))
  assert(#common.x > 1000 and #common.x < 10000, #common.x)
  t.equal({ math.max(table.unpack(common.x)), #rare.x }, { 9, 5 })
  local line = layers(plot.lines(columns(dpwb.range(1, count), y)), "line")[1]
  assert(#line.x < 6000)
  t.equal(math.max(table.unpack(line.y)), 9)
  local bars = layers(plot.bars(y), "bars")[1]
  assert(#bars.x <= 2000)
  t.equal(math.max(table.unpack(bars.y)), 9)
end)

t.test("lines join each group's rows by rising x, and break at a gap", function()
  local rows = columns({ 3, 1, 2, 2, 1 }, { 30, 10, NAN, 5, 4 }):with(
    "g",
    { "a", "a", "a", "b", "b" }
  )
  local figure = plot.lines(rows, { color = "g" })
  local b, a = table.unpack(layers(figure, "line"))
  t.equal({ a.x, a.y, b.x, b.y }, { { 1, 2, 3 }, { 10, NAN, 30 }, { 1, 2 }, { 4, 5 } })
  t.equal(
    legend(plot.lines(rows:with("z", 1), { color = "g" })),
    { "a, y", "a, z", "b, y", "b, z" }
  )
end)

t.test("criteria draws each model's best over the factors, and ranks the legend", function()
  local options =
    { family = "pgmm", models = { "CCC", "CCU" }, groups = { 1, 2 }, factors = { 1, 2 } }
  options.starts = 1
  local grid = dpwb.mixture.grid(dpwb.data.example("banknote"):numeric(), options)
  local figure = plot.criteria(grid, { criterion = "icl" })
  local name, top = legend(figure)[1], layers(figure, "line")[2]
  t.equal(name, grid:best("icl").model)
  for groups = 1, 2 do
    t.equal(top.y[groups], grid:best("icl", { model = name, groups = groups }).icl)
  end
  t.contains(figure._figure.panels[1].y.label, "ICL")
end)

t.test("profiles are z-scores of a standardized fit, unless own units are asked for", function()
  local rows = { { 0, 10 }, { 0, 10 }, { 2, 50 } }
  local found = dpwb.dp.means(rows, { lambda = 0.5, standardize = true })
  local big = 3 - found.labels[1] -- lines are drawn last first
  t.near(layers(plot.profiles(found), "line")[big].y, { -3 ^ -0.5, -3 ^ -0.5 }, 1e-12)
  t.near(layers(plot.profiles(found, { own_units = true }), "line")[big].y, { 0, 10 }, 1e-12)
end)

t.test("the bars of the processes are their sizes, colours and atoms", function()
  local restaurant = dpwb.process.crp(100, { alpha = 3 })
  t.equal(layers(plot.bars(restaurant), "bars")[1].y, restaurant.sizes)
  local urn = dpwb.process.polya_urn(100, { alpha = 3, base = "color" })
  local bars = layers(plot.bars(urn), "bars")[1]
  t.equal({ bars.y, bars.colors }, { urn.counts, urn.values })
  local stick = dpwb.process.stick_breaking(9, { base = "normal" })
  bars = layers(plot.bars(stick), "bars")[1]
  t.equal({ bars.x, bars.y }, { stick.atoms, stick.weights })
end)

t.test("co-clustering puts each cluster's rows together, and traces show each chain", function()
  local rows = {}
  for i = 1, 500 do
    rows[i] = (i % 5 == 0 and 100 or 0) + dpwb.random.normal()
  end
  local posterior = dpwb.dp.mixture(rows, { sweeps = 100, chains = 2 })
  local cells = layers(plot.coclustering(posterior), "image")[1].cells
  t.equal(#cells, 400)
  local top, bottom = cells[400], cells[1]
  t.near({ top[1], top[320], top[321], bottom[320], bottom[321] }, { 1, 1, 0, 0, 1 }, 0.3)
  local second = posterior.trace:filter(function(row)
    return row.chain == 2
  end)
  t.equal(layers(plot.trace(posterior), "line", 2)[1].y, second:column "log_density")
end)

t.test("ticks are distinct, on the axis, and say their values at any magnitude", function()
  for _ = 1, 500 do
    local size = 10 ^ math.random(-300, 300)
    local low = (math.random() - 0.5) * size * 10 ^ math.random(0, 7)
    local is_log = low > 0 and math.random(2) == 1
    local axis = Axis.around(
      nil,
      { { low, low + size * (0.1 + math.random()) * 10 ^ math.random(0, 1) } },
      is_log
    )
    local ticks = axis:ticks(math.random(2, 10))
    assert(#ticks >= 2)
    for i, tick in ipairs(ticks) do
      t.near(axis:fraction(tonumber(tick.label)), tick.at, 1e-4)
      assert(tick.at > (ticks[i - 1] or { at = -1e-6 }).at and tick.at < 1 + 1e-6)
    end
  end
end)

t.test("bad input names its cause", function()
  local iris = dpwb.data.example "iris"
  for _, case in ipairs {
    { plot.scatter, iris, { x = "Petal.Lenght" }, 'did you mean "Petal.Length"' },
    { plot.scatter, iris, { x = "Class" }, 'column "Class" holds text' },
    { plot.scatter, iris, { colour = "Class" }, 'did you mean "color"' },
    { plot.scatter, iris, { color = { 1, 2 } }, "2 labels for 150 rows" },
    { plot.scatter, iris, { x_range = { 2, 1 } }, "the lower first" },
    { plot.scatter, iris, { fit = tilted() }, 'lacks the fit\'s column "V1"' },
    { plot.pairs, iris:select "Petal.Width", {}, "from 2 to 15 number columns, not 1" },
    { plot.lines, columns({ 0, 1 }, { 1, 2 }), { log = "x" }, 'column "x" has 0' },
    { plot.bars, { NAN }, {}, "no number to plot" },
    { plot.bars, { 1, 2 }, { labels = { "a" } }, "1 name for 2 bars" },
    { plot.bars, { 1 }, { color = "red" }, 'such as "#0072b2"' },
    { plot.criteria, iris, {}, "must be a result of mixture.grid, not a frame" },
    { plot.loadings, tilted(), {}, "only pgmm and mmtfa" },
    { plot.trace, tilted(), {}, "no trace" },
  } do
    t.fails(function()
      case[1](case[2], case[3])
    end, case[4], "plot_test.lua:")
  end
end)

t.test(
  "a fit's trace is its log-likelihood by iteration, and a variational one's its bound",
  function()
    local faithful = dpwb.data.example "faithful"
    local fit = dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 })
    t.equal(layers(plot.trace(fit), "line")[1].y, fit.trace)
    local posterior = dpwb.dp.mixture(faithful, { method = "variational" })
    t.equal(layers(plot.trace(posterior), "line")[1].y, posterior.trace:column "log_density")
  end
)

local function survey(with_numbers)
  local components = {
    { weight = 0.5, probabilities = { pet = { cat = 0.9, dog = 0.1 }, code = { 0.2, 0.3, 0.5 } } },
    { weight = 0.5, probabilities = { pet = { cat = 0.1, dog = 0.9 }, code = { 0.6, 0.3, 0.1 } } },
  }
  for g, own in ipairs(with_numbers and components or {}) do
    own.counts = { visits = { mean = 4 * g } }
    own.heaps = { b = { [0] = g / 10 } }
    own.mean, own.loadings, own.noise = { g, 9, 2 * g }, { { 1 }, { 2 }, { 3 } }, 1
  end
  local names = with_numbers and { "code", "a", "visits", "b", "c", "pet" } or nil
  return dpwb.mixture.new { components = components, columns = names }
end

t.test("profiles draw the probabilities of levels, after any numbers", function()
  local figure = plot.profiles(survey(false))
  local panel = figure._figure.panels[1]
  t.equal(panel.x.names, { "code = 1", "code = 2", "code = 3", "pet = dog" })
  t.equal(panel.y.label, "probability")
  t.near(layers(figure, "line")[2].y, { 0.2, 0.3, 0.5, 0.1 }, 1e-12)
  t.near(
    layers(plot.profiles(survey(true)), "line")[1].y,
    { 2, 8, 9, 4, 0.6, 0.3, 0.1, 0.2, 0.9 },
    1e-12
  )
  local pets = survey(true):sample(200):select { "a", "pet" }
  local fit =
    dpwb.mixture.fit(pets, { categorical = "pet", model = "E", known = pets:column "pet" })
  local dogs = fit.components[2].weight
  t.near(layers(plot.profiles(fit), "line")[1].y[2], math.sqrt((1 - dogs) / dogs), 1e-6)
end)

t.test("only plain numbers have loadings and ellipses, and categories have slots", function()
  local fit = survey(true)
  local x, loadings = fit:sample(50), plot.loadings(fit)
  t.equal(loadings._figure.panels[1].y.names, { "c", "b", "a" })
  t.equal(layers(loadings, "image")[1].cells, { { 3 }, { 2 }, { 1 } })
  t.equal(#layers(plot.scatter(x, { fit = fit, x = "a", y = "b" }), "line"), 2)
  t.equal(notes(plot.scatter(x, { fit = fit, x = "a", y = "visits" })), "Stars mark the centres.")
  local figure = plot.scatter(x, { fit = survey(false), x = "code", y = "pet", color = "pet" })
  t.equal(figure._figure.panels[1].y.names, { "cat", "dog" })
  t.equal(notes(figure), "")
  for slot, layer in ipairs(layers(figure, "points")) do
    t.near(layer.y, require("dpwb.lists").filled(#layer.y, slot), 0.4)
    assert(layer.y[1] ~= layer.y[2])
  end
  t.equal(#plot.pairs(x:select { "code", "pet" }, { fit = survey(false) })._figure.panels, 1)
end)
