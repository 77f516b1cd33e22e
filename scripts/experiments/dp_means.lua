-- How does the price of a cluster decide what DP-means finds in simulated groups?
--   dpwb run dp_means.lua [--rows N] [--groups N] [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"
local schema = require "dpwb.schema"

local figure, options = require "figures" {
  { "rows", schema.integer { least = 20 }, "The rows to simulate.", default = 600 },
  { "groups", schema.integer { least = 1, most = 20 }, "The true groups.", default = 5 },
}

local METHODS = { "sequential", "search" }
local COLUMNS = {
  { "lambda", "lambda", decimals = 0 },
  { "clusters", "groups" },
  { "objective", "objective", decimals = 1 },
  { "ARI", "ari", decimals = 2 },
}

local x, truth = dpwb.data.simulate { rows = options.rows, columns = 4, groups = options.groups }
print(("%d rows in 4 columns, from %d round groups of variance 1."):format(#x, options.groups))
print "ARI is 1 if the clusters are the groups, and 0 for chance. A lower objective is better."

local lambdas = {}
for power = 2, 15 do
  table.insert(lambdas, 1 << power)
end

report.heading "Over lambda"
local paths, blocks = {}, {}
for i, method in ipairs(METHODS) do
  local path = dpwb.dp.means_path(x, { lambdas = lambdas, method = method, truth = truth })
  paths[i] = path:with("method", method)
  blocks[i] = ("%s\n%s"):format(method, report.table(path, COLUMNS))
end
report.side_by_side(blocks)
print "\nThe sequential method opens a cluster for one far row, so lambda is a squared radius."
print "The search weighs lambda against all that a cluster saves, so it needs a larger one."

report.heading(("With groups_hint = %d in place of lambda"):format(options.groups))
local fits, rows = {}, {}
for i, method in ipairs(METHODS) do
  local fit =
    dpwb.dp.means(x, { groups_hint = options.groups, method = method, standardize = false })
  fits[i] = fit
  rows[i] = setmetatable({ ari = dpwb.metrics.ari(fit.labels, truth) }, { __index = fit })
end
print(report.table(rows, { { "method", "method" }, table.unpack(COLUMNS) }))

local both = paths[1]:append(paths[2])
figure("dp-means-groups", function()
  return dpwb.plot.lines(both, { x = "lambda", y = "groups", color = "method", log = "xy" })
end)
figure("dp-means-ari", function()
  return dpwb.plot.lines(
    both,
    { x = "lambda", y = "ari", color = "method", log = "x", y_label = "ARI" }
  )
end)
figure("dp-means-clusters", function()
  return dpwb.plot.scatter(x, { fit = fits[1] })
end)
