-- dpwb.dp: clustering when the number of clusters is not known.
local means = require "dpwb.dp.means"
local topics = require "dpwb.topics"

local dp = { means = means.fit, means_path = means.path, mixture = require "dpwb.dp.mixture" }

topics.describe(dp, {
  name = "dp",
  summary = "Clusters data without being told how many clusters there are.",
  details = "dp.mixture gives the posterior of a Dirichlet-process mixture. dp.means "
    .. "is its fast limit for round clusters, and takes the price of a cluster.",
  example = 'print(dpwb.dp.mixture(dpwb.data.example "faithful"))',
})

return dp
