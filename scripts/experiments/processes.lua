-- The restaurant, the urn and the stick are one process. Do their simulations meet its theory?
--   dpwb run processes.lua [--replicates N] [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"
local schema = require "dpwb.schema"

local figure, options = require "figures" {
  { "replicates", schema.integer { least = 2 }, "The runs of each process.", default = 1000 },
}

local DRAWS = 100
local LAWS = {
  { alpha = 1, discount = 0 },
  { alpha = 5, discount = 0 },
  { alpha = 1, discount = 0.25 },
}

---@alias processes.Law {alpha: number, discount: number}

---Draws from a stick's weights. Past 2,000 pieces, each is too small to be drawn twice.
---@param law processes.Law
---@return integer[]
local function draw_from_stick(law)
  local weights, pieces = dpwb.process.stick_breaking(2000, law).weights, {}
  for i = 1, DRAWS do
    local rest, piece = math.random(), 0
    repeat
      piece = piece + 1
      rest = rest - (weights[piece] or 1)
    until rest < 0
    pieces[i] = weights[piece] and piece or -i
  end
  return pieces
end

---Each way to make DRAWS values, of which the equal ones are a cluster.
local PROCESSES = {
  restaurant = function(law)
    return dpwb.process.crp(DRAWS, law).labels
  end,
  urn = function(law)
    return dpwb.process.polya_urn(DRAWS, law).draws
  end,
  stick = draw_from_stick,
}
local COMPARED = { "theory", "restaurant", "urn", "stick" }

---The mean number of clusters after each draw, and the mean size of the first draw's cluster.
---@param law processes.Law
---@return {clusters: number[], first: number}
local function theory(law)
  local clusters = { 1 }
  for i = 1, DRAWS - 1 do
    clusters[i + 1] = clusters[i] + (law.alpha + clusters[i] * law.discount) / (law.alpha + i)
  end
  return { clusters = clusters, first = 1 + (DRAWS - 1) * (1 - law.discount) / (1 + law.alpha) }
end

---The same, by simulation.
---@param draw fun(law: processes.Law): dpwb.Sequence
---@param law processes.Law
---@return {clusters: number[], first: number}
local function simulate(draw, law)
  local clusters, first = {}, 0
  for _ = 1, options.replicates do
    local values, sizes, count = draw(law), {}, 0
    for i, value in ipairs(values) do
      count, sizes[value] = count + (sizes[value] and 0 or 1), (sizes[value] or 0) + 1
      clusters[i] = (clusters[i] or 0) + count / options.replicates
    end
    first = first + sizes[values[1]] / options.replicates
  end
  return { clusters = clusters, first = first }
end

local results = {}
for i, law in ipairs(LAWS) do
  results[i] = { theory = theory(law) }
  for name, draw in pairs(PROCESSES) do
    results[i][name] = simulate(draw, law)
  end
end

---@param title string
---@param statistic fun(outcome: {clusters: number[], first: number}): number
local function print_comparison(title, statistic)
  local rows, columns = {}, { { "alpha", "alpha" }, { "discount", "discount" } }
  for _, name in ipairs(COMPARED) do
    table.insert(columns, { name, name, decimals = 2 })
    for i, law in ipairs(LAWS) do
      rows[i] = rows[i] or { alpha = law.alpha, discount = law.discount }
      rows[i][name] = statistic(results[i][name])
    end
  end
  report.heading(title)
  print(report.table(rows, columns))
end

print(("Means of %d runs, each of %d draws."):format(options.replicates, DRAWS))
print_comparison("The number of clusters", function(outcome)
  return outcome.clusters[DRAWS]
end)
print_comparison("The size of the first draw's cluster", function(outcome)
  return outcome.first
end)

figure("processes-growth", function()
  local growth = dpwb.data.frame { draws = dpwb.range(1, DRAWS) }
  for _, name in ipairs(COMPARED) do
    growth = growth:with(name, results[2][name].clusters)
  end
  return dpwb.plot.lines(growth, { title = "Clusters at alpha = 5", y_label = "mean clusters" })
end)
figure("processes-restaurant", function()
  return dpwb.plot.bars(dpwb.process.crp(DRAWS, { alpha = 5 }))
end)
figure("processes-urn", function()
  return dpwb.plot.bars(dpwb.process.polya_urn(DRAWS, { alpha = 5, base = "color" }))
end)
figure("processes-stick", function()
  return dpwb.plot.bars(dpwb.process.stick_breaking(20, { alpha = 5 }))
end)
