-- Grids of many rows or many models spend little on the cells that cannot win, and say so.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local serialize = require "dpwb.serialize"
local t = require "testing"

local mixture, range = dpwb.mixture, dpwb.range

local TALL = dpwb.data.simulate { rows = 20000, columns = 3, groups = 3, seed = 2 }

local function tall_grid()
  return mixture.grid(
    TALL,
    { models = { "EII", "EEI", "EEE", "VVV" }, groups = range(1, 5), starts = 2 }
  )
end

local function count(grid, test)
  local found = 0
  for _, cell in ipairs(grid.cells) do
    found = found + (test(cell) and 1 or 0)
  end
  return found
end

local function is_unfinished(cell)
  return cell.status == "unfinished"
end

local function find(grid, model, groups)
  for _, cell in ipairs(grid.cells) do
    if cell.model == model and cell.groups == groups then return cell end
  end
end

t.test("most cells of many rows are unfinished, with the true score of their parameters", function()
  local grid = tall_grid()
  assert(count(grid, is_unfinished) > #grid.cells / 2)
  t.contains(grid, "far behind, and left unfinished")
  local cell = find(grid, "VVV", 2)
  t.equal(cell.status, "unfinished")
  t.near(cell.loglik, by_hand.loglik(grid:_fit_so_far(cell).components, TALL), 1e-5)
  local before = count(grid, is_unfinished)
  local best = grid:best()
  assert(best.converged and best.model == "EEI" and best.groups == 3)
  t.equal(count(grid, is_unfinished), before, "the cells that BIC's winner leaves")
end)

t.test("a cell is finished when it is taken, and the grid keeps its scores", function()
  local grid = tall_grid()
  local cell = find(grid, "EEE", 1)
  local before = cell.loglik
  local fit = grid:fit(cell)
  assert(
    fit.converged and cell.status == "ok" and cell.loglik == fit.loglik and before < fit.loglik
  )
  -- One Gaussian's maximum is at the moments, where the distances sum to rows times columns.
  local log_det = by_hand.log_det(fit.components[1].covariance, { 0, 0, 0 })
  t.near(fit.loglik, -#TALL / 2 * (3 * math.log(2 * math.pi) + log_det + 3), 1e-3)
  local weights = grid:fit(find(grid, "EII", 5)).components
  for g = 2, 5 do
    assert(weights[g].weight <= weights[g - 1].weight)
  end
end)

t.test("each criterion picks what it would among finished cells", function()
  local finished = tall_grid()
  for i in ipairs(finished.cells) do
    finished:fit(i)
  end
  t.equal(count(finished, is_unfinished), 0)
  for _, choice in ipairs {
    { "aic" },
    { "icl" },
    { "loglik", { groups = 3 } },
    { "bic", { groups = 2 } },
  } do
    local own, wanted = tall_grid():best(table.unpack(choice)), finished:best(table.unpack(choice))
    t.equal({ own.model, own.groups, own.loglik }, { wanted.model, wanted.groups, wanted.loglik })
  end
end)

t.test("a stored grid keeps its unfinished cells, and can finish them", function()
  local grid = tall_grid()
  local copy = serialize.unpack(serialize.pack(grid))
  t.equal(count(copy, is_unfinished), count(grid, is_unfinished))
  assert(is_unfinished(find(copy, "VVV", 2)))
  local where = { model = "VVV", groups = 2 }
  t.near(copy:fit(where).loglik, grid:fit(where).loglik, 1e-6)
  assert(copy:fit(where).converged)
end)

t.test("the winner's model with one more group is finished, however far behind", function()
  local x = dpwb.data.simulate { rows = 17000, columns = 12, groups = 2, seed = 1 }
  local grid = mixture.grid(x, { models = { "EVV", "VVV" }, groups = { 2, 3 }, starts = 1 })
  local best = grid:best()
  t.equal({ best.model, best.groups }, { "EVV", 2 })
  t.equal(find(grid, "EVV", 3).status, "ok")
  t.equal(find(grid, "VVV", 3).status, "unfinished")
end)

-- Two groups in eight columns, which differ in every part of their covariances.
local function two_shapes()
  local components = {}
  for g, shared in ipairs { 0.5, 0 } do
    local covariance = t.matrix(8, 8, function(j, k)
      return j == k and g or shared
    end)
    components[g] = { weight = 0.5, mean = { g, 0, g, 0, g, 0, g, 0 }, covariance = covariance }
  end
  return mixture.new { model = "VVV", components = components }
end

t.test("spare groups are left, though they fit the sample's noise", function()
  local options = { models = { "EEE", "VVV" }, groups = range(2, 8), starts = 2 }
  local finished = 0
  for seed = 1, 3 do
    local grid = mixture.grid(two_shapes():sample(64000, { seed = seed }), options)
    finished = finished
      + count(grid, function(cell)
        return cell.model == "VVV" and cell.groups > 3 and not is_unfinished(cell)
      end)
  end
  assert(finished <= 1, finished .. " are finished")
end)

t.test("a cell that fails on the second sample goes on from the first", function()
  local x = dpwb.data.simulate { rows = 64000, columns = 14, groups = 2, seed = 2 }
  for _, cell in ipairs(mixture.grid(x, { models = "VVV", groups = range(2, 7), starts = 3 }).cells) do
    assert(cell.loglik, cell.reason)
  end
end)

local OLIVE = dpwb.data.example("olive"):numeric()

t.test(
  "far cells of a large grid take one partition of the pool, and still end at a maximum",
  function()
    local grid = mixture.grid(OLIVE, { starts = 5 })
    local best = grid:best()
    assert(best.starts > 2)
    local function has_one_start(cell)
      return cell.starts <= 2 -- with the restart that found its optimum
    end
    assert(count(grid, has_one_start) > #grid.cells / 2)
    for i, cell in ipairs(grid.cells) do
      assert(not is_unfinished(cell))
      if cell.model == "EEE" then
        local again = mixture.fit(OLIVE, { model = "EEE", initial = grid:fit(i) })
        t.near(again.loglik, cell.loglik, 0.1)
      end
    end
  end
)

-- The best known BIC is 550. The mean over seeds is near 522 with the final, and near 500 without.
t.test("the final makes up for the partitions that far cells no longer find", function()
  local SEEDS, mean = 12, 0
  for seed = 1, SEEDS do
    local best = mixture.grid(OLIVE, { starts = 3, seed = seed }):best()
    if seed == 1 then t.near(best.loglik, by_hand.loglik(best.components, OLIVE), 1e-5) end
    mean = mean + best.bic / SEEDS
  end
  assert(mean > 506, ("the mean BIC is %.1f"):format(mean))
end)
