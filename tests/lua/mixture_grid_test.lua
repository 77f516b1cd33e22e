-- The cells of mixture.grid, and the ways to read them.
local dpwb = require "dpwb"
local planted = require "planted"
local t = require "testing"

local mixture = dpwb.mixture
local iris = dpwb.data.example "iris"
local x, species = iris:drop "Class", iris:column "Class"
local grid = mixture.grid(x, { groups = { 3, 1, 2, 2, 4 } })

local function distinct(cells, key)
  local values, seen = {}, {}
  for _, cell in ipairs(cells) do
    local value = cell[key]
    if value and not seen[value] then table.insert(values, value) end
    seen[value or false] = true
  end
  return values
end

local function highest(cells, criterion, test)
  local best = -math.huge
  for _, cell in ipairs(cells) do
    if cell.loglik and (not test or test(cell)) then best = math.max(best, cell[criterion]) end
  end
  return best
end

local function noise(rows, columns)
  return t.matrix(rows, columns, function()
    return dpwb.random.normal()
  end)
end

t.test("the families have 14, 28, 12 and 24 models", function()
  for family, sizes in pairs { mclust = { 14, 10 }, pgmm = { 12, 8 }, mmtfa = { 24, 6 } } do
    t.equal({ #mixture.models(family), #mixture.models(family, "classic") }, sizes, family)
  end
  t.equal({ #mixture.models "teigen", #mixture.models "all" }, { 28, 78 })
  t.equal(table.concat(mixture.models("mmtfa", "classic"), " "), "CCC CCU UCC UCU UUC UUU")
end)

t.test("a grid has each combination once", function()
  t.equal(#grid.cells, 14 * 4)
  t.equal(distinct(grid.cells, "groups"), { 1, 2, 3, 4 })
  t.equal(distinct(mixture.grid(x, { models = "EII" }).cells, "groups"), dpwb.range(1, 9))
  t.equal(distinct(mixture.grid(x, { known = species }).cells, "groups"), { 3 })
  t.equal(
    distinct(mixture.grid(x:select "Sepal.Width", { groups = 2 }).cells, "model"),
    { "E", "V" }
  )
  local mixed = { models = { "VVV", "pgmm:classic", "pgmm:UUU", "mmtfa:UUC" }, groups = 1 }
  t.equal(#mixture.grid(x, mixed).cells, 1 + 8 + 1)
end)

t.test('family "all" puts the 78 models on one scale', function()
  local all = mixture.grid(x, { family = "all", groups = 1 })
  t.equal(#all.cells, 78)
  t.equal(distinct(all.cells, "family"), { "mclust", "teigen", "pgmm", "mmtfa" })
  local function loglik(model)
    return all:fit({ model = model }).loglik
  end
  -- A factor model lies between the diagonal and the full covariance.
  assert(loglik "VVI" < loglik "pgmm:UUU" and loglik "pgmm:UUU" < loglik "VVV")
  assert(loglik "teigen:UIUU" < loglik "mmtfa:UUUU" and loglik "mmtfa:UUUU" < loglik "teigen:UUUU")
  t.fails(function()
    loglik "UUUU"
  end, "ambiguous")
end)

t.test("parameter counts follow the letters, at other sizes too", function()
  local p, G, q = 7, 4, 3
  local all = mixture.grid(noise(12, p), { family = "all", groups = G, factors = q, starts = 1 })
  local copies = { none = 0, shared = 1, free = G }
  local turns, loadings = p * (p - 1) // 2, p * q - q * (q - 1) // 2
  local costs = { volume = 1, shape = p - 1, axes = turns, loadings = loadings, df = 1 }
  local expected = {}
  for _, model in ipairs(planted.models()) do
    local count = G - 1 + G * p
    for part, cost in pairs(costs) do
      count = count + copies[model[part] or "none"] * cost
    end
    expected[model.family .. ":" .. model.name] = count
  end
  t.equal(#all.cells, 78)
  for _, cell in ipairs(all.cells) do
    local name = cell.family .. ":" .. cell.model
    t.equal(cell.parameter_count, expected[name], name)
  end
end)

t.test("best picks by each criterion, among the cells that match", function()
  for _, criterion in ipairs { "bic", "icl", "icl_andrews", "aic", "sabic", "loglik" } do
    t.equal(grid:best(criterion)[criterion], highest(grid.cells, criterion), criterion)
  end
  t.equal(grid:best().bic, highest(grid.cells, "bic"))
  local function is_wanted(cell)
    return cell.groups <= 2 and (cell.model == "EEE" or cell.model == "VVI")
  end
  local expected = highest(grid.cells, "icl", is_wanted)
  t.equal(grid:best("icl", is_wanted).icl, expected)
  t.equal(grid:best("icl", { groups = { 1, 2 }, model = { "EEE", "VVI" } }).icl, expected)
  t.equal(grid:best("bic", { groups = 1 }).model, "EEE", "the simplest of equal models")
end)

t.test("fit finds a cell by itself, its position, its description or its row", function()
  local cell = grid.cells[35]
  local described = { model = cell.model, groups = cell.groups }
  for _, key in ipairs { cell, 35, described, grid:frame():row(35) } do
    t.equal(grid:fit(key), cell)
  end
end)

t.test("frame lists the cells, with an ARI over the rows whose truth is known", function()
  local frame = grid:frame { truth = species }
  local some = { table.unpack(species, 1, 100) }
  for i = 101, 150 do
    some[i] = false
  end
  local partial = grid:frame { truth = some }
  t.equal(#frame, #grid.cells)
  for i, cell in ipairs(grid.cells) do
    local row, labels = frame:row(i), cell.loglik and grid:fit(i).labels
    t.equal({ row.model, row.status, row.icl }, { cell.model, cell.status, cell.icl or 0 / 0 })
    t.equal(row.ari, labels and dpwb.metrics.ari(labels, species) or 0 / 0)
    if labels then
      local expected = dpwb.metrics.ari(
        { table.unpack(labels, 1, 100) },
        { table.unpack(some, 1, 100) }
      )
      t.near(partial:row(i).ari, expected, 1e-12)
    end
  end
end)

t.test("a cell without a fit has a reason and no score, and stops nothing", function()
  local sparse = mixture.grid(x, { models = "VVV", groups = { 2, 60 } })
  local cell, row = sparse.cells[2], sparse:frame({ truth = species }):row(2)
  t.equal(
    { cell.status, cell.bic == nil, row.bic, row.ari },
    { "not_estimable", true, 0 / 0, 0 / 0 }
  )
  t.equal(row.reason, "the model needs at least 300 rows that differ")
  t.contains(sparse, "1 cell is not estimable", row.reason)
  t.fails(function()
    sparse:fit(2)
  end, row.reason)
  t.fails(function()
    sparse:best("bic", { groups = 60 })
  end, row.reason)
end)

t.test("a function as initial is called once for each number of groups", function()
  local calls = {}
  local function slices(data, groups)
    table.insert(calls, groups)
    local labels = {}
    for i = 1, #data do
      labels[i] = (i - 1) * groups // #data
    end
    return labels
  end
  local sliced = mixture.grid(x, { groups = { 1, 2, 3 }, initial = slices })
  t.equal(calls, { 1, 2, 3 })
  t.equal(distinct(sliced.cells, "starts"), { 1 })
  local from_species = mixture.fit(x, { model = "EEE", initial = species })
  t.near(sliced:fit({ model = "EEE", groups = 3 }).loglik, from_species.loglik, 1e-9)
end)

t.test("a winner at the end of a range that could go on is flagged", function()
  local function edge(groups)
    return mixture.grid(x, { models = "VVV", groups = groups }):best().on_edge
  end
  t.equal(edge { 1, 2 }, { "groups" })
  t.equal(edge { 2, 3 }, { "groups" })
  t.equal(edge { 1, 2, 3 }, {})
  t.equal(edge { 2 }, {})
  t.equal(mixture.grid(noise(100, 2), { groups = { 1, 2 } }):best().on_edge, {})
  t.contains(mixture.grid(x, { groups = { 1, 2 } }), "on the edge of the range of groups")
end)

local function seven_factors()
  local rows, loadings = noise(400, 20), noise(20, 7)
  for _, row in ipairs(rows) do
    for k, score in ipairs(noise(1, 7)[1]) do
      for j = 1, #row do
        row[j] = row[j] + 2 * loadings[j][k] * score
      end
    end
  end
  return rows
end

t.test("factors grow until the winner is inside their range", function()
  local rows, options = seven_factors(), { models = "pgmm:UUU", groups = 1 }
  local grown = mixture.grid(rows, options)
  t.equal({ grown:best().factors, grown:best().on_edge }, { 7, {} })
  assert(#grown.cells > 7 and #grown.cells < 14)
  t.equal(mixture.fit(rows, { model = "pgmm:UUU", groups = 1 }).factors, 7)
  t.equal(distinct(mixture.grid(noise(400, 20), options).cells, "factors"), { 1, 2, 3 })
  options.factors = { 1, 2, 3 }
  local fixed = mixture.grid(rows, options)
  t.equal({ #fixed.cells, fixed:best().on_edge }, { 3, { "factors" } })
end)

t.test("each model and number of groups has its own range of factors", function()
  local mixed =
    mixture.grid(seven_factors(), { models = "pgmm:UUC", groups = { 1, 12 }, starts = 1 })
  local fit = mixed:best("loglik", function(cell)
    return cell.factors <= (cell.groups == 12 and 3 or 4)
  end)
  t.equal({ fit.groups, fit.factors, fit.on_edge }, { 12, 3, { "groups", "factors" } })
end)

t.test("a grid prints ranked, with equivalent cells once", function()
  local printed = tostring(grid)
  t.contains(printed, "56 cells for 150 rows of 4 columns, standardized", "larger is better")
  t.contains(printed:match "\n 1 [^\n]+", grid:best().model, ("%.2f"):format(grid:best().bic))
  t.contains(mixture.grid(x, { groups = 1 }), "The best 3 by BIC", "EEE", "EEI", "EII")
end)

t.test("a wrong question to a grid names its fault", function()
  local lone = mixture.grid(x, { models = "VVV", groups = 2 })
  for _, case in ipairs {
    { grid.best, { "BIC" }, 'did you mean "bic"?' },
    { grid.best, { "bic", { group = 2 } }, 'did you mean "groups"?' },
    { grid.best, { "bic", { groups = 7 } }, "no cell of the grid matches" },
    { grid.fit, { { groups = 2 } }, "14 cells match" },
    { grid.fit, { 57 }, "from 1 to 56" },
    { grid.frame, { { truth = { 1, 2 } } }, "has 2 items, but the data has 150 rows" },
  } do
    t.fails(function()
      case[1](grid, table.unpack(case[2]))
    end, "mixture_grid_test.lua", case[3])
  end
  t.fails(function()
    lone:fit { gropus = 3 }
  end, 'did you mean "groups"?')
  t.fails(function()
    grid.best "bic"
  end, "call it with a colon")
end)
