-- Missing cells and row weights.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local planted = require "planted"
local t = require "testing"

local NaN = 0 / 0

local function with_gaps(frame)
  local rows = {}
  for i, row in ipairs(frame) do
    rows[i] = {}
    for j = 1, #frame:names() do
      rows[i][j] = (7 * i + 3 * j * j + i // 10 * j) % 6 == 0 and NaN or row[j]
    end
  end
  return dpwb.data.frame(rows, frame:names())
end

local banknote = dpwb.data.example "banknote"
local notes = with_gaps(banknote:select { 4, 5, 6, 7 })

-- The maxima that SciPy's BFGS finds for the likelihood of the cells present, written with
-- scipy.stats' densities and without EM.
local MAXIMA = {
  { "mclust:VVV", loglik = -594.57803 },
  { "teigen:UUUC", loglik = -590.63168, df = 11.814 },
  { "pgmm:UUU", factors = 1, loglik = -606.06692 },
  { "mmtfa:UUUC", factors = 1, loglik = -601.01905, df = 10.457 },
}

for _, maximum in ipairs(MAXIMA) do
  t.test(("with gaps, %s reaches the maximum of a direct search"):format(maximum[1]), function()
    local fit = dpwb.mixture.fit(notes, {
      model = maximum[1],
      factors = maximum.factors,
      initial = banknote:column "Class",
      tolerance = 1e-7,
      max_iterations = 100000,
    })
    t.near(fit.loglik, maximum.loglik, 1e-3)
    t.near(fit.components[1].df, maximum.df, 0.02)
    -- These factor fits end with a noise variance near 0, and each row's distance is rounded to
    -- machine precision over that variance.
    local rounding = 0
    for _, c in ipairs(fit.components) do
      rounding = rounding + (c.noise and #notes * 2 ^ -52 / math.min(table.unpack(c.noise)) or 0)
    end
    t.near(by_hand.loglik(fit.components, notes), fit.loglik, 1e-8 + rounding)
  end)
end

local function options_for(model, more)
  more.family, more.model, more.groups = model.family, model.name, 2
  more.factors = model.loadings and 1 or nil
  return more
end

t.test("with gaps, every model's likelihood rises, and is that of the cells present", function()
  for _, model in ipairs(planted.models()) do
    local x = with_gaps(dpwb.data.frame((planted.sample(model, 100))))
    local fit = dpwb.mixture.fit(x, options_for(model, { starts = 1 }))
    t.near(by_hand.loglik(fit.components, x), fit.loglik, 1e-7, model.name)
    for i = 2, #fit.trace do
      assert(fit.trace[i] >= fit.trace[i - 1] - 1e-8, model.name)
    end
    t.equal(fit:predict(x).labels, fit.labels, model.name)
  end
end)

-- More columns than a word has bits. Some rows are whole, some share their gaps, and the last lack
-- so many cells that a tile of them takes several batches.
t.test("wide rows with any number of gaps have the likelihood of the cells present", function()
  local rows = {}
  for i, row in ipairs((dpwb.data.simulate { rows = 400, columns = 66, groups = 1, seed = 1 })) do
    rows[i] = {}
    for j = 1, 66 do
      local is_shared_gap = i > 230 and i <= 290 and j % 13 == 0
      local is_own_gap = i > 290 and math.random() < (i - 290) / 130
      rows[i][j] = (is_shared_gap or is_own_gap) and NaN or row[j] + row[j // 2 + 1] / 3
    end
  end
  local x = dpwb.data.frame(rows)
  for _, model in ipairs { "mclust:VVV", "mmtfa:UUUU" } do
    local options = { model = model, groups = 1, factors = model:find "mmtfa" and 2 or nil }
    local fit = dpwb.mixture.fit(x, options)
    t.near(by_hand.loglik(fit.components, x), fit.loglik, 1e-7, model)
  end
end)

t.test("a gap is filled by regression, not by the mean, and its row stays", function()
  local x = dpwb.data.frame { x = { 1, 2, 3, 4, 5, 6 }, y = { 1.1, 1.9, 3.1, 3.9, NaN, NaN } }
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 1, tolerance = 1e-9 })
  -- On the complete rows, y = 0.1 + 0.96 x.
  t.near(fit.components[1].mean, { 3.5, 3.46 }, 1e-4)
  t.near(dpwb.mixture.fit(x, { model = "VVV", groups = 1 }).components[1].mean[2], 3.46, 0.005)
  t.equal(fit.labels, { 1, 1, 1, 1, 1, 1 })
  local filled = fit:impute(x:with("note", "kept"))
  t.equal(filled:names(), { "x", "y", "note" })
  t.equal(filled:take({ 1, 2, 3, 4 }):column "y", { 1.1, 1.9, 3.1, 3.9 })
  t.near(filled:take({ 5, 6 }):column "y", { 4.9, 5.86 }, 1e-3)
end)

t.test("a row without cells has the weights as its posterior, and does not count", function()
  local penguins = dpwb.data.example("penguins"):drop "Class"
  local measured = penguins:filter(function(row)
    return row[1] == row[1]
  end)
  for _, model in ipairs { "mclust:VVV", "teigen:CCCC", "pgmm:UUU", "mmtfa:UUUC" } do
    local options = { model = model, groups = 3, tolerance = 1e-6 }
    options.factors = model:find "^[pm][gm]" and 1 or nil
    local fit = dpwb.mixture.fit(penguins, options)
    t.equal({ fit.count, #fit.labels }, { 342, 344 })
    for g, component in ipairs(fit.components) do
      t.near(fit.posterior[4][g], component.weight, 1e-12)
    end
    options.initial = fit
    t.near(fit.bic, dpwb.mixture.fit(measured, options).bic, 1e-3, model)
  end
end)

t.test("a weight counts its row that many times, in every model", function()
  for _, model in ipairs(planted.models()) do
    local x = with_gaps(dpwb.data.frame((planted.sample(model, 80))))
    local weights, labels, copies, copied_labels = {}, {}, {}, {}
    for i = 1, #x do
      weights[i], labels[i] = i == 1 and 3 or math.random(0, 2), i <= 48 and 1 or 2
      for _ = 1, weights[i] do
        table.insert(copies, i)
        table.insert(copied_labels, labels[i])
      end
    end
    local function fit(rows, initial, row_weights)
      local options = { initial = initial, row_weights = row_weights, accelerate = false }
      options.tolerance, options.max_iterations = 0, 8
      return dpwb.mixture.fit(rows, options_for(model, options))
    end
    local weighted, written = fit(x, labels, weights), fit(x:take(copies), copied_labels)
    t.near({ weighted.bic, weighted.icl }, { written.bic, written.icl }, 1e-4, model.name)
    t.equal({ weighted.count, weighted.sizes }, { written.count, written.sizes }, model.name)
  end
end)

t.test("a search with weights 3, 1, 1, ... ends as with the first row written thrice", function()
  local faithful, weights = dpwb.data.example "faithful", {}
  for i = 1, #faithful do
    weights[i] = i == 1 and 3 or 1
  end
  local weighted = dpwb.mixture.fit(faithful, { model = "VVV", groups = 2, row_weights = weights })
  local written =
    dpwb.mixture.fit(faithful:append(faithful:take { 1, 1 }), { model = "VVV", groups = 2 })
  t.near(weighted.bic, written.bic, 0.01)
  t.near(weighted.components[1].mean, written.components[1].mean, 0.01)
end)

t.test("wrong weights are named", function()
  for weights, message in pairs {
    [{ 1, 1 }] = "has 2 items",
    [{ 1, -1, 1 }] = 'item 2 of option "row_weights"',
    [{ 1, 1, NaN }] = 'item 3 of option "row_weights"',
    [{ 0.2, 0.3, 0.5 }] = "counts rows",
  } do
    t.fails(function()
      dpwb.mixture.fit({ 1, 2, 4 }, { groups = 1, row_weights = weights })
    end, message)
  end
end)

t.test("what cannot take missing cells says so", function()
  t.fails(function()
    dpwb.dp.mixture(notes, { prior = {} })
  end, "cannot take missing cells", "row")
end)
