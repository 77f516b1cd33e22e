-- Three ways to choose the number of clusters in the wines: a DP mixture, DP-means and BIC.
--   dpwb run dp_wine.lua [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"

local figure = require "figures"()

local wine = require("authenticity").load "wine"
local x, truth, classes = wine.x, wine.truth, wine.classes
print(("Italian wines: %d samples, %d measurements as z-scores"):format(#x, #x:names()))
print(("ARI is 1 if the clusters are the %d cultivars, and 0 for chance."):format(classes))

local posterior = dpwb.dp.mixture(x)
local best = dpwb.mixture.grid(x):best "bic"
local hinted = ("the hint %d"):format(classes)
local contenders = {
  { "DP mixture, sampled", "nothing", posterior },
  { "DP mixture, variational", "nothing", dpwb.dp.mixture(x, { method = "variational" }) },
  { ("BIC among mclust's models (%s)"):format(best.model), "nothing", best },
  { "DP-means, sequential", hinted, dpwb.dp.means(x, { groups_hint = classes }) },
  { "DP-means, search", hinted, dpwb.dp.means(x, { groups_hint = classes, method = "search" }) },
}
for _, lambda in ipairs { 20, 30, 40 } do
  local fit = dpwb.dp.means(x, { lambda = lambda })
  table.insert(contenders, { "DP-means, sequential", "lambda = " .. lambda, fit })
end

report.heading "Agreement with the cultivars"
local rows = {}
for i, contender in ipairs(contenders) do
  local name, told, fit = table.unpack(contender)
  rows[i] =
    { name = name, told = told, groups = fit.groups, ari = dpwb.metrics.ari(fit.labels, truth) }
end
print(report.table(rows, {
  { "method", "name" },
  { "is told", "told" },
  { "clusters", "groups" },
  { "ARI", "ari", decimals = 2 },
}))

report.heading "The DP mixture's posterior"
print(posterior)
print()
print(dpwb.metrics.confusion(truth, posterior.labels))

figure("dp-wine-clusters", function()
  return dpwb.plot.scatter(x, { fit = posterior })
end)
figure("dp-wine-coclustering", function()
  return dpwb.plot.coclustering(posterior)
end)
figure("dp-wine-trace", function()
  return dpwb.plot.trace(posterior)
end)
