-- Factor models of rows whose classes are all known, which are fitted to the classes' scatters.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local factor_range = require "dpwb.mixture.search.factor_range"
local t = require "testing"

local mixture = dpwb.mixture

local function normals(count, seed)
  return dpwb.random.normal { count = count, seed = seed }
end

-- Classes of these sizes, with two factors and noise that differs by class and column.
local function classes_of(sizes, columns)
  local rows, known = {}, {}
  for g, size in ipairs(sizes) do
    local draws = normals(size * (columns + 2), g)
    for i = 1, size do
      local at, row = (i - 1) * (columns + 2), {}
      for j = 1, columns do
        local shared = draws[at + columns + 1] * math.sin(j) * g
          + draws[at + columns + 2] * math.cos(2 * j)
        row[j] = j * (g + 2 * shared + draws[at + j] * (1 + (g + j) % 3 / 4))
      end
      table.insert(rows, row)
      table.insert(known, "class " .. g)
    end
  end
  return rows, known
end

local function loglik_by_hand(fit, rows, known, weights)
  local by_name, total = {}, 0
  for _, component in ipairs(fit.components) do
    by_name[component.name] = component
  end
  for i, row in ipairs(rows) do
    local own = by_name[known[i]]
    total = total
      + (weights and weights[i] or 1) * (math.log(own.weight) + by_hand.log_density(own, row))
  end
  return total
end

for _, case in ipairs {
  { "more columns than rows", sizes = { 14, 12, 13 }, columns = 16 },
  { "more rows than columns", sizes = { 60, 40 }, columns = 7 },
  { "a class that borrows", sizes = { 30, 3, 25 }, columns = 7 },
  { "weights, in the data's units", sizes = { 30, 25 }, columns = 7, is_weighted = true },
} do
  t.test("every model ends on a maximum of the rows' likelihood: " .. case[1], function()
    local rows, known = classes_of(case.sizes, case.columns)
    local options = { family = "pgmm", factors = 2, known = known, tolerance = 1e-6 }
    if case.is_weighted then
      options.standardize, options.row_weights = false, {}
      for i = 1, #rows do
        options.row_weights[i] = i % 4 / 2
      end
    end
    local grid = mixture.grid(rows, options)
    t.equal(#grid.cells, 12)
    for _, cell in ipairs(grid.cells) do
      local fit = grid:fit(cell)
      t.near(fit.loglik, loglik_by_hand(fit, rows, known, options.row_weights), 1e-5, cell.model)
      options.model, options.initial = cell.model, fit
      local again = mixture.fit(rows, options) -- by EM over the rows
      t.near(again.loglik, fit.loglik, 0.01, cell.model)
      t.equal(again.parameter_count, fit.parameter_count, cell.model)
    end
  end)
end

t.test("rows that a search would sample give the fit of their sums", function()
  local rows, known = classes_of({ 2500, 2000 }, 6)
  local options = { model = "pgmm:CUU", factors = 2, known = known, tolerance = 1e-6 }
  local fit = mixture.fit(rows, options)
  t.near(fit.loglik, loglik_by_hand(fit, rows, known), 1e-5)
  options.initial = fit
  t.near(mixture.fit(rows, options).loglik, fit.loglik, 0.01)
end)

t.test("probabilistic PCA starts at its closed form", function()
  -- The covariance has the eigenvalues 9, 4, 1, 1, 1 and 1 along the axes, all over 6.
  local rows, known = {}, {}
  for j, length in ipairs { 3, 2, 1, 1, 1, 1 } do
    for sign = -1, 1, 2 do
      local row = { 0, 0, 0, 0, 0, 0 }
      row[j] = sign * length
      table.insert(rows, row)
      table.insert(known, "one")
    end
  end
  local options = { model = "pgmm:CCC", factors = 1, known = known, continuous = "all" }
  options.standardize = false
  local log_det = math.log(9 / 6) + 5 * math.log(8 / 5 / 6)
  t.near(mixture.fit(rows, options).loglik, -6 * (6 * math.log(2 * math.pi) + log_det + 6), 1e-3)
  local wine = dpwb.data.example "wine"
  local fit =
    mixture.fit(wine:drop "Class", { model = "pgmm:UUC", factors = 4, known = wine:column "Class" })
  t.equal(fit.iterations, 2) -- the fewest that can show convergence
  options = { model = "pgmm:UUC", factors = 4, known = wine:column "Class", standardize = false }
  t.equal(mixture.fit(wine:drop "Class", options).iterations, 2)
end)

t.test("copies of a small class's rows give it no covariance of its own", function()
  local rows, known = classes_of({ 30, 3 }, 7)
  table.move(rows, 31, 33, 34)
  table.move(known, 31, 33, 34)
  local cell = mixture.grid(rows, { models = "pgmm:UUU", factors = 2, known = known }).cells[1]
  t.contains(cell.reason, "fewer than the 5 rows")
end)

t.test("restarts find the better choices among the factors of spectra", function()
  local spectra = dpwb.data.example "mayonnaise"
  local x, known = spectra:drop "Class", spectra:column "Class"
  local function loglik(factors, starts, wanted)
    local options = { models = "pgmm:CCU", factors = factors, known = known, starts = starts }
    return mixture.grid(x, options):fit({ factors = wanted }).loglik
  end
  assert(loglik({ 3 }, 10, 3) > loglik({ 3 }, 1, 3) + 1000, "no gain from new loadings")
  local some = dpwb.range(6, 12)
  local lone = mixture.grid(x, { models = "pgmm:UUU", factors = some, known = known, starts = 1 })
  local grid = mixture.grid(x, { models = "pgmm:UUU", factors = some, known = known })
  assert(
    grid:fit({ factors = 8 }).loglik > lone:fit({ factors = 8 }).loglik + 1000,
    "nor from neighbours"
  )
end)

t.test("a model with other volumes starts from its sibling's optimum", function()
  local spectra = dpwb.data.example "mayonnaise"
  local function iterations(models)
    local options = { family = "pgmm", models = models, factors = 14, starts = 1 }
    options.known = spectra:column "Class"
    return mixture.grid(spectra:drop "Class", options):fit({ model = "UCUU" }).iterations
  end
  local led, alone = iterations { "UCU", "UCUU" }, iterations { "UCUU" }
  assert(led < 0.9 * alone, led .. " against " .. alone)
end)

t.test("a wide range of factors grows by leaps, and then closes in on the best", function()
  local function bic(model, factors)
    return model == "CCU" and -(factors - 101) ^ 2 or -1e6 + factors
  end
  local all, edge = {}, 3
  local wishes = {}
  for _, model in ipairs { "CCU", "CCC" } do
    table.insert(wishes, { factors = { 1, 2, 3 }, hints = { { model = model } } })
  end
  while #wishes > 0 do
    for _, wish in ipairs(wishes) do
      for _, factors in ipairs(wish.factors) do
        local model = wish.hints[1].model
        local cell = { family = "pgmm", model = model, groups = 2, factors = factors }
        cell.parameter_count, cell.loglik, cell.bic = factors, 0, bic(model, factors)
        table.insert(all, cell)
      end
    end
    wishes, edge = factor_range.extend(all, edge, 400)
  end
  local tried = { CCU = {}, CCC = {} }
  for _, cell in ipairs(all) do
    assert(not tried[cell.model][cell.factors], "a cell is fitted twice")
    tried[cell.model][cell.factors] = true
  end
  assert(tried.CCU[30] and tried.CCU[100] and tried.CCU[101] and tried.CCU[102])
  assert(not tried.CCU[60] and not tried.CCC[151] and #all < 100, #all)
end)
